//! Sorts a sparse row by column.
//!
//! An entry's position in the sorted row is the number of smaller columns. Counting those takes
//! quadratic time, but it vectorizes and has no unpredictable branch, so it is several times faster
//! than a comparison sort on rows of a typical length.

use fearless_simd::{Level, dispatch, i32x8, prelude::*};

/// The number of entries that are ranked together, in three vectors.
const GROUP_LEN: usize = 24;
/// Longer rows use a comparison sort.
const MAX_COUNTED_LEN: usize = 240;

/// The buffers that one thread reuses.
#[derive(Debug)]
pub struct RowSorter {
    level: Level,
    /// The row's columns, padded to whole groups.
    columns: [i32; MAX_COUNTED_LEN],
    ranks: Vec<u32>,
    /// For the comparison sort: a column in the high half, and its position in the low half.
    keys: Vec<u64>,
}

impl Default for RowSorter {
    fn default() -> Self {
        let ranks = vec![0; MAX_COUNTED_LEN];
        Self { level: Level::new(), columns: [0; _], ranks, keys: Vec::new() }
    }
}

impl RowSorter {
    /// The position of each of `columns` in the sorted row. The positions are distinct, even if the
    /// columns are not.
    pub fn rank_columns(&mut self, columns: &[u32]) -> &[u32] {
        let len = columns.len();
        if len > MAX_COUNTED_LEN
            || !dispatch!(self.level, simd => self.count_smaller(simd, columns))
        {
            self.keys.clear();
            self.keys.extend(columns.iter().zip(0..).map(|(&c, index)| u64::from(c) << 32 | index));
            self.keys.sort_unstable();
            self.ranks.resize(self.ranks.len().max(len), 0);
            (0..).zip(&self.keys).for_each(|(rank, &key)| self.ranks[key as u32 as usize] = rank);
        }
        &self.ranks[..len]
    }

    /// Fills `ranks`, and returns whether they are distinct.
    #[inline(always)]
    fn count_smaller<S: Simd>(&mut self, simd: S, columns: &[u32]) -> bool {
        // AVX2 compares only signed numbers.
        let len = columns.len();
        self.columns.iter_mut().zip(columns).for_each(|(own, &c)| *own = (c ^ 1 << 31) as i32);
        let groups = self.columns.chunks_exact(GROUP_LEN).take(len.div_ceil(GROUP_LEN));
        let ranks: &mut [i32] = bytemuck::cast_slice_mut(&mut self.ranks);
        for (group, ranks) in groups.zip(ranks.chunks_exact_mut(GROUP_LEN)) {
            let mut counts = [i32x8::splat(simd, 0); GROUP_LEN / 8];
            for &column in &self.columns[..len] {
                for (count, own) in counts.iter_mut().zip(group.chunks_exact(8)) {
                    let is_smaller = i32x8::from_slice(simd, own).simd_gt(column);
                    *count -= is_smaller.select(i32x8::splat(simd, -1), i32x8::splat(simd, 0));
                }
            }
            for (count, ranks) in counts.iter().zip(ranks.chunks_exact_mut(8)) {
                count.store_slice(ranks);
            }
        }
        2 * ranks[..len].iter().sum::<i32>() as usize + len == len * len
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_those_of_a_stable_sort() {
        let (mut rng, mut sorter) = (fastrand::Rng::with_seed(0), RowSorter::default());
        for len in (0..300).rev() {
            let end = if len % 3 == 0 { 500 } else { u32::MAX };
            let columns: Vec<_> = (0..len).map(|_| rng.u32(..end)).collect();
            let mut order: Vec<_> = (0..len).collect();
            order.sort_by_key(|&index| columns[index]);
            let ranks = sorter.rank_columns(&columns);
            assert!(order.iter().map(|&index| ranks[index] as usize).eq(0..len), "len={len}");
        }
    }
}
