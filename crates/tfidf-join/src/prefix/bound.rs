//! An upper bound on the scores of 32 postings at once.
//!
//! Let `m` be the sum of the query's squared weights over the posting's term and the later terms
//! whose bits are set in the posting's signature. It is at least the sum over the shared terms. By
//! the Cauchy-Schwarz inequality, `x · y ≤ √m ‖y′‖`.
//!
//! That is loose when `y` is long, so there is a second bound. A weight is `tf × idf × factor`,
//! with `tf ≥ 1`. If no term of `y` were repeated, then `yᵢ ≤ r xᵢ` on every shared term, where `r`
//! is the ratio of the two factors. With `e` for what repeats add to `y′`, `x · y ≤ m r + √m ‖e‖`.
//!
//! `m` is a sum of one table entry for each half byte of the signature, and a byte shuffle looks up
//! 32 of those in one instruction (as in André, Kermarrec and Le Scouarnec 2015).

use fearless_simd::{f32x16, prelude::*, u8x16, u8x32};

use super::postings::{
    GROUP_LEN, PostingGroup, SIGNATURE_BITS, SIGNATURE_BYTES, UNIT, get_signature_bit, quantize_up,
};
use crate::{block::Cell, candidates::Probe, scorer::Scorer};

/// Covers the rounding of the `f32` arithmetic here and in the postings.
const SLACK: f32 = 1.0 + 1e-4;

/// For each bit of a half byte, whether each of the 16 values has it.
const BIT_MASKS: [[u8; 16]; 4] = {
    let (mut masks, mut index) = ([[0; 16]; 4], 0);
    while index < 64 {
        masks[index / 16][index % 16] = 0xff * ((index % 16) >> (index / 16) & 1) as u8;
        index += 1;
    }
    masks
};

/// The suffix of a query from its current term on.
pub struct SuffixBound {
    factor: f32,
    /// The sum of squared weights after the current term: in all, and by signature bit.
    remaining_sum: f64,
    bit_sums: [f64; SIGNATURE_BITS],
    /// For each half byte of a signature, the quantized sum of `bit_sums` for each of its values.
    tables: [[u8; 16]; 2 * SIGNATURE_BYTES],
    /// The quantized squared weight of the current term.
    term_square: u8,
    /// The inverse of the current term's weight at a count of 1.
    inverse_base_weight: f32,
    norm: f32,
}

impl SuffixBound {
    /// The state before the query's first term.
    #[inline(always)]
    pub fn new(scorer: &Scorer, probe: &Probe<'_>) -> Self {
        let mut bit_sums = [0.0; SIGNATURE_BITS];
        for &cell in probe.cells {
            let weight = f64::from(scorer.compute_weight(cell, probe.factor));
            bit_sums[get_signature_bit(cell.column)] += weight * weight;
        }
        let mut bound = Self {
            factor: probe.factor,
            remaining_sum: bit_sums.iter().sum(),
            bit_sums,
            tables: [[0; 16]; 2 * SIGNATURE_BYTES],
            term_square: 0,
            inverse_base_weight: 0.0,
            norm: 1.0,
        };
        for index in 0..bound.tables.len() {
            bound.fill_table(index);
        }
        bound
    }

    /// Makes `cell`, the query's next term, the current one.
    #[inline(always)]
    pub fn advance(&mut self, scorer: &Scorer, cell: Cell) {
        let weight = f64::from(scorer.compute_weight(cell, self.factor));
        self.norm = (self.remaining_sum.max(0.0) as f32).sqrt() * SLACK;
        self.term_square = quantize_up((weight * weight) as f32).max(1);
        self.inverse_base_weight =
            (scorer.get_idf(cell.column) * self.factor).recip().min(f32::MAX);
        self.remaining_sum -= weight * weight;
        let bit = get_signature_bit(cell.column);
        self.bit_sums[bit] -= weight * weight;
        self.fill_table(bit / 4);
    }

    /// An upper bound on `‖x′‖`.
    #[inline(always)]
    pub fn norm(&self) -> f32 {
        self.norm
    }

    #[inline(always)]
    fn fill_table(&mut self, index: usize) {
        self.tables[index] = [0; 16];
        for (&sum, mask) in self.bit_sums[4 * index..].iter().zip(&BIT_MASKS) {
            let sum = quantize_up(sum as f32);
            for (entry, mask) in self.tables[index].iter_mut().zip(mask) {
                *entry = entry.saturating_add(sum & mask);
            }
        }
    }

    /// Computes the bound of each posting of `group`, and returns a bit for each that reaches
    /// `threshold`.
    #[inline(always)]
    pub fn find_competitive<S: Simd>(
        &self,
        simd: S,
        group: &PostingGroup,
        threshold: f32,
        bounds: &mut [f32; GROUP_LEN],
    ) -> u64 {
        let mut sums = u8x32::splat(simd, self.term_square);
        for (index, &bytes) in group.signatures.iter().enumerate() {
            let bytes = u8x32::load_array(simd, bytes);
            for (table, values) in [(2 * index, bytes & 0xf), (2 * index + 1, bytes >> 4)] {
                let table = u8x32::block_splat(u8x16::load_array(simd, self.tables[table]));
                sums = sums.saturating_add(table.swizzle_dyn_within_blocks(values));
            }
        }
        let sums = sums.to_array();
        for (lane, bound) in bounds.iter_mut().enumerate() {
            let sum = f32::from(sums[lane]) * UNIT;
            let root = sum.sqrt();
            let by_norm = root * f32::from(group.suffix_norms[lane]);
            let by_factor = sum * self.inverse_base_weight * f32::from(group.base_weights[lane])
                + root * f32::from(group.repeat_norms[lane]);
            *bound = if by_norm < by_factor { by_norm } else { by_factor } * (UNIT * SLACK);
        }
        let mut competitive = 0;
        for first in (0..GROUP_LEN).step_by(16) {
            let bounds = f32x16::from_slice(simd, &bounds[first..first + 16]);
            competitive |= bounds.simd_ge(threshold).to_bitmask() << first;
        }
        competitive
    }
}
