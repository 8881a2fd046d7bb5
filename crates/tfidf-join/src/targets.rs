//! A block of targets in which identical rows are collapsed.
//!
//! Identical rows have the same score for every query, so the filters index one representative of
//! each set of copies: its last row. The other copies are listed only when it is a hit.

use std::hash::BuildHasher;

use tfidf_core::{Error, Result, parallel};

use crate::{Join, block::Block};

/// The number of rows that a thread hashes at a time.
const HASH_CHUNK_ROWS: usize = 1 << 13;

/// A block and its sets of identical rows.
pub struct Targets {
    pub block: Block,
    /// The last row of each set of copies, ascending. Rows without terms are omitted.
    pub representatives: Vec<u32>,
    /// For each row, its next copy. The last copy links to the first.
    next_copies: Vec<u32>,
}

impl Targets {
    pub fn new(block: Block, join: &Join) -> Result<Self> {
        let get_content = |row: u32| {
            let row = row as usize;
            let cells: &[u8] = bytemuck::cast_slice(block.get_cells(row));
            (cells, block.get_factor(row).to_bits(), block.get_key(row))
        };
        let hasher = foldhash::fast::RandomState::default();
        let hash_chunk = |_: &mut (), start: usize| {
            join.cancellation.check()?;
            let rows = start as u32..block.len().min(start + HASH_CHUNK_ROWS) as u32;
            let pack = |row| hasher.hash_one(get_content(row)) << 32 | u64::from(row);
            Ok::<Vec<u64>, Error>(rows.map(pack).collect())
        };
        let (mut hashed_rows, starts) = (Vec::new(), (0..block.len()).step_by(HASH_CHUNK_ROWS));
        parallel::map_ordered(&mut vec![(); join.threads], starts, hash_chunk, |chunk| {
            hashed_rows.extend(chunk);
            Ok(())
        })?;
        hashed_rows.sort_unstable();

        let mut next_copies: Vec<u32> = (0..block.len() as u32).collect();
        // The last row so far of each distinct content that has the current hash.
        let mut last_rows = Vec::new();
        for run in hashed_rows.chunk_by(|a, b| a >> 32 == b >> 32) {
            last_rows.clear();
            for row in run.iter().map(|&packed| packed as u32) {
                match last_rows.iter_mut().find(|last| get_content(**last) == get_content(row)) {
                    Some(last) => {
                        next_copies.swap(*last as usize, row as usize);
                        *last = row;
                    }
                    None => last_rows.push(row),
                }
            }
        }
        let is_representative = |&row: &u32| {
            next_copies[row as usize] <= row && !block.get_cells(row as usize).is_empty()
        };
        let representatives = (0..block.len() as u32).filter(is_representative).collect();
        Ok(Self { block, representatives, next_copies })
    }

    /// The rows that a representative stands for, ascending. It is the last of them.
    pub fn iter_copies(&self, representative: u32) -> impl Iterator<Item = u32> {
        let get_next = move |row: u32| self.next_copies[row as usize];
        let first = get_next(representative);
        std::iter::successors(Some(first), move |&row| {
            (row != representative).then(|| get_next(row))
        })
    }

    /// The next row that is identical to `row`.
    pub fn get_next_copy(&self, row: usize) -> Option<u32> {
        Some(self.next_copies[row]).filter(|&next| next as usize > row)
    }

    /// Whether no other row of the block is identical to `row`.
    pub fn is_unique(&self, row: usize) -> bool {
        self.next_copies[row] as usize == row
    }
}
