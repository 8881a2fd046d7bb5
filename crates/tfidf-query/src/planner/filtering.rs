//! Chooses how each segment applies the clauses that the scoring plan does not enforce.
//!
//! | The clauses | Are applied by |
//! |---|---|
//! | pass very few documents | scoring just those |
//! | test the positions of few documents | testing them all, then scoring the matches |
//! | include a set, or a value that is cheaper to test than to list | a test of each posting that the plan reads |
//! | pass many documents, or test positions | a *verifier*, which tests the competitive documents alone |
//! | pass few documents | a bitmap of those, which the plan skips by |

use std::borrow::Cow;

use tfidf_core::Result;

use crate::{
    matcher::{DocIdSet, Matcher, OrdinalMatcher, Precision, SegmentMatcher},
    plan::{DocFilter, WeightedTerm, count_postings},
    prepared::PreparedQuery,
};

/// A filter is applied after scoring if about this many of the best documents contain `k` matches.
const MAX_POST_FILTER_RANK: f64 = 100.0;
/// A filter that passes fewer than one in this many documents has them scored one by one.
const LISTED_RATIO: u64 = 256;
/// Positions are tested before scoring if there are at most this many candidates for each hit.
const MAX_VERIFIED_PER_HIT: u64 = 256;

// These costs are in units of adding one posting to a bitmap.
/// What a bitmap costs for each document of the segment: built from postings, or from doc values.
const BITMAP_COST: f32 = 0.003;
const SCAN_COST: f32 = 0.05;
/// What testing a posting's doc value costs more than the alternative: a bitmap, or scoring the
/// few documents that pass.
const TEST_COST: f32 = 0.06;
const TEST_COST_IF_FEW: f32 = 0.4;
/// What scoring and verifying a posting costs, when too few pass for the threshold to rise.
const VERIFY_COST: u64 = 8;
/// How many times slower a test for any of several keywords is than a test for one.
const MEMBER_TEST_SLOWDOWN: f32 = 8.0;

/// How the residual clauses apply, by segment.
pub struct Filters<'a> {
    /// The only documents to score, if there are very few. There are then no `filters`.
    pub listed: Option<Vec<Vec<u32>>>,
    pub filters: Vec<Option<DocFilter<'a>>>,
    /// The test that scored documents must still pass.
    pub verifiers: Vec<Option<SegmentMatcher<'a>>>,
    /// `None` if positions make it unknown.
    pub selectivity: Option<Selectivity>,
}

/// Estimates, above zero and at most one.
#[derive(Clone, Copy)]
pub struct Selectivity {
    /// The fraction of all documents that passes the filters.
    pub filtered: f64,
    /// The fraction of those that passes the verifiers.
    pub verified: f64,
}

/// The documents of a segment that are scored: a superset of its matches.
enum Candidates<'a> {
    All,
    Set(DocIdSet),
    /// A filter, and about how many documents pass it.
    Passing(DocFilter<'a>, u64),
}

struct SegmentFilters<'a> {
    candidates: Candidates<'a>,
    verifier: Option<SegmentMatcher<'a>>,
    /// The approximate number of matches, unless positions make that unknown.
    match_count: Option<u64>,
}

pub struct FilterPlanner<'a> {
    pub query: &'a PreparedQuery<'a>,
    pub terms: &'a [WeightedTerm<'a>],
    pub is_conjunction: bool,
    pub clauses: &'a [&'a Matcher<'a>],
    /// Those of `clauses` that the scoring plan does not enforce.
    pub residual: &'a [&'a Matcher<'a>],
    pub k: usize,
}

impl<'a> FilterPlanner<'a> {
    pub fn run(&self) -> Result<Filters<'a>> {
        let (mut all_candidates, mut verifiers) = (Vec::new(), Vec::new());
        let (mut document_count, mut candidate_count, mut match_count) = (0, 0, Some(0));
        for (index, segment) in self.query.searcher.segments().enumerate() {
            let plan = match self.plan_direct_filter(index)? {
                Some(plan) => plan,
                None => self.plan_matcher(index)?,
            };
            document_count += u64::from(segment.document_count());
            candidate_count += match &plan.candidates {
                Candidates::All => segment.document_count().into(),
                Candidates::Set(set) => set.count().into(),
                Candidates::Passing(_, count) => *count,
            };
            match_count = match_count.zip(plan.match_count).map(|(sum, count)| sum + count);
            all_candidates.push((plan.candidates, segment.document_count()));
            verifiers.push(plan.verifier);
        }
        let divide = |part: u64, whole: u64| (part.max(1) as f64 / whole as f64).min(1.0);
        let selectivity = match_count.map(|count| Selectivity {
            filtered: divide(candidate_count, document_count),
            verified: divide(count, candidate_count),
        });
        let is_listed = self.is_few(candidate_count, document_count)
            && all_candidates
                .iter()
                .all(|(candidates, _)| matches!(candidates, Candidates::Set(_)));
        let (mut listed, mut filters) = (Vec::new(), Vec::new());
        for (candidates, document_count) in all_candidates {
            match candidates {
                Candidates::All => filters.push(None),
                Candidates::Set(set) if is_listed => listed.push(set.into_vec()),
                Candidates::Set(set) => filters
                    .push(Some(DocFilter::Bitmap(Cow::Owned(set.into_bitmap(document_count))))),
                Candidates::Passing(filter, _) => filters.push(Some(filter)),
            }
        }
        Ok(Filters { listed: is_listed.then_some(listed), filters, verifiers, selectivity })
    }

    /// Whether scoring `count` documents one by one costs less than a search.
    fn is_few(&self, count: u64, document_count: u64) -> bool {
        count * LISTED_RATIO <= document_count && !self.query.options.exhaustive
    }

    /// Has the plan test the most selective clause that needs no listing of its matches, unless
    /// listing them, or those of another clause, costs less.
    fn plan_direct_filter(&self, index: usize) -> Result<Option<SegmentFilters<'a>>> {
        let mut filters = Vec::new();
        for (clause_index, clause) in self.residual.iter().enumerate() {
            filters.extend(self.open_filter(index, clause)?.map(|filter| (clause_index, filter)));
        }
        let best = filters.into_iter().min_by_key(|&(_, (_, count))| count);
        let Some((clause_index, (filter, count))) = best else { return Ok(None) };
        let others = self.residual.iter().enumerate().filter(|&(other, _)| other != clause_index);
        let others = others.map(|(_, &clause)| clause);
        let verifier = self.query.bind_clauses(index, others, Precision::Exact)?;
        if verifier.has_positions || verifier.estimated_count < count {
            return Ok(None);
        }
        let document_count = self.query.searcher.segment(index).document_count();
        Ok(Some(SegmentFilters {
            candidates: Candidates::Passing(filter, count),
            match_count: Some(count * verifier.estimated_count / u64::from(document_count)),
            verifier: (!verifier.matches_all()).then_some(verifier),
        }))
    }

    /// A clause as a filter, with about how many documents pass it, if it is one that pays.
    fn open_filter(
        &self,
        index: usize,
        clause: &'a Matcher<'a>,
    ) -> Result<Option<(DocFilter<'a>, u64)>> {
        let segment = self.query.searcher.segment(index);
        let document_count = u64::from(segment.document_count());
        let is_cheaper_than_listing = |count: u64, listing_cost: f32| {
            let is_few = self.is_few(count, document_count);
            let test_cost = if is_few { TEST_COST_IF_FEW } else { TEST_COST };
            self.estimate_read_postings(index, count) as f32 * test_cost <= listing_cost
        };
        let create_filter = |matcher, count: u64| {
            let selectivity = count as f32 / document_count as f32;
            (DocFilter::Values { matcher, selectivity }, count)
        };
        Ok(match clause {
            _ if self.query.options.exhaustive => None,
            Matcher::Within(set) => {
                let (bitmap, count) = set.get_segment(index);
                let filter = DocFilter::Bitmap(Cow::Borrowed(bitmap));
                (!self.is_few(count, document_count)).then_some((filter, count))
            }
            Matcher::Keywords(field, postings) if segment.stores_doc_values(*field) => {
                let postings = &postings[index];
                let count: u64 = postings.iter().map(|p| u64::from(p.df())).sum();
                let slowdown = if postings.len() > 1 { MEMBER_TEST_SLOWDOWN } else { 1.0 };
                let listing_cost = count as f32 + document_count as f32 * BITMAP_COST;
                if count == 0 || !is_cheaper_than_listing(count, listing_cost / slowdown) {
                    return Ok(None);
                }
                // Several values take two dependent loads and a loop, so postings are cheaper.
                let matcher = OrdinalMatcher::from_keywords(*field, postings, segment)?;
                (!matcher.is_multi_valued()).then(|| create_filter(matcher, count))
            }
            Matcher::Values(condition) => {
                let matcher = OrdinalMatcher::new(condition, segment, &self.query.cancellation)?;
                let count = matcher.estimate_count().min(document_count).max(1);
                let is_cheaper = is_cheaper_than_listing(count, document_count as f32 * SCAN_COST);
                (is_cheaper && !matcher.is_empty()).then(|| create_filter(matcher, count))
            }
            _ => None,
        })
    }

    /// About how many postings the plan reads under a filter that passes `count` documents: those
    /// of the heaviest terms, until they include twice `k` matches.
    fn estimate_read_postings(&self, index: usize, count: u64) -> u64 {
        if self.is_conjunction {
            return count_postings(self.terms, self.is_conjunction, index);
        }
        let document_count = self.query.searcher.segment(index).document_count();
        let min_posting_count =
            (u64::from(document_count) / count).saturating_mul(self.k as u64).saturating_mul(2);
        let dfs = self.terms.iter().map(|term| term.get_df(index));
        dfs.fold(0, |sum, df| if sum < min_posting_count { sum + df } else { sum })
    }

    /// Applies all the residual clauses as one matcher.
    fn plan_matcher(&self, index: usize) -> Result<SegmentFilters<'a>> {
        let bind =
            |precision| self.query.bind_clauses(index, self.residual.iter().copied(), precision);
        let mut matcher = bind(Precision::Exact)?;
        let document_count = u64::from(self.query.searcher.segment(index).document_count());
        let estimated_count = matcher.estimated_count;
        let match_count = (!matcher.has_positions).then_some(estimated_count);
        let selectivity = estimated_count as f64 / document_count as f64;
        let passes_many = selectivity >= 0.5 || self.k as f64 <= MAX_POST_FILTER_RANK * selectivity;
        // Positions are tested either way, so only listing their candidates is at stake.
        let verifying_cost = count_postings(self.terms, self.is_conjunction, index)
            * if matcher.has_positions { 1 } else { VERIFY_COST };
        let scores_few =
            verifying_cost as f32 <= estimated_count as f32 + document_count as f32 * BITMAP_COST;
        let max_verified_count = MAX_VERIFIED_PER_HIT.saturating_mul(self.k as u64);
        let (candidates, verifier) = if self.query.options.exhaustive || matcher.matches_none() {
            (Some(matcher.find_matches()?), None)
        } else if let Some(mut candidates) =
            self.find_phrase_candidates(index, &matcher, max_verified_count)?
        {
            if u64::from(candidates.count()) <= max_verified_count {
                matcher.intersect_with(&mut candidates)?;
                (Some(candidates), None)
            } else {
                (Some(candidates), Some(matcher))
            }
        } else if passes_many || scores_few {
            (None, Some(matcher))
        } else if matcher.has_positions {
            (Some(bind(Precision::Superset)?.find_matches()?), Some(matcher))
        } else if self.is_few(estimated_count, document_count) {
            (Some(matcher.find_matches()?), None)
        } else {
            (Some(DocIdSet::Dense(matcher.find_bitmap()?)), None)
        };
        let candidates = candidates.map_or(Candidates::All, Candidates::Set);
        Ok(SegmentFilters { candidates, verifier, match_count })
    }

    /// The documents whose positions `residual` would test, if they are likely to be at most
    /// `max_count`.
    fn find_phrase_candidates(
        &self,
        index: usize,
        residual: &SegmentMatcher<'_>,
        max_count: u64,
    ) -> Result<Option<DocIdSet>> {
        if !residual.has_positions {
            return Ok(None);
        }
        let clauses = self.clauses.iter().copied();
        let mut superset = self.query.bind_clauses(index, clauses, Precision::Superset)?;
        let is_small = superset.estimated_count <= max_count;
        is_small.then(|| superset.find_matches()).transpose()
    }
}
