//! The options that all joins share.

use std::{fmt, sync::Arc};

use tfidf_core::{CancellationToken, JoinError, Result, parallel};
use tfidf_weight::Weighting;

/// More threads than this only take memory.
const MAX_THREADS: usize = 1024;

/// Which pairs of documents or rows to find.
///
/// ```
/// # use tfidf_join::Join;
/// let near_duplicates = Join::at_least(0.9);
/// let related = Join::nearest(5).min_score(0.2).threads(4);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Join {
    pub(crate) k: Option<usize>,
    pub(crate) min_score: f32,
    pub(crate) weighting: Option<Weighting>,
    pub(crate) threads: usize,
    pub(crate) memory: usize,
    pub(crate) cancellation: CancellationToken,
    pub(crate) progress: ProgressCallback,
}

#[derive(Clone)]
pub(crate) struct ProgressCallback(pub Arc<dyn Fn(u64, u64) + Send + Sync>);

impl fmt::Debug for ProgressCallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ProgressCallback")
    }
}

impl Join {
    /// Every pair with at least this score. Within one index or table a pair is found once, so
    /// the weighting must treat queries and documents alike, which `bm25` and `pivoted` do not.
    pub fn at_least(min_score: f32) -> Self {
        Self {
            k: None,
            min_score,
            weighting: None,
            threads: parallel::get_cpu_count(),
            memory: 1 << 30,
            cancellation: CancellationToken::NEVER,
            progress: ProgressCallback(Arc::new(|_, _| {})),
        }
    }

    /// For each document in order, the `k` hits of `Query::like`, best first.
    pub fn nearest(k: usize) -> Self {
        Self { k: Some(k), ..Self::at_least(0.0) }
    }

    /// Omits the pairs below this score. A pair that only rounding puts below it is kept, so
    /// identical documents are a pair at a cosine of 1.
    pub fn min_score(mut self, min_score: f32) -> Self {
        self.min_score = min_score;
        self
    }

    /// The scoring formula. The default is the index's own, and `tfidf` for tables.
    pub fn weighting(mut self, weighting: Weighting) -> Self {
        self.weighting = Some(weighting);
        self
    }

    /// The number of threads, which changes neither the pairs nor their order. The default, which
    /// zero also selects, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads =
            if threads == 0 { parallel::get_cpu_count() } else { threads.min(MAX_THREADS) };
        self
    }

    /// The memory budget in bytes for the rows being compared. The default is 1 GiB. With a smaller
    /// budget, the input is read more often.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory = bytes;
        self
    }

    /// Stops the join with an error when `token` is triggered.
    pub fn cancellation(mut self, token: CancellationToken) -> Self {
        self.cancellation = token;
        self
    }

    /// Calls `callback(completed, total)` as the comparison advances. The unit is arbitrary. A
    /// one-to-one match makes several passes, and each counts from zero.
    pub fn on_progress(mut self, callback: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        self.progress = ProgressCallback(Arc::new(callback));
        self
    }

    /// Checks the options. `is_unordered` says that a pair must score alike in both directions.
    pub(crate) fn validate(&self, weighting: Weighting, is_unordered: bool) -> Result<()> {
        if !(0.0..=f32::MAX).contains(&self.min_score) {
            return Err(JoinError::InvalidMinScore { min_score: self.min_score }.into());
        }
        if is_unordered && weighting.scheme().is_none() {
            return Err(JoinError::AsymmetricWeighting { weighting: weighting.to_string() }.into());
        }
        Ok(())
    }
}
