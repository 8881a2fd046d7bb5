//! Arrays of integers, each as wide as the largest needs: lengths, offsets and orders.
//!
//! ```text
//! u64: count << 8 | bits per value | the values, least significant bit first | 8 bytes of padding
//! ```

use std::{
    io::{self, Write},
    ops::Range,
};

use byteorder::{ByteOrder, LE, WriteBytesExt};

use tfidf_core::{Error, Result};

use crate::container::Section;

/// The widest value that one unaligned 8-byte load always covers.
const MAX_BITS: u64 = 57;

/// Writes `count` values, none of them above `max_value`, which is below 2⁵⁷.
pub fn write(
    out: &mut impl Write,
    count: u64,
    max_value: u64,
    values: impl IntoIterator<Item = io::Result<u64>>,
) -> io::Result<()> {
    let bits = max_value.checked_ilog2().unwrap_or(0) + 1;
    let mut out = io::BufWriter::new(out);
    out.write_u64::<LE>(count << 8 | u64::from(bits))?;
    let (mut pending, mut pending_bits) = (0u128, 0);
    for value in values {
        pending |= u128::from(value?) << pending_bits;
        pending_bits += bits;
        if pending_bits >= 64 {
            out.write_u64::<LE>(pending as u64)?;
            (pending, pending_bits) = (pending >> 64, pending_bits - 64);
        }
    }
    out.write_u128::<LE>(pending)?;
    out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

/// A packed array that fills a section.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    section: Section<'a>,
    count: u64,
    bits: u64,
}

impl<'a> Packed<'a> {
    /// Reads the array's header.
    #[inline]
    pub fn new(section: Section<'a>) -> Result<Self> {
        let header = LE::read_u64(section.get(0..8)?);
        let (count, bits) = (header >> 8, header & 0xff);
        if !(1..=MAX_BITS).contains(&bits) || 16 + count * bits / 8 > section.size() {
            let size = section.size();
            let problem = format!("packed array: count={count}, bits={bits}, section size={size}");
            return Err(section.container().damaged(problem));
        }
        Ok(Self { section, count, bits })
    }

    /// How many values there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    fn extract(&self, word: &[u8], index: u64) -> u64 {
        LE::read_u64(word) >> (index * self.bits % 8) & ((1 << self.bits) - 1)
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: u64) -> Result<u64> {
        if index >= self.count {
            return Err(self.report_out_of_range(index));
        }
        let offset = 8 + index * self.bits / 8;
        Ok(self.extract(self.section.get(offset..offset + 8)?, index))
    }

    #[cold]
    fn report_out_of_range(self, index: u64) -> Error {
        let problem = format!("index={index} is out of range for {} packed values", self.count);
        self.section.container().damaged(problem)
    }

    /// Starts loading the value at `index`.
    #[inline]
    pub fn prefetch(&self, index: u64) {
        self.section.prefetch(8 + index.min(self.count) * self.bits / 8, 1);
    }

    /// The values at `index` and after it, which in an array of offsets bound one entry.
    #[inline]
    pub fn span(&self, index: u64) -> Result<Range<u64>> {
        Ok(self.get(index)?..self.get(index + 1)?)
    }

    /// Every value, in order.
    pub fn values(self) -> Result<impl Iterator<Item = u64> + 'a> {
        let bytes = &self.section.all()?[8..];
        Ok((0..self.count).map(move |i| self.extract(&bytes[(i * self.bits / 8) as usize..], i)))
    }

    /// The first index whose value does not satisfy `is_before`, which is true for a prefix.
    pub fn partition_point(&self, mut is_before: impl FnMut(u64) -> Result<bool>) -> Result<u64> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(self.get(middle)?)? { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }
}
