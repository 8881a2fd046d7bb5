//! A filter that the plan applies to postings before it scores them.

use std::{borrow::Cow, ops::Range};

use fearless_simd::{prelude::*, u64x8};
use tfidf_core::{Bitmap, collect_bits};
use tfidf_format::bounds::{GROUP, RANGE};

use super::range_set::RangeSet;
use crate::matcher::OrdinalMatcher;

/// The documents of one segment that may be hits. Testing one takes constant time.
pub enum DocFilter<'a> {
    Bitmap(Cow<'a, Bitmap>),
    /// Tests doc values in place, so it has no cost for each document that passes. `selectivity` is
    /// about what fraction does.
    Values {
        matcher: OrdinalMatcher<'a>,
        selectivity: f32,
    },
}

impl DocFilter<'_> {
    /// A bit for each of `docs`, at most 64, that passes.
    #[inline]
    pub fn test_docs(&self, docs: &[u32]) -> u64 {
        match self {
            Self::Bitmap(bitmap) => collect_bits(docs, |doc| bitmap.contains(doc)),
            Self::Values { matcher, .. } => matcher.test_docs(docs),
        }
    }

    /// A bit for each document of the segment's `range` that passes.
    #[inline(always)]
    pub fn test_range<S: Simd>(&self, simd: S, range: usize) -> u64 {
        match self {
            Self::Bitmap(bitmap) => bitmap.words().get(range).copied().unwrap_or(0),
            Self::Values { matcher, .. } => matcher.test_range(simd, range),
        }
    }

    /// The ranges of a window's `docs` in which a document may pass, and about how many do in each.
    #[inline(always)]
    pub fn find_eligible_ranges<S: Simd>(&self, simd: S, docs: &Range<u32>) -> (RangeSet, f32) {
        let (first_group, mut eligible_ranges) = (docs.start as usize / GROUP, RangeSet::EMPTY);
        match self {
            Self::Bitmap(bitmap) => {
                let words = docs.start as usize / RANGE..(docs.end as usize).div_ceil(RANGE);
                let (whole_groups, rest) = bitmap.words()[words].as_chunks::<16>();
                let mut last_group = [0; 16];
                last_group[..rest.len()].copy_from_slice(rest);
                // The first eligible range of each group is the sample.
                let (mut sample_doc_count, mut sample_size) = (0, 0);
                for (group, words) in (first_group..).zip(whole_groups.iter().chain([&last_group]))
                {
                    let low = u64x8::from_slice(simd, &words[..8]).simd_eq(0).to_bitmask();
                    let high = u64x8::from_slice(simd, &words[8..]).simd_eq(0).to_bitmask();
                    let ranges = (low | high << 8) ^ 0xffff;
                    eligible_ranges.insert_group(group, ranges);
                    sample_doc_count += words[ranges.trailing_zeros() as usize % 16].count_ones();
                    sample_size += u32::from(ranges != 0);
                }
                (eligible_ranges, sample_doc_count as f32 / sample_size.max(1) as f32)
            }
            Self::Values { matcher, selectivity } => {
                for group in first_group..(docs.end as usize).div_ceil(GROUP) {
                    if matcher.may_match(group * GROUP..(group + 1) * GROUP) {
                        eligible_ranges.insert_group(group, 0xffff);
                    }
                }
                (eligible_ranges, selectivity * RANGE as f32)
            }
        }
    }
}
