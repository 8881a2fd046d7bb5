//! The TF-IDF, pivoted and BM25 formulas of tfidf-index, each written once.
//!
//! A score is Σ query weight × document weight over the shared terms. Every weighting splits a
//! document's weight the same way, which lets one engine serve them all:
//!
//! ```text
//! document weight = idf(term) × impact(count, factor(document))
//! ```
//!
//! [`Weighting::document_idf`] depends on the term alone, [`Weighting::factor`] on the document
//! alone, and an [`ImpactFunction`] joins a count and a factor into an impact.

mod impact_function;
mod parse;
mod scheme;
mod weighting;

pub use impact_function::ImpactFunction;
pub use parse::ParseWeightingError;
pub use scheme::{Idf, Norm, Scheme, Tf};
pub use weighting::{CollectionStatistics, Weighting};
