//! Writes a dictionary, postings and positions from sorted sources: threads' memory, runs or segments.
//!
//! Batches of terms are encoded on all threads, and enter the file and the FST in order.

mod pairs;
mod postings_writer;
mod term_batch;

use std::{io, iter};

use tfidf_core::{Error, Result, limits::Limit, parallel};
use tfidf_format::{
    dictionary::{self, SortedTerms, TermMerger, TermSource},
    field_terms,
    positions::PositionEncoder,
    sections::segment::*,
};

pub use self::pairs::PairWriter;
use self::{
    postings_writer::PostingsWriter,
    term_batch::{Encoders, TermBatch},
};
use crate::{
    context::{Context, THREAD_MEMORY_BYTES},
    directory::IndexDirectory,
    doc_values::DocValuesWriter,
    output::{ContainerFileWriter, Spool},
    platform,
    posting_sink::PostingSink,
};

const SEGMENT_TERMS: Limit =
    Limit { name: "distinct terms in a segment", maximum: u32::MAX as u64 };
/// The new ordinal of a term that has no postings left.
const DROPPED_TERM: u32 = u32::MAX;
/// The sources release their pages each time that this many bytes have been written.
const MAX_RESIDENT_BYTES: usize = 4 << 20;
/// A term is encoded whole, in a few times its size. So a batch that is larger than this fraction of
/// the memory budget is encoded while no other is.
const MAX_CONCURRENT_FRACTION: usize = 16;

/// The postings of the terms that are merged.
pub trait Sources: Sync {
    /// How many documents the postings cover.
    fn document_count(&self) -> u32;
    /// Estimates how many postings one source has for a term.
    fn estimate_size(&self, source: TermSource) -> u64;
    /// Frees the resident pages of the files that have been read so far.
    fn release_pages(&self) {}
    /// Pushes a term's postings and positions, from all its sources, in document order.
    fn gather(
        &self,
        sources: &[TermSource],
        sink: &mut impl PostingSink,
        positions: Option<&mut PositionEncoder>,
    ) -> Result<()>;
}

/// How many terms and postings the text has, without those of keywords and field counts.
#[derive(Clone, Copy, Default)]
pub struct TermTotals {
    pub term_count: u32,
    pub posting_count: u64,
}

/// Where a lexicon is written.
pub struct Output<'a> {
    pub file: &'a mut ContainerFileWriter,
    /// Receives the keywords' documents. A temporary run has no doc values.
    pub doc_values: Option<&'a mut DocValuesWriter>,
    /// Receives the frequent terms. A temporary run has no pairs.
    pub pairs: Option<&'a mut PairWriter>,
}

/// Writes the sections of a lexicon. A term with no postings left is dropped.
///
/// `words` are those of a stemmed index. Their sources and values are numbered as in `terms`.
pub fn write(
    output: Output<'_>,
    mut terms: TermMerger<impl SortedTerms + Send>,
    words: Option<TermMerger<impl SortedTerms>>,
    sources: &impl Sources,
    context: &Context,
) -> Result<TermTotals> {
    let (directory, has_positions) = (&context.directory, context.schema.has_positions);
    output.file.write_section(POSTINGS, &[])?;
    let mut writer = LexiconWriter {
        output,
        dictionary: FstWriter::new(directory)?,
        term_count: 0,
        totals: TermTotals::default(),
        postings: PostingsWriter::new(directory, has_positions),
        new_ordinals: words.is_some().then(Vec::new),
    };
    let mut encoders: Vec<_> = (0..context.threads).map(|_| Encoders::default()).collect();
    let mut resident_bytes = 0;
    let mut append = |batch: TermBatch| {
        resident_bytes += batch.postings.len() + batch.positions.len();
        if resident_bytes > MAX_RESIDENT_BYTES {
            sources.release_pages();
            resident_bytes = 0;
        }
        writer.append(&batch, directory)
    };
    let encode =
        |encoders: &mut _, batch: TermBatch| batch.encode(sources, has_positions, encoders);
    let max_size = context.memory.max(THREAD_MEMORY_BYTES) / MAX_CONCURRENT_FRACTION;
    let is_small = |batch: &TermBatch| batch.size <= max_size as u64;
    let mut batches = iter::from_fn(|| TermBatch::take(&mut terms, sources)).peekable();
    loop {
        let small_batches = iter::from_fn(|| batches.next_if(is_small));
        parallel::map_ordered(&mut encoders, small_batches, encode, &mut append)?;
        let Some(large_batch) = batches.next() else { break };
        append(encode(&mut Encoders::default(), large_batch)?)?;
        platform::release_free_memory();
    }
    writer.finish(words, directory)
}

struct LexiconWriter<'a> {
    output: Output<'a>,
    dictionary: FstWriter<'a>,
    term_count: u64,
    totals: TermTotals,
    postings: PostingsWriter,
    /// If there are words: for each source, the ordinal that each of its terms has been given.
    new_ordinals: Option<Vec<Vec<u32>>>,
}

impl LexiconWriter<'_> {
    fn append(&mut self, batch: &TermBatch, directory: &IndexDirectory) -> Result<()> {
        for entry in batch.entries.iter().filter(|entry| entry.df > 0) {
            let (term, ordinal) = (&batch.terms[entry.term.clone()], self.term_count);
            self.term_count += 1;
            SEGMENT_TERMS.check(self.term_count)?;
            self.dictionary.insert(term, ordinal)?;
            let postings = &batch.postings[entry.postings.clone()];
            let positions = entry.positions.clone().map(|range| &batch.positions[range]);
            self.postings.push(self.output.file, postings, positions)?;
            if dictionary::is_text(term) {
                self.totals.term_count += 1;
                self.totals.posting_count += u64::from(entry.df);
                self.record_ordinal(&batch.sources[entry.sources.clone()], ordinal as u32);
                if let Some((pairs, positions)) = self.output.pairs.as_mut().zip(positions)
                    && pairs.accepts_term(entry.df)
                {
                    pairs.push_term(ordinal as u32, entry.df, [postings, positions], directory)?;
                }
            } else if let Some(doc_values) = &mut self.output.doc_values
                && let Some((field, _)) = field_terms::parse_keyword(term)
            {
                let docs = &batch.keyword_docs[entry.keyword_docs.clone()];
                doc_values.push_keyword(field, ordinal as u32, docs)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn record_ordinal(&mut self, sources: &[TermSource], ordinal: u32) {
        let Some(new_ordinals) = &mut self.new_ordinals else { return };
        for &TermSource { source, value } in sources {
            new_ordinals.resize(new_ordinals.len().max(source + 1), Vec::new());
            let ordinals = &mut new_ordinals[source];
            ordinals.resize(ordinals.len().max(value as usize + 1), DROPPED_TERM);
            ordinals[value as usize] = ordinal;
        }
    }

    fn finish(
        self,
        words: Option<TermMerger<impl SortedTerms>>,
        directory: &IndexDirectory,
    ) -> Result<TermTotals> {
        let file = self.output.file;
        self.postings.finish(file)?;
        file.write_spool(TERMS, self.dictionary.finish()?)?;
        if let Some((mut words, new_ordinals)) = words.zip(self.new_ordinals) {
            let mut fst = FstWriter::new(directory)?;
            let get_ordinal = |s: &TermSource| new_ordinals.get(s.source)?.get(s.value as usize);
            while let Some((word, sources)) = words.next_term() {
                // In the rare case that a word has two terms, the minimum is deterministic.
                let ordinal = sources.iter().filter_map(get_ordinal).min();
                if let Some(&ordinal) = ordinal.filter(|&&ordinal| ordinal != DROPPED_TERM) {
                    fst.insert(word, ordinal.into())?;
                }
            }
            file.write_spool(WORDS, fst.finish()?)?;
        }
        Ok(self.totals)
    }
}

/// Builds an FST in a spool.
struct FstWriter<'a> {
    builder: fst::MapBuilder<Spool>,
    directory: &'a IndexDirectory,
}

impl<'a> FstWriter<'a> {
    fn new(directory: &'a IndexDirectory) -> Result<Self> {
        let builder = fst::MapBuilder::new(directory.create_spool());
        Ok(Self { builder: builder.map_err(|error| convert_error(error, directory))?, directory })
    }

    #[inline]
    fn insert(&mut self, key: &[u8], value: u64) -> Result<()> {
        self.builder.insert(key, value).map_err(|error| convert_error(error, self.directory))
    }

    fn finish(self) -> Result<Spool> {
        self.builder.into_inner().map_err(|error| convert_error(error, self.directory))
    }
}

fn convert_error(error: fst::Error, directory: &IndexDirectory) -> Error {
    Error::io(directory.path())(match error {
        fst::Error::Io(cause) => cause,
        fst::Error::Fst(cause) => io::Error::other(cause),
    })
}
