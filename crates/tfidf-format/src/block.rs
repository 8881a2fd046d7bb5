//! A block of up to 128 postings, delta-encoded and bit-packed in groups of eight.
//!
//! ```text
//! a header byte per group | each group's values, least significant bit first
//! ```
//!
//! A posting is the value `(gap − 1) << count_bits | (count − 1)`. A header is the width of its
//! group's values, and above that, in three bits, the index of `count_bits` in `COUNT_BITS`. A
//! group is one vector, and is small enough that one long gap or large count widens few postings.
//!
//! A block with a value too wide for that is the byte `0xff`, and then each posting's
//! `gap − 1` and `count − 1` as LEB128.

mod format_1;

use std::ops::Range;

use fearless_simd::{Level, dispatch, i32x8, prelude::*, u8x16, u8x32, u32x8, u32x16};

use crate::varint;

/// The number of postings in a full block.
pub const BLOCK: usize = 128;
/// How many bytes must follow the last block, so that the decoder can load past its end.
pub const PADDING: usize = 560;
/// A document number above all real ones.
pub const NO_MORE_DOCS: u32 = i32::MAX as u32;

const GROUP_LEN: usize = 8;
const GROUP_COUNT: usize = BLOCK / GROUP_LEN;
/// The widest value that four bytes cover, at whichever bit it starts.
const MAX_WIDTH: u32 = 25;
const WIDTH_BITS: u32 = 5;
const COUNT_BITS: [u32; 8] = [0, 1, 2, 3, 4, 6, 8, 12];
const VARINT_BLOCK: u8 = u8::MAX;

/// How to unpack a group with one header.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Unpacking {
    /// The four bytes that cover each value, in the half of the vector that it is loaded into.
    shuffle: [u8; 32],
    /// The bits of those bytes at which each count and each gap start.
    count_shifts: [u32; GROUP_LEN],
    gap_shifts: [u32; GROUP_LEN],
    count_mask: u32,
    gap_mask: u32,
    /// The byte from which the second half is loaded, and the size of the whole group.
    half_offset: u8,
    size: u8,
}

impl Unpacking {
    const ZEROS: Self = Self {
        shuffle: [0; 32],
        count_shifts: [0; GROUP_LEN],
        gap_shifts: [0; GROUP_LEN],
        count_mask: 0,
        gap_mask: 0,
        half_offset: 0,
        size: 0,
    };

    const fn new(width: u32, count_bits: u32) -> Self {
        let mut this = Self {
            count_mask: (1 << count_bits) - 1,
            gap_mask: (1 << (width - count_bits)) - 1,
            half_offset: width as u8 / 2,
            size: width as u8,
            ..Self::ZEROS
        };
        let mut byte = 0;
        while byte < 32 {
            let lane = byte / 4;
            let bit = lane as u32 * width - lane as u32 / 4 * (width / 2 * 8);
            this.shuffle[byte] = (bit / 8) as u8 + byte as u8 % 4;
            this.count_shifts[lane] = bit % 8;
            this.gap_shifts[lane] = bit % 8 + count_bits;
            byte += 1;
        }
        this
    }

    /// Each `gap − 1` and `count − 1` of the group at the start of `bytes`.
    #[inline(always)]
    fn unpack<S: Simd>(&self, simd: S, bytes: &[u8]) -> (u32x8<S>, u32x8<S>) {
        let low = u8x16::from_slice(simd, &bytes[..16]);
        let high = u8x16::from_slice(simd, &bytes[usize::from(self.half_offset % 16)..][..16]);
        let shuffle = u8x32::load_array(simd, self.shuffle);
        let words: u32x8<S> = low.combine(high).swizzle_dyn_within_blocks(shuffle).bitcast();
        (
            (words >> u32x8::load_array(simd, self.gap_shifts)) & self.gap_mask,
            (words >> u32x8::load_array(simd, self.count_shifts)) & self.count_mask,
        )
    }
}

/// By header. A header that no encoder writes unpacks zeros.
static UNPACKINGS: [Unpacking; 256] = {
    let (mut table, mut header) = ([Unpacking::ZEROS; 256], 0);
    while header < table.len() {
        let (width, count_bits) =
            (header as u32 % (1 << WIDTH_BITS), COUNT_BITS[header >> WIDTH_BITS]);
        if count_bits <= width && width <= MAX_WIDTH {
            table[header] = Unpacking::new(width, count_bits);
        }
        header += 1;
    }
    table
};

/// Decoded postings.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Block {
    /// Ascending documents. After [`Block::decode`], those past `len` are [`NO_MORE_DOCS`].
    pub docs: [u32; BLOCK],
    /// Their counts.
    pub counts: [u32; BLOCK],
    /// The number of postings.
    pub len: usize,
}

impl Default for Block {
    #[inline]
    fn default() -> Self {
        Self { docs: [NO_MORE_DOCS; BLOCK], counts: [0; BLOCK], len: 0 }
    }
}

impl Block {
    /// Appends the encoded block to `out`. No document is below `first`.
    pub fn encode(&self, first: u32, out: &mut Vec<u8>) {
        if dispatch!(Level::new(), simd => self.encode_packed(simd, first, out)).is_some() {
            return;
        }
        out.push(VARINT_BLOCK);
        let mut next_doc = first;
        for (&doc, &count) in self.docs.iter().zip(&self.counts).take(self.len) {
            varint::write_varint(out, (doc - std::mem::replace(&mut next_doc, doc + 1)).into());
            varint::write_varint(out, (count - 1).into());
        }
    }

    /// Returns `None`, having written nothing, if a value is too wide.
    #[inline(always)]
    fn encode_packed<S: Simd>(&self, simd: S, first: u32, out: &mut Vec<u8>) -> Option<()> {
        let get_width = |value: u32| u32::BITS - value.leading_zeros();
        let (mut bytes, group_count) = ([0; PADDING], self.len.div_ceil(GROUP_LEN));
        let (mut offset, mut previous) = (group_count, u32x8::splat(simd, first.wrapping_sub(1)));
        let (lanes, zero) = (i32x8::from_fn(simd, |lane| lane as i32), u32x8::splat(simd, 0));
        let groups = self.docs.as_chunks().0.iter().zip(self.counts.as_chunks().0);
        for (group, (docs, counts)) in groups.enumerate().take(group_count) {
            let len = (self.len - group * GROUP_LEN).min(GROUP_LEN);
            let (present, docs) = (lanes.simd_lt(len as i32), u32x8::load_array(simd, *docs));
            let gaps = docs - std::mem::replace(&mut previous, docs).slide::<7>(docs);
            let gaps = present.select(gaps - 1, zero);
            let counts = present.select(u32x8::load_array(simd, *counts) - 1, zero);

            let min_count_bits = get_width(counts.reduce_max());
            let code = COUNT_BITS.iter().filter(|&&bits| bits < min_count_bits).count();
            let count_bits = *COUNT_BITS.get(code)?;
            let width =
                Some(get_width(gaps.reduce_max()) + count_bits).filter(|&w| w <= MAX_WIDTH)?;
            bytes[group] = (code as u8) << WIDTH_BITS | width as u8;

            let (mut buffer, mut bit) = (0u64, 0);
            for &[low, high] in ((gaps << count_bits) | counts).as_array().as_chunks().0 {
                buffer |= (u64::from(low) | u64::from(high) << width) << (bit % 8);
                bytes[offset + bit as usize / 8..][..8].copy_from_slice(&buffer.to_le_bytes());
                buffer >>= (bit % 8 + 2 * width) & !7;
                bit += 2 * width;
            }
            offset += (len * width as usize).div_ceil(8);
        }
        out.extend_from_slice(&bytes[..offset]);
        Some(())
    }

    /// Decodes `len` postings, from 1 to [`BLOCK`], whose documents lie in `first..limit`.
    /// Returns `None` if `bytes`, which include the padding, do not encode that.
    #[inline]
    pub fn decode(&mut self, bytes: &[u8], len: usize, first: u32, limit: u32) -> Option<()> {
        self.decode_with(Level::new(), bytes, len, first, limit)
    }

    #[inline(always)]
    pub(crate) fn decode_with(
        &mut self,
        level: Level,
        bytes: &[u8],
        len: usize,
        first: u32,
        limit: u32,
    ) -> Option<()> {
        let bytes = match bytes {
            [VARINT_BLOCK, varints @ ..] => return self.decode_varints(varints, len, first, limit),
            _ => bytes.first_chunk()?,
        };
        // A full block has a specialized copy, with a fixed number of steps.
        match len {
            BLOCK => dispatch!(level, simd => self.unpack(simd, bytes, BLOCK, first, limit)),
            _ => dispatch!(level, simd => self.unpack(simd, bytes, len, first, limit)),
        }
    }

    #[inline(always)]
    fn unpack<S: Simd>(
        &mut self,
        simd: S,
        bytes: &[u8; PADDING],
        len: usize,
        first: u32,
        limit: u32,
    ) -> Option<()> {
        let group_count = len.div_ceil(GROUP_LEN).min(GROUP_COUNT);
        let mut offset = group_count;
        // The documents of the next group, if its gaps were all 1.
        let mut consecutive = u32x8::from_fn(simd, |lane| first.wrapping_add(lane as u32));
        let outputs = self.docs.as_chunks_mut().0.iter_mut().zip(self.counts.as_chunks_mut().0);
        for ((docs, counts), &header) in outputs.zip(bytes).take(group_count) {
            let unpacking = &UNPACKINGS[usize::from(header)];
            let (gaps, extra_counts) = unpacking.unpack(simd, &bytes[offset % 512..]);
            offset = (offset + usize::from(unpacking.size)) % 512;
            (extra_counts + 1).store_array(counts);
            let (sums, total) = compute_prefix_sums(gaps);
            (consecutive + sums).store_array(docs);
            consecutive += total + GROUP_LEN as u32;
        }
        self.truncate(len);
        // The gaps sum to at most 2³², so a last document that has wrapped is below `first`.
        (first..limit).contains(&self.docs[(len - 1) % BLOCK]).then_some(())
    }

    #[cold]
    fn decode_varints(
        &mut self,
        mut bytes: &[u8],
        len: usize,
        first: u32,
        limit: u32,
    ) -> Option<()> {
        let mut next_doc = first;
        for (doc, count) in self.docs.iter_mut().zip(&mut self.counts).take(len) {
            *doc =
                next_doc.checked_add(varint::read_varint_as(&mut bytes)?).filter(|&d| d < limit)?;
            *count = varint::read_varint_as::<u32>(&mut bytes)?.checked_add(1)?;
            next_doc = *doc + 1;
        }
        self.truncate(len);
        Some(())
    }

    #[inline(always)]
    fn truncate(&mut self, len: usize) {
        self.docs[len..].fill(NO_MORE_DOCS);
        self.len = len;
    }

    /// Writes the counts of the leading `docs` that lie in `span`, the documents that this decoded
    /// block covers, and returns how many those are. An absent document has a count of zero.
    #[inline]
    pub fn lookup_counts(&self, span: &Range<u32>, docs: &[u32], counts: &mut [u32]) -> usize {
        dispatch!(Level::new(), simd => self.lookup_with(simd, span.clone(), docs, counts))
    }

    /// Two comparisons find a document: one with the last of each 16 postings, one among the 16.
    #[inline(always)]
    pub(crate) fn lookup_with<S: Simd>(
        &self,
        simd: S,
        span: Range<u32>,
        docs: &[u32],
        counts: &mut [u32],
    ) -> usize {
        let pivots = i32x8::from_fn(simd, |chunk| self.docs[chunk * 16 + 15] as i32);
        for (done, (&doc, count)) in docs.iter().zip(counts).enumerate() {
            if doc.wrapping_sub(span.start) >= span.end - span.start {
                return done;
            }
            let chunk = pivots.simd_lt(doc as i32).to_bitmask().count_ones() as usize % 8;
            let (low, high) = u32x16::load_array(simd, self.docs.as_chunks().0[chunk]).split();
            let matches = low.simd_eq(doc).to_bitmask() | high.simd_eq(doc).to_bitmask() << 8;
            let found = self.counts[(chunk * 16 + matches.trailing_zeros() as usize) % BLOCK];
            *count = found * matches.count_ones();
        }
        docs.len()
    }
}

/// The prefix sums of eight values, and their total in every lane. It sums within 128-bit blocks
/// first, as moves between blocks are slow on AVX2.
#[inline(always)]
fn compute_prefix_sums<S: Simd>(mut sums: u32x8<S>) -> (u32x8<S>, u32x8<S>) {
    let (simd, zero) = (sums.simd, u32x8::splat(sums.simd, 0));
    sums += zero.slide_within_blocks::<3>(sums);
    sums += zero.slide_within_blocks::<2>(sums);
    let totals = sums.swizzle_dyn_within_blocks(u32x8::splat(simd, 0x0f0e_0d0c).to_bytes());
    let (low, high) = totals.split();
    let swapped = high.combine(low);
    let high_lanes = u32x8::from_fn(simd, |lane| if lane < 4 { 0 } else { u32::MAX });
    (sums + (swapped & high_lanes), totals + swapped)
}

/// Sixteen bytes, each in a lane of its own.
#[inline(always)]
pub fn widen<S: Simd>(simd: S, bytes: &[u8; 16]) -> u32x16<S> {
    let (low, high) = u8x16::load_array(simd, *bytes).widen();
    let (low, high) = low.combine(high).widen();
    low.combine(high)
}
