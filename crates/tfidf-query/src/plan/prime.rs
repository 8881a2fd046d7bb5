//! Finds a score that k documents are sure to reach, so that pruning starts at the first window.
//!
//! A document scores at least what any one of its terms gives it, so a term's k-th best impact,
//! times its weight, is such a score. It is valid only if every document with the term can be a hit.

use tfidf_format::bounds::Bounds;

use crate::collector::Collector;

/// Primes `collector` with the k-th score of one term, given the term's `bounds` in each segment.
pub fn prime_threshold(
    collector: &mut dyn Collector,
    weight: f64,
    bounds: &[Option<Bounds<'_>>],
    k: usize,
) {
    let present = || bounds.iter().flatten().copied();
    let compute_score = |impact| (weight * f64::from(impact)) as f32;
    if present().any(|bounds| compute_score(bounds.max_impact()) > collector.threshold()) {
        collector.prime(compute_score(find_kth_impact(present(), k)));
    }
}

/// An impact that `k` live documents reach, or zero if the stored ranks do not show one.
fn find_kth_impact<'a>(segments: impl Iterator<Item = Bounds<'a>>, k: usize) -> f32 {
    // Each entry is an impact, and how many documents reach it but not the segment's previous one.
    let mut entries: Vec<(f32, usize)> = Vec::with_capacity(48);
    for bounds in segments {
        let mut previous_rank = 0;
        entries.extend(bounds.ranked().map_while(|(rank, impact)| {
            (previous_rank < k)
                .then(|| (impact, rank - std::mem::replace(&mut previous_rank, rank)))
        }));
    }
    entries.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut total_count = 0;
    let kth_entry = entries.into_iter().find(|(_, doc_count)| {
        total_count += doc_count;
        total_count >= k
    });
    kth_entry.map_or(0.0, |(impact, _)| impact)
}
