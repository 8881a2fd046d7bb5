//! The index as a matrix: a row for each live document, and a column for each term.
//!
//! The index stores the columns. Rows come from transposing them one range of documents at a time,
//! so the memory needed is that of one range and a few numbers for each term.

use std::{num::NonZeroU32, ops::Range};

use tfidf_core::{CancellationToken, DocId, Result, limits::Limit, parallel};
use tfidf_format::block::BLOCK;
use tfidf_read::{Lexicon, SegmentSet, Snapshot};
use tfidf_weight::Weighting;

use crate::{
    block::{Block, BlockSlice, Cell},
    source::{BlockLimits, Partitioner, RowSource},
};

/// The fewest documents that are worth one thread's pass over the terms.
const MIN_PARTITION_DOCS: usize = 2048;
/// The number of terms between checks for cancellation.
const TERMS_PER_CHECK: usize = 256;
const COLUMNS: Limit = Limit { name: "distinct terms in a matrix", maximum: u32::MAX as u64 };

/// A term of one segment.
struct TermColumn {
    ordinal: u32,
    column: u32,
    /// A range that contains all its postings, by which most blocks skip most lists.
    doc_range: Range<u32>,
    /// The count of its only posting, if it has no other. That is so for most terms.
    only_count: Option<NonZeroU32>,
}

impl TermColumn {
    fn new(ordinal: u64, column: u32) -> Self {
        Self { ordinal: ordinal as u32, column, doc_range: 0..u32::MAX, only_count: None }
    }

    /// Narrows `doc_range` and sets `only_count`, if the list is short.
    fn summarize_postings(&mut self, lexicon: &Lexicon) -> Result<()> {
        let (postings, mut first) = (lexicon.postings(self.ordinal.into())?, None);
        if postings.df() as usize > BLOCK {
            return Ok(());
        }
        postings.read(|docs, counts| {
            if let (Some(&low), Some(&high)) = (docs.first(), docs.last()) {
                self.doc_range = *first.get_or_insert(low)..high + 1;
                self.only_count = NonZeroU32::new(counts[0]).filter(|_| postings.df() == 1);
            }
        })
    }
}

/// Reads the live documents of an index as rows.
pub struct Matrix<'a> {
    snapshot: &'a Snapshot,
    weighting: Weighting,
    threads: usize,
    cancellation: CancellationToken,
    /// The df of each term as scores use it, in byte order of the terms.
    pub dfs: Vec<u64>,
    /// The terms of each segment, by ascending column.
    terms: Vec<Vec<TermColumn>>,
}

impl<'a> Matrix<'a> {
    /// Numbers the terms of the live documents in byte order.
    pub fn new(
        snapshot: &'a Snapshot,
        weighting: Weighting,
        threads: usize,
        cancellation: CancellationToken,
    ) -> Result<Self> {
        let segment_set = snapshot.segment_set();
        let (dfs, mut terms) = number_terms(segment_set, &cancellation)?;
        for (segment, terms) in segment_set.segments.iter().zip(&mut terms) {
            let summarize = |_: &mut (), terms: &mut [TermColumn]| {
                terms.iter_mut().try_for_each(|term| term.summarize_postings(segment.lexicon()))?;
                cancellation.check()
            };
            let chunks = terms.chunks_mut(TERMS_PER_CHECK);
            parallel::map_ordered(&mut vec![(); threads], chunks, summarize, Ok)?;
        }
        Ok(Self { snapshot, weighting, threads, cancellation, dfs, terms })
    }

    /// Gives the `i`-th term in byte order the column `columns[i]`.
    pub fn permute_columns(&mut self, columns: &[u32]) {
        for terms in &mut self.terms {
            terms.iter_mut().for_each(|term| term.column = columns[term.column as usize]);
            terms.sort_unstable_by_key(|term| term.column);
        }
    }

    /// The most terms that a document of this length can have.
    fn get_capacity(&self, length: u64) -> usize {
        length.min(self.dfs.len() as u64) as usize
    }

    /// The segment that contains `doc`.
    fn find_segment(&self, doc: u32) -> usize {
        (1..self.terms.len()).take_while(|&index| self.snapshot.get_doc_base(index) <= doc).count()
    }

    /// Reads the ids and cells of a range of documents, without their factors.
    ///
    /// A document has no more terms than its length, so each row's position is known beforehand and
    /// one pass over the lists fills them all.
    pub fn read_cells(&self, range: &Range<u32>) -> Result<Block> {
        let (mut ids, mut capacities) = (Vec::new(), Vec::new());
        for index in self.find_segment(range.start)..=self.find_segment(range.end - 1) {
            let segment = &self.snapshot.segment_set().segments[index];
            let (lengths, base) = (segment.lengths()?, self.snapshot.get_doc_base(index));
            for doc in range.start.max(base)..range.end.min(self.snapshot.get_doc_base(index + 1)) {
                if segment.is_live(doc - base)? {
                    ids.push(doc);
                    capacities.push(self.get_capacity(lengths.get((doc - base).into())?) as u32);
                }
            }
        }
        let max_slice_len = ids.len().div_ceil(self.threads).max(MIN_PARTITION_DOCS);
        let mut block = Block::new(ids, capacities.into_iter())?;
        let slices = block.split_mut(|ids| {
            let segment_end = self.snapshot.get_doc_base(self.find_segment(ids[0]) + 1);
            ids.partition_point(|&doc| doc < segment_end).min(max_slice_len)
        });
        let transpose = |_: &mut (), slice| self.transpose(slice);
        parallel::map_ordered(&mut vec![(); self.threads], slices, transpose, Ok)?;
        Ok(block)
    }

    /// Fills some rows of one segment.
    fn transpose(&self, BlockSlice { ids, rows, cells }: BlockSlice<'_>) -> Result<()> {
        let (first_id, first_cell) = (ids[0], rows[0].start);
        let index = self.find_segment(first_id);
        let (segment, base) =
            (&self.snapshot.segment_set().segments[index], self.snapshot.get_doc_base(index));
        let docs = first_id - base..ids[ids.len() - 1] - base + 1;
        // A deleted document has no slots.
        let mut free_slots = vec![0..0; docs.len()];
        for (id, row) in ids.iter().zip(&*rows) {
            let start = row.start - first_cell;
            free_slots[(id - first_id) as usize] = start..start + row.len as usize;
        }
        for terms in self.terms[index].chunks(TERMS_PER_CHECK) {
            self.cancellation.check()?;
            for &TermColumn { ordinal, column, ref doc_range, only_count } in terms {
                if doc_range.start >= docs.end || doc_range.end <= docs.start {
                    continue;
                }
                let mut add_cells = |doc_ids: &[u32], counts: &[u32]| {
                    for (&doc, &count) in doc_ids.iter().zip(counts) {
                        if let Some(slot) = free_slots[(doc - docs.start) as usize].next() {
                            cells[slot] = Cell { column, count };
                        }
                    }
                };
                if let Some(count) = only_count {
                    add_cells(&[doc_range.start], &[count.get()]);
                } else {
                    let mut cursor = segment.lexicon().postings(ordinal.into())?.cursor();
                    cursor.read(docs.clone(), add_cells)?;
                }
            }
        }
        for (id, row) in ids.iter().zip(rows) {
            row.len -= free_slots[(id - first_id) as usize].len() as u32;
        }
        Ok(())
    }
}

impl RowSource for Matrix<'_> {
    /// The ranges do not depend on how the documents are divided into segments.
    fn partition(&self, limits: BlockLimits) -> Result<Vec<Range<u32>>> {
        let mut partitioner = Partitioner::new(limits);
        for (index, segment) in self.snapshot.segment_set().segments.iter().enumerate() {
            self.cancellation.check()?;
            let (lengths, base) = (segment.lengths()?, self.snapshot.get_doc_base(index));
            for doc in segment.live()?.docs() {
                partitioner.add_row(base + doc, self.get_capacity(lengths.get(doc.into())?));
            }
        }
        Ok(partitioner.ranges)
    }

    fn read_block(&self, range: &Range<u32>) -> Result<Block> {
        let (mut block, weights) = (
            self.read_cells(range)?,
            self.snapshot.load_weights(self.weighting, Some(self.threads), &self.cancellation)?,
        );
        for (row, &doc) in block.rows.iter_mut().zip(&block.ids) {
            let (segment, doc) = self.snapshot.locate(DocId(doc))?;
            row.factor = weights.segments[segment].factors()?[doc as usize];
        }
        Ok(block)
    }
}

/// Returns the df of each term of the live documents, in byte order, and each segment's terms.
fn number_terms(
    segment_set: &SegmentSet,
    cancellation: &CancellationToken,
) -> Result<(Vec<u64>, Vec<Vec<TermColumn>>)> {
    let mut dfs = Vec::new();
    let mut add_column = |df: u64| {
        if dfs.len() % TERMS_PER_CHECK == 0 {
            cancellation.check()?;
        }
        dfs.push(df.max(1));
        COLUMNS.check(dfs.len() as u64).map(|()| dfs.len() as u32 - 1)
    };
    let mut terms: Vec<_> = segment_set.segments.iter().map(|_| Vec::new()).collect();
    if let [segment] = &segment_set.segments[..] {
        // Its ordinals are in byte order, so its dictionary need not be traversed.
        for (ordinal, df) in (0..).zip(segment_set.collect_dfs(cancellation)?.concat()) {
            if segment.entry().deletions.is_none() || segment.read_live_df(ordinal)? > 0 {
                terms[0].push(TermColumn::new(ordinal, add_column(df)?));
            }
        }
    } else {
        segment_set.read_terms(|term, sources, own_df| {
            if own_df > 0 {
                let column = add_column(segment_set.resolve_df(term, own_df)?)?;
                for source in sources {
                    terms[source.source].push(TermColumn::new(source.value, column));
                }
            }
            Ok(())
        })?;
    }
    Ok((dfs, terms))
}
