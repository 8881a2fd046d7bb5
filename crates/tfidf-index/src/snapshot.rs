//! An open index.

use std::{fmt, path::Path, sync::Arc};

use tfidf_core::{CancellationToken, DocId, Error, Result};
use tfidf_query::Searcher;
use tfidf_read::{SegmentReader, Snapshot, Statistics};
use tfidf_text::Analyzer;
use tfidf_weight::Weighting;

/// An immutable snapshot of an index, or of several shards searched as one.
///
/// It is `Send + Sync` and cheap to clone. It writes and locks nothing, and later commits do not
/// change it; [`Index::reopen`] gives the latest.
#[derive(Clone)]
pub struct Index {
    pub(crate) searcher: Arc<Searcher>,
}

impl Index {
    /// How many weightings that are [derived](Index::derives) stay in memory: those last used.
    pub const DERIVED_KEPT: usize = Snapshot::DERIVED_KEPT;

    /// Maps the latest commit of the index in a directory. Nothing else is read until it is needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_shards([path])
    }

    /// Maps several indexes as one. Among equal scores, the earlier shard comes first.
    ///
    /// The scores are those of a single index of all their documents. Shards that have adopted the
    /// sum of their [`Statistics`] are ready at once; otherwise the first search derives the norms.
    pub fn open_shards(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let paths: Vec<_> = paths.into_iter().collect();
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        Self::from_snapshot(Snapshot::open_shards(&paths)?)
    }

    fn from_snapshot(snapshot: Snapshot) -> Result<Self> {
        Ok(Self { searcher: Arc::new(Searcher::new(snapshot)?) })
    }

    /// Limits the threads that derive norms; 0, the default, is one per core. The limit also
    /// applies to this index's clones, and to what it [reopens](Index::reopen).
    #[must_use]
    pub fn with_threads(self, max_threads: usize) -> Self {
        self.snapshot().set_max_threads(max_threads);
        self
    }

    /// Checks every checksum and invariant of the index in a directory. An error names the file.
    pub fn verify(path: impl AsRef<Path>) -> Result<()> {
        Snapshot::verify(path.as_ref())
    }

    /// Checks every checksum now, and not at each chunk's first use. That also warms the page cache.
    pub fn verify_checksums(&self) -> Result<()> {
        self.snapshot().verify_checksums()
    }

    /// Whether no commit has been made since this was opened, and no link to it has moved.
    pub fn is_latest(&self) -> Result<bool> {
        self.snapshot().is_latest()
    }

    /// The latest commit: this same snapshot, if nothing has been committed since.
    ///
    /// Files that both commits have are neither mapped nor verified again.
    pub fn reopen(&self) -> Result<Self> {
        if self.is_latest()? {
            Ok(self.clone())
        } else {
            Self::from_snapshot(self.snapshot().reopen()?)
        }
    }

    /// Lets a writer of this index use the segments that this snapshot has mapped and verified,
    /// which makes a small commit faster. The snapshot may be of any earlier commit.
    #[cfg(feature = "build")]
    pub fn share_segments(&self, writer: &mut tfidf_build::IndexWriter) {
        writer.use_mapped_segments(self.snapshot());
    }

    /// The absolute path of each shard.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.snapshot().shards().iter().map(|shard| shard.path.as_path())
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        self.searcher.snapshot()
    }

    pub(crate) fn locate(&self, doc: DocId) -> Result<(&SegmentReader, u32)> {
        let (segment, local) = self.snapshot().locate(doc)?;
        Ok((&self.snapshot().segment_set().segments[segment], local))
    }

    /// The analyzer that the documents went through, and that queries do.
    pub fn analyzer(&self) -> &Analyzer {
        self.searcher.analyzer()
    }

    /// The weighting of a query that names none: the first that the index was built with.
    pub fn weighting(&self) -> Weighting {
        self.snapshot().default_weighting()
    }

    /// Whether a weighting has no stored norms, so that its first search has to derive them.
    pub fn derives(&self, weighting: Weighting) -> bool {
        self.snapshot().stored_weights(weighting).is_none()
    }

    /// Derives the norms of a weighting now, if it has none stored or if small commits have made
    /// them stale. Results do not depend on it, but later searches are as fast as they can be.
    pub fn prepare(&self, weighting: Weighting) -> Result<()> {
        self.prepare_with(weighting, None, &CancellationToken::NEVER)
    }

    /// [`Index::prepare`] on `thread_count` threads, with cancellation.
    pub fn prepare_with(
        &self,
        weighting: Weighting,
        thread_count: Option<usize>,
        cancellation: &CancellationToken,
    ) -> Result<()> {
        self.snapshot().load_weights(weighting, thread_count, cancellation).map(drop)
    }

    /// The number of live documents.
    pub fn documents(&self) -> u64 {
        self.snapshot().segment_set().get_own_statistics().document_count
    }

    /// The live document with this id, if there is one.
    pub fn find(&self, id: &str) -> Result<Option<DocId>> {
        self.snapshot().find(id)
    }

    /// The live document with this id, or [`Error::UnknownId`].
    pub fn doc(&self, id: &str) -> Result<DocId> {
        self.find(id)?.ok_or_else(|| Error::UnknownId { id: id.to_owned() })
    }

    /// A document's id.
    pub fn id(&self, doc: DocId) -> Result<String> {
        self.locate(doc).and_then(|(segment, local)| segment.id(local))
    }

    /// The statistics of this index's own live documents, whatever it has adopted.
    pub fn statistics(&self) -> Result<Statistics> {
        self.snapshot().compute_statistics()
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.paths().collect();
        f.debug_struct("Index")
            .field("paths", &paths)
            .field("documents", &self.documents())
            .finish()
    }
}
