//! Finds the documents that a commit deletes or replaces, and records them.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use tfidf_core::{Bitmap, Error, Result};
use tfidf_format::{
    ids,
    manifest::{FileKind, SegmentEntry},
    sections::deletions::{DELETED, DELETED_DOC_FREQS},
};
use tfidf_read::{SegmentReader, TermCounts};

use crate::context::Context;

/// Looking an id up costs about as much as reading this many in order.
const LOOKUP_COST: u32 = 64;
/// Analyzing a stored document costs about as much as scanning the postings of this many.
const ANALYSIS_COST: usize = 256;
/// This many documents are analyzed however small their segment is.
const MIN_ANALYZED_DOCS: usize = 8;

/// A segment, with the deletions of the commit in progress.
pub struct PendingDeletes {
    pub segment: Arc<SegmentReader>,
    /// The documents that this commit deletes.
    docs: BTreeSet<u32>,
}

impl PendingDeletes {
    pub fn new(segment: Arc<SegmentReader>) -> Self {
        Self { segment, docs: BTreeSet::new() }
    }

    /// Deletes those of `docs` that are live, and returns their number.
    pub fn delete(&mut self, docs: impl IntoIterator<Item = u32>) -> Result<u64> {
        let mut count = 0;
        for doc in docs {
            count += u64::from(self.segment.is_live(doc)? && self.docs.insert(doc));
        }
        Ok(count)
    }

    /// Removes the keys of the documents that this commit deletes.
    pub fn retain_live_keys(&self, keys: &mut Vec<u64>) {
        if !self.docs.is_empty() {
            keys.retain(|&key| !self.docs.contains(&ids::split_key(key).1));
        }
    }

    /// Refuses a new segment, whose live documents have these sorted `keys`, if two have one id.
    pub fn check_unique(&self, keys: &[u64]) -> Result<()> {
        for same_hash in ids::collisions(keys) {
            let mut seen_ids = HashSet::new();
            for doc in same_hash {
                if let Some(id) = seen_ids.replace(self.segment.id(doc)?) {
                    return Err(Error::DuplicateId { id });
                }
            }
        }
        Ok(())
    }

    /// Deletes the documents that have the id of a document of `new` with one of the sorted `keys`.
    pub fn delete_replaced(
        &mut self,
        new: &SegmentReader,
        keys: &[u64],
        context: &Context,
    ) -> Result<u64> {
        let (mut replaced, cancellation) = (Vec::new(), context.directory.cancellation());
        if keys.len() < (self.segment.document_count() / LOOKUP_COST) as usize {
            for &key in keys {
                cancellation.check()?;
                replaced.extend(self.segment.docs_with_id(&new.id(ids::split_key(key).1)?)?);
            }
            return self.delete(replaced);
        }
        let mut same_hash = Vec::new();
        self.segment.read_ids(0..self.segment.document_count(), |doc, id| {
            let key = ids::key(id, 0);
            let following = keys[keys.partition_point(|&other| other < key)..].iter();
            let matches = following.map(|&other| ids::split_key(other));
            let matches = matches.take_while(|(hash, _)| *hash == ids::split_key(key).0);
            same_hash.extend(matches.map(|(_, new_doc)| (doc, new_doc)));
        })?;
        for (doc, new_doc) in same_hash {
            cancellation.check()?;
            replaced.extend((self.segment.id(doc)? == new.id(new_doc)?).then_some(doc));
        }
        self.delete(replaced)
    }

    /// The terms of each document that this commit deletes, unless a scan of the postings is needed
    /// or is cheaper.
    pub fn analyze_deleted(&self, context: &Context) -> Result<Option<Vec<TermCounts>>> {
        let max_count =
            MIN_ANALYZED_DOCS.max(self.segment.document_count() as usize / ANALYSIS_COST);
        if self.docs.len() > if context.schema.stores_text { max_count } else { 0 } {
            return Ok(None);
        }
        let cancellation = context.directory.cancellation();
        let analyze = |&doc: &u32| {
            cancellation.check()?;
            self.segment.analyze_stored_text(doc, &context.analyzer, cancellation)
        };
        self.docs.iter().map(analyze).collect()
    }

    /// The `[ordinal, df]` of the text terms in the deleted documents, which are `deleted`.
    fn count_deleted_dfs(&self, deleted: &Bitmap, context: &Context) -> Result<Vec<[u32; 2]>> {
        let (lexicon, term_count) = (self.segment.lexicon(), self.segment.entry().term_count);
        let dictionary = lexicon.dictionary()?;
        let added: Option<Vec<[u32; 2]>> = self.analyze_deleted(context)?.and_then(|documents| {
            let terms = documents.iter().flatten();
            terms.map(|(term, _)| Some([dictionary.get(term)? as u32, 1])).collect()
        });
        let mut dfs = match added {
            Some(added) => [self.segment.deleted_doc_freqs()?, &added].concat(),
            None => lexicon.dfs_within(deleted)?,
        };
        dfs.retain(|&[ordinal, _]| ordinal < term_count);
        // The stable sort merges into the sorted prefix in linear time.
        dfs.sort_by_key(|&[ordinal, _]| ordinal);
        dfs.dedup_by(|[ordinal, df], [kept_ordinal, kept_df]| {
            *kept_df += if ordinal == kept_ordinal { *df } else { 0 };
            ordinal == kept_ordinal
        });
        Ok(dfs)
    }

    /// Writes the deletions file. Returns the segment's new entry, or `None` if no document is left.
    ///
    /// If the commit `will_rewrite` the segment, the deleted documents' terms are not counted.
    pub fn write(&self, will_rewrite: bool, context: &Context) -> Result<Option<SegmentEntry>> {
        let mut entry = self.segment.entry().clone();
        let lengths = self.segment.lengths()?;
        let length = self.docs.iter().map(|&doc| lengths.get(doc.into())).sum::<Result<u64>>()?;
        entry.live_length = entry.live_length.saturating_sub(length);
        entry.live_count = entry.live_count.saturating_sub(self.docs.len() as u32);
        if self.docs.is_empty() || entry.live_count == 0 {
            return Ok((entry.live_count > 0).then_some(entry));
        }
        let mut deleted = Bitmap::empty(entry.document_count);
        let earlier = self.segment.deleted()?;
        deleted.words_mut().iter_mut().zip(earlier).for_each(|(word, earlier)| *word = *earlier);
        self.docs.iter().for_each(|&doc| deleted.insert(doc));

        let mut file = context.directory.create_container(FileKind::Deletions, DELETED)?;
        file.write(bytemuck::cast_slice(deleted.words()))?;
        if !will_rewrite {
            let dfs = self.count_deleted_dfs(&deleted, context)?;
            file.write_section(DELETED_DOC_FREQS, bytemuck::cast_slice(&dfs))?;
        }
        entry.deletions = Some(file.finish()?);
        Ok(Some(entry))
    }
}
