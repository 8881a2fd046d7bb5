//! The posting lists of the prefix filter.
//!
//! All lists lie end to end in one buffer. A posting takes 16 bytes, and every 32 consecutive
//! postings are transposed, so that a vector load reads the same byte of each.

mod builder;

use std::{mem::offset_of, ops::Range};

use bytemuck::{Pod, Zeroable};

use crate::page_buffer::{PageBuffer, prefetch};

/// The number of postings that are transposed together.
pub const GROUP_LEN: usize = 32;
pub const SIGNATURE_BYTES: usize = 9;
pub const SIGNATURE_BITS: usize = 8 * SIGNATURE_BYTES;
/// The value of 1 in a quantized byte.
pub const UNIT: f32 = 1.0 / 255.0;

/// Rounds a value from 0 to 1 up to a multiple of [`UNIT`], within a relative error of 10⁻⁵.
#[inline(always)]
pub fn quantize_up(value: f32) -> u8 {
    // Adding 2²³ rounds to an integer and leaves it in the low bits. Unlike a cast, it vectorizes.
    let scaled = value * 255.0 + 0.5;
    let clamped = if scaled < 255.0 { scaled } else { 255.0 };
    (clamped + 8_388_608.0).to_bits() as u8
}

/// The signature bit of a column. The commonest terms have consecutive columns, so distinct bits.
#[inline(always)]
pub fn get_signature_bit(column: u32) -> usize {
    (column % SIGNATURE_BITS as u32) as usize
}

/// Transposed postings. Weights and norms are quantized.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PostingGroup {
    /// A bit for each term of the row after the posting's.
    pub signatures: [[u8; GROUP_LEN]; SIGNATURE_BYTES],
    /// The norm of the row's terms from the posting's on.
    pub suffix_norms: [u8; GROUP_LEN],
    /// The weight that the term would have at a count of 1.
    pub base_weights: [u8; GROUP_LEN],
    /// The norm of what counts above 1 add to the suffix.
    pub repeat_norms: [u8; GROUP_LEN],
    rows: [[u8; GROUP_LEN]; 4],
}

impl PostingGroup {
    #[inline(always)]
    pub fn get_suffix_norm(&self, lane: usize) -> f32 {
        f32::from(self.suffix_norms[lane]) * UNIT
    }
}

/// Assigns postings to lists.
#[derive(Clone, Copy)]
struct ListHasher {
    list_count: usize,
}

impl ListHasher {
    /// Without blocking keys, each column has its own list. With them, several pairs of a column
    /// and a key may share one, which only adds postings that are not eligible.
    #[inline(always)]
    fn get_list(self, column: u32, key: u32) -> usize {
        let offset = (u64::from(key.wrapping_mul(0x9e37_79b1)) * self.list_count as u64) >> 32;
        let list = column as usize + offset as usize;
        if list < self.list_count { list } else { list - self.list_count }
    }
}

/// For each term, the rows that contain it, by descending suffix norm.
pub struct PostingLists {
    hasher: ListHasher,
    /// The position of each list's first posting, then the number of postings.
    offsets: Vec<usize>,
    groups: PageBuffer<PostingGroup>,
}

impl PostingLists {
    /// The positions of the postings of a column under a blocking key.
    #[inline(always)]
    pub fn get_range(&self, column: u32, key: u32) -> Range<usize> {
        let list = self.hasher.get_list(column, key);
        self.offsets[list]..self.offsets[list + 1]
    }

    /// The group that contains the posting at `position`.
    #[inline(always)]
    pub fn get_group(&self, position: usize) -> &PostingGroup {
        &self.groups[position / GROUP_LEN]
    }

    /// The row of the posting at `position`.
    #[inline(always)]
    pub fn get_row(&self, position: usize) -> u32 {
        let planes = &self.get_group(position).rows;
        u32::from_le_bytes(std::array::from_fn(|byte| planes[byte][position % GROUP_LEN]))
    }

    /// Starts loading the group that contains `position`, except for its rows.
    #[inline(always)]
    pub fn prefetch_group(&self, position: usize) {
        let bytes: &[u8] = bytemuck::cast_slice(&self.groups);
        prefetch(
            bytes,
            position / GROUP_LEN * size_of::<PostingGroup>(),
            offset_of!(PostingGroup, rows),
        );
    }

    #[inline(always)]
    pub fn prefetch_row(&self, position: usize) {
        prefetch(&self.get_group(position).rows, 0, 4);
    }
}
