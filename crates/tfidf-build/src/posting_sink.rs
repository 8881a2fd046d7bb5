//! The destination of one term's postings while a lexicon is written.

use tfidf_format::list::ListEncoder;

/// Receives `(document, count)` pairs in document order.
pub trait PostingSink {
    /// Appends postings, and returns how many.
    fn extend_postings(&mut self, postings: impl IntoIterator<Item = (u32, u32)>) -> usize;
}

impl PostingSink for ListEncoder {
    #[inline]
    fn extend_postings(&mut self, postings: impl IntoIterator<Item = (u32, u32)>) -> usize {
        self.extend(postings)
    }
}

impl PostingSink for Vec<(u32, u32)> {
    fn extend_postings(&mut self, postings: impl IntoIterator<Item = (u32, u32)>) -> usize {
        let start = self.len();
        self.extend(postings);
        self.len() - start
    }
}
