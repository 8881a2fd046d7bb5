//! A query, resolved against one snapshot: its weighted terms and its matcher.

mod compiler;
mod filters;

use std::{borrow::Cow, sync::Arc};

use tfidf_core::{CancellationToken, DocId, Error, FieldType, QueryError, Result};
use tfidf_read::{Snapshot, TermPostings};
use tfidf_text::truncate_term;
use tfidf_weight::Weighting;

use self::compiler::Compiler;
pub use self::filters::find_value_field;
use crate::{
    Query, Searcher,
    matcher::{Binder, Matcher, Precision, SegmentMatcher},
    query::QueryKind,
    request::{Boost, SearchRequest},
    rescore::Rescorer,
    term_counts::load_term_counts,
    term_table::{TermId, TermTable},
};

/// Keeps every sum and bound far inside the range of an `f32`.
const MAX_WEIGHT: f64 = 1e15;

/// A query that is analyzed, expanded, looked up and weighted once, above all segments and shards.
///
/// Operators decide what matches, and words decide the score. Ranking, counting, explaining and
/// highlighting all read this one form.
pub struct PreparedQuery<'a> {
    pub(crate) searcher: &'a Searcher,
    pub(crate) options: &'a SearchRequest,
    pub(crate) cancellation: CancellationToken,
    pub(crate) weighting: Weighting,
    /// The snapshot with the counts that the query's boosts give, if those differ from the index's.
    boosted: Option<Arc<Snapshot>>,
    pub(crate) terms: TermTable<'a>,
    /// The terms of the query vector, in the order in which every score sums them.
    pub(crate) vector_terms: Vec<TermId>,
    /// Those among them with a positive weight.
    pub(crate) scoring_terms: Vec<TermId>,
    pub(crate) matcher: Matcher<'a>,
    /// The highest possible score, which rounding must not exceed.
    pub(crate) max_score: f32,
    /// The query's text with its misspelt words replaced.
    pub(crate) correction: Option<String>,
}

impl<'a> PreparedQuery<'a> {
    /// Prepares `query` as it is, without feedback.
    pub(crate) fn compile(
        searcher: &'a Searcher,
        query: &'a Query<'_>,
        needs_scores: bool,
    ) -> Result<Self> {
        let (options, snapshot) = (query.options(), searcher.snapshot());
        let weighting = options.weighting.unwrap_or(snapshot.default_weighting());
        let has_final_weights = matches!(query.kind, QueryKind::Weighted(_));
        let mut prepared = Self {
            searcher,
            options,
            cancellation: options
                .timeout
                .into_iter()
                .fold(query.cancellation.clone(), CancellationToken::with_timeout),
            weighting,
            boosted: None,
            terms: TermTable::new(snapshot),
            vector_terms: Vec::new(),
            scoring_terms: Vec::new(),
            matcher: Matcher::NONE,
            max_score: if weighting.is_cosine() && !has_final_weights { 1.0 } else { f32::MAX },
            correction: None,
        };
        prepared.boosted = prepared.load_boosted_snapshot(needs_scores)?;
        let mut clauses = filters::compile_filters(&mut prepared, query)?;
        let subject = match &query.kind {
            QueryKind::Text(text) => Compiler::compile_query(&mut prepared, text, needs_scores)?,
            QueryKind::Terms(terms) | QueryKind::Weighted(terms) => {
                if let Some((term, weight)) =
                    terms.iter().find(|(_, weight)| !(0.0..=MAX_WEIGHT).contains(weight))
                {
                    return Err(QueryError::Weight {
                        term: truncate_term(term).into(),
                        weight: *weight,
                        max_weight: MAX_WEIGHT,
                    }
                    .into());
                }
                prepared
                    .add_terms(terms.iter().map(|(term, boost)| (truncate_term(term), 1.0, *boost)))
            }
            QueryKind::Like(doc) => {
                let counts = prepared.read_term_counts(*doc)?;
                prepared.terms.remove_limit();
                prepared
                    .add_terms(counts.iter().map(|(term, count)| (&**term, f64::from(*count), 1.0)))
            }
            QueryKind::AllDocuments => Matcher::ALL,
        };
        prepared.matcher = if clauses.is_empty() {
            subject
        } else {
            clauses.push(subject);
            Matcher::and(clauses)
        };

        prepared.terms.resolve(&prepared.cancellation)?;
        let ids = prepared.terms.list_scoring_terms();
        if has_final_weights {
            ids.iter()
                .for_each(|&id| prepared.terms[id].query_weight = prepared.terms[id].boost_sum);
        } else {
            prepared.terms.compute_query_weights(&ids, weighting);
        }
        prepared.set_vector_terms(ids);
        Ok(prepared)
    }

    /// Adds `(term, count, boost)` entries, and returns their matcher.
    fn add_terms<'t>(&mut self, terms: impl Iterator<Item = (&'t str, f64, f64)>) -> Matcher<'a> {
        let terms = terms.take_while(|_| self.cancellation.check().is_ok());
        let ids: Vec<_> = terms
            .map(|(term, count, boost)| self.terms.add_occurrences(term, count, boost))
            .collect();
        let required = ids.into_iter().filter(|_| self.options.all).map(Matcher::Term);
        Matcher::and(required.chain([Matcher::AnyScoringTerm]))
    }

    /// Takes the terms of the query vector in byte order, once they have their query weights.
    pub(crate) fn set_vector_terms(&mut self, mut ids: Vec<TermId>) {
        self.terms.sort_by_weight(&mut ids, self.weighting);
        self.scoring_terms = ids[..ids.partition_point(|&id| self.terms[id].weight > 0.0)].to_vec();
        self.vector_terms = ids;
    }

    fn load_boosted_snapshot(&self, needs_scores: bool) -> Result<Option<Arc<Snapshot>>> {
        if self.options.boost.is_empty() {
            return Ok(None);
        }
        let (snapshot, schema) = (self.searcher.snapshot(), self.searcher.snapshot().schema());
        let mut weights = schema.text_weights();
        for Boost { field, weight } in &self.options.boost {
            let unknown = || Error::UnknownField {
                role: "text field",
                name: field.chars().take(100).collect(),
                known: schema.field_names(FieldType::Text),
            };
            if *weight == 0 {
                return Err(QueryError::option("boost", weight, "an integer from 1 to 255").into());
            }
            weights[schema.find_field(field, FieldType::Text).ok_or_else(unknown)?] = *weight;
        }
        if weights == schema.text_weights() || !needs_scores {
            return Ok(None);
        }
        if snapshot.segment_set().adopted.is_some() && self.weighting.scheme().is_none() {
            return Err(QueryError::BoostUnderAdoptedStatistics.into());
        }
        snapshot.load_boosted(&weights, &self.cancellation).map(Some)
    }

    /// Each term's postings by segment, with the counts that its scores use.
    pub(crate) fn get_scoring_postings(
        &self,
        id: TermId,
    ) -> Result<Cow<'_, [Option<TermPostings<'_>>]>> {
        let Some(boosted) = &self.boosted else { return Ok(self.terms.postings(id).into()) };
        let pairs = self.terms.postings(id).iter().zip(&boosted.segment_set().segments);
        pairs
            .map(|(postings, segment)| {
                postings.map(|p| segment.lexicon().postings(p.ordinal().into())).transpose()
            })
            .collect()
    }

    /// A document's terms in byte order, with the counts that its scores use.
    pub(crate) fn read_term_counts(&self, doc: DocId) -> Result<Vec<(String, u32)>> {
        let mut counts = load_term_counts(
            self.searcher.snapshot(),
            self.searcher.analyzer(),
            doc,
            &self.cancellation,
        )?;
        if let Some(boosted) = &self.boosted {
            let (index, doc) = boosted.locate(doc)?;
            for (term, count) in &mut counts {
                self.cancellation.check()?;
                if let Some(postings) =
                    boosted.segment_set().segments[index].lexicon().find(term.as_bytes())?
                {
                    postings.cursor().lookup_frequencies(&[doc], std::slice::from_mut(count))?;
                }
            }
        }
        Ok(counts)
    }

    pub(crate) fn create_rescorer(&self) -> Rescorer<'_> {
        let snapshot = self.boosted.as_deref().unwrap_or(self.searcher.snapshot());
        Rescorer {
            snapshot,
            analyzer: self.searcher.analyzer(),
            weighting: self.weighting,
            cancellation: &self.cancellation,
        }
    }

    /// The query's matcher in the segment with this index.
    pub(crate) fn bind_matcher(&self, index: usize) -> Result<SegmentMatcher<'_>> {
        self.bind_clauses(index, self.matcher.conjuncts(), Precision::Exact)
    }

    /// The conjunction of `clauses` in the segment with this index.
    pub(crate) fn bind_clauses<'q>(
        &'q self,
        index: usize,
        clauses: impl IntoIterator<Item = &'q Matcher<'q>>,
        precision: Precision,
    ) -> Result<SegmentMatcher<'q>> {
        let Self { searcher, terms, scoring_terms, cancellation, .. } = self;
        let (snapshot, segment) = (searcher.snapshot(), searcher.segment(index));
        Binder { snapshot, index, segment, terms, scoring_terms, cancellation }
            .bind_conjunction(clauses, precision)
    }

    /// The token that stops this query, with the request's timeout.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// The query's text with its misspelt words replaced, if `typos` expanded any.
    pub fn correction(&self) -> Option<&str> {
        self.correction.as_deref()
    }

    /// Every live match, ascending.
    pub fn list_matches(&self) -> Result<Vec<DocId>> {
        let mut docs = Vec::new();
        for index in 0..self.searcher.segments().len() {
            let (base, matches) = (
                self.searcher.snapshot().get_doc_base(index),
                self.bind_matcher(index)?.find_live_matches()?,
            );
            docs.extend(matches.into_vec().into_iter().map(|doc| DocId(base + doc)));
        }
        Ok(docs)
    }

    /// The number of live matches. It scores nothing.
    pub fn count_matches(&self) -> Result<u64> {
        let segments = 0..self.searcher.segments().len();
        segments.map(|index| Ok(u64::from(self.bind_matcher(index)?.count_live_matches()?))).sum()
    }
}
