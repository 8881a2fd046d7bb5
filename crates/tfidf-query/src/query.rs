//! A search as Rust callers build it.

use std::{borrow::Cow, sync::Arc, time::Instant};

use tfidf_core::{CancellationToken, DocId, limits::Limit};
use tfidf_weight::Weighting;

use crate::{
    DocSet,
    request::{Boost, Comparison, Filter, SearchRequest, Sort, Synonyms},
};

/// A search: what to look for, with the options of a [`SearchRequest`].
///
/// ```
/// # use tfidf_query::Query;
/// # use tfidf_weight::Weighting;
/// let second_page = Query::text("cat on a mat")
///     .without("dog")
///     .filter("shelf", "pets")
///     .weighting(Weighting::BM25)
///     .top(20)
///     .offset(20);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Query<'a> {
    pub(crate) kind: QueryKind<'a>,
    pub(crate) options: Cow<'a, SearchRequest>,
    pub(crate) within: Option<&'a DocSet>,
    pub(crate) cancellation: CancellationToken,
    max_response_bytes: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum QueryKind<'a> {
    Text(Cow<'a, str>),
    /// One occurrence of each term, with its boost.
    Terms(Vec<(Cow<'a, str>, f64)>),
    Weighted(Vec<(Cow<'a, str>, f64)>),
    Like(DocId),
    AllDocuments,
}

impl<'a> Query<'a> {
    fn new(kind: QueryKind<'a>) -> Self {
        static DEFAULT_OPTIONS: SearchRequest = SearchRequest::DEFAULT;
        Self {
            kind,
            options: Cow::Borrowed(&DEFAULT_OPTIONS),
            within: None,
            cancellation: CancellationToken::NEVER,
            max_response_bytes: u64::MAX,
        }
    }

    /// Plain text, which the index's analyzer turns into terms. It has no operators.
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::new(QueryKind::Text(text.into()))
    }

    /// Text in Lucene's classic syntax: phrases, Boolean operators, wildcards, fields and ranges.
    pub fn syntax(text: impl Into<Cow<'a, str>>) -> Self {
        Self::text(text).configure(|options| options.syntax = true)
    }

    /// Terms as they are, once per occurrence, weighted as those of a text would be.
    pub fn terms<T: Into<Cow<'a, str>>>(terms: impl IntoIterator<Item = T>) -> Self {
        Self::boosted(terms.into_iter().map(|term| (term, 1.0)))
    }

    /// As [`Query::terms`], with a factor on each term's query weight. The idf still applies.
    pub fn boosted<T: Into<Cow<'a, str>>>(terms: impl IntoIterator<Item = (T, f64)>) -> Self {
        Self::new(QueryKind::Terms(
            terms.into_iter().map(|(term, boost)| (term.into(), boost)).collect(),
        ))
    }

    /// Terms as they are, each with its final query weight, from 0 to 10¹⁵. A score is the sum of
    /// these weights times the magnitudes of the document's.
    ///
    /// Under `bm25` and `pivoted` only the query weight carries the idf, so these scores have none.
    /// To emphasize a term and keep its idf, use [`Query::boosted`].
    pub fn weighted<T: Into<Cow<'a, str>>>(terms: impl IntoIterator<Item = (T, f64)>) -> Self {
        Self::new(QueryKind::Weighted(
            terms.into_iter().map(|(term, weight)| (term.into(), weight)).collect(),
        ))
    }

    /// The terms of a document, which is not itself a hit: finds its nearest neighbours.
    pub fn like(doc: DocId) -> Self {
        Self::new(QueryKind::Like(doc))
    }

    /// Matches every document with a score of zero, for browsing with filters, sorting and facets.
    pub fn all_documents() -> Self {
        Self::new(QueryKind::AllDocuments)
    }

    /// Replaces all options by those of `request`, whose `q` and `id` are ignored.
    pub fn with_options(self, request: &'a SearchRequest) -> Self {
        Self { options: Cow::Borrowed(request), ..self }
    }

    /// The options.
    pub fn options(&self) -> &SearchRequest {
        &self.options
    }

    /// Changes any options, such as those that have no method here.
    pub fn configure(mut self, change: impl FnOnce(&mut SearchRequest)) -> Self {
        change(self.options.to_mut());
        self
    }

    /// The maximum number of hits. The default is 10.
    pub fn top(self, k: usize) -> Self {
        self.configure(|options| options.k = k)
    }

    /// The number of best hits to skip.
    pub fn offset(self, offset: usize) -> Self {
        self.configure(|options| options.offset = offset)
    }

    /// The scoring formula. The default is the first that the index was built with.
    pub fn weighting(self, weighting: Weighting) -> Self {
        self.configure(|options| options.weighting = Some(weighting))
    }

    /// Whether a hit must contain every word.
    pub fn all_terms(self, all: bool) -> Self {
        self.configure(|options| options.all = all)
    }

    /// Whether the last word may be unfinished.
    pub fn prefix(self, prefix: bool) -> Self {
        self.configure(|options| options.prefix = prefix)
    }

    /// Whether a word that no document contains stands for the terms within one or two edits.
    pub fn typos(self, typos: bool) -> Self {
        self.configure(|options| options.typos = typos)
    }

    /// Expands the query's words by synonym rules.
    pub fn synonyms(self, synonyms: Arc<Synonyms>) -> Self {
        self.configure(|options| options.synonyms = Some(synonyms))
    }

    /// Whether to expand the query with terms from its best hits.
    pub fn feedback(self, feedback: bool) -> Self {
        self.configure(|options| options.feedback = feedback)
    }

    /// Gives the scores of an index in which this text field has this weight.
    pub fn boost(self, field: impl Into<String>, weight: u8) -> Self {
        self.configure(|options| options.boost.push(Boost { field: field.into(), weight }))
    }

    /// Excludes the documents that contain any word of this text.
    pub fn without(self, words: impl Into<Cow<'a, str>>) -> Self {
        self.configure(|options| options.without.push(words.into().into()))
    }

    /// Keeps the documents with this value in a field. A hit has one of the values given for each
    /// field named. Filters change no score.
    pub fn filter(self, field: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) -> Self {
        self.compare(field.into(), Comparison::Equal, value.into())
    }

    /// Keeps the documents whose value in a field compares with `operand` as given.
    pub fn compare(
        self,
        field: impl Into<String>,
        comparison: Comparison,
        operand: impl ToString,
    ) -> Self {
        let filter = Filter { field: field.into(), comparison, values: vec![operand.to_string()] };
        self.configure(|options| options.filter.push(filter))
    }

    /// Keeps the documents of a caller's set.
    pub fn within(self, docs: &'a DocSet) -> Self {
        Self { within: Some(docs), ..self }
    }

    /// Orders the hits by a field's values, and then by score.
    pub fn sort(self, field: impl Into<String>, descending: bool) -> Self {
        self.configure(|options| options.sort = Some(Sort { field: field.into(), descending }))
    }

    /// Keeps only the first hit for each value of a field.
    pub fn collapse(self, field: impl Into<String>) -> Self {
        self.configure(|options| options.collapse = Some(field.into()))
    }

    /// Also counts a field's values over all the matches.
    pub fn facet(self, field: impl Into<String>) -> Self {
        self.configure(|options| options.facet.push(field.into()))
    }

    /// Whether to score every posting. That gives the same hits, more slowly.
    pub fn exhaustive(self, exhaustive: bool) -> Self {
        self.configure(|options| options.exhaustive = exhaustive)
    }

    /// Fails the search at this time. Deriving a weighting that the index does not store is not
    /// interrupted, as later searches share the result.
    pub fn deadline(self, deadline: Instant) -> Self {
        Self { cancellation: self.cancellation.with_deadline(deadline), ..self }
    }

    /// Fails the search when `token` is triggered. It replaces any earlier token or deadline.
    pub fn cancellation(self, token: CancellationToken) -> Self {
        Self { cancellation: token, ..self }
    }

    /// Fails a response of several hits whose texts, snippets and fields exceed this size.
    pub fn max_response_bytes(self, max_response_bytes: u64) -> Self {
        Self { max_response_bytes, ..self }
    }

    /// The limit that [`Query::max_response_bytes`] sets.
    pub fn response_limit(&self) -> Limit {
        Limit { name: "bytes in a response", maximum: self.max_response_bytes }
    }
}
