//! Decides whether a commit is small enough to keep the stored weights, and records their drift.
//!
//! `docs/durability.md` proves that the recorded ratios bound every score. The limits below keep
//! searches fast, and each takes a change proportional to the index to exceed, so the full
//! derivation that follows is amortized.

use std::collections::BTreeMap;

use fst::Streamer;
use tfidf_core::Result;
use tfidf_format::{
    dictionary,
    manifest::{Drift, Manifest, SegmentEntry},
};
use tfidf_read::{SegmentReader, SegmentSet, compute_score_ratio};
use tfidf_weight::{Idf, Weighting};

use crate::context::Context;

/// An index has at least this many documents for each changed one, and for each outlier.
const MIN_DOCS_PER_CHANGE: u64 = 16;
/// The largest score ratio of a document that is not an outlier.
const MAX_SCORE_RATIO: f64 = 1.1;
/// A term whose idf has been divided by more than this makes its documents outliers,
const OUTLIER_IDF_RATIO: f64 = 1.02;
/// unless it is in more than one of this many documents.
const MIN_DOCS_PER_OUTLIER_POSTING: u64 = 256;

/// The state of an index before and after a commit's deletions and merges.
pub struct DriftTracker<'a> {
    pub previous: &'a Manifest,
    /// The segments of `previous`.
    pub previous_set: &'a SegmentSet,
    /// The segments after the commit. Those that it wrote have no weights yet.
    pub segment_set: &'a SegmentSet,
    /// The documents that the commit adds, before any merge.
    pub added: Option<&'a SegmentReader>,
    pub weightings: &'a [Weighting],
    pub context: &'a Context,
}

/// A segment that keeps its weights.
struct StaleSegment<'a> {
    /// Its index in the segment set.
    index: usize,
    reader: &'a SegmentReader,
    drift: Drift,
}

/// Files with a lower number existed when the segment's weights were derived.
fn get_derivation_number(entry: &SegmentEntry) -> u64 {
    entry.weights[0].number
}

impl<'a> DriftTracker<'a> {
    /// The drift of each stale segment by its file number, or `None` if the weights must be derived.
    pub fn compute_drifts(&self) -> Result<Option<BTreeMap<u64, Drift>>> {
        let mut stale = self.list_stale_segments()?;
        if !self.is_change_small(&stale) || !self.can_rescore(&stale)? {
            return Ok(None);
        }
        if let (Some(added), None) = (self.added, &self.segment_set.adopted) {
            self.record_df_growth(added, &mut stale)?;
        }
        let totals = self.segment_set.get_statistics();
        let is_tight = |StaleSegment { drift, .. }: &StaleSegment<'_>| {
            let compute_ratio =
                |&w: &Weighting| compute_score_ratio(w, drift, drift.idf_ratio, &totals);
            self.weightings.iter().map(compute_ratio).all(|ratio| ratio <= MAX_SCORE_RATIO)
                && drift.outliers.len() as u64 * MIN_DOCS_PER_CHANGE <= totals.document_count
        };
        let all_are_tight = stale.iter().all(is_tight);
        let drifts =
            stale.into_iter().map(|segment| (segment.reader.entry().file.number, segment.drift));
        Ok(all_are_tight.then(|| drifts.collect()))
    }

    /// Whether the commit leaves a segment's weights inexact. Adopted statistics do not change, so
    /// under those only deletions do.
    pub fn is_stale(&self, entry: &SegmentEntry) -> bool {
        !entry.weights.is_empty()
            && (self.segment_set.adopted.is_none()
                || self.previous.drifts.contains_key(&entry.file.number)
                || !self.previous.segments.contains(entry))
    }

    fn list_stale_segments(&self) -> Result<Vec<StaleSegment<'a>>> {
        let (statistics, max_df) =
            (self.previous_set.get_statistics(), self.find_previous_max_df()?);
        let segments = self.segment_set.segments.iter().enumerate();
        let stale =
            segments.filter(|(_, reader)| self.is_stale(reader.entry())).map(|(index, reader)| {
                let drift = self.previous.drifts.get(&reader.entry().file.number).cloned();
                let drift = drift.unwrap_or(Drift {
                    document_count: statistics.document_count,
                    total_length: statistics.total_length,
                    pivot_sum: statistics.pivot_sum,
                    max_df,
                    idf_ratio: 1.0,
                    outlier_idf_ratio: 1.0,
                    outliers: Vec::new(),
                });
                StaleSegment { index, reader, drift }
            });
        Ok(stale.collect())
    }

    /// An upper bound on every df before the commit. Only an idf that can be zero needs a tight one,
    /// which takes a pass over the terms after each full derivation.
    fn find_previous_max_df(&self) -> Result<u64> {
        let can_be_zero = |weighting: &Weighting| {
            weighting.norm_scheme().is_some_and(|scheme| scheme.idf.of(1, 1) <= 0.0)
        };
        Ok(match self.previous.drifts.values().next() {
            Some(drift) => drift.max_df,
            None if self.weightings.iter().any(can_be_zero) => {
                let dfs = self.previous_set.collect_dfs(self.context.directory.cancellation())?;
                dfs.into_iter().flatten().max().unwrap_or(0)
            }
            None => u64::MAX,
        })
    }

    /// Whether few documents have been written or deleted since the oldest weights were derived.
    fn is_change_small(&self, stale: &[StaleSegment<'_>]) -> bool {
        let document_count = self.segment_set.get_statistics().document_count;
        stale.iter().all(|StaleSegment { reader, drift, .. }| {
            let entries = self.segment_set.segments.iter().map(|segment| segment.entry());
            let newer =
                entries.filter(|entry| entry.file.number > get_derivation_number(reader.entry()));
            let written_count: u64 = newer.map(|entry| u64::from(entry.document_count)).sum();
            let removed_count = drift.document_count.saturating_sub(document_count);
            (written_count + removed_count).saturating_mul(MIN_DOCS_PER_CHANGE) <= document_count
        })
    }

    /// Whether readers can compute single norms. It samples each segment: a reader that meets a
    /// document without usable text derives all the norms, which is slower but as exact.
    fn can_rescore(&self, stale: &[StaleSegment<'_>]) -> Result<bool> {
        let Context { schema, analyzer, directory, .. } = self.context;
        if self.weightings.iter().all(|weighting| weighting.norm_scheme().is_none()) {
            return Ok(true);
        }
        let is_new_drift = |s: &&StaleSegment<'_>| {
            !self.previous.drifts.contains_key(&s.reader.entry().file.number)
        };
        for StaleSegment { reader, .. } in stale.iter().filter(is_new_drift) {
            if !schema.stores_text
                || reader.analyze_stored_text(0, analyzer, directory.cancellation())?.is_none()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Raises the idf ratios for the terms of `added`, which are the only ones whose df can grow.
    fn record_df_growth(
        &self,
        added: &SegmentReader,
        stale: &mut [StaleSegment<'_>],
    ) -> Result<()> {
        let has_idf =
            |w: &&Weighting| w.norm_scheme().is_some_and(|scheme| scheme.idf != Idf::None);
        let weightings: Vec<_> = self.weightings.iter().filter(has_idf).collect();
        if weightings.is_empty() || stale.is_empty() {
            return Ok(());
        }
        let segments = &self.segment_set.segments;
        let dictionaries = segments.iter().map(|segment| segment.lexicon().dictionary());
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        let max_outlier_df = (self.segment_set.get_statistics().document_count
            / MIN_DOCS_PER_OUTLIER_POSTING)
            .max(8);
        let added_dictionary = added.lexicon().dictionary()?;
        let (mut terms, mut occurrences) = (added_dictionary.keys(), Vec::new());
        while let Some(term) = terms.next().filter(|term| dictionary::is_text(term)) {
            self.context.directory.cancellation().check()?;
            // The term's ordinal and live df in each segment.
            occurrences.clear();
            for (segment, dictionary) in segments.iter().zip(&dictionaries) {
                let ordinal = dictionary.get(term);
                let df = ordinal.map_or(Ok(0), |ordinal| segment.read_live_df(ordinal))?;
                occurrences.push((ordinal, u64::from(df)));
            }
            let df = occurrences.iter().map(|(_, df)| df).sum();
            for StaleSegment { index, reader, drift } in &mut *stale {
                drift.max_df = drift.max_df.max(df);
                let (Some(ordinal), segment_df @ 1..) = occurrences[*index] else { continue };
                // Documents that are live in older segments counted towards the df at derivation.
                let number = get_derivation_number(reader.entry());
                let older = segments
                    .iter()
                    .zip(&occurrences)
                    .filter(|(s, _)| s.entry().file.number < number);
                let min_earlier_df = older.map(|(_, (_, df))| df).sum();
                let count = drift.document_count;
                let ratios =
                    weightings.iter().map(|w| w.idf(count, min_earlier_df) / w.idf(count, df));
                let ratio = ratios.fold(1.0, f64::max);
                if ratio <= OUTLIER_IDF_RATIO.max(drift.idf_ratio) || segment_df > max_outlier_df {
                    drift.idf_ratio = drift.idf_ratio.max(ratio);
                } else {
                    drift.outlier_idf_ratio = drift.outlier_idf_ratio.max(ratio);
                    reader
                        .lexicon()
                        .postings(ordinal)?
                        .read(|docs, _| drift.outliers.extend(docs))?;
                }
            }
        }
        for StaleSegment { drift, .. } in stale {
            drift.outliers.sort();
            drift.outliers.dedup();
        }
        Ok(())
    }
}
