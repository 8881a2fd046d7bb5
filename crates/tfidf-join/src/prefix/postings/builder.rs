//! Builds the posting lists: counts each list, scatters the postings, then sorts and transposes them.

use std::{cmp::Reverse, slice::IterMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*, u8x32};
use tfidf_core::{Result, parallel};

use super::{
    GROUP_LEN, ListHasher, PostingLists, SIGNATURE_BITS, SIGNATURE_BYTES, get_signature_bit,
    quantize_up,
};
use crate::{
    Join,
    block::Cell,
    page_buffer::{PageBuffer, prefetch},
    scorer::Scorer,
    targets::Targets,
};

/// The most threads that scatter postings. Each needs a cursor for every list.
const MAX_PARTITIONS: usize = 4;
/// The number of postings that a thread sorts or transposes at a time.
const CHUNK_POSTINGS: usize = 1 << 16;
/// Under blocking keys, the mean number of cells that are hashed to one list.
const CELLS_PER_HASHED_LIST: usize = 64;

/// A term of a row. See [`PostingGroup`](super::PostingGroup) for the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Posting {
    signature: [u8; SIGNATURE_BYTES],
    suffix_norm: u8,
    base_weight: u8,
    repeat_norm: u8,
    row: [u8; 4],
}

impl PostingLists {
    /// Omits the postings whose suffix norm is below `min_score`.
    pub fn new(scorer: &Scorer, targets: &Targets, min_score: f32, join: &Join) -> Result<Self> {
        let block = &targets.block;
        let hashed_count = block.cells.len() / CELLS_PER_HASHED_LIST;
        let list_count =
            scorer.column_count().max(if block.keys.is_empty() { 0 } else { hashed_count });
        let hasher = ListHasher { list_count };
        let min_square_sum = (f64::from(min_score).powi(2) * (1.0 - 1e-4)).max(f64::MIN_POSITIVE);
        let builder = PostingBuilder { scorer, targets, hasher, min_square_sum, join };
        let partition_len =
            targets.representatives.len().div_ceil(join.threads.min(MAX_PARTITIONS));
        let partitions: Vec<_> = targets.representatives.chunks(partition_len.max(1)).collect();

        let mut counts = Vec::new();
        let count_postings = |_: &mut (), rows: &&[u32]| builder.count_postings(rows);
        parallel::map_ordered(
            &mut vec![(); join.threads],
            partitions.iter(),
            count_postings,
            |partition_counts| {
                counts.push(partition_counts);
                Ok(())
            },
        )?;
        let mut offsets = vec![0; list_count + 1];
        for list in 0..list_count {
            offsets[list + 1] =
                offsets[list] + counts.iter().map(|counts| counts[list] as usize).sum::<usize>();
        }
        let mut groups = PageBuffer::new(offsets[list_count].div_ceil(GROUP_LEN))?;
        let postings: &mut [Posting] = bytemuck::cast_slice_mut(&mut groups);

        let mut cursors: Vec<_> =
            partitions.iter().map(|_| Vec::with_capacity(list_count)).collect();
        let mut remaining = &mut *postings;
        for list in 0..list_count {
            for (cursors, counts) in cursors.iter_mut().zip(&counts) {
                cursors.push(
                    remaining.split_off_mut(..counts[list] as usize).unwrap_or_default().iter_mut(),
                );
            }
        }
        run_jobs(join, partitions.into_iter().zip(cursors), |(rows, mut cursors)| {
            builder.scatter_postings(rows, &mut cursors)
        })?;
        sort_lists(postings, &offsets, join)?;
        run_jobs(join, postings.chunks_mut(CHUNK_POSTINGS), |chunk| {
            dispatch!(Level::new(), simd => transpose_groups(simd, bytemuck::cast_slice_mut(chunk)));
            Ok(())
        })?;
        Ok(Self { hasher, offsets, groups })
    }
}

fn run_jobs<J>(
    join: &Join,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> Result<()> + Sync,
) -> Result<()> {
    let run_job = |_: &mut (), job| join.cancellation.check().and_then(|()| work(job));
    parallel::map_ordered(&mut vec![(); join.threads], jobs, run_job, Ok)
}

/// Turns rows into postings.
struct PostingBuilder<'a> {
    scorer: &'a Scorer,
    targets: &'a Targets,
    hasher: ListHasher,
    /// The lowest squared suffix norm of a posting.
    min_square_sum: f64,
    join: &'a Join,
}

impl PostingBuilder<'_> {
    /// The number of postings that `rows` add to each list.
    fn count_postings(&self, rows: &[u32]) -> Result<Vec<u32>> {
        let mut counts = vec![0; self.hasher.list_count];
        self.for_each_row(rows, |row| {
            let key = self.targets.block.get_key(row as usize);
            for cell in &self.targets.block.get_cells(row as usize)[..self.count_indexed_cells(row)]
            {
                counts[self.hasher.get_list(cell.column, key)] += 1;
            }
        })?;
        Ok(counts)
    }

    fn scatter_postings(&self, rows: &[u32], cursors: &mut [IterMut<'_, Posting>]) -> Result<()> {
        let mut store_posting = |list: usize, posting| {
            let cursor = &mut cursors[list];
            // Stores retire in order, so the next cache line of each list is loaded in advance.
            prefetch(cursor.as_slice(), 64 / size_of::<Posting>(), 1);
            if let Some(slot) = cursor.next() {
                *slot = posting;
            }
        };
        self.for_each_row(rows, |row| self.for_each_posting(row, &mut store_posting))
    }

    #[inline(always)]
    fn for_each_row(&self, rows: &[u32], mut visit: impl FnMut(u32)) -> Result<()> {
        for chunk in rows.chunks(1024) {
            self.join.cancellation.check()?;
            chunk.iter().copied().for_each(&mut visit);
        }
        Ok(())
    }

    /// The number of a row's cells whose suffix reaches `min_square_sum`. They are its first.
    /// The arithmetic is that of [`for_each_posting`](Self::for_each_posting), to the bit.
    #[inline(always)]
    fn count_indexed_cells(&self, row: u32) -> usize {
        let block = &self.targets.block;
        let (factor, mut suffix_sum) = (block.get_factor(row as usize), 0.0);
        let is_indexed = |&cell: &Cell| {
            let weight = self.scorer.get_idf(cell.column) * factor * self.scorer.get_tf(cell);
            suffix_sum += f64::from(weight).powi(2);
            suffix_sum >= self.min_square_sum
        };
        block.get_cells(row as usize).iter().rposition(is_indexed).map_or(0, |index| index + 1)
    }

    #[inline(always)]
    fn for_each_posting(&self, row: u32, mut visit: impl FnMut(usize, Posting)) {
        let (scorer, block) = (self.scorer, &self.targets.block);
        let (factor, key) = (block.get_factor(row as usize), block.get_key(row as usize));
        let (mut suffix_sum, mut repeat_sum, mut signature) = (0.0, 0.0, 0u128);
        for &cell in block.get_cells(row as usize).iter().rev() {
            let base_weight = scorer.get_idf(cell.column) * factor;
            let weight = base_weight * scorer.get_tf(cell);
            repeat_sum += f64::from(weight - base_weight).powi(2);
            suffix_sum += f64::from(weight).powi(2);
            if suffix_sum >= self.min_square_sum {
                let values = [(suffix_sum as f32).sqrt(), base_weight, (repeat_sum as f32).sqrt()];
                let [suffix_norm, base_weight, repeat_norm] =
                    values.map(|value| u128::from(quantize_up(value)));
                let fields =
                    suffix_norm | base_weight << 8 | repeat_norm << 16 | u128::from(row) << 24;
                let bytes = (signature | fields << SIGNATURE_BITS).to_le_bytes();
                visit(self.hasher.get_list(cell.column, key), bytemuck::cast(bytes));
            }
            signature |= 1 << get_signature_bit(cell.column);
        }
    }
}

/// Sorts each list by descending suffix norm.
fn sort_lists(mut postings: &mut [Posting], mut offsets: &[usize], join: &Join) -> Result<()> {
    let chunks = std::iter::from_fn(|| {
        let (&start, ends) = offsets.split_first().filter(|(_, ends)| !ends.is_empty())?;
        let list_count = ends.partition_point(|&end| end - start <= CHUNK_POSTINGS).max(1);
        let chunk_offsets = &offsets[..=list_count];
        offsets = &offsets[list_count..];
        Some((postings.split_off_mut(..offsets[0] - start)?, chunk_offsets))
    });
    run_jobs(join, chunks, |(chunk, offsets)| {
        let mut buffer = Vec::new();
        for bounds in offsets.windows(2) {
            sort_list(&mut chunk[bounds[0] - offsets[0]..bounds[1] - offsets[0]], &mut buffer);
        }
        Ok(())
    })
}

/// A counting sort, unless the list is short.
fn sort_list(list: &mut [Posting], buffer: &mut Vec<Posting>) {
    if list.len() <= GROUP_LEN {
        return list.sort_by_key(|posting| Reverse(posting.suffix_norm));
    }
    let mut positions = [0; 256];
    list.iter().for_each(|posting| positions[usize::from(posting.suffix_norm)] += 1);
    let mut total = 0;
    positions.iter_mut().rev().for_each(|position| (*position, total) = (total, total + *position));
    buffer.clear();
    buffer.extend_from_slice(list);
    for posting in buffer {
        let position = &mut positions[usize::from(posting.suffix_norm)];
        list[*position] = *posting;
        *position += 1;
    }
}

/// Turns every 32 [`Posting`]s into a posting group. Each round of deinterleaving moves the
/// lowest bit of a byte's index to the top, and four bits number the bytes of a posting.
#[inline(always)]
fn transpose_groups<S: Simd>(simd: S, groups: &mut [[[u8; GROUP_LEN]; 16]]) {
    for group in groups {
        for _ in 0..4 {
            let input = *group;
            for index in 0..8 {
                let low = u8x32::load_array(simd, input[2 * index]);
                let (even, odd) = low.deinterleave(u8x32::load_array(simd, input[2 * index + 1]));
                (group[index], group[8 + index]) = (even.to_array(), odd.to_array());
            }
        }
    }
}
