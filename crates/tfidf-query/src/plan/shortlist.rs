//! Defers exact scoring to the end of a query.
//!
//! The threshold rises as a query runs, so most documents that are competitive when they are found
//! do not end among the top k. Their upper bounds are close to their scores, so a shortlist ranks
//! them by those, and takes a little less than the k-th bound as its threshold. That threshold is
//! speculative: it is valid only if the exact scores then raise the real threshold at least as high.

use tfidf_core::Result;

use crate::{
    collector::{Collector, ScoredBatch},
    top_k::TopK,
};

/// A [`Collector`] of upper bounds.
pub struct Shortlist {
    top_bounds: TopK,
    /// The speculative threshold, as a fraction of the k-th bound.
    margin: f32,
    /// A threshold that is known to be valid.
    min_threshold: f32,
    /// Each document's segment, its number there, and its bound.
    entries: Vec<(u32, u32, f32)>,
}

impl Shortlist {
    /// Whether deferring saves more lookups than the lower threshold costs.
    pub fn is_profitable(k: usize, term_count: usize) -> bool {
        term_count >= 16 || term_count.saturating_mul(k) >= 8000
    }

    pub fn new(k: usize, term_count: usize, min_threshold: f32) -> Self {
        // A bound exceeds its score by the error of a one-byte factor, and by a rounding per term.
        let margin = (0.975 - 0.0002 * term_count as f32).max(0.5);
        Self { top_bounds: TopK::new(k, f32::MAX), margin, min_threshold, entries: Vec::new() }
    }

    /// The final threshold, and the documents that reach it, ascending, for each segment.
    pub fn finish(mut self) -> (f32, Vec<(usize, Vec<u32>)>) {
        self.top_bounds.select();
        let threshold = self.threshold();
        self.entries.retain(|&(.., bound)| bound >= threshold - f32::MIN_POSITIVE);
        self.entries.sort_by_key(|&(segment, doc, _)| (segment, doc));
        let segments = self.entries.chunk_by(|a, b| a.0 == b.0);
        let segments = segments.map(|run| (run[0].0 as usize, run.iter().map(|e| e.1).collect()));
        (threshold, segments.collect())
    }
}

impl Collector for Shortlist {
    fn threshold(&self) -> f32 {
        self.min_threshold.max(self.top_bounds.threshold() * self.margin)
    }

    fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn primable_rank(&self) -> Option<usize> {
        self.top_bounds.primable_rank()
    }

    fn collect(&mut self, batch: ScoredBatch<'_>) -> Result<()> {
        let entries = batch.docs.iter().zip(batch.scores);
        self.entries.extend(entries.map(|(&doc, &bound)| (batch.segment as u32, doc, bound)));
        self.top_bounds.collect(batch)
    }
}
