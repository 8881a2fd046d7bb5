//! Searching, and the parts of a score.

use tfidf_core::{CancellationToken, DocId, Result};
use tfidf_query::{DocSet, Explanation, Highlighter, PreparedQuery, Query, Snippet};
use tfidf_weight::Weighting;

use crate::{Facet, Hit, Index, Suggestion};

/// The hits and aggregates of a search, before any id or text is read.
#[derive(Debug)]
#[non_exhaustive]
pub struct SearchResults<'a> {
    /// The requested page of hits.
    pub hits: Vec<Hit<'a>>,
    /// The number of matches, if `count` or `facet` was requested.
    pub count: Option<u64>,
    /// One entry for each requested facet.
    pub facets: Vec<Facet>,
    /// The query with its misspelt words replaced, if `typos` expanded any.
    pub correction: Option<String>,
}

impl Index {
    /// The best hits, best first. Equal scores go to the document added first.
    pub fn search(&self, query: &Query<'_>) -> Result<Vec<Hit<'_>>> {
        self.find_hits(&PreparedQuery::new(&self.searcher, query)?)
    }

    /// The hits of a query, and the count and facets that its options request.
    pub fn collect(&self, query: &Query<'_>) -> Result<SearchResults<'_>> {
        self.collect_prepared(query, &self.prepare_query(query)?)
    }

    pub(crate) fn prepare_query<'a>(&'a self, query: &'a Query<'_>) -> Result<PreparedQuery<'a>> {
        let prepare =
            if query.options().k == 0 { PreparedQuery::for_matching } else { PreparedQuery::new };
        prepare(&self.searcher, query)
    }

    pub(crate) fn collect_prepared(
        &self,
        query: &Query<'_>,
        prepared: &PreparedQuery<'_>,
    ) -> Result<SearchResults<'_>> {
        let (count, facets) = if query.options().facet.is_empty() {
            (query.options().count.then(|| prepared.count_matches()).transpose()?, Vec::new())
        } else {
            tfidf_query::count_facets(prepared).map(|(count, facets)| (Some(count), facets))?
        };
        let correction = prepared.correction().map(str::to_owned);
        Ok(SearchResults { hits: self.find_hits(prepared)?, count, facets, correction })
    }

    fn find_hits(&self, query: &PreparedQuery<'_>) -> Result<Vec<Hit<'_>>> {
        Ok(tfidf_query::find_hits(query)?
            .into_iter()
            .map(|scored| Hit { index: self, scored })
            .collect())
    }

    /// The number of documents that match a query.
    pub fn count(&self, query: &Query<'_>) -> Result<u64> {
        PreparedQuery::for_matching(&self.searcher, query)?.count_matches()
    }

    /// Every document that matches a query, in insertion order and without scores.
    pub fn matches(&self, query: &Query<'_>) -> Result<Vec<DocId>> {
        PreparedQuery::for_matching(&self.searcher, query)?.list_matches()
    }

    /// The score of each of `docs`, to the bit as a search gives it; zero for one that is no match.
    pub fn scores(&self, query: &Query<'_>, docs: &[DocId]) -> Result<Vec<f32>> {
        tfidf_query::score_matches(&PreparedQuery::new(&self.searcher, query)?, docs)
    }

    /// A document's score, term by term.
    pub fn explain(&self, query: &Query<'_>, doc: DocId) -> Result<Explanation> {
        tfidf_query::explain(&PreparedQuery::new(&self.searcher, query)?, doc)
    }

    /// The passage of `text`, of at most `max_chars` characters, that contains the most of a query's
    /// distinct terms, where rarer ones count for more. With no match it is the beginning.
    ///
    /// For many texts, [`Index::snippets`] prepares the query only once.
    pub fn snippet(&self, query: &Query<'_>, text: &str, max_chars: usize) -> Result<Snippet> {
        Highlighter::new(&PreparedQuery::new(&self.searcher, query)?)
            .create_snippet(text, max_chars)
    }

    /// The [snippet](Index::snippet) of each of `texts`.
    pub fn snippets(
        &self,
        query: &Query<'_>,
        texts: &[impl AsRef<str>],
        max_chars: usize,
    ) -> Result<Vec<Snippet>> {
        let prepared = PreparedQuery::new(&self.searcher, query)?;
        let highlighter = Highlighter::new(&prepared);
        texts.iter().map(|text| highlighter.create_snippet(text.as_ref(), max_chars)).collect()
    }

    /// Up to `k` versions of `text` with its last word completed and misspelt words corrected.
    pub fn suggest(&self, text: &str, k: usize) -> Result<Vec<Suggestion>> {
        self.suggest_with(text, k, &CancellationToken::NEVER)
    }

    /// Like [`Index::suggest`], but fails as soon as `cancellation` does.
    pub fn suggest_with(
        &self,
        text: &str,
        k: usize,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Suggestion>> {
        tfidf_query::suggest(&self.searcher, text, k, cancellation)
    }

    /// A document's terms with their weights, heaviest first.
    ///
    /// They come from its stored text. Where there is none, or the terms were the caller's, they
    /// come from a pass over the segment's dictionary: slower, and as exact.
    pub fn vector(&self, doc: DocId, weighting: Weighting) -> Result<Vec<(String, f64)>> {
        tfidf_query::compute_document_vector(&self.searcher, doc, weighting)
    }

    /// The terms of a query that some document contains, with their weights, heaviest first.
    pub fn query_vector(&self, query: &Query<'_>) -> Result<Vec<(String, f64)>> {
        Ok(tfidf_query::compute_query_vector(&PreparedQuery::new(&self.searcher, query)?))
    }

    /// Collects documents into a set for [`Query::within`].
    pub fn doc_set(&self, docs: impl IntoIterator<Item = DocId>) -> Result<DocSet> {
        DocSet::new(self.snapshot(), docs)
    }
}
