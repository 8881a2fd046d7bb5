//! One commit of one index, with its files mapped.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use tfidf_core::{Error, Result, Schema, ShardMismatch};
use tfidf_format::manifest::{FileRef, MANIFEST, Manifest};
use tfidf_weight::Weighting;

use crate::{FileCache, SegmentSet, SegmentWeights, read_manifest};

/// One index of a snapshot.
pub struct Shard {
    /// The absolute path, which may be a symbolic link.
    pub path: PathBuf,
    /// The commit.
    pub manifest: Manifest,
    /// The size of the commit's files.
    pub bytes: u64,
    canonical_path: PathBuf,
    pub(crate) files: FileCache,
    pub(crate) segment_set: SegmentSet,
    /// Each stored weighting, with its weights for each segment.
    pub(crate) weights: Vec<(Weighting, Vec<Arc<SegmentWeights>>)>,
}

impl Shard {
    /// Maps the latest commit at `path`, sharing the files that it has in common with `previous`.
    pub(crate) fn open(path: &Path, previous: Option<&Self>) -> Result<Self> {
        let absolute_path = std::path::absolute(path).map_err(Error::io(path))?;
        let mut manifest = read_manifest(path)?;
        loop {
            let error = match Self::open_commit(&absolute_path, manifest.clone(), previous) {
                Ok(shard) => return Ok(shard),
                Err(error) => error,
            };
            // A writer may have replaced the commit and deleted its files, or a link may have moved.
            let latest = read_manifest(path)?;
            if std::mem::replace(&mut manifest, latest) == manifest {
                return Err(error);
            }
        }
    }

    fn open_commit(path: &Path, manifest: Manifest, previous: Option<&Self>) -> Result<Self> {
        let canonical_path = fs::canonicalize(path).map_err(Error::io(path))?;
        let previous = previous.filter(|shard| shard.canonical_path == canonical_path);
        let mut files = FileCache::new(path);
        previous.inspect(|shard| files.copy_from(&shard.files, manifest.files()));
        let segment_set = SegmentSet::open(&mut files, &manifest.segments, manifest.statistics)?;
        let mut weights = Vec::new();
        for (index, weighting) in
            Self::parse_weightings(&manifest.schema, path)?.into_iter().enumerate()
        {
            let segments = manifest.segments.iter().map(|entry| {
                let file = &entry.weights[index];
                match previous.and_then(|shard| shard.find_weights(index, file)) {
                    Some(weights) => Ok(weights),
                    None => SegmentWeights::stored(files.open(file)?, entry.document_count)
                        .map(Arc::new),
                }
            });
            weights.push((weighting, segments.collect::<Result<_>>()?));
        }
        let manifest_bytes = fs::metadata(path.join(MANIFEST)).map_err(Error::io(path))?.len();
        let bytes = manifest_bytes + files.iter().map(|file| file.size()).sum::<u64>();
        let path = path.to_owned();
        Ok(Self { path, manifest, bytes, canonical_path, files, segment_set, weights })
    }

    /// The weightings that the index at `path` stores.
    pub fn parse_weightings(schema: &Schema, path: &Path) -> Result<Vec<Weighting>> {
        let unsupported = |error: tfidf_weight::ParseWeightingError| Error::Unsupported {
            path: path.to_owned(),
            need: error.to_string(),
        };
        schema.weightings.iter().map(|name| name.parse().map_err(unsupported)).collect()
    }

    /// The weights in `file`, with what searches have derived from them, if this commit has it for
    /// the weighting with this index.
    fn find_weights(&self, weighting_index: usize, file: &FileRef) -> Option<Arc<SegmentWeights>> {
        let mut entries = self.manifest.segments.iter();
        let segment = entries.position(|entry| entry.weights.get(weighting_index) == Some(file))?;
        Some(Arc::clone(&self.weights[weighting_index].1[segment]))
    }

    /// A cache for the directory at `canonical_path`, with those of `files` that this shard has
    /// mapped from there.
    pub fn share_files<'a>(
        &self,
        canonical_path: &Path,
        files: impl Iterator<Item = &'a FileRef>,
    ) -> FileCache {
        let mut cache = FileCache::new(canonical_path);
        if self.canonical_path == canonical_path {
            cache.copy_from(&self.files, files);
        }
        cache
    }

    /// Why this shard cannot be searched as one index with `other`, if it cannot.
    pub(crate) fn find_mismatch(&self, other: &Self) -> Option<ShardMismatch> {
        let (schema, other_schema) = (&self.manifest.schema, &other.manifest.schema);
        let get_fingerprint = |shard: &Self| shard.manifest.statistics.map(|file| file.fingerprint);
        if schema.analyzer != other_schema.analyzer {
            Some(ShardMismatch::Analyzer)
        } else if schema.stores_text != other_schema.stores_text
            || schema.fields != other_schema.fields
        {
            Some(ShardMismatch::Fields)
        } else if get_fingerprint(self) != get_fingerprint(other) {
            Some(ShardMismatch::Statistics)
        } else {
            (self.canonical_path == other.canonical_path).then_some(ShardMismatch::Repeated)
        }
    }
}
