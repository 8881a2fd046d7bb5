//! The options of a search, which every front end fills in and the engine alone interprets.

mod filter;
mod sort;
mod values;

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use tfidf_weight::Weighting;

pub use self::{
    filter::{Comparison, Filter},
    sort::Sort,
    values::Boost,
};
pub use crate::synonyms::*;

/// A search. Each option is one field, and has the same name in JSON.
///
/// In JSON a list may also be given as its single element, and an id as a number. An unknown key is
/// an error, so that a misspelt filter never widens a search.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SearchRequest {
    /// The query: plain text, unless `syntax` is set.
    #[serde(deserialize_with = "values::optional_parsed")]
    pub q: Option<String>,
    /// Instead of `q`: finds the nearest neighbours of the document with this id.
    #[serde(deserialize_with = "values::optional_parsed")]
    pub id: Option<String>,
    /// The maximum number of hits.
    pub k: usize,
    /// The number of best hits to skip.
    pub offset: usize,
    /// The scoring formula, such as `bm25:k1=0.9`. The default is the index's first.
    #[serde(deserialize_with = "values::optional_parsed")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, default = json!(null)))]
    pub weighting: Option<Weighting>,

    /// Parses `q` as Lucene's classic syntax: phrases, operators, wildcards, fields and ranges.
    pub syntax: bool,
    /// Requires every word of the query.
    pub all: bool,
    /// Treats the last word as a prefix.
    pub prefix: bool,
    /// Expands a word that no document contains to the terms within one or two edits.
    pub typos: bool,
    /// Synonym rules in Solr's format, applied to the query.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, default = json!(null)))]
    #[serde(deserialize_with = "values::optional_shared")]
    pub synonyms: Option<Arc<Synonyms>>,
    /// Expands the query with terms from its best hits.
    pub feedback: bool,
    /// The number of hits that feedback reads.
    pub feedback_docs: Option<usize>,
    /// The number of terms that feedback adds.
    pub feedback_terms: Option<usize>,
    /// The weight of the added terms, relative to the query's.
    pub feedback_weight: Option<f64>,
    /// The ids of the documents that feedback reads, instead of the best hits.
    #[serde(deserialize_with = "values::list")]
    pub relevant: Vec<String>,
    /// Weights of text fields, as `title=4`: the scores of an index built with them.
    #[serde(deserialize_with = "values::boosts")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>, default = json!([])))]
    pub boost: Vec<Boost>,

    /// Excludes the documents that contain any word of these texts.
    #[serde(deserialize_with = "values::list")]
    pub without: Vec<String>,
    /// Conditions on fields, as `topic=space` or `price>=10`. They change no score.
    #[serde(deserialize_with = "filter::deserialize")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>, default = json!([])))]
    pub filter: Vec<Filter>,
    /// The only ids that may be hits.
    #[serde(deserialize_with = "values::optional_list")]
    pub within: Option<Vec<String>>,
    /// Ids that may not be hits.
    #[serde(deserialize_with = "values::list")]
    pub exclude: Vec<String>,

    /// Orders hits by a field, as `price` or `price:desc`, and then by score.
    #[serde(deserialize_with = "values::optional_parsed")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, default = json!(null)))]
    pub sort: Option<Sort>,
    /// Keeps only the first hit for each value of this field.
    pub collapse: Option<String>,
    /// Counts all the matches.
    pub count: bool,
    /// The fields whose values are counted over all the matches.
    #[serde(deserialize_with = "values::list")]
    pub facet: Vec<String>,
    /// The number of values in each facet.
    pub facet_size: usize,

    /// Returns each hit's stored, number and date fields.
    pub fields: bool,
    /// Returns each hit's stored text.
    pub text: bool,
    /// Returns each hit's best passage, if the index stores text.
    pub snippets: bool,
    /// The maximum length of a snippet, in characters.
    pub snippet_chars: usize,
    /// Returns each term's contribution to each hit's score.
    pub explain: bool,

    /// Scores every posting, which gives the same hits more slowly.
    pub exhaustive: bool,
    /// The time limit, in seconds.
    #[serde(deserialize_with = "values::optional_seconds")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>, minimum = 0))]
    pub timeout: Option<Duration>,
}

impl SearchRequest {
    /// The default of every option.
    pub const DEFAULT: Self = Self {
        q: None,
        id: None,
        k: 10,
        offset: 0,
        weighting: None,
        syntax: false,
        all: false,
        prefix: false,
        typos: false,
        synonyms: None,
        feedback: false,
        feedback_docs: None,
        feedback_terms: None,
        feedback_weight: None,
        relevant: Vec::new(),
        boost: Vec::new(),
        without: Vec::new(),
        filter: Vec::new(),
        within: None,
        exclude: Vec::new(),
        sort: None,
        collapse: None,
        count: false,
        facet: Vec::new(),
        facet_size: 10,
        fields: true,
        text: false,
        snippets: false,
        snippet_chars: 240,
        explain: false,
        exhaustive: false,
        timeout: None,
    };
}

impl Default for SearchRequest {
    fn default() -> Self {
        Self::DEFAULT
    }
}
