//! Computes each document's norm, as the [factor](Weighting::factor) that scoring uses.
//!
//! A norm depends on the idf of every term in the document, so deriving all norms takes a pass over
//! all the postings. A document's components are added in term order, and threads partition the
//! documents and not the terms, so a norm has the same bits however the corpus is laid out, and
//! whether it is computed from the postings or from the document's own terms.

use tfidf_core::{CancellationToken, Error, Result, iter_set_bits, parallel};
use tfidf_format::{bounds::GROUP, manifest::SegmentEntry};
use tfidf_weight::{CollectionStatistics, Idf, ImpactFunction, Scheme, Weighting};

use crate::{SegmentSet, TermCounts};

/// A smaller partition is not worth a thread's pass over every list's header.
const MIN_PARTITION_DOCS: usize = 8 * GROUP;
/// The sums of this many documents fit in the CPU cache.
const CACHED_PARTITION_DOCS: u64 = 1 << 18;
/// The cost of opening a list, in postings.
const HEADER_COST: u64 = 50;
/// How many lists are read between two checks of the cancellation token.
const CHECK_INTERVAL: u32 = 256;

/// Computes the components that a document's norm sums: a product of a tf part and an idf part.
pub struct NormComponents {
    scheme: Scheme,
    weighting: Weighting,
    impact_function: ImpactFunction,
    document_count: u64,
    tf_table: [f64; 64],
}

impl NormComponents {
    /// The components of `scheme` under the statistics of `segment_set`.
    pub fn new(scheme: Scheme, segment_set: &SegmentSet) -> Self {
        let weighting = Weighting::vector(scheme.tf, scheme.idf, scheme.norm);
        let impact_function = weighting.impact_function();
        let compute_tf = |count| scheme.norm.component(impact_function.tf(count as u32).into());
        let (tf_table, document_count) =
            (std::array::from_fn(compute_tf), segment_set.get_statistics().document_count);
        Self { scheme, weighting, impact_function, document_count, tf_table }
    }

    #[inline(always)]
    fn compute_tf_part(&self, count: u32) -> f64 {
        (self.tf_table.get(count as usize).copied())
            .unwrap_or_else(|| self.scheme.norm.component(self.impact_function.tf(count).into()))
    }

    fn compute_idf_part(&self, df: u64) -> f64 {
        self.scheme.norm.component(self.weighting.idf(self.document_count, df.max(1)))
    }

    /// Adds the components of a term's postings to `sums`, which start at the document `first`.
    #[inline(never)]
    fn add_postings(
        &self,
        idf_part: f64,
        docs: &[u32],
        counts: &[u32],
        first: usize,
        sums: &mut [f64],
    ) {
        for (&doc, &count) in docs.iter().zip(counts) {
            sums[doc as usize - first] += self.compute_tf_part(count) * idf_part;
        }
    }

    /// The sum of one document's components. `lookup_df` is called only if the scheme has an idf.
    pub fn sum_document(
        &self,
        terms: &TermCounts,
        mut lookup_df: impl FnMut(&str) -> Result<u64>,
    ) -> Result<f64> {
        terms.iter().try_fold(0.0, |sum, (term, count)| {
            let df = if self.scheme.idf == Idf::None { 1 } else { lookup_df(term)? };
            Ok(sum + self.compute_tf_part(*count) * self.compute_idf_part(df))
        })
    }
}

/// The factors of each segment's documents, padded to a whole [`GROUP`]. Deleted documents and the
/// padding have a factor that makes every score zero.
pub fn derive_factors(
    segment_set: &SegmentSet,
    weighting: Weighting,
    thread_count: usize,
    cancellation: &CancellationToken,
) -> Result<Vec<Vec<f32>>> {
    let sums = match weighting.norm_scheme() {
        Some(scheme) => sum_components(segment_set, scheme, thread_count, cancellation)?,
        None => vec![Vec::new(); segment_set.segments.len()],
    };
    if weighting.is_pivoted()
        && segment_set.adopted.is_none()
        && segment_set.get_pivot_sum().is_none()
    {
        segment_set.set_pivot_sum(sum_pivot_norms(segment_set, &sums)?);
    }
    let totals = segment_set.get_statistics();
    let deleted_factor = weighting.impact_function().deleted_doc_factor();
    let convert_sums = |(index, sums): (usize, Vec<f64>)| {
        cancellation.check()?;
        let segment = &segment_set.segments[index];
        let mut factors =
            vec![deleted_factor; (segment.document_count() as usize).next_multiple_of(GROUP)];
        let sums = sums.into_iter().chain(std::iter::repeat(0.0));
        for ((factor, length), sum) in
            factors.iter_mut().zip(segment.lengths()?.values()?).zip(sums)
        {
            *factor = weighting.factor(sum, length, &totals);
        }
        for (range, &deleted) in factors.chunks_mut(64).zip(segment.deleted()?) {
            iter_set_bits(deleted).for_each(|doc| range[doc] = deleted_factor);
        }
        Ok(factors)
    };
    sums.into_iter().enumerate().map(convert_sums).collect()
}

/// [`CollectionStatistics::pivot_sum`] of the segments themselves.
pub fn compute_pivot_sum(
    segment_set: &SegmentSet,
    thread_count: usize,
    cancellation: &CancellationToken,
) -> Result<u128> {
    sum_pivot_norms(
        segment_set,
        &sum_components(segment_set, Scheme::PIVOT, thread_count, cancellation)?,
    )
}

fn sum_pivot_norms(segment_set: &SegmentSet, sums: &[Vec<f64>]) -> Result<u128> {
    let mut total = 0;
    for (segment, sums) in segment_set.segments.iter().zip(sums) {
        let get_units = |doc| CollectionStatistics::pivot_units(sums[doc as usize]);
        total += segment.live()?.docs().map(get_units).sum::<u128>();
    }
    Ok(total)
}

/// The number of partitions of a segment's documents: a multiple of the threads that it occupies.
/// Each partition takes a pass over the lists' headers, which must stay a small part of the work.
fn count_partitions(entry: &SegmentEntry, docs_per_thread: usize) -> usize {
    let thread_count = (entry.document_count as usize).div_ceil(docs_per_thread).max(1);
    let max_count = entry.posting_count / (u64::from(entry.term_count) * HEADER_COST).max(1);
    let count = max_count.min(u64::from(entry.document_count) / CACHED_PARTITION_DOCS);
    (count as usize).max(1).next_multiple_of(thread_count)
}

/// The sum of each document's components, by segment.
fn sum_components(
    segment_set: &SegmentSet,
    scheme: Scheme,
    thread_count: usize,
    cancellation: &CancellationToken,
) -> Result<Vec<Vec<f64>>> {
    let (components, thread_count) =
        (NormComponents::new(scheme, segment_set), thread_count.max(1));
    let dfs =
        if scheme.idf == Idf::None { Vec::new() } else { segment_set.collect_dfs(cancellation)? };
    let sizes = segment_set.segments.iter().map(|segment| segment.document_count() as usize);
    let docs_per_thread =
        sizes.clone().sum::<usize>().div_ceil(thread_count).max(MIN_PARTITION_DOCS);
    let mut sums: Vec<Vec<f64>> = sizes.map(|size| vec![0.0; size]).collect();

    let partitions = sums.iter_mut().enumerate().flat_map(|(segment, sums)| {
        let count = count_partitions(segment_set.segments[segment].entry(), docs_per_thread);
        let size = sums.len().div_ceil(count).max(1);
        sums.chunks_mut(size).enumerate().map(move |(index, sums)| (segment, index * size, sums))
    });
    let partitions: Vec<_> = partitions.collect();
    let sum_partition = |_: &mut (), (index, first, sums): (usize, usize, &mut [f64])| {
        let segment = &segment_set.segments[index];
        // Most terms have a small df, and a logarithm costs more than their postings.
        let idf_table: [f64; 64] = std::array::from_fn(|df| components.compute_idf_part(df as u64));
        for ordinal in 0..segment.entry().term_count {
            if ordinal.is_multiple_of(CHECK_INTERVAL) {
                cancellation.check()?;
            }
            let df = dfs.get(index).map_or(1, |dfs| dfs[ordinal as usize]);
            let idf_part = idf_table.get(df as usize).copied();
            let idf_part = idf_part.unwrap_or_else(|| components.compute_idf_part(df));
            let docs = first as u32..(first + sums.len()) as u32;
            segment.lexicon().postings(ordinal.into())?.cursor().read(docs, |docs, counts| {
                components.add_postings(idf_part, docs, counts, first, sums);
            })?;
        }
        Ok(())
    };
    let states = &mut vec![(); thread_count];
    parallel::map_ordered(states, partitions.into_iter(), sum_partition, Ok::<_, Error>)?;
    Ok(sums)
}
