//! The postings of adjacent pairs of a segment's most frequent terms.

use tfidf_core::Result;
use tfidf_format::{
    block::PADDING,
    postings::Postings,
    sections::segment::{PAIR_OFFSETS, PAIR_POSTINGS, PAIR_TERMS},
};

use crate::{SegmentReader, TermPostings};

/// The documents in which one term directly follows another.
#[derive(Clone, Copy)]
pub enum PairPostings<'a> {
    /// One of the terms is not frequent enough for its pairs to be stored.
    NotStored,
    /// No document has the pair.
    Empty,
    /// The documents, each with a count of 1. Their ordinal is not that of any term.
    Stored(TermPostings<'a>),
}

impl SegmentReader {
    /// The ascending ordinals of the terms whose pairs are stored.
    pub(super) fn list_pair_terms(&self) -> Result<impl Iterator<Item = u64>> {
        let values = self.find_packed(PAIR_TERMS)?.map(|terms| terms.values());
        Ok(values.transpose()?.into_iter().flatten())
    }

    /// The postings of the pair of the terms with the ordinals `first` and `second`.
    pub fn find_pair(&self, first: u32, second: u32) -> Result<PairPostings<'_>> {
        let Some(terms) = self.find_packed(PAIR_TERMS)? else { return Ok(PairPostings::NotStored) };
        let find = |ordinal: u32| -> Result<_> {
            Ok(terms.values()?.position(|other| other == u64::from(ordinal)))
        };
        let Some((row, column)) = find(first)?.zip(find(second)?) else {
            return Ok(PairPostings::NotStored);
        };
        let span = self.packed(PAIR_OFFSETS)?.span(row as u64 * terms.count() + column as u64)?;
        if span.is_empty() {
            return Ok(PairPostings::Empty);
        }
        let bytes =
            self.file().section(PAIR_POSTINGS).get(span.start..span.end + PADDING as u64)?;
        let encoded = Postings::parse(bytes, self.document_count()).ok_or_else(|| {
            self.file().damaged(format!("the postings of pair=({first}, {second}) are malformed"))
        })?;
        Ok(PairPostings::Stored(TermPostings {
            lexicon: self.lexicon(),
            ordinal: u32::MAX,
            encoded,
        }))
    }
}
