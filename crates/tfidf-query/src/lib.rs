//! Merges the postings of a tfidf-index into exact hits.
//!
//! ```text
//! Query → QueryNode tree → PreparedQuery → planner → scoring plan → Collector → hits
//!                          (terms, Matcher) ↘ sort, facets, explain, Highlighter
//! ```
//!
//! A query is prepared once, above all segments and shards. Every scoring plan sums a document's
//! terms in the same order, so all return the same bits.

mod collector;
mod doc_set;
mod expansion;
mod explain;
mod facets;
mod feedback;
mod filtering_collector;
mod highlighter;
mod matcher;
mod parser;
mod plan;
mod planner;
mod preparation;
mod prepared;
mod query;
mod ranking;
pub mod request;
mod rescore;
pub mod response;
mod searcher;
mod suggest;
mod synonyms;
mod term_counts;
mod term_table;
mod top_k;
mod tree;
mod vector;

pub use doc_set::DocSet;
pub use explain::{Explanation, TermScore, explain};
pub use facets::count_facets;
pub use highlighter::{Highlighter, Snippet};
pub use prepared::PreparedQuery;
pub use query::Query;
pub use ranking::{find_hits, score_matches};
pub use searcher::Searcher;
pub use suggest::suggest;
pub use term_counts::load_term_counts;
pub use term_table::TermSource;
pub use top_k::Scored;
pub use vector::{compute_document_vector, compute_query_vector};
