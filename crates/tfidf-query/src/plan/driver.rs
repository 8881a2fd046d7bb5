//! Chooses the scoring algorithm for a query, and runs it on each segment.

use tfidf_core::{CancellationToken, Result};
use tfidf_format::bounds::Bounds;
use tfidf_read::{Snapshot, TermBounds, TermPostings, Weights};

use super::{
    DocFilter, SegmentScorer, exact, exhaustive,
    maxscore::{self, Output},
    prime, schedule,
    shortlist::Shortlist,
    term::MAX_TERMS,
};
use crate::collector::Collector;

/// A term that contributes to scores.
#[derive(Clone, Copy)]
pub struct WeightedTerm<'a> {
    /// The multiplier of its impacts. It is zero only in a conjunction.
    pub weight: f64,
    /// Its postings in each segment.
    pub postings: &'a [Option<TermPostings<'a>>],
}

impl WeightedTerm<'_> {
    /// Its number of postings in the segment with this index.
    pub fn get_df(&self, segment: usize) -> u64 {
        self.postings[segment].as_ref().map_or(0, |postings| postings.df().into())
    }
}

/// The most documents that a plan can score in a segment.
pub fn count_postings(terms: &[WeightedTerm<'_>], is_conjunction: bool, segment: usize) -> u64 {
    let dfs = terms.iter().map(|term| term.get_df(segment));
    if is_conjunction { dfs.min().unwrap_or(0) } else { dfs.sum() }
}

/// Everything that scoring needs to know about a query.
#[derive(Clone, Copy)]
pub struct ScoringPlan<'a> {
    pub snapshot: &'a Snapshot,
    pub weights: &'a Weights,
    /// The terms, in the order in which a document's score sums them.
    pub terms: &'a [WeightedTerm<'a>],
    /// Whether a hit must contain every term.
    pub is_conjunction: bool,
    /// The documents that may be hits, by segment. A segment with no filter has them all.
    pub filters: &'a [Option<DocFilter<'a>>],
    /// A threshold is primed with a score that this many times as many documents reach as the
    /// collector asks for, since `filters` drop some.
    pub priming_ratio: f64,
    /// Whether to score every posting.
    pub exhaustive: bool,
    pub cancellation: &'a CancellationToken,
}

impl<'a> ScoringPlan<'a> {
    /// Passes every competitive document to `collector`.
    pub fn run(&self, collector: &mut dyn Collector) -> Result<()> {
        let posting_counts = (0..self.weights.segments.len())
            .map(|segment| count_postings(self.terms, self.is_conjunction, segment));
        let run_segment = if self.exhaustive || self.terms.len() > MAX_TERMS {
            exhaustive::run
        } else if posting_counts.sum::<u64>() <= exact::MAX_POSTINGS {
            exact::run
        } else {
            return self.run_with_pruning(collector);
        };
        (0..self.weights.segments.len()).try_for_each(|segment| {
            self.with_scorer(segment, |scorer| run_segment(scorer, collector))
        })
    }

    /// The scores of some documents of one segment, preferably ascending. It ignores the filter.
    pub fn score_docs(&self, segment: usize, docs: &[u32]) -> Result<Vec<f32>> {
        exact::score_docs(&self.create_scorer(segment)?, docs)
    }

    fn run_with_pruning(&self, collector: &mut dyn Collector) -> Result<()> {
        let encoded = self.load_bounds()?;
        let mut bounds = Vec::with_capacity(encoded.len());
        for encoded in &encoded {
            bounds.push(encoded.as_ref().map(TermBounds::get).transpose()?);
        }
        let Some(k) = collector.primable_rank() else {
            return self.run_maxscore(&bounds, Output::Scores, collector);
        };
        if !self.is_conjunction || self.terms.len() == 1 {
            let rank = (k as f64 * self.priming_ratio) as usize;
            for (weight, bounds) in self.group_by_term(&bounds) {
                prime::prime_threshold(collector, weight, bounds, rank);
            }
        }
        if Shortlist::is_profitable(k, self.terms.len())
            && self.run_deferred(&bounds, k, collector)?
        {
            return Ok(());
        }
        self.run_maxscore(&bounds, Output::Scores, collector)
    }

    /// Scores only a [`Shortlist`]. Returns `false`, having collected nothing, if the shortlist's
    /// threshold proves too high; `collector` is then primed with the best scores found.
    fn run_deferred(
        &self,
        bounds: &[Option<Bounds<'_>>],
        k: usize,
        collector: &mut dyn Collector,
    ) -> Result<bool> {
        let mut shortlist = Shortlist::new(k, self.terms.len(), collector.threshold());
        self.run_maxscore(bounds, Output::UpperBounds, &mut shortlist)?;
        let (threshold, segments) = shortlist.finish();
        let (mut batches, mut all_scores) = (Vec::new(), Vec::new());
        for (segment, docs) in segments {
            let scorer = self.create_scorer(segment)?;
            let scores = exact::score_docs(&scorer, &docs)?;
            all_scores.extend_from_slice(&scores);
            batches.push((scorer, docs, scores));
        }
        if all_scores.len() >= k {
            collector.prime(*all_scores.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1);
        }
        if collector.threshold() < threshold {
            return Ok(false);
        }
        for (scorer, docs, scores) in batches {
            scorer.collect(&docs, &scores, collector)?;
        }
        Ok(true)
    }

    fn run_maxscore(
        &self,
        bounds: &[Option<Bounds<'_>>],
        output: Output,
        collector: &mut dyn Collector,
    ) -> Result<()> {
        let by_term = self.group_by_term(bounds);
        let segments = &self.weights.segments;
        for (segment, max_score) in schedule::order_segments(by_term.clone(), segments.len()) {
            if max_score < collector.threshold() {
                break;
            }
            self.with_scorer(segment, |scorer| {
                let bounds: Vec<_> = by_term.clone().filter_map(|term| term.1[segment]).collect();
                let factor_codes = segments[segment].factor_codes(scorer.impact_function)?;
                maxscore::run(scorer, &bounds, factor_codes, output, collector)
            })?;
        }
        Ok(())
    }

    /// Calls `run` with the segment's scorer and filter, unless no document there can match.
    fn with_scorer(
        &self,
        segment: usize,
        run: impl FnOnce(&SegmentScorer<'_>) -> Result<()>,
    ) -> Result<()> {
        let scorer = self.create_scorer(segment)?;
        if scorer.terms.is_empty() {
            return Ok(());
        }
        run(&SegmentScorer { filter: self.filters.get(segment).and_then(Option::as_ref), ..scorer })
    }

    fn create_scorer(&self, segment: usize) -> Result<SegmentScorer<'a>> {
        let mut terms = Vec::with_capacity(self.terms.len());
        terms.extend(
            self.terms.iter().filter_map(|t| Some((t.weight, t.postings[segment].as_ref()?))),
        );
        if self.is_conjunction && terms.len() < self.terms.len() {
            terms.clear();
        }
        Ok(SegmentScorer {
            terms,
            is_conjunction: self.is_conjunction,
            filter: None,
            impact_function: &self.weights.impact_function,
            factors: self.weights.segments[segment].factors()?,
            document_count: self.snapshot.segment_set().segments[segment].document_count(),
            base: self.snapshot.get_doc_base(segment),
            segment,
            cancellation: self.cancellation,
        })
    }

    /// The bounds of each term in each segment, by term and then by segment.
    fn load_bounds(&self) -> Result<Vec<Option<TermBounds<'a>>>> {
        let weights = self.weights;
        let all = || self.terms.iter().flat_map(|term| term.postings.iter().zip(&weights.segments));
        for (postings, segment) in all() {
            postings.iter().try_for_each(|postings| segment.prefetch_bounds(postings))?;
        }
        let mut bounds = Vec::with_capacity(self.terms.len() * weights.segments.len());
        for (postings, segment) in all() {
            self.cancellation.check()?;
            let load = |postings| segment.bounds(postings, &weights.impact_function);
            bounds.push(postings.as_ref().map(load).transpose()?);
        }
        Ok(bounds)
    }

    /// Each term's weight, with its bounds by segment.
    fn group_by_term<'b>(
        &'b self,
        bounds: &'b [Option<Bounds<'b>>],
    ) -> impl Iterator<Item = (f64, &'b [Option<Bounds<'b>>])> + Clone {
        self.terms
            .iter()
            .map(|term| term.weight)
            .zip(bounds.chunks(self.weights.segments.len().max(1)))
    }
}
