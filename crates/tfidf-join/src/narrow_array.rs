//! Arrays of integers in the narrowest type that fits them.

use std::ops::Range;

/// An immutable array of `u32` values.
#[derive(Debug)]
pub enum NarrowArray {
    U8(Box<[u8]>),
    U16(Box<[u16]>),
    U32(Box<[u32]>),
}

impl NarrowArray {
    pub fn new(values: &[u32]) -> Self {
        match values.iter().fold(0, |bits, value| bits | value) {
            ..=0xff => Self::U8(values.iter().map(|&value| value as u8).collect()),
            0x100..=0xffff => Self::U16(values.iter().map(|&value| value as u16).collect()),
            _ => Self::U32(values.into()),
        }
    }

    /// Replaces the contents of `output` with `map` of each value in `range`.
    #[inline]
    pub fn read_range(&self, range: Range<usize>, map: impl Fn(u32) -> u32, output: &mut Vec<u32>) {
        output.clear();
        match self {
            Self::U8(values) => output.extend(values[range].iter().map(|&v| map(v.into()))),
            Self::U16(values) => output.extend(values[range].iter().map(|&v| map(v.into()))),
            Self::U32(values) => output.extend(values[range].iter().map(|&v| map(v))),
        }
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::U8(values) => size_of_val(&**values),
            Self::U16(values) => size_of_val(&**values),
            Self::U32(values) => size_of_val(&**values),
        }
    }
}
