//! Turns the analyzed rows of tables into blocks, under statistics that the tables share.

use std::ops::Range;

use foldhash::HashMap;
use tfidf_core::{Result, parallel};
use tfidf_text::Analyzer;
use tfidf_weight::CollectionStatistics;

use crate::{
    Join, RowSorter, Table, TableStatistics,
    analysis::{Analysis, AnalyzedRows, CHUNK_ROWS},
    block::{Block, BlockSlice, Cell, sum_counts},
    scorer::Scorer,
    source::{BlockLimits, Partitioner, RowSource},
};

/// Reads the rows of some tables.
pub struct Vectorizer<'a> {
    pub scorer: Scorer,
    tables: &'a [&'a Table],
    join: &'a Join,
    /// Its terms are numbered by column.
    rows: AnalyzedRows,
    totals: CollectionStatistics,
    /// The blocking key of each block value.
    keys: HashMap<&'a str, u32>,
}

impl<'a> Vectorizer<'a> {
    /// `statistics`, if given, replace those of the tables.
    pub fn new(
        tables: &'a [&'a Table],
        analyzer: &Analyzer,
        statistics: Option<&TableStatistics>,
        join: &'a Join,
    ) -> Result<Self> {
        let Analysis { mut rows, vocabulary, dfs, totals } = Analysis::new(tables, analyzer, join)?;
        let totals = statistics.map_or(totals, TableStatistics::get_totals);
        let sorted_terms = vocabulary.sorted();
        let get_df = |&term: &u32| {
            let given_df =
                statistics.and_then(|statistics| statistics.get_df(vocabulary.term(term)));
            given_df.unwrap_or(dfs[term as usize]).max(1)
        };
        let sorted_dfs: Vec<_> = sorted_terms.iter().map(get_df).collect();
        let scorer =
            Scorer::new(join.weighting.unwrap_or_default(), totals.document_count, &sorted_dfs);
        let mut columns = vec![0; sorted_terms.len()];
        for (term, column) in sorted_terms.into_iter().zip(scorer.list_columns()) {
            columns[term as usize] = column;
        }
        rows.renumber_terms(&columns);
        let mut keys = HashMap::default();
        for table in tables.iter().filter(|table| table.has_blocks()) {
            for block in (0..table.len()).filter_map(|row| table.get_block(row)) {
                let next_key = keys.len() as u32;
                keys.entry(block).or_insert(next_key);
            }
        }
        Ok(Self { scorer, tables, join, rows, totals, keys })
    }

    /// The memory of the tables, of their analyzed rows, and of a selection of each.
    pub fn estimate_bytes(&self) -> usize {
        let get_size = |table: &&Table| table.heap_bytes() + table.len() * size_of::<u32>();
        self.tables.iter().map(get_size).sum::<usize>() + self.rows.heap_bytes()
    }

    /// Selects `rows`, which must ascend, of the table at `table_index`.
    pub fn select_rows(&self, table_index: usize, rows: Vec<u32>) -> TableRows<'_> {
        TableRows { vectorizer: self, table_index, rows }
    }

    /// Selects the rows of the table at `table_index` that can have a match.
    pub fn select_all_rows(&self, table_index: usize) -> TableRows<'_> {
        let table = self.tables[table_index];
        let can_match = |&row: &u32| {
            let has_key = !table.has_blocks() || table.get_block(row as usize).is_some();
            has_key && self.rows.count_terms(table_index, row) > 0
        };
        self.select_rows(table_index, (0..table.len() as u32).filter(can_match).collect())
    }
}

/// Some rows of one table.
pub struct TableRows<'a> {
    vectorizer: &'a Vectorizer<'a>,
    table_index: usize,
    pub rows: Vec<u32>,
}

impl TableRows<'_> {
    fn count_terms(&self, row: u32) -> usize {
        self.vectorizer.rows.count_terms(self.table_index, row)
    }

    fn fill_rows(&self, slice: BlockSlice<'_>) -> Result<()> {
        let Vectorizer { scorer, join, rows, totals, .. } = self.vectorizer;
        let (first_cell, mut sorter) = (slice.rows[0].start, RowSorter::default());
        let (mut columns, mut counts) = (Vec::new(), Vec::new());
        for (&id, row) in slice.ids.iter().zip(slice.rows) {
            join.cancellation.check()?;
            rows.read_row(self.table_index, id, &mut columns, &mut counts);
            let cells = &mut slice.cells[row.start - first_cell..][..row.len as usize];
            let ranks = sorter.rank_columns(&columns);
            for ((&rank, &column), &count) in ranks.iter().zip(&columns).zip(&counts) {
                cells[rank as usize] = Cell { column, count };
            }
            let component_sum = scorer.sum_norm_components(cells);
            row.factor = scorer.weighting.factor(component_sum, sum_counts(cells), totals);
        }
        Ok(())
    }
}

/// Ranges are positions in `rows`.
impl RowSource for TableRows<'_> {
    fn partition(&self, limits: BlockLimits) -> Result<Vec<Range<u32>>> {
        let mut partitioner = Partitioner::new(limits);
        for (position, &row) in (0..).zip(&self.rows) {
            partitioner.add_row(position, self.count_terms(row));
        }
        Ok(partitioner.ranges)
    }

    fn read_block(&self, range: &Range<u32>) -> Result<Block> {
        let Vectorizer { tables, join, keys, .. } = self.vectorizer;
        let rows = &self.rows[range.start as usize..range.end as usize];
        let mut block =
            Block::new(rows.to_vec(), rows.iter().map(|&row| self.count_terms(row) as u32))?;
        let get_key = |&row: &u32| keys.get(tables[self.table_index].get_block(row as usize)?);
        block.keys.extend(rows.iter().filter_map(get_key));
        let (slices, fill_rows) =
            (block.split_mut(|_| CHUNK_ROWS), |_: &mut (), slice| self.fill_rows(slice));
        parallel::map_ordered(&mut vec![(); join.threads], slices, fill_rows, Ok)?;
        Ok(block)
    }
}
