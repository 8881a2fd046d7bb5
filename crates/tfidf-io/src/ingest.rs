//! Adds batches to an index, and deletes documents together with their chunks.

use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use tfidf_index::{Filter, Index, IndexWriter, Query, SearchRequest, Sink};

use crate::chunks::parse_chunk_id;
use crate::{Batch, Error, Record, RecordReader, Summary};

/// Decides, on the indexing threads, whether a record is added.
pub(crate) type RecordFilter<'a> = &'a (dyn Fn(&Record<'_>) -> Result<bool, Error> + Sync);

/// A batch whose errors convert to the caller's type `E`.
struct IndexBatch<'a, E> {
    batch: Batch,
    filter: Option<RecordFilter<'a>>,
    error_type: PhantomData<E>,
}

impl<E: From<Error> + From<tfidf_index::Error> + Send> tfidf_index::Batch for IndexBatch<'_, E> {
    type Error = E;

    fn estimate_size(&self) -> usize {
        self.batch.estimate_size()
    }

    fn feed(self, sink: &mut Sink<'_>) -> Result<(), E> {
        let result = self.batch.for_each(|record| {
            if self.filter.map_or(Ok(true), |filter| filter(record))? {
                sink.add(&record.to_document()?).map_err(|error| locate_error(error, record))?;
            }
            Ok::<_, Error>(())
        });
        Ok(result?)
    }
}

fn locate_error(error: tfidf_index::Error, record: &Record<'_>) -> Error {
    record.location().error(error)
}

pub(crate) fn add_batches<E: From<Error> + From<tfidf_index::Error> + Send>(
    writer: &mut IndexWriter,
    batches: impl Iterator<Item = Result<Batch, E>> + Send,
    filter: Option<RecordFilter<'_>>,
) -> Result<(), E> {
    let wrap = |batch| IndexBatch { batch, filter, error_type: PhantomData };
    writer.add_batches(batches.map(|batch| batch.map(wrap)))
}

/// The new chunk count of each source that an update replaces.
#[derive(Default)]
struct ChunkCounts(Mutex<HashMap<String, u32>>);

impl ChunkCounts {
    fn add_chunk(&self, id: &str) {
        if let Some((source, number)) = parse_chunk_id(id) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(source.into(), number);
        }
    }

    /// Deletes the committed chunks that no new chunk replaces.
    fn delete_stale_chunks(self, writer: &mut IndexWriter) -> tfidf_index::Result<()> {
        let counts = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        if counts.is_empty() {
            return Ok(());
        }
        delete_chunks_if(writer, |source, number| {
            counts.get(source).is_some_and(|&count| number > count)
        })
    }
}

/// Deletes the committed chunks for whose source and number `should_delete` returns true.
fn delete_chunks_if(
    writer: &mut IndexWriter,
    mut should_delete: impl FnMut(&str, u32) -> bool,
) -> tfidf_index::Result<()> {
    let index = match Index::open(writer.directory()) {
        Err(tfidf_index::Error::NoIndex { .. }) => return Ok(()),
        index => index?,
    };
    index.for_each_document(|_, id| {
        if parse_chunk_id(id).is_some_and(|(source, number)| should_delete(source, number)) {
            writer.delete(id);
        }
    })
}

impl RecordReader {
    fn replaces_chunks(&self) -> bool {
        self.0.options.is_update && self.0.options.mapping.chunking.is_some()
    }

    /// Parses and indexes `batches` on the writer's threads, and then calls
    /// [`finish`](Self::finish). It does not commit.
    pub fn ingest<E: From<Error> + From<tfidf_index::Error> + Send>(
        &self,
        writer: &mut IndexWriter,
        batches: impl Iterator<Item = Result<Batch, E>> + Send,
    ) -> Result<Summary, E> {
        let chunk_counts = ChunkCounts::default();
        let count_chunk = |record: &Record<'_>| {
            chunk_counts.add_chunk(record.id());
            Ok(true)
        };
        add_batches(writer, batches, self.replaces_chunks().then_some(&count_chunk))?;
        chunk_counts.delete_stale_chunks(writer)?;
        Ok(self.finish()?)
    }
}

impl Batch {
    /// Adds the documents one by one, so that the writer can group them with those of other calls.
    pub fn add_to(self, writer: &mut IndexWriter) -> Result<(), Error> {
        let replaces_chunks = RecordReader(self.shared.clone()).replaces_chunks();
        let chunk_counts = ChunkCounts::default();
        self.for_each(|record| {
            if replaces_chunks {
                chunk_counts.add_chunk(record.id());
            }
            writer.add(record.to_document()?).map_err(|error| locate_error(error, record))
        })?;
        Ok(chunk_counts.delete_stale_chunks(writer)?)
    }
}

/// Deletes documents by id. In an index of chunks, the id of a source deletes all its committed
/// chunks.
pub fn delete_documents(
    writer: &mut IndexWriter,
    ids: impl IntoIterator<Item = impl AsRef<str>>,
) -> tfidf_index::Result<()> {
    let ids: Vec<_> = ids.into_iter().collect();
    let mut sources = HashSet::new();
    if writer.schema().mapping.chunking.is_some() {
        let requested: HashSet<&str> = ids.iter().map(AsRef::as_ref).collect();
        delete_chunks_if(writer, |source, _| {
            requested.get(source).map(|&source| sources.insert(source)).is_some()
        })?;
    }
    let other_ids = ids.iter().map(AsRef::as_ref).filter(|id| !sources.contains(id));
    other_ids.for_each(|id| writer.delete(id));
    Ok(())
}

/// Deletes the committed documents that pass `filters`, which combine as in a search.
pub fn delete_matching(writer: &mut IndexWriter, filters: Vec<Filter>) -> tfidf_index::Result<()> {
    let index = Index::open(writer.directory())?;
    let request = SearchRequest { filter: filters, ..SearchRequest::default() };
    for doc in index.matches(&Query::all_documents().with_options(&request))? {
        writer.delete(index.id(doc)?);
    }
    Ok(())
}
