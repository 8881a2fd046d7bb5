//! CSV and TSV, as spreadsheets, databases and people write them.
//!
//! General CSV readers inspect every byte, and let a stray quote consume the rows below it. This
//! one jumps from quote to delimiter with vector searches, and reports an ambiguous row as an error.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr3, memmem};

use tfidf_index::DocumentError;

use super::{ParseError, RecordSpan};
use crate::ErrorKind;
use crate::selection::Roles;
use crate::values::Values;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// A cell that starts with a quote must end with one.
    Strict,
    /// Quotes that do not enclose their cell are text.
    Loose,
    /// As `Loose`, and a cell never spans lines.
    WithinLine,
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
    pub escape: Option<u8>,
}

/// A cell's content, without its quotes and the spaces around it.
pub(super) struct Cell {
    pub range: Range<usize>,
    is_quoted: bool,
}

enum ClosingQuote {
    Found { offset: usize, cell_end: usize },
    Missing,
    NeedsMoreInput,
}

impl Dialect {
    /// Visits the cells of the row at the start of `bytes`. Returns its length without the line
    /// end, or `None` if it may continue past `bytes`.
    pub fn scan_row(
        self,
        bytes: &[u8],
        is_eof: bool,
        mut visit: impl FnMut(Cell),
    ) -> Result<Option<usize>, ParseError> {
        let mut offset = 0;
        loop {
            let start = self.skip_spaces(bytes, offset);
            let is_quoted = bytes.get(start) == Some(&b'"');
            let end = match is_quoted.then(|| self.find_closing_quote(bytes, start + 1, is_eof)) {
                Some(ClosingQuote::NeedsMoreInput) => return Ok(None),
                Some(ClosingQuote::Missing) if self.quoting == Quoting::Strict => {
                    return Err((start, ErrorKind::UnclosedQuote));
                }
                Some(ClosingQuote::Found { offset, cell_end }) => {
                    visit(Cell { range: start + 1..offset, is_quoted: true });
                    cell_end
                }
                Some(ClosingQuote::Missing) | None => {
                    let rest = &bytes[start..];
                    let len = self.find_unescaped([self.delimiter, b'\n', b'\r'], rest);
                    let len = len.unwrap_or(rest.len());
                    let range = start..start + rest[..len].trim_ascii_end().len();
                    visit(Cell { range, is_quoted: false });
                    start + len
                }
            };
            match bytes.get(end) {
                Some(&byte) if byte == self.delimiter => offset = end + 1,
                None if !is_eof => return Ok(None),
                _ => return Ok(Some(end)),
            }
        }
    }

    /// The first of `needles` that does not follow an odd number of escape characters.
    #[inline]
    fn find_unescaped(self, [first, second, third]: [u8; 3], bytes: &[u8]) -> Option<usize> {
        let mut offset = 0;
        loop {
            offset += memchr3(first, second, third, &bytes[offset..])?;
            let escapes = bytes[..offset].iter().rev().take_while(|&&b| Some(b) == self.escape);
            if escapes.count() % 2 == 0 {
                return Some(offset);
            }
            offset += 1;
        }
    }

    fn find_closing_quote(self, bytes: &[u8], mut offset: usize, is_eof: bool) -> ClosingQuote {
        let needles = if self.quoting == Quoting::WithinLine { *b"\"\n\r" } else { [b'"'; 3] };
        loop {
            offset += match self.find_unescaped(needles, &bytes[offset..]) {
                Some(skip) if bytes[offset + skip] == b'"' => skip,
                None if !is_eof => return ClosingQuote::NeedsMoreInput,
                _ => return ClosingQuote::Missing,
            };
            if bytes.get(offset + 1) == Some(&b'"') {
                offset += 2;
                continue;
            }
            let cell_end = self.skip_spaces(bytes, offset + 1);
            return match bytes.get(cell_end) {
                Some(byte) if ![self.delimiter, b'\n', b'\r'].contains(byte) => {
                    ClosingQuote::Missing
                }
                _ => ClosingQuote::Found { offset, cell_end },
            };
        }
    }

    fn skip_spaces(self, bytes: &[u8], offset: usize) -> usize {
        let is_padding = |&&byte: &&u8| byte == b' ' && byte != self.delimiter;
        offset + bytes[offset..].iter().take_while(is_padding).count()
    }

    /// Appends a cell's text with its escapes decoded.
    ///
    /// Spark escapes only inside quotes. PostgreSQL and MySQL write no quotes, and also escape
    /// control characters and write a null as `\N`.
    fn unescape(self, escape: char, text: &str, is_quoted: bool, output: &mut String) {
        let has_control_escapes = !is_quoted && self.delimiter != b',';
        if !is_quoted && text.strip_prefix(escape) == Some("N") {
            return;
        }
        let mut chars = text.chars().peekable();
        while let Some(current) = chars.next() {
            let decoded = match chars.peek() {
                Some('"') if current == '"' && is_quoted => Some('"'),
                Some(_) if current != escape => None,
                Some('n') if has_control_escapes => Some('\n'),
                Some('r') if has_control_escapes => Some('\r'),
                Some('t') if has_control_escapes => Some('\t'),
                Some('b' | 'f' | 'v') if has_control_escapes => Some(' '),
                Some(&next) if [escape, self.delimiter.into(), '"', '\n', '\r'].contains(&next) => {
                    Some(next)
                }
                _ => None,
            };
            chars.next_if(|_| decoded.is_some());
            output.push(decoded.unwrap_or(current));
        }
    }
}

pub(crate) struct Table {
    pub(super) dialect: Dialect,
    pub(super) columns: Vec<Roles>,
    pub(super) has_header: bool,
    /// Whether the options leave the escape character unspecified.
    pub(super) reports_escapes: bool,
    /// The number fields in which `1.299` is ambiguous, with their names.
    pub(super) ambiguous_numbers: Vec<(Roles, String)>,
}

impl Table {
    pub(super) fn find_row(
        &self,
        rest: &[u8],
        is_eof: bool,
    ) -> Result<Option<RecordSpan>, ParseError> {
        let mut is_blank = true;
        let scanned = self.dialect.scan_row(rest, is_eof, |cell| is_blank &= cell.range.is_empty());
        let len = scanned.map_err(|error| self.check_escapes(rest).err().unwrap_or(error))?;
        Ok(len.map(|len| RecordSpan {
            record_len: if is_blank { 0 } else { len },
            total_len: rest.len().min(len + 1),
        }))
    }

    pub(super) fn parse_row<'a>(
        &self,
        row: &'a str,
        values: &mut Values<'a>,
    ) -> Result<(), ParseError> {
        let dialect = self.dialect;
        let (mut found, mut has_extra_cell, mut has_stray_quote) = (0, false, false);
        dialect.scan_row(row.as_bytes(), true, |Cell { range, is_quoted }| {
            let text = &row[range];
            has_stray_quote |= !is_quoted && text.starts_with('"');
            match (self.columns.get(found), dialect.escape.map(char::from)) {
                (None, _) => has_extra_cell |= !text.is_empty(),
                (Some(&roles), Some(escape)) if text.contains(escape) => {
                    values.push_text_with(roles, text.len(), |out| {
                        dialect.unescape(escape, text, is_quoted, out)
                    });
                }
                (Some(&roles), _) if is_quoted && memchr(b'"', text.as_bytes()).is_some() => {
                    values
                        .push_text_with(roles, text.len(), |output| undouble_quotes(text, output));
                }
                (Some(&roles), _) => values.push(roles, text),
            }
            found += 1;
        })?;
        let (expected, has_header) = (self.columns.len(), self.has_header);
        let has_wrong_width = has_extra_cell || found < expected;
        if has_wrong_width || has_stray_quote {
            self.check_escapes(row.as_bytes())?;
        }
        if has_wrong_width {
            let delimiter = dialect.delimiter.into();
            return Err((0, ErrorKind::RowWidth { expected, found, delimiter, has_header }));
        }
        if dialect.quoting == Quoting::Loose && self.looks_like_rows(row) {
            return Err((0, ErrorKind::AmbiguousQuote));
        }
        for (role, field) in &self.ambiguous_numbers {
            if let Some(value) = values.iter(*role).find(|value| may_group_digits(value.text)) {
                let (field, value) = (field.clone(), value.text.into());
                return Err((
                    0,
                    ErrorKind::Index(DocumentError::AmbiguousNumber { field, value }.into()),
                ));
            }
        }
        Ok(())
    }

    /// Fails if the malformed row at the start of `bytes` is well formed under backslash escapes.
    #[cold]
    fn check_escapes(&self, bytes: &[u8]) -> Result<(), ParseError> {
        let dialect = Dialect { escape: Some(b'\\'), quoting: Quoting::Strict, ..self.dialect };
        match dialect.scan_row(bytes, true, |_| {}) {
            Ok(Some(len)) if self.reports_escapes => memmem::find(&bytes[..len], b"\\\"")
                .map_or(Ok(()), |offset| Err((offset, ErrorKind::BackslashEscape))),
            _ => Ok(()),
        }
    }

    /// Whether a row spans lines that would each be a row if quotes were text.
    fn looks_like_rows(&self, row: &str) -> bool {
        let is_row = |line: &str| line.split('\t').count() == self.columns.len();
        self.columns.len() > 1
            && memchr(b'\n', row.as_bytes()).is_some()
            && row.lines().filter(|line| !line.is_empty()).all(is_row)
    }
}

/// The offset of the first `\n`, `\r`, `\t` or `\N`, if every backslash in `bytes` starts an escape
/// of PostgreSQL's `COPY`.
pub(super) fn find_copy_escape(bytes: &[u8]) -> Option<usize> {
    let (mut first, mut offset) = (None, 0);
    while let Some(skip) = bytes.get(offset..).and_then(|rest| memchr(b'\\', rest)) {
        match bytes.get(offset + skip + 1) {
            Some(b'n' | b'r' | b't' | b'N') => first = first.or(Some(offset + skip)),
            Some(b'\\' | b'b' | b'f' | b'v') | None => {}
            Some(_) => return None,
        }
        offset += skip + 2;
    }
    first
}

/// Whether the point in a number may separate thousands.
fn may_group_digits(number: &str) -> bool {
    let digits = number.trim_matches(|c: char| !c.is_ascii_digit());
    digits
        .split_once('.')
        .is_some_and(|(first, last)| first.len() <= 3 && !first.starts_with('0') && last.len() == 3)
}

fn undouble_quotes(text: &str, output: &mut String) {
    let mut start = 0;
    for quote in memchr_iter(b'"', text.as_bytes()).step_by(2) {
        output.push_str(&text[start..quote]);
        start = quote + 1;
    }
    output.push_str(&text[start..]);
}
