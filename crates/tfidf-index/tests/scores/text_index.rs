//! Builds a temporary index of texts.

use tempfile::TempDir;
use tfidf_index::{Document, Index, IndexBuilder};

/// An index of these texts, whose ids are their positions.
pub fn create_index(builder: &IndexBuilder, texts: &[impl AsRef<str>]) -> (Index, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let mut writer = builder.create(&directory).unwrap();
    for (id, text) in texts.iter().enumerate() {
        writer.add(Document::new(id.to_string(), text.as_ref())).unwrap();
    }
    writer.commit().unwrap();
    (Index::open(&directory).unwrap(), directory)
}
