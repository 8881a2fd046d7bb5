//! Reads postings for matching, which needs no counts and no cursor.

use tfidf_core::Result;
use tfidf_format::block::Block;

use crate::TermPostings;

impl TermPostings<'_> {
    /// Visits the documents of every posting. It is faster than [`Self::read`] for many short lists,
    /// which share the scratch memory `block`.
    #[inline]
    pub fn read_docs(&self, block: &mut Block, mut visit: impl FnMut(&[u32])) -> Result<()> {
        if self.is_column() {
            return self.read(|docs, _| visit(docs));
        }
        for index in 0..self.encoded.list.block_count() {
            let decoded = self.encoded.list.decode(index, block);
            decoded.ok_or_else(|| self.lexicon.report_malformed_block(index))?;
            visit(&block.docs[..block.len]);
        }
        Ok(())
    }
}
