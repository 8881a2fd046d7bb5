//! Runs a prepared query once, and expands it from the documents that it finds.

use tfidf_core::{Error, Result};

use super::PreparedQuery;
use crate::{
    feedback::{Feedback, FeedbackDocument},
    planner::find_top_scores,
    term_table::{TermSource, TermTable},
};

/// Replaces the query vector by its expansion. The matcher stays, so an added term can match by
/// itself only in plain text.
pub fn apply_feedback(query: &mut PreparedQuery<'_>, feedback: &Feedback) -> Result<()> {
    let documents = select_documents(query, feedback)?;
    let mut vector: Vec<_> = query
        .vector_terms
        .iter()
        .map(|&id| (query.terms.text(id).to_owned(), query.terms[id].query_weight))
        .collect();
    vector.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let vector: Vec<_> = vector.iter().map(|(term, weight)| (&**term, *weight)).collect();
    let lookup_dfs = |terms: &[&str]| {
        TermTable::lookup_dfs(query.searcher.snapshot(), terms, &query.cancellation)
    };
    let mut expanded =
        feedback.expand_query(&vector, &documents, query.terms.document_count(), lookup_dfs)?;
    expanded.sort_unstable_by_key(|&(term, _)| term);

    query.terms.remove_limit();
    let ids = expanded.into_iter().map(|(text, query_weight)| {
        let id = query.terms.intern(text);
        let term = &mut query.terms[id];
        term.query_weight = query_weight;
        if term.count == 0.0 {
            (term.count, term.source) = (1.0, TermSource::Feedback);
        }
        id
    });
    let ids = ids.collect();
    query.terms.resolve(&query.cancellation)?;
    query.set_vector_terms(ids);
    Ok(())
}

/// The documents that the request names as relevant, or else the query's best hits.
fn select_documents(
    query: &PreparedQuery<'_>,
    feedback: &Feedback,
) -> Result<Vec<FeedbackDocument>> {
    if query.options.relevant.is_empty() {
        let hits =
            find_top_scores(query, &Vec::from_iter(query.matcher.conjuncts()), feedback.doc_count)?;
        let scored = hits.iter().enumerate().filter(|(_, hit)| hit.score > 0.0);
        let documents = scored.map(|(rank, hit)| {
            let (term_counts, score) =
                (query.read_term_counts(hit.doc)?, hit.score / hits[0].score);
            Ok(FeedbackDocument::from_hit(term_counts, rank, score, query.weighting))
        });
        return documents.collect();
    }
    let find = |id: &String| {
        query.searcher.snapshot().find(id)?.ok_or_else(|| Error::UnknownId { id: id.clone() })
    };
    let read =
        |doc| Ok(FeedbackDocument { term_counts: query.read_term_counts(doc)?, weight: 1.0 });
    query.options.relevant.iter().map(|id| read(find(id)?)).collect()
}
