//! The steps of a commit: deletions, merges, weights, and the new manifest.

use std::{sync::Arc, thread};

use tfidf_core::Result;
use tfidf_format::manifest::{FileRef, Manifest, SegmentEntry};
use tfidf_read::{
    FileCache, SegmentReader, SegmentSet,
    norms::{self, NormComponents},
};
use tfidf_weight::{CollectionStatistics, Scheme, Weighting};

use super::{Commit, delete_requests::DeleteRequests, drift::DriftTracker};
use crate::{
    context::Context, deletions::PendingDeletes, merge, merge_policy, records::NewSegment, weights,
};

/// New segments with this many postings are synced concurrently with the derivation of weights.
const MIN_POSTINGS_FOR_EARLY_SYNC: u64 = 100_000;

/// Which segments a commit rewrites without their deleted documents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    /// Those that the merge policy selects.
    ByPolicy,
    /// Also each segment that has a deleted document.
    WithDeletions,
    /// All of them, as one segment.
    All,
}

/// A commit in progress.
pub struct Transaction {
    previous: Manifest,
    manifest: Manifest,
    weightings: Vec<Weighting>,
    rewrite: Rewrite,
    files: FileCache,
    /// The commit's deletions in each earlier segment.
    existing: Vec<PendingDeletes>,
    /// The segment that the commit adds.
    added: Option<PendingDeletes>,
    /// Last, so that the files above are unmapped before the directory removes them.
    context: Context,
}

impl Transaction {
    pub fn new(
        manifest: Manifest,
        weightings: Vec<Weighting>,
        rewrite: Rewrite,
        files: FileCache,
        context: Context,
    ) -> Self {
        let (previous, existing, added) = (manifest.clone(), Vec::new(), None);
        Self { previous, manifest, weightings, rewrite, files, existing, added, context }
    }

    /// Adds `new_segment`, applies `deletes`, and makes the result the index's commit.
    pub fn run(
        mut self,
        new_segment: Option<NewSegment>,
        deletes: &DeleteRequests,
    ) -> Result<Commit> {
        let mut commit = self.find_deletions(new_segment, deletes)?;
        self.write_deletions()?;
        self.merge_segments()?;
        self.invalidate_weights()?;
        let synced = self.write_weights()?;

        commit.documents =
            self.manifest.segments.iter().map(|entry| u64::from(entry.live_count)).sum();
        commit.segments = self.manifest.segments.len();
        drop((self.files, self.existing, self.added));
        self.context.directory.commit(self.manifest, &synced)?;
        Ok(commit)
    }

    fn open_segments(&mut self, entries: &[SegmentEntry]) -> Result<Vec<Arc<SegmentReader>>> {
        Ok(SegmentSet::open(&mut self.files, entries, None)?.segments)
    }

    fn find_deletions(
        &mut self,
        new_segment: Option<NewSegment>,
        deletes: &DeleteRequests,
    ) -> Result<Commit> {
        let existing = SegmentSet::open(&mut self.files, &self.previous.segments, None)?.segments;
        self.existing = existing.into_iter().map(PendingDeletes::new).collect();
        let (entry, keys) = new_segment.map(|new| (new.entry, new.keys)).unzip();
        self.added = self.open_segments(entry.as_slice())?.pop().map(PendingDeletes::new);

        let mut commit = Commit::default();
        for (id, request) in deletes.list_in_order() {
            self.context.directory.cancellation().check()?;
            let (mut count, mut existed) = (0, false);
            for pending in &mut self.existing {
                count += pending.delete(pending.segment.docs_with_id(id)?)?;
                existed |= count > 0;
            }
            if let Some(added) = &mut self.added {
                let docs = added.segment.docs_with_id(id)?;
                existed |= docs.first().is_some_and(|&doc| doc < request.first_doc_limit);
                count +=
                    added.delete(docs.into_iter().filter(|&doc| doc < request.last_doc_limit))?;
            }
            commit.deleted += count;
            commit.missing.extend((!existed).then(|| id.to_owned()));
        }
        if let Some((added, mut keys)) = self.added.as_ref().zip(keys) {
            added.retain_live_keys(&mut keys);
            added.check_unique(&keys)?;
            commit.added = added.segment.document_count().into();
            for pending in &mut self.existing {
                commit.replaced += pending.delete_replaced(&added.segment, &keys, &self.context)?;
            }
        }
        Ok(commit)
    }

    fn write_deletions(&mut self) -> Result<()> {
        let (segments, will_rewrite) =
            (self.existing.iter().chain(&self.added), self.rewrite != Rewrite::ByPolicy);
        let entries = segments.map(|pending| pending.write(will_rewrite, &self.context));
        self.manifest.segments = entries.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(())
    }

    fn merge_segments(&mut self) -> Result<()> {
        let entries = &mut self.manifest.segments;
        let mut all =
            (self.rewrite == Rewrite::All && entries.len() > 1).then_some(0..entries.len());
        let erase = self.rewrite != Rewrite::ByPolicy;
        while let Some(range) = all.take().or_else(|| merge_policy::find_merge(entries, erase)) {
            // A new mapping verifies what the merge copies, however long ago a reader did.
            let files = &mut FileCache::new(self.context.directory.path());
            let segments = SegmentSet::open(files, &entries[range.clone()], None)?.segments;
            entries.splice(range, [merge::segments(&segments, &self.context)?]);
        }
        Ok(())
    }

    /// Records the drift of the stored weights if the commit is small, and otherwise drops them.
    fn invalidate_weights(&mut self) -> Result<()> {
        let may_drift = self.rewrite != Rewrite::All;
        if self.manifest.segments == self.previous.segments
            && (may_drift || self.previous.drifts.is_empty())
        {
            return Ok(());
        }
        let previous_set =
            SegmentSet::open(&mut self.files, &self.previous.segments, self.previous.statistics)?;
        self.previous.pivot_sum.into_iter().for_each(|sum| previous_set.set_pivot_sum(sum));
        let segment_set =
            SegmentSet::open(&mut self.files, &self.manifest.segments, self.manifest.statistics)?;
        let needs_pivot =
            segment_set.adopted.is_none() && self.weightings.iter().any(Weighting::is_pivoted);
        let pivot_sum = if needs_pivot && may_drift { self.update_pivot_sum()? } else { None };
        pivot_sum.into_iter().for_each(|sum| segment_set.set_pivot_sum(sum));

        let tracker = DriftTracker {
            previous: &self.previous,
            previous_set: &previous_set,
            segment_set: &segment_set,
            added: self.added.as_ref().map(|added| &*added.segment),
            weightings: &self.weightings,
            context: &self.context,
        };
        let may_drift = may_drift && needs_pivot == pivot_sum.is_some();
        let drifts = if may_drift { tracker.compute_drifts()? } else { None };
        if drifts.is_none() {
            let stale = self.manifest.segments.iter_mut().filter(|entry| tracker.is_stale(entry));
            stale.for_each(|entry| entry.weights.clear());
        }
        self.manifest.pivot_sum = pivot_sum.filter(|_| drifts.is_some());
        self.manifest.drifts = drifts.unwrap_or_default();
        Ok(())
    }

    /// The new sum of the pivot norms, if it follows from the changed documents at little cost.
    fn update_pivot_sum(&self) -> Result<Option<u128>> {
        let Some(mut sum) = self.previous.pivot_sum else { return Ok(None) };
        let added = self.added.iter().map(|added| Arc::clone(&added.segment));
        let added = SegmentSet::new(added.collect(), None);
        let cancellation = self.context.directory.cancellation();
        sum = sum.saturating_add(norms::compute_pivot_sum(
            &added,
            self.context.threads,
            cancellation,
        )?);
        let components = NormComponents::new(Scheme::PIVOT, &added);
        for pending in self.existing.iter().chain(&self.added) {
            let Some(documents) = pending.analyze_deleted(&self.context)? else { return Ok(None) };
            for terms in &documents {
                let units =
                    CollectionStatistics::pivot_units(components.sum_document(terms, |_| Ok(1))?);
                sum = sum.saturating_sub(units);
            }
        }
        Ok(Some(sum))
    }

    /// Writes the weights of the segments that have none. Returns the files that it has synced.
    fn write_weights(&mut self) -> Result<Vec<String>> {
        let Self { manifest, weightings, context, files, .. } = self;
        let (directory, needs_weights) =
            (&context.directory, |e: &SegmentEntry| e.weights.is_empty());
        let segment_set =
            SegmentSet::open(files, &manifest.segments, manifest.statistics)?.select(needs_weights);
        if segment_set.segments.is_empty() {
            return Ok(Vec::new());
        }
        manifest.pivot_sum.into_iter().for_each(|sum| segment_set.set_pivot_sum(sum));

        let large =
            manifest.segments.iter().filter(|e| e.posting_count >= MIN_POSTINGS_FOR_EARLY_SYNC);
        let large = large.map(|entry| &entry.file).filter(|file| directory.is_new(file));
        let mut synced: Vec<String> = large.map(FileRef::name).collect();
        let has_synced = thread::scope(|scope| {
            let sync = || directory.sync_files(&synced);
            let sync_thread =
                (!synced.is_empty()).then(|| thread::Builder::new().spawn_scoped(scope, sync));
            let mut entries: Vec<_> =
                manifest.segments.iter_mut().filter(|e| needs_weights(e)).collect();
            for &weighting in &*weightings {
                let files = weights::write(&segment_set, weighting, context)?;
                entries.iter_mut().zip(files).for_each(|(entry, file)| entry.weights.push(file));
            }
            sync_thread.and_then(|thread| thread.ok()?.join().ok()).transpose()
        })?;
        if has_synced.is_none() {
            synced.clear();
        }
        manifest.pivot_sum = segment_set.get_pivot_sum();
        Ok(synced)
    }
}
