//! Relevance feedback: moves the query vector towards the centroid of some documents (Rocchio 1971).
//!
//! Each document is a unit vector of `(1 + ln tf) · ln(N / df)`. The centroid is cut to the query's
//! own terms and its heaviest other terms, and is added to the query as a unit vector.
//!
//! Invariant: the expanded query has the L2 norm of the original, so a cosine stays a cosine.

use std::collections::HashMap;

use tfidf_core::{QueryError, Result};
use tfidf_weight::Weighting;

use crate::request::SearchRequest;

const DEFAULT_DOC_COUNT: usize = 8;
const DEFAULT_TERM_COUNT: usize = 30;
const DEFAULT_WEIGHT: f64 = 1.0;

const MAX_DOC_COUNT: usize = 1000;
const MAX_TERM_COUNT: usize = 1000;
const MAX_WEIGHT: f64 = 1000.0;

/// A term of only one document cannot retrieve another.
const MIN_DF: u64 = 2;

/// The validated feedback options of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    /// The number of best hits to read, unless the request names its `relevant` documents.
    pub doc_count: usize,
    /// The maximum number of terms to add.
    term_count: usize,
    /// The norm of the centroid, relative to that of the query.
    weight: f64,
}

/// A document that is assumed to be relevant.
pub struct FeedbackDocument {
    /// Its distinct terms, with their counts.
    pub term_counts: Vec<(String, u32)>,
    /// Its weight in the centroid, relative to the other documents.
    pub weight: f64,
}

impl FeedbackDocument {
    /// The hit with this zero-based `rank`. Its weight falls steeply with `relative_score`, its
    /// fraction of the best score, because equal weights let irrelevant hits dominate the centroid.
    ///
    /// A cosine favours short documents, which have few terms to add, so it is first multiplied by
    /// the square root of the length.
    pub fn from_hit(
        term_counts: Vec<(String, u32)>,
        rank: usize,
        relative_score: f32,
        weighting: Weighting,
    ) -> Self {
        let mut score = f64::from(relative_score);
        if weighting.is_cosine() {
            score *= term_counts.iter().map(|&(_, count)| f64::from(count)).sum::<f64>().sqrt();
        }
        Self { term_counts, weight: score.powi(4) / (rank as f64 + 1.0).sqrt() }
    }
}

impl Feedback {
    /// The feedback options of `request`, if it sets any of them.
    pub fn from_request(request: &SearchRequest) -> Result<Option<Self>> {
        let SearchRequest { feedback_docs, feedback_terms, feedback_weight, .. } = *request;
        let has_parameters =
            feedback_docs.or(feedback_terms).is_some() || feedback_weight.is_some();
        if !request.feedback && request.relevant.is_empty() && !has_parameters {
            return Ok(None);
        }
        let doc_count = feedback_docs.unwrap_or(DEFAULT_DOC_COUNT);
        let term_count = feedback_terms.unwrap_or(DEFAULT_TERM_COUNT);
        let weight = feedback_weight.unwrap_or(DEFAULT_WEIGHT);
        let error = if !(1..=MAX_DOC_COUNT).contains(&doc_count) {
            QueryError::option("feedback_docs", doc_count, format!("1 to {MAX_DOC_COUNT}"))
        } else if request.relevant.len() > MAX_DOC_COUNT {
            QueryError::option(
                "number of relevant ids",
                request.relevant.len(),
                format!("at most {MAX_DOC_COUNT}"),
            )
        } else if term_count > MAX_TERM_COUNT {
            QueryError::option("feedback_terms", term_count, format!("0 to {MAX_TERM_COUNT}"))
        } else if !(0.0..=MAX_WEIGHT).contains(&weight) {
            QueryError::option("feedback_weight", weight, format!("0 to {MAX_WEIGHT}"))
        } else {
            return Ok(Some(Self { doc_count, term_count, weight }));
        };
        Err(error.into())
    }

    /// Returns the terms of `query` with their new weights, in order, and then the added terms.
    ///
    /// `lookup_dfs` is called once, and returns the df of each term among `document_count` documents.
    pub fn expand_query<'a>(
        &self,
        query: &[(&'a str, f64)],
        documents: &'a [FeedbackDocument],
        document_count: u64,
        lookup_dfs: impl FnOnce(&[&str]) -> Result<Vec<u64>>,
    ) -> Result<Vec<(&'a str, f64)>> {
        // The query's terms take the first slots.
        let mut terms = Vec::from_iter(query.iter().map(|&(term, _)| term));
        let mut slots = HashMap::with_capacity(
            query.len()
                + documents.iter().map(|document| document.term_counts.len()).sum::<usize>(),
        );
        slots.extend(terms.iter().copied().zip(0..));
        let mut intern_term = |term: &'a str| {
            *slots.entry(term).or_insert_with(|| {
                terms.push(term);
                terms.len() - 1
            })
        };
        let mut vectors = Vec::from_iter(documents.iter().map(|document| {
            let counts = document.term_counts.iter();
            Vec::from_iter(
                counts.map(|(term, count)| (intern_term(term), 1.0 + f64::from(*count).ln())),
            )
        }));
        let dfs = lookup_dfs(&terms)?;

        let mut centroid = Vec::from_iter((0..terms.len()).map(|slot| (slot, 0.0)));
        for (vector, document) in vectors.iter_mut().zip(documents) {
            for (slot, weight) in vector.iter_mut() {
                *weight *= (document_count as f64 / dfs[*slot].max(1) as f64).ln().max(0.0);
            }
            rescale_vector(vector, document.weight);
            vector.iter().for_each(|&(slot, weight)| centroid[slot].1 += weight);
        }

        let mut added = centroid.split_off(query.len());
        added.retain(|&(slot, weight)| dfs[slot] >= MIN_DF && weight > 0.0);
        added.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| terms[a.0].cmp(terms[b.0])));
        centroid.extend(added.into_iter().take(self.term_count));

        // An empty query takes the whole of its weight from the relevant documents.
        let query_norm = Some(compute_norm(query)).filter(|&norm| norm > 0.0).unwrap_or(1.0);
        rescale_vector(&mut centroid, self.weight * query_norm);
        if centroid.iter().all(|&(_, weight)| weight == 0.0) {
            return Ok(query.to_vec());
        }
        centroid.iter_mut().zip(query).for_each(|(sum, (_, weight))| sum.1 += weight.abs());
        rescale_vector(&mut centroid, query_norm);
        Ok(centroid.into_iter().map(|(slot, weight)| (terms[slot], weight)).collect())
    }
}

fn compute_norm<T>(vector: &[(T, f64)]) -> f64 {
    vector.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt()
}

/// Scales `vector` to `target_norm`, unless it is zero.
fn rescale_vector(vector: &mut [(usize, f64)], target_norm: f64) {
    let norm = compute_norm(vector);
    if norm > 0.0 {
        vector.iter_mut().for_each(|(_, weight)| *weight *= target_norm / norm);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_document(terms: &[&str], weight: f64) -> FeedbackDocument {
        FeedbackDocument {
            term_counts: terms.iter().map(|&term| (term.into(), 1)).collect(),
            weight,
        }
    }

    /// Expands the query "car", of weight 2, where "typo" has a df of 1 and other terms have 10.
    fn expand_car(
        documents: &[FeedbackDocument],
        term_count: usize,
        weight: f64,
    ) -> Vec<(&str, f64)> {
        let lookup_dfs = |terms: &[&str]| {
            Ok(terms.iter().map(|&term| if term == "typo" { 1 } else { 10 }).collect())
        };
        let feedback = Feedback { doc_count: 1, term_count, weight };
        feedback.expand_query(&[("car", 2.0)], documents, 100, lookup_dfs).unwrap()
    }

    #[test]
    fn the_query_moves_towards_the_centroid_and_keeps_its_norm() {
        // The centroid is at 45° to the query, so their sum is at 22.5°.
        let documents = [create_document(&["auto", "car"], 1.0)];
        let (expanded, angle) = (expand_car(&documents, 5, 1.0), 22.5_f64.to_radians());
        assert_eq!([expanded[0].0, expanded[1].0], ["car", "auto"]);
        assert!((expanded[0].1 - 2.0 * angle.cos()).abs() < 1e-12);
        assert!((expanded[1].1 - 2.0 * angle.sin()).abs() < 1e-12);
    }

    #[test]
    fn the_heaviest_terms_of_several_documents_are_added() {
        let documents =
            [create_document(&["van", "typo"], 1.0), create_document(&["bus", "auto"], 0.1)];
        let terms = expand_car(&documents, 2, 1.0).into_iter().map(|(term, _)| term);
        assert_eq!(Vec::from_iter(terms), ["car", "van", "auto"]);
        assert_eq!(expand_car(&documents, 2, 0.0), [("car", 2.0)]);
        assert_eq!(expand_car(&[], 2, 1.0), [("car", 2.0)]);
    }

    #[test]
    fn only_a_cosine_is_corrected_for_length() {
        let get_weight = |weighting| {
            FeedbackDocument::from_hit(vec![("car".into(), 9)], 3, 0.5, weighting).weight
        };
        assert_eq!(get_weight(Weighting::BM25), 0.0625 / 2.0);
        assert_eq!(get_weight(Weighting::TFIDF), 0.0625 * 81.0 / 2.0);
    }

    #[test]
    fn any_option_enables_feedback_and_is_validated() {
        let parse = |request| Feedback::from_request(&request).map_err(|error| error.to_string());
        assert_eq!(parse(SearchRequest::DEFAULT), Ok(None));
        let with_terms = parse(SearchRequest { feedback_terms: Some(3), ..SearchRequest::DEFAULT });
        assert_eq!(with_terms.unwrap().unwrap().term_count, 3);
        let invalid =
            parse(SearchRequest { feedback_weight: Some(f64::NAN), ..SearchRequest::DEFAULT });
        assert!(invalid.unwrap_err().contains("feedback_weight \"NaN\""));
    }
}
