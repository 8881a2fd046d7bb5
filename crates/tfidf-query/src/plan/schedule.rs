//! The order in which segments, and the windows of a segment, are scored.
//!
//! Corpora arrive clustered by source and topic. Starting where the query's rare terms score highest
//! raises the threshold early, and all the rest is then pruned against it.

use tfidf_format::bounds::{Bounds, GROUP};

use super::{range_set::WINDOW_SIZE, term::TermScorer};

/// The indexes of `segment_count` segments, each with its maximum score, highest first. `terms` are
/// each term's weight and its bounds by segment.
pub fn order_segments<'a>(
    terms: impl Iterator<Item = (f64, &'a [Option<Bounds<'a>>])> + Clone,
    segment_count: usize,
) -> Vec<(usize, f32)> {
    let compute_max_score = |segment: usize| {
        let present = terms.clone().filter_map(|(weight, bounds)| Some((weight, bounds[segment]?)));
        let sum: f64 =
            present.map(|(weight, bounds)| weight * f64::from(bounds.max_impact())).sum();
        (segment, (sum as f32).max(f32::MIN_POSITIVE))
    };
    let mut order: Vec<_> = (0..segment_count).map(compute_max_score).collect();
    order.sort_by(|a, b| b.1.total_cmp(&a.1));
    order
}

/// The first document of each full-size window: the quarter with the highest priorities, and then
/// the others in document order, which hardware prefetches best.
pub fn order_windows(
    terms: &[TermScorer<'_>],
    document_count: u32,
) -> impl Iterator<Item = u32> + use<> {
    let window_count = (document_count as usize).div_ceil(WINDOW_SIZE);
    // Priorities are never negative, so their bits order as they do.
    let compute_key = |index: usize| {
        let rare_terms = terms.iter().filter(|term| term.block_max.is_coarse());
        let priority =
            rare_terms.fold(0.0, |sum, term| sum + term.block_max.compute_window_mean(index));
        u64::from(!priority.to_bits()) << 32 | (index * WINDOW_SIZE) as u64
    };
    let mut keys: Vec<u64> = (0..window_count).map(compute_key).collect();
    keys.sort_unstable();
    keys[window_count / 4..].sort_unstable_by_key(|&key| key as u32);
    keys.into_iter().map(|key| key as u32)
}

/// The size of a query's first window; each later one is twice as large. The threshold rises fastest
/// at the start, so the window has few more postings of the first term, of this `density`, than `k`.
pub fn choose_first_window_size(k: usize, density: f32, document_count: u32) -> u32 {
    let size = ((8.0 * k as f32 / density) as u32).min(document_count / 128);
    size.clamp(GROUP as u32, WINDOW_SIZE as u32).next_power_of_two()
}
