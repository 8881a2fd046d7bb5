//! What a segment contains for given documents.

mod documents;
mod model;
mod segments;

use std::{path::Path, sync::Arc};

use tempfile::TempDir;
use tfidf_index::{Document, IndexBuilder};
use tfidf_read::{SegmentReader, Snapshot};

/// Builds an index in a temporary directory.
fn build_index<'a>(
    builder: &IndexBuilder,
    documents: impl IntoIterator<Item = Document<'a>>,
) -> TempDir {
    let directory = TempDir::new().unwrap();
    let mut writer = builder.create(&directory).unwrap();
    documents.into_iter().for_each(|document| writer.add(document).unwrap());
    writer.commit().unwrap();
    directory
}

/// Verifies an index that has one segment, and opens that.
fn open_segment(directory: impl AsRef<Path>) -> Arc<SegmentReader> {
    let snapshot = Snapshot::open(directory.as_ref()).unwrap();
    let [segment] = &snapshot.segment_set().segments[..] else { panic!("expected one segment") };
    tfidf_index::Index::verify(&directory).unwrap();
    segment.clone()
}
