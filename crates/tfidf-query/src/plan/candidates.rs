//! The documents of a window that are still competitive, with upper bounds on their scores.
//!
//! A bound starts as the essential terms' scores plus the other terms' bounds in the document's
//! range. Each lookup of a non-essential term replaces that term's bound by its score.

use std::ops::Range;

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*, u32x16};
use tfidf_core::Result;
use tfidf_format::{
    block::{BLOCK, Block, widen},
    bounds::RANGE,
};
use tfidf_read::Cursor;

use super::{
    impact_bound::{ImpactUpperBound, quantize},
    range_set::WINDOW_SIZE,
    select::{select_indexes, store_selected, write_set_bits},
    term::TermScorer,
    window::Window,
};

/// A full window, and padding for a vector that starts at its last document.
const CAPACITY: usize = WINDOW_SIZE + 16;

/// A document's slot in its window and its bound, as a number that orders by document.
#[inline(always)]
pub fn pack_candidate(doc: u32, bound: i16) -> u32 {
    const { assert!(WINDOW_SIZE == 1 << 16) };
    doc << 16 | u32::from(bound as u16)
}

/// Ascending documents, as parallel arrays of which the first `len` elements are in use.
pub struct Candidates {
    len: usize,
    docs: Box<[u32]>,
    bounds: Box<[i32]>,
    /// The inputs of [`Candidates::refine`].
    counts: Box<[u32]>,
    factor_codes: Box<[u8]>,
    cell_maxima: Box<[u8]>,
}

impl Candidates {
    pub fn new() -> Self {
        Self {
            len: 0,
            docs: vec![0; CAPACITY].into(),
            bounds: vec![0; CAPACITY].into(),
            counts: vec![0; CAPACITY].into(),
            factor_codes: vec![0; CAPACITY].into(),
            cell_maxima: vec![0; CAPACITY].into(),
        }
    }

    #[inline(always)]
    pub fn docs(&self) -> &[u32] {
        &self.docs[..self.len]
    }

    #[inline(always)]
    pub fn bounds(&self) -> &[i32] {
        &self.bounds[..self.len]
    }

    /// The counts of the term that was last screened or looked up.
    #[inline(always)]
    pub fn counts(&self) -> &[u32] {
        &self.counts[..self.len]
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends the `docs` of a `range`, each with its element of `sums` plus `bound`.
    #[inline(always)]
    pub fn extend_from_range(&mut self, range: u32, docs: u64, sums: &[i16; RANGE], bound: i16) {
        let (out_docs, out_bounds) = (&mut self.docs[self.len..], &mut self.bounds[self.len..]);
        let quads = out_docs.as_chunks_mut::<4>().0.iter_mut().zip(out_bounds.as_chunks_mut().0);
        self.len += write_set_bits(docs, quads, |(out_docs, out_bounds), bits| {
            *out_docs = bits.map(|bit| range * RANGE as u32 + bit);
            *out_bounds = bits.map(|bit| i32::from(sums[bit as usize % RANGE]) + i32::from(bound));
        });
    }

    /// Appends those of the postings `indexes` of `block` whose score, plus their document's
    /// `get_bound`, reaches `threshold`.
    #[inline(always)]
    pub fn extend_from_block<S: Simd>(
        &mut self,
        simd: S,
        (block, indexes): (&Block, Range<usize>),
        (impact_bound, term): (ImpactUpperBound<'_>, TermScorer<'_>),
        get_bound: impl Fn(u32) -> i16,
        threshold: i16,
    ) {
        let mut len = self.len;
        let (out_docs, out_counts) = (&mut self.docs[..CAPACITY], &mut self.counts[..CAPACITY]);
        let out_bounds = &mut self.bounds[..CAPACITY];
        for chunk in indexes.start / 16..indexes.end.div_ceil(16).min(BLOCK / 16) {
            let docs = &block.docs.as_chunks().0[chunk];
            let scores = impact_bound.bound_chunk(simd, term, block, chunk);
            let mut bounds = [0; 16];
            for (bound, &doc) in bounds.iter_mut().zip(docs) {
                *bound = get_bound(doc);
            }
            let (low, high) = i16x16::load_array(simd, bounds).widen();
            let bounds = low.combine(high) + scores;
            let is_kept =
                bounds.simd_ge(i32::from(threshold)) & select_indexes(simd, chunk, &indexes);
            store_selected(u32x16::load_array(simd, *docs), is_kept, &mut out_docs[len..]);
            let counts = u32x16::load_array(simd, block.counts.as_chunks().0[chunk]);
            store_selected(counts, is_kept, &mut out_counts[len..]);
            len += store_selected(
                bounds.bitcast(),
                is_kept,
                bytemuck::cast_slice_mut(&mut out_bounds[len..]),
            );
        }
        self.len = len;
    }

    /// Merges in other documents of the window, which are ascending and [packed](pack_candidate).
    pub fn merge(&mut self, window: &Window<'_>, others: &[u32]) {
        let first_doc = (window.first_range() * RANGE) as u32;
        let unpack = |packed: u32| (first_doc + (packed >> 16), i32::from(packed as u16));
        let (mut own_count, mut other_count) = (self.len, others.len());
        self.len += other_count;
        let (docs, bounds) = (&mut self.docs[..CAPACITY], &mut self.bounds[..CAPACITY]);
        while own_count > 0 && other_count > 0 {
            let (own_doc, own_bound) = (docs[own_count - 1], bounds[own_count - 1]);
            let (other_doc, other_bound) = unpack(others[other_count - 1]);
            let (is_own, index) = (own_doc > other_doc, own_count + other_count - 1);
            docs[index] = own_doc.max(other_doc);
            bounds[index] = std::hint::select_unpredictable(is_own, own_bound, other_bound);
            own_count -= usize::from(is_own);
            other_count -= usize::from(!is_own);
        }
        for ((doc, bound), &packed) in docs.iter_mut().zip(bounds).zip(&others[..other_count]) {
            (*doc, *bound) = unpack(packed);
        }
    }

    /// Looks up the counts of a non-essential term, for [`Candidates::refine`].
    pub fn lookup(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        cursor.lookup_frequencies(&self.docs[..self.len], &mut self.counts)
    }

    /// Drops the candidates that are missing the term that was last looked up.
    #[inline(always)]
    pub fn retain_present<S: Simd>(&mut self, simd: S) {
        let mut len = 0;
        for chunk in 0..self.len.div_ceil(16) {
            let counts = u32x16::load_array(simd, self.counts.as_chunks().0[chunk]);
            let docs = u32x16::load_array(simd, self.docs.as_chunks().0[chunk]);
            let bounds = i32x16::load_array(simd, self.bounds.as_chunks().0[chunk]);
            let is_kept = counts.simd_ne(0) & select_indexes(simd, chunk, &(0..self.len));
            store_selected(docs, is_kept, &mut self.docs[len..]);
            store_selected(
                bounds.bitcast(),
                is_kept,
                bytemuck::cast_slice_mut(&mut self.bounds[len..]),
            );
            len += store_selected(counts, is_kept, &mut self.counts[len..]);
        }
        self.len = len;
    }

    /// Replaces the bound of `term` by its score, given its counts. Drops the candidates that are no
    /// longer competitive.
    #[inline(always)]
    pub fn refine<S: Simd>(
        &mut self,
        simd: S,
        impact_bound: ImpactUpperBound<'_>,
        term: TermScorer<'_>,
        threshold: i16,
    ) {
        let docs = &self.docs[..self.len];
        for ((&doc, code), maximum) in
            docs.iter().zip(&mut self.factor_codes).zip(&mut self.cell_maxima)
        {
            *code = impact_bound.codes[doc as usize];
            *maximum = term.block_max.get_cell_maximum(doc as usize / RANGE);
        }

        let mut len = 0;
        for chunk in 0..self.len.div_ceil(16) {
            let counts = u32x16::load_array(simd, self.counts.as_chunks().0[chunk]);
            let factors =
                impact_bound.decode_factors(simd, &self.factor_codes.as_chunks().0[chunk]);
            let maxima: i32x16<S> = widen(simd, &self.cell_maxima.as_chunks().0[chunk]).bitcast();
            let term_bounds = (maxima * i32::from(term.block_max.multiplier) + 255) >> 8;
            let scores = impact_bound.bound_scores::<S, true>(term.weight, counts, factors);
            let scores = quantize(scores.min(term_bounds.to_float::<f32x16<S>>()));

            let bounds = i32x16::load_array(simd, self.bounds.as_chunks().0[chunk]);
            let bounds = bounds - term_bounds + scores;
            let is_kept =
                bounds.simd_ge(i32::from(threshold)) & select_indexes(simd, chunk, &(0..self.len));
            let docs = u32x16::load_array(simd, self.docs.as_chunks().0[chunk]);
            store_selected(docs, is_kept, &mut self.docs[len..]);
            store_selected(counts, is_kept, &mut self.counts[len..]);
            len += store_selected(
                bounds.bitcast(),
                is_kept,
                bytemuck::cast_slice_mut(&mut self.bounds[len..]),
            );
        }
        self.len = len;
    }
}
