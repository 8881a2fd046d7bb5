//! Sums the quantized scores of a window's essential terms. Between windows, every sum is zero.

use fearless_simd::{i16x16, prelude::*};
use tfidf_core::iter_set_bits;
use tfidf_format::bounds::RANGE;

use super::{
    block_max::UpperBoundSums,
    candidates::{Candidates, pack_candidate},
    range_set::{RangeSet, WINDOW_GROUPS, WINDOW_RANGES, WINDOW_SIZE},
    select::find_at_least,
    window::Window,
};

/// A window with a posting for this many documents, or fewer, is dense.
const DENSE_DOCS_PER_POSTING: usize = 20;

/// The sums of the 64 documents of a range.
pub type RangeSums<S> = [i16x16<S>; 4];

/// Too large for a small stack, so it is allocated zeroed.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Slots {
    sums: [[i16; RANGE]; WINDOW_RANGES],
    /// For each range, a bit for each competitive document.
    competitive_docs: [u64; WINDOW_RANGES],
}

impl Slots {
    #[inline(always)]
    fn get_mut(&mut self, doc: u32) -> &mut i16 {
        &mut self.sums.as_flattened_mut()[doc as usize % WINDOW_SIZE]
    }
}

pub struct Accumulators {
    slots: Box<Slots>,
    /// The document of each posting added, while the window is sparse.
    docs: Vec<u32>,
    /// Whether there are so many postings that scanning every sum is cheaper than visiting `docs`.
    is_dense: bool,
}

impl Accumulators {
    pub fn new() -> Self {
        Self { slots: bytemuck::zeroed_box(), docs: Vec::new(), is_dense: false }
    }

    /// Adds the `scores` of documents that pass the filter.
    #[inline(never)]
    pub fn add(&mut self, window: &Window<'_>, docs: &[u32], scores: &[i32]) {
        let slots = &mut *self.slots;
        for (&doc, &score) in docs.iter().zip(scores) {
            let sum = slots.get_mut(doc);
            *sum = sum.wrapping_add(score as i16);
        }
        if !self.is_dense {
            self.docs.extend_from_slice(docs);
            self.is_dense = self.docs.len() * DENSE_DOCS_PER_POSTING > window.docs.len();
        }
    }

    pub fn is_dense(&self) -> bool {
        self.is_dense
    }

    #[inline(always)]
    pub fn get(&self, doc: u32) -> i16 {
        self.slots.sums.as_flattened()[doc as usize % WINDOW_SIZE]
    }

    #[inline(always)]
    pub fn get_range(&self, range: usize) -> &[i16; RANGE] {
        &self.slots.sums[range % WINDOW_RANGES]
    }

    #[inline(always)]
    pub fn subtract(&mut self, doc: u32, amount: i16) {
        let sum = self.slots.get_mut(doc);
        *sum = sum.saturating_sub(amount);
    }

    /// Merges the documents whose sum, plus their range's `bounds`, reaches the threshold into
    /// `candidates`, unless they are there already, and zeroes the sums. The window must be sparse,
    /// and its bounds alone must reach the threshold nowhere.
    pub fn drain_competitive(
        &mut self,
        window: &Window<'_>,
        bounds: &UpperBoundSums,
        candidates: &mut Candidates,
    ) {
        let (slots, threshold) = (&mut *self.slots, window.threshold);
        candidates.docs().iter().for_each(|&doc| *slots.get_mut(doc) = 0);
        let (entries, mut len) = (&mut self.docs[..], 0);
        for index in 0..entries.len() {
            // A document that repeats has a sum of zero by then, and so does not pass again.
            let doc = entries[index];
            let bound = std::mem::take(slots.get_mut(doc)).wrapping_add(bounds.get_for_doc(doc));
            entries[len.min(index)] = pack_candidate(doc, bound);
            len += usize::from(bound >= threshold);
        }
        entries[..len].sort_unstable();
        candidates.merge(window, &entries[..len]);
        self.docs.clear();
    }

    /// Marks the eligible documents whose sum, plus their range's `bounds`, reaches the threshold, and
    /// returns their ranges. Sums outside those ranges are zeroed.
    #[inline(always)]
    pub fn mark_competitive<S: Simd>(
        &mut self,
        simd: S,
        window: &Window<'_>,
        bounds: &UpperBoundSums,
    ) -> RangeSet {
        let mut ranges = if std::mem::take(&mut self.is_dense) {
            self.scan_ranges(simd, window, bounds)
        } else {
            self.visit_postings(window, bounds)
        };
        // Where the bounds alone reach the threshold, so do the documents that have no sum.
        for slot in bounds.find_competitive(simd, window).iter_slots() {
            let docs = window.get_eligible_docs(simd, window.first_range() + slot);
            self.slots.competitive_docs[slot] = docs;
            ranges.insert_if(slot, docs != 0);
        }
        self.docs.clear();
        ranges
    }

    #[inline(always)]
    fn scan_ranges<S: Simd>(
        &mut self,
        simd: S,
        window: &Window<'_>,
        bounds: &UpperBoundSums,
    ) -> RangeSet {
        let mut ranges = RangeSet::EMPTY;
        let mut discarded = [0; RANGE];
        let Slots { sums, competitive_docs } = &mut *self.slots;
        for group in window.groups.clone() {
            let thresholds = i16x16::splat(simd, window.threshold);
            let min_sums =
                thresholds.saturating_sub(bounds.load_group(simd, group)).max(1).to_array();
            let docs = &mut competitive_docs.as_chunks_mut::<16>().0[group % WINDOW_GROUPS];
            let sums = &mut sums.as_chunks_mut::<16>().0[group % WINDOW_GROUPS];
            let mut group_ranges = 0;
            for ((docs, sums), min_sum) in docs.iter_mut().zip(sums).zip(min_sums).rev() {
                *docs = find_at_least(load_sums(simd, sums), min_sum);
                *std::hint::select_unpredictable(*docs == 0, sums, &mut discarded) = [0; RANGE];
                group_ranges = group_ranges * 2 + u64::from(*docs != 0);
            }
            ranges.insert_group(group, group_ranges);
        }
        ranges
    }

    #[inline(always)]
    fn visit_postings(&mut self, window: &Window<'_>, bounds: &UpperBoundSums) -> RangeSet {
        let (slots, threshold) = (&mut *self.slots, window.threshold);
        let mut ranges = RangeSet::EMPTY;
        // Few documents pass, so a mask of 64 tests avoids a branch on each.
        for docs in self.docs.chunks(64) {
            let mut passing = 0;
            for &doc in docs.iter().rev() {
                let sum = slots.get_mut(doc);
                let bound = sum.wrapping_add(bounds.get_for_doc(doc));
                let is_competitive = bound >= threshold;
                *sum *= i16::from(is_competitive);
                passing = passing * 2 + u64::from(is_competitive);
            }
            for doc in iter_set_bits(passing).map(|index| docs[index] as usize) {
                slots.competitive_docs[doc / RANGE % WINDOW_RANGES] |= 1 << (doc % RANGE);
                ranges.insert_if(doc / RANGE, true);
            }
        }
        ranges
    }

    /// A bit for each marked document of the segment's `range`. It clears the marks.
    #[inline(always)]
    pub fn take_competitive_docs(&mut self, range: usize) -> u64 {
        std::mem::take(&mut self.slots.competitive_docs[range % WINDOW_RANGES])
    }

    #[inline(always)]
    pub fn load_range<S: Simd>(&self, simd: S, range: usize) -> RangeSums<S> {
        load_sums(simd, self.get_range(range))
    }

    #[inline(always)]
    pub fn store_range<S: Simd>(&mut self, range: usize, vectors: RangeSums<S>) {
        let sums = self.slots.sums[range % WINDOW_RANGES].as_chunks_mut::<16>().0;
        for (vector, sums) in vectors.into_iter().zip(sums) {
            vector.store_array(sums);
        }
    }

    #[inline(always)]
    pub fn clear_range(&mut self, range: usize) {
        self.slots.sums[range % WINDOW_RANGES] = [0; RANGE];
    }
}

#[inline(always)]
fn load_sums<S: Simd>(simd: S, sums: &[i16; RANGE]) -> RangeSums<S> {
    let mut vectors = [i16x16::splat(simd, 0); 4];
    for (vector, sums) in vectors.iter_mut().zip(sums.as_chunks().0) {
        *vector = i16x16::load_array(simd, *sums);
    }
    vectors
}
