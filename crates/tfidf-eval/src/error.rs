//! Errors in evaluation files and options.

use tfidf_io::Location;

/// An invalid file or option.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum Error {
    /// A file cannot be read or decoded, or is malformed JSON or CSV.
    #[error(transparent)]
    Input(#[from] tfidf_io::Error),
    /// The content of a file is invalid.
    #[error("{location}: {kind}")]
    File { location: Location, kind: FileErrorKind },
    #[error("a TREC run cannot contain the id {0:?}, because white space separates its columns")]
    IdInRun(String),
    #[error(
        "unknown measure {0:?}; expected ndcg, map, mrr, p, recall, success or judged, with a \
         cutoff as in ndcg@20, or rprec"
    )]
    UnknownMeasure(String),
    #[error("unknown fusion method {0:?}; expected rrf or sum")]
    UnknownFusion(String),
    #[error(
        "expected one weight for each of the {ranking_count} rankings, and found {weight_count}"
    )]
    WeightCount { weight_count: usize, ranking_count: usize },
    #[error("invalid {name} {value}: expected a finite number{}", if *must_be_nonnegative { " of at least 0" } else { "" })]
    Number { name: &'static str, value: f64, must_be_nonnegative: bool },
}

/// What is invalid in a file of topics, judgements or hits.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum FileErrorKind {
    #[error(
        "expected queries as lines of id<TAB>text, as JSON or CSV with an id and a text, or as \
         TREC or XML topics"
    )]
    InvalidTopics,
    #[error("a topic needs an id, as in <num>, and a text, as in <title> or <query>")]
    IncompleteTopic,
    #[error("invalid markup: {0}")]
    Markup(#[from] quick_xml::Error),
    #[error("the query id {0:?} occurs twice; give each query a unique id")]
    DuplicateQuery(String),
    #[error("the query id {0:?} has a space in it; put a one-word id first, then the text")]
    SpaceInQueryId(String),
    #[error(
        "expected a judgement, `query 0 document grade` or `query<TAB>document<TAB>grade`, whose \
         grade is a whole number"
    )]
    InvalidJudgement,
    #[error("query {query:?} gives document {document:?} two different grades; remove one")]
    ConflictingJudgement { query: String, document: String },
    #[error("expected a hit, `query Q0 document rank score tag`, whose score is a finite number")]
    InvalidHit,
    #[error("query {query:?} lists document {document:?} twice; remove one")]
    DuplicateHit { query: String, document: String },
}

impl FileErrorKind {
    pub(crate) fn at(self, location: Location) -> Error {
        Error::File { location, kind: self }
    }
}
