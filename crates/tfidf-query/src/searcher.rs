//! What every query runs against.

use tfidf_core::{Error, Result};
use tfidf_read::{SegmentReader, Snapshot};
use tfidf_text::Analyzer;

/// A snapshot, with the analyzer that its queries go through.
pub struct Searcher {
    snapshot: Snapshot,
    analyzer: Analyzer,
}

impl Searcher {
    /// Fails if this release does not have the snapshot's analyzer.
    pub fn new(snapshot: Snapshot) -> Result<Self> {
        let analyzer =
            Analyzer::from_description(&snapshot.schema().analyzer).map_err(|error| {
                Error::Unsupported {
                    path: snapshot.shards()[0].path.clone(),
                    need: error.to_string(),
                }
            })?;
        Ok(Self { snapshot, analyzer })
    }

    /// The snapshot.
    #[inline]
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The analyzer.
    pub fn analyzer(&self) -> &Analyzer {
        &self.analyzer
    }

    pub(crate) fn segments(&self) -> impl ExactSizeIterator<Item = &SegmentReader> {
        self.snapshot.segment_set().segments.iter().map(|segment| &**segment)
    }

    pub(crate) fn segment(&self, index: usize) -> &SegmentReader {
        &self.snapshot.segment_set().segments[index]
    }
}
