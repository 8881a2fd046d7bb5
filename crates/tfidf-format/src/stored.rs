//! Stored text and fields, in LZ4 blocks of whole documents.
//!
//! ```text
//! block:  one frame, or 0 | (LEB128 size | frame) for each of several
//! frame:  LEB128 size before compression | LZ4 block
//! data:   (LEB128 size | record) for each document of the block
//! record: entries of LEB128 tag | LEB128 size | bytes
//! ```
//!
//! Tags 1 to 255 are parts of the text, with that weight. Tag 256 + n is a value of stored field n.
//! Tag 0 with no bytes marks a pretokenized document; with bytes, they are the LEB128 index of the
//! text field of the next entry.

use std::{
    io::{self, Write},
    mem,
};

use integer_encoding::VarInt;
use lz4_flex::block::{compress_into, get_maximum_output_size};

use crate::varint;

/// A block ends with the first record that brings it to this size.
const BLOCK_BYTES: usize = 16 << 10;
/// A larger block is compressed in frames of this size, so that no record is copied whole.
const FRAME_BYTES: usize = 256 << 10;
/// The first byte of a block of several frames. No single frame starts with the size 0.
const MULTIPLE_FRAMES: u8 = 0;
/// LZ4 never expands by more than this, which bounds what a damaged size can allocate.
const MAX_RATIO: usize = 255;

/// One entry of a stored document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// The caller gave the terms, so analyzing the text does not recover them.
    Pretokenized,
    /// The index of the text field that the next entry is a value of.
    TextField(usize),
    /// A part of the text, and how many times its terms count.
    Text(&'a str, u8),
    /// A value of the stored field with this number.
    Field(usize, &'a str),
}

impl<'a> Entry<'a> {
    /// Appends the entry to a record.
    pub fn write(self, record: &mut Vec<u8>) {
        let text = self.write_header(record);
        record.extend_from_slice(text);
    }

    /// Appends all of the entry but its text, and returns that.
    #[inline]
    fn write_header(self, out: &mut Vec<u8>) -> &'a [u8] {
        let (tag, text) = match self {
            Self::Pretokenized => (0, ""),
            Self::TextField(field) => {
                out.extend([0, field.required_space() as u8]);
                varint::write_varint(out, field as u64);
                return &[];
            }
            Self::Text(text, weight) => (weight.into(), text),
            Self::Field(field, value) => (256 + field as u64, value),
        };
        varint::write_varint(out, tag);
        varint::write_varint(out, text.len() as u64);
        text.as_bytes()
    }

    /// Reads the next entry of a record.
    pub fn read(record: &mut &'a [u8]) -> Option<Self> {
        let tag: usize = varint::read_varint_as(record)?;
        let mut bytes = varint::read_bytes(record)?;
        Some(match u8::try_from(tag) {
            Ok(0) if bytes.is_empty() => Self::Pretokenized,
            Ok(0) => Self::TextField(varint::read_varint_as(&mut bytes)?),
            Ok(weight) => Self::Text(str::from_utf8(bytes).ok()?, weight),
            Err(_) => Self::Field(tag - 256, str::from_utf8(bytes).ok()?),
        })
    }
}

/// The number of records in a block, and its size in bytes.
pub type BlockSize = (u32, u64);

/// Compresses consecutive records into blocks, and writes them one after another.
pub struct BlockEncoder<W> {
    /// The destination, or its first error.
    output: io::Result<W>,
    /// The uncompressed bytes of the current block, or of its last frame.
    pending: Vec<u8>,
    /// Scratch memory for LZ4.
    compressed: Vec<u8>,
    /// The size of the current block so far. It has bytes only if it has exceeded one frame.
    current: BlockSize,
    sizes: Vec<BlockSize>,
}

impl<W: Write> BlockEncoder<W> {
    /// An encoder that writes to `output`. [`finish`](Self::finish) reports any error.
    pub fn new(output: W) -> Self {
        let (pending, compressed, current, sizes) = Default::default();
        Self { output: Ok(output), pending, compressed, current, sizes }
    }

    /// Adds the next document's record.
    pub fn push(&mut self, record: &[u8]) {
        varint::write_varint(&mut self.pending, record.len() as u64);
        self.append(record);
        self.end_record();
    }

    /// Adds the record that consists of `entries`.
    pub fn push_entries(&mut self, entries: &[Entry<'_>]) {
        // The headers are first written only to measure them.
        let start = self.pending.len();
        let text_size: usize =
            entries.iter().map(|e| e.write_header(&mut self.pending).len()).sum();
        let record_size = self.pending.len() - start + text_size;
        self.pending.truncate(start);
        varint::write_varint(&mut self.pending, record_size as u64);
        for entry in entries {
            let text = entry.write_header(&mut self.pending);
            self.append(text);
        }
        self.end_record();
    }

    fn append(&mut self, mut bytes: &[u8]) {
        while let Some(head) = bytes.split_off(..FRAME_BYTES.saturating_sub(self.pending.len())) {
            self.pending.extend_from_slice(head);
            self.write_frame(false);
        }
        self.pending.extend_from_slice(bytes);
    }

    fn end_record(&mut self) {
        self.current.0 += 1;
        if self.pending.len() >= BLOCK_BYTES || self.current.1 > 0 {
            self.end_block();
        }
    }

    fn end_block(&mut self) {
        self.write_frame(self.current.1 == 0);
        self.sizes.push(mem::take(&mut self.current));
    }

    /// Compresses and writes the pending bytes.
    fn write_frame(&mut self, is_whole_block: bool) {
        let Self { output, pending, compressed, current: (_, block_bytes), .. } = self;
        compressed.resize(get_maximum_output_size(pending.len()).max(compressed.len()), 0);
        let size = compress_into(pending, compressed).expect("the buffer has the maximum size");
        let mut header = Vec::new();
        if !is_whole_block {
            header.extend((*block_bytes == 0).then_some(MULTIPLE_FRAMES));
            varint::write_varint(&mut header, (pending.len().required_space() + size) as u64);
        }
        varint::write_varint(&mut header, pending.len() as u64);
        pending.clear();
        *block_bytes += (header.len() + size) as u64;
        if let Ok(writer) = output
            && let Err(error) =
                writer.write_all(&header).and_then(|()| writer.write_all(&compressed[..size]))
        {
            *output = Err(error);
        }
    }

    /// Ends the last block. Returns the output, and the size of each block in it.
    pub fn finish(mut self) -> io::Result<(W, Vec<BlockSize>)> {
        if self.current.0 > 0 {
            self.end_block();
        }
        Ok((self.output?, self.sizes))
    }
}

/// Decompresses a block.
pub fn decompress(block: &[u8]) -> Option<Vec<u8>> {
    let Some(mut frames) = block.strip_prefix(&[MULTIPLE_FRAMES]) else {
        return decompress_frame(block);
    };
    let mut bytes = Vec::new();
    while !frames.is_empty() {
        bytes.extend(decompress_frame(varint::read_bytes(&mut frames)?)?);
    }
    Some(bytes)
}

fn decompress_frame(mut frame: &[u8]) -> Option<Vec<u8>> {
    let size =
        varint::read_varint_as(&mut frame).filter(|&size| size / MAX_RATIO <= frame.len())?;
    lz4_flex::block::decompress(frame, size).ok()
}

/// The records of a decompressed block.
pub fn records(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || varint::read_bytes(&mut block))
}
