//! The native part of `IndexWriter`.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::{mem, process, thread};

use pyo3::prelude::*;
use tfidf_index::{CancellationToken, Commit, IndexBuilder, IndexWriter};
use tfidf_io::{Batch, Note, Options, RecordReader, Summary, SyncCache};

use crate::arrow::ArrowStream;
use crate::convert::Ids;
use crate::error::{Exception, Result, TfidfError, append_remedy};
use crate::index::Snapshot;
use crate::parallel;
use crate::records::ObjectReader;
use crate::schema::{MappingOptions, SchemaOptions};
use crate::statistics::Statistics;

/// After a larger batch, the next one is not read until the writer asks for it.
const MAX_READ_AHEAD_BYTES: usize = 4 << 20;

/// The fields of `tfidf_index.Commit`.
type CommitFields = (u64, u64, u64, Vec<String>, u64, usize);

/// `tfidf_index._options.ReadOptions`.
#[derive(FromPyObject)]
struct ReadOptions {
    mapping: MappingOptions,
    is_update: bool,
    format: Option<String>,
    encoding: Option<String>,
    delimiter: Option<String>,
    escape_char: Option<String>,
}

impl ReadOptions {
    fn create_reader(self, writer: &IndexWriter) -> Result<RecordReader> {
        fn parse<T: std::str::FromStr<Err: ToString>>(name: Option<String>) -> Result<Option<T>> {
            name.map(|name| name.parse().map_err(Exception::from_input_error)).transpose()
        }
        Ok(RecordReader::new(Options {
            is_update: self.is_update,
            format: parse(self.format)?,
            encoding: parse(self.encoding)?,
            delimiter: parse(self.delimiter)?,
            escape: parse(self.escape_char)?,
            ..Options::for_update(writer, self.mapping.into_mapping())?
        })?)
    }
}

/// An index with uncommitted changes.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct Writer {
    /// `None` while a call is using it, and permanently after a commit or an error.
    writer: Mutex<Option<IndexWriter>>,
    token: CancellationToken,
    /// Speeds up the first `sync` of an index whose only change was one `add_files`.
    sync_cache: Mutex<Option<SyncCache>>,
    /// Whether the changes are large enough to justify a thread that lets Ctrl-C stop the commit.
    has_large_changes: AtomicBool,
    /// A forked child has a copy of the writer, which it must neither use nor drop.
    process_id: u32,
}

#[pymethods]
impl Writer {
    /// Creates an index if there is a `schema`, and otherwise opens one.
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        schema: Option<SchemaOptions>,
        threads: Option<usize>,
        memory: Option<usize>,
    ) -> Result<Self> {
        let token = CancellationToken::new();
        let builder = IndexBuilder::new().threads(parallel::get_thread_count(threads));
        let builder = memory.into_iter().fold(builder, IndexBuilder::memory);
        let builder = builder.cancellation(token.clone());
        let writer = py.detach(|| match schema {
            Some(schema) => Result::Ok(schema.configure_builder(builder, &path)?.create(path)?),
            None => Ok(builder.open(path)?),
        })?;
        let (writer, has_large_changes) = (Mutex::new(Some(writer)), AtomicBool::new(false));
        Ok(Self {
            writer,
            token,
            sync_cache: Mutex::default(),
            has_large_changes,
            process_id: process::id(),
        })
    }

    fn share_segments(&self, snapshot: &Snapshot) {
        if let Some(writer) = &mut *lock(&self.writer) {
            snapshot.0.share_segments(writer);
        }
    }

    /// Adds pairs, dicts or strings, and returns the notes about them.
    fn add_objects(
        &self,
        documents: &Bound<'_, PyAny>,
        options: ReadOptions,
    ) -> Result<Vec<String>> {
        let (py, mut writer) = (documents.py(), self.take_writer()?);
        let reader = options.create_reader(&writer)?;
        let mut objects = ObjectReader::new(documents, &reader)?;
        let first_batch = objects.read_batch();
        if self.is_forked() {
            mem::forget(writer);
            return Err(first_batch.err().unwrap_or_else(create_closed_error));
        }
        let mut first_batch = first_batch?;
        if objects.is_exhausted() {
            let batches = first_batch.into_iter().map(Result::Ok);
            let summary = py.detach(|| reader.ingest(&mut writer, batches))?;
            return Ok(self.finish_adding(writer, &summary));
        }
        self.ingest_in_background(py, writer, reader, || match first_batch.take() {
            None => objects.read_batch(),
            batch => Ok(batch),
        })
    }

    fn add_stream(
        &self,
        py: Python<'_>,
        stream: &ArrowStream,
        options: ReadOptions,
    ) -> Result<Vec<String>> {
        let writer = self.take_writer()?;
        let reader = options.create_reader(&writer)?;
        let mut batches = reader.read_arrow(stream.take_reader()?)?;
        // A stream that a Python generator feeds acquires the GIL itself.
        let read_batch = || Ok(py.detach(|| batches.next()).transpose()?);
        self.ingest_in_background(py, writer, reader.clone(), read_batch)
    }

    fn add_files(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
        options: ReadOptions,
    ) -> Result<Vec<String>> {
        let (mut writer, is_new) = (self.take_writer()?, !options.is_update);
        let reader = options.create_reader(&writer)?;
        let (summary, cache) = parallel::run_interruptibly(py, &self.token, || {
            let corpus = reader.read_files(&paths)?;
            let cache = is_new.then(|| SyncCache::from_corpus(&corpus));
            Result::Ok((reader.ingest(&mut writer, corpus)?, cache))
        })??;
        *lock(&self.sync_cache) = cache;
        self.has_large_changes.store(true, Relaxed);
        Ok(self.finish_adding(writer, &summary))
    }

    /// Makes the index equal to a fresh build of `paths`, and commits.
    fn sync_files(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
        options: ReadOptions,
        allow_empty: bool,
    ) -> Result<(CommitFields, Vec<String>)> {
        let writer = self.take_writer()?;
        let reader = options.create_reader(&writer)?;
        let sync = || reader.sync(writer, &paths, allow_empty);
        let (commit, summary) = parallel::run_interruptibly(py, &self.token, sync)??;
        Ok((to_commit_fields(commit), format_notes(&summary)))
    }

    fn delete_documents(&self, py: Python<'_>, ids: Ids, erase: bool) -> Result<()> {
        self.modify(py, erase, |writer| {
            writer.erase(erase);
            Ok(tfidf_io::delete_documents(writer, ids.0)?)
        })
    }

    fn merge_segments(&self, py: Python<'_>) -> Result<()> {
        self.modify(py, true, |writer| {
            writer.merge();
            Ok(())
        })
    }

    fn adopt_statistics(&self, py: Python<'_>, statistics: &Statistics) -> Result<()> {
        self.modify(py, true, |writer| Ok(writer.adopt(&statistics.0)?))
    }

    fn commit(&self, py: Python<'_>) -> Result<CommitFields> {
        let cache = lock(&self.sync_cache).take();
        let writer = self.take_writer()?;
        let directory = writer.directory().to_owned();
        let commit = if self.has_large_changes.load(Relaxed) {
            parallel::run_interruptibly(py, &self.token, || writer.commit())??
        } else {
            py.detach(|| writer.commit())?
        };
        cache.inspect(|cache| cache.save(&directory));
        Ok(to_commit_fields(commit))
    }

    /// Discards the changes, unless they have been committed.
    fn close(&self) {
        let writer = lock(&self.writer).take();
        if self.is_forked() {
            mem::forget(writer);
        }
    }
}

impl Writer {
    fn is_forked(&self) -> bool {
        self.process_id != process::id()
    }

    /// Only success returns the writer, so that a partial change is never committed.
    fn take_writer(&self) -> Result<IndexWriter> {
        *lock(&self.sync_cache) = None;
        let writer = (!self.is_forked()).then(|| lock(&self.writer).take());
        writer.flatten().ok_or_else(create_closed_error)
    }

    fn modify(
        &self,
        py: Python<'_>,
        is_large: bool,
        change: impl FnOnce(&mut IndexWriter) -> Result<()> + Send,
    ) -> Result<()> {
        let mut writer = self.take_writer()?;
        py.detach(|| change(&mut writer))?;
        self.has_large_changes.fetch_or(is_large, Relaxed);
        *lock(&self.writer) = Some(writer);
        Ok(())
    }

    fn finish_adding(&self, writer: IndexWriter, summary: &Summary) -> Vec<String> {
        *lock(&self.writer) = Some(writer);
        format_notes(summary)
    }

    /// Indexes on other threads the batches that `read_batch` produces on this one.
    fn ingest_in_background(
        &self,
        py: Python<'_>,
        mut writer: IndexWriter,
        reader: RecordReader,
        mut read_batch: impl FnMut() -> Result<Option<Batch>>,
    ) -> Result<Vec<String>> {
        // The channel has no buffer, so that at most one batch is outside the memory budget.
        let (sender, batches) = mpsc::sync_channel(0);
        // The thread is not scoped, because a child that `read_batch` forks must not join it.
        let indexing = thread::Builder::new().spawn(move || {
            let summary = reader.ingest(&mut writer, batches.into_iter().flatten().map(Result::Ok));
            summary.map(|summary| (writer, summary))
        });
        let indexing = indexing.map_err(PyErr::from)?;
        let mut send_batches = || loop {
            py.check_signals()?;
            let Some(batch) = read_batch()?.filter(|_| !self.is_forked()) else { return Ok(()) };
            // Sending `None` blocks until the writer is ready for another batch.
            let barrier = (batch.estimate_size() > MAX_READ_AHEAD_BYTES).then_some(None);
            let mut messages = [Some(batch)].into_iter().chain(barrier);
            // Sending fails only if indexing has failed, and that error is reported below.
            if !py.detach(|| messages.all(|message| sender.send(message).is_ok())) {
                return Result::Ok(());
            }
        };
        let reading = send_batches();
        if self.is_forked() {
            mem::forget((sender, indexing));
            return Err(reading.err().unwrap_or_else(create_closed_error));
        }
        if reading.is_err() {
            self.token.cancel();
        }
        drop(sender);
        let indexed = py.detach(|| indexing.join()).unwrap_or_else(|panic| resume_unwind(panic));
        let (writer, summary) = reading.and(indexed)?;
        self.has_large_changes.store(true, Relaxed);
        Ok(self.finish_adding(writer, &summary))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.close();
    }
}

/// The callers hold the GIL, so a fork never copies a locked mutex.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn create_closed_error() -> Exception {
    let message = "this writer has committed, has failed, or belongs to another thread or process; \
                   open a new one";
    TfidfError::new_err(message).into()
}

fn to_commit_fields(commit: Commit) -> CommitFields {
    let Commit { added, replaced, deleted, missing, documents, segments, .. } = commit;
    (added, replaced, deleted, missing, documents, segments)
}

fn format_notes(summary: &Summary) -> Vec<String> {
    // Numbering is the documented behavior for plain texts, so it is not a warning.
    let notes = summary.notes.iter().filter(|note| **note != Note::Numbered);
    notes.map(|note| append_remedy(note.to_string(), note.remedy())).collect()
}
