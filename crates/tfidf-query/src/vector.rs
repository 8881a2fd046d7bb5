//! The weights of one document's terms, or of one query's.

use tfidf_core::{CancellationToken, DocId, Result};
use tfidf_weight::Weighting;

use crate::{
    Searcher, prepared::PreparedQuery, rescore::Rescorer, term_counts::load_term_counts,
    term_table::TermTable,
};

/// A document's terms with their weights, heaviest first.
pub fn compute_document_vector(
    searcher: &Searcher,
    doc: DocId,
    weighting: Weighting,
) -> Result<Vec<(String, f64)>> {
    let (snapshot, cancellation) = (searcher.snapshot(), &CancellationToken::NEVER);
    let document = DocumentWeights::new(
        Rescorer { snapshot, analyzer: searcher.analyzer(), weighting, cancellation },
        doc,
    )?;
    let counts = load_term_counts(snapshot, searcher.analyzer(), doc, cancellation)?;
    let dfs = TermTable::lookup_dfs(
        snapshot,
        &Vec::from_iter(counts.iter().map(|(term, _)| &**term)),
        cancellation,
    )?;
    Ok(sort_heaviest_first(
        counts
            .into_iter()
            .zip(dfs)
            .map(|((term, count), df)| (term, document.compute_weight(count, df))),
    ))
}

/// The terms of a query that some document contains, with their weights, heaviest first.
pub fn compute_query_vector(query: &PreparedQuery<'_>) -> Vec<(String, f64)> {
    sort_heaviest_first(
        query
            .vector_terms
            .iter()
            .map(|&id| (query.terms.text(id).to_owned(), query.terms[id].query_weight)),
    )
}

fn sort_heaviest_first(entries: impl Iterator<Item = (String, f64)>) -> Vec<(String, f64)> {
    let mut vector: Vec<_> = entries.collect();
    vector.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    vector
}

/// Weights the terms of one document.
pub(crate) struct DocumentWeights {
    weighting: Weighting,
    document_count: u64,
    length: u64,
    pub factor: f32,
}

impl DocumentWeights {
    pub fn new(rescorer: Rescorer<'_>, doc: DocId) -> Result<Self> {
        let Rescorer { snapshot, weighting, .. } = rescorer;
        let (index, doc) = snapshot.locate(doc)?;
        Ok(Self {
            weighting,
            document_count: snapshot.segment_set().get_statistics().document_count,
            length: snapshot.segment_set().segments[index].lengths()?.get(doc.into())?,
            factor: rescorer.compute_factors(index, &[doc])?[0],
        })
    }

    pub fn compute_tf_and_norm(&self, count: u32) -> (f64, f64) {
        self.weighting.tf_and_norm(count, self.length, self.factor)
    }

    pub fn compute_weight(&self, count: u32, df: u64) -> f64 {
        let (tf, norm) = self.compute_tf_and_norm(count);
        let idf = self.weighting.document_idf(self.document_count, df.max(1));
        if norm > 0.0 { tf * idf / norm } else { 0.0 }
    }
}
