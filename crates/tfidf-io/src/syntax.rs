//! The text formats. Each has two steps: a cheap one that finds the end of a record and runs in
//! file order, and the parse of one record, which runs on any thread.

mod header;
pub(crate) mod html;
mod json;
mod markup;
mod table;
mod trec;

use std::sync::Arc;

use crate::reader::Shared;
use crate::selection::{BARE_ID, BARE_TEXT, Columns, Roles, Selection};
use crate::values::Values;
use crate::{ErrorKind, Format};

/// An error at a byte offset.
pub(crate) type ParseError = (usize, ErrorKind);

/// The next record of a file, or filler such as a blank line.
pub(crate) struct RecordSpan {
    /// Zero for filler.
    pub record_len: usize,
    /// The length with the record's terminator.
    pub total_len: usize,
}

impl RecordSpan {
    fn filler(len: usize) -> Self {
        Self { record_len: 0, total_len: len }
    }

    fn record(len: usize) -> Self {
        Self { record_len: len, total_len: len }
    }
}

/// What the start of a file determines.
pub(crate) struct Header {
    pub syntax: Syntax,
    pub columns: Columns,
    /// The number of bytes before the first record.
    pub len: usize,
}

impl Header {
    fn unnamed(syntax: Syntax, roles: Roles) -> Self {
        Self { syntax, columns: Columns::unnamed(roles), len: 0 }
    }

    /// Parses the start of a file. Returns `None` if `head` does not contain a whole record.
    pub fn parse(
        format: Format,
        head: &[u8],
        is_eof: bool,
        file: &str,
        shared: &Shared,
    ) -> Result<Option<Self>, ParseError> {
        match format {
            Format::Json => json::parse_header(head, is_eof, &shared.selection),
            Format::Csv | Format::Tsv | Format::PlainTsv => {
                header::parse_header(format, head, is_eof, file, shared)
            }
            Format::Trec => Ok(Some(Self::unnamed(Syntax::Trec, BARE_ID | BARE_TEXT))),
            _ => Ok(Some(Self::unnamed(Syntax::Lines, BARE_TEXT))),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Syntax {
    Lines,
    Json(json::Layout),
    Table(Arc<table::Table>),
    Trec,
}

impl Syntax {
    /// Finds the span at the start of `rest`. Returns `None` if it needs more bytes.
    #[inline]
    pub fn find_record(
        &mut self,
        rest: &[u8],
        is_eof: bool,
    ) -> Result<Option<RecordSpan>, ParseError> {
        match self {
            Self::Json(layout) => layout.find_record(rest, is_eof),
            _ if rest.is_empty() => Ok(None),
            Self::Lines => Ok(find_line(rest, is_eof)),
            Self::Table(table) => table.find_row(rest, is_eof),
            Self::Trec => trec::find_record(rest, is_eof),
        }
    }

    #[inline]
    pub fn parse_record<'a>(
        &self,
        record: &'a str,
        selection: &Selection,
        values: &mut Values<'a>,
    ) -> Result<(), ParseError> {
        match self {
            Self::Lines => values.push(BARE_TEXT, record),
            Self::Json(_) => json::parse_record(record, selection, values)?,
            Self::Table(table) => table.parse_row(record, values)?,
            Self::Trec => trec::parse_record(record, selection, values)?,
        }
        Ok(())
    }
}

#[inline]
fn find_line(rest: &[u8], is_eof: bool) -> Option<RecordSpan> {
    let end = memchr::memchr2(b'\n', b'\r', rest).or(is_eof.then_some(rest.len()))?;
    let record_len = if rest[..end].trim_ascii_start().is_empty() { 0 } else { end };
    Some(RecordSpan { record_len, total_len: rest.len().min(end + 1) })
}

fn count_leading_spaces(bytes: &[u8]) -> usize {
    bytes.len() - bytes.trim_ascii_start().len()
}
