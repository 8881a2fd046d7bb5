//! The options of a [`RecordReader`](crate::RecordReader).

use std::path::{Path, PathBuf};
use std::str::FromStr;

use tfidf_index::{CancellationToken, DecimalSeparator, FieldEntry, FieldMapping};

use crate::compression::Compression;
use crate::{Error, ErrorKind};

/// How to read records. By default, each file's extension gives its format.
///
/// Field names match regardless of case and surrounding spaces, and `a.b` is a nested field.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The id and text fields, chunking, and the files to read.
    pub mapping: FieldMapping,
    /// The schema's fields. [`Record::fields`](crate::Record::fields) yields the values of those
    /// that are not text fields.
    pub fields: Vec<FieldEntry>,
    /// The format of every input, regardless of its extension.
    pub format: Option<Format>,
    /// The encoding of text that has no byte-order mark. Invalid bytes become U+FFFD if this is
    /// set, and are an error otherwise.
    pub encoding: Option<Encoding>,
    /// The delimiter of CSV and TSV, instead of the one that the header implies.
    pub delimiter: Option<Delimiter>,
    /// The escape character of CSV and TSV. If this is unset, apparent escapes are an error.
    pub escape: Option<Escape>,
    /// The decimal separator of numbers that are written as text. If this is unset, an ambiguous
    /// number is an error.
    pub decimal_separator: Option<DecimalSeparator>,
    /// The `strptime` format of dates that are not ISO 8601.
    pub date_format: Option<String>,
    /// Whether the records update an existing index. They then need ids, and a field that none of
    /// them has is a note, not an error.
    pub is_update: bool,
    /// The index being written, which directory walks skip.
    pub index_directory: Option<PathBuf>,
    /// Stops directory walks and reading.
    pub cancellation: CancellationToken,
}

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// JSON objects: one per line, indented, or in an array.
    Json,
    /// Rows under a header, separated by commas, semicolons, tabs or bars, quoted as in RFC 4180.
    Csv,
    /// Tab-separated rows, in which a quote that does not enclose its cell is text.
    Tsv,
    /// Tab-separated rows, in which a line is always a row.
    PlainTsv,
    /// Apache Parquet.
    Parquet,
    /// `<DOC>` elements, each with its `<DOCNO>`.
    Trec,
    /// The Common Index File Format.
    Ciff,
    /// One document per line.
    Lines,
    /// One document: the page's title and visible text, with the file's path as its id.
    Html,
    /// One document, with the file's path as its id.
    Text,
}

impl Format {
    const NAMES: [(&str, Self); 12] = [
        ("jsonl", Self::Json),
        ("ndjson", Self::Json),
        ("json", Self::Json),
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("plain-tsv", Self::PlainTsv),
        ("parquet", Self::Parquet),
        ("trec", Self::Trec),
        ("ciff", Self::Ciff),
        ("lines", Self::Lines),
        ("html", Self::Html),
        ("text", Self::Text),
    ];

    /// The names that parse as a format, which are also its file extensions.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::NAMES.iter().map(|&(name, _)| name)
    }

    /// The format that a path's extension implies, under any compression. `-` is JSON.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        if path.as_os_str() == "-" {
            return Self::Json;
        }
        match Compression::get_content_extension(path).as_str() {
            "htm" | "xhtml" => Self::Html,
            extension => Self::from_name(extension).unwrap_or(Self::Text),
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|known| known.1)
    }

    /// Whether a file is one document.
    pub(crate) fn is_whole_file(self) -> bool {
        matches!(self, Self::Text | Self::Html)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name).ok_or_else(|| {
            let names: Vec<_> = Self::names().collect();
            ErrorKind::invalid_option(name, format!("one of {}", names.join(", ")))
        })
    }
}

/// A text encoding, parsed from its WHATWG label, such as `windows-1252` or `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        const EXPECTED: &str = "an encoding, such as windows-1252, latin1, utf-16le or shift_jis";
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or_else(|| ErrorKind::invalid_option(label, EXPECTED))
    }
}

/// The byte between cells, parsed from one ASCII character, `\t` or `tab`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(pub(crate) u8);

impl FromStr for Delimiter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.as_bytes() {
            b"\\t" | b"tab" => Ok(Self(b'\t')),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self(byte)),
            _ => Err(ErrorKind::invalid_option(text, "one ASCII character other than a quote")),
        }
    }
}

/// The byte that escapes the next one, parsed from one ASCII character or `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Escape(pub(crate) Option<u8>);

impl FromStr for Escape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.as_bytes() {
            // A doubled quote is always an escape.
            b"none" | b"" | b"\"" => Ok(Self(None)),
            &[byte] if byte.is_ascii_punctuation() => Ok(Self(Some(byte))),
            _ => Err(ErrorKind::invalid_option(text, "one ASCII punctuation character, or none")),
        }
    }
}
