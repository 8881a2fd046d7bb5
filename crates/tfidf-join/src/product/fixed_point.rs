//! Weights and their products as 16-bit fixed-point numbers.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_mm256_mulhi_epu16, _mm256_set1_epi16};

use fearless_simd::{prelude::*, u16x16};

/// The number of queries in a batch.
pub const LANES: usize = 64;
/// The fixed-point value of a weight of 1.
const ONE: f32 = 65_000.0;
/// The fixed-point value of a sum of 1.
pub const SUM_ONE: f32 = ONE * ONE / 65_536.0;

pub fn to_fixed(weight: f32) -> u16 {
    (weight * ONE + 0.5) as u16
}

/// The width of an interval that contains zero and the error of every sum of one unit vector with
/// others, if they share at most `term_count` terms.
///
/// Each term's product is always rounded in the same direction, by at most 1. Rounding the weights
/// adds at most half of each vector's L1 norm, in either direction, and that is at most √n.
pub fn compute_margin(term_count: usize) -> f32 {
    let term_count = term_count as f32;
    1.001 * term_count + 2.0 * term_count.sqrt() + 2.0
}

/// A fixed-point number for each query.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [u16; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, index: usize) -> u16x16<S> {
        u16x16::from_slice(simd, &self.0[16 * index..][..16])
    }
}

#[inline(always)]
pub fn multiply_fixed(a: u16, b: u16) -> u16 {
    ((u32::from(a) * u32::from(b)) >> 16) as u16
}

/// [`multiply_fixed`] in each lane. For AVX2 the compiler emits four times the instructions needed.
#[inline(always)]
pub fn multiply_lanes<S: Simd>(lanes: u16x16<S>, weight: u16) -> u16x16<S> {
    let mut values = lanes.to_array();
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = lanes.simd.level().as_avx2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply_high(avx2: Avx2, values: [u16; 16], weight: u16) -> [u16; 16] {
                bytemuck::cast(_mm256_mulhi_epu16(
                    bytemuck::cast(values),
                    _mm256_set1_epi16(weight as i16),
                ))
            }
        );
        return u16x16::load_array(lanes.simd, multiply_high(avx2, values, weight));
    }
    for value in &mut values {
        *value = multiply_fixed(*value, weight);
    }
    u16x16::load_array(lanes.simd, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_spans_the_errors_of_sums() {
        let mut rng = fastrand::Rng::with_seed(0);
        for term_count in [1, 2, 10, 300, 20_000] {
            let mut generate_vector = |skew: i32| {
                let weights: Vec<_> = (0..term_count).map(|_| rng.f64().powi(skew)).collect();
                let norm = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
                weights.iter().map(|weight| (weight / norm) as f32).collect::<Vec<_>>()
            };
            let (mut min_error, mut max_error) = (0f64, 0f64);
            for skew in (0..40).map(|index| index % 8) {
                let (x, y) = (generate_vector(skew), generate_vector(skew));
                let compute_error = |(&a, &b): (&f32, &f32)| {
                    let exact = f64::from(a) * f64::from(b) * f64::from(SUM_ONE);
                    f64::from(multiply_fixed(to_fixed(a), to_fixed(b))) - exact
                };
                // Common terms round down, and rare ones add 1.
                let error: f64 = x.iter().zip(&y).map(compute_error).sum();
                (min_error, max_error) = (min_error.min(error), max_error.max(error));
            }
            let margin = f64::from(compute_margin(term_count));
            assert!(max_error - min_error <= margin, "term_count={term_count}");
            assert!(max_error + term_count as f64 <= margin, "term_count={term_count}");
        }
    }
}
