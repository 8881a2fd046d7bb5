//! A segment's term dictionary, and the postings of each term.

use std::ops::Range;

use tfidf_core::{Bitmap, Error, Result};
use tfidf_format::{
    block::PADDING,
    column::Column,
    container::Container,
    dictionary::{self, FstLookup},
    packed::Packed,
    postings::{self, MAX_HEADER_BYTES, Postings},
    sections::segment::{POSTING_OFFSETS, POSTINGS, TERMS},
};

use crate::Cursor;

/// The dictionary and postings of a segment, or of a build's temporary run.
pub struct Lexicon {
    file: Container,
    document_count: u32,
}

impl Lexicon {
    /// Reads a file whose postings cover `document_count`.
    pub fn new(file: Container, document_count: u32) -> Self {
        Self { file, document_count }
    }

    /// The file.
    pub fn file(&self) -> &Container {
        &self.file
    }

    /// The number of documents, deleted or not.
    #[inline]
    pub fn document_count(&self) -> u32 {
        self.document_count
    }

    /// The FST from term to ordinal.
    #[inline]
    pub fn dictionary(&self) -> Result<fst::Map<&[u8]>> {
        dictionary::open(self.file.section(TERMS))
    }

    /// The number of terms, filter terms included.
    pub fn term_count(&self) -> Result<u64> {
        Ok(self.offsets()?.count().saturating_sub(1))
    }

    /// A term's postings, if it has any.
    #[inline]
    pub fn find(&self, term: &[u8]) -> Result<Option<TermPostings<'_>>> {
        self.dictionary()?.get(term).map(|ordinal| self.postings(ordinal)).transpose()
    }

    /// The postings of each term in each lexicon, by term and then by lexicon.
    ///
    /// A lookup is a chain of cache misses, so the lookups are interleaved.
    pub fn find_all<'a>(
        lexicons: &[&'a Self],
        terms: &[&[u8]],
    ) -> Result<Vec<Option<TermPostings<'a>>>> {
        let dictionaries = lexicons.iter().map(|lexicon| lexicon.dictionary());
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        let mut lookups = Vec::with_capacity(terms.len() * lexicons.len());
        for term in terms {
            lookups.extend(dictionaries.iter().map(|dictionary| FstLookup::new(dictionary, term)));
        }
        while lookups.iter_mut().fold(false, |has_more, lookup| lookup.step() | has_more) {}

        let ordinals = || lookups.iter().map(|lookup| lookup.value).zip(lexicons.iter().cycle());
        let found = || ordinals().filter_map(|(ordinal, lexicon)| Some((ordinal?, lexicon)));
        for (ordinal, lexicon) in found() {
            lexicon.offsets()?.prefetch(ordinal);
        }
        for (ordinal, lexicon) in found() {
            let Range { start, end } = lexicon.offsets()?.span(ordinal)?;
            lexicon.file.section(POSTINGS).prefetch(start, end.saturating_sub(start).min(448) + 64);
        }
        let mut postings = Vec::with_capacity(lookups.len());
        for (ordinal, lexicon) in ordinals() {
            postings.push(ordinal.map(|ordinal| lexicon.postings(ordinal)).transpose()?);
        }
        Ok(postings)
    }

    /// The size of the encoded postings of the term with this ordinal.
    pub fn postings_size(&self, ordinal: u64) -> Result<u64> {
        self.offsets()?.span(ordinal).map(|span| span.end.saturating_sub(span.start))
    }

    /// The postings of the term with this ordinal. Their checksums are checked here, so that
    /// cursors need not.
    #[inline]
    pub fn postings(&self, ordinal: u64) -> Result<TermPostings<'_>> {
        let span = self.offsets()?.span(ordinal)?;
        let bytes = self.file.section(POSTINGS).get(span.start..span.end + PADDING as u64)?;
        let encoded = Postings::parse(bytes, self.document_count);
        let mut encoded = encoded.ok_or_else(|| self.header_error(ordinal))?;
        encoded.list.set_format_version(self.file.version());
        Ok(TermPostings { lexicon: self, ordinal: ordinal as u32, encoded })
    }

    /// The df of the term with this ordinal, deleted documents included. It reads, and verifies the
    /// checksum of, only the header of the postings.
    pub fn doc_freq(&self, ordinal: u64) -> Result<u32> {
        let start = self.offsets()?.get(ordinal)?;
        let header = self.file.section(POSTINGS).get(start..start + MAX_HEADER_BYTES)?;
        postings::read_doc_freq(header).ok_or_else(|| self.header_error(ordinal))
    }

    #[cold]
    fn header_error(&self, ordinal: u64) -> Error {
        self.file.damaged(format!("the postings header of term ordinal {ordinal} is malformed"))
    }

    #[cold]
    pub(crate) fn report_malformed_block(&self, index: usize) -> Error {
        self.file.damaged(format!("block {index} of a posting list is malformed"))
    }

    #[inline]
    fn offsets(&self) -> Result<Packed<'_>> {
        Packed::new(self.file.section(POSTING_OFFSETS))
    }

    /// For each term that some of `docs` contain, its ordinal and how many of them do.
    pub fn dfs_within(&self, docs: &Bitmap) -> Result<Vec<[u32; 2]>> {
        let members: Vec<u32> = docs.docs().collect();
        let mut counts = vec![0; members.len()];
        let mut dfs = Vec::new();
        for ordinal in 0..self.term_count()? {
            let (postings, mut df) = (self.postings(ordinal)?, 0);
            if members.len() * 16 < postings.df() as usize {
                postings.cursor().lookup_frequencies(&members, &mut counts)?;
                df = counts.iter().filter(|&&count| count > 0).count();
            } else {
                postings.read(|block_docs, _| {
                    df += block_docs.iter().filter(|&&d| docs.contains(d)).count()
                })?;
            }
            if df > 0 {
                dfs.push([ordinal as u32, df as u32]);
            }
        }
        Ok(dfs)
    }
}

/// The postings of one term in one segment, deleted documents' included.
#[derive(Clone, Copy)]
pub struct TermPostings<'a> {
    pub(crate) lexicon: &'a Lexicon,
    pub(crate) ordinal: u32,
    pub(crate) encoded: Postings<'a>,
}

impl<'a> TermPostings<'a> {
    /// The term's index in the segment's dictionary.
    pub fn ordinal(&self) -> u32 {
        self.ordinal
    }

    /// The number of postings.
    #[inline]
    pub fn df(&self) -> u32 {
        self.encoded.df
    }

    /// A cursor over the postings.
    #[inline]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self)
    }

    /// Visits every posting, as slices of documents and counts.
    #[inline]
    pub fn read(&self, visit: impl FnMut(&[u32], &[u32])) -> Result<()> {
        self.cursor().read(0..self.lexicon.document_count, visit)
    }

    /// Whether the postings are stored as a count column, in which a lookup is one load.
    #[inline]
    pub fn is_column(&self) -> bool {
        self.encoded.column.is_some()
    }

    /// The count column, if the postings are stored as one.
    #[inline]
    pub fn column(&self) -> Option<Column<'a>> {
        self.encoded.column
    }
}
