//! Files of queries, which TREC calls topics.

mod markup;

use std::collections::HashSet;
use std::path::Path;

use tfidf_io::{
    Encoding, ErrorKind, Format, Location, get_display_name, read_id_text_records, read_text,
};

use crate::{Error, FileErrorKind};

const ID_NAMES: &[&str] = &[
    "id",
    "_id",
    "qid",
    "query_id",
    "query-id",
    "query id",
    "queryid",
    "question_id",
    "topic_id",
    "number",
    "num",
];
const TEXT_NAMES: &[&str] = &["text", "query", "question", "title", "query_text"];

/// The number of lines within which a table's header must occur, after any title rows.
const MAX_HEADER_LINE: usize = 5;

/// A query and its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    /// The id that runs and judgements refer to.
    pub id: String,
    /// The text to search for: the title of a TREC topic.
    pub text: String,
}

/// The id, the text and the location of a topic.
type TopicRecord = (String, String, Location);

/// Reads a file that [`parse_topics`] accepts.
pub fn read_topics(
    path: impl AsRef<Path>,
    encoding: Option<Encoding>,
) -> Result<Vec<Topic>, Error> {
    parse_topics(&read_text(&path, encoding)?, &get_display_name(&path))
}

/// Parses lines of `id<TAB>text` or `number:text`, a table with a header, JSON, or TREC or XML
/// topics. The content determines the format, as these files have no conventional extensions.
/// Errors name `file`.
pub fn parse_topics(text: &str, file: &str) -> Result<Vec<Topic>, Error> {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let records = match first_line.bytes().next() {
        Some(b'<') => markup::parse_markup(text, file)?,
        Some(b'{' | b'[') => parse_records(text, file, Format::Json)?,
        _ if Format::from_path(Path::new(file)) == Format::Csv && !first_line.contains('\t') => {
            parse_records(text, file, Format::Csv)?
        }
        _ if split_line(first_line).is_some() && !has_header(text) => parse_lines(text, file)?,
        _ => parse_records(text, file, Format::Tsv)?,
    };
    let mut ids = HashSet::new();
    let validate_record = |(id, text, location): TopicRecord| {
        if id.contains(' ') {
            Err(FileErrorKind::SpaceInQueryId(id).at(location))
        } else if !ids.insert(id.clone()) {
            Err(FileErrorKind::DuplicateQuery(id).at(location))
        } else {
            Ok(Topic { id, text })
        }
    };
    records.into_iter().map(validate_record).collect()
}

fn has_header(text: &str) -> bool {
    text.trim_start().lines().take(MAX_HEADER_LINE).any(|line| {
        let has_column = |names: &[&str]| {
            line.split('\t')
                .any(|cell| names.contains(&&*cell.trim_matches([' ', '"']).to_ascii_lowercase()))
        };
        has_column(ID_NAMES) && has_column(TEXT_NAMES)
    })
}

fn parse_records(text: &str, file: &str, format: Format) -> Result<Vec<TopicRecord>, Error> {
    read_id_text_records(text.into(), file, format, ID_NAMES, TEXT_NAMES).map_err(|error| {
        // The remedies of these errors are corpus options, which do not apply to queries.
        match (error.kind(), error.location()) {
            (ErrorKind::NoTextField { .. } | ErrorKind::IdsRequired, Some(location)) => {
                FileErrorKind::InvalidTopics.at(location.clone())
            }
            _ => error.into(),
        }
    })
}

fn parse_lines(text: &str, file: &str) -> Result<Vec<TopicRecord>, Error> {
    let lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')).zip(1..);
    let parse_line = |(line, number)| {
        let location = Location::line(file, number);
        match split_line(line) {
            Some((id, text)) => Ok((id.into(), text, location)),
            None => Err(FileErrorKind::InvalidTopics.at(location)),
        }
    };
    lines.filter(|(line, _)| !line.trim().is_empty()).map(parse_line).collect()
}

/// Splits `id<TAB>text`, `number:text`, or the Million Query track's `number:priority:text`.
///
/// The text is the rest of the line. Its quotes are kept, because they delimit phrases, unless a
/// spreadsheet evidently added them: the id is quoted too, or quotes inside the text are doubled.
fn split_line(line: &str) -> Option<(&str, String)> {
    fn unquote(cell: &str) -> Option<&str> {
        cell.strip_prefix('"')?.strip_suffix('"')
    }
    fn split_number(text: &str) -> Option<(&str, &str)> {
        text.split_once(':').filter(|(number, _)| number.trim().parse::<u64>().is_ok())
    }
    let (id, text) = line.split_once('\t').or_else(|| {
        let (id, text) = split_number(line)?;
        Some((
            id,
            split_number(text)
                .filter(|(priority, _)| priority.len() == 1)
                .map_or(text, |(_, text)| text),
        ))
    })?;
    let (id, text) = (id.trim(), text.trim());
    let text = match unquote(text) {
        Some(inner) if unquote(id).is_some() || inner.contains("\"\"") => {
            inner.replace("\"\"", "\"")
        }
        _ => text.into(),
    };
    Some((unquote(id).unwrap_or(id), text)).filter(|(id, _)| !id.is_empty())
}
