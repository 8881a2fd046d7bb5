//! The results of a search, which every front end serializes or prints.

use std::collections::BTreeMap;

use serde::Serialize;
use tfidf_core::FieldValue;

pub use crate::highlighter::SnippetFragment;
use crate::{Snippet, TermScore};

/// The values of a document's fields, by field name.
pub type Fields = BTreeMap<String, Vec<FieldValue>>;

/// The results of a `SearchRequest`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SearchResponse {
    /// The requested page of hits.
    pub hits: Vec<HitResponse>,
    /// The number of matches, if `count` or `facet` was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// One entry for each requested facet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facets: Vec<Facet>,
    /// The query with its misspelt words replaced, if `typos` expanded any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<String>,
}

/// A hit, with the parts that the request selected.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HitResponse {
    /// The document's id.
    pub id: String,
    /// Its score.
    pub score: f32,
    /// Its stored, number and date fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub fields: Option<Fields>,
    /// Its stored text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Its best passage.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<SnippetFragment>>))]
    pub snippet: Option<Snippet>,
    /// The terms that make up its score, largest contribution first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Vec<TermScore>>,
}

impl HitResponse {
    /// The approximate number of bytes that the hit takes in memory.
    pub fn estimate_bytes(&self) -> usize {
        let values = self.fields.iter().flat_map(Fields::values).flatten();
        let value_bytes = values.map(|value| {
            size_of_val(value) + if let FieldValue::Text(text) = value { text.len() } else { 0 }
        });
        let term_bytes =
            self.terms.iter().flatten().map(|term| size_of_val(term) + term.term.len());
        let snippet_bytes = self.snippet.iter().map(|snippet| {
            snippet.text.len() + snippet.matches.len() * size_of::<SnippetFragment<'_>>()
        });
        self.id.len()
            + self
                .text
                .iter()
                .map(String::len)
                .chain(value_bytes)
                .chain(term_bytes)
                .chain(snippet_bytes)
                .sum::<usize>()
    }
}

/// The values of one field among all the matches.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Facet {
    /// The field's name.
    pub field: String,
    /// The most frequent values; equal counts are ordered by value.
    pub values: Vec<FacetCount>,
    /// The smallest value of a number or date field.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
    pub min: Option<FieldValue>,
    /// The largest value of a number or date field.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
    pub max: Option<FieldValue>,
}

/// A field's value, and the number of matches that have it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FacetCount {
    /// The value.
    #[cfg_attr(feature = "openapi", schema(value_type = Value))]
    pub value: FieldValue,
    /// The number of matches.
    pub count: u64,
}

/// A completion or correction of a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Suggestion {
    /// The whole text, with its last word completed and misspelt words corrected.
    pub text: String,
    /// The number of documents that contain the last word.
    pub count: u64,
}
