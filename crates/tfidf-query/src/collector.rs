//! The interface between a scoring plan and whatever keeps its results.

use tfidf_core::Result;

/// Receives scored documents in batches, so that no call is made for each document.
pub trait Collector {
    /// A document whose upper bound is below this score is not competitive. It is positive.
    fn threshold(&self) -> f32;

    /// Whether no document has been kept yet.
    fn is_empty(&self) -> bool;

    /// The number of documents that must reach a score for the collector to start with that score
    /// as its threshold; `None` if it takes no such threshold.
    fn primable_rank(&self) -> Option<usize> {
        None
    }

    /// Takes note that [`primable_rank`](Self::primable_rank) documents reach `score`.
    fn prime(&mut self, _score: f32) {}

    /// Receives ascending documents of one segment. Deleted documents have a score of zero.
    fn collect(&mut self, batch: ScoredBatch<'_>) -> Result<()>;
}

/// Documents of one segment with their exact scores.
#[derive(Clone, Copy)]
pub struct ScoredBatch<'a> {
    /// The index of the segment in the snapshot.
    pub segment: usize,
    /// The `DocId` of the segment's first document.
    pub base: u32,
    pub docs: &'a [u32],
    pub scores: &'a [f32],
}
