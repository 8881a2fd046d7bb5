//! Applies a filter after scoring, to the documents that could be hits.

use tfidf_core::Result;

use crate::{
    collector::{Collector, ScoredBatch},
    matcher::SegmentMatcher,
};

/// The minimum number of documents that are verified together.
const MIN_ROUND_DOCS: usize = 32;

/// Passes on the competitive documents that their segment's verifier accepts.
///
/// Where positions are tested, the best documents of a batch go first, in rounds of growing size.
/// Their matches raise the threshold, and most of the batch then needs no test.
pub struct FilteringCollector<'c, 'a> {
    inner: &'c mut dyn Collector,
    verifiers: &'c mut [Option<SegmentMatcher<'a>>],
    first_round_len: usize,
    primed_rank: Option<usize>,
    /// Whether the threshold was raised by priming, which the filter may have made too high.
    pub is_primed: bool,
    /// Indexes into the batch, of the documents that are not verified yet.
    pending: Vec<u32>,
    docs: Vec<u32>,
    scores: Vec<f32>,
}

impl<'c, 'a> FilteringCollector<'c, 'a> {
    pub fn new(
        inner: &'c mut dyn Collector,
        verifiers: &'c mut [Option<SegmentMatcher<'a>>],
        k: usize,
        primed_rank: Option<usize>,
    ) -> Self {
        let (pending, docs, scores) = Default::default();
        Self {
            inner,
            verifiers,
            first_round_len: k.saturating_mul(2).max(MIN_ROUND_DOCS),
            primed_rank,
            is_primed: false,
            pending,
            docs,
            scores,
        }
    }
}

impl Collector for FilteringCollector<'_, '_> {
    fn threshold(&self) -> f32 {
        self.inner.threshold()
    }

    fn is_empty(&self) -> bool {
        self.inner.is_empty()
    }

    fn primable_rank(&self) -> Option<usize> {
        self.inner.primable_rank().and(self.primed_rank)
    }

    fn prime(&mut self, score: f32) {
        self.is_primed |= score > 0.0;
        self.inner.prime(score);
    }

    fn collect(&mut self, batch: ScoredBatch<'_>) -> Result<()> {
        let Self { inner, pending, docs, scores, .. } = self;
        let Some(verifier) = &mut self.verifiers[batch.segment] else {
            return inner.collect(batch);
        };
        let get_score = |index: &u32| batch.scores[*index as usize];
        let mut round_len = if verifier.has_positions { self.first_round_len } else { usize::MAX };
        pending.clear();
        pending.extend(0..batch.docs.len() as u32);
        loop {
            let threshold = inner.threshold();
            pending.retain(|index| get_score(index) >= threshold);
            if pending.is_empty() {
                return Ok(());
            }
            // While nothing matches, a selection for each round would cost more than it saves.
            let is_last_round = pending.len() / 4 <= round_len
                || round_len > self.first_round_len.saturating_mul(8) && inner.is_empty();
            let round: Vec<u32> = if is_last_round {
                std::mem::take(pending)
            } else {
                scores.clear();
                scores.extend(pending.iter().map(get_score));
                let min_score = *scores.select_nth_unstable_by(round_len, |a, b| b.total_cmp(a)).1;
                pending.extract_if(.., |index| get_score(index) >= min_score).collect()
            };
            docs.clear();
            docs.extend(round.iter().map(|&index| batch.docs[index as usize]));
            verifier.retain(docs)?;
            let mut indexes = round.iter();
            scores.clear();
            scores.extend(
                docs.iter()
                    .filter_map(|&doc| indexes.find(|&&index| batch.docs[index as usize] == doc))
                    .map(get_score),
            );
            inner.collect(ScoredBatch { docs, scores, ..batch })?;
            round_len = round_len.saturating_mul(8);
        }
    }
}
