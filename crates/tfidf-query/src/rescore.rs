//! Exact top-k search under the stale weights that small commits leave.
//!
//! A stale score times the document's [ratio](StaleWeights::get_ratio) bounds its exact score from
//! above. So the plan prunes with the stale weights under a threshold divided by the largest ratio,
//! and only the documents whose bound is still competitive get an exact score, highest bound first.
//! The wrapped collector receives exact scores only, and every document that it could keep.

mod factors;

use tfidf_core::{CancellationToken, Result};
use tfidf_read::{Snapshot, StaleWeights, Weights};
use tfidf_text::Analyzer;
use tfidf_weight::Weighting;

use self::factors::FactorCalculator;
use crate::{
    collector::{Collector, ScoredBatch},
    plan::WeightedTerm,
    top_k::TopK,
};

/// The cost of a search's second pass, in postings.
const SEARCH_COST: u64 = 5000;
/// How many candidates are buffered before the best of them are rescored.
const MAX_CANDIDATES: usize = 256;
/// The size of the first batch of candidates to rescore. Each further batch is twice as large.
const FIRST_BATCH_SIZE: usize = 4;

/// Gives exact scores and factors without deriving all the weights of a snapshot.
#[derive(Clone, Copy)]
pub struct Rescorer<'a> {
    pub snapshot: &'a Snapshot,
    pub analyzer: &'a Analyzer,
    pub weighting: Weighting,
    pub cancellation: &'a CancellationToken,
}

impl Rescorer<'_> {
    /// Passes every competitive document to `collector` with its exact score.
    ///
    /// `run_plan` must run the query, whose terms are `terms`, with the given weights. It is called
    /// once if the snapshot has exact weights, and otherwise up to twice.
    #[inline]
    pub fn run(
        &self,
        terms: &[WeightedTerm<'_>],
        collector: &mut dyn Collector,
        mut run_plan: impl FnMut(&Weights, &mut dyn Collector) -> Result<()>,
    ) -> Result<()> {
        match self.snapshot.get_stale_weights(self.weighting) {
            Some(stale) => self.run_stale(stale, terms, collector, &mut run_plan),
            None => run_plan(&*self.load_exact_weights()?, collector),
        }
    }

    fn load_exact_weights(&self) -> Result<std::sync::Arc<Weights>> {
        self.snapshot.load_weights(self.weighting, None, self.cancellation)
    }

    fn run_stale(
        &self,
        stale: &StaleWeights,
        terms: &[WeightedTerm<'_>],
        inner: &mut dyn Collector,
        run_plan: &mut dyn FnMut(&Weights, &mut dyn Collector) -> Result<()>,
    ) -> Result<()> {
        // The top k by stale score nearly is the result, so it gives the second pass a tight threshold.
        let mut seeds = Vec::new();
        if let Some(k) = inner.primable_rank() {
            let mut top_k = TopK::new(k, f32::MAX);
            run_plan(&stale.weights, &mut top_k)?;
            // A deleted document has no location, and is no seed.
            let hits = top_k.into_sorted().into_iter();
            seeds.extend(hits.filter_map(|hit| self.snapshot.locate(hit.doc).ok()));
        }
        let factors = FactorCalculator::new(*self);
        let mut collector = RescoringCollector {
            inner,
            stale,
            terms,
            factors,
            candidates: Vec::new(),
            seeds: Vec::new(),
        };
        collector.forward(&mut seeds)?;
        collector.seeds = seeds;
        run_plan(&stale.weights, &mut collector)?;
        collector.flush()?;
        self.snapshot.charge_rescoring(self.weighting, SEARCH_COST, self.cancellation)
    }

    /// The exact factors of some live documents of the segment with this index.
    pub fn compute_factors(&self, segment: usize, docs: &[u32]) -> Result<Vec<f32>> {
        FactorCalculator::new(*self).compute_factors(segment, docs)
    }

    /// The exact scores of some live documents of one segment, preferably ascending.
    pub fn score_docs(
        &self,
        terms: &[WeightedTerm<'_>],
        segment: usize,
        docs: &[u32],
    ) -> Result<Vec<f32>> {
        FactorCalculator::new(*self).score_docs(terms, segment, docs)
    }
}

/// A segment's index, and a document's number in that segment.
type Location = (usize, u32);

/// Receives stale scores, and passes exact scores to `inner`.
struct RescoringCollector<'a> {
    inner: &'a mut dyn Collector,
    stale: &'a StaleWeights,
    terms: &'a [WeightedTerm<'a>],
    factors: FactorCalculator<'a>,
    /// Documents that wait for an exact score, each with its upper bound.
    candidates: Vec<(f32, Location)>,
    /// The documents that `inner` received before this pass, sorted.
    seeds: Vec<Location>,
}

impl RescoringCollector<'_> {
    /// Sorts `locations`, and passes their exact scores to `inner`.
    fn forward(&mut self, locations: &mut [Location]) -> Result<()> {
        locations.sort_unstable();
        for group in locations.chunk_by(|a, b| a.0 == b.0) {
            let segment = group[0].0;
            let docs: Vec<u32> = group.iter().map(|&(_, doc)| doc).collect();
            let scores = self.factors.score_docs(self.terms, segment, &docs)?;
            let base = self.factors.rescorer.snapshot.get_doc_base(segment);
            self.inner.collect(ScoredBatch { segment, base, docs: &docs, scores: &scores })?;
        }
        Ok(())
    }

    /// Rescores the candidates in descending order of their bounds, while those are competitive.
    fn flush(&mut self) -> Result<()> {
        self.candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut batch_size = FIRST_BATCH_SIZE;
        while !self.candidates.is_empty() {
            let threshold = self.inner.threshold();
            let batch = self.candidates.drain(self.candidates.len().saturating_sub(batch_size)..);
            let competitive = batch.filter(|&(bound, _)| bound >= threshold);
            let mut locations: Vec<_> = competitive.map(|(_, location)| location).collect();
            self.forward(&mut locations)?;
            batch_size *= 2;
        }
        Ok(())
    }
}

impl Collector for RescoringCollector<'_> {
    fn threshold(&self) -> f32 {
        (self.inner.threshold() / self.stale.max_ratio()).max(f32::MIN_POSITIVE)
    }

    fn is_empty(&self) -> bool {
        self.inner.is_empty() && self.candidates.is_empty()
    }

    fn collect(&mut self, batch: ScoredBatch<'_>) -> Result<()> {
        let reader = &self.factors.rescorer.snapshot.segment_set().segments[batch.segment];
        let threshold = self.inner.threshold();
        for (&doc, &score) in batch.docs.iter().zip(batch.scores) {
            if score * self.stale.max_ratio() < threshold {
                continue;
            }
            let (bound, location) =
                (score * self.stale.get_ratio(batch.segment, doc), (batch.segment, doc));
            if bound >= threshold
                && self.seeds.binary_search(&location).is_err()
                && reader.is_live(doc)?
            {
                self.candidates.push((bound, location));
            }
        }
        if self.candidates.len() >= MAX_CANDIDATES { self.flush() } else { Ok(()) }
    }
}
