//! Keeps the counts that pruning reads in a window, so that exact scoring need not decode them again.

use std::ops::Range;

use super::range_set::WINDOW_SIZE;

/// A window keeps no more postings than this.
const MAX_POSTINGS: usize = 1 << 13;
/// Looking a document up in a list costs as much as visiting this many kept postings.
const LOOKUP_COST: usize = 64;

/// For some terms, a subset of their postings that includes those of every remaining candidate.
pub struct KnownCounts {
    docs: Vec<u32>,
    counts: Vec<u32>,
    /// Where each term's postings are, by the term's index in the query.
    spans: Vec<Option<Range<usize>>>,
    /// For each document of the window, its index among the candidates plus one, or else zero.
    slots: Box<[u16; WINDOW_SIZE]>,
    counts_by_slot: Vec<u32>,
}

impl KnownCounts {
    /// With fewer hits than this, so few candidates survive that looking them up is cheaper than
    /// keeping all of a term's postings.
    pub const MIN_HITS: usize = 100;

    pub fn new() -> Self {
        let (docs, counts, spans, counts_by_slot) = Default::default();
        Self { docs, counts, spans, slots: bytemuck::zeroed_box(), counts_by_slot }
    }

    /// Starts a window. With a `term_count` of zero, nothing is kept.
    pub fn reset(&mut self, term_count: usize) {
        self.docs.clear();
        self.counts.clear();
        self.spans.clear();
        self.spans.resize(term_count, None);
    }

    /// Adds postings of the term with this index. One term's calls must be consecutive.
    #[inline]
    pub fn extend(&mut self, term: usize, docs: &[u32], counts: &[u32]) {
        let (start, end) = (self.docs.len(), self.docs.len() + docs.len());
        if end > MAX_POSTINGS {
            self.spans.clear();
        }
        if let Some(span) = self.spans.get_mut(term) {
            span.get_or_insert(start..start).end = end;
            self.docs.extend_from_slice(docs);
            self.counts.extend_from_slice(counts);
        }
    }

    /// Calls `score`, which may then [`get`](Self::get) the counts of the `candidates`.
    pub fn with_candidates<T>(
        &mut self,
        candidates: &[u32],
        score: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.spans.is_empty() || candidates.len() > MAX_POSTINGS {
            self.spans.clear();
            return score(self);
        }
        (1..)
            .zip(candidates)
            .for_each(|(slot, &doc)| self.slots[doc as usize % WINDOW_SIZE] = slot);
        self.counts_by_slot.resize(candidates.len() + 1, 0);
        let result = score(self);
        candidates.iter().for_each(|&doc| self.slots[doc as usize % WINDOW_SIZE] = 0);
        result
    }

    /// The candidates' counts of the term with this index, unless a lookup is needed or cheaper.
    /// Inlined, its loop would spill registers.
    #[inline(never)]
    pub fn get(&mut self, term: usize) -> Option<&[u32]> {
        let (span, counts) = (self.spans.get(term)?.clone()?, &mut self.counts_by_slot[..]);
        if span.len() > counts.len() * LOOKUP_COST {
            return None;
        }
        counts.fill(0);
        let slots = &*self.slots;
        for (&doc, &count) in self.docs[span.clone()].iter().zip(&self.counts[span]) {
            counts[usize::from(slots[doc as usize % WINDOW_SIZE])] = count;
        }
        Some(&counts[1..])
    }
}
