//! Analyzes the rows of tables, and counts their terms.
//!
//! No weight is known until every row has been counted, so the analyzed rows are kept meanwhile.
//! For trigrams that takes three bytes a term, where a cell takes eight.

use std::ops::Range;

use tfidf_core::{Result, parallel};
use tfidf_text::{Analyzer, Vocabulary};
use tfidf_weight::{CollectionStatistics, Scheme};

use crate::{Join, Table, TableStatistics, TermCounter, narrow_array::NarrowArray};

/// The number of rows that a thread analyzes at a time.
pub const CHUNK_ROWS: usize = 1024;

/// The state of one thread. Its term numbers are those of its own vocabulary.
struct Worker {
    index: usize,
    vocabulary: Vocabulary,
    counter: TermCounter,
    totals: CollectionStatistics,
    tokens: Vec<u32>,
    /// The distinct terms of each row of the current chunk, and their counts.
    terms: Vec<u32>,
    counts: Vec<u32>,
}

impl Worker {
    fn new(index: usize, analyzer: &Analyzer) -> Self {
        let vocabulary = Vocabulary::new(analyzer.clone());
        let (counter, totals, tokens, terms, counts) = Default::default();
        Self { index, vocabulary, counter, totals, tokens, terms, counts }
    }

    /// Appends a row to `terms` and `counts`.
    fn count_row(&mut self, table: &Table, row: usize) {
        let Self { vocabulary, counter, tokens, terms, counts, .. } = self;
        tokens.clear();
        if let Some(text) = table.get_text(row) {
            vocabulary.analyze(text, tokens);
            counter.count_row(tokens, vocabulary.len(), terms, counts);
        } else if let Some(rows) = &table.indexed {
            let (cells, start) = (rows.cells.get(row), counts.len());
            let iter_terms = cells.iter().map(|cell| rows.terms.get(cell.column as usize));
            tokens.extend(iter_terms.map(|term| vocabulary.intern(term)));
            counter.count_row(tokens, vocabulary.len(), terms, counts);
            counts.splice(start.., cells.iter().map(|cell| cell.count));
        }
    }

    fn analyze_chunk(&mut self, table: &Table, start: usize, join: &Join) -> Result<Chunk> {
        self.terms.clear();
        self.counts.clear();
        let mut offsets = Vec::with_capacity(CHUNK_ROWS + 1);
        offsets.push(0);
        for row in start..table.len().min(start + CHUNK_ROWS) {
            join.cancellation.check()?;
            let offset = self.terms.len();
            self.count_row(table, row);
            offsets.push(self.terms.len());
            if join.weighting.is_some_and(|weighting| weighting.is_pivoted()) {
                self.totals.pivot_sum += compute_pivot_norm(self.counts[offset..].to_vec());
            }
            self.totals.document_count += 1;
        }
        self.totals.total_length += self.counts.iter().copied().map(u64::from).sum::<u64>();
        let (terms, counts) = (NarrowArray::new(&self.terms), NarrowArray::new(&self.counts));
        Ok(Chunk { worker_index: self.index, offsets, terms, counts })
    }
}

/// What a row adds to the sum of norms that the `pivoted` weighting needs.
fn compute_pivot_norm(mut counts: Vec<u32>) -> u128 {
    // Sorted, so that the sum does not depend on the order of the terms.
    counts.sort_unstable();
    let Scheme { tf, norm, .. } = Scheme::PIVOT;
    let sum = counts.iter().map(|&count| norm.component(tf.of(count.into(), 1.0))).sum();
    CollectionStatistics::pivot_units(sum)
}

/// [`CHUNK_ROWS`] rows, with the term numbers of one worker.
struct Chunk {
    worker_index: usize,
    /// The start of each row in `terms` and `counts`, then the end of the last one.
    offsets: Vec<usize>,
    terms: NarrowArray,
    counts: NarrowArray,
}

/// The terms of every row of some tables.
pub struct AnalyzedRows {
    /// The chunks of each table.
    chunks: Vec<Vec<Chunk>>,
    /// For each worker, the shared number of each of its terms.
    term_maps: Vec<Vec<u32>>,
}

impl AnalyzedRows {
    #[inline]
    fn locate_row(&self, table_index: usize, row: u32) -> (&Chunk, Range<usize>) {
        let chunk = &self.chunks[table_index][row as usize / CHUNK_ROWS];
        let position = row as usize % CHUNK_ROWS;
        (chunk, chunk.offsets[position]..chunk.offsets[position + 1])
    }

    /// The number of distinct terms in a row.
    #[inline]
    pub fn count_terms(&self, table_index: usize, row: u32) -> usize {
        self.locate_row(table_index, row).1.len()
    }

    /// Replaces the contents of `terms` and `counts` with those of a row.
    #[inline]
    pub fn read_row(
        &self,
        table_index: usize,
        row: u32,
        terms: &mut Vec<u32>,
        counts: &mut Vec<u32>,
    ) {
        let (chunk, range) = self.locate_row(table_index, row);
        let term_map = &self.term_maps[chunk.worker_index];
        chunk.terms.read_range(range.clone(), |term| term_map[term as usize], terms);
        chunk.counts.read_range(range, |count| count, counts);
    }

    /// Gives each term `t` the number `new_numbers[t]`.
    pub fn renumber_terms(&mut self, new_numbers: &[u32]) {
        self.term_maps.iter_mut().flatten().for_each(|term| *term = new_numbers[*term as usize]);
    }

    pub fn heap_bytes(&self) -> usize {
        let get_size = |Chunk { offsets, terms, counts, .. }: &Chunk| {
            size_of_val(&offsets[..]) + terms.heap_bytes() + counts.heap_bytes()
        };
        self.chunks.iter().flatten().map(get_size).sum()
    }
}

/// The analyzed rows of some tables, and their statistics.
pub struct Analysis {
    pub rows: AnalyzedRows,
    /// The terms of all the tables, with the df of each.
    pub vocabulary: Vocabulary,
    pub dfs: Vec<u64>,
    pub totals: CollectionStatistics,
}

impl Analysis {
    pub fn new(tables: &[&Table], analyzer: &Analyzer, join: &Join) -> Result<Self> {
        let chunk_count = tables.iter().map(|table| table.len().div_ceil(CHUNK_ROWS)).max();
        let thread_count = join.threads.min(chunk_count.unwrap_or_default());
        let mut workers: Vec<_> =
            (0..thread_count).map(|index| Worker::new(index, analyzer)).collect();
        let mut rows = AnalyzedRows { chunks: Vec::new(), term_maps: Vec::new() };
        for table in tables {
            let (mut chunks, starts) = (Vec::new(), (0..table.len()).step_by(CHUNK_ROWS));
            let analyze = |worker: &mut Worker, start| worker.analyze_chunk(table, start, join);
            parallel::map_ordered(&mut workers, starts, analyze, |chunk| {
                chunks.push(chunk);
                Ok(())
            })?;
            rows.chunks.push(chunks);
        }
        let (mut vocabulary, mut dfs) = (Vocabulary::new(analyzer.clone()), Vec::new());
        let mut totals = CollectionStatistics::default();
        for worker in workers {
            join.cancellation.check()?;
            let terms =
                (0..worker.vocabulary.len() as u32).map(|term| worker.vocabulary.term(term));
            let term_map: Vec<_> = terms.map(|term| vocabulary.intern(term)).collect();
            dfs.resize(vocabulary.len(), 0);
            for (&term, df) in term_map.iter().zip(worker.counter.iter_dfs()) {
                dfs[term as usize] += u64::from(df);
            }
            rows.term_maps.push(term_map);
            totals.document_count += worker.totals.document_count;
            totals.total_length += worker.totals.total_length;
            totals.pivot_sum += worker.totals.pivot_sum;
        }
        Ok(Self { rows, vocabulary, dfs, totals })
    }

    pub fn to_statistics(&self) -> TableStatistics {
        let doc_freqs = (0..).zip(&self.dfs).map(|(term, &df)| (self.vocabulary.term(term), df));
        TableStatistics::new(self.totals, doc_freqs)
    }
}
