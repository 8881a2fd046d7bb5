//! Sources of rows, and their division into blocks that fit the memory budget.

use std::ops::Range;

use tfidf_core::Result;

use crate::block::Block;

/// The memory of a cell: in a block of queries, in a block of targets, and in a filter.
const CELL_BYTES: usize = 32;
/// The memory of a row apart from its terms, in cells.
const ROW_CELLS: usize = 3;

/// The size of the largest block. A single row may exceed it.
#[derive(Clone, Copy)]
pub struct BlockLimits {
    pub max_cells: usize,
    pub max_rows: usize,
}

impl BlockLimits {
    /// For one pass over the rows.
    pub const STREAMING: Self = Self { max_cells: 4 << 20, max_rows: usize::MAX };

    /// The limits under which a join takes `memory` bytes.
    pub fn from_memory(memory: usize) -> Self {
        Self { max_cells: (memory / CELL_BYTES).min(u32::MAX as usize), max_rows: usize::MAX }
    }
}

/// The rows on one side of a join.
pub trait RowSource: Sync {
    /// Divides the rows into ranges within `limits`.
    fn partition(&self, limits: BlockLimits) -> Result<Vec<Range<u32>>>;

    /// Reads one range of [`partition`](Self::partition).
    fn read_block(&self, range: &Range<u32>) -> Result<Block>;
}

/// Some rows of a block.
pub struct BlockRows<'a> {
    block: &'a Block,
    rows: Vec<usize>,
}

impl<'a> BlockRows<'a> {
    /// Selects the rows whose ids satisfy `predicate`.
    pub fn new(block: &'a Block, predicate: impl Fn(u32) -> bool) -> Self {
        Self { block, rows: (0..block.len()).filter(|&row| predicate(block.ids[row])).collect() }
    }
}

/// Ranges are positions in `rows`.
impl RowSource for BlockRows<'_> {
    fn partition(&self, limits: BlockLimits) -> Result<Vec<Range<u32>>> {
        let mut partitioner = Partitioner::new(limits);
        for (position, &row) in (0..).zip(&self.rows) {
            partitioner.add_row(position, self.block.get_cells(row).len());
        }
        Ok(partitioner.ranges)
    }

    fn read_block(&self, range: &Range<u32>) -> Result<Block> {
        let (source, rows) = (self.block, &self.rows[range.start as usize..range.end as usize]);
        let ids = rows.iter().map(|&row| source.ids[row]).collect();
        let mut block = Block::new(ids, rows.iter().map(|&row| source.rows[row].len))?;
        block.keys.extend(rows.iter().filter_map(|&row| source.keys.get(row)));
        for (copy, &row) in block.rows.iter_mut().zip(rows) {
            copy.factor = source.get_factor(row);
            block.cells[copy.start..][..copy.len as usize].copy_from_slice(source.get_cells(row));
        }
        Ok(block)
    }
}

/// Collects rows into ranges within some limits.
pub struct Partitioner {
    limits: BlockLimits,
    cell_count: usize,
    row_count: usize,
    pub ranges: Vec<Range<u32>>,
}

impl Partitioner {
    pub fn new(limits: BlockLimits) -> Self {
        Self { limits, cell_count: 0, row_count: 0, ranges: Vec::new() }
    }

    /// Adds a row of at most `term_count` terms. Rows must ascend.
    pub fn add_row(&mut self, row: u32, term_count: usize) {
        let size = term_count + ROW_CELLS;
        (self.cell_count, self.row_count) = (self.cell_count + size, self.row_count + 1);
        let fits =
            self.cell_count <= self.limits.max_cells && self.row_count <= self.limits.max_rows;
        match self.ranges.last_mut() {
            Some(last) if fits => last.end = row + 1,
            _ => {
                self.ranges.push(row..row + 1);
                (self.cell_count, self.row_count) = (size, 1);
            }
        }
    }
}
