//! Decodes the blocks of format 1.
//!
//! A posting is the value `(gap − 1) << 2 | min(count − 1, 3)`. Values are stored as Stream VByte
//! (Lemire, Kurz and Rupp 2018) with lengths of 0, 1, 2 or 4 bytes:
//!
//! ```text
//! a 2-bit length code per value | the values' bytes | count − 4 of each count ≥ 4, as LEB128
//! ```

use fearless_simd::{Level, dispatch, i32x8, prelude::*, u8x16, u32x8};
use tfidf_core::iter_set_bits;

use super::{Block, GROUP_LEN, PADDING, compute_prefix_sums};
use crate::varint;

const LENGTHS: [u8; 4] = [0, 1, 2, 4];
/// The smallest count that does not fit in a value.
const MIN_LARGE_COUNT: u32 = 4;

/// For each control byte, the shuffle that spreads its four values into 32-bit lanes, and the bytes
/// that they take.
static CONTROLS: ([[u8; 16]; 256], [u8; 256]) = {
    let (mut shuffles, mut sizes, mut cell) = ([[0x80; 16]; 256], [0; 256], 0);
    while cell < 256 * 16 {
        let (control, byte) = (cell / 16, cell % 16);
        if (byte % 4) < LENGTHS[control >> (byte / 4 * 2) & 3] as usize {
            shuffles[control][byte] = sizes[control];
            sizes[control] += 1;
        }
        cell += 1;
    }
    (shuffles, sizes)
};

impl Block {
    /// Like [`Block::decode`], for a block of format 1.
    pub fn decode_format_1(
        &mut self,
        bytes: &[u8],
        len: usize,
        first: u32,
        limit: u32,
    ) -> Option<()> {
        dispatch!(Level::new(), simd => self.decode_stream_vbyte(simd, bytes, len, first, limit))
    }

    #[inline(always)]
    pub(crate) fn decode_stream_vbyte<S: Simd>(
        &mut self,
        simd: S,
        bytes: &[u8],
        len: usize,
        first: u32,
        limit: u32,
    ) -> Option<()> {
        let padded: &[u8; PADDING] = bytes.first_chunk()?;
        let (controls, data) = padded.split_at(len.div_ceil(4).min(32));
        let (mut offset, mut large_counts, mut in_range) = (0, [[0; 8]; 2], true);
        let mut previous = u32x8::splat(simd, first.wrapping_sub(1));
        let outputs = self.docs.as_chunks_mut().0.iter_mut().zip(self.counts.as_chunks_mut().0);
        for (group, ((docs, counts), controls)) in outputs.zip(controls.chunks(2)).enumerate() {
            let mut quads = [u8x16::splat(simd, 0); 2];
            for (quad, &control) in quads.iter_mut().zip(controls) {
                let loaded = u8x16::from_slice(simd, &data[offset % 512..][..16]);
                *quad = loaded.swizzle_dyn_precise(CONTROLS.0[usize::from(control)]);
                offset += usize::from(CONTROLS.1[usize::from(control)]);
            }
            let values: u32x8<S> = quads[0].combine(quads[1]).bitcast();
            let present =
                i32x8::from_fn(simd, |lane| lane as i32).simd_lt((len - group * GROUP_LEN) as i32);
            let small_counts = (values & 3) + 1;
            small_counts.store_array(counts);
            let is_large = small_counts.simd_eq(MIN_LARGE_COUNT) & present;
            large_counts[group / 8][group % 8] = is_large.to_bitmask() as u8;

            let (sums, total) = compute_prefix_sums((values >> 2) + 1);
            // Gaps are at most 2³⁰, so sums that all stay below the limit have not wrapped.
            in_range &= ((previous + sums).simd_ge(limit) & present).all_false();
            (previous + sums).store_array(docs);
            previous += total;
        }
        self.truncate(len);
        let mut varints = bytes.get(controls.len() + offset..)?;
        for (counts, bits) in self.counts.chunks_mut(64).zip(large_counts) {
            for index in iter_set_bits(u64::from_le_bytes(bits)) {
                counts[index] =
                    MIN_LARGE_COUNT.checked_add(varint::read_varint_as(&mut varints)?)?;
            }
        }
        in_range.then_some(())
    }
}
