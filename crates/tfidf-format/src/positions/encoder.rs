//! Groups a term's positions into blocks, and writes the tables that locate them.

use fearless_simd::{Level, dispatch};

use super::{BLOCK_POSTINGS, RANK_INTERVAL, block::encode_block};
use crate::column::Column;

/// Encodes the positions of one term after another.
#[derive(Default)]
pub struct PositionEncoder {
    /// The marked positions of the unfinished block.
    pending: Vec<u32>,
    pending_postings: usize,
    block_ends: Vec<u64>,
    blocks: Vec<u8>,
}

impl PositionEncoder {
    /// Adds the [marked](super::mark_position) positions at the start of `marked`, up to the first one
    /// that would start more than `posting_limit` postings. Subtracts the postings that it started
    /// from the limit, and returns the remaining positions.
    pub fn extend<'a>(&mut self, mut marked: &'a [u32], posting_limit: &mut usize) -> &'a [u32] {
        loop {
            let capacity = (BLOCK_POSTINGS - self.pending_postings).min(*posting_limit);
            let (length, started) = measure_postings(marked, capacity);
            self.pending.extend_from_slice(&marked[..length]);
            self.pending_postings += started;
            *posting_limit -= started;
            marked = &marked[length..];
            if marked.is_empty() || *posting_limit == 0 {
                return marked;
            }
            encode_block(&self.pending, &mut self.blocks);
            self.block_ends.push(self.blocks.len() as u64);
            self.pending.clear();
            self.pending_postings = 0;
        }
    }

    /// Appends the term's positions to `out`, and starts another term. `column` is the term's.
    pub fn finish(&mut self, column: Option<Column<'_>>, document_count: u32, out: &mut Vec<u8>) {
        if let Some(column) = column {
            write_rank_table(column, document_count, out);
        }
        if let Some(last_end) = self.block_ends.last() {
            let offset_bytes = last_end.ilog2() as usize / 8 + 1;
            out.push(offset_bytes as u8);
            for end in self.block_ends.drain(..) {
                out.extend_from_slice(&end.to_le_bytes()[..offset_bytes]);
            }
            out.append(&mut self.blocks);
        }
        encode_block(&self.pending, out);
        self.pending.clear();
        self.pending_postings = 0;
    }
}

/// The length of the longest prefix of `marked` that starts at most `limit` postings, and how many
/// it starts.
#[inline]
fn measure_postings(marked: &[u32], limit: usize) -> (usize, usize) {
    let (mut length, mut started) = (0, 0);
    for chunk in marked.as_chunks::<16>().0 {
        let starts = chunk.iter().map(|position| position & 1).sum::<u32>() as usize;
        if started + starts > limit {
            break;
        }
        (length, started) = (length + 16, started + starts);
    }
    for position in &marked[length..] {
        let with_position = started + (position & 1) as usize;
        if with_position > limit {
            break;
        }
        (length, started) = (length + 1, with_position);
    }
    (length, started)
}

/// For the middle document of each [`RANK_INTERVAL`], writes how many postings precede it.
fn write_rank_table(column: Column<'_>, document_count: u32, out: &mut Vec<u8>) {
    dispatch!(Level::new(), simd => {
        let mut rank = 0;
        for first in (0..document_count).step_by(RANK_INTERVAL as usize) {
            let [low, high] = column.read_presence(simd, first);
            out.extend((rank + low.count_ones()).to_le_bytes());
            rank += low.count_ones() + high.count_ones();
        }
    });
}
