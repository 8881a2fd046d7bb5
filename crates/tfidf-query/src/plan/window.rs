//! A window: consecutive documents that are pruned together, against one threshold.

use std::ops::Range;

use fearless_simd::prelude::*;
use tfidf_format::bounds::{GROUP, RANGE};

use super::{
    filter::DocFilter,
    range_set::{RangeSet, WINDOW_RANGES, WINDOW_SIZE},
};

pub struct Window<'a> {
    /// They start at a multiple of [`GROUP`].
    pub docs: Range<u32>,
    /// The segment's groups that overlap `docs`.
    pub groups: Range<usize>,
    pub filter: Option<&'a DocFilter<'a>>,
    /// About what fraction of `docs` passes the filter. It is zero only if none does.
    pub selectivity: f32,
    /// The ranges in which a document may pass the filter, and how many do on average.
    pub eligible_ranges: RangeSet,
    pub docs_per_range: f32,
    /// A document whose quantized upper bound is below this is not competitive. It is positive.
    pub threshold: i16,
}

impl<'a> Window<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        docs: Range<u32>,
        filter: Option<&'a DocFilter<'a>>,
        threshold: i16,
    ) -> Self {
        let groups = docs.start as usize / GROUP..(docs.end as usize).div_ceil(GROUP);
        let (eligible_ranges, docs_per_range, selectivity) = match filter {
            None => (RangeSet::from_groups(groups.clone()), RANGE as f32, 1.0),
            Some(filter) => {
                let (ranges, docs_per_range) = filter.find_eligible_ranges(simd, &docs);
                (ranges, docs_per_range, docs_per_range * ranges.count() as f32 / docs.len() as f32)
            }
        };
        Self { docs, groups, filter, selectivity, eligible_ranges, docs_per_range, threshold }
    }

    /// The segment's range that has slot zero in this window's arrays.
    #[inline(always)]
    pub fn first_range(&self) -> usize {
        self.docs.start as usize / WINDOW_SIZE * WINDOW_RANGES
    }

    /// A bit for each document of the segment's `range` that exists and passes the filter.
    #[inline(always)]
    pub fn get_eligible_docs<S: Simd>(&self, simd: S, range: usize) -> u64 {
        let doc_count = (self.docs.end as usize).saturating_sub(range * RANGE);
        let existing = !u64::MAX.unbounded_shl(doc_count as u32);
        match self.filter {
            Some(filter) => existing & filter.test_range(simd, range),
            None => existing,
        }
    }
}
