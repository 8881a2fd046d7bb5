//! A caller's set of documents.

use tfidf_core::{Bitmap, DocId, QueryError, Result};
use tfidf_read::{SegmentReader, Snapshot};

/// A set of documents to [search within](crate::Query::within). It is valid only for the snapshot
/// that created it.
#[derive(Clone, Debug)]
pub struct DocSet {
    segments: Vec<SegmentMembers>,
}

#[derive(Clone, Debug)]
struct SegmentMembers {
    fingerprint: u64,
    bitmap: Bitmap,
    count: u64,
}

impl DocSet {
    #[doc(hidden)]
    pub fn new(snapshot: &Snapshot, docs: impl IntoIterator<Item = DocId>) -> Result<Self> {
        let create = |segment: &SegmentReader| SegmentMembers {
            fingerprint: segment.entry().file.fingerprint,
            bitmap: Bitmap::empty(segment.document_count()),
            count: 0,
        };
        let mut segments: Vec<_> =
            snapshot.segment_set().segments.iter().map(|segment| create(segment)).collect();
        for doc in docs {
            let (index, doc) = snapshot.locate(doc)?;
            segments[index].count += u64::from(!segments[index].bitmap.contains(doc));
            segments[index].bitmap.insert(doc);
        }
        Ok(Self { segments })
    }

    pub(crate) fn check_snapshot(&self, snapshot: &Snapshot) -> Result<()> {
        let fingerprints =
            snapshot.segment_set().segments.iter().map(|segment| segment.entry().file.fingerprint);
        let is_same = self.segments.iter().map(|segment| segment.fingerprint).eq(fingerprints);
        is_same.then_some(()).ok_or(QueryError::ForeignDocSet.into())
    }

    /// The members in the segment with this index, and their number.
    pub(crate) fn get_segment(&self, index: usize) -> (&Bitmap, u64) {
        (&self.segments[index].bitmap, self.segments[index].count)
    }
}
