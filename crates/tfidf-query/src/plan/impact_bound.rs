//! Upper bounds on the impacts of 16 postings at a time, from their documents' one-byte factors.
//!
//! They only select candidates, which are then scored exactly, so they may err upwards.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u8x16, u8x64, u32x16};
use tfidf_format::block::{BLOCK, Block, widen};
use tfidf_read::FactorCodes;
use tfidf_weight::ImpactFunction;

use super::term::TermScorer;

/// The largest count whose term frequency is in the table.
pub const MAX_TABULATED_COUNT: u32 = 15;

/// The vectorized, approximate counterpart of [`ImpactFunction::impact`] in one segment.
#[derive(Clone, Copy)]
pub struct ImpactUpperBound<'a> {
    function: &'a ImpactFunction,
    saturates: bool,
    /// The term frequency of each small count in units of `tf_unit`, rounded up.
    tf_table: [u8; 16],
    tf_unit: f32,
    /// The fields of the segment's [`FactorCodes`].
    pub codes: &'a [u8],
    base: i32,
    step: i32,
}

impl<'a> ImpactUpperBound<'a> {
    pub fn new(function: &'a ImpactFunction, factor_codes: &'a FactorCodes) -> Self {
        let max_tf = function.tf(MAX_TABULATED_COUNT);
        // A whole number, so that the most frequent count, 1, is exact.
        let units_per_tf = f32::from((255.0 / max_tf) as u8);
        let tf_table = std::array::from_fn(|count| {
            let units = function.tf(count as u32) * units_per_tf;
            units as u8 + u8::from(units > f32::from(units as u8))
        });
        Self {
            function,
            saturates: function.saturates(),
            tf_table,
            tf_unit: units_per_tf.recip(),
            codes: &factor_codes.codes,
            base: factor_codes.base,
            step: factor_codes.step,
        }
    }

    /// The factors that 16 codes stand for.
    #[inline(always)]
    pub fn decode_factors<S: Simd>(&self, simd: S, codes: &[u8; 16]) -> f32x16<S> {
        (widen(simd, codes).bitcast::<i32x16<S>>() * self.step + self.base).bitcast()
    }

    /// The approximate factors of 16 documents. A number outside the segment gets an arbitrary one.
    #[inline(always)]
    pub fn gather_factors<S: Simd>(&self, simd: S, docs: &[u32; 16]) -> f32x16<S> {
        let mask = self.codes.len() - 1;
        let (all_codes, mut codes) = (&self.codes[..=mask], [0; 16]);
        for (code, &doc) in codes.iter_mut().zip(docs) {
            *code = all_codes[doc as usize & mask];
        }
        self.decode_factors(simd, &codes)
    }

    /// Bounds on `weight` times the impacts of `counts`, which are at most [`MAX_TABULATED_COUNT`]
    /// unless `ANY_COUNT`. A count of zero gives zero.
    #[inline(always)]
    pub fn bound_scores<S: Simd, const ANY_COUNT: bool>(
        &self,
        weight: f32,
        counts: u32x16<S>,
        factors: f32x16<S>,
    ) -> f32x16<S> {
        let simd = counts.simd;
        if self.saturates {
            let counts =
                convert_small(if ANY_COUNT { counts.min(i32::MAX as u32) } else { counts });
            return counts * weight / (counts + factors);
        }
        if ANY_COUNT && counts.simd_gt(MAX_TABULATED_COUNT).any_true() {
            let tfs = self.function.lookup_tfs(counts.into());
            return f32x16::load_array(simd, tfs) * weight * factors;
        }
        let table: u32x16<S> = u8x64::block_splat(u8x16::load_array(simd, self.tf_table)).bitcast();
        let tfs = convert_small(table.swizzle_dyn_within_blocks(counts.to_bytes()));
        tfs * (weight * self.tf_unit) * factors
    }

    /// Quantized bounds on what the 16 postings of `term` in one `chunk` of `block` add to a score.
    #[inline(always)]
    pub fn bound_chunk<S: Simd>(
        &self,
        simd: S,
        term: TermScorer<'_>,
        block: &Block,
        chunk: usize,
    ) -> i32x16<S> {
        let counts = u32x16::load_array(simd, block.counts.as_chunks().0[chunk]);
        let factors = self.gather_factors(simd, &block.docs.as_chunks().0[chunk]);
        let bounds = self.bound_scores::<_, true>(term.weight, counts, factors);
        quantize(bounds.min(f32::from(term.block_max.max_score())))
    }

    /// Sets `scores[indexes]` to quantized bounds on what those postings of `term` add to a score.
    #[inline(always)]
    pub fn bound_block(
        &self,
        level: Level,
        term: TermScorer<'_>,
        block: &Block,
        indexes: Range<usize>,
        scores: &mut [i32; BLOCK],
    ) {
        dispatch!(level, simd => {
            let (this, term) = (*self, term);
            for chunk in indexes.start / 16..indexes.end.div_ceil(16).min(BLOCK / 16) {
                this.bound_chunk(simd, term, block, chunk).store_array(&mut scores.as_chunks_mut().0[chunk]);
            }
        });
    }
}

/// Rounds scores up to whole units.
#[inline(always)]
pub fn quantize<S: Simd>(scores: f32x16<S>) -> i32x16<S> {
    scores.ceil().to_int()
}

/// Converts values below 2³¹, for which AVX2 has a single instruction.
#[inline(always)]
fn convert_small<S: Simd>(values: u32x16<S>) -> f32x16<S> {
    values.bitcast::<i32x16<S>>().to_float()
}
