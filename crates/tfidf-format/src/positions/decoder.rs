//! Finds and decodes the positions of a batch of postings.

use std::{hint::select_unpredictable, ops::Range};

use fearless_simd::{Level, Simd, dispatch};

use super::{block::*, *};
use crate::{column::Column, prefetch};

/// The decoder extracts positions in groups of this many, which avoids most unpredictable branches.
const GROUP: usize = 4;
/// With this many requested postings in each block on average, whole blocks are listed.
const MIN_DENSE_RANKS: usize = 4;

/// The positions of several documents.
#[derive(Default)]
pub struct PositionLists {
    /// The concatenated lists, then unused values.
    positions: Vec<u32>,
    /// Each list's range in `positions`.
    ranges: Vec<Range<usize>>,
    /// Scratch memory: the bytes of each posting's block, and where in those its positions are.
    block_ranges: Vec<Range<usize>>,
    postings: Vec<PackedPositions>,
}

impl PositionLists {
    /// The ascending positions of the document at `index` of the batch.
    #[inline]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.positions[self.ranges[index].clone()]
    }

    /// The positions of each document of the batch.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.ranges.iter().map(|range| &self.positions[range.clone()])
    }

    /// Removes the empty lists, and their documents from the batch `docs`.
    pub fn remove_empty(&mut self, docs: &mut Vec<u32>) {
        let (ranges, mut kept_count) = (&mut self.ranges[..docs.len()], 0);
        for index in 0..ranges.len() {
            (docs[kept_count], ranges[kept_count]) = (docs[index], ranges[index].clone());
            kept_count += usize::from(!ranges[index].is_empty());
        }
        docs.truncate(kept_count);
        self.ranges.truncate(kept_count);
    }
}

/// The encoded positions of one term.
#[derive(Clone, Copy)]
pub struct TermPositions<'a> {
    df: u32,
    rank_table: &'a [[u8; 4]],
    offset_bytes: usize,
    /// The end of each block but the last, and whatever follows.
    block_ends: &'a [u8],
    /// The blocks, then [`PADDING`] bytes.
    blocks: &'a [u8],
}

impl<'a> TermPositions<'a> {
    /// Reads the header. `bytes` end with exactly [`PADDING`] bytes that are not the term's.
    /// `column_documents` is the segment's document count if the postings are a column, else 0.
    pub fn parse(mut bytes: &'a [u8], df: u32, column_documents: u32) -> Option<Self> {
        let rank_count = column_documents.div_ceil(RANK_INTERVAL) as usize;
        let rank_table = bytes.split_off(..rank_count * 4)?.as_chunks().0;
        let end_count = (df as usize).checked_sub(1)? / BLOCK_POSTINGS;
        let offset_bytes = if end_count > 0 { *bytes.split_off_first()? as usize } else { 1 };
        let blocks = bytes.get(end_count * offset_bytes..)?;
        let is_valid = (1..=8).contains(&offset_bytes) && blocks.len() > PADDING;
        is_valid.then_some(Self { df, rank_table, offset_bytes, block_ends: bytes, blocks })
    }

    /// Finds the rank of each of `docs` among the postings of the term's `column`, or [`NO_RANK`].
    pub fn rank_in_column(&self, column: Column<'_>, docs: &[u32], ranks: &mut [u32]) {
        dispatch!(Level::new(), simd => {
            for (&doc, output) in docs.iter().zip(ranks) {
                let Some(middle) = self.rank_table.get((doc / RANK_INTERVAL) as usize) else {
                    *output = NO_RANK;
                    continue;
                };
                let [low, high] = column.read_presence(simd, doc - doc % RANK_INTERVAL);
                let from_doc = (u128::from(high) << 64 | u128::from(low)) >> (doc % RANK_INTERVAL);
                let end_rank = u32::from_le_bytes(*middle).wrapping_add(high.count_ones());
                let rank = end_rank.wrapping_sub(from_doc.count_ones());
                *output = if from_doc & 1 == 1 { rank } else { NO_RANK };
            }
        });
    }

    /// Replaces `lists` with the positions of the postings of these `ranks`; [`NO_RANK`] has none.
    /// Returns `None` if the bytes are malformed.
    pub fn decode(&self, ranks: &[u32], lists: &mut PositionLists) -> Option<()> {
        self.locate_postings(ranks, lists)?;
        let PositionLists { positions, ranges, postings, .. } = lists;
        let length: usize = postings.iter().map(|posting| posting.count).sum();
        positions.resize(positions.len().max(length + GROUP), 0);
        ranges.resize(ranks.len(), 0..0);
        dispatch!(Level::new(), _ => self.extract_positions(postings, ranges, positions))
    }

    /// Empties each of `lists` that has no position `p` such that the posting of the corresponding
    /// rank has `p + distance`. In the others, it replaces each position that fails with one that
    /// fails every later call. Returns `None` if the bytes are malformed.
    pub fn intersect(&self, ranks: &[u32], distance: i32, lists: &mut PositionLists) -> Option<()> {
        self.locate_postings(ranks, lists)?;
        let (positions, blocks) = (&mut lists.positions[..], self.blocks);
        dispatch!(Level::new(), _ => {
            for (range, posting) in lists.ranges.iter_mut().zip(&lists.postings) {
                let mut has_match = false;
                for position in &mut positions[range.clone()] {
                    let expected = u64::from(*position).wrapping_add_signed(distance.into());
                    let is_match = posting.contains(blocks, expected)?;
                    *position = select_unpredictable(is_match, *position, u32::MAX);
                    has_match |= is_match;
                }
                range.end = select_unpredictable(has_match, range.end, range.start);
            }
            Some(())
        })
    }

    /// Fills `lists.postings`.
    fn locate_postings(&self, ranks: &[u32], lists: &mut PositionLists) -> Option<()> {
        let PositionLists { block_ranges, postings, .. } = lists;
        postings.resize(ranks.len(), PackedPositions::default());
        let get_block = |rank: &u32| rank / BLOCK_POSTINGS as u32;
        let neighbours = ranks.iter().zip(ranks.get(1..).unwrap_or_default());
        let block_count = 1 + neighbours.filter(|(a, b)| get_block(a) != get_block(b)).count();
        dispatch!(Level::new(), simd => if ranks.len() >= block_count * MIN_DENSE_RANKS {
            self.locate_dense(simd, ranks, postings)
        } else {
            self.locate_sparse(ranks, block_ranges, postings)
        })
    }

    /// Lists all the postings of each block that `ranks` enter.
    #[inline(always)]
    fn locate_dense<S: Simd>(
        &self,
        simd: S,
        ranks: &[u32],
        postings: &mut [PackedPositions],
    ) -> Option<()> {
        let (mut starts, mut index) = ([0; 2 * BLOCK_POSTINGS], 0);
        while let Some(&rank) = ranks.get(index) {
            if rank == NO_RANK {
                postings[index] = PackedPositions::default();
                index += 1;
                continue;
            }
            let range = self.locate_block(rank)?;
            prefetch(self.blocks, range.end + range.len(), 256);
            let block = PositionBlock::parse(self.blocks, range)?;
            let posting_count = block.list_starts(simd, &mut starts)?;
            let first_rank = rank - rank % BLOCK_POSTINGS as u32;
            let first_index = index;
            for (rank, posting) in ranks[index..].iter().zip(&mut postings[index..]) {
                let slot = rank.wrapping_sub(first_rank) as usize;
                if slot >= posting_count {
                    break;
                }
                *posting = block.slice(starts[slot] as usize..starts[slot + 1] as usize);
                index += 1;
            }
            (index > first_index).then_some(())?;
        }
        Some(())
    }

    /// Selects each posting in its block. In each pass the postings are independent, so their
    /// latencies and cache misses overlap.
    #[inline(always)]
    fn locate_sparse(
        &self,
        ranks: &[u32],
        block_ranges: &mut Vec<Range<usize>>,
        postings: &mut [PackedPositions],
    ) -> Option<()> {
        block_ranges.resize(ranks.len(), 0..0);
        for &rank in ranks {
            prefetch(self.block_ends, rank as usize / BLOCK_POSTINGS * self.offset_bytes, 1);
        }
        for (&rank, range) in ranks.iter().zip(&mut *block_ranges) {
            *range = if rank == NO_RANK { 0..0 } else { self.locate_block(rank)? };
            prefetch(self.blocks, range.start, 1);
            prefetch(self.blocks, range.start + 31, 1);
        }
        for ((&rank, range), posting) in ranks.iter().zip(&*block_ranges).zip(postings) {
            *posting = match rank {
                NO_RANK => PackedPositions::default(),
                _ => PositionBlock::parse(self.blocks, range.clone())?
                    .find_posting(rank % BLOCK_POSTINGS as u32)?,
            };
            prefetch(self.blocks, posting.bit / 8, 1);
        }
        Some(())
    }

    #[inline(always)]
    fn extract_positions(
        &self,
        postings: &[PackedPositions],
        ranges: &mut [Range<usize>],
        positions: &mut [u32],
    ) -> Option<()> {
        let mut end = 0;
        for (range, &PackedPositions { mut bit, count, width }) in ranges.iter_mut().zip(postings) {
            let (mut index, mask) = (end, (1 << width) - 1);
            end += count;
            *range = index..end;
            while index < end {
                let group = if width * GROUP <= LOAD_BITS {
                    let bits = load_bits(self.blocks, bit)?;
                    std::array::from_fn(|i| (bits >> (i * width)) as u32 & mask)
                } else {
                    let load = |i| load_bits(self.blocks, bit + i * width).unwrap_or(0);
                    std::array::from_fn(|i| load(i) as u32 & mask)
                };
                *positions.get_mut(index..)?.first_chunk_mut::<GROUP>()? = group;
                (index, bit) = (index + GROUP, bit + GROUP * width);
            }
        }
        Some(())
    }

    /// Replaces `marked` with the [marked](mark_position) positions of the block at `index`.
    pub fn decode_block(&self, index: usize, marked: &mut Vec<u32>) -> Option<()> {
        let first_rank = index * BLOCK_POSTINGS;
        let block = PositionBlock::parse(self.blocks, self.locate_block(first_rank as u32)?)?;
        marked.clear();
        let (positions, mut posting_count) = (block.slice(0..block.position_count), 0);
        for index in 0..positions.count {
            let is_first = block.starts_posting(index);
            marked.push(mark_position(positions.get(self.blocks, index)?, is_first));
            posting_count += usize::from(is_first);
        }
        let expected_count = BLOCK_POSTINGS.min(self.df as usize - first_rank);
        (posting_count == expected_count && marked[0] & 1 == 1).then_some(())
    }

    /// The range in `blocks` of the block that contains the posting of this rank.
    #[inline(always)]
    fn locate_block(&self, rank: u32) -> Option<Range<usize>> {
        let read_end = |index: usize| {
            let word = load_word(self.block_ends, index * self.offset_bytes)?;
            Some((word & u64::MAX >> (64 - 8 * self.offset_bytes)) as usize)
        };
        let (index, limit) = (rank as usize / BLOCK_POSTINGS, self.blocks.len() - PADDING);
        let is_last = (index + 1) * BLOCK_POSTINGS >= self.df as usize;
        let start = if index == 0 { 0 } else { read_end(index - 1)? };
        let end = if is_last { limit } else { read_end(index)? };
        (rank < self.df && start < end && end <= limit).then_some(start..end)
    }
}
