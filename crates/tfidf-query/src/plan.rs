//! The algorithms that score a segment. They differ in what they skip, never in what they return.

mod accumulators;
mod block_max;
mod candidates;
mod driver;
mod exact;
mod exhaustive;
mod filter;
mod impact_bound;
mod known_counts;
mod maxscore;
mod partition;
mod postings;
mod prime;
mod range_set;
mod schedule;
mod select;
mod shortlist;
mod sweep;
mod term;
#[cfg(test)]
mod tests;
mod window;

use tfidf_core::{CancellationToken, Result};
use tfidf_read::TermPostings;
use tfidf_weight::ImpactFunction;

pub use self::{
    driver::{ScoringPlan, WeightedTerm, count_postings},
    filter::DocFilter,
};
use crate::collector::{Collector, ScoredBatch};

/// One query's work in one segment.
struct SegmentScorer<'a> {
    /// Each term's weight and postings, in the order in which a score sums them.
    terms: Vec<(f64, &'a TermPostings<'a>)>,
    /// Whether a hit must contain every term.
    is_conjunction: bool,
    /// The documents that may be hits; `None` for all.
    filter: Option<&'a DocFilter<'a>>,
    impact_function: &'a ImpactFunction,
    factors: &'a [f32],
    document_count: u32,
    /// The `DocId` of the segment's first document.
    base: u32,
    /// The index of the segment in the snapshot.
    segment: usize,
    cancellation: &'a CancellationToken,
}

impl SegmentScorer<'_> {
    fn collect(&self, docs: &[u32], scores: &[f32], collector: &mut dyn Collector) -> Result<()> {
        collector.collect(ScoredBatch { segment: self.segment, base: self.base, docs, scores })
    }

    fn passes_filter(&self, doc: u32) -> bool {
        self.filter.is_none_or(|filter| filter.test_docs(&[doc]) != 0)
    }
}
