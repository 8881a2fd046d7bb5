//! The flags of a search. Each sets one field of a `SearchRequest`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use tfidf_index::{Boost, Filter, SearchRequest, Sort, Weighting};

use super::parse_duration;

/// How a query's text is read, expanded and weighted.
#[derive(Args)]
#[command(next_help_heading = "Query")]
pub struct QueryArgs {
    /// Read the query as Lucene's syntax: "phrases", AND, OR, NOT, wild*, fuzzy~1, field:value,
    /// price:[1 TO 5], boosts^2, and * for every document
    #[arg(long)]
    syntax: bool,
    /// Require every word of the query
    #[arg(long)]
    all: bool,
    /// Let the last word be unfinished
    #[arg(long)]
    prefix: bool,
    /// Let a word that no document contains stand for the words within one or two edits
    #[arg(long)]
    typos: bool,
    /// Expand the query's words by the rules in this file, in Solr's format
    #[arg(long, value_name = "FILE")]
    synonyms: Option<PathBuf>,
    /// Score as if the index had been built with --text-field FIELD^N (repeatable)
    #[arg(long, value_name = "FIELD=N")]
    boost: Vec<Boost>,
    /// Expand the query with terms from its best hits
    #[arg(long)]
    feedback: bool,
    /// Expand the query with terms from this document instead (repeatable)
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    relevant: Vec<String>,
    /// The number of hits that feedback reads
    #[arg(long, value_name = "N")]
    feedback_docs: Option<usize>,
    /// The number of terms that feedback adds
    #[arg(long, value_name = "N")]
    feedback_terms: Option<usize>,
    /// The weight of the added terms, relative to the query's
    #[arg(long, value_name = "W")]
    feedback_weight: Option<f64>,
}

impl QueryArgs {
    pub fn to_request(&self, weighting: Option<Weighting>) -> Result<SearchRequest> {
        let read_synonyms = |path: &PathBuf| -> Result<_> {
            let rules = tfidf_io::read_text(path, None)?.parse();
            rules.map(Arc::new).with_context(|| path.display().to_string())
        };
        Ok(SearchRequest {
            weighting,
            syntax: self.syntax,
            all: self.all,
            prefix: self.prefix,
            typos: self.typos,
            synonyms: self.synonyms.as_ref().map(read_synonyms).transpose()?,
            boost: self.boost.clone(),
            feedback: self.feedback,
            relevant: self.relevant.clone(),
            feedback_docs: self.feedback_docs,
            feedback_terms: self.feedback_terms,
            feedback_weight: self.feedback_weight,
            ..SearchRequest::DEFAULT
        })
    }
}

/// Which documents may be hits, and in which order.
#[derive(Args)]
#[command(next_help_heading = "Searching")]
pub struct SearchArgs {
    /// Skip this many of the best hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Exclude documents that contain any of these words (repeatable)
    #[arg(long, value_name = "WORDS")]
    without: Vec<String>,
    /// Keep documents by a field's value, as in topic=space, 'price>=10' or 'brand!=acme'
    /// (repeatable: a hit satisfies one = of each field, and every other condition)
    #[arg(long, value_name = "CONDITION")]
    filter: Vec<Filter>,
    /// Order hits by a field's value, then by score
    #[arg(long, value_name = "FIELD[:desc]")]
    sort: Option<Sort>,
    /// Keep only the first hit for each value of this field
    #[arg(long, value_name = "FIELD")]
    collapse: Option<String>,
    /// Score every posting, which gives the same hits more slowly
    #[arg(long)]
    exhaustive: bool,
    /// Fail if a query takes longer than this, as in 50ms or 2s
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    deadline: Option<Duration>,
    #[command(flatten)]
    query: QueryArgs,
}

impl SearchArgs {
    /// The request that the flags describe, without its query.
    pub fn to_request(&self, k: usize, weighting: Option<Weighting>) -> Result<SearchRequest> {
        Ok(SearchRequest {
            k,
            offset: self.offset,
            without: self.without.clone(),
            filter: self.filter.clone(),
            sort: self.sort.clone(),
            collapse: self.collapse.clone(),
            exhaustive: self.exhaustive,
            timeout: self.deadline,
            ..self.query.to_request(weighting)?
        })
    }
}

/// What is computed over all the matches.
#[derive(Args)]
#[command(next_help_heading = "Counting")]
pub struct AggregationArgs {
    /// Count the matches, instead of ranking them
    #[arg(long)]
    count: bool,
    /// Count the matches by the values of this field (repeatable)
    #[arg(long, value_name = "FIELD")]
    facet: Vec<String>,
    /// The number of values in each facet
    #[arg(long, value_name = "N", default_value_t = SearchRequest::DEFAULT.facet_size)]
    facet_size: usize,
}

impl AggregationArgs {
    pub fn apply_to(&self, request: SearchRequest) -> SearchRequest {
        let k = if self.count { 0 } else { request.k };
        SearchRequest {
            k,
            count: self.count,
            facet: self.facet.clone(),
            facet_size: self.facet_size,
            ..request
        }
    }
}

/// The rank of each hit of a request in turn.
pub fn iter_ranks(request: &SearchRequest) -> impl Iterator<Item = usize> + use<> {
    let offset = request.offset;
    (1..).map(move |rank| offset.saturating_add(rank))
}
