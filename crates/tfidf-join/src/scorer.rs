//! The weights of rows, and the score of one row against another.
//!
//! A join numbers its columns by ascending df, so every row lists its rarest term first. An exact
//! score sums its terms in byte order, as a search does, and therefore has the same bits.

use tfidf_weight::{ImpactFunction, Weighting};

use crate::block::{Block, Cell, sum_counts};

/// One weighting, with the statistics of every column.
pub struct Scorer {
    pub weighting: Weighting,
    /// The highest possible score.
    pub max_score: f32,
    impact_function: ImpactFunction,
    document_count: u64,
    /// By column: the term's rank in byte order, its df, and its idf in a document.
    term_ordinals: Vec<u32>,
    dfs: Vec<u64>,
    idfs: Vec<f64>,
}

impl Scorer {
    /// Takes each term's df, in byte order of the terms.
    pub fn new(weighting: Weighting, document_count: u64, term_dfs: &[u64]) -> Self {
        let mut term_ordinals: Vec<u32> = (0..term_dfs.len() as u32).collect();
        term_ordinals.sort_by_key(|&ordinal| term_dfs[ordinal as usize]);
        let dfs: Vec<_> = term_ordinals.iter().map(|&ordinal| term_dfs[ordinal as usize]).collect();
        let mut idfs = Vec::with_capacity(dfs.len());
        for run in dfs.chunk_by(u64::eq) {
            let idf = weighting.document_idf(document_count, run[0]).abs();
            idfs.extend(std::iter::repeat_n(idf, run.len()));
        }
        Self {
            weighting,
            max_score: if weighting.is_cosine() { 1.0 } else { f32::MAX },
            impact_function: weighting.impact_function(),
            document_count,
            term_ordinals,
            dfs,
            idfs,
        }
    }

    pub fn column_count(&self) -> usize {
        self.idfs.len()
    }

    /// The column of each term, in byte order of the terms.
    pub fn list_columns(&self) -> Vec<u32> {
        let mut columns = vec![0; self.column_count()];
        for (column, &ordinal) in (0..).zip(&self.term_ordinals) {
            columns[ordinal as usize] = column;
        }
        columns
    }

    /// The magnitude of a column's idf in a document.
    #[inline(always)]
    pub fn get_idf(&self, column: u32) -> f32 {
        self.idfs[column as usize] as f32
    }

    /// The term frequency of a cell, which is 1 for a count of 1.
    #[inline(always)]
    pub fn get_tf(&self, cell: Cell) -> f32 {
        self.impact_function.tf(cell.count)
    }

    /// The magnitude of a cell's weight in the vector of a row with this factor.
    #[inline(always)]
    pub fn compute_weight(&self, cell: Cell, factor: f32) -> f32 {
        self.get_idf(cell.column) * self.impact_function.impact(cell.count, factor)
    }

    /// The sum from which [`Weighting::factor`] derives the norm of a row.
    pub fn sum_norm_components(&self, cells: &[Cell]) -> f64 {
        let Some(scheme) = self.weighting.norm_scheme() else { return 0.0 };
        let compute_component = |cell: &Cell| {
            let tf = if cell.count == 1 { 1.0 } else { scheme.tf.of(cell.count.into(), 1.0) };
            scheme.norm.component(tf * self.idfs[cell.column as usize])
        };
        cells.iter().map(compute_component).sum()
    }

    /// The columns of a row as a query, in byte order, with the magnitudes of their weights.
    pub fn compute_query(&self, cells: &[Cell]) -> Vec<(u32, f64)> {
        let mut cells = cells.to_vec();
        cells.sort_by_cached_key(|cell| self.term_ordinals[cell.column as usize]);
        let terms = cells.iter().map(|cell| (cell.count.into(), self.dfs[cell.column as usize]));
        let length = sum_counts(&cells) as f64;
        let weights = self.weighting.query_weights(terms, length, self.document_count);
        cells.iter().zip(weights).map(|(cell, weight)| (cell.column, weight.abs())).collect()
    }

    /// The score that a search for `query` gives a row. `counts` has a zero for each column, before
    /// and after the call.
    pub fn score_row(
        &self,
        query: &[(u32, f64)],
        block: &Block,
        row: usize,
        counts: &mut [u32],
    ) -> f32 {
        let (cells, factor) = (block.get_cells(row), block.get_factor(row));
        cells.iter().for_each(|cell| counts[cell.column as usize] = cell.count);
        let mut sum = 0.0;
        for &(column, weight) in query {
            let count = counts[column as usize];
            let partial_score = self.impact_function.compute_partial_score(count, || factor);
            sum += weight * self.idfs[column as usize] * f64::from(partial_score);
        }
        cells.iter().for_each(|cell| counts[cell.column as usize] = 0);
        self.impact_function.finish(sum, factor).min(self.max_score)
    }
}
