//! Quantized upper bounds on what terms add to a score, for each range of 64 documents.

use std::ops::Range;

use fearless_simd::{i16x16, prelude::*, u8x16, u16x16};
use tfidf_format::bounds::{Bounds, RANGE};

use super::{
    range_set::{RangeSet, WINDOW_GROUPS, WINDOW_RANGES},
    select::find_at_least,
    window::Window,
};

/// The upper bounds of one term in one segment.
#[derive(Clone, Copy)]
pub struct BlockMaxScores<'a> {
    /// A bound is its cell's maximum times this, divided by 256 and rounded up.
    pub multiplier: u16,
    maxima: &'a [u8],
    /// Each of `maxima` covers 2 to the power of this many ranges: one range, or whole groups.
    shift: u32,
}

impl<'a> BlockMaxScores<'a> {
    /// `scaled_weight` converts an impact to quantized units.
    pub fn new(scaled_weight: f64, bounds: Bounds<'a>) -> Self {
        let multiplier = scaled_weight * f64::from(bounds.max_impact()) * (256.0 / 255.0);
        Self { multiplier: (multiplier + 1.0) as u16, maxima: bounds.maxima, shift: bounds.shift }
    }

    /// The stored maximum of the cell that contains the segment's `range`.
    #[inline(always)]
    pub fn get_cell_maximum(&self, range: usize) -> u8 {
        self.maxima[range >> self.shift]
    }

    #[inline(always)]
    fn scale(&self, cell_maximum: u8) -> i16 {
        (u32::from(cell_maximum) * u32::from(self.multiplier)).div_ceil(256) as i16
    }

    /// The bounds of 16 cells. Where a term that `is_required` is absent, the bound is `i16::MIN`.
    #[inline(always)]
    fn scale_maxima<S: Simd>(&self, maxima: u8x16<S>, is_required: bool) -> i16x16<S> {
        let ([low_byte, high_byte], (low, high)) =
            (self.multiplier.to_le_bytes().map(u16::from), maxima.widen());
        let maxima: u16x16<S> = low.combine(high);
        let bounds: i16x16<S> = (maxima * high_byte + ((maxima * low_byte + 255) >> 8)).bitcast();
        if is_required {
            bounds.simd_eq(0).select(i16x16::splat(bounds.simd, i16::MIN), bounds)
        } else {
            bounds
        }
    }

    /// The bounds of a coarse term in some of the segment's `groups`, all in one window.
    #[inline(always)]
    fn compute_group_bounds<S: Simd>(
        &self,
        simd: S,
        groups: Range<usize>,
        is_required: bool,
    ) -> [i16; WINDOW_GROUPS] {
        let (shift, mut bounds) = (self.shift - 4, [0; WINDOW_GROUPS]);
        for (bounds, group) in bounds.as_chunks_mut().0.iter_mut().zip(groups.step_by(16)) {
            let cells = &self.maxima[group >> shift..];
            let cells = cells.first_chunk().copied().unwrap_or_else(|| pad_cells(cells));
            // A cell of 128 groups or more contains the whole window.
            let first_lane = (group % (1 << shift.min(6))) as u8;
            let lanes = u8x16::from_fn(simd, |lane| lane as u8) + first_lane;
            let maxima = u8x16::load_array(simd, cells).swizzle_dyn(lanes >> shift.min(7));
            self.scale_maxima(maxima, is_required).store_array(bounds);
        }
        bounds
    }

    /// The bound in the segment's `range`. It is zero only if no live document there has the term.
    #[inline(always)]
    pub fn get(&self, range: usize) -> i16 {
        self.scale(self.get_cell_maximum(range))
    }

    /// The bound in the whole segment.
    #[inline(always)]
    pub fn max_score(&self) -> i16 {
        self.scale(u8::MAX)
    }

    /// Whether the term is too rare to have a bound for each range.
    pub fn is_coarse(&self) -> bool {
        self.shift > 0
    }

    /// The mean bound in the segment's full-size window with this index.
    pub fn compute_window_mean(&self, window_index: usize) -> f32 {
        let cells = &self.maxima[(window_index * WINDOW_RANGES) >> self.shift..];
        let cell_count = (WINDOW_RANGES >> self.shift).max(1);
        let sum: u32 = cells.iter().take(cell_count).map(|&maximum| u32::from(maximum)).sum();
        f32::from(self.multiplier) * sum as f32 / cell_count as f32
    }
}

fn pad_cells(cells: &[u8]) -> [u8; 16] {
    let mut padded = [0; 16];
    padded[..cells.len()].copy_from_slice(cells);
    padded
}

/// The sum of some terms' bounds in each range of a window. It is negative in a range where a
/// required term is absent.
#[derive(Clone)]
#[repr(align(64))]
pub struct UpperBoundSums {
    sums: [[i16; 16]; WINDOW_GROUPS],
    pub max_sum: i16,
}

impl UpperBoundSums {
    pub const ZERO: Self = Self { sums: [[0; 16]; WINDOW_GROUPS], max_sum: 0 };

    /// The sum in the segment's `range`.
    #[inline(always)]
    pub fn get(&self, range: usize) -> i16 {
        self.sums.as_flattened()[range % WINDOW_RANGES]
    }

    /// The sum in the range that contains `doc`.
    #[inline(always)]
    pub fn get_for_doc(&self, doc: u32) -> i16 {
        self.get(doc as usize / RANGE)
    }

    /// The sums in the ranges of the segment's `group`.
    #[inline(always)]
    pub fn load_group<S: Simd>(&self, simd: S, group: usize) -> i16x16<S> {
        i16x16::load_array(simd, self.sums[group % WINDOW_GROUPS])
    }

    /// The eligible ranges in which these terms alone can reach the threshold.
    #[inline(always)]
    pub fn find_competitive<S: Simd>(&self, simd: S, window: &Window<'_>) -> RangeSet {
        let mut ranges = RangeSet::EMPTY;
        if self.max_sum >= window.threshold {
            // Sums outside the window are stale, but their ranges are not eligible.
            for quad in window.groups.start / 4..window.groups.end.div_ceil(4) {
                let sums = [0, 1, 2, 3].map(|index| self.load_group(simd, quad * 4 + index));
                ranges.insert_group(quad * 4, find_at_least(sums, window.threshold));
            }
            ranges.intersect(&window.eligible_ranges);
        }
        ranges
    }

    /// The mean sum, estimated from every fourth group of the window.
    #[inline(always)]
    pub fn estimate_mean(&self, window: &Window<'_>) -> f32 {
        let (mut totals, sample) = ([0i32; 16], window.groups.clone().step_by(4));
        let range_count = sample.len() * 16;
        for group in sample {
            for (total, sum) in totals.iter_mut().zip(self.sums[group % WINDOW_GROUPS]) {
                *total += i32::from(sum);
            }
        }
        totals.iter().sum::<i32>() as f32 / range_count as f32
    }

    /// Sets the window's sums to those of `base` plus the bounds of `term`.
    #[inline(always)]
    pub fn assign_sum<S: Simd>(
        &mut self,
        simd: S,
        window: &Window<'_>,
        base: &Self,
        term: BlockMaxScores<'_>,
        is_required: bool,
    ) {
        let groups = window.groups.clone();
        let slots = groups.start % WINDOW_GROUPS..groups.start % WINDOW_GROUPS + groups.len();
        let (sums, base_sums) = (&mut self.sums[slots.clone()], &base.sums[slots]);
        let mut max_sums = i16x16::splat(simd, 0);
        if term.is_coarse() {
            let bounds = term.compute_group_bounds(simd, groups, is_required);
            for ((sums, base_sums), &bound) in sums.iter_mut().zip(base_sums).zip(&bounds) {
                let totals = i16x16::load_array(simd, *base_sums).saturating_add(bound);
                totals.store_array(sums);
                max_sums = max_sums.max(totals);
            }
        } else {
            tfidf_format::prefetch(term.maxima, groups.end * 16, groups.len() * 16);
            let cells = &term.maxima.as_chunks().0[groups];
            for ((sums, base_sums), maxima) in sums.iter_mut().zip(base_sums).zip(cells) {
                let bounds = term.scale_maxima(u8x16::load_array(simd, *maxima), is_required);
                let totals = i16x16::load_array(simd, *base_sums).saturating_add(bounds);
                totals.store_array(sums);
                max_sums = max_sums.max(totals);
            }
        }
        self.max_sum = max_sums.reduce_max();
    }
}
