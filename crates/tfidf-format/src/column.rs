//! The counts of a frequent term as a column: 2, 4 or 8 bits for every document of the segment.
//!
//! Looking a document up is one load, and 16 neighbours unpack in two instructions. The largest
//! code is an escape: such a document's count is in an ordinary list that follows the column.

use fearless_simd::{Level, dispatch, prelude::*, u8x32, u8x64, u16x16, u32x8, u32x16, u64x2};

use crate::block::{BLOCK, Block, widen};

/// An encoded column. It is padded with zeros to a whole [`BLOCK`] of documents.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    bits: u32,
    bytes: &'a [u8],
}

/// The size of a column in bytes.
pub fn compute_size(document_count: u32, bits: u32) -> usize {
    (document_count as usize).next_multiple_of(BLOCK) / 8 * bits as usize
}

/// The largest code of a width, which stands for that count or more.
#[inline]
pub fn compute_escape(bits: u32) -> u32 {
    (1 << bits) - 1
}

/// Records a count in a column that is being built.
#[inline]
pub fn set_count(bytes: &mut [u8], bits: u32, doc: u32, count: u32) {
    let bit = doc as usize * bits as usize;
    bytes[bit / 8] |= (count.min(compute_escape(bits)) << (bit % 8)) as u8;
}

impl<'a> Column<'a> {
    pub(crate) fn split_off(bytes: &mut &'a [u8], document_count: u32, bits: u32) -> Option<Self> {
        Some(Self { bits, bytes: bytes.split_off(..compute_size(document_count, bits))? })
    }

    /// The code of documents whose count is in the escape list, as `count − escape + 1`.
    #[inline(always)]
    pub fn escape(&self) -> u32 {
        compute_escape(self.bits)
    }

    /// The code of a document of the segment.
    #[inline(always)]
    pub fn code(&self, doc: u32) -> u32 {
        let bit = doc as usize * self.bits as usize;
        u32::from(self.bytes[bit / 8]) >> (bit % 8) & self.escape()
    }

    /// Writes the code of each of `docs`, at most 64, to `codes`. Returns a bit for each escape.
    #[inline(always)]
    pub fn lookup_codes<S: Simd>(&self, simd: S, docs: &[u32], codes: &mut [u32]) -> u64 {
        let (mut escapes, byte_shift) = (0, 3 - self.bits.ilog2());
        let ((batches, last_docs), (outputs, last_codes)) =
            (docs.as_chunks::<8>(), codes.as_chunks_mut());
        for (index, (docs, codes)) in (0..).step_by(8).zip(batches.iter().zip(outputs)) {
            let bytes =
                u32x8::from_fn(simd, |lane| self.bytes[(docs[lane] >> byte_shift) as usize].into());
            let shifts = (u32x8::load_array(simd, *docs) << self.bits.ilog2()) & 7;
            let batch_codes = (bytes >> shifts) & self.escape();
            batch_codes.store_array(codes);
            escapes |= batch_codes.simd_eq(self.escape()).to_bitmask() << index;
        }
        for (index, (&doc, code)) in (batches.len() * 8..).zip(last_docs.iter().zip(last_codes)) {
            *code = self.code(doc);
            escapes |= u64::from(*code == self.escape()) << index;
        }
        escapes
    }

    /// Prefetches the code of `doc`.
    #[inline(always)]
    pub fn prefetch(&self, doc: u32) {
        crate::prefetch(self.bytes, doc as usize * self.bits as usize / 8, 1);
    }

    /// The width of a code: 2, 4 or 8.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The codes of the 16 documents from `first`, which is a multiple of 16. `BITS` must be the
    /// column's width: as a constant, it lets a caller's loop be compiled for each width.
    #[inline(always)]
    pub fn unpack<S: Simd, const BITS: usize>(&self, simd: S, first: u32) -> u32x16<S> {
        let bytes = &self.bytes[first as usize / 8 * BITS..][..2 * BITS];
        let (words, lanes) = (bytes.as_chunks().0, u32x16::from_fn(simd, |lane| lane as u32));
        match BITS {
            2 => (u32x16::splat(simd, u32::from_le_bytes(words[0])) >> (lanes * 2)) & 3,
            4 => {
                let low = u32x8::splat(simd, u32::from_le_bytes(words[0]));
                let high = u32x8::splat(simd, u32::from_le_bytes(words[1]));
                (low.combine(high) >> ((lanes & 7) * 4)) & 15
            }
            _ => widen(simd, &bytes.as_chunks().0[0]),
        }
    }

    /// The codes of the 64 documents from `first`, which is a multiple of 64.
    #[inline(always)]
    pub fn codes<S: Simd>(&self, simd: S, first: u32) -> [u32x16<S>; 4] {
        match self.bits {
            2 => self.unpack_range::<S, 2>(simd, first),
            4 => self.unpack_range::<S, 4>(simd, first),
            _ => self.unpack_range::<S, 8>(simd, first),
        }
    }

    #[inline(always)]
    fn unpack_range<S: Simd, const BITS: usize>(&self, simd: S, first: u32) -> [u32x16<S>; 4] {
        [
            self.unpack::<S, BITS>(simd, first),
            self.unpack::<S, BITS>(simd, first + 16),
            self.unpack::<S, BITS>(simd, first + 32),
            self.unpack::<S, BITS>(simd, first + 48),
        ]
    }

    /// Decodes the documents that contain the term, and their codes, among the [`BLOCK`] documents
    /// from `first`, which is a multiple of that.
    #[inline]
    pub fn decode(&self, first: u32, block: &mut Block) {
        dispatch!(Level::new(), simd => self.decode_with(simd, first, block));
    }

    #[inline(always)]
    pub(crate) fn decode_with<S: Simd>(&self, simd: S, first: u32, block: &mut Block) {
        let mut docs = u32x16::from_fn(simd, |lane| first + lane as u32);
        let mut len = 0;
        for half in [first, first + 64] {
            for codes in self.codes(simd, half) {
                let present = codes.simd_ne(0);
                docs.compress(present).store_slice(&mut block.docs[len..][..16]);
                codes.compress(present).store_slice(&mut block.counts[len..][..16]);
                len += present.to_bitmask().count_ones() as usize;
                docs += 16;
            }
        }
        block.len = len;
    }

    /// A bit for each document that contains the term, among the [`BLOCK`] documents from `first`,
    /// which is a multiple of that.
    #[inline(always)]
    pub fn read_presence<S: Simd>(&self, simd: S, first: u32) -> [u64; 2] {
        let bits = self.bits as usize;
        find_nonzero_codes(simd, &self.bytes[first as usize / 8 * bits..][..BLOCK / 8 * bits])
    }

    /// Replaces each word of a bitmap over the segment by `combine(word, present)`, where `present`
    /// has a bit for each of the word's 64 documents that contains the term.
    pub fn combine_into(&self, words: &mut [u64], combine: impl Fn(u64, u64) -> u64) {
        dispatch!(Level::new(), simd => self.combine_with(simd, words, combine));
    }

    #[inline(always)]
    pub(crate) fn combine_with<S: Simd>(
        &self,
        simd: S,
        words: &mut [u64],
        combine: impl Fn(u64, u64) -> u64,
    ) {
        let mut blocks = self.bytes.chunks_exact(BLOCK / 8 * self.bits as usize);
        let (pairs, last_word) = words.as_chunks_mut::<2>();
        for (pair, block) in pairs.iter_mut().zip(&mut blocks) {
            let present = find_nonzero_codes(simd, block);
            *pair = [combine(pair[0], present[0]), combine(pair[1], present[1])];
        }
        if let ([word], Some(block)) = (last_word, blocks.next()) {
            *word = combine(*word, find_nonzero_codes(simd, block)[0]);
        }
    }
}

/// A bit for each nonzero code among the [`BLOCK`] codes in `bytes`, whose length gives their width.
#[inline(always)]
fn find_nonzero_codes<S: Simd>(simd: S, bytes: &[u8]) -> [u64; 2] {
    // Each lane has eight codes. They are reduced to one bit each, which shifts then make adjacent.
    let lanes: u16x16<S> = match bytes.len() {
        32 => {
            let mut lanes: u16x16<S> = u8x32::from_slice(simd, bytes).bitcast();
            lanes = (lanes | lanes >> 1) & 0x5555;
            lanes = (lanes | lanes >> 1) & 0x3333;
            lanes = (lanes | lanes >> 2) & 0x0f0f;
            lanes | lanes >> 4
        }
        64 => {
            let mut lanes: u32x16<S> = u8x64::from_slice(simd, bytes).bitcast();
            lanes |= lanes >> 1;
            lanes = (lanes | lanes >> 2) & 0x1111_1111;
            lanes = (lanes | lanes >> 3) & 0x0303_0303;
            lanes |= lanes >> 6;
            let (low, high) = ((lanes & 0x0f) | (lanes >> 12) & 0xf0).split();
            low.relaxed_narrow(high)
        }
        _ => {
            let low = u8x64::from_slice(simd, &bytes[..64]).simd_ne(0).to_bitmask();
            return [low, u8x64::from_slice(simd, &bytes[64..]).simd_ne(0).to_bitmask()];
        }
    };
    let (low, high) = lanes.split();
    low.narrow(high).bitcast::<u64x2<S>>().into()
}
