//! Finds a document's positions of a term, through the rank of its posting.

use std::ops::Range;

use tfidf_core::{Error, Result};
pub use tfidf_format::positions::PositionLists;
use tfidf_format::{
    block::{BLOCK, Block},
    packed::Packed,
    positions::{BLOCK_POSTINGS, NO_RANK, PADDING, TermPositions},
    sections::segment::{POSITION_OFFSETS, POSITIONS},
};

use crate::{SegmentReader, TermPostings};

impl SegmentReader {
    /// A cursor over the positions of a term of the text; `None` if the segment has no positions.
    #[inline]
    pub fn positions<'a>(&self, postings: &TermPostings<'a>) -> Result<Option<PositionCursor<'a>>> {
        let offsets = self.file().find_section(POSITION_OFFSETS);
        offsets.map(|_| PositionCursor::new(postings)).transpose()
    }
}

/// Random access to the positions of one term in one segment.
pub struct PositionCursor<'a> {
    postings: TermPostings<'a>,
    positions: TermPositions<'a>,
    ranks: Vec<u32>,
    /// The last decoded block of a posting list, its index, and the documents that it covers. Its
    /// counts are replaced by ranks plus 1, so that a lookup gives [`NO_RANK`] plus 1 if it fails.
    block: Block,
    block_index: usize,
    covered_docs: Range<u32>,
}

impl<'a> PositionCursor<'a> {
    /// Opens the positions of a term of the text, whose file must have positions.
    pub fn new(postings: &TermPostings<'a>) -> Result<Self> {
        let file = postings.lexicon.file();
        let span = Packed::new(file.section(POSITION_OFFSETS))?.span(postings.ordinal().into())?;
        let bytes = file.section(POSITIONS).get(span.start..span.end + PADDING as u64)?;
        let column_documents =
            postings.encoded.column.map_or(0, |_| postings.lexicon.document_count());
        let positions = TermPositions::parse(bytes, postings.df(), column_documents);
        Ok(Self {
            postings: *postings,
            positions: positions.ok_or_else(|| report_malformed(postings))?,
            ranks: Vec::new(),
            block: Block::default(),
            block_index: 0,
            covered_docs: 0..0,
        })
    }

    /// Replaces `lists` with the positions in each of `docs`: none where the term is absent.
    ///
    /// The cache misses of one call overlap, so batches are faster than single documents. Any order
    /// of documents works, and ascending order is the fastest.
    pub fn read(&mut self, docs: &[u32], lists: &mut PositionLists) -> Result<()> {
        self.compute_ranks(docs)
            .and_then(|()| self.positions.decode(&self.ranks, lists))
            .ok_or_else(|| report_malformed(&self.postings))
    }

    /// Keeps the `docs` in which this term is at `distance` from a position in their `lists` that has
    /// passed all earlier calls. Afterwards `lists` are of use only to further calls.
    pub fn intersect(
        &mut self,
        distance: i32,
        docs: &mut Vec<u32>,
        lists: &mut PositionLists,
    ) -> Result<()> {
        self.compute_ranks(docs)
            .and_then(|()| self.positions.intersect(&self.ranks, distance, lists))
            .ok_or_else(|| report_malformed(&self.postings))?;
        lists.remove_empty(docs);
        Ok(())
    }

    fn compute_ranks(&mut self, docs: &[u32]) -> Option<()> {
        self.ranks.resize(docs.len(), NO_RANK);
        if let Some(column) = self.postings.encoded.column {
            self.positions.rank_in_column(column, docs, &mut self.ranks);
            return Some(());
        }
        let mut start = 0;
        while let Some(&doc) = docs.get(start) {
            if !self.covered_docs.contains(&doc) {
                self.load_block(doc)?;
            }
            start += self.block.lookup_counts(
                &self.covered_docs,
                &docs[start..],
                &mut self.ranks[start..],
            );
        }
        self.ranks.iter_mut().for_each(|rank| *rank = rank.wrapping_sub(1));
        Some(())
    }

    fn load_block(&mut self, doc: u32) -> Option<()> {
        let list = self.postings.encoded.list;
        let from = if doc < self.covered_docs.start { 0 } else { self.block_index };
        self.block_index = list.find(from, doc);
        self.covered_docs = 0..0;
        self.covered_docs = list.decode(self.block_index, &mut self.block)?;
        let first_rank = (self.block_index * BLOCK) as u32;
        self.block.counts = std::array::from_fn(|index| first_rank + index as u32 + 1);
        self.covered_docs.contains(&doc).then_some(())
    }

    /// Visits the [marked](tfidf_format::positions::mark_position) positions of all postings, in
    /// slices of whole postings. `buffer` is scratch memory.
    pub fn read_all(&self, buffer: &mut Vec<u32>, mut visit: impl FnMut(&[u32])) -> Result<()> {
        for index in 0..(self.postings.df() as usize).div_ceil(BLOCK_POSTINGS) {
            let decoded = self.positions.decode_block(index, buffer);
            decoded.ok_or_else(|| report_malformed(&self.postings))?;
            visit(buffer);
        }
        Ok(())
    }
}

#[cold]
fn report_malformed(postings: &TermPostings<'_>) -> Error {
    let problem = format!("the positions of term ordinal={} are malformed", postings.ordinal());
    postings.lexicon.file().damaged(problem)
}
