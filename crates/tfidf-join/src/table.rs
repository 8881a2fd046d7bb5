//! In-memory tables of texts.

use std::{borrow::Cow, sync::Arc};

use tfidf_core::{CancellationToken, Result, parallel};
use tfidf_read::Snapshot;
use tfidf_text::Analyzer;

use crate::{
    StringColumn,
    block::Cell,
    matrix::Matrix,
    ragged::Ragged,
    source::{BlockLimits, RowSource},
};

/// The documents of an index that stores no text.
#[derive(Debug)]
pub(crate) struct IndexedRows {
    pub analyzer: Analyzer,
    /// The term of each column.
    pub terms: Ragged<u8>,
    pub cells: Ragged<Cell>,
}

/// One side of a match: a text for each row, and optionally a block value.
///
/// Rows are identified by their positions, so the caller keeps their ids.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The first rows, if the table comes from an index without stored text.
    pub(crate) indexed: Option<Arc<IndexedRows>>,
    /// The other rows.
    texts: StringColumn,
    /// The block values, up to the last row that has one.
    blocks: StringColumn,
}

impl Table {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a row.
    pub fn push(&mut self, text: &str) {
        self.texts.push(text);
    }

    /// Appends a row that matches only rows with the same `block`. An empty `block` is a missing
    /// value, and matches no row.
    pub fn push_with_block(&mut self, text: &str, block: &str) {
        self.pad_blocks();
        self.blocks.push(&normalize_block(block));
        self.texts.push(text);
    }

    /// Appends the rows of `other` that have a text, with their block values.
    pub fn append(&mut self, other: &Self) {
        if other.has_blocks() {
            self.pad_blocks();
            let rows = other.indexed_count()..other.blocks.len();
            rows.filter_map(|row| other.blocks.get(row)).for_each(|block| self.blocks.push(block));
        }
        self.texts.append(&other.texts);
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.indexed_count() + self.texts.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The text of a row. The rows of an index without stored text have none.
    #[inline]
    pub fn get_text(&self, row: usize) -> Option<&str> {
        self.texts.get(row.checked_sub(self.indexed_count())?)
    }

    /// The block value of a row, unless it is missing.
    pub(crate) fn get_block(&self, row: usize) -> Option<&str> {
        self.blocks.get(row).filter(|block| !block.is_empty())
    }

    pub(crate) fn has_blocks(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let indexed =
            self.indexed.iter().map(|rows| rows.terms.heap_bytes() + rows.cells.heap_bytes());
        indexed.sum::<usize>() + self.texts.heap_bytes() + self.blocks.heap_bytes()
    }

    /// Gives the last rows a missing block value, if they have none.
    fn pad_blocks(&mut self) {
        while self.blocks.len() < self.len() {
            self.blocks.push("");
        }
    }

    fn indexed_count(&self) -> usize {
        self.indexed.as_ref().map_or(0, |rows| rows.cells.len())
    }
}

/// Maps the spellings of a block value to one. A column of integers with missing values is often
/// exported as floats.
fn normalize_block(block: &str) -> Cow<'_, str> {
    let is_integer = |text: &&str| text.parse::<i64>().is_ok();
    tfidf_text::compose_text(block.strip_suffix(".0").filter(is_integer).unwrap_or(block))
}

/// Reads the live documents of an index from its postings. `blocks` has a value for each, or none.
pub fn read_indexed_table(
    snapshot: &Snapshot,
    analyzer: Analyzer,
    blocks: &StringColumn,
) -> Result<Table> {
    let mut terms = Ragged::default();
    snapshot.segment_set().read_terms(|term, _, df| {
        if df > 0 {
            terms.push(term.iter().copied());
        }
        Ok(())
    })?;
    let (weighting, threads) = (snapshot.default_weighting(), parallel::get_cpu_count());
    let matrix = Matrix::new(snapshot, weighting, threads, CancellationToken::NEVER)?;
    let mut cells = Ragged::default();
    for range in matrix.partition(BlockLimits::STREAMING)? {
        let block = matrix.read_cells(&range)?;
        (0..block.len()).for_each(|row| cells.push(block.get_cells(row).iter().copied()));
    }
    let indexed = Some(Arc::new(IndexedRows { analyzer, terms, cells }));
    let mut table = Table { indexed, ..Table::new() };
    let values = (0..blocks.len()).filter_map(|row| blocks.get(row));
    values.for_each(|block| table.blocks.push(&normalize_block(block)));
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appending_keeps_each_row_with_its_block() {
        let rows = [("a", None), ("b", Some("x")), ("é", None), ("", None), ("c", Some("y"))];
        let create_table = |rows: &[(&str, Option<&str>)]| {
            let mut table = Table::new();
            for &(text, block) in rows {
                match block {
                    Some(block) => table.push_with_block(text, block),
                    None => table.push(text),
                }
            }
            table
        };
        for split in 0..=rows.len() {
            let mut table = create_table(&rows[..split]);
            table.append(&create_table(&rows[split..]));
            let get_row = |row| (table.get_text(row).unwrap(), table.get_block(row));
            assert!((0..table.len()).map(get_row).eq(rows), "split={split}");
        }
    }
}
