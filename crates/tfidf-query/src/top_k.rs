//! Keeps the k best documents.
//!
//! Competitive documents are appended to a buffer, which a selection cuts back to k whenever it has
//! grown by half. That takes a few nanoseconds a document, where a heap mispredicts at every level.

use tfidf_core::{DocId, Result};

use crate::collector::{Collector, ScoredBatch};

/// The relative error by which floating-point rounding may leave a bound below the score it bounds.
const ROUNDING_TOLERANCE: f32 = 1e-4;

/// A document and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// The document.
    pub doc: DocId,
    /// Its score.
    pub score: f32,
}

/// Scores are never negative, so their bits order as they do. Of equal scores, the lower `doc` wins.
#[inline(always)]
fn encode_key(score: f32, doc: u32) -> u64 {
    u64::from(score.to_bits()) << 32 | u64::from(!doc)
}

fn decode_key(key: u64) -> Scored {
    Scored { doc: DocId(!(key as u32)), score: f32::from_bits((key >> 32) as u32) }
}

pub struct TopK {
    k: usize,
    max_score: f32,
    keys: Vec<u64>,
    /// No key at or below this is among the best. It starts as the best key with a score of zero.
    threshold_key: u64,
    /// The length of `keys` that triggers the next selection.
    next_selection_len: usize,
}

impl TopK {
    /// Keeps `k` documents, at least one, with positive scores, which it clamps to `max_score`.
    pub fn new(k: usize, max_score: f32) -> Self {
        let threshold_key = encode_key(0.0, 0);
        Self { k, max_score, keys: Vec::new(), threshold_key, next_selection_len: k }
    }

    /// Drops all but the best `k` documents, which brings the threshold up to date.
    pub fn select(&mut self) {
        if self.keys.len() >= self.k {
            self.threshold_key = *self.keys.select_nth_unstable_by(self.k - 1, |a, b| b.cmp(a)).1;
            self.keys.truncate(self.k);
            self.next_selection_len = self.k + self.k.div_ceil(2);
        }
    }

    /// The best documents, best first.
    pub fn into_sorted(mut self) -> Vec<Scored> {
        self.select();
        self.keys.sort_unstable_by(|a, b| b.cmp(a));
        self.keys.into_iter().map(decode_key).collect()
    }
}

impl Collector for TopK {
    fn threshold(&self) -> f32 {
        (decode_key(self.threshold_key).score * (1.0 - ROUNDING_TOLERANCE)).max(f32::MIN_POSITIVE)
    }

    fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    fn primable_rank(&self) -> Option<usize> {
        Some(self.k)
    }

    fn prime(&mut self, score: f32) {
        let key = encode_key(score.min(self.max_score) * (1.0 - ROUNDING_TOLERANCE), 0);
        self.threshold_key = self.threshold_key.max(key);
    }

    fn collect(&mut self, ScoredBatch { base, docs, scores, .. }: ScoredBatch<'_>) -> Result<()> {
        let (mut len, max_score, threshold_key) =
            (self.keys.len(), self.max_score, self.threshold_key);
        let clamp = |score: f32| if score > max_score { max_score } else { score };
        let hits = docs.iter().zip(scores);
        self.keys.extend(hits.map(|(doc, &score)| encode_key(clamp(score), base + doc)));
        let (new_indexes, keys) = (len..self.keys.len(), &mut self.keys[..]);
        for index in new_indexes {
            let key = keys[index];
            keys[len] = key;
            len += usize::from(key > threshold_key);
        }
        self.keys.truncate(len);
        if len >= self.next_selection_len {
            self.select();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_best_positive_scores_and_breaks_ties_by_document() {
        let scores: Vec<f32> = (0..500).map(|doc| (doc * 37 % 23) as f32).collect();
        let docs: Vec<u32> = (0..500).collect();
        for k in [1, 7, 100, 1000] {
            let mut top = TopK::new(k, 20.0);
            for (docs, scores) in docs.chunks(9).zip(scores.chunks(9)).rev() {
                top.collect(ScoredBatch { segment: 0, base: 3, docs, scores }).unwrap();
            }
            let clamp = |(&doc, score): (&u32, &f32)| Scored {
                doc: DocId(doc + 3),
                score: score.min(20.0),
            };
            let mut expected: Vec<_> = docs.iter().zip(&scores).map(clamp).collect();
            expected.retain(|hit| hit.score > 0.0);
            expected.sort_by(|a, b| b.score.total_cmp(&a.score));
            expected.truncate(k);
            assert_eq!(top.into_sorted(), expected);
        }
    }
}
