//! Detects an id that two live documents have, which a writer cannot prevent across shards.

use std::collections::HashMap;

use tfidf_core::{DocId, Error, IndexError, Result};
use tfidf_format::{ids, manifest::MANIFEST};

use super::Snapshot;

/// Shards with adopted statistics open without a pass over their documents. Above this many, the
/// pass over their ids is omitted too, and only the hits of each search are checked.
const MAX_DOCUMENTS_CHECKED_AT_OPEN: u64 = 1 << 16;

impl Snapshot {
    pub(super) fn check_shard_ids(&self) -> Result<()> {
        let is_large =
            self.segment_set.get_own_statistics().document_count > MAX_DOCUMENTS_CHECKED_AT_OPEN;
        if self.shards.len() == 1 || is_large && self.segment_set.adopted.is_some() {
            return Ok(());
        }
        self.check_all_ids()
    }

    /// Fails if any two live documents have the same id.
    pub fn check_all_ids(&self) -> Result<()> {
        // A key is 32 bits of the id's hash, then the `DocId`.
        let mut keys = Vec::new();
        for (segment, base) in self.segment_set.segments.iter().zip(&self.bases) {
            let live = segment.live()?;
            segment.read_ids(0..segment.document_count(), |doc, id| {
                let key = ids::key(id, 0) >> 32 << 32 | u64::from(base + doc);
                keys.extend(live.contains(doc).then_some(key));
            })?;
        }
        keys.sort_unstable();
        let mut collisions = keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|keys| keys.len() > 1);
        collisions.try_for_each(|keys| self.check_ids(keys.iter().map(|&key| DocId(key as u32))))
    }

    /// Fails if two of these distinct hits have the same id. It costs nothing with one shard.
    #[inline]
    pub fn check_hit_ids(&self, hits: impl Iterator<Item = DocId>) -> Result<()> {
        if self.shards.len() > 1 { self.check_ids(hits) } else { Ok(()) }
    }

    fn check_ids(&self, docs: impl Iterator<Item = DocId>) -> Result<()> {
        let mut segments_by_id = HashMap::new();
        for doc in docs {
            let (segment, doc) = self.locate(doc)?;
            let id = self.segment_set.segments[segment].id(doc)?;
            if let Some(&other) = segments_by_id.get(&id) {
                return Err(self.report_duplicate(id, [segment.min(other), segment.max(other)]));
            }
            segments_by_id.insert(id, segment);
        }
        Ok(())
    }

    fn report_duplicate(&self, id: String, segments: [usize; 2]) -> Error {
        let shards = self.shards.iter();
        let paths = shards.flat_map(|shard| shard.manifest.segments.iter().map(|_| &shard.path));
        let paths: Vec<_> = paths.collect();
        let [first_path, path] = segments.map(|segment| paths[segment].clone());
        if path == first_path {
            return Error::damaged(
                &path.join(MANIFEST),
                format!("two live documents have id={id:?}"),
            );
        }
        IndexError::DuplicateShardId { id, first_path, path }.into()
    }
}
