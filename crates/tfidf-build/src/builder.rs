//! The options of a new index, and of any writer.

mod fields;

use std::{io, path::Path, sync::Arc};

use tfidf_core::{CancellationToken, Error, Result, Schema, parallel};
use tfidf_format::manifest::Manifest;
use tfidf_text::Analyzer;
use tfidf_weight::Weighting;

use crate::{
    IndexWriter, IoOperation,
    context::{Context, THREAD_MEMORY_BYTES},
    directory::{IndexDirectory, OpenMode},
    output::IoHook,
    writer::Content,
};

/// Creates an index, or opens one to change it.
///
/// An index remembers its analyzer, weightings and fields. Only [`threads`](Self::threads),
/// [`memory`](Self::memory) and [`cancellation`](Self::cancellation) apply to [`open`](Self::open).
#[derive(Clone)]
#[must_use]
pub struct IndexBuilder {
    analyzer: Analyzer,
    schema: Schema,
    overwrite: bool,
    allow_empty: bool,
    threads: usize,
    memory: usize,
    io_hook: IoHook,
    cancellation: CancellationToken,
}

impl Default for IndexBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl IndexBuilder {
    /// The standard analyzer, `tfidf` weights, positions, stored text, all cores and 1 GiB of memory.
    pub fn new() -> Self {
        Self {
            analyzer: Analyzer::default(),
            schema: Schema { stores_text: true, has_positions: true, ..Schema::default() },
            overwrite: false,
            allow_empty: false,
            cancellation: CancellationToken::NEVER,
            threads: 0,
            memory: 1 << 30,
            io_hook: Arc::new(|_| Ok(())),
        }
    }

    /// Whether [`create`](Self::create) may use a directory that is not empty. An index there is
    /// replaced at the commit, atomically; other files are left alone.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.overwrite = overwrite;
        self
    }

    /// Whether a build without documents, or without any term, may replace an index that has some.
    /// The default is false, so that a failed input cannot empty an index.
    pub fn allow_empty(mut self, allow_empty: bool) -> Self {
        self.allow_empty = allow_empty;
        self
    }

    /// Stops the writer when `token` is triggered. The index is then unchanged.
    pub fn cancellation(mut self, token: CancellationToken) -> Self {
        self.cancellation = token;
        self
    }

    /// The maximum number of threads; 0, the default, is one per core. Each needs 16 MiB of the budget.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// How many bytes of terms and postings to buffer before spilling them to a temporary file.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory = bytes;
        self
    }

    /// Calls `io_hook` before each operation that changes the disk; its error fails the operation.
    #[doc(hidden)]
    pub fn io_hook(
        mut self,
        io_hook: impl Fn(IoOperation) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.io_hook = Arc::new(io_hook);
        self
    }

    /// Starts a new index in a directory, which is created if it does not exist.
    pub fn create(&self, path: impl AsRef<Path>) -> Result<IndexWriter> {
        let mut schema = Schema { analyzer: self.analyzer.describe(), ..self.schema.clone() };
        if schema.weightings.is_empty() {
            schema.weightings.push(Weighting::default().to_string());
        }
        schema.validate()?;
        let mode = if self.overwrite { OpenMode::Overwrite } else { OpenMode::CreateNew };
        let (directory, replaced) = self.acquire_directory(path.as_ref(), mode)?;
        let required_content = match &replaced {
            _ if self.allow_empty || !directory.has_index() => Content::Nothing,
            Some(manifest) => Content::classify(&manifest.segments),
            None => Content::Terms,
        };
        let generation = replaced.map_or(0, |manifest| manifest.generation);
        let manifest = Manifest { generation, schema, ..Manifest::default() };
        self.create_writer(directory, manifest, required_content)
    }

    /// Opens an index to add, replace or delete documents, merge it, or have it adopt statistics.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<IndexWriter> {
        let (directory, manifest) = self.acquire_directory(path.as_ref(), OpenMode::Update)?;
        let manifest = manifest.ok_or_else(|| Error::NoIndex { path: path.as_ref().to_owned() })?;
        self.create_writer(directory, manifest, Content::Nothing)
    }

    fn acquire_directory(
        &self,
        path: &Path,
        mode: OpenMode,
    ) -> Result<(IndexDirectory, Option<Manifest>)> {
        IndexDirectory::acquire(path, mode, self.io_hook.clone(), self.cancellation.clone())
    }

    fn create_writer(
        &self,
        directory: IndexDirectory,
        manifest: Manifest,
        required_content: Content,
    ) -> Result<IndexWriter> {
        let analyzer = Analyzer::from_description(&manifest.schema.analyzer).map_err(|error| {
            Error::Unsupported { path: directory.path().to_owned(), need: error.to_string() }
        })?;
        let max_threads = if self.threads == 0 { parallel::get_cpu_count() } else { self.threads };
        let threads = max_threads.min(self.memory / THREAD_MEMORY_BYTES).clamp(1, 1024);
        let schema = manifest.schema.clone();
        let context = Context { directory, schema, analyzer, threads, memory: self.memory };
        IndexWriter::new(context, manifest, required_content)
    }
}
