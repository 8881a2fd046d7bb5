//! A sequence of segments, and the statistics by which they score.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use tfidf_core::{CancellationToken, Result};
use tfidf_format::{
    dictionary::{self, TermMerger, TermSource},
    manifest::{FileRef, SegmentEntry},
};
use tfidf_weight::CollectionStatistics;

use crate::{FileCache, SegmentReader, Statistics};

/// The live documents of some segments.
pub struct SegmentSet {
    /// The segments, in order of their documents' arrival.
    pub segments: Vec<Arc<SegmentReader>>,
    /// The statistics of a larger corpus, which replace the segments' own.
    pub adopted: Option<Statistics>,
    /// Segments that only contribute to the statistics. See [`SegmentSet::select`].
    unselected: Vec<Arc<SegmentReader>>,
    pivot_sum: ArcSwapOption<u128>,
}

impl SegmentSet {
    /// A set of segments that are already open.
    pub fn new(segments: Vec<Arc<SegmentReader>>, adopted: Option<Statistics>) -> Self {
        Self { segments, adopted, unselected: Vec::new(), pivot_sum: ArcSwapOption::empty() }
    }

    /// Opens some segments of an index, and the statistics that it has adopted.
    pub fn open(
        files: &mut FileCache,
        entries: &[SegmentEntry],
        adopted: Option<FileRef>,
    ) -> Result<Self> {
        let adopted = adopted.map(|file| Statistics::new(files.open(&file)?)).transpose()?;
        let segments = entries.iter().map(|entry| {
            let deletions = entry.deletions.map(|file| files.open(&file)).transpose()?;
            SegmentReader::new(files.open(&entry.file)?, deletions, entry).map(Arc::new)
        });
        Ok(Self::new(segments.collect::<Result<_>>()?, adopted))
    }

    /// Keeps the segments that satisfy `predicate`. They still score by the statistics of all.
    ///
    /// A pivoted weighting then needs a prior call to [`SegmentSet::set_pivot_sum`].
    pub fn select(self, predicate: impl Fn(&SegmentEntry) -> bool) -> Self {
        let all = self.segments.into_iter().chain(self.unselected);
        let (segments, unselected) = all.partition(|segment| predicate(segment.entry()));
        Self { segments, unselected, ..self }
    }

    /// The sum of the live documents' pivot norms, if it has been set or derived.
    pub fn get_pivot_sum(&self) -> Option<u128> {
        self.pivot_sum.load().as_deref().copied()
    }

    /// Sets the sum of the live documents' pivot norms, which saves a pass over the postings.
    pub fn set_pivot_sum(&self, pivot_sum: u128) {
        self.pivot_sum.store(Some(Arc::new(pivot_sum)));
    }

    /// The statistics of the segments themselves. The pivot sum is zero unless it is known.
    pub fn get_own_statistics(&self) -> CollectionStatistics {
        let entries =
            || self.segments.iter().chain(&self.unselected).map(|segment| segment.entry());
        CollectionStatistics {
            document_count: entries().map(|entry| u64::from(entry.live_count)).sum(),
            total_length: entries().map(|entry| entry.live_length).sum(),
            pivot_sum: self.get_pivot_sum().unwrap_or(0),
        }
    }

    /// The statistics that scores use.
    pub fn get_statistics(&self) -> CollectionStatistics {
        self.adopted
            .as_ref()
            .map_or_else(|| self.get_own_statistics(), Statistics::get_collection_statistics)
    }

    /// The df that scores use, for a term that `own_df` live documents of `segments` contain.
    #[inline]
    pub fn resolve_df(&self, term: &[u8], own_df: u64) -> Result<u64> {
        match &self.adopted {
            Some(adopted) => Ok(adopted.dictionary()?.get(term).unwrap_or(own_df.min(1))),
            None => Ok(own_df + sum_live_dfs(&self.unselected, term)?),
        }
    }

    /// The df that scores use for a text term. It decodes no postings.
    pub fn lookup_df(&self, term: &[u8]) -> Result<u64> {
        self.resolve_df(term, sum_live_dfs(&self.segments, term)?)
    }

    /// Visits each text term in order, with its ordinal in each segment that has it and the number
    /// of live documents that contain it, which may be zero.
    pub fn read_terms(
        &self,
        mut visit: impl FnMut(&[u8], &[TermSource], u64) -> Result<()>,
    ) -> Result<()> {
        let dictionaries = self.segments.iter().map(|segment| segment.lexicon().dictionary());
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        let mut terms = TermMerger::new(dictionaries.iter().map(fst::Map::stream));
        while let Some((term, sources)) = terms.next_term().filter(|(t, _)| dictionary::is_text(t))
        {
            let mut own_df = 0;
            for source in sources {
                own_df += u64::from(self.segments[source.source].read_live_df(source.value)?);
            }
            visit(term, sources, own_df)?;
        }
        Ok(())
    }

    /// The df that scores use, by segment and ordinal, for the text terms.
    pub fn collect_dfs(&self, cancellation: &CancellationToken) -> Result<Vec<Vec<u64>>> {
        let check_cancellation = |ordinal: u64| {
            if ordinal.is_multiple_of(4096) { cancellation.check() } else { Ok(()) }
        };
        if let ([segment], [], None) = (&self.segments[..], &self.unselected[..], &self.adopted) {
            // A single segment needs no traversal of its dictionary.
            let dfs = (0..segment.entry().term_count.into()).map(|ordinal| {
                check_cancellation(ordinal)?;
                segment.read_live_df(ordinal).map(u64::from)
            });
            return Ok(vec![dfs.collect::<Result<_>>()?]);
        }
        let term_counts = self.segments.iter().map(|segment| segment.entry().term_count as usize);
        let mut dfs: Vec<Vec<u64>> = term_counts.map(|term_count| vec![0; term_count]).collect();
        self.read_terms(|term, sources, own_df| {
            let df = self.resolve_df(term, own_df)?;
            for source in sources {
                check_cancellation(source.value)?;
                if let Some(slot) = dfs[source.source].get_mut(source.value as usize) {
                    *slot = df;
                }
            }
            Ok(())
        })?;
        Ok(dfs)
    }

    /// The numbers of distinct terms and of postings in the live documents.
    pub fn count_terms(&self) -> Result<(u64, u64)> {
        if let [segment] = &self.segments[..]
            && segment.entry().deletions.is_none()
        {
            return Ok((segment.entry().term_count.into(), segment.entry().posting_count));
        }
        let (mut term_count, mut posting_count) = (0, 0);
        self.read_terms(|_, _, df| {
            term_count += df.min(1);
            posting_count += df;
            Ok(())
        })?;
        Ok((term_count, posting_count))
    }
}

fn sum_live_dfs(segments: &[Arc<SegmentReader>], term: &[u8]) -> Result<u64> {
    let mut df = 0;
    for segment in segments {
        if let Some(ordinal) = segment.lexicon().dictionary()?.get(term) {
            df += u64::from(segment.read_live_df(ordinal)?);
        }
    }
    Ok(df)
}
