//! Partitions the terms of a window into essential and non-essential ones.
//!
//! Every posting of an essential term is decoded. A non-essential term is first replaced by its
//! upper bounds, and only looked up for the documents that remain competitive. Results do not depend
//! on the partition, so it is chosen by cost. The constants were measured on prose and source code.

use fearless_simd::prelude::*;

use super::{block_max::UpperBoundSums, term::QuantizedTerms, window::Window};

/// The cost of a candidate that must be looked up, in decoded postings.
const CANDIDATE_COST: f32 = 2.0;
/// The same for a document of a range in which the non-essential terms alone are competitive.
const RANGE_DOC_COST: f32 = 3.0;
/// The cost of such a range, apart from its documents.
const RANGE_COST: f32 = 6.0;
/// Non-essential bounds above this fraction of the threshold let most postings become candidates.
const MAX_BOUND_FRACTION: f32 = 0.55;
/// A list with fewer postings per document is cheaper to decode than to look up.
const MIN_LOOKUP_DENSITY: f32 = 1.0 / 1024.0;

/// The essential terms of one window, and the bounds of the others.
pub struct Partition {
    /// The number of essential terms. They are the first of [`QuantizedTerms::terms`].
    pub essential_count: usize,
    has_non_essential: bool,
    sums: Box<UpperBoundSums>,
    /// `sums` plus the bounds of the term that is being considered.
    trial_sums: Box<UpperBoundSums>,
}

impl Partition {
    pub fn new() -> Self {
        let sums = Box::new(UpperBoundSums::ZERO);
        Self { essential_count: 0, has_non_essential: false, trial_sums: sums.clone(), sums }
    }

    /// The bounds of the non-essential terms.
    #[inline(always)]
    pub fn sums(&self) -> &UpperBoundSums {
        if self.has_non_essential { &self.sums } else { &UpperBoundSums::ZERO }
    }

    /// Makes terms non-essential, lightest first, for as long as that lowers the cost. A column is
    /// never essential, and a conjunction has at most one essential term.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        query: &QuantizedTerms<'_>,
        is_conjunction: bool,
        window: &Window<'_>,
    ) {
        (self.essential_count, self.has_non_essential) = (query.terms.len(), false);
        let lists = &query.terms[..query.list_count];
        let mut essential_density: f32 = lists.iter().map(|term| term.density).sum();
        for (index, term) in query.terms.iter().enumerate().rev() {
            let is_forced = term.column.is_some() || (is_conjunction && index > 0);
            essential_density -= if term.column.is_none() { term.density } else { 0.0 };
            let is_tiny = index > 0 && term.density < MIN_LOOKUP_DENSITY;
            if is_tiny && !is_forced {
                break;
            }
            let base = if self.has_non_essential { &self.sums } else { &UpperBoundSums::ZERO };
            self.trial_sums.assign_sum(simd, window, base, term.block_max, is_conjunction);
            if !is_forced && !self.is_trial_cheaper(simd, term.density, essential_density, window) {
                break;
            }
            std::mem::swap(&mut self.sums, &mut self.trial_sums);
            (self.essential_count, self.has_non_essential) = (index, true);
        }
    }

    /// Whether the candidates that `trial_sums` admit cost less than decoding the last term in them,
    /// which has `density`. The terms that would remain essential have `essential_density`.
    #[inline(always)]
    fn is_trial_cheaper<S: Simd>(
        &self,
        simd: S,
        density: f32,
        essential_density: f32,
        window: &Window<'_>,
    ) -> bool {
        let sums = &self.trial_sums;
        // In a competitive range, every document is a candidate.
        let competitive_ranges = sums.find_competitive(simd, window).count() as f32;
        let range_cost = RANGE_COST + window.docs_per_range * RANGE_DOC_COST;
        if competitive_ranges * range_cost > density * window.docs.len() as f32 {
            return false;
        }
        let max_bound = f32::from(window.threshold) * MAX_BOUND_FRACTION;
        essential_density * window.selectivity * CANDIDATE_COST <= density
            || f32::from(sums.max_sum) <= max_bound
            || sums.estimate_mean(window) <= max_bound
    }
}
