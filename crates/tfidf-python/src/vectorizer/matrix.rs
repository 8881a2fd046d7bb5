//! The matrix of term counts, and its conversion to a CSR matrix of weights.
//!
//! Page faults would be a large part of a fit's time, so the counts are stored in blocks of huge
//! pages. Each block is unmapped once it has been converted, which bounds the peak memory by the
//! size of the result plus one block.

use std::ops::Range;

use tfidf_index::{Norm, Result, Tf};
use tfidf_join::{PageBuffer, RowSorter};

use crate::parallel;

/// The column of a term that is not in the vocabulary.
pub const NO_COLUMN: i32 = -1;

/// Block capacities double up to this number of entries.
const MAX_BLOCK_CAPACITY: usize = 1 << 22;

/// The rows of one batch of documents.
pub struct Rows {
    /// The index of the counter whose term numbers the entries contain.
    pub counter: usize,
    /// The number of entries in each row.
    pub lengths: Vec<usize>,
}

/// A term's column and idf.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Feature {
    pub column: i32,
    pub idf: f64,
}

/// The parameters that convert counts to weights.
pub struct Weighter {
    /// Indexed by counter, then by term number.
    pub features: Vec<Vec<Feature>>,
    pub tf: Tf,
    pub norm: Norm,
}

/// Consecutive batches, each with the range of its entries. An entry is a term and its count.
struct Block {
    terms: PageBuffer<u32>,
    counts: PageBuffer<u32>,
    length: usize,
    batches: Vec<(Rows, Range<usize>)>,
}

impl Block {
    fn with_capacity(capacity: usize) -> Result<Self> {
        let (terms, counts) = (PageBuffer::new(capacity)?, PageBuffer::new(capacity)?);
        Ok(Self { terms, counts, length: 0, batches: Vec::new() })
    }
}

#[derive(Default)]
pub struct CountMatrix {
    blocks: Vec<Block>,
    pub row_count: usize,
}

impl CountMatrix {
    pub fn push(&mut self, rows: Rows, [terms, counts]: [Vec<u32>; 2]) -> Result<()> {
        let (length, capacity) =
            self.blocks.last().map_or((0, 0), |block| (block.length, block.terms.len()));
        if length + terms.len() >= capacity {
            let capacity = (2 * capacity).min(MAX_BLOCK_CAPACITY).max(terms.len() + 1);
            self.blocks.push(Block::with_capacity(capacity)?);
        }
        let block = self.blocks.last_mut().expect("the first push allocates a block");
        let range = block.length..block.length + terms.len();
        block.terms[range.clone()].copy_from_slice(&terms);
        block.counts[range.clone()].copy_from_slice(&counts);
        block.length = range.end;
        self.row_count += rows.lengths.len();
        block.batches.push((rows, range));
        Ok(())
    }

    /// Visits the counter index, the term and the count of each entry.
    pub fn for_each_entry(&self, mut visit: impl FnMut(usize, u32, u32)) {
        for Block { terms, counts, batches, .. } in &self.blocks {
            for (rows, range) in batches {
                let entries = terms[range.clone()].iter().zip(&counts[range.clone()]);
                entries.for_each(|(&term, &count)| visit(rows.counter, term, count));
            }
        }
    }

    /// Fills `data` and `indices`, which have one element for each entry whose term has a column,
    /// and returns `indptr`.
    pub fn write_csr(
        self,
        weighter: &Weighter,
        mut data: &mut [f64],
        mut indices: &mut [i32],
    ) -> Vec<i64> {
        let thread_count = weighter.features.len();
        let drops_terms = data.len() < self.blocks.iter().map(|block| block.length).sum();
        let mut indptr = Vec::with_capacity(self.row_count + 1);
        indptr.push(0);
        for Block { terms, counts, mut batches, .. } in self.blocks {
            let sizes = if drops_terms {
                parallel::map(thread_count, batches.iter(), |(rows, range)| {
                    weighter.count_retained(rows, &terms[range.clone()])
                })
            } else {
                batches.iter().map(|(_, range)| range.len()).collect()
            };
            let jobs = batches.iter_mut().zip(sizes).map(|(batch, size)| {
                let output = data.split_off_mut(..size).zip(indices.split_off_mut(..size));
                (batch, output.expect("the arrays have one element for each retained entry"))
            });
            parallel::map(thread_count, jobs, |((rows, range), (data, indices))| {
                weighter.write_rows(
                    rows,
                    &terms[range.clone()],
                    &counts[range.clone()],
                    data,
                    indices,
                );
            });
            for &length in batches.iter().flat_map(|(rows, _)| &rows.lengths) {
                indptr.push(indptr[indptr.len() - 1] + length as i64);
            }
        }
        indptr
    }
}

impl Weighter {
    fn count_retained(&self, rows: &Rows, terms: &[u32]) -> usize {
        let features = &self.features[rows.counter];
        terms.iter().filter(|&&term| features[term as usize].column != NO_COLUMN).count()
    }

    /// Writes each row's normalized weights in column order, and updates `rows.lengths` to exclude
    /// the terms that have no column.
    fn write_rows(
        &self,
        rows: &mut Rows,
        terms: &[u32],
        counts: &[u32],
        data: &mut [f64],
        indices: &mut [i32],
    ) {
        let features = &self.features[rows.counter];
        let small_tfs: [f64; 256] = std::array::from_fn(|count| self.tf.of(count as f64, 1.0));
        let get_tf = |count: u32| {
            small_tfs.get(count as usize).copied().unwrap_or_else(|| self.tf.of(count.into(), 1.0))
        };

        // One tight loop over the whole batch lets the cache misses overlap.
        let (mut columns, mut weights) = (vec![0; terms.len()], vec![0.0; terms.len()]);
        for ((column, idf), &term) in columns.iter_mut().zip(&mut weights).zip(terms) {
            let feature = features[term as usize];
            (*column, *idf) = (feature.column as u32, feature.idf);
        }
        weights.iter_mut().zip(counts).for_each(|(weight, &count)| *weight *= get_tf(count));
        if data.len() < terms.len() {
            remove_unknown_terms(&mut rows.lengths, &mut columns, &mut weights);
        }

        let (mut sorter, mut start) = (RowSorter::default(), 0);
        for &length in &rows.lengths {
            let row = start..start + length;
            let (data, indices) = (&mut data[row.clone()], &mut indices[row.clone()]);
            let (columns, weights) = (&columns[row.clone()], &weights[row]);
            for ((&rank, &column), &weight) in
                sorter.rank_columns(columns).iter().zip(columns).zip(weights)
            {
                (indices[rank as usize], data[rank as usize]) = (column as i32, weight);
            }
            self.norm.normalize(data);
            start += length;
        }
    }
}

/// Compacts the rows to their entries that have a column.
fn remove_unknown_terms(lengths: &mut [usize], columns: &mut [u32], weights: &mut [f64]) {
    let (mut source, mut target) = (0, 0);
    for length in lengths {
        let row_start = target;
        for _ in 0..*length {
            let column = columns[source];
            (columns[target], weights[target]) = (column, weights[source]);
            (source, target) = (source + 1, target + usize::from(column as i32 != NO_COLUMN));
        }
        *length = target - row_start;
    }
}
