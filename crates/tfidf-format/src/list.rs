//! A posting list: [blocks](crate::block), behind a skip table if there is more than one.
//!
//! ```text
//! u32 last document of each block but the last | u32 end of each block but the last | blocks
//! ```

use std::ops::Range;

use crate::{
    block::{BLOCK, Block, NO_MORE_DOCS},
    prefetch,
};

/// Encodes one list after another, from postings pushed in document order.
#[derive(Default)]
pub struct ListEncoder {
    pending: Block,
    /// The smallest document that the pending block can contain.
    pending_first_doc: u32,
    block_last_docs: Vec<u8>,
    block_end_offsets: Vec<u8>,
    blocks: Vec<u8>,
}

impl ListEncoder {
    /// Adds a posting, with a count of at least 1, after all the earlier ones.
    #[inline]
    pub fn push(&mut self, doc: u32, count: u32) {
        self.extend([(doc, count)]);
    }

    /// Pushes `(document, count)` pairs, and returns how many.
    #[inline]
    pub fn extend(&mut self, postings: impl IntoIterator<Item = (u32, u32)>) -> usize {
        let (mut len, mut pushed) = (self.pending.len, 0);
        for (doc, count) in postings {
            if len >= BLOCK {
                self.end_block();
                len = 0;
            }
            (self.pending.docs[len], self.pending.counts[len]) = (doc, count);
            (len, pushed) = (len + 1, pushed + 1);
        }
        self.pending.len = len;
        pushed
    }

    fn end_block(&mut self) {
        self.pending.len = BLOCK;
        self.pending.encode(self.pending_first_doc, &mut self.blocks);
        let last = self.pending.docs[BLOCK - 1];
        self.block_last_docs.extend(last.to_le_bytes());
        self.block_end_offsets.extend((self.blocks.len() as u32).to_le_bytes());
        self.pending_first_doc = last + 1;
    }

    /// The number of postings pushed.
    pub fn count(&self) -> u32 {
        (self.block_last_docs.len() / 4 * BLOCK + self.pending.len) as u32
    }

    /// Appends the list to `out`, and starts another.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if !self.block_last_docs.is_empty() {
            for part in [&mut self.block_last_docs, &mut self.block_end_offsets, &mut self.blocks] {
                out.append(part);
            }
        }
        self.pending.encode(self.pending_first_doc, out);
        (self.pending_first_doc, self.pending.len) = (0, 0);
    }
}

/// An encoded list.
#[derive(Clone, Copy, Default)]
pub struct PostingList<'a> {
    count: u32,
    document_count: u32,
    block_last_docs: &'a [[u8; 4]],
    block_end_offsets: &'a [[u8; 4]],
    blocks: &'a [u8],
    is_format_1: bool,
}

impl<'a> PostingList<'a> {
    /// A list of `count` postings in a segment of `document_count`. `bytes` include the padding.
    #[inline]
    pub fn new(mut bytes: &'a [u8], count: u32, document_count: u32) -> Option<Self> {
        let skip_count = (count as usize).saturating_sub(1) / BLOCK;
        let (block_last_docs, block_end_offsets) =
            bytes.split_off(..skip_count * 8)?.as_chunks().0.split_at(skip_count);
        let (blocks, is_format_1) = (bytes, false);
        Some(Self {
            count,
            document_count,
            block_last_docs,
            block_end_offsets,
            blocks,
            is_format_1,
        })
    }

    /// Sets the version of the file that contains the list, which determines its blocks' encoding.
    #[inline]
    pub fn set_format_version(&mut self, version: u32) {
        self.is_format_1 = version == 1;
    }

    /// The number of postings.
    #[inline]
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The number of blocks.
    #[inline]
    pub fn block_count(&self) -> usize {
        (self.count as usize).div_ceil(BLOCK)
    }

    /// The last document that the block `index` can contain: [`NO_MORE_DOCS`] for the last block.
    #[inline]
    pub fn get_last_doc(&self, index: usize) -> u32 {
        self.block_last_docs.get(index).map_or(NO_MORE_DOCS, |last| u32::from_le_bytes(*last))
    }

    /// The first block at or after `from` that can contain `doc`.
    #[inline]
    pub fn find(&self, from: usize, doc: u32) -> usize {
        let is_before = |last: &[u8; 4]| u32::from_le_bytes(*last) < doc;
        let remaining = self.block_last_docs.get(from..).unwrap_or_default();
        // Most skips are short, and a fixed count of the nearest entries takes no branch.
        let near =
            remaining.first_chunk::<8>().map(|near| near.iter().filter(|l| is_before(l)).count());
        from + near.filter(|&near| near < 8).unwrap_or_else(|| remaining.partition_point(is_before))
    }

    /// Prefetches the first bytes of the block `index`, which cover a typical block.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        let end_of_previous = self.block_end_offsets.get(index.wrapping_sub(1));
        prefetch(
            self.blocks,
            end_of_previous.map_or(0, |end| u32::from_le_bytes(*end) as usize),
            192,
        );
    }

    /// Decodes the block `index`. Returns the documents that it covers, which are those for which
    /// [`find`](Self::find) gives `index`, or `None` if it is malformed.
    #[inline(always)]
    pub fn decode(&self, index: usize, block: &mut Block) -> Option<Range<u32>> {
        let (first, start) = match index.checked_sub(1) {
            Some(previous) => {
                (self.get_last_doc(previous).checked_add(1)?, self.block_end_offsets.get(previous)?)
            }
            None => (0, &[0; 4]),
        };
        let len = (self.count as usize).checked_sub(index * BLOCK + 1)?.min(BLOCK - 1) + 1;
        let bytes = self.blocks.get(u32::from_le_bytes(*start) as usize..)?;
        prefetch(bytes, 64, 320);
        if self.is_format_1 {
            block.decode_format_1(bytes, len, first, self.document_count)?;
        } else {
            block.decode(bytes, len, first, self.document_count)?;
        }
        let last = self.get_last_doc(index);
        let matches_skip_table =
            index == self.block_last_docs.len() || block.docs[BLOCK - 1] == last;
        (matches_skip_table && first < self.document_count).then(|| first..last + 1)
    }
}
