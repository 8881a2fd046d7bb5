//! Reads an essential term's postings in a window, without those that the filter excludes.

use std::ops::Range;

use tfidf_core::{Result, iter_set_bits};
use tfidf_format::block::{BLOCK, Block};
use tfidf_read::Cursor;

use super::window::Window;

/// Visits the postings of the window's eligible documents, as blocks with those postings' indexes.
/// Under a filter they are gathered in `buffer`.
#[inline(always)]
pub fn read_eligible(
    cursor: &mut Cursor<'_>,
    window: &Window<'_>,
    buffer: &mut Block,
    mut visit: impl FnMut(&Block, Range<usize>),
) -> Result<()> {
    let Some(filter) = window.filter else { return cursor.read_blocks(window.docs.clone(), visit) };
    let mut len = 0;
    cursor.read_blocks(window.docs.clone(), |block, indexes| {
        let (docs, counts) = (&block.docs[indexes.clone()], &block.counts[indexes]);
        for (docs, counts) in docs.chunks(64).zip(counts.chunks(64)) {
            for index in iter_set_bits(filter.test_docs(docs)) {
                (buffer.docs[len], buffer.counts[len]) = (docs[index], counts[index]);
                len += 1;
            }
            if len > BLOCK - 64 {
                visit(buffer, 0..std::mem::take(&mut len));
            }
        }
    })?;
    if len > 0 {
        visit(buffer, 0..len);
    }
    Ok(())
}
