//! Finds a table's header and delimiter.
//!
//! The header is the row, under any delimiter, that names the most selected fields. Only titles,
//! comments and narrower rows may precede it, so that a cell which happens to say "title" never
//! turns the rows above it into a preamble.

use std::cmp::Reverse;
use std::sync::Arc;

use tfidf_index::FieldType;

use super::table::{Dialect, Quoting, Table, find_copy_escape};
use super::{Header, ParseError, Syntax};
use crate::reader::Shared;
use crate::selection::{BARE_ID, BARE_TEXT, Columns, Selection};
use crate::source::count_lines;
use crate::{ErrorKind, Format, Note};

/// How many rows are searched for the header.
const MAX_HEADER_ROW: usize = 32;

/// A row that may be the header.
struct Candidate {
    delimiter: u8,
    columns: Columns,
    end: usize,
    is_first_row: bool,
}

impl Candidate {
    fn is_wide(&self) -> bool {
        self.columns.names.len() > 1
    }

    /// Two tab-separated cells that name no field. A word such as "title" counts as text if the
    /// cell before it contains a digit.
    fn is_id_and_text(&self) -> bool {
        let has_digit = self.columns.names[0].bytes().any(|byte| byte.is_ascii_digit());
        self.columns.names.len() == 2 && (self.columns.roles == 0 || has_digit)
    }
}

fn list_candidates(
    dialect: Dialect,
    head: &[u8],
    is_eof: bool,
    selection: &Selection,
) -> Vec<Candidate> {
    let (mut candidates, mut offset, mut row_count, mut max_width) = (Vec::new(), 0, 0, 1);
    while row_count < MAX_HEADER_ROW && offset < head.len() {
        let (rest, mut names) = (&head[offset..], Vec::new());
        let scanned = dialect.scan_row(rest, is_eof, |cell| {
            names.push(String::from_utf8_lossy(&rest[cell.range]).into_owned());
        });
        let Ok(Some(len)) = scanned else { break };
        let end = offset + len;
        offset = end + 1;
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let width = names.iter().filter(|name| !name.is_empty()).count();
        if width == 0 {
            continue;
        }
        let is_comment = names[0].starts_with('#');
        if width > max_width || max_width == 1 {
            let (delimiter, columns) = (dialect.delimiter, Columns::named(names, selection));
            candidates.push(Candidate { delimiter, columns, end, is_first_row: row_count == 0 });
        }
        max_width = if is_comment { max_width } else { max_width.max(width) };
        row_count += 1;
    }
    candidates
}

/// Whether the table is rows of `id<TAB>text` without a header.
fn is_headerless(rows: &[Candidate], selection: &Selection) -> bool {
    let has_header_for = |data: &Candidate| {
        rows.iter().any(|row| row.columns.roles != 0 && row.end < data.end)
            || rows.iter().any(|row| row.columns.roles.count_ones() > 1 && row.delimiter == b'\t')
    };
    let first_with_tabs = rows.iter().find(|row| row.delimiter == b'\t' && row.is_wide());
    selection.named & !selection.fields == 0
        && first_with_tabs.is_some_and(|row| row.is_id_and_text() && !has_header_for(row))
}

fn choose_header(mut rows: Vec<Candidate>) -> Option<Candidate> {
    // Under the wrong delimiter every row is one cell, and would pass for a title.
    let first_wide_end = rows.iter().filter(|row| row.is_wide()).map(|row| row.end).min();
    rows.retain(|row| row.is_wide() || first_wide_end.is_none_or(|end| row.end < end));
    // If no row has a selected field, the error shows the first that has several cells.
    rows.into_iter().min_by_key(|row| {
        let roles = row.columns.roles;
        (Reverse(roles.count_ones()), roles == 0 && !row.is_wide(), row.end)
    })
}

pub(super) fn parse_header(
    format: Format,
    head: &[u8],
    is_eof: bool,
    file: &str,
    shared: &Shared,
) -> Result<Option<Header>, ParseError> {
    let (options, selection) = (&shared.options, &shared.selection);
    let escape = options.escape.and_then(|escape| escape.0);
    let reports_escapes = options.escape.is_none() && format != Format::PlainTsv;
    let create_syntax = |delimiter, quoting, columns, has_header| {
        if reports_escapes && delimiter == b'\t' {
            find_copy_escape(head).map_or(Ok(()), |at| Err((at, ErrorKind::BackslashEscape)))?;
        }
        // Spreadsheets write semicolons in the locales whose decimal separator is a comma.
        let is_ambiguous = delimiter == b';' && options.decimal_separator.is_none();
        let ambiguous_numbers = (selection.iter(selection.fields))
            .filter(|role| is_ambiguous && role.value_type == Some(FieldType::Number))
            .map(|role| (role.bit, role.name.clone()))
            .collect();
        let dialect = Dialect { delimiter, quoting, escape };
        Ok(Syntax::Table(Arc::new(Table {
            dialect,
            columns,
            has_header,
            reports_escapes,
            ambiguous_numbers,
        })))
    };
    let delimiters: &[u8] = match &options.delimiter {
        Some(delimiter) => std::slice::from_ref(&delimiter.0),
        None if format == Format::Csv => b",;\t|",
        None => b"\t,;|",
    };
    let rows: Vec<_> = (delimiters.iter())
        .map(|&delimiter| Dialect { delimiter, quoting: Quoting::WithinLine, escape })
        .flat_map(|dialect| list_candidates(dialect, head, is_eof, selection))
        .collect();

    if is_headerless(&rows, selection) {
        // A title row, or swapped columns, would put words where the id is.
        let first_row = rows.iter().find(|row| row.delimiter == b'\t');
        if let Some(id) = first_row.map(|row| &row.columns.names[0]).filter(|id| id.contains(' ')) {
            shared.add_note(Note::NoHeader { file: file.into(), first_id: id.clone() });
        }
        let syntax = create_syntax(b'\t', Quoting::WithinLine, vec![BARE_ID, BARE_TEXT], false)?;
        return Ok(Some(Header::unnamed(syntax, BARE_ID | BARE_TEXT)));
    }

    let Some(Candidate { delimiter, columns, end, is_first_row }) = choose_header(rows) else {
        let empty = Header::unnamed(Syntax::Lines, BARE_ID | selection.get_content_roles());
        return Ok(is_eof.then_some(Header { len: head.len(), ..empty }));
    };
    if let (0, Err(error)) = (columns.roles & selection.texts, std::str::from_utf8(&head[..end])) {
        return Err((error.valid_up_to(), ErrorKind::NotUtf8));
    }
    if !is_first_row {
        let header_line = count_lines(&head[..end]) + 1;
        shared.add_note(Note::Preamble { file: file.into(), header_line });
    }
    let quoting = match format {
        Format::PlainTsv => Quoting::WithinLine,
        Format::Tsv if delimiter == b'\t' => Quoting::Loose,
        _ => Quoting::Strict,
    };
    let roles = columns.names.iter().map(|name| selection.get_roles(name)).collect();
    Ok(Some(Header { syntax: create_syntax(delimiter, quoting, roles, true)?, columns, len: end }))
}
