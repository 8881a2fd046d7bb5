//! Computes the exact factors and scores of single documents, from their stored text.

use std::collections::HashMap;

use tfidf_core::Result;
use tfidf_read::norms::NormComponents;
use tfidf_weight::ImpactFunction;

use super::Rescorer;
use crate::plan::WeightedTerm;

/// The cost of reading a document's length, in postings.
const LENGTH_COST: u64 = 20;
/// The cost of decompressing a document's text, in postings.
const TEXT_COST: u64 = 1000;
/// The cost of analyzing a term and looking up its df, in postings.
const TERM_COST: u64 = 40;

/// The state that the documents of one query share.
pub struct FactorCalculator<'a> {
    pub rescorer: Rescorer<'a>,
    impact_function: ImpactFunction,
    /// Created on first use.
    components: Option<NormComponents>,
    dfs: HashMap<String, u64>,
}

impl<'a> FactorCalculator<'a> {
    pub fn new(rescorer: Rescorer<'a>) -> Self {
        let impact_function = rescorer.weighting.impact_function();
        Self { rescorer, impact_function, components: None, dfs: HashMap::new() }
    }

    /// See [`Rescorer::compute_factors`].
    pub fn compute_factors(&mut self, segment: usize, docs: &[u32]) -> Result<Vec<f32>> {
        let Rescorer { snapshot, weighting, .. } = self.rescorer;
        let mut factors = Vec::with_capacity(docs.len());
        // Any iteration may exhaust the rescoring budget, after which the weights are exact.
        while let Some(&doc) = docs.get(factors.len())
            && let Some(stale) = snapshot.get_stale_weights(weighting)
        {
            factors.push(if stale.is_exact(segment) {
                stale.weights.segments[segment].factors()?[doc as usize]
            } else if let Some(factor) = self.compute_factor(segment, doc)? {
                factor
            } else {
                break;
            });
        }
        if let remaining @ [_, ..] = &docs[factors.len()..] {
            let weights = self.rescorer.load_exact_weights()?;
            let exact = weights.segments[segment].factors()?;
            factors.extend(remaining.iter().map(|&doc| exact[doc as usize]));
        }
        Ok(factors)
    }

    /// Returns `None` if the factor needs the document's terms, and no stored text determines them.
    fn compute_factor(&mut self, segment: usize, doc: u32) -> Result<Option<f32>> {
        let Rescorer { snapshot, analyzer, weighting, cancellation } = self.rescorer;
        let segment_set = snapshot.segment_set();
        let reader = &segment_set.segments[segment];
        let (mut component_sum, mut cost) = (0.0, LENGTH_COST);
        if let Some(scheme) = weighting.norm_scheme() {
            let terms = (snapshot.schema().stores_text)
                .then(|| reader.analyze_stored_text(doc, analyzer, cancellation));
            let Some(terms) = terms.transpose()?.flatten() else { return Ok(None) };
            let components =
                self.components.get_or_insert_with(|| NormComponents::new(scheme, segment_set));
            component_sum = components.sum_document(&terms, |term| {
                if let Some(&df) = self.dfs.get(term) {
                    return Ok(df);
                }
                cancellation.check()?;
                let df = segment_set.lookup_df(term.as_bytes())?;
                self.dfs.insert(term.to_owned(), df);
                Ok(df)
            })?;
            cost += TEXT_COST + TERM_COST * terms.len() as u64;
        }
        snapshot.charge_rescoring(weighting, cost, cancellation)?;
        let length = reader.lengths()?.get(doc.into())?;
        Ok(Some(weighting.factor(component_sum, length, &segment_set.get_statistics())))
    }

    /// See [`Rescorer::score_docs`]. The terms are added in their given order, as by every plan.
    pub fn score_docs(
        &mut self,
        terms: &[WeightedTerm<'_>],
        segment: usize,
        docs: &[u32],
    ) -> Result<Vec<f32>> {
        let factors = self.compute_factors(segment, docs)?;
        let impact_function = &self.impact_function;
        let (mut sums, mut counts) = (vec![0.0; docs.len()], vec![0; docs.len()]);
        for term in terms {
            let Some(postings) = &term.postings[segment] else { continue };
            self.rescorer.cancellation.check()?;
            postings.cursor().lookup_frequencies(docs, &mut counts)?;
            impact_function.add_partial_scores(term.weight, &counts, &factors, &mut sums);
        }
        let finish = |(sum, factor)| impact_function.finish(sum, factor);
        Ok(sums.into_iter().zip(factors).map(finish).collect())
    }
}
