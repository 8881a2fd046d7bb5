//! Recovers a document's terms.

use tfidf_core::{CancellationToken, DocId, Result};
use tfidf_read::{Snapshot, TermCounts};
use tfidf_text::Analyzer;

/// A document's terms: from its stored text if that determines them, or else from the postings.
pub fn load_term_counts(
    snapshot: &Snapshot,
    analyzer: &Analyzer,
    doc: DocId,
    cancellation: &CancellationToken,
) -> Result<TermCounts> {
    let (index, doc) = snapshot.locate(doc)?;
    let segment = &snapshot.segment_set().segments[index];
    if snapshot.schema().stores_text
        && let Some(counts) = segment.analyze_stored_text(doc, analyzer, cancellation)?
    {
        return Ok(counts);
    }
    segment.scan_term_counts(doc, cancellation)
}
