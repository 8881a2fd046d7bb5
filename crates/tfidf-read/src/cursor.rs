//! Iterates over a term's postings, and looks documents up in them, in a list or a column alike.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use tfidf_core::{Error, Result, iter_set_bits};
use tfidf_format::{
    block::{BLOCK, Block, NO_MORE_DOCS},
    column::Column,
    list::PostingList,
};

use crate::{Lexicon, TermPostings};

/// Access to one term's postings in one segment.
///
/// Calls may ask for any documents of the segment in any order. Ascending order is the fastest, as
/// the cursor keeps the last block that it decoded.
pub struct Cursor<'a> {
    column: Option<Column<'a>>,
    /// Every posting or, beside a column, its escapes.
    list: ListCursor<'a>,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(postings: &TermPostings<'a>) -> Self {
        let list = ListCursor {
            lexicon: postings.lexicon,
            list: postings.encoded.list,
            block_docs: 0..0,
            next_block_index: 0,
            block: Block::default(),
        };
        Self { column: postings.encoded.column, list }
    }

    /// The term's column, if it has one.
    #[inline]
    pub fn column(&self) -> Option<Column<'a>> {
        self.column
    }

    /// A lower bound on the first posting at or after `doc`. It decodes nothing, so the result may
    /// be `doc` itself.
    #[inline]
    pub fn peek_next_doc(&self, doc: u32) -> u32 {
        if self.column.is_some() || !self.list.block_docs.contains(&doc) {
            return doc;
        }
        self.list.block.docs.get(self.list.find_in_block(doc)).copied().unwrap_or(NO_MORE_DOCS)
    }

    /// Visits the postings of `docs` in order, as slices of documents and counts.
    #[inline]
    pub fn read(&mut self, docs: Range<u32>, mut visit: impl FnMut(&[u32], &[u32])) -> Result<()> {
        self.read_blocks(docs, |block, indexes| {
            visit(&block.docs[indexes.clone()], &block.counts[indexes]);
        })
    }

    /// Visits the postings of `docs` in order, as decoded blocks with the indexes of those postings.
    #[inline]
    pub fn read_blocks(
        &mut self,
        docs: Range<u32>,
        mut visit: impl FnMut(&Block, Range<usize>),
    ) -> Result<()> {
        let Some(column) = self.column else { return self.list.read_blocks(docs, visit) };
        let mut block = Block::default();
        let end = docs.end.min(self.list.lexicon.document_count());
        for first in (docs.start - docs.start % BLOCK as u32..end).step_by(BLOCK) {
            column.decode(first, &mut block);
            let find = |doc| block.docs[..block.len].partition_point(|&other| other < doc);
            let from = if first < docs.start { find(docs.start) } else { 0 };
            let to = if first + BLOCK as u32 > end { find(end).max(from) } else { block.len };
            let (docs, codes) = (&block.docs[from..to], &mut block.counts[from..to]);
            for (docs, codes) in docs.chunks(64).zip(codes.chunks_mut(64)) {
                let is_escape = codes.iter().map(|&code| code == column.escape());
                let escapes = is_escape.rfold(0, |bits, bit| bits * 2 + u64::from(bit));
                self.list.resolve_escapes(column, escapes, docs, codes)?;
            }
            visit(&block, from..to);
        }
        Ok(())
    }

    /// Writes the count of each of `docs` to `counts`: zero where the term is absent.
    #[inline]
    pub fn lookup_frequencies(&mut self, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        let counts = &mut counts[..docs.len()];
        let Some(column) = self.column else { return self.list.lookup_counts(docs, counts) };
        for (docs, codes) in docs.chunks(64).zip(counts.chunks_mut(64)) {
            let escapes = dispatch!(Level::new(), simd => column.lookup_codes(simd, docs, codes));
            self.list.resolve_escapes(column, escapes, docs, codes)?;
        }
        Ok(())
    }

    /// Like [`Cursor::lookup_frequencies`], but faster for `docs` that are all escapes of a column.
    #[inline]
    pub fn lookup_escapes(&mut self, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        self.list.lookup_escapes(self.column.map_or(1, |column| column.escape()), docs, counts)
    }
}

struct ListCursor<'a> {
    lexicon: &'a Lexicon,
    list: PostingList<'a>,
    /// The documents whose postings, if they have any, are in `block`.
    block_docs: Range<u32>,
    /// The index of the block after `block`.
    next_block_index: usize,
    block: Block,
}

impl ListCursor<'_> {
    #[inline(always)]
    fn seek(&mut self, doc: u32) -> Result<()> {
        if self.block_docs.contains(&doc) { Ok(()) } else { self.load_block(doc) }
    }

    /// The index of the block that can contain `doc`.
    #[inline]
    fn find_block(&self, doc: u32) -> usize {
        self.list.find(if doc < self.block_docs.end { 0 } else { self.next_block_index }, doc)
    }

    fn load_block(&mut self, doc: u32) -> Result<()> {
        let is_next = doc == self.block_docs.end;
        let index = if is_next { self.next_block_index } else { self.find_block(doc) };
        match self.list.decode(index, &mut self.block) {
            Some(span) if span.contains(&doc) => {
                (self.block_docs, self.next_block_index) = (span, index + 1);
                Ok(())
            }
            _ => Err(self.report_malformed(index)),
        }
    }

    #[cold]
    fn report_malformed(&mut self, index: usize) -> Error {
        (self.block_docs, self.next_block_index) = (0..0, 0);
        self.lexicon.report_malformed_block(index)
    }

    /// The index in the block of the first posting at or after `doc`. The search has a fixed
    /// length, so it compiles to seven steps with no branch.
    #[inline(always)]
    fn find_in_block(&self, doc: u32) -> usize {
        self.block.docs.partition_point(|&other| other < doc)
    }

    fn lookup_counts(&mut self, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        self.prefetch_blocks(docs);
        let mut start = 0;
        while let Some(&doc) = docs.get(start) {
            self.seek(doc)?;
            start +=
                self.block.lookup_counts(&self.block_docs, &docs[start..], &mut counts[start..]);
        }
        Ok(())
    }

    /// Prefetches the first blocks that `docs` need, so that their cache misses overlap.
    #[inline]
    fn prefetch_blocks(&self, docs: &[u32]) {
        let [first, .., last] = *docs else { return };
        if self.block_docs.contains(&last) {
            return;
        }
        let mut index = self.find_block(first);
        let last_index = self.list.find(index, last);
        if (last_index - index) * 2 < docs.len() {
            (index..=last_index).take(8).for_each(|index| self.list.prefetch(index));
            return;
        }
        for &doc in docs.iter().take(64) {
            index = self.list.find(index, doc);
            self.list.prefetch(index);
        }
    }

    #[inline]
    fn read_blocks(
        &mut self,
        docs: Range<u32>,
        mut visit: impl FnMut(&Block, Range<usize>),
    ) -> Result<()> {
        let (mut next, end) = (docs.start, docs.end.min(self.lexicon.document_count()));
        while next < end {
            self.seek(next)?;
            let from = if next == self.block_docs.start { 0 } else { self.find_in_block(next) };
            let is_whole = self.block_docs.end <= end || end == self.lexicon.document_count();
            let to = if is_whole { self.block.len } else { self.find_in_block(end) };
            visit(&self.block, from..to);
            next = self.block_docs.end;
        }
        Ok(())
    }

    /// Writes the counts of `docs`, whose code in a column is `escape`, to `counts`.
    #[inline]
    fn lookup_escapes(&mut self, escape: u32, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        self.lookup_counts(docs, counts)?;
        counts[..docs.len()].iter_mut().for_each(|count| *count = count.saturating_add(escape - 1));
        Ok(())
    }

    /// Replaces those of a column's `codes` whose bits are set in `escapes` by their counts.
    #[inline]
    fn resolve_escapes(
        &mut self,
        column: Column<'_>,
        escapes: u64,
        docs: &[u32],
        codes: &mut [u32],
    ) -> Result<()> {
        if escapes == 0 {
            return Ok(());
        }
        let (mut escaped_docs, mut counts) = ([0; 64], [0; 64]);
        for (escaped_doc, index) in escaped_docs.iter_mut().zip(iter_set_bits(escapes)) {
            *escaped_doc = docs[index];
        }
        self.lookup_escapes(
            column.escape(),
            &escaped_docs[..escapes.count_ones() as usize],
            &mut counts,
        )?;
        iter_set_bits(escapes).zip(counts).for_each(|(index, count)| codes[index] = count);
        Ok(())
    }
}
