//! Turns competitive ranges into candidates, testing the 64 documents of a range at once.
//!
//! While the ranges have many competitive documents each, one column after another has its bound
//! replaced by the documents' own scores. This is how a stop word is scored without being decoded.

use fearless_simd::{Level, dispatch, i16x16, i32x16, mask16x16, prelude::*};
use tfidf_core::Result;
use tfidf_format::{
    block::{BLOCK, Block},
    bounds::RANGE,
    column::Column,
};
use tfidf_read::Cursor;

use super::{
    accumulators::Accumulators,
    block_max::UpperBoundSums,
    candidates::Candidates,
    impact_bound::ImpactUpperBound,
    range_set::WINDOW_SIZE,
    select::{find_at_least, pack_masks, write_set_bits},
    term::TermScorer,
    window::Window,
};

/// The cost of adding a column to a range, in lookups of single documents.
const MIN_DOCS_PER_RANGE: usize = 6;
/// How many ranges ahead a column is prefetched.
const PREFETCH_DISTANCE: usize = 8;

/// Scores the documents of one column, 16 at a time.
#[derive(Clone, Copy)]
pub struct ColumnScorer<'a> {
    pub term: TermScorer<'a>,
    pub column: Column<'a>,
    pub impact_bound: ImpactUpperBound<'a>,
    /// Whether a document that is missing the term must be dropped.
    pub is_required: bool,
    pub threshold: i16,
}

impl ColumnScorer<'_> {
    /// Adds the scores of the 16 documents from `first`, at most `bound` each, to `sums`. Returns
    /// which of them are escapes.
    #[inline(always)]
    fn add_scores<S: Simd, const BITS: usize>(
        &self,
        first: u32,
        bound: i16,
        sums: &mut i16x16<S>,
    ) -> mask16x16<S> {
        let simd = sums.simd;
        let codes = self.column.unpack::<S, BITS>(simd, first);
        let factor_codes = &self.impact_bound.codes.as_chunks().0[first as usize / 16];
        let factors = self.impact_bound.decode_factors(simd, factor_codes);
        let scores = if BITS < 8 {
            self.impact_bound.bound_scores::<S, false>(self.term.weight, codes, factors)
        } else {
            self.impact_bound.bound_scores::<S, true>(self.term.weight, codes, factors)
        };
        // Truncating and adding one rounds up.
        let (codes, scores) = (narrow(codes.bitcast()), narrow(scores.to_int()).saturating_add(1));
        let is_escape = codes.simd_eq(((1 << BITS) - 1) as i16);
        let scores = is_escape.select(i16x16::splat(simd, bound), scores.min(bound));
        let absent = i16x16::splat(simd, if self.is_required { i16::MIN } else { 0 });
        *sums = sums.saturating_add(codes.simd_eq(0).select(absent, scores));
        is_escape
    }
}

#[inline(always)]
fn narrow<S: Simd>(values: i32x16<S>) -> i16x16<S> {
    let (low, high) = values.split();
    low.saturating_narrow(high)
}

#[derive(Clone, Copy)]
struct CompetitiveRange {
    /// A bit for each competitive document.
    docs: u64,
    /// The range's number in the segment.
    range: u32,
    /// The sum of the bounds of the terms that are not in the accumulators.
    bound: i16,
}

/// The competitive ranges of a window, ascending.
pub struct Sweep {
    ranges: Vec<CompetitiveRange>,
    /// The competitive documents in all of `ranges`.
    doc_count: usize,
    /// The ranges that were competitive at the start, whose accumulators are not zero.
    dirty_ranges: Vec<u32>,
    /// The competitive documents whose code in the current column is an escape: the first
    /// `escaped_count` of these.
    escaped_docs: Box<[u32]>,
    escaped_count: usize,
    /// Some of those documents, with their true counts.
    escapes: Block,
}

impl Sweep {
    pub fn new() -> Self {
        Self {
            ranges: Vec::new(),
            doc_count: 0,
            dirty_ranges: Vec::new(),
            escaped_docs: vec![0; WINDOW_SIZE + 4].into(),
            escaped_count: 0,
            escapes: Block::default(),
        }
    }

    /// Finds the documents whose accumulators, plus their range's `bounds`, reach the threshold.
    #[inline(always)]
    pub fn start<S: Simd>(
        &mut self,
        simd: S,
        window: &Window<'_>,
        accumulators: &mut Accumulators,
        bounds: &UpperBoundSums,
    ) {
        let mut doc_count = 0;
        for slot in accumulators.mark_competitive(simd, window, bounds).iter_slots() {
            let range = window.first_range() + slot;
            let docs = accumulators.take_competitive_docs(range);
            doc_count += docs.count_ones() as usize;
            self.ranges.push(CompetitiveRange {
                docs,
                range: range as u32,
                bound: bounds.get(range),
            });
        }
        self.dirty_ranges.extend(self.ranges.iter().map(|entry| entry.range));
        self.doc_count = doc_count;
    }

    /// Whether adding a column to the ranges costs less than looking it up for each document.
    pub fn is_dense(&self) -> bool {
        self.doc_count > self.ranges.len() * MIN_DOCS_PER_RANGE
    }

    /// Adds a column to the accumulators, and drops the documents that are no longer competitive.
    /// An escape scores the term's bound in its range, until [`Sweep::resolve_escapes`] corrects it.
    pub fn add_column(&mut self, scorer: &ColumnScorer<'_>, accumulators: &mut Accumulators) {
        dispatch!(Level::new(), simd => match scorer.column.bits() {
            2 => self.add_column_with::<_, 2>(simd, *scorer, accumulators),
            4 => self.add_column_with::<_, 4>(simd, *scorer, accumulators),
            _ => self.add_column_with::<_, 8>(simd, *scorer, accumulators),
        });
    }

    #[inline(always)]
    fn add_column_with<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        scorer: ColumnScorer<'_>,
        accumulators: &mut Accumulators,
    ) {
        let (ranges, mut kept_count, mut doc_count) = (&mut self.ranges[..], 0, 0);
        for index in 0..ranges.len() {
            if let Some(ahead) = ranges.get(index + PREFETCH_DISTANCE) {
                scorer.column.prefetch(ahead.range * RANGE as u32);
            }
            let CompetitiveRange { mut docs, range, bound } = ranges[index];
            let (first, term_bound) =
                (range * RANGE as u32, scorer.term.block_max.get(range as usize));
            let [mut a, mut b, mut c, mut d] = accumulators.load_range(simd, range as usize);
            let escapes = pack_masks([
                scorer.add_scores::<S, BITS>(first, term_bound, &mut a),
                scorer.add_scores::<S, BITS>(first + 16, term_bound, &mut b),
                scorer.add_scores::<S, BITS>(first + 32, term_bound, &mut c),
                scorer.add_scores::<S, BITS>(first + 48, term_bound, &mut d),
            ]);
            accumulators.store_range(range as usize, [a, b, c, d]);
            let bound = bound.saturating_sub(term_bound);
            docs &= find_at_least([a, b, c, d], scorer.threshold.saturating_sub(bound));
            if docs & escapes != 0 {
                let quads = self.escaped_docs[self.escaped_count..].as_chunks_mut().0;
                self.escaped_count += write_set_bits(docs & escapes, quads, |out, bits| {
                    *out = bits.map(|bit| first + bit)
                });
            }
            ranges[kept_count] = CompetitiveRange { docs, range, bound };
            kept_count += usize::from(docs != 0);
            doc_count += docs.count_ones() as usize;
        }
        self.ranges.truncate(kept_count);
        self.doc_count = doc_count;
    }

    /// Lowers the accumulators of the last column's escapes to the scores of their true counts.
    pub fn resolve_escapes(
        &mut self,
        &ColumnScorer { term, impact_bound, .. }: &ColumnScorer<'_>,
        cursor: &mut Cursor<'_>,
        accumulators: &mut Accumulators,
    ) -> Result<()> {
        let docs = &self.escaped_docs[..std::mem::take(&mut self.escaped_count)];
        for docs in docs.chunks(BLOCK) {
            let block = &mut self.escapes;
            block.docs[..docs.len()].copy_from_slice(docs);
            cursor.lookup_escapes(docs, &mut block.counts[..docs.len()])?;
            let mut scores = [0; BLOCK];
            impact_bound.bound_block(Level::new(), term, block, 0..docs.len(), &mut scores);
            for (&doc, score) in docs.iter().zip(scores) {
                let bound = term.block_max.get(doc as usize / RANGE);
                accumulators.subtract(doc, bound - bound.min(score as i16));
            }
        }
        Ok(())
    }

    /// Appends the competitive documents to `candidates`, and zeroes the accumulators.
    #[inline(always)]
    pub fn finish(&mut self, accumulators: &mut Accumulators, candidates: &mut Candidates) {
        for CompetitiveRange { docs, range, bound } in self.ranges.drain(..) {
            candidates.extend_from_range(
                range,
                docs,
                accumulators.get_range(range as usize),
                bound,
            );
        }
        for range in self.dirty_ranges.drain(..) {
            accumulators.clear_range(range as usize);
        }
    }
}
