//! Bounds the scores of documents whose stored weights were derived under earlier statistics.
//!
//! A small commit keeps the weights of the existing segments, and records their [`Drift`]. The
//! invariant, proved in `docs/durability.md`, is that no live document's exact score exceeds its
//! score under the stale weights by more than the ratio computed here.

use std::sync::Arc;

use tfidf_format::manifest::Drift;
use tfidf_weight::{CollectionStatistics, Idf, Weighting};

use crate::Weights;

/// Covers the rounding of factors and scores to `f32`, each of which is below 10⁻⁷.
const ROUNDING_RATIO: f64 = 1.0 + 1e-5;

/// The largest ratio of an exact score to a stale score, for documents none of whose idfs has been
/// divided by more than `idf_ratio` through growth in df. `current` is the statistics of now.
///
/// It is infinite if the norms may contain an idf that is not positive, then or now.
pub fn compute_score_ratio(
    weighting: Weighting,
    drift: &Drift,
    idf_ratio: f64,
    current: &CollectionStatistics,
) -> f64 {
    let count_ratio = drift.document_count as f64 / current.document_count as f64;
    let ratio = if weighting.is_pivoted() {
        drift.pivot_sum as f64 / current.pivot_sum as f64 / count_ratio
    } else if weighting.scheme().is_none() {
        // BM25, whose factors depend only on the mean length.
        current.total_length as f64 / drift.total_length as f64 * count_ratio
    } else {
        match weighting.norm_scheme().map(|scheme| scheme.idf) {
            None | Some(Idf::None) => 1.0,
            Some(_) => {
                // A change in `N` has the largest relative effect on the smallest idf.
                let df = drift.max_df.min(current.document_count);
                let [earlier_idf, current_idf] = [drift.document_count, current.document_count]
                    .map(|count| weighting.idf(count, df));
                if earlier_idf > 0.0 && current_idf > 0.0 {
                    idf_ratio * (earlier_idf / current_idf).max(1.0)
                } else {
                    f64::INFINITY
                }
            }
        }
    };
    // `max` also replaces the NaN of a corpus without terms, in which nothing has a score.
    ratio.max(1.0) * ROUNDING_RATIO
}

/// Stored weights of which some segments' are stale.
pub struct StaleWeights {
    /// The weights. They may give a deleted document a score.
    pub weights: Arc<Weights>,
    /// For each segment, `None` if its weights are exact.
    segments: Vec<Option<SegmentRatios>>,
    max_ratio: f32,
}

struct SegmentRatios {
    ratio: f32,
    outlier_ratio: f32,
    outliers: Vec<u32>,
}

impl StaleWeights {
    pub(crate) fn new(
        weights: Arc<Weights>,
        drifts: &[Option<&Drift>],
        current: &CollectionStatistics,
    ) -> Self {
        let compute_ratios = |drift: &Drift| {
            let [ratio, outlier_ratio] = [drift.idf_ratio, drift.outlier_idf_ratio]
                .map(|ratio| compute_score_ratio(weights.weighting, drift, ratio, current) as f32);
            let outliers = if outlier_ratio > ratio { drift.outliers.clone() } else { Vec::new() };
            SegmentRatios { ratio, outlier_ratio: outlier_ratio.max(ratio), outliers }
        };
        let segments: Vec<_> = drifts.iter().map(|drift| drift.map(compute_ratios)).collect();
        let max_ratio = segments.iter().flatten().map(|s| s.outlier_ratio).fold(1.0, f32::max);
        Self { weights, segments, max_ratio }
    }

    /// Whether the weights of the segment with this index are exact.
    pub fn is_exact(&self, segment: usize) -> bool {
        self.segments[segment].is_none()
    }

    /// The largest ratio of a document's exact score to its stale score.
    #[inline]
    pub fn get_ratio(&self, segment: usize, doc: u32) -> f32 {
        self.segments[segment].as_ref().map_or(1.0, |ratios| {
            if ratios.outliers.binary_search(&doc).is_ok() {
                ratios.outlier_ratio
            } else {
                ratios.ratio
            }
        })
    }

    /// The largest [ratio](Self::get_ratio) of any document.
    pub fn max_ratio(&self) -> f32 {
        self.max_ratio
    }
}
