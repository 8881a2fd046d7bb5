//! Computes the exact scores of given documents, by looking each up in every term's postings.
//!
//! This scores the candidates that survive pruning, and the documents that a caller names. It is
//! also the whole plan for a query with too few postings to repay the setup of pruning.

use fearless_simd::{Level, dispatch};
use tfidf_core::Result;

use super::SegmentScorer;
use crate::{collector::Collector, matcher::retain_docs};

/// The most documents that a query can have to score for [`run`] to be the fastest plan.
pub const MAX_POSTINGS: u64 = 128;

/// Reusable buffers, with an element for each document being scored.
#[derive(Default)]
pub struct ExactScorer {
    factors: Vec<f32>,
    counts: Vec<u32>,
    sums: Vec<f64>,
    scores: Vec<f32>,
}

impl ExactScorer {
    /// The scores of `docs`, given a `lookup` that writes their counts of the term with an index. In
    /// a conjunction, a document that is missing a term scores zero.
    pub fn score(
        &mut self,
        scorer: &SegmentScorer<'_>,
        docs: &[u32],
        mut lookup: impl FnMut(usize, &mut [u32]) -> Result<()>,
    ) -> Result<&[f32]> {
        let Self { factors, counts, sums, scores } = self;
        factors.clear();
        factors.extend(docs.iter().map(|&doc| scorer.factors[doc as usize]));
        counts.resize(docs.len(), 0);
        sums.clear();
        sums.resize(docs.len(), 0.0);
        for (term, &(weight, _)) in scorer.terms.iter().enumerate() {
            lookup(term, counts)?;
            dispatch!(Level::new(), _simd => scorer.impact_function.add_partial_scores(weight, counts, factors, sums));
            if scorer.is_conjunction {
                for (sum, &count) in sums.iter_mut().zip(&*counts) {
                    *sum = if count == 0 { f64::NEG_INFINITY } else { *sum };
                }
            }
        }
        let finish =
            |(sum, &factor): (&f64, _)| scorer.impact_function.finish(sum.max(0.0), factor);
        scores.clear();
        scores.extend(sums.iter().zip(&*factors).map(finish));
        Ok(scores)
    }
}

/// The scores of `docs`, whether or not they pass the filter.
pub fn score_docs(scorer: &SegmentScorer<'_>, docs: &[u32]) -> Result<Vec<f32>> {
    /// The number of documents between two checks of the cancellation token.
    const BATCH_SIZE: usize = 4096;
    let mut cursors: Vec<_> = scorer.terms.iter().map(|(_, postings)| postings.cursor()).collect();
    let (mut exact, mut scores) = (ExactScorer::default(), Vec::with_capacity(docs.len()));
    for batch in docs.chunks(BATCH_SIZE) {
        scorer.cancellation.check()?;
        let lookup =
            |term: usize, counts: &mut [u32]| cursors[term].lookup_frequencies(batch, counts);
        scores.extend_from_slice(exact.score(scorer, batch, lookup)?);
    }
    Ok(scores)
}

/// Scores every document that contains a term or, in a conjunction, all of them.
pub fn run(scorer: &SegmentScorer<'_>, collector: &mut dyn Collector) -> Result<()> {
    let mut docs = Vec::with_capacity(MAX_POSTINGS as usize);
    let mut terms: Vec<_> = scorer.terms.iter().map(|(_, postings)| postings).collect();
    terms.sort_unstable_by_key(|postings| postings.df());
    let (listed, required) = terms.split_at(if scorer.is_conjunction { 1 } else { terms.len() });
    for postings in listed {
        postings.read(|block_docs, _| docs.extend_from_slice(block_docs))?;
    }
    docs.retain(|&doc| scorer.passes_filter(doc));
    docs.sort_unstable();
    docs.dedup();
    let mut counts = vec![0; docs.len()];
    for postings in required {
        postings.cursor().lookup_frequencies(&docs, &mut counts)?;
        retain_docs(&mut docs, |index, _| counts[index] > 0);
    }
    scorer.collect(&docs, &score_docs(scorer, &docs)?, collector)
}
