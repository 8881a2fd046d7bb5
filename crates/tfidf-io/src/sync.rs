//! Makes an index contain exactly the documents of its inputs.
//!
//! A document is unchanged if the cache has its file's metadata or its content hash, or else if it
//! equals what the index stores. Every other document is added, and the indexed documents that the
//! inputs did not produce are deleted.

mod cache;
mod content;

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use tfidf_index::{Commit, DocId, Index, IndexWriter};

pub use self::cache::SyncCache;
use crate::ingest::add_batches;
use crate::{Corpus, Error, ErrorKind, Record, RecordReader, SkipReason, Summary};

/// The committed documents by id, each with whether the inputs have produced it.
struct IndexedDocuments(HashMap<String, (DocId, AtomicBool)>);

impl IndexedDocuments {
    fn read(index: &Index) -> Result<Self, Error> {
        let mut documents = HashMap::with_capacity(index.documents() as usize);
        index.for_each_document(|doc, id| {
            documents.insert(id.to_owned(), (doc, AtomicBool::new(false)));
        })?;
        Ok(Self(documents))
    }

    /// Marks the document with this id as produced, and returns it if there is one.
    fn retain(&self, id: &str) -> Result<Option<DocId>, Error> {
        match self.0.get(id) {
            Some((_, is_retained)) if is_retained.swap(true, Relaxed) => {
                Err(tfidf_index::Error::DuplicateId { id: id.into() }.into())
            }
            entry => Ok(entry.map(|(doc, _)| *doc)),
        }
    }

    /// The ids that the inputs did not produce, in index order.
    fn list_stale_ids(&self) -> Vec<&str> {
        let stale = self.0.iter().filter(|(_, (_, is_retained))| !is_retained.load(Relaxed));
        let mut stale: Vec<_> = stale.map(|(id, (doc, _))| (doc.0, id.as_str())).collect();
        stale.sort_unstable();
        stale.into_iter().map(|(_, id)| id).collect()
    }
}

impl RecordReader {
    /// Adds, replaces and deletes so that the index has the documents of `inputs` and no others,
    /// and commits if anything changed. The reader's options come from
    /// [`Options::for_update`](crate::Options::for_update).
    ///
    /// Unless `allow_empty` is set, it refuses to leave the index with no text, or to delete the files of an
    /// input directory that has none left, as when a volume is not mounted.
    pub fn sync(
        &self,
        mut writer: IndexWriter,
        inputs: &[impl AsRef<Path>],
        allow_empty: bool,
    ) -> Result<(Commit, Summary), Error> {
        let mut corpus = self.read_files(inputs)?;
        let directory = writer.directory().to_owned();
        let index = Index::open(&directory)?;
        let indexed = IndexedDocuments::read(&index)?;
        let old_cache = SyncCache::load(&directory, &index, &self.0.options);
        let mut new_cache = SyncCache::from_corpus(&corpus);
        let has_text =
            self.skip_unchanged_files(&mut corpus, &indexed, &old_cache, &mut new_cache)?;
        let has_text = AtomicBool::new(has_text);
        let empty_directories = std::mem::take(&mut corpus.empty_directories);

        let (new_cache, has_changes) = (Mutex::new(new_cache), AtomicBool::new(false));
        let is_changed = |record: &Record<'_>| {
            let (id, hash) = (record.id(), content::hash_record(record)?);
            new_cache.lock().unwrap_or_else(PoisonError::into_inner).insert_document(id, hash);
            let is_changed = match (indexed.retain(id)?, old_cache.get_document(id)) {
                (None, _) => true,
                (Some(_), Some(old_hash)) => old_hash != hash,
                (Some(doc), None) => !content::equals_stored(record, &index, doc)?,
            };
            has_changes.fetch_or(is_changed, Relaxed);
            has_text.fetch_or(!record.is_blank(), Relaxed);
            Ok(is_changed)
        };
        add_batches(&mut writer, corpus, Some(&is_changed))?;

        let (summary, stale_ids) = (self.finish()?, indexed.list_stale_ids());
        let has_changes = has_changes.into_inner() || !stale_ids.is_empty();
        let is_missing = |id: &&str| {
            empty_directories.iter().any(|directory| Path::new(id).starts_with(directory))
        };
        let empties_index = has_changes && !has_text.into_inner() && index.documents() > 0;
        if !allow_empty && (empties_index || stale_ids.iter().any(is_missing)) {
            return Err(ErrorKind::EmptyInput.into());
        }
        let mut commit = Commit::default();
        if has_changes {
            stale_ids.into_iter().for_each(|id| writer.delete(id));
            drop(index);
            commit = writer.commit()?;
        } else {
            (commit.documents, commit.segments) = (index.documents(), index.segment_count());
        }
        let new_cache = new_cache.into_inner().unwrap_or_else(PoisonError::into_inner);
        if commit.added + commit.deleted > 0 || new_cache != old_cache {
            new_cache.save(&directory);
        }
        Ok((commit, summary))
    }

    /// Removes from `corpus` the files whose metadata is cached, and retains their documents.
    /// Returns whether any of those files is indexed and not empty.
    fn skip_unchanged_files(
        &self,
        corpus: &mut Corpus,
        indexed: &IndexedDocuments,
        old_cache: &SyncCache,
        new_cache: &mut SyncCache,
    ) -> Result<bool, Error> {
        let mut has_text = false;
        let mut retain = |id: &str| {
            let is_indexed = indexed.retain(id)?.is_some();
            old_cache
                .get_document(id)
                .into_iter()
                .for_each(|hash| new_cache.insert_document(id, hash));
            Ok::<_, Error>(is_indexed)
        };
        for source in std::mem::take(&mut corpus.sources) {
            if !old_cache.contains_file(&source) {
                corpus.sources.push_back(source);
                continue;
            }
            let mut document_count = 0;
            if self.0.options.mapping.chunking.is_none() {
                document_count = u32::from(retain(&source.id)?);
            } else {
                while retain(&format!("{}#{}", source.id, document_count + 1))? {
                    document_count += 1;
                }
            }
            has_text |= document_count > 0 && source.len != Some(0);
            match document_count {
                0 => self.0.count_skipped(SkipReason::Binary),
                _ => self.0.lock_statistics().document_count += 1,
            }
        }
        Ok(has_text)
    }
}
