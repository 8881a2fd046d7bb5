//! One document's score, term by term.

use tfidf_core::{DocId, Result};

use crate::{prepared::PreparedQuery, term_table::TermSource, vector::DocumentWeights};

/// Why a document has its score.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Explanation {
    /// The sum of the contributions: the score that a search gives, if the document passes its
    /// filters.
    pub score: f32,
    /// The terms that the query and the document share, the largest contribution first.
    pub terms: Vec<TermScore>,
}

/// What one term gives to a score.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct TermScore {
    /// The term.
    pub term: String,
    /// The number of its occurrences in the document.
    pub count: u32,
    /// The number of documents that contain it.
    pub df: u64,
    /// Its term frequency in the document.
    pub tf: f64,
    /// Its inverse document frequency.
    pub idf: f64,
    /// What the document's weight is divided by. Under BM25, that depends on the count too.
    pub norm: f64,
    /// Its weight in the document: `tf × idf / norm`, or `tf / norm` under `pivoted` and `bm25`,
    /// where only the query carries the idf.
    pub weight: f64,
    /// Its weight in the query.
    pub query_weight: f64,
    /// The product of the two weights.
    pub contribution: f64,
    /// Why the term is in the query.
    #[serde(skip_serializing_if = "TermSource::is_query")]
    #[cfg_attr(feature = "openapi", schema(required = false))]
    pub source: TermSource,
    /// The word or pattern of the query that an added term stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

/// Divides a document's score among its terms.
pub fn explain(query: &PreparedQuery<'_>, doc: DocId) -> Result<Explanation> {
    let document = DocumentWeights::new(query.create_rescorer(), doc)?;
    let (index, doc) = query.searcher.snapshot().locate(doc)?;
    let impact_function = query.weighting.impact_function();
    let (mut terms, mut sum) = (Vec::new(), 0.0);
    for &id in &query.vector_terms {
        query.cancellation.check()?;
        let (term, mut count) = (&query.terms[id], [0]);
        if let Some(postings) = &query.get_scoring_postings(id)?[index] {
            postings.cursor().lookup_frequencies(&[doc], &mut count)?;
        }
        let [count @ (1..)] = count else { continue };
        sum += term.weight
            * f64::from(impact_function.compute_partial_score(count, || document.factor));
        let ((tf, norm), weight) =
            (document.compute_tf_and_norm(count), document.compute_weight(count, term.df));
        terms.push(TermScore {
            term: query.terms.text(id).to_owned(),
            count,
            df: term.df,
            tf,
            idf: query.weighting.idf(query.terms.document_count(), term.df),
            norm,
            weight,
            query_weight: term.query_weight,
            contribution: (term.query_weight * weight).abs(),
            source: term.source,
            origin: term.origin.clone(),
        });
    }
    terms.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
    Ok(Explanation {
        score: impact_function.finish(sum, document.factor).min(query.max_score),
        terms,
    })
}
