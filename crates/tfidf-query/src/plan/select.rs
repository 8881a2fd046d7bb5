//! Selects elements by vector masks or bit masks, and moves them to the start of an array, with no
//! branch on any one of them.

use std::ops::Range;

use fearless_simd::{i16x16, i32x16, mask16x16, mask32x16, prelude::*, u32x16};

/// Writes the `selected` values to the start of `out`, and returns their count. It overwrites up to
/// 16 elements. Compressing by halves is much faster on AVX2.
#[inline(always)]
pub fn store_selected<S: Simd>(
    values: u32x16<S>,
    selected: mask32x16<S>,
    out: &mut [u32],
) -> usize {
    let ((low, high), (low_selected, high_selected)) =
        (values.split(), values.simd.split_mask32x16(selected));
    let (out, low_count) =
        (&mut out[..16], (low_selected.to_bitmask() as u8).count_ones() as usize);
    low.compress(low_selected).store_slice(&mut out[..8]);
    high.compress(high_selected).store_slice(&mut out[low_count..][..8]);
    low_count + high_selected.to_bitmask().count_ones() as usize
}

/// The lanes of the 16 elements in `chunk` whose indexes are among `indexes`.
#[inline(always)]
pub fn select_indexes<S: Simd>(simd: S, chunk: usize, indexes: &Range<usize>) -> mask32x16<S> {
    let lanes = i32x16::from_fn(simd, |lane| lane as i32) + chunk as i32 * 16;
    lanes.simd_ge(indexes.start as i32) & lanes.simd_lt(indexes.end as i32)
}

/// Has `write` store the indexes of the set bits of `word` in successive `outputs`, and returns
/// their count. It passes four at a time, as a loop over single bits would mispredict its end for
/// most words, so up to four arbitrary indexes follow the last.
#[inline(always)]
pub fn write_set_bits<T>(
    mut word: u64,
    outputs: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, [u32; 4]),
) -> usize {
    let count = word.count_ones() as usize;
    for output in outputs {
        let mut bits = [0; 4];
        for bit in &mut bits {
            *bit = word.trailing_zeros();
            word &= word.wrapping_sub(1);
        }
        write(output, bits);
        if word == 0 {
            break;
        }
    }
    count
}

/// A bit for each of 64 sums that is at least `min_sum`.
#[inline(always)]
pub fn find_at_least<S: Simd>([a, b, c, d]: [i16x16<S>; 4], min_sum: i16) -> u64 {
    let min = i16x16::splat(a.simd, min_sum);
    !pack_masks([min.simd_gt(a), min.simd_gt(b), min.simd_gt(c), min.simd_gt(d)])
}

/// A bit for each of the 64 lanes of four masks.
#[inline(always)]
pub fn pack_masks<S: Simd>([a, b, c, d]: [mask16x16<S>; 4]) -> u64 {
    a.narrow(b).to_bitmask() | c.narrow(d).to_bitmask() << 32
}
