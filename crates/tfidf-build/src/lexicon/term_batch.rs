//! Encodes the postings and positions of consecutive terms, on any thread.

use std::{mem, ops::Range};

use tfidf_core::Result;
use tfidf_format::{
    block::PADDING,
    dictionary::{self, SortedTerms, TermMerger, TermSource},
    field_terms,
    list::ListEncoder,
    positions::PositionEncoder,
    postings::{self, Postings},
};

use super::Sources;
use crate::posting_sink::PostingSink;

/// A batch ends with the first term that brings it to this many postings.
const BATCH_POSTINGS: u64 = 200_000;
/// The fixed cost of a term, in postings.
const TERM_COST: u64 = 64;

/// One thread's reusable encoders.
#[derive(Default)]
pub struct Encoders {
    postings: ListEncoder,
    positions: PositionEncoder,
    keyword_postings: Vec<(u32, u32)>,
}

/// Where one term's data is in the buffers of its batch.
#[derive(Default)]
pub struct TermEntry {
    pub term: Range<usize>,
    pub sources: Range<usize>,
    pub df: u32,
    pub postings: Range<usize>,
    pub positions: Option<Range<usize>>,
    pub keyword_docs: Range<usize>,
}

#[derive(Default)]
pub struct TermBatch {
    /// The sum of [`Sources::estimate_size`], and of the terms' fixed costs.
    pub size: u64,
    pub entries: Vec<TermEntry>,
    pub terms: Vec<u8>,
    pub sources: Vec<TermSource>,
    pub postings: Vec<u8>,
    pub positions: Vec<u8>,
    /// The documents of the keywords, for their doc values.
    pub keyword_docs: Vec<u32>,
}

/// Appends `elements` to `buffer`, and returns their range in it.
fn append<T>(buffer: &mut Vec<T>, elements: impl IntoIterator<Item = T>) -> Range<usize> {
    let start = buffer.len();
    buffer.extend(elements);
    start..buffer.len()
}

impl TermBatch {
    /// Takes the next terms, if any are left.
    pub fn take(terms: &mut TermMerger<impl SortedTerms>, sources: &impl Sources) -> Option<Self> {
        let (mut batch, mut size) = (Self::default(), 0);
        while size < BATCH_POSTINGS
            && let Some((term, term_sources)) = terms.next_term()
        {
            batch.entries.push(TermEntry {
                term: append(&mut batch.terms, term.iter().copied()),
                sources: append(&mut batch.sources, term_sources.iter().copied()),
                ..TermEntry::default()
            });
            size += TERM_COST + term_sources.iter().map(|&s| sources.estimate_size(s)).sum::<u64>();
        }
        (size > 0).then_some(Self { size, ..batch })
    }

    pub fn encode(
        mut self,
        sources: &impl Sources,
        has_positions: bool,
        encoders: &mut Encoders,
    ) -> Result<Self> {
        let Encoders { postings, positions, keyword_postings } = encoders;
        let document_count = sources.document_count();
        let mut entries = mem::take(&mut self.entries);
        for entry in &mut entries {
            let (term, term_sources) =
                (&self.terms[entry.term.clone()], &self.sources[entry.sources.clone()]);
            let has_positions = has_positions && dictionary::is_text(term);
            if field_terms::parse_keyword(term).is_some() {
                sources.gather(term_sources, keyword_postings, None)?;
                let docs = keyword_postings.iter().map(|&(doc, _)| doc);
                entry.keyword_docs = append(&mut self.keyword_docs, docs);
                postings.extend_postings(keyword_postings.drain(..));
            } else {
                sources.gather(term_sources, postings, has_positions.then_some(&mut *positions))?;
            }
            entry.df = postings.count();
            if entry.df == 0 {
                continue;
            }
            let (start, positions_start) = (self.postings.len(), self.positions.len());
            postings::write(postings, document_count, &mut self.postings);
            entry.postings = start..self.postings.len();
            if has_positions {
                self.postings.resize(entry.postings.end + PADDING, 0);
                let written = Postings::parse(&self.postings[start..], document_count);
                let column = written.and_then(|written| written.column);
                positions.finish(column, document_count, &mut self.positions);
                entry.positions = Some(positions_start..self.positions.len());
                self.postings.truncate(entry.postings.end);
            }
        }
        Ok(Self { entries, ..self })
    }
}
