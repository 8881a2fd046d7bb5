//! Relevance judgements (qrels), as trec_eval and BEIR read them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use tfidf_io::{Encoding, Location, get_display_name, read_text};

use crate::{Error, FileErrorKind};

/// The grades of one query's judged documents. A grade of 1 or more is relevant.
pub type Grades = HashMap<String, i32>;

/// The grades of each judged query, in the order of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Judgements(IndexMap<String, Grades>);

impl Judgements {
    /// Reads a file that [`parse`](Self::parse) accepts.
    pub fn read(path: impl AsRef<Path>, encoding: Option<Encoding>) -> Result<Self, Error> {
        Self::parse(&read_text(&path, encoding)?, &get_display_name(&path))
    }

    /// Parses lines of `query 0 document grade` or `query<TAB>document<TAB>grade`, or a table whose
    /// header names these columns in any order. Errors name `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self, Error> {
        let is_content = |line: &str| {
            !line.starts_with('#') && !line.trim_matches([' ', '\t', ',', ';', '"']).is_empty()
        };
        let mut lines = text.lines().zip(1..).filter(|(line, _)| is_content(line)).peekable();
        let header = lines.peek().and_then(|(line, _)| Header::parse(line));
        let mut queries = IndexMap::<String, Grades>::new();
        for (line, number) in lines.skip(header.is_some().into()) {
            let judgement = match &header {
                Some(header) => header.parse_row(line),
                None => parse_unnamed_row(line),
            };
            let location = || Location::line(file, number);
            let Some((query, document, grade)) = judgement else {
                // Concatenated files repeat their header.
                if Header::parse(line).is_some_and(|repeated| Some(repeated) == header) {
                    continue;
                }
                return Err(FileErrorKind::InvalidJudgement.at(location()));
            };
            let previous =
                queries.entry(query.clone()).or_default().insert(document.clone(), grade);
            if previous.is_some_and(|previous| previous != grade) {
                return Err(FileErrorKind::ConflictingJudgement { query, document }.at(location()));
            }
        }
        if queries.is_empty() {
            return Err(FileErrorKind::InvalidJudgement.at(Location::file(file)));
        }
        Ok(Self(queries))
    }

    /// The grades of `query`, if it is judged.
    pub fn get(&self, query: &str) -> Option<&Grades> {
        self.0.get(query)
    }

    /// The id and the grades of each judged query.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Grades)> {
        self.0.iter().map(|(query, grades)| (query.as_str(), grades))
    }
}

/// A query id, a document id and a grade.
type Judgement = (String, String, i32);

/// Tabs come first, because BEIR's ids may contain the others. A space stands for any white space.
const DELIMITERS: [u8; 4] = *b"\t;, ";

#[derive(Clone, Copy, PartialEq)]
struct Header {
    delimiter: u8,
    column_count: usize,
    /// The indexes of the query, document and grade columns.
    columns: [usize; 3],
}

impl Header {
    const QUERY_NAMES: &[&str] = &["query", "q", "topic", "question"];
    const DOCUMENT_NAMES: &[&str] = &["corpus", "doc", "document", "d", "passage", "p", ""];
    const GRADE_NAMES: &[&str] = &[
        "score",
        "rel",
        "relevance",
        "relevancy",
        "relevant",
        "grade",
        "label",
        "judgement",
        "judgment",
    ];

    fn parse(line: &str) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let names = Vec::from_iter(split_cells(line, delimiter).iter().map(|cell| {
                cell.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
            }));
            // `query_id` takes precedence over `query`, which may be the text.
            let find_column = |stems: &[&str]| {
                let candidates = ["id", "no", ""]
                    .into_iter()
                    .flat_map(|suffix| stems.iter().map(move |stem| format!("{stem}{suffix}")));
                candidates
                    .filter(|name| !name.is_empty())
                    .find_map(|candidate| names.iter().position(|name| *name == candidate))
            };
            let columns = [
                find_column(Self::QUERY_NAMES)?,
                find_column(Self::DOCUMENT_NAMES)?,
                find_column(Self::GRADE_NAMES)?,
            ];
            Some(Self { delimiter, column_count: names.len(), columns })
        })
    }

    fn parse_row(&self, line: &str) -> Option<Judgement> {
        [self.delimiter, b' '].into_iter().find_map(|delimiter| {
            let cells = Some(split_cells(line, delimiter))
                .filter(|cells| cells.len() <= self.column_count)?;
            let [query, document, grade] = self.columns.map(|column| cells.get(column));
            create_judgement(query?, document?, grade?)
        })
    }
}

fn parse_unnamed_row(line: &str) -> Option<Judgement> {
    // TREC's second column is a number or "Q0", which distinguishes it from an id with a space.
    if let [query, iteration, document, grade] = &split_cells(line, b' ')[..]
        && iteration.trim_start_matches(['Q', 'q']).parse::<f64>().is_ok()
    {
        return create_judgement(query, document, grade);
    }
    DELIMITERS.into_iter().find_map(|delimiter| match &split_cells(line, delimiter)[..] {
        [query, document, grade] | [query, _, document, grade] if !query.contains(' ') => {
            Some(create_judgement(query, document, grade))
        }
        _ => None,
    })?
}

fn create_judgement(query: &str, document: &str, grade: &str) -> Option<Judgement> {
    // NTCIR writes "L2", and a spreadsheet may write "2.00" or "2,00".
    let grade: f64 = grade.strip_prefix('L').unwrap_or(grade).replace(',', ".").parse().ok()?;
    let is_valid = !query.is_empty() && !document.is_empty() && f64::from(grade as i32) == grade;
    is_valid.then(|| (query.into(), document.into(), grade as i32))
}

/// The trimmed and unquoted cells of `line`, without the trailing empty ones.
fn split_cells(line: &str, delimiter: u8) -> Vec<Cow<'_, str>> {
    let mut cells: Vec<Cow<'_, str>> = if delimiter == b' ' {
        let unquote = |cell| {
            str::strip_prefix(cell, '"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
        };
        line.split_ascii_whitespace().map(|cell| unquote(cell).into()).collect()
    } else if line.contains('"') {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(delimiter)
            .from_reader(line.as_bytes());
        let record = reader.records().flatten().next().unwrap_or_default();
        record.iter().map(|cell| cell.trim().to_owned().into()).collect()
    } else {
        line.split(char::from(delimiter)).map(|cell| cell.trim().into()).collect()
    };
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}
