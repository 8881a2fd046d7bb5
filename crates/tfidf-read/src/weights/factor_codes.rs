//! One-byte approximations of a segment's factors, from which pruning bounds impacts.
//!
//! They take a quarter of the cache that the factors take. Positive floats order as their bit
//! patterns do, so equal steps between bit patterns are close to equal ratios between factors.
//! Every approximation gives an impact that is at least the exact one.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};
use tfidf_weight::ImpactFunction;

/// A code for each document. Code `c` stands for the `f32` with the bits `base + c × step`.
pub struct FactorCodes {
    /// The code of each document, padded to a power of two so that an index can be masked.
    pub codes: Box<[u8]>,
    /// The bits of the factor that gives the largest impacts.
    pub base: i32,
    /// Its sign is such that a larger code gives a smaller impact.
    pub step: i32,
}

impl FactorCodes {
    /// Quantizes `factors`, which are padded to a multiple of 16. Deleted documents get the code with
    /// the smallest impacts.
    pub fn new(factors: &[f32], impact_function: &ImpactFunction) -> Self {
        let bits: &[i32] = bytemuck::cast_slice(factors);
        dispatch!(Level::new(), simd => Self::encode(simd, bits, impact_function.saturates()))
    }

    #[inline(always)]
    fn encode<S: Simd>(simd: S, bits: &[i32], saturates: bool) -> Self {
        const INFINITY: i32 = f32::INFINITY.to_bits() as i32;
        let (mut min, mut max) = (i32x16::splat(simd, INFINITY - 1), i32x16::splat(simd, 1));
        for bits in bits.as_chunks().0 {
            let bits = i32x16::load_array(simd, *bits);
            let is_live = bits.simd_gt(0) & bits.simd_lt(INFINITY);
            (min, max) = (is_live.select(min.min(bits), min), is_live.select(max.max(bits), max));
        }
        let (min, max) = (min.reduce_min(), max.reduce_max());
        let span = (max - min).max(0);
        let step = span / 255 + 1;
        let (base, sign) = if saturates { (min, 1) } else { (max, -1) };
        // The quotient is rounded down, towards `base`, in spite of the rounding of the floats.
        let inverse_step = 0.999_99 / step as f32;
        let mut codes = vec![0; bits.len().next_power_of_two()].into_boxed_slice();
        for (codes, bits) in codes.as_chunks_mut().0.iter_mut().zip(bits.as_chunks().0) {
            let bits = i32x16::load_array(simd, *bits).max(0).min(INFINITY);
            let distances: f32x16<S> = ((bits - base) * sign).max(0).min(span).to_float();
            let quotients: i32x16<S> = (distances * inverse_step).to_int();
            let (low, high) = quotients.bitcast::<u32x16<S>>().split();
            let (low, high) = low.relaxed_narrow(high).split();
            low.relaxed_narrow(high).store_array(codes);
        }
        Self { codes, base, step: step * sign }
    }
}

#[cfg(test)]
mod tests {
    use tfidf_weight::Weighting;

    use super::*;

    #[test]
    fn decoded_factors_bound_impacts_within_one_step() {
        for impact_function in [Weighting::TFIDF, Weighting::BM25].map(|w| w.impact_function()) {
            let mut factors: Vec<f32> = (0..5000).map(|doc| 0.01 * 1.001f32.powi(doc)).collect();
            factors.resize(5008, impact_function.deleted_doc_factor());
            let FactorCodes { codes, base, step } = FactorCodes::new(&factors, &impact_function);
            for (&code, &factor) in codes.iter().zip(&factors) {
                let decoded = f32::from_bits((base + i32::from(code) * step) as u32);
                let [bound, exact] = [decoded, factor].map(|f| impact_function.impact(2, f));
                assert!(bound >= exact && (exact == 0.0 || bound <= exact * 1.03), "{factor}");
            }
            assert_eq!(codes[5000], 254);
        }
    }
}
