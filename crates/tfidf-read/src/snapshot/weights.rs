//! A snapshot's weights: stored, stale after a small commit, or derived in memory.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use tfidf_core::{CancellationToken, Result};
use tfidf_weight::Weighting;

use super::Snapshot;
use crate::{
    SegmentSet, SegmentWeights, Shard, StaleWeights, Weights, derivation_cache::DerivationCache,
    norms,
};

/// Rescoring that costs less than reading this many postings never causes a derivation.
const MIN_RESCORING_BUDGET: u64 = 1 << 20;

/// A weighting that has files for every segment.
pub(super) struct StoredWeights {
    weights: Arc<Weights>,
    stale: Option<StaleWeights>,
    /// Replaces `stale` once it has been derived.
    exact: DerivationCache<Weighting, Weights>,
    /// The work spent on rescoring since the last attempt to derive `exact`, in postings.
    rescoring_cost: AtomicU64,
}

impl StoredWeights {
    /// The stored weightings that apply to the union of `shards`.
    pub fn combine(shards: &[Shard], segment_set: &SegmentSet) -> Vec<Self> {
        if shards.len() > 1 && segment_set.adopted.is_none() {
            return Vec::new();
        }
        let drifts = shards.iter().flat_map(|Shard { manifest, .. }| {
            manifest.segments.iter().map(|entry| manifest.drifts.get(&entry.file.number))
        });
        let drifts: Vec<_> = drifts.collect();
        let combine_weighting = |&(weighting, _): &(Weighting, _)| {
            let mut segments = Vec::new();
            for shard in shards {
                let (_, weights) = shard.weights.iter().find(|(other, _)| *other == weighting)?;
                segments.extend_from_slice(weights);
            }
            let weights = Weights::new(weighting, segments);
            let stale = (drifts.iter().any(Option::is_some)).then(|| {
                StaleWeights::new(Arc::clone(&weights), &drifts, &segment_set.get_statistics())
            });
            Some(Self { weights, stale, exact: DerivationCache::new(1), rescoring_cost: 0.into() })
        };
        shards[0].weights.iter().filter_map(combine_weighting).collect()
    }
}

impl Snapshot {
    fn find_stored(&self, weighting: Weighting) -> Option<&StoredWeights> {
        self.stored.iter().find(|stored| stored.weights.weighting == weighting)
    }

    /// The weights in a weighting's files, if it has files that apply. They may be stale.
    pub fn stored_weights(&self, weighting: Weighting) -> Option<&Arc<Weights>> {
        self.find_stored(weighting).map(|stored| &stored.weights)
    }

    /// A weighting's stored weights, if they are stale and exact ones have not been derived.
    #[inline]
    pub fn get_stale_weights(&self, weighting: Weighting) -> Option<&StaleWeights> {
        let stored = self.find_stored(weighting)?;
        stored.stale.as_ref().filter(|_| stored.exact.get(&weighting).is_none())
    }

    /// The exact weights of any weighting: from its files if those are exact, or else derived on
    /// `thread_count` threads, by default the snapshot's, and cached.
    pub fn load_weights(
        &self,
        weighting: Weighting,
        thread_count: Option<usize>,
        cancellation: &CancellationToken,
    ) -> Result<Arc<Weights>> {
        let cache = match self.find_stored(weighting) {
            Some(StoredWeights { weights, stale: None, .. }) => return Ok(Arc::clone(weights)),
            Some(stored) => &stored.exact,
            None => &self.derived,
        };
        cache.get_or_derive(weighting, cancellation, || {
            let threads = thread_count.unwrap_or_else(|| self.get_thread_count());
            let factors =
                norms::derive_factors(&self.segment_set, weighting, threads, cancellation)?;
            let segments = factors.into_iter().map(SegmentWeights::derived).map(Arc::new);
            Ok(Weights::new(weighting, segments.collect()))
        })
    }

    /// Records `cost`, in postings, of work that stale weights caused. Once the total is comparable
    /// to the cost of a derivation, derives exact weights, unless another thread is doing so.
    pub fn charge_rescoring(
        &self,
        weighting: Weighting,
        cost: u64,
        cancellation: &CancellationToken,
    ) -> Result<()> {
        let Some(stored) = self.find_stored(weighting) else { return Ok(()) };
        let reads_postings = weighting.norm_scheme().is_some();
        let entries = self.segment_set.segments.iter().map(|segment| segment.entry());
        let budget = entries
            .map(|e| if reads_postings { e.posting_count / 4 } else { e.document_count.into() });
        let total_cost = stored.rescoring_cost.fetch_add(cost, Relaxed) + cost;
        if total_cost > budget.sum::<u64>().max(MIN_RESCORING_BUDGET) && !stored.exact.is_deriving()
        {
            // If the derivation is cancelled, later searches go on rescoring.
            stored.rescoring_cost.store(0, Relaxed);
            self.load_weights(weighting, None, cancellation)?;
        }
        Ok(())
    }
}
