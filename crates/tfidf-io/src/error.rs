//! Input errors, with their locations and remedies.

use std::fmt;

use tfidf_index::DocumentError;

use crate::{MAX_JSON_DEPTH, MAX_RECORD_BYTES};

/// A file, a line or row of a file, or the number of a record in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    file: Option<String>,
    position: Option<(&'static str, u64)>,
}

impl Location {
    /// A whole file.
    pub fn file(file: impl fmt::Display) -> Self {
        Self { file: Some(file.to_string()), position: None }
    }

    /// A line of a file, counted from 1.
    pub fn line(file: impl fmt::Display, line: u64) -> Self {
        Self { position: Some(("line", line)), ..Self::file(file) }
    }

    pub(crate) fn row(file: Option<&str>, row: u64) -> Self {
        Self { file: file.map(Into::into), position: Some(("row", row)) }
    }

    pub(crate) fn document(number: u64) -> Self {
        Self { file: None, position: Some(("document", number)) }
    }

    /// An error at this location.
    pub fn error(self, kind: impl Into<ErrorKind>) -> Error {
        Error(Box::new((Some(self), kind.into())))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some((unit, number))) => write!(f, "{file}, {unit} {number}"),
            (None, Some((unit, number))) => write!(f, "{unit} {number}"),
            (file, None) => f.write_str(file.as_deref().unwrap_or_default()),
        }
    }
}

/// The option that resolves an error. Each front end spells it in its own syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// The option's name, in snake case.
    pub option: &'static str,
    /// A typical value.
    pub example: Option<&'static str>,
}

/// An [`ErrorKind`] and its [`Location`].
#[derive(Debug)]
pub struct Error(Box<(Option<Location>, ErrorKind)>);

impl Error {
    /// Where the error is, if it is in an input.
    pub fn location(&self) -> Option<&Location> {
        self.0.0.as_ref()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.1
    }

    /// The cause, by value.
    pub fn into_kind(self) -> ErrorKind {
        self.0.1
    }

    /// The option that the message refers to.
    pub fn remedy(&self) -> Option<Remedy> {
        use ErrorKind::*;
        let (option, example) = match self.kind() {
            NotUtf8 => ("encoding", Some("windows-1252")),
            Binary => ("encoding", Some("utf-16le")),
            Json(_) | Trec(_) | Parquet(_) | Ciff(_) => ("format", None),
            AmbiguousQuote => ("format", Some("plain-tsv")),
            BackslashEscape => ("escape_char", Some("\\")),
            NoTextField { .. } => ("text_field", None),
            NoIdField { .. } | IdsRequired => ("id_field", None),
            MixedTermWeights => ("terms_scale", Some("100")),
            EmptyInput => ("allow_empty", None),
            Index(tfidf_index::Error::Document(error)) => match error {
                DocumentError::AmbiguousNumber { .. } => ("decimal_separator", None),
                DocumentError::InvalidDate { .. } => ("date_format", Some("%d.%m.%Y")),
                _ => return None,
            },
            _ => return None,
        };
        Some(Remedy { option, example })
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((None, kind)))
    }
}

impl From<tfidf_index::Error> for Error {
    fn from(error: tfidf_index::Error) -> Self {
        ErrorKind::Index(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some(location) => write!(f, "{location}: {}", self.kind()),
            None => self.kind().fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// Why an input or an option is invalid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum ErrorKind {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Index(#[from] tfidf_index::Error),
    #[error("{value:?} is not {expected}")]
    InvalidOption { value: String, expected: String },
    #[error("the index was built with other {0}; build a new index to change them")]
    FixedOption(&'static str),
    #[error("this input is the index directory itself; write the index to another directory")]
    InputIsIndex,
    #[error(
        "the input has no text, so syncing would delete documents; check the path, or allow \
         empty input"
    )]
    EmptyInput,
    #[error("the text is not valid UTF-8; specify its encoding (utf-8 replaces invalid bytes)")]
    NotUtf8,
    #[error(
        "this is not a text file; save a workbook as CSV, end a compressed file's name in .gz, \
         .zst, .bz2 or .xz, or specify the encoding of UTF-16 that has no byte-order mark"
    )]
    Binary,
    #[error(
        "the record exceeds {} MiB; split it, or check for an unclosed quote or bracket",
        MAX_RECORD_BYTES >> 20
    )]
    TooLarge,
    #[error("the record is nested more than {MAX_JSON_DEPTH} deep")]
    TooDeep,
    #[error("bad JSON: {0}; correct the input, or specify its format")]
    Json(String),
    #[error("bad TREC markup: {0}; correct the input, or specify its format")]
    Trec(&'static str),
    #[error("bad Parquet: {0}; write the file again, or specify its format")]
    Parquet(String),
    #[error("bad CIFF: {0}; write the file again, or specify its format")]
    Ciff(String),
    #[error("cannot read the Arrow stream: {0}")]
    Arrow(String),
    #[error("the column {name:?} contains an unsupported value of type {data_type}; cast it")]
    ColumnType { name: String, data_type: String },
    #[error("the value of the column {0:?} is not valid UTF-8")]
    ColumnNotUtf8(String),
    #[error(
        "the field {0:?} contains an object, which only a text field may; select one of its \
         fields as {0}.NAME"
    )]
    ObjectValue(String),
    #[error("the number in the field {0:?} would lose digits; write it as a string")]
    ImpreciseNumber(String),
    #[error(
        "the weight of the term {term:?} is {weight}; expected a non-negative number that is \
         below 2^32 after scaling"
    )]
    InvalidTermWeight { term: String, weight: String },
    #[error("term weights are both integers and floats; specify one scale for all of them")]
    MixedTermWeights,
    #[error(
        "the cell that starts with a quote does not end with one; enclose the whole cell in \
         quotes and double the quotes inside it"
    )]
    UnclosedQuote,
    #[error(
        "a quoted cell spans lines that look like rows; specify the format csv if they are one \
         cell, or plain-tsv if they are rows"
    )]
    AmbiguousQuote,
    #[error(
        "a backslash here looks like an escape, as Spark and PostgreSQL write them; specify it as \
         the escape character, or specify none if backslashes are text"
    )]
    BackslashEscape,
    #[error(
        "expected {expected} cells separated by {delimiter:?} and found {found}; {}",
        if *has_header {
            "put quotes around a cell that contains the delimiter or a line break"
        } else {
            "add a header row if there are other columns, or cells with quoted line breaks"
        }
    )]
    RowWidth { expected: usize, found: usize, delimiter: char, has_header: bool },
    #[error(
        "no text field ({}) among the fields {}; specify one, or index whole files with the \
         format text",
        expected.join(", "), format_names(found)
    )]
    NoTextField { expected: Vec<String>, found: Vec<String> },
    #[error("no id field {expected:?} among the fields {}", format_names(found))]
    NoIdField { expected: String, found: Vec<String> },
    #[error("no document has the field {0:?}; check its spelling, or omit it")]
    AbsentField(String),
    #[error(
        "these documents have no ids, and numbering them from 1 would replace unrelated \
         documents; add an id field, or specify one"
    )]
    IdsRequired,
    #[error("this record needs one id: a non-empty string or a number")]
    InvalidId,
    #[error("this record has an id and the first has none; give every record an id")]
    UnexpectedId,
}

impl ErrorKind {
    pub(crate) fn invalid_option(value: impl ToString, expected: impl Into<String>) -> Error {
        Self::InvalidOption { value: value.to_string(), expected: expected.into() }.into()
    }
}

/// Formats field names as a list of bounded length.
pub(crate) fn format_names(names: &[String]) -> String {
    const MAX_NAMES: usize = 40;
    let mut quoted: Vec<_> =
        names.iter().take(MAX_NAMES).map(|name| format!("\"{name:.60}\"")).collect();
    if names.len() > MAX_NAMES {
        quoted.push("…".into());
    }
    format!("[{}]", quoted.join(", "))
}
