//! Produces a page of hits: ordered by score or by a field, and perhaps collapsed.

mod sort;

use std::{collections::BTreeSet, rc::Rc};

use tfidf_core::{DocId, FieldValue, Result, ValueField};

use crate::{
    Scored,
    matcher::{Matcher, ValueCondition, ValuePredicate},
    planner,
    prepared::{PreparedQuery, find_value_field},
};

/// The hits that the query's `k` and `offset` select.
pub fn find_hits(query: &PreparedQuery<'_>) -> Result<Vec<Scored>> {
    let (options, schema) = (query.options, query.searcher.snapshot().schema());
    let sort = options
        .sort
        .as_ref()
        .map(|sort| find_value_field(schema, &sort.field).map(|field| (field, sort.descending)))
        .transpose()?;
    let collapse =
        options.collapse.as_ref().map(|name| find_value_field(schema, name)).transpose()?;
    if options.k == 0 {
        return Ok(Vec::new());
    }
    let find_top = |extra_clauses: &[Matcher<'_>], k| {
        let clauses: Vec<_> = query.matcher.conjuncts().iter().chain(extra_clauses).collect();
        match sort {
            Some((field, descending)) => {
                sort::find_top_values(query, &clauses, field, descending, k)
            }
            None => planner::find_top_scores(query, &clauses, k),
        }
    };
    let k = options.k.saturating_add(options.offset);
    let mut hits = match collapse {
        Some(field) => collapse_hits(query, field, k, find_top)?,
        None => find_top(&[], k)?,
    };
    query.searcher.snapshot().check_hit_ids(hits.iter().map(|hit| hit.doc))?;
    hits.drain(..options.offset.min(hits.len()));
    Ok(hits)
}

/// Identifies a field's value. Reading a keyword is slow, and only several segments need that.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ValueKey {
    Ordinal(u32),
    Value(FieldValue),
}

/// The first `k` hits that have no value of `field` in common with an earlier one of them.
///
/// It collapses a few more than `k` hits. If too few remain, it searches again without the values
/// that it has seen, so that a value with many hits costs one more search and not a deep one.
fn collapse_hits(
    query: &PreparedQuery<'_>,
    field: ValueField,
    k: usize,
    find_top: impl Fn(&[Matcher<'_>], usize) -> Result<Vec<Scored>>,
) -> Result<Vec<Scored>> {
    let (mut hits, mut seen_values, mut exclusions) =
        (Vec::<Scored>::new(), BTreeSet::new(), Vec::new());
    let is_sole_segment = query.searcher.segments().len() == 1;
    let mut depth = k.saturating_mul(3);
    loop {
        let candidates = find_top(&exclusions, depth)?;
        for &hit in &candidates {
            let (index, doc) = query.searcher.snapshot().locate(hit.doc)?;
            let doc_values = query.searcher.segment(index).doc_values(field)?;
            let keys = doc_values.doc_ordinals(doc).map(|ordinal| match is_sole_segment {
                true => Ok(ValueKey::Ordinal(ordinal)),
                false => doc_values.value(ordinal).map(ValueKey::Value),
            });
            let keys = keys.collect::<Result<Vec<_>>>()?;
            if !keys.iter().any(|key| seen_values.contains(key)) {
                seen_values.extend(keys);
                hits.push(hit);
            }
            if hits.len() == k {
                return Ok(hits);
            }
        }
        if candidates.len() < depth {
            return Ok(hits);
        }
        let mut kept_docs: Vec<DocId> = hits.iter().map(|hit| hit.doc).collect();
        kept_docs.sort_unstable();
        let values = seen_values.iter().map(|key| match key {
            ValueKey::Ordinal(ordinal) => {
                query.searcher.segment(0).doc_values(field)?.value(*ordinal)
            }
            ValueKey::Value(value) => Ok(value.clone()),
        });
        let predicate = ValuePredicate::AnyOf(values.collect::<Result<_>>()?);
        exclusions = vec![
            Matcher::Docs(kept_docs).negate(),
            Matcher::Values(Rc::new(ValueCondition { field, predicate })).negate(),
        ];
        depth = depth.saturating_mul(3);
    }
}

/// The score that a search would give each of `docs`; zero for one that does not match.
pub fn score_matches(query: &PreparedQuery<'_>, docs: &[DocId]) -> Result<Vec<f32>> {
    let locate =
        |(slot, &doc)| query.searcher.snapshot().locate(doc).map(|(index, doc)| (index, doc, slot));
    let mut located = docs.iter().enumerate().map(locate).collect::<Result<Vec<_>>>()?;
    located.sort_unstable();
    let mut scores = vec![0.0; docs.len()];
    for group in located.chunk_by(|a, b| a.0 == b.0) {
        let (index, mut matches) =
            (group[0].0, Vec::from_iter(group.iter().map(|&(_, doc, _)| doc)));
        matches.dedup();
        query.bind_matcher(index)?.retain(&mut matches)?;
        let match_scores = planner::score_docs(query, index, &matches)?;
        for &(_, doc, slot) in group {
            scores[slot] = matches.binary_search(&doc).map_or(0.0, |found| match_scores[found]);
        }
    }
    Ok(scores)
}
