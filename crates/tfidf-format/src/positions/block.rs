//! The bits of one block of positions.

use std::{hint::select_unpredictable, ops::Range};

use fearless_simd::{prelude::*, u32x8};

use super::BLOCK_POSTINGS;

const WIDTH_BITS: u32 = 5;
/// The bits that one unaligned 8-byte load or store always covers.
pub const LOAD_BITS: usize = 56;

/// For each byte, the indexes of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut cell) = ([[0; 8]; 256], 0usize);
    while cell < 256 * 8 {
        let (byte, bit) = (cell / 8, cell % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        }
        cell += 1;
    }
    table
};

/// Where the positions of one posting are in a term's blocks.
#[derive(Clone, Copy, Default)]
pub struct PackedPositions {
    /// The first bit of the first position.
    pub bit: usize,
    pub count: usize,
    /// The bits of each position; below 32.
    pub width: usize,
}

impl PackedPositions {
    /// The position at `index`.
    #[inline(always)]
    pub fn get(self, blocks: &[u8], index: usize) -> Option<u32> {
        Some(load_bits(blocks, self.bit + index * self.width)? as u32 & ((1 << self.width) - 1))
    }

    /// Whether `position` is among them. It compares all that fit in a word at once.
    #[inline(always)]
    pub fn contains(mut self, blocks: &[u8], position: u64) -> Option<bool> {
        // For each width, a word with the value 1 in every field.
        static ONES: [u64; 32] = {
            let (mut table, mut width) = ([0; 32], 1);
            while width < 32 {
                table[width] = (u64::MAX >> (64 % width)) / ((1 << width) - 1);
                width += 1;
            }
            table
        };
        while self.count * self.width > LOAD_BITS {
            let half = self.count / 2;
            let is_in_upper_half = u64::from(self.get(blocks, half)?) <= position;
            self.bit += select_unpredictable(is_in_upper_half, half * self.width, 0);
            self.count -= half;
        }
        let ones = ONES[self.width % 32];
        let differences = load_bits(blocks, self.bit)? ^ position.wrapping_mul(ones);
        // The lowest field that is zero gets its top bit from a borrow.
        let zeros = differences.wrapping_sub(ones) & !differences & ones << self.width >> 1;
        Some((zeros & ((1 << (self.count * self.width)) - 1) != 0) & (position >> self.width == 0))
    }
}

/// Appends a block of [marked](super::mark_position) positions to `out`.
pub fn encode_block(marked: &[u32], out: &mut Vec<u8>) {
    let width = marked.iter().fold(0b10, |all, &one| all | one).ilog2();
    let bit_count = marked.len() * (width as usize + 1);
    out.push((((bit_count.wrapping_neg() % 8) as u8) << WIDTH_BITS) | width as u8);
    let start = out.len();
    out.resize(start + bit_count.div_ceil(8) + 8, 0);

    let (bytes, mut offset, mut buffer, mut buffered_bits) = (&mut out[start..], 0, 0u64, 0);
    let mut write_bits = |bits: u64, count: u32| {
        buffer |= bits << buffered_bits;
        buffered_bits += count;
        bytes[offset..][..8].copy_from_slice(&buffer.to_le_bytes());
        offset += buffered_bits as usize / 8;
        (buffer, buffered_bits) = (buffer >> (buffered_bits & !7), buffered_bits & 7);
    };
    for chunk in marked.chunks(32) {
        let starts = chunk.iter().zip(0..).fold(0, |bits, (one, index)| bits | (one & 1) << index);
        write_bits(starts.into(), chunk.len() as u32);
    }
    let (groups, rest) =
        if 4 * width as usize <= LOAD_BITS { marked.as_chunks::<4>() } else { (&[][..], marked) };
    for group in groups {
        let bits = group.iter().rfold(0, |bits, &one| bits << width | u64::from(one >> 1));
        write_bits(bits, 4 * width);
    }
    rest.iter().for_each(|&one| write_bits((one >> 1).into(), width));
    out.truncate(start + bit_count.div_ceil(8));
}

/// An encoded block.
pub struct PositionBlock<'a> {
    /// The start bits, the positions, and whatever follows.
    bytes: &'a [u8],
    /// The offset of `bytes` in the term's blocks.
    offset: usize,
    pub position_count: usize,
    width: usize,
}

impl<'a> PositionBlock<'a> {
    #[inline(always)]
    pub fn parse(blocks: &'a [u8], range: Range<usize>) -> Option<Self> {
        let (&header, bytes) = blocks.get(range.start..)?.split_first()?;
        let (padding_bits, width) = (header >> WIDTH_BITS, usize::from(header % (1 << WIDTH_BITS)));
        let bit_count = ((range.len() - 1) * 8).checked_sub(padding_bits.into())?;
        Some(Self {
            bytes,
            offset: range.start + 1,
            position_count: bit_count / (width + 1),
            width,
        })
    }

    /// The positions of the block's posting with this rank.
    #[inline(always)]
    pub fn find_posting(&self, mut rank: u32) -> Option<PackedPositions> {
        // Short documents have their start bits in four words, and skip those without a branch.
        let (mut word_start, mut start_count, target) = (0, 0, rank);
        for &word in self.bytes.first_chunk::<24>()?.as_chunks().0 {
            start_count += u64::from_le_bytes(word).count_ones();
            let is_skipped = start_count <= target;
            rank = select_unpredictable(is_skipped, target.wrapping_sub(start_count), rank);
            word_start += usize::from(is_skipped) * 64;
        }
        let mut word = load_word(self.bytes, word_start / 8)?;
        while rank >= word.count_ones() && word_start < self.position_count {
            rank -= word.count_ones();
            word_start += 64;
            word = load_word(self.bytes, word_start / 8)?;
        }
        let start = word_start + select_bit(word, rank);
        let mut end = start + 1;
        loop {
            let gap = (load_bits(self.bytes, end)? | 1 << LOAD_BITS).trailing_zeros() as usize;
            end += gap;
            if gap < LOAD_BITS || end >= self.position_count {
                let end = end.min(self.position_count);
                return (start < end).then(|| self.slice(start..end));
            }
        }
    }

    /// Writes the index of the first position of each posting, then the number of positions, to
    /// `starts`, and returns the number of postings. For several postings this is faster than
    /// [`Self::find_posting`].
    #[inline(always)]
    pub fn list_starts<S: Simd>(
        &self,
        simd: S,
        starts: &mut [u32; 2 * BLOCK_POSTINGS],
    ) -> Option<usize> {
        let (mut posting_count, mut first_index) = (0, u32x8::splat(simd, 0));
        for word_start in (0..self.position_count).step_by(64) {
            let surplus_bits = (word_start + 64).saturating_sub(self.position_count);
            let word = load_word(self.bytes, word_start / 8)? & u64::MAX >> surplus_bits;
            if posting_count + word.count_ones() as usize > BLOCK_POSTINGS {
                return None;
            }
            for byte in word.to_le_bytes() {
                let indexes = u32x8::load_array(simd, SET_BITS[usize::from(byte)]) + first_index;
                indexes.store_slice(&mut starts[posting_count..][..8]);
                posting_count += byte.count_ones() as usize;
                first_index += 8;
            }
        }
        starts[posting_count] = self.position_count.try_into().ok()?;
        Some(posting_count)
    }

    /// Whether the position at `index` is the first of its posting.
    #[inline(always)]
    pub fn starts_posting(&self, index: usize) -> bool {
        self.bytes[index / 8] >> (index % 8) & 1 == 1
    }

    #[inline(always)]
    pub fn slice(&self, indexes: Range<usize>) -> PackedPositions {
        let bit = self.offset * 8 + self.position_count + indexes.start * self.width;
        PackedPositions { bit, count: indexes.end - indexes.start, width: self.width }
    }
}

/// At least [`LOAD_BITS`] bits, starting at `bit`.
#[inline(always)]
pub fn load_bits(bytes: &[u8], bit: usize) -> Option<u64> {
    Some(load_word(bytes, bit / 8)? >> (bit % 8))
}

#[inline(always)]
pub fn load_word(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..offset + 8)?.first_chunk()?))
}

/// The index of the set bit of `word` that has `rank` set bits below it (Vigna 2008).
#[inline(always)]
fn select_bit(word: u64, rank: u32) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    const HIGH_BITS: u64 = ONES << 7;
    let pairs = word - (word >> 1 & (0x55 * ONES));
    let nibbles = (pairs & (0x33 * ONES)) + (pairs >> 2 & (0x33 * ONES));
    let cumulative = ((nibbles + (nibbles >> 4)) & (0x0f * ONES)).wrapping_mul(ONES);
    let is_below = (((u64::from(rank) * ONES) | HIGH_BITS) - cumulative) & HIGH_BITS;
    let shift = is_below.count_ones() % 8 * 8;
    let rank_in_byte = (rank as u8).wrapping_sub((cumulative << 8 >> shift) as u8);
    shift as usize + SET_BITS[(word >> shift) as u8 as usize][rank_in_byte as usize % 8] as usize
}
