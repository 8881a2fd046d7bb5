//! The one writer of an index: collects changes, and makes them one commit.

mod commit;
mod delete_requests;
mod drift;

use std::{mem, path::Path};

use tfidf_core::{CancellationToken, Error, FieldType, IndexError, Result, Schema};
use tfidf_format::manifest::{FileKind, Manifest, SegmentEntry};
use tfidf_read::{FileCache, Shard, Snapshot, Statistics};
use tfidf_text::Analyzer;
use tfidf_weight::Weighting;

use self::{
    commit::{Rewrite, Transaction},
    delete_requests::DeleteRequests,
};
use crate::{Batch, Document, context::Context, segment_writer::SegmentWriter};

/// The maximum size of a batch of singly added documents.
const BATCH_BYTES: usize = 512 << 10;
/// How many such batches accumulate for each thread before the threads are started.
const BATCHES_PER_THREAD: usize = 8;

/// What a commit did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// The documents added, replacements included.
    pub added: u64,
    /// The documents that were replaced by one with the same id.
    pub replaced: u64,
    /// The documents deleted by id.
    pub deleted: u64,
    /// The ids that were to be deleted, and that no document had.
    pub missing: Vec<String>,
    /// The number of live documents after the commit.
    pub documents: u64,
    /// The number of segments after the commit.
    pub segments: usize,
}

/// How much an index contains. A build does not replace an index with less, unless that is allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    Nothing,
    DocumentsWithoutTerms,
    Terms,
}

impl Content {
    pub fn classify<'a>(segments: impl IntoIterator<Item = &'a SegmentEntry>) -> Self {
        match segments.into_iter().map(|entry| entry.live_length).max() {
            None => Self::Nothing,
            Some(0) => Self::DocumentsWithoutTerms,
            Some(_) => Self::Terms,
        }
    }
}

/// Changes an index. Nothing is visible until [`commit`](Self::commit), and dropping the writer
/// without that leaves the index as it was.
#[must_use = "changes are lost unless they are committed"]
pub struct IndexWriter {
    manifest: Manifest,
    weightings: Vec<Weighting>,
    segment_writer: Option<SegmentWriter>,
    /// Singly added documents, until there are enough to occupy the threads.
    pending_batches: Vec<Vec<Document<'static>>>,
    pending_bytes: usize,
    /// The value of `pending_bytes` at which the last pending batch is full.
    batch_end: usize,
    deletes: DeleteRequests,
    /// What the index that this writer replaces contains, and so what the commit must contain.
    required_content: Content,
    files: FileCache,
    merge_all: bool,
    erase: bool,
    failed: bool,
    /// Last, so that the files above are closed before the directory removes them.
    context: Context,
}

impl IndexWriter {
    pub(crate) fn new(
        context: Context,
        manifest: Manifest,
        required_content: Content,
    ) -> Result<Self> {
        Ok(Self {
            weightings: Shard::parse_weightings(&manifest.schema, context.directory.path())?,
            manifest,
            segment_writer: None,
            pending_batches: Vec::new(),
            pending_bytes: 0,
            batch_end: 0,
            deletes: DeleteRequests::default(),
            required_content,
            files: FileCache::new(context.directory.path()),
            merge_all: false,
            erase: true,
            failed: false,
            context,
        })
    }

    /// Uses the segments that `snapshot` has mapped and verified, if it is of the same directory.
    #[doc(hidden)]
    pub fn use_mapped_segments(&mut self, snapshot: &Snapshot) {
        let segments = self.manifest.segments.iter().map(|entry| &entry.file);
        let files = segments.chain(&self.manifest.statistics);
        self.files = snapshot.shards()[0].share_files(self.context.directory.path(), files);
    }

    /// The index's analyzer description, fields and field mapping.
    pub fn schema(&self) -> &Schema {
        &self.context.schema
    }

    /// The analyzer that documents go through.
    pub fn analyzer(&self) -> &Analyzer {
        &self.context.analyzer
    }

    /// The token that stops this writer.
    pub fn cancellation(&self) -> &CancellationToken {
        self.context.directory.cancellation()
    }

    /// The canonical path of the index's directory, which this writer has locked.
    pub fn directory(&self) -> &Path {
        self.context.directory.path()
    }

    /// Sets whether a commit that has a [`delete`](Self::delete) rewrites every segment that contains
    /// deleted or replaced documents, so that their text is in no file. The default is true.
    pub fn erase(&mut self, erase: bool) {
        self.erase = erase;
    }

    /// The fields that searches can filter by.
    pub fn filter_fields(&self) -> Vec<String> {
        self.context.schema.field_names(FieldType::Keyword)
    }

    /// The fields that are returned with hits.
    pub fn stored_fields(&self) -> Vec<String> {
        self.context.schema.field_names(FieldType::Stored)
    }

    /// Adds a document, replacing any that an earlier commit gave the same id. The same id twice
    /// in one commit is an error, which the commit reports.
    pub fn add(&mut self, document: Document<'_>) -> Result<()> {
        self.context.directory.cancellation().check()?;
        let size = document.check(&self.context.schema)?;
        let batch_bytes = BATCH_BYTES.min(self.context.memory / (4 * BATCHES_PER_THREAD));
        let max_pending_bytes = batch_bytes * BATCHES_PER_THREAD * self.context.threads;
        if size >= max_pending_bytes {
            // Indexing it at once avoids a copy of borrowed text.
            return self.add_batches(std::iter::once(Ok(vec![document])));
        }
        match self.pending_batches.last_mut() {
            Some(batch) if self.pending_bytes < self.batch_end => batch.push(document.into_owned()),
            _ => {
                self.pending_batches.push(vec![document.into_owned()]);
                self.batch_end = self.pending_bytes + batch_bytes;
            }
        }
        self.pending_bytes += size;
        if self.pending_bytes >= max_pending_bytes {
            self.index_pending_batches()?;
        }
        Ok(())
    }

    /// Adds batches of documents, in order, opening them on all the writer's threads. After an
    /// error the writer can only be dropped.
    pub fn add_batches<B: Batch>(
        &mut self,
        batches: impl Iterator<Item = Result<B, B::Error>> + Send,
    ) -> Result<(), B::Error> {
        self.index_pending_batches()?;
        self.index_batches(batches)
    }

    fn index_pending_batches(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        match mem::take(&mut self.pending_batches) {
            none if none.is_empty() && !self.failed => Ok(()),
            batches => self.index_batches(batches.into_iter().map(Ok)),
        }
    }

    fn index_batches<B: Batch>(
        &mut self,
        batches: impl Iterator<Item = Result<B, B::Error>> + Send,
    ) -> Result<(), B::Error> {
        let cancellation = self.context.directory.cancellation();
        let batches = batches.map(|batch| cancellation.check().map_err(B::Error::from).and(batch));
        if mem::replace(&mut self.failed, true) {
            return Err(Error::WriterFailed.into());
        }
        let existing_count =
            self.manifest.segments.iter().map(|entry| u64::from(entry.document_count)).sum();
        let segment_writer = self
            .segment_writer
            .take()
            .map_or_else(|| SegmentWriter::new(&self.context, existing_count), Ok)?;
        self.segment_writer.insert(segment_writer).add(&self.context, batches)?;
        self.failed = false;
        Ok(())
    }

    /// Deletes the document with this id, whether it is committed or was added to this writer.
    pub fn delete(&mut self, id: impl Into<String>) {
        let pending_count: usize = self.pending_batches.iter().map(Vec::len).sum();
        let indexed_count = self.segment_writer.as_ref().map_or(0, SegmentWriter::document_count);
        self.deletes.insert(id.into(), indexed_count + pending_count as u32);
    }

    /// Has the commit leave one segment, without deleted documents.
    pub fn merge(&mut self) {
        self.merge_all = true;
    }

    /// Has the index score by the statistics of a larger corpus, from this commit on.
    pub fn adopt(&mut self, statistics: &Statistics) -> Result<()> {
        statistics.check_analyzer(&self.context.schema.analyzer)?;
        let (fingerprint, bytes) = (statistics.fingerprint(), statistics.as_bytes()?);
        let file = self.context.directory.write_file(FileKind::Statistics, fingerprint, bytes)?;
        let manifest = &mut self.manifest;
        (manifest.statistics, manifest.pivot_sum) = (Some(file), None);
        manifest.drifts.clear();
        manifest.segments.iter_mut().for_each(|entry| entry.weights.clear());
        Ok(())
    }

    /// Makes the changes durable and visible, atomically. After an error the index has the old
    /// commit or, if only the last sync failed, the new one.
    pub fn commit(mut self) -> Result<Commit> {
        self.index_pending_batches()?;
        let segment_writer =
            self.segment_writer.take().filter(|writer| writer.document_count() > 0);
        let new_segment = segment_writer.map(|writer| writer.finish(&self.context)).transpose()?;
        if Content::classify(new_segment.iter().map(|new| &new.entry)) < self.required_content {
            let path = self.context.directory.path().to_owned();
            return Err(IndexError::EmptyOverwrite { path }.into());
        }
        let rewrite = if self.merge_all {
            Rewrite::All
        } else if self.erase && !self.deletes.is_empty() {
            Rewrite::WithDeletions
        } else {
            Rewrite::ByPolicy
        };
        Transaction::new(self.manifest, self.weightings, rewrite, self.files, self.context)
            .run(new_segment, &self.deletes)
    }
}
