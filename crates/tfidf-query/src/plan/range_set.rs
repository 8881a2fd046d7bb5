//! The size of a window, and sets of its ranges.

use std::ops::Range;

use tfidf_format::bounds::{GROUP, RANGE};

/// The documents in the largest window. No window crosses a multiple of it, so a document's slot
/// in a window's arrays is its number modulo this.
pub const WINDOW_SIZE: usize = 1 << 16;
/// The ranges of 64 documents in the largest window.
pub const WINDOW_RANGES: usize = WINDOW_SIZE / RANGE;
/// The groups of 16 ranges in the largest window.
pub const WINDOW_GROUPS: usize = WINDOW_SIZE / GROUP;

/// A set of the ranges of one window.
#[derive(Clone, Copy)]
pub struct RangeSet([u64; WINDOW_RANGES / 64]);

impl RangeSet {
    pub const EMPTY: Self = Self([0; WINDOW_RANGES / 64]);

    /// All the ranges of some of the segment's `groups`, which are in one window.
    #[inline(always)]
    pub fn from_groups(groups: Range<usize>) -> Self {
        if groups.len() == WINDOW_GROUPS {
            return Self([u64::MAX; WINDOW_RANGES / 64]);
        }
        let mut ranges = Self::EMPTY;
        groups.for_each(|group| ranges.insert_group(group, 0xffff));
        ranges
    }

    /// Adds the segment's `range` if `condition` holds, without a branch.
    #[inline(always)]
    pub fn insert_if(&mut self, range: usize, condition: bool) {
        self.0[range % WINDOW_RANGES / 64] |= u64::from(condition) << (range % 64);
    }

    /// Adds the ranges of the segment's `group` whose bits are set in `ranges`. If that is a multiple
    /// of four, the bits may continue into the next three groups.
    #[inline(always)]
    pub fn insert_group(&mut self, group: usize, ranges: u64) {
        self.0[group % WINDOW_GROUPS / 4] |= ranges << (group % 4 * 16);
    }

    #[inline(always)]
    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word &= other);
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The members, ascending, as range numbers modulo [`WINDOW_RANGES`].
    #[inline(always)]
    pub fn iter_slots(self) -> impl Iterator<Item = usize> {
        let (mut word, mut next_index) = (0u64, 0);
        std::iter::from_fn(move || {
            while word == 0 {
                word = *self.0.get(next_index)?;
                next_index += 1;
            }
            let slot = (next_index - 1) * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(slot % WINDOW_RANGES)
        })
    }
}
