//! Finds the best-scoring matches, by dividing a matcher between the scoring plan and filters.
//!
//! The plan itself enforces the clauses that a positive score implies, and the requirement of every
//! scoring term. The [residual clauses](filtering) become filters.
//!
//! The division changes only the cost. Matches with a score of zero follow, in insertion order.

mod filtering;

use tfidf_core::{DocId, Result};
use tfidf_read::Weights;

use self::filtering::{FilterPlanner, Filters, Selectivity};
use crate::{
    Scored,
    collector::{Collector, ScoredBatch},
    filtering_collector::FilteringCollector,
    matcher::{Matcher, Precision},
    plan::{ScoringPlan, WeightedTerm},
    prepared::PreparedQuery,
    top_k::TopK,
};

/// A primed threshold is one that this many times `k` matches are expected to reach.
const PRIMING_MARGIN: f64 = 1.5;

/// The `k` best matches of all `clauses`, best first. `k` is positive.
pub fn find_top_scores(
    query: &PreparedQuery<'_>,
    clauses: &[&Matcher<'_>],
    k: usize,
) -> Result<Vec<Scored>> {
    let mut hits = Vec::new();
    if !query.scoring_terms.is_empty() {
        hits = with_weighted_terms(query, |terms| Planner::new(query, terms, clauses).run(k))?;
    }
    if hits.len() < k && !clauses.iter().any(|clause| clause.implies_score(&query.terms)) {
        let mut scored_docs: Vec<_> = hits.iter().map(|hit| hit.doc).collect();
        scored_docs.sort_unstable();
        for index in 0..query.searcher.segments().len() {
            let matches = query
                .bind_clauses(index, clauses.iter().copied(), Precision::Exact)?
                .find_live_matches()?;
            let docs = matches
                .to_vec(k)
                .into_iter()
                .map(|doc| DocId(query.searcher.snapshot().get_doc_base(index) + doc));
            let unscored = docs.filter(|doc| scored_docs.binary_search(doc).is_err());
            hits.extend(unscored.take(k - hits.len()).map(|doc| Scored { doc, score: 0.0 }));
            if hits.len() == k {
                break;
            }
        }
    }
    Ok(hits)
}

/// The scores of some ascending live documents of one segment, whether or not they match.
pub fn score_docs(query: &PreparedQuery<'_>, index: usize, docs: &[u32]) -> Result<Vec<f32>> {
    if query.scoring_terms.is_empty() || docs.is_empty() {
        return Ok(vec![0.0; docs.len()]);
    }
    let mut scores =
        with_weighted_terms(query, |terms| query.create_rescorer().score_docs(terms, index, docs))?;
    scores.iter_mut().for_each(|score| *score = score.min(query.max_score));
    Ok(scores)
}

/// Calls `score` with the query's scoring terms, in summation order.
fn with_weighted_terms<T>(
    query: &PreparedQuery<'_>,
    score: impl FnOnce(&[WeightedTerm<'_>]) -> Result<T>,
) -> Result<T> {
    let postings = query
        .scoring_terms
        .iter()
        .map(|&id| query.get_scoring_postings(id))
        .collect::<Result<Vec<_>>>()?;
    let terms = query.scoring_terms.iter().zip(&postings);
    score(&Vec::from_iter(
        terms.map(|(&id, postings)| WeightedTerm { weight: query.terms[id].weight, postings }),
    ))
}

struct Planner<'a> {
    query: &'a PreparedQuery<'a>,
    terms: &'a [WeightedTerm<'a>],
    is_conjunction: bool,
    clauses: &'a [&'a Matcher<'a>],
    /// The clauses that the scoring plan does not enforce.
    residual: Vec<&'a Matcher<'a>>,
}

impl<'a> Planner<'a> {
    fn new(
        query: &'a PreparedQuery<'a>,
        terms: &'a [WeightedTerm<'a>],
        clauses: &'a [&'a Matcher<'a>],
    ) -> Self {
        let scoring_terms = &query.scoring_terms;
        let get_scoring_term = |clause: &Matcher<'_>| match clause {
            Matcher::Term(term) if query.terms[*term].weight > 0.0 => Some(*term),
            _ => None,
        };
        let mut required: Vec<_> = clauses.iter().copied().filter_map(get_scoring_term).collect();
        required.sort_unstable();
        required.dedup();
        let is_conjunction = required.len() == scoring_terms.len();
        let is_enforced = |clause: &Matcher<'_>| {
            is_conjunction && get_scoring_term(clause).is_some()
                || clause.is_implied_by_any(scoring_terms)
        };
        Self {
            query,
            terms,
            is_conjunction,
            clauses,
            residual: clauses.iter().copied().filter(|clause| !is_enforced(clause)).collect(),
        }
    }

    fn create_plan<'p>(&'p self, weights: &'p Weights) -> ScoringPlan<'p> {
        ScoringPlan {
            snapshot: self.query.create_rescorer().snapshot,
            weights,
            terms: self.terms,
            is_conjunction: self.is_conjunction,
            filters: &[],
            priming_ratio: 1.0,
            exhaustive: self.query.options.exhaustive,
            cancellation: &self.query.cancellation,
        }
    }

    /// Has `score` pass documents to a top-k collector, and returns the best.
    fn collect_top(
        &self,
        k: usize,
        mut score: impl FnMut(ScoringPlan<'_>, &mut dyn Collector) -> Result<()>,
    ) -> Result<Vec<Scored>> {
        let mut top = TopK::new(k, self.query.max_score);
        self.query.create_rescorer().run(self.terms, &mut top, |weights, collector| {
            score(self.create_plan(weights), collector)
        })?;
        Ok(top.into_sorted())
    }

    fn run(&self, k: usize) -> Result<Vec<Scored>> {
        if self.residual.is_empty() {
            return self.collect_top(k, |plan, collector| plan.run(collector));
        }
        let Self { query, terms, is_conjunction, clauses, ref residual } = *self;
        let Filters { listed, filters, mut verifiers, selectivity } =
            FilterPlanner { query, terms, is_conjunction, clauses, residual, k }.run()?;
        if let Some(candidates) = listed {
            return self.collect_top(k, |plan, collector| {
                let mut collector = FilteringCollector::new(collector, &mut verifiers, k, None);
                score_candidates(plan, &candidates, &mut collector)
            });
        }

        // The threshold starts at a score that enough documents reach for `k` of them to pass the
        // filters, if those are independent of the query. If fewer do, the search is repeated.
        let has_verifier = verifiers.iter().any(Option::is_some);
        let (mut primed_rank, mut priming_ratio) = match selectivity {
            Some(Selectivity { filtered, verified }) if has_verifier => {
                (Some((PRIMING_MARGIN * k as f64 / verified).ceil() as usize), filtered.recip())
            }
            Some(Selectivity { filtered, .. }) => (Some(k), PRIMING_MARGIN / filtered),
            None => (None, f64::INFINITY),
        };
        loop {
            let mut is_primed = false;
            let hits = self.collect_top(k, |plan, collector| {
                let mut collector =
                    FilteringCollector::new(collector, &mut verifiers, k, primed_rank);
                ScoringPlan { filters: &filters, priming_ratio, ..plan }.run(&mut collector)?;
                is_primed |= collector.is_primed;
                Ok(())
            })?;
            if hits.len() == k || !is_primed || priming_ratio.is_infinite() {
                return Ok(hits);
            }
            (primed_rank, priming_ratio) = ((!has_verifier).then_some(k), f64::INFINITY);
        }
    }
}

/// Scores the listed documents of each segment.
fn score_candidates(
    plan: ScoringPlan<'_>,
    candidates: &[Vec<u32>],
    collector: &mut dyn Collector,
) -> Result<()> {
    for (segment, docs) in candidates.iter().enumerate().filter(|(_, docs)| !docs.is_empty()) {
        let (base, scores) =
            (plan.snapshot.get_doc_base(segment), &plan.score_docs(segment, docs)?);
        collector.collect(ScoredBatch { segment, base, docs, scores })?;
    }
    Ok(())
}
