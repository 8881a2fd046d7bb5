//! The order of hits by a field.

use std::str::FromStr;

use tfidf_core::QueryError;

/// An order by value, then by score, then by insertion; parsed from `FIELD[:asc|:desc]`.
///
/// A document with several values sorts by the first in this order. One with none comes last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    /// A keyword, number or date field.
    pub field: String,
    /// Whether the largest value comes first.
    pub descending: bool,
}

impl FromStr for Sort {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let (field, descending) = match text.rsplit_once(':') {
            Some((field, order)) if order.trim().eq_ignore_ascii_case("desc") => (field, true),
            Some((field, order)) if order.trim().eq_ignore_ascii_case("asc") => (field, false),
            _ => (text, false),
        };
        match field.trim() {
            "" => Err(QueryError::option("sort", text, "FIELD or FIELD:desc")),
            field => Ok(Self { field: field.into(), descending }),
        }
    }
}
