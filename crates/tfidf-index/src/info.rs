//! The size and schema of an index.

use std::hash::{DefaultHasher, Hash, Hasher};

use tfidf_core::{FieldType, Result, Schema};
use tfidf_read::Shard;
use tfidf_weight::Weighting;

use crate::Index;

/// The size of an index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The live documents.
    pub documents: u64,
    /// The deleted documents that no merge has removed yet.
    pub deleted: u64,
    /// The distinct terms of the live documents.
    pub terms: u64,
    /// The live pairs of a term and a document.
    pub postings: u64,
    /// The segments.
    pub segments: usize,
    /// The size of the commit's files.
    pub bytes: u64,
    /// How many commits there have been, summed over the shards.
    pub generation: u64,
    /// The version of the on-disk format.
    pub format_version: u32,
    /// `N` in the statistics that the index has adopted, if it has.
    pub adopted_documents: Option<u64>,
}

impl Index {
    /// The size of the index. With several segments, counting the terms takes a pass over them.
    pub fn info(&self) -> Result<Info> {
        let (segment_set, shards) = (self.snapshot().segment_set(), self.snapshot().shards());
        let (terms, postings) = segment_set.count_terms()?;
        let entries = segment_set.segments.iter().map(|segment| segment.entry());
        Ok(Info {
            documents: self.documents(),
            deleted: entries.map(|entry| u64::from(entry.document_count - entry.live_count)).sum(),
            terms,
            postings,
            segments: segment_set.segments.len(),
            bytes: self.size_bytes(),
            generation: self.generation(),
            format_version: shards.iter().map(|shard| shard.manifest.version).max().unwrap_or(0),
            adopted_documents: segment_set
                .adopted
                .as_ref()
                .map(|statistics| statistics.documents()),
        })
    }

    /// The size of the commit's files.
    pub fn size_bytes(&self) -> u64 {
        self.snapshot().shards().iter().map(|shard| shard.bytes).sum()
    }

    /// The number of segments.
    pub fn segment_count(&self) -> usize {
        self.snapshot().segment_set().segments.len()
    }

    /// The number of commits so far, summed over the shards.
    pub fn generation(&self) -> u64 {
        self.snapshot().shards().iter().map(|shard| shard.manifest.generation).sum()
    }

    /// A hash of the commit's generation and files, by which a cache can tell that it is current.
    /// It may differ between releases.
    pub fn commit_id(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for shard in self.snapshot().shards() {
            shard.manifest.generation.hash(&mut hasher);
            shard.manifest.files().for_each(|file| file.fingerprint.hash(&mut hasher));
        }
        hasher.finish()
    }

    /// The index's fields and field mapping; among shards, the first's.
    pub fn schema(&self) -> &Schema {
        self.snapshot().schema()
    }

    /// The label that the index was built with.
    pub fn label(&self) -> Option<&str> {
        self.schema().label.as_deref()
    }

    /// The weightings whose norms and bounds the index stores; among shards, the first's.
    pub fn stored_weightings(&self) -> Result<Vec<Weighting>> {
        Shard::parse_weightings(self.snapshot().schema(), &self.snapshot().shards()[0].path)
    }

    /// Whether the index keeps its documents' text.
    pub fn stores_text(&self) -> bool {
        self.snapshot().schema().stores_text
    }

    /// The fields that searches can filter by.
    pub fn filter_fields(&self) -> Vec<String> {
        self.snapshot().schema().field_names(FieldType::Keyword)
    }

    /// The fields that are returned with hits.
    pub fn stored_fields(&self) -> Vec<String> {
        self.snapshot().schema().field_names(FieldType::Stored)
    }
}
