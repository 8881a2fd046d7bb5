//! The distinct terms of one query, with their postings and weights.

use indexmap::IndexMap;
use serde::Serialize;
use tfidf_core::{CancellationToken, Result, limits::QUERY_TERMS};
use tfidf_read::{Lexicon, Snapshot, TermPostings};
use tfidf_weight::Weighting;

/// The number of terms whose dictionary lookups are interleaved.
const LOOKUP_BATCH: usize = 16;

/// A term's index in a [`TermTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(usize);

/// Why a term is in a query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum TermSource {
    /// The query contains it.
    #[default]
    Query,
    /// It completes the last word.
    Prefix,
    /// It is within a few edits of a word.
    Typo,
    /// It matches a wildcard pattern.
    Wildcard,
    /// It is a synonym of a word.
    Synonym,
    /// Relevance feedback added it.
    Feedback,
}

impl TermSource {
    /// Whether the query itself contains the term.
    pub fn is_query(&self) -> bool {
        *self == Self::Query
    }
}

/// A term's role in scoring. A term that only restricts the matches has a count of zero.
#[derive(Clone, Debug, Default)]
pub struct QueryTerm {
    /// The number of its occurrences among the scoring words.
    pub count: f64,
    /// The sum of the boosts of those occurrences.
    pub boost_sum: f64,
    pub source: TermSource,
    /// The word or pattern of the query that an added term stands for.
    pub origin: Option<String>,
    /// The number of live documents that contain it or, under adopted statistics, their df.
    pub df: u64,
    /// Its weight in the query vector.
    pub query_weight: f64,
    /// The multiplier of its impacts: `query_weight` times the document-side idf. Never negative.
    pub weight: f64,
}

/// Interns terms, and looks each up once in every segment.
pub struct TermTable<'a> {
    snapshot: &'a Snapshot,
    lexicons: Vec<&'a Lexicon>,
    terms: IndexMap<String, QueryTerm, foldhash::fast::RandomState>,
    /// By term and then by segment, for the first `resolved_count` terms.
    postings: Vec<Option<TermPostings<'a>>>,
    resolved_count: usize,
    max_term_count: u64,
}

impl<'a> TermTable<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            lexicons: snapshot.segment_set().segments.iter().map(|s| s.lexicon()).collect(),
            terms: IndexMap::with_capacity_and_hasher(7, Default::default()),
            postings: Vec::new(),
            resolved_count: 0,
            max_term_count: QUERY_TERMS.maximum,
        }
    }

    /// The df of each of some terms of the index's own documents.
    pub fn lookup_dfs(
        snapshot: &'a Snapshot,
        terms: &[&str],
        cancellation: &CancellationToken,
    ) -> Result<Vec<u64>> {
        let mut table = Self::new(snapshot);
        table.remove_limit();
        table.terms.reserve(terms.len());
        let ids: Vec<_> = terms.iter().map(|term| table.intern(term)).collect();
        table.resolve(cancellation)?;
        Ok(ids.into_iter().map(|id| table[id].df).collect())
    }

    /// Lifts the limit on distinct terms, for terms that come from the index itself.
    pub fn remove_limit(&mut self) {
        self.max_term_count = u64::MAX;
    }

    /// Returns the term's id. Past the limit on distinct terms the id is arbitrary, and
    /// [`resolve`](Self::resolve) fails.
    pub fn intern(&mut self, text: &str) -> TermId {
        TermId(match self.terms.get_index_of(text) {
            Some(index) => index,
            None if self.terms.len() as u64 > self.max_term_count => 0,
            None => self.terms.insert_full(text.to_owned(), QueryTerm::default()).0,
        })
    }

    /// Adds `count` scoring occurrences of a term. They override any expansion to the same term.
    pub fn add_occurrences(&mut self, text: &str, count: f64, boost: f64) -> TermId {
        let id = self.intern(text);
        let term = &mut self[id];
        if term.source != TermSource::Query {
            *term = QueryTerm { df: term.df, ..QueryTerm::default() };
        }
        term.count += count;
        term.boost_sum += count * boost;
        id
    }

    /// Has a term score as one occurrence with this boost, unless it already scores higher.
    pub fn add_expansion(&mut self, id: TermId, boost: f64, source: TermSource, origin: &str) {
        let term = &mut self[id];
        if term.count == 0.0 || term.source != TermSource::Query && boost > term.boost_sum {
            (term.count, term.boost_sum) = (1.0, boost);
            (term.source, term.origin) = (source, Some(origin.to_owned()));
        }
    }

    /// Looks up the postings and the df of the terms that were interned since the last call.
    pub fn resolve(&mut self, cancellation: &CancellationToken) -> Result<()> {
        if self.terms.len() as u64 > self.max_term_count {
            QUERY_TERMS.check(self.terms.len() as u64)?;
        }
        let segment_set = self.snapshot.segment_set();
        while self.resolved_count < self.terms.len() {
            cancellation.check()?;
            let batch =
                self.resolved_count..self.terms.len().min(self.resolved_count + LOOKUP_BATCH);
            let mut texts = [&[][..]; LOOKUP_BATCH];
            for (slot, text) in texts.iter_mut().zip(self.terms[batch.clone()].keys()) {
                *slot = text.as_bytes();
            }
            let mut found = Lexicon::find_all(&self.lexicons, &texts[..batch.len()])?;
            if self.postings.is_empty() {
                self.postings = found;
            } else {
                self.postings.append(&mut found);
            }
            for id in batch.clone().map(TermId) {
                let mut live_df = 0;
                for (segment, postings) in segment_set.segments.iter().zip(self.postings(id)) {
                    live_df += u64::from(postings.as_ref().map_or(Ok(0), |p| segment.live_df(p))?);
                }
                self[id].df = segment_set.resolve_df(self.text(id).as_bytes(), live_df)?;
            }
            self.resolved_count = batch.end;
        }
        Ok(())
    }

    /// The resolved terms that score and that some document contains, in byte order.
    pub fn list_scoring_terms(&self) -> Vec<TermId> {
        let mut ids: Vec<_> =
            self.ids().filter(|&id| self[id].count > 0.0 && self[id].df > 0).collect();
        ids.sort_unstable_by_key(|&id| self.text(id));
        ids
    }

    /// Weights `ids` as the terms of a text. Boosts apply before normalization, so that a cosine
    /// stays a cosine.
    pub fn compute_query_weights(&mut self, ids: &[TermId], weighting: Weighting) {
        let length = self.terms.values().map(|term| term.count).sum();
        let counts = ids.iter().map(|&id| (self[id].count, self[id].df));
        let mut weights = weighting.query_weights(counts, length, self.document_count());
        let boosts = || ids.iter().map(|&id| self[id].boost_sum / self[id].count);
        if boosts().any(|boost| boost != 1.0) {
            weights.iter_mut().zip(boosts()).for_each(|(weight, boost)| *weight *= boost);
            weighting.query_norm().normalize(&mut weights);
        }
        ids.iter().zip(weights).for_each(|(&id, weight)| self[id].query_weight = weight);
    }

    /// Derives each `weight` from the query weight, and sorts `ids` from byte order into summation
    /// order: heaviest first, then rarest. No layout of segments changes that order.
    pub fn sort_by_weight(&mut self, ids: &mut [TermId], weighting: Weighting) {
        let document_count = self.document_count();
        for &id in &*ids {
            let term = &mut self[id];
            term.weight =
                (term.query_weight * weighting.document_idf(document_count, term.df)).abs();
        }
        ids.sort_by(|&a, &b| {
            self[b].weight.total_cmp(&self[a].weight).then(self[a].df.cmp(&self[b].df))
        });
    }

    /// The factor by which a df scales a term's contributions, on both sides of the product.
    pub fn compute_idf_weight(&self, df: u64, weighting: Weighting) -> f64 {
        let document_count = self.document_count();
        (weighting.idf(document_count, df) * weighting.document_idf(document_count, df)).abs()
    }

    /// `N`.
    pub fn document_count(&self) -> u64 {
        self.snapshot.segment_set().get_statistics().document_count
    }

    pub fn ids(&self) -> impl Iterator<Item = TermId> + use<> {
        (0..self.terms.len()).map(TermId)
    }

    pub fn find(&self, text: &str) -> Option<TermId> {
        self.terms.get_index_of(text).map(TermId)
    }

    pub fn text(&self, TermId(index): TermId) -> &str {
        self.terms.get_index(index).map_or("", |(text, _)| text)
    }

    /// A resolved term's postings in each segment.
    pub fn postings(&self, TermId(index): TermId) -> &[Option<TermPostings<'a>>] {
        &self.postings[index * self.lexicons.len()..][..self.lexicons.len()]
    }
}

impl std::ops::Index<TermId> for TermTable<'_> {
    type Output = QueryTerm;

    fn index(&self, TermId(index): TermId) -> &QueryTerm {
        &self.terms[index]
    }
}

impl std::ops::IndexMut<TermId> for TermTable<'_> {
    fn index_mut(&mut self, TermId(index): TermId) -> &mut QueryTerm {
        &mut self.terms[index]
    }
}
