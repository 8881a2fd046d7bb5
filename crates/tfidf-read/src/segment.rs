//! Reads one segment: its documents' ids, lengths, stored records and fields, and its deletions.

mod boost;
mod doc_lists;
mod doc_values;
mod field_cursor;
mod ids;
mod pairs;
mod positions;
mod text_layout;
mod verify;

use std::ops::Range;

use tfidf_core::{Bitmap, Result};
use tfidf_format::{
    container::Container,
    dictionary,
    manifest::SegmentEntry,
    packed::Packed,
    sections::{deletions, segment::*},
    stored,
};

pub use self::{doc_values::*, field_cursor::*, pairs::*, positions::*, text_layout::*};
use crate::{Lexicon, TermPostings, map::cast_section};

/// An immutable sequence of documents, numbered from 0, as of one commit.
pub struct SegmentReader {
    lexicon: Lexicon,
    deletions: Option<Container>,
    entry: SegmentEntry,
    derived_doc_values: DerivedDocValues,
}

impl SegmentReader {
    /// Reads a segment from its mapped files, in constant time.
    pub fn new(
        file: Container,
        deletions: Option<Container>,
        entry: &SegmentEntry,
    ) -> Result<Self> {
        let segment = Self {
            lexicon: Lexicon::new(file, entry.document_count),
            deletions,
            entry: entry.clone(),
            derived_doc_values: DerivedDocValues::default(),
        };
        let (document_count, term_count) =
            (segment.lengths()?.count(), segment.lexicon.term_count()?);
        if document_count != u64::from(entry.document_count)
            || term_count < u64::from(entry.term_count)
        {
            return Err(segment.file().damaged(format!(
                "it has {document_count} documents and {term_count} terms, but the manifest has {} and {}",
                entry.document_count, entry.term_count
            )));
        }
        Ok(segment)
    }

    /// The segment's entry in the manifest.
    pub fn entry(&self) -> &SegmentEntry {
        &self.entry
    }

    /// The terms and their postings.
    #[inline]
    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// How many documents there are, deleted or not.
    #[inline]
    pub fn document_count(&self) -> u32 {
        self.entry.document_count
    }

    pub(crate) fn file(&self) -> &Container {
        self.lexicon.file()
    }

    pub(crate) fn deletions_file(&self) -> Option<&Container> {
        self.deletions.as_ref()
    }

    pub(crate) fn packed(&self, section: usize) -> Result<Packed<'_>> {
        Packed::new(self.file().section(section))
    }

    fn find_packed(&self, section: usize) -> Result<Option<Packed<'_>>> {
        self.file().find_section(section).map(Packed::new).transpose()
    }

    fn deletions<T: bytemuck::Pod>(&self, section: usize) -> Result<&[T]> {
        self.deletions.as_ref().map_or(Ok(&[]), |file| cast_section(file, section))
    }

    /// A bit for each deleted document; empty if there is none.
    pub fn deleted(&self) -> Result<&[u64]> {
        self.deletions(deletions::DELETED)
    }

    /// Ascending pairs of a term's ordinal and how many deleted documents contain that term.
    pub fn deleted_doc_freqs(&self) -> Result<&[[u32; 2]]> {
        self.deletions(deletions::DELETED_DOC_FREQS)
    }

    /// The documents that are not deleted.
    pub fn live(&self) -> Result<Bitmap> {
        let mut live = Bitmap::full(self.document_count());
        live.subtract(self.deleted()?);
        Ok(live)
    }

    /// Whether the segment has this document, and it is not deleted.
    #[inline]
    pub fn is_live(&self, doc: u32) -> Result<bool> {
        let word = self.deleted()?.get(doc as usize / 64).unwrap_or(&0);
        Ok(doc < self.document_count() && word >> (doc % 64) & 1 == 0)
    }

    /// How many live documents contain a term of this segment.
    #[inline]
    pub fn live_df(&self, postings: &TermPostings<'_>) -> Result<u32> {
        let deleted = self.deleted_doc_freqs()?;
        let found = deleted.binary_search_by_key(&postings.ordinal(), |[ordinal, _]| *ordinal);
        Ok(postings.df().saturating_sub(found.map_or(0, |index| deleted[index][1])))
    }

    /// Each document's length in terms.
    pub fn lengths(&self) -> Result<Packed<'_>> {
        self.packed(LENGTHS)
    }

    /// The term with this ordinal.
    pub fn term(&self, ordinal: u64) -> Result<Vec<u8>> {
        let term = self.lexicon.dictionary()?.as_fst().get_key(ordinal);
        term.ok_or_else(|| self.file().damaged(format!("no term has ordinal={ordinal}")))
    }

    /// In a stemmed index, the FST from each normalized word to the ordinal of its term.
    pub fn words(&self) -> Result<Option<fst::Map<&[u8]>>> {
        self.file().find_section(WORDS).map(dictionary::open).transpose()
    }

    /// Visits the stored records of `docs`, in order. The index must store records.
    pub fn read_records(&self, docs: Range<u32>, mut visit: impl FnMut(u32, &[u8])) -> Result<()> {
        let (offsets, firsts) = (self.packed(STORED_OFFSETS)?, self.packed(STORED_FIRSTS)?);
        let mut next = u64::from(docs.start);
        let mut index = firsts.partition_point(|first| Ok(first <= next))?.saturating_sub(1);
        while next < docs.end.into() {
            let malformed = || self.file().damaged(format!("stored block {index} is malformed"));
            let bytes = self.file().section(STORED).get(offsets.span(index)?)?;
            let block = stored::decompress(bytes).ok_or_else(malformed)?;
            let (block_docs, mut records) = (firsts.span(index)?, stored::records(&block));
            for doc in block_docs.start..block_docs.end.min(docs.end.into()) {
                let record = records.next().ok_or_else(malformed)?;
                if doc == next {
                    visit(doc as u32, record);
                    next += 1;
                }
            }
            index += 1;
        }
        Ok(())
    }

    /// Visits the entries of one document's stored record.
    pub fn read_entries(&self, doc: u32, mut visit: impl FnMut(stored::Entry<'_>)) -> Result<()> {
        let mut is_valid = true;
        self.read_records(doc..doc + 1, |_, mut record| {
            while is_valid && !record.is_empty() {
                is_valid = stored::Entry::read(&mut record).map(&mut visit).is_some();
            }
        })?;
        let malformed =
            || self.file().damaged(format!("the record of document {doc} is malformed"));
        is_valid.then_some(()).ok_or_else(malformed)
    }
}
