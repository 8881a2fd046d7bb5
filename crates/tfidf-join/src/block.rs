//! Blocks of rows: the unit in which a join reads indexes and tables.

use bytemuck::{Pod, Zeroable};
use tfidf_core::Result;

use crate::page_buffer::{PageBuffer, prefetch};

/// The most cells of a row that are prefetched.
const PREFETCH_CELLS: usize = 96;
/// How many rows ahead they are prefetched.
const PREFETCH_ROWS: usize = 8;

/// A term of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub column: u32,
    pub count: u32,
}

/// The length of a document with these terms.
pub fn sum_counts(cells: &[Cell]) -> u64 {
    cells.iter().map(|cell| u64::from(cell.count)).sum()
}

/// The location of a row's cells in its block, and its factor.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    pub start: usize,
    pub len: u32,
    /// See [`Weighting::factor`](tfidf_weight::Weighting::factor).
    pub factor: f32,
}

/// Consecutive rows of a source, numbered from 0.
pub struct Block {
    /// Each row's number in its source, ascending.
    pub ids: Vec<u32>,
    /// Each row's blocking key, or empty. Only rows with equal keys can pair.
    pub keys: Vec<u32>,
    pub rows: PageBuffer<Row>,
    /// The terms of each row by ascending column, possibly with gaps between rows.
    pub cells: PageBuffer<Cell>,
}

/// Consecutive rows of a block that one thread fills.
pub struct BlockSlice<'a> {
    pub ids: &'a [u32],
    /// Each row starts with `len` equal to its capacity.
    pub rows: &'a mut [Row],
    /// The block's cells from `rows[0].start` on.
    pub cells: &'a mut [Cell],
}

impl Block {
    /// Allocates a row for each id, with its capacity in cells.
    pub fn new(ids: Vec<u32>, capacities: impl Iterator<Item = u32>) -> Result<Self> {
        let (mut rows, mut cell_count) = (PageBuffer::new(ids.len())?, 0);
        for (row, len) in rows.iter_mut().zip(capacities) {
            *row = Row { start: cell_count, len, factor: 0.0 };
            cell_count += len as usize;
        }
        Ok(Self { ids, keys: Vec::new(), rows, cells: PageBuffer::new(cell_count)? })
    }

    /// Splits a new block into slices. `get_len` gives the number of rows in the next slice, from
    /// the ids of the remaining rows.
    pub fn split_mut(
        &mut self,
        get_len: impl Fn(&[u32]) -> usize + Send,
    ) -> impl Iterator<Item = BlockSlice<'_>> + Send {
        let (mut ids, mut rows, mut cells) = (&self.ids[..], &mut *self.rows, &mut *self.cells);
        std::iter::from_fn(move || {
            let len = (!ids.is_empty()).then(|| get_len(ids).clamp(1, ids.len()))?;
            let rows = rows.split_off_mut(..len)?;
            let cell_count = rows[len - 1].start + rows[len - 1].len as usize - rows[0].start;
            Some(BlockSlice {
                ids: ids.split_off(..len)?,
                rows,
                cells: cells.split_off_mut(..cell_count)?,
            })
        })
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline(always)]
    pub fn get_cells(&self, row: usize) -> &[Cell] {
        let Row { start, len, .. } = self.rows[row];
        &self.cells[start..start + len as usize]
    }

    #[inline(always)]
    pub fn get_factor(&self, row: usize) -> f32 {
        self.rows[row].factor
    }

    #[inline(always)]
    pub fn get_key(&self, row: usize) -> u32 {
        self.keys.get(row).copied().unwrap_or_default()
    }

    /// Yields `rows`, and loads the cells of each before its turn, so that cache misses overlap.
    #[inline(always)]
    pub fn iter_prefetched<'a>(&'a self, rows: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
        let (locations, cells): (&[Row], &[Cell]) = (&self.rows, &self.cells);
        let prefetch_location = move |&row: &u32| prefetch(locations, row as usize, 1);
        let prefetch_cells = move |&row: &u32| {
            let Row { start, len, .. } = locations[row as usize];
            prefetch(cells, start, PREFETCH_CELLS.min((len as usize).next_multiple_of(32)));
        };
        rows.iter().take(2 * PREFETCH_ROWS).for_each(prefetch_location);
        rows.iter().take(PREFETCH_ROWS).for_each(prefetch_cells);
        rows.iter().enumerate().map(move |(index, &row)| {
            rows.get(index + 2 * PREFETCH_ROWS).into_iter().for_each(prefetch_location);
            rows.get(index + PREFETCH_ROWS).into_iter().for_each(prefetch_cells);
            row
        })
    }
}
