//! Builds one segment from a stream of batches, within a memory budget.
//!
//! Each thread numbers its own documents. Records are appended in input order, which determines
//! each document's number in the segment whatever the number of threads.

use std::{
    iter::Peekable,
    mem,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use smallvec::SmallVec;
use tfidf_core::{Result, limits::INDEX_DOCUMENTS, parallel};
use tfidf_format::{
    dictionary::{SortedTerms, TermMerger, TermSource},
    manifest::FileKind,
    positions::PositionEncoder,
    sections::segment::POSTINGS,
};
use tfidf_read::{Lexicon, TransientMap};
use tfidf_text::Vocabulary;

use crate::{
    Batch,
    batch::{DocumentIndexer, index_batch},
    context::{Context, THREAD_MEMORY_BYTES},
    inverter::{self, DocMap},
    lexicon::{self, Output, Sources, TermTotals},
    merge, platform,
    posting_sink::PostingSink,
    records::{NewSegment, RecordWriter, Records},
};

/// A batch of up to this size fits in the memory that each thread has outside the budget.
const MAX_UNRESERVED_BYTES: usize = 2 << 20;
/// Indexing a byte of text takes about this many: the text, its postings and its positions.
const MEMORY_PER_TEXT_BYTE: usize = 3;

/// The segment that a writer is adding.
pub struct SegmentWriter {
    records: RecordWriter,
    /// How many documents the index already has, which count towards its limit.
    existing_count: u64,
    buffer: PostingBuffer,
    runs: Vec<(Lexicon, TransientMap)>,
}

impl SegmentWriter {
    pub fn new(context: &Context, existing_count: u64) -> Result<Self> {
        let records = RecordWriter::new(&context.directory)?;
        Ok(Self { records, existing_count, buffer: PostingBuffer::new(context), runs: Vec::new() })
    }

    pub fn document_count(&self) -> u32 {
        self.records.document_count()
    }

    pub fn add<B: Batch>(
        &mut self,
        context: &Context,
        batches: impl Iterator<Item = Result<B, B::Error>> + Send,
    ) -> Result<(), B::Error> {
        let mut batches = batches.peekable();
        while self.fill_buffer(context, &mut batches)? {
            if self.buffer.document_count > 0 {
                self.spill_buffer(context)?;
            }
        }
        Ok(())
    }

    /// Indexes batches until they end or the buffer is full. Returns whether it is full.
    ///
    /// A large batch first reserves its memory. If that exceeds the budget, the batch waits for an
    /// empty buffer, and no other batch is read until it has been indexed.
    fn fill_buffer<B: Batch>(
        &mut self,
        context: &Context,
        batches: &mut Peekable<impl Iterator<Item = Result<B, B::Error>> + Send>,
    ) -> Result<bool, B::Error> {
        let used_bytes = AtomicUsize::new(self.buffer.get_memory_bytes());
        let PostingBuffer { indexers, doc_maps, document_count } = &mut self.buffer;
        // Batches that are indexed alone all use the calling thread, and so one heap.
        let is_alone =
            batches.peek().is_some_and(|batch| compute_reservation(batch) > context.memory);
        let thread_count = if is_alone { 1 } else { context.threads };
        let is_full = AtomicBool::new(false);
        let add_usage = |byte_count: usize| {
            let total_bytes = used_bytes.fetch_add(byte_count, Relaxed).wrapping_add(byte_count);
            is_full.fetch_or(total_bytes > context.memory, Relaxed);
        };
        let mut is_empty = *document_count == 0;
        let jobs = std::iter::from_fn(|| {
            if is_full.load(Relaxed) {
                return None;
            }
            let reserved_bytes = compute_reservation(batches.peek()?);
            add_usage(reserved_bytes);
            let is_admitted = mem::take(&mut is_empty) || !is_full.load(Relaxed);
            Some((batches.next_if(|_| is_admitted)?, reserved_bytes))
        });
        let index = |(thread, indexer): &mut (usize, &mut DocumentIndexer),
                     (batch, reserved_bytes): (Result<B, B::Error>, usize)| {
            let bytes_before = indexer.memory() + reserved_bytes;
            let records = index_batch(batch?, indexer, context)?;
            add_usage(indexer.memory().wrapping_sub(bytes_before));
            is_full.fetch_or(indexer.inverter.is_full(), Relaxed);
            Ok((*thread, records))
        };
        let append = |(thread, records): (usize, Records)| {
            let added = records.document_count();
            let segment_count = u64::from(self.records.document_count()) + u64::from(added);
            INDEX_DOCUMENTS.check(self.existing_count + segment_count)?;
            doc_maps[thread].push_batch(*document_count..*document_count + added);
            *document_count += added;
            Ok::<_, B::Error>(self.records.append(records)?)
        };
        let mut threads: Vec<_> = indexers.iter_mut().enumerate().take(thread_count).collect();
        parallel::map_ordered(&mut threads, jobs, index, append)?;
        Ok(is_full.into_inner())
    }

    /// Moves the buffer to a sorted run in a temporary file.
    fn spill_buffer(&mut self, context: &Context) -> Result<()> {
        let buffer = mem::replace(&mut self.buffer, PostingBuffer::new(context));
        let (document_count, buffer_bytes) = (buffer.document_count, buffer.get_memory_bytes());
        let mut file = context.directory.create_container(FileKind::Temporary, POSTINGS)?;
        buffer.write(Output { file: &mut file, doc_values: None, pairs: None }, context)?;
        let (map, file) =
            TransientMap::open(&context.directory.path().join(file.finish()?.name()))?;
        map.release_pages();
        self.runs.push((Lexicon::new(file, document_count), map));
        if buffer_bytes >= THREAD_MEMORY_BYTES {
            platform::release_free_memory();
        }
        Ok(())
    }

    pub fn finish(mut self, context: &Context) -> Result<NewSegment> {
        let totals = if self.runs.is_empty() {
            self.buffer.write(self.records.lexicon_output(), context)?
        } else {
            self.spill_buffer(context)?;
            merge::merge_runs(&self.runs, self.records.lexicon_output(), context)?
        };
        self.records.finish(totals, context)
    }
}

/// The bytes of the budget that a batch needs while it is indexed.
fn compute_reservation<B: Batch>(batch: &Result<B, B::Error>) -> usize {
    let size = batch.as_ref().map_or(0, B::estimate_size);
    size.saturating_sub(MAX_UNRESERVED_BYTES).saturating_mul(MEMORY_PER_TEXT_BYTE)
}

/// The postings of all threads since the last spill.
struct PostingBuffer {
    indexers: Vec<DocumentIndexer>,
    /// For each indexer, the numbers of its documents in the buffer.
    doc_maps: Vec<DocMap>,
    document_count: u32,
}

impl PostingBuffer {
    fn new(context: &Context) -> Self {
        let indexers = (0..context.threads).map(|_| DocumentIndexer::new(context)).collect();
        let doc_maps = (0..context.threads).map(|_| DocMap::new()).collect();
        Self { indexers, doc_maps, document_count: 0 }
    }

    fn get_memory_bytes(&self) -> usize {
        self.indexers.iter().map(DocumentIndexer::memory).sum()
    }

    fn write(self, output: Output<'_>, context: &Context) -> Result<TermTotals> {
        let (mut terms, mut words) = (Vec::new(), Vec::new());
        parallel::map_ordered(
            &mut vec![(); context.threads],
            self.indexers.iter().map(|indexer| &indexer.vocabulary),
            |_, vocabulary| Ok((SortedTermIterator::new(vocabulary), vocabulary.list_words())),
            |(sorted_terms, sorted_words)| -> Result<()> {
                terms.push(sorted_terms);
                words.push(sorted_words);
                Ok(())
            },
        )?;
        let words = words.iter().map(|words| SortedWordIterator(words.iter()));
        let words = context.analyzer.language().map(|_| TermMerger::new(words));
        lexicon::write(output, TermMerger::new(terms), words, &self, context)
    }
}

impl Sources for PostingBuffer {
    fn document_count(&self) -> u32 {
        self.document_count
    }

    fn estimate_size(&self, source: TermSource) -> u64 {
        self.indexers[source.source].inverter.estimate_size(source.value as u32)
    }

    fn gather(
        &self,
        sources: &[TermSource],
        sink: &mut impl PostingSink,
        positions: Option<&mut PositionEncoder>,
    ) -> Result<()> {
        let readers = sources.iter().map(|&TermSource { source, value }| {
            self.indexers[source].inverter.read_postings(value as u32, &self.doc_maps[source])
        });
        inverter::interleave(&mut readers.collect::<SmallVec<[_; 4]>>(), sink, positions);
        Ok(())
    }
}

/// One thread's terms in byte order, with their numbers.
struct SortedTermIterator<'a> {
    vocabulary: &'a Vocabulary,
    numbers: std::vec::IntoIter<u32>,
}

impl<'a> SortedTermIterator<'a> {
    fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, numbers: vocabulary.sorted().into_iter() }
    }
}

impl SortedTerms for SortedTermIterator<'_> {
    fn next_term(&mut self) -> Option<(&[u8], u64)> {
        self.numbers.next().map(|number| (self.vocabulary.term(number), number.into()))
    }
}

/// One thread's words in byte order, with their terms' numbers.
struct SortedWordIterator<'a>(std::slice::Iter<'a, (String, u32)>);

impl SortedTerms for SortedWordIterator<'_> {
    fn next_term(&mut self) -> Option<(&[u8], u64)> {
        self.0.next().map(|(word, number)| (word.as_bytes(), (*number).into()))
    }
}
