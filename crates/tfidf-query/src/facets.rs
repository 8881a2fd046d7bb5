//! Counts the values of fields over all the matches of a query.
//!
//! Each segment counts ordinals. Values are read only to merge the other segments into the one with
//! the most distinct values, and for the few results.

use std::{cmp::Reverse, collections::BTreeMap, ops::Bound};

use tfidf_core::{Bitmap, CancellationToken, FieldType, FieldValue, Result};
use tfidf_read::{DocValues, Ordinals};

use crate::{
    matcher::DocIdSet,
    prepared::{PreparedQuery, find_value_field},
    response::{Facet, FacetCount},
};

/// With fewer matches than one in this many values, ordinals are sorted and not counted in an array.
const SPARSE_RATIO: u32 = 16;
/// Reading how many documents have a keyword takes as long as counting this many documents.
const DOC_FREQ_COST: i64 = 64;

/// The number of matches, and the facets that the query's options name.
pub fn count_facets(query: &PreparedQuery<'_>) -> Result<(u64, Vec<Facet>)> {
    let mut fields: Vec<(&String, _, _)> = Vec::new();
    for name in &query.options.facet {
        let field = find_value_field(query.searcher.snapshot().schema(), name)?;
        if fields.iter().all(|(other, ..)| other != &name) {
            fields.push((name, field, Vec::new()));
        }
    }
    let mut total_count = 0;
    for (index, segment) in query.searcher.segments().enumerate() {
        let matches = query.bind_matcher(index)?.find_live_matches()?;
        let match_count = matches.count();
        total_count += u64::from(match_count);
        for (_, field, segments) in &mut fields {
            query.cancellation.check()?;
            let values = segment.doc_values(*field)?;
            segments.push(SegmentCounts {
                counts: count_ordinals(&values, &matches, match_count, segment.document_count())?,
                values,
            });
        }
    }
    let facets = fields.into_iter().map(|(name, field, segments)| {
        let totals = merge_segments(segments, query.options.facet_size, &query.cancellation)?;
        let [min, max] = [totals.first_key_value(), totals.last_key_value()].map(|entry| {
            entry.filter(|_| field.field_type != FieldType::Keyword).map(|(value, _)| value.clone())
        });
        let mut values: Vec<_> =
            totals.into_iter().map(|(value, count)| FacetCount { value, count }).collect();
        values.sort_by_key(|entry| Reverse(entry.count));
        values.truncate(query.options.facet_size);
        Ok(Facet { field: name.clone(), values, min, max })
    });
    Ok((total_count, facets.collect::<Result<_>>()?))
}

struct SegmentCounts<'a> {
    values: DocValues<'a>,
    /// Each ordinal that a match has, ascending, with its number of matches.
    counts: Vec<(u32, u32)>,
}

fn count_ordinals(
    values: &DocValues<'_>,
    matches: &DocIdSet,
    match_count: u32,
    document_count: u32,
) -> Result<Vec<(u32, u32)>> {
    if match_count < values.value_count() / SPARSE_RATIO {
        let mut ordinals = Vec::new();
        visit_ordinals(values, matches, |batch| ordinals.extend_from_slice(batch));
        ordinals.retain(|&ordinal| ordinal < values.value_count());
        ordinals.sort_unstable();
        return Ok(ordinals.chunk_by(u32::eq).map(|run| (run[0], run.len() as u32)).collect());
    }
    let saving = i64::from(match_count) - i64::from(document_count - match_count);
    let histogram = match (values.list_doc_freqs(), matches) {
        // Where most documents match, the others are counted, and subtracted from the totals.
        (Some(totals), DocIdSet::Dense(bitmap))
            if saving > i64::from(values.value_count()) * DOC_FREQ_COST =>
        {
            let mut others = Bitmap::full(document_count);
            others.subtract(bitmap.words());
            let counts = totals.zip(compute_histogram(values, &DocIdSet::Dense(others)));
            counts.map(|(total, count)| Ok(total?.saturating_sub(count))).collect::<Result<_>>()?
        }
        _ => compute_histogram(values, matches),
    };
    Ok((0..values.value_count()).zip(histogram).filter(|&(_, count)| count > 0).collect())
}

/// The number of `matches` that have each ordinal.
fn compute_histogram(values: &DocValues<'_>, matches: &DocIdSet) -> Vec<u32> {
    // The last slot takes the documents with no value.
    let mut histogram = vec![0; values.value_count() as usize + 1];
    visit_ordinals(values, matches, |batch| {
        let slots = &mut histogram[..];
        let mut increment = |ordinal: u32| {
            slots.get_mut(ordinal as usize).into_iter().for_each(|count| *count += 1)
        };
        // Loading eight ordinals first keeps each load from waiting for the previous increment.
        let (groups, rest) = batch.as_chunks::<8>();
        groups.iter().for_each(|&group| group.into_iter().for_each(&mut increment));
        rest.iter().copied().for_each(increment);
    });
    histogram
}

/// Visits the ordinals of all `matches` in batches. Some may be the ordinal that means no value.
fn visit_ordinals(values: &DocValues<'_>, matches: &DocIdSet, mut visit: impl FnMut(&[u32])) {
    match (values.offsets(), values.ordinals()) {
        (None, Ordinals::U8(column)) => matches.gather(column, visit),
        (None, Ordinals::U16(column)) => matches.gather(column, visit),
        (None, Ordinals::U32(column)) => matches.gather(column, visit),
        _ => {
            let mut ordinals = Vec::new();
            for docs in matches.to_vec(usize::MAX).chunks(1024) {
                ordinals.clear();
                docs.iter().for_each(|&doc| ordinals.extend(values.doc_ordinals(doc)));
                visit(&ordinals);
            }
        }
    }
}

/// The total counts of some values, among them the `size` most frequent, the smallest and the largest.
fn merge_segments(
    mut segments: Vec<SegmentCounts<'_>>,
    size: usize,
    cancellation: &CancellationToken,
) -> Result<BTreeMap<FieldValue, u64>> {
    let mut totals = BTreeMap::new();
    segments.sort_by_key(|segment| segment.counts.len());
    let Some(SegmentCounts { values, mut counts }) = segments.pop() else { return Ok(totals) };
    for segment in &segments {
        for &(ordinal, count) in &segment.counts {
            cancellation.check()?;
            *totals.entry(segment.values.value(ordinal)?).or_default() += u64::from(count);
        }
    }
    for (value, total) in &mut totals {
        cancellation.check()?;
        let ordinal = values.ordinal_range(Bound::Included(value), Bound::Included(value))?.next();
        if let Some(Ok(index)) =
            ordinal.map(|ordinal| counts.binary_search_by_key(&ordinal, |entry| entry.0))
        {
            *total += u64::from(counts[index].1);
        }
    }
    // A value that no other segment has is a result only if it is one in the largest segment.
    let extremes = [counts.first().copied(), counts.last().copied()];
    if counts.len() > size {
        counts.select_nth_unstable_by_key(size, |&(ordinal, count)| (Reverse(count), ordinal));
        counts.truncate(size);
    }
    for (ordinal, count) in counts.into_iter().chain(extremes.into_iter().flatten()) {
        totals.entry(values.value(ordinal)?).or_insert(count.into());
    }
    Ok(totals)
}
