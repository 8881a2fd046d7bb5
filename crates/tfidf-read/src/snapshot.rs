//! One commit of an index, or of several shards searched as one.

mod unique_ids;
mod weights;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use tfidf_core::{
    CancellationToken, DocId, Error, IndexError, Result, Schema, limits::SHARDED_DOCUMENTS,
    parallel,
};
use tfidf_weight::{CollectionStatistics, Weighting};

use self::weights::StoredWeights;
use crate::{
    SegmentSet, Shard, Statistics, Weights,
    derivation_cache::DerivationCache,
    norms, read_manifest,
    statistics::{DfBuilder, insert_df},
};

/// How many boosted copies of a snapshot stay in memory.
const BOOSTED_CACHE_CAPACITY: usize = 2;

/// An immutable view of one or more indexes. Later commits do not change it.
pub struct Snapshot {
    shards: Arc<[Shard]>,
    segment_set: SegmentSet,
    /// The first document of each segment, then the number of documents.
    bases: Vec<u32>,
    stored: Vec<StoredWeights>,
    /// The weightings that have no file.
    derived: DerivationCache<Weighting, Weights>,
    /// Copies of this snapshot under other weights of the text fields.
    boosted: DerivationCache<Vec<u8>, Self>,
    /// The maximum number of threads for a derivation, or 0 for one per core.
    max_threads: AtomicUsize,
}

impl Snapshot {
    /// How many weightings that have no file stay in memory.
    pub const DERIVED_KEPT: usize = 4;

    /// Maps the latest commit of an index.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_shards(&[path])
    }

    /// Maps several indexes as one, with documents in the order given.
    ///
    /// Shards that adopted the same statistics score by those, with their stored weights. Shards
    /// that adopted none score by the statistics of their union, with weights derived in memory.
    pub fn open_shards(paths: &[&Path]) -> Result<Self> {
        Self::new(paths.iter().map(|path| Shard::open(path, None)).collect::<Result<_>>()?, 0)
    }

    /// Maps the latest commit of each shard. Unchanged files keep their mapping and verification.
    pub fn reopen(&self) -> Result<Self> {
        let shards = self.shards.iter().map(|shard| Shard::open(&shard.path, Some(shard)));
        Self::new(shards.collect::<Result<_>>()?, self.max_threads.load(Relaxed))
    }

    fn new(shards: Vec<Shard>, max_threads: usize) -> Result<Self> {
        let first = shards.first().ok_or(IndexError::NoShards)?;
        for (index, shard) in shards.iter().enumerate() {
            for earlier in &shards[..index] {
                if let Some(reason) = shard.find_mismatch(earlier) {
                    let (path, first_path) = (shard.path.clone(), earlier.path.clone());
                    return Err(IndexError::ShardMismatch { path, first_path, reason }.into());
                }
            }
        }
        let segments = shards.iter().flat_map(|shard| &shard.segment_set.segments).cloned();
        let segment_set = SegmentSet::new(segments.collect(), first.segment_set.adopted.clone());
        if let ([_], Some(pivot_sum)) = (&shards[..], first.manifest.pivot_sum) {
            segment_set.set_pivot_sum(pivot_sum);
        }
        let stored = StoredWeights::combine(&shards, &segment_set);
        let snapshot = Self::assemble(shards.into(), segment_set, stored, max_threads)?;
        snapshot.check_shard_ids()?;
        Ok(snapshot)
    }

    fn assemble(
        shards: Arc<[Shard]>,
        segment_set: SegmentSet,
        stored: Vec<StoredWeights>,
        max_threads: usize,
    ) -> Result<Self> {
        let (mut bases, mut document_count) = (vec![0], 0);
        for segment in &segment_set.segments {
            document_count += u64::from(segment.document_count());
            SHARDED_DOCUMENTS.check(document_count)?;
            bases.push(document_count as u32);
        }
        let derived = DerivationCache::new(Self::DERIVED_KEPT);
        let boosted = DerivationCache::new(BOOSTED_CACHE_CAPACITY);
        Ok(Self {
            shards,
            segment_set,
            bases,
            stored,
            derived,
            boosted,
            max_threads: max_threads.into(),
        })
    }

    /// This snapshot with the postings and lengths that it would have if its text fields had been
    /// built with `text_weights`. It is derived in memory and cached.
    pub fn load_boosted(
        &self,
        text_weights: &[u8],
        cancellation: &CancellationToken,
    ) -> Result<Arc<Self>> {
        self.boosted.get_or_derive(text_weights.to_vec(), cancellation, || {
            let (built_weights, thread_count) =
                (self.schema().text_weights(), self.get_thread_count());
            let segments = self.segment_set.segments.iter().map(|segment| {
                segment
                    .apply_text_weights(&built_weights, text_weights, thread_count, cancellation)
                    .map(Arc::new)
            });
            let segment_set =
                SegmentSet::new(segments.collect::<Result<_>>()?, self.segment_set.adopted.clone());
            Self::assemble(Arc::clone(&self.shards), segment_set, Vec::new(), thread_count)
                .map(Arc::new)
        })
    }

    /// Whether every shard's path still leads to this snapshot's commit.
    pub fn is_latest(&self) -> Result<bool> {
        for shard in self.shards() {
            if read_manifest(&shard.path)? != shard.manifest {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Limits the threads that derive weights and statistics; 0 is one per core.
    pub fn set_max_threads(&self, max_threads: usize) {
        self.max_threads.store(max_threads, Relaxed);
    }

    /// The number of threads that derive weights and statistics.
    pub fn get_thread_count(&self) -> usize {
        match self.max_threads.load(Relaxed) {
            0 => parallel::get_cpu_count(),
            max_threads => max_threads.min(parallel::get_cpu_count()),
        }
    }

    /// The indexes that make up the snapshot: at least one.
    pub fn shards(&self) -> &[Shard] {
        &self.shards
    }

    /// The analyzer and fields, which all shards share.
    pub fn schema(&self) -> &Schema {
        &self.shards[0].manifest.schema
    }

    /// The segments and their statistics.
    #[inline]
    pub fn segment_set(&self) -> &SegmentSet {
        &self.segment_set
    }

    /// The statistics of the snapshot's own live documents, whatever it has adopted.
    pub fn compute_statistics(&self) -> Result<Statistics> {
        let (segment_set, mut dfs) = (&self.segment_set, DfBuilder::memory());
        segment_set.read_terms(
            |term, _, df| if df > 0 { insert_df(&mut dfs, term, df) } else { Ok(()) },
        )?;
        let pivot_sum = norms::compute_pivot_sum(
            segment_set,
            self.get_thread_count(),
            &CancellationToken::NEVER,
        )?;
        let totals = CollectionStatistics { pivot_sum, ..segment_set.get_own_statistics() };
        Statistics::encode(totals, &self.schema().analyzer, dfs)
    }

    /// The `DocId` of the first document of the segment with this index.
    #[inline]
    pub fn get_doc_base(&self, segment: usize) -> u32 {
        self.bases[segment]
    }

    /// The index of a live document's segment, and its number in that segment.
    #[inline]
    pub fn locate(&self, DocId(number): DocId) -> Result<(usize, u32)> {
        let index = self.bases.partition_point(|&base| base <= number) - 1;
        let doc = number - self.bases[index];
        match self.segment_set.segments.get(index) {
            Some(segment) if segment.is_live(doc)? => Ok((index, doc)),
            _ => Err(Error::UnknownDocument { number }),
        }
    }

    /// The live document with this id.
    pub fn find(&self, id: &str) -> Result<Option<DocId>> {
        for (segment, base) in self.segment_set.segments.iter().zip(&self.bases) {
            for doc in segment.docs_with_id(id)? {
                if segment.is_live(doc)? {
                    return Ok(Some(DocId(base + doc)));
                }
            }
        }
        Ok(None)
    }

    /// The first weighting that the index was built with.
    pub fn default_weighting(&self) -> Weighting {
        self.shards[0].weights[0].0
    }
}
