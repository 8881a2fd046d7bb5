//! Conditions on doc values. In a segment, each is a set of ordinals.

use std::ops::{Bound, Range};

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use tfidf_core::{Bitmap, CancellationToken, FieldValue, Result, ValueField, collect_bits};
use tfidf_format::bounds::RANGE;
use tfidf_read::{DOC_VALUES_BLOCK, DocValues, Ordinals, SegmentReader, TermPostings};

use super::retain_docs;
use crate::expansion::Pattern;

/// The number of documents from which a condition's selectivity is estimated.
const SAMPLE_SIZE: u32 = 64;

/// Matches the documents in which some value of `field` satisfies `predicate`.
pub struct ValueCondition {
    pub field: ValueField,
    pub predicate: ValuePredicate,
}

pub enum ValuePredicate {
    /// Equals one of these.
    AnyOf(Vec<FieldValue>),
    /// Lies in all these intervals. With none, any value passes.
    InAll(Vec<(Bound<FieldValue>, Bound<FieldValue>)>),
    /// Is a keyword that matches the pattern.
    Matches(Pattern),
}

/// A [`ValueCondition`] in one segment.
pub struct OrdinalMatcher<'a> {
    values: DocValues<'a>,
    /// The smallest range that contains every matching ordinal.
    hull: Range<u32>,
    /// The matching ordinals, from the start of `hull`, unless all of those match.
    members: Option<Bitmap>,
    document_count: u32,
}

impl<'a> OrdinalMatcher<'a> {
    pub fn new(
        condition: &ValueCondition,
        segment: &'a SegmentReader,
        cancellation: &CancellationToken,
    ) -> Result<Self> {
        let (values, mut ranges) = (segment.doc_values(condition.field)?, Vec::new());
        match &condition.predicate {
            ValuePredicate::AnyOf(operands) => {
                for operand in operands {
                    cancellation.check()?;
                    ranges.push(
                        values.ordinal_range(Bound::Included(operand), Bound::Included(operand))?,
                    );
                }
            }
            ValuePredicate::InAll(intervals) => {
                let mut common = 0..values.value_count();
                for (lower, upper) in intervals {
                    cancellation.check()?;
                    let range = values.ordinal_range(lower.as_ref(), upper.as_ref())?;
                    common = common.start.max(range.start)..common.end.min(range.end);
                }
                ranges.push(common);
            }
            ValuePredicate::Matches(pattern) => {
                for ordinal in 0..values.value_count() {
                    cancellation.check()?;
                    let is_match = pattern.matches(&values.value(ordinal)?.to_string());
                    ranges.extend(is_match.then_some(ordinal..ordinal + 1));
                }
            }
        }
        Ok(Self::from_ranges(values, ranges, segment))
    }

    /// Matches the documents that have one of the keywords of `field` whose `postings` are given.
    pub fn from_keywords(
        field: ValueField,
        postings: &[TermPostings<'_>],
        segment: &'a SegmentReader,
    ) -> Result<Self> {
        let values = segment.doc_values(field)?;
        let ordinals = postings.iter().filter_map(|postings| values.find_keyword_ordinal(postings));
        Ok(Self::from_ranges(
            values,
            ordinals.map(|ordinal| ordinal..ordinal + 1).collect(),
            segment,
        ))
    }

    fn from_ranges(
        values: DocValues<'a>,
        mut ranges: Vec<Range<u32>>,
        segment: &SegmentReader,
    ) -> Self {
        ranges.retain(|range| !range.is_empty());
        let start = ranges.iter().map(|range| range.start).min().unwrap_or(0);
        let end = ranges.iter().map(|range| range.end).max().unwrap_or(0);
        let members = (ranges.len() > 1).then(|| {
            let mut members = Bitmap::empty(end - start);
            ranges.into_iter().flatten().for_each(|ordinal| members.insert(ordinal - start));
            members
        });
        Self { values, hull: start..end, members, document_count: segment.document_count() }
    }

    pub fn is_empty(&self) -> bool {
        self.hull.is_empty()
    }

    pub fn is_multi_valued(&self) -> bool {
        self.values.offsets().is_some()
    }

    /// Whether one comparison tests a document, which vectorizes.
    #[inline(always)]
    fn is_simple(&self) -> bool {
        self.members.is_none() && !self.is_multi_valued()
    }

    /// The approximate number of matches, from evenly spaced documents.
    pub fn estimate_count(&self) -> u64 {
        let step = self.document_count.div_ceil(SAMPLE_SIZE).max(1);
        let mut sample = (0..self.document_count).step_by(step as usize).collect();
        self.retain(&mut sample);
        sample.len() as u64 * u64::from(step)
    }

    pub fn retain(&self, docs: &mut Vec<u32>) {
        let matches: Vec<u64> = docs.chunks(64).map(|docs| self.test_docs(docs)).collect();
        retain_docs(docs, |index, _| matches[index / 64] >> (index % 64) & 1 == 1);
    }

    /// A bit for each match among `docs`, which are at most 64.
    #[inline]
    pub fn test_docs(&self, docs: &[u32]) -> u64 {
        match self.values.ordinals() {
            Ordinals::U8(ordinals) => self.lookup_ordinals(ordinals, docs),
            Ordinals::U16(ordinals) => self.lookup_ordinals(ordinals, docs),
            Ordinals::U32(ordinals) => self.lookup_ordinals(ordinals, docs),
        }
    }

    fn lookup_ordinals<T: Copy + Into<u32>>(&self, ordinals: &[T], docs: &[u32]) -> u64 {
        let (start, len) = (self.hull.start, self.hull.end - self.hull.start);
        let Some(members) = &self.members else {
            return self.lookup_with(ordinals, docs, |ordinal| ordinal.wrapping_sub(start) < len);
        };
        let words = members.words();
        self.lookup_with(ordinals, docs, |ordinal| {
            let index = ordinal.wrapping_sub(start);
            (index < len)
                & (words[(index as usize / 64).min(words.len() - 1)] >> (index % 64) & 1 == 1)
        })
    }

    #[inline(always)]
    fn lookup_with<T: Copy + Into<u32>>(
        &self,
        ordinals: &[T],
        docs: &[u32],
        accepts: impl Fn(u32) -> bool,
    ) -> u64 {
        let Some(offsets) = self.values.offsets() else {
            return collect_bits(docs, |doc| accepts(ordinals[doc as usize].into()));
        };
        collect_bits(docs, |doc| {
            let indexes = offsets[doc as usize] as usize..offsets[doc as usize + 1] as usize;
            ordinals.get(indexes).unwrap_or_default().iter().any(|&ordinal| accepts(ordinal.into()))
        })
    }

    /// A bit for each match among the documents of the segment's `range`.
    #[inline(always)]
    pub fn test_range<S: Simd>(&self, simd: S, range: usize) -> u64 {
        if !self.is_simple() {
            let docs: [u32; RANGE] = std::array::from_fn(|index| (range * RANGE + index) as u32);
            return self.test_docs(&docs[..docs.partition_point(|&doc| doc < self.document_count)]);
        }
        match self.values.ordinals() {
            Ordinals::U8(ordinals) => self.test_ordinals(simd, &ordinals.as_chunks().0[range]),
            Ordinals::U16(ordinals) => self.test_ordinals(simd, &ordinals.as_chunks().0[range]),
            Ordinals::U32(ordinals) => self.test_ordinals(simd, &ordinals.as_chunks().0[range]),
        }
    }

    #[inline(always)]
    fn test_ordinals<S: Simd, T: Copy + Into<u32>>(&self, simd: S, ordinals: &[T; RANGE]) -> u64 {
        let mut bits = 0;
        for (quarter, ordinals) in ordinals.as_chunks::<16>().0.iter().enumerate() {
            let ordinals = u32x16::load_array(simd, ordinals.map(Into::into));
            bits |=
                (ordinals - self.hull.start).simd_lt(self.hull.end - self.hull.start).to_bitmask()
                    << (quarter * 16);
        }
        bits
    }

    /// Whether the stored bounds on the ordinals of `docs`, whole blocks of them, allow a match.
    #[inline(always)]
    pub fn may_match(&self, docs: Range<usize>) -> bool {
        let bounds = self.values.block_bounds().iter().skip(docs.start / DOC_VALUES_BLOCK);
        let mut bounds = bounds.take(docs.len() / DOC_VALUES_BLOCK);
        bounds.any(|&[min, max]| min < self.hull.end && max >= self.hull.start)
    }

    /// All matches.
    pub fn to_bitmap(&self) -> Bitmap {
        let mut bitmap = Bitmap::empty(self.document_count);
        let blocks = bitmap.words_mut().chunks_mut(DOC_VALUES_BLOCK / RANGE);
        dispatch!(Level::new(), simd => {
            for (first_doc, words) in (0..).step_by(DOC_VALUES_BLOCK).zip(blocks) {
                if self.may_match(first_doc..first_doc + DOC_VALUES_BLOCK) {
                    for (range, word) in (first_doc / RANGE..).zip(words) {
                        *word = self.test_range(simd, range);
                    }
                }
            }
        });
        bitmap
    }
}
