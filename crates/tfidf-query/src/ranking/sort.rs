//! Orders matches by a field's value, then by score, then by insertion.
//!
//! Within a segment only ordinals are compared, and blocks whose ordinals cannot reach the top are
//! skipped. Just the documents that remain are scored, and have their values read.

use std::cmp::Reverse;

use tfidf_core::{DocId, FieldValue, Result, ValueField, iter_set_bits};
use tfidf_read::{DOC_VALUES_BLOCK, DocValues};

use crate::{
    Scored,
    matcher::{DocIdSet, Matcher, Precision},
    planner::score_docs,
    prepared::PreparedQuery,
};

/// The sort key of a document with no value.
const MISSING: u32 = u32::MAX;

/// The first `k` matches of all `clauses`. `k` is positive.
pub fn find_top_values(
    query: &PreparedQuery<'_>,
    clauses: &[&Matcher<'_>],
    field: ValueField,
    descending: bool,
    k: usize,
) -> Result<Vec<Scored>> {
    let mut hits: Vec<(Option<FieldValue>, Scored)> = Vec::new();
    for (index, segment) in query.searcher.segments().enumerate() {
        let matches = query
            .bind_clauses(index, clauses.iter().copied(), Precision::Exact)?
            .find_live_matches()?;
        let keys = SortKeys { values: segment.doc_values(field)?, descending };
        let docs = keys.select_competitive(&matches, k);
        let scores = score_docs(query, index, &docs)?;
        let mut entries: Vec<_> = docs
            .iter()
            .zip(scores)
            .map(|(&doc, score)| (keys.get(doc), Reverse(score.to_bits()), doc))
            .collect();
        if entries.len() > k {
            entries.select_nth_unstable(k);
            entries.truncate(k);
        }
        for (key, Reverse(score), doc) in entries {
            let value =
                (key != MISSING).then(|| keys.values.value(keys.orient(key))).transpose()?;
            hits.push((
                value,
                Scored {
                    doc: DocId(query.searcher.snapshot().get_doc_base(index) + doc),
                    score: f32::from_bits(score),
                },
            ));
        }
    }
    hits.sort_unstable_by(|(a, x), (b, y)| {
        let by_value = a
            .is_none()
            .cmp(&b.is_none())
            .then_with(|| if descending { b.cmp(a) } else { a.cmp(b) });
        by_value.then(y.score.total_cmp(&x.score)).then(x.doc.cmp(&y.doc))
    });
    Ok(hits.into_iter().take(k).map(|(_, hit)| hit).collect())
}

/// Maps a segment's documents to keys, of which the smallest comes first.
struct SortKeys<'a> {
    values: DocValues<'a>,
    descending: bool,
}

impl SortKeys<'_> {
    /// Maps an ordinal to its key, and a key to its ordinal.
    #[inline]
    fn orient(&self, ordinal: u32) -> u32 {
        if self.descending { (MISSING - 1).wrapping_sub(ordinal) } else { ordinal }
    }

    #[inline]
    fn get(&self, doc: u32) -> u32 {
        let mut ordinals = self.values.doc_ordinals(doc);
        let first = if self.descending { ordinals.next_back() } else { ordinals.next() };
        first.map_or(MISSING, |ordinal| self.orient(ordinal))
    }

    /// The ascending matches whose key is among the `k` smallest, with all that tie with those.
    fn select_competitive(&self, matches: &DocIdSet, k: usize) -> Vec<u32> {
        let mut top = SmallestKeys {
            k,
            threshold: MISSING,
            next_selection_len: k.saturating_mul(2),
            entries: Vec::new(),
        };
        match matches {
            DocIdSet::Sparse(docs) => docs.iter().for_each(|&doc| top.offer(self.get(doc), doc)),
            DocIdSet::Dense(bitmap) => {
                let blocks =
                    bitmap.words().chunks(DOC_VALUES_BLOCK / 64).zip(self.values.block_bounds());
                for (block, (words, &[min, max])) in blocks.enumerate() {
                    let min_key =
                        if min > max { MISSING } else { self.orient(min).min(self.orient(max)) };
                    if min_key > top.threshold {
                        continue;
                    }
                    for (first_doc, &word) in (block * DOC_VALUES_BLOCK..).step_by(64).zip(words) {
                        iter_set_bits(word)
                            .map(|bit| (first_doc + bit) as u32)
                            .for_each(|doc| top.offer(self.get(doc), doc));
                    }
                }
            }
        }
        top.select();
        top.entries.into_iter().map(|(_, doc)| doc).collect()
    }
}

/// Keeps the entries with the `k` smallest keys and their ties, in the order offered.
struct SmallestKeys {
    k: usize,
    threshold: u32,
    next_selection_len: usize,
    entries: Vec<(u32, u32)>,
}

impl SmallestKeys {
    #[inline]
    fn offer(&mut self, key: u32, doc: u32) {
        if key <= self.threshold {
            self.entries.push((key, doc));
            if self.entries.len() >= self.next_selection_len {
                self.select();
            }
        }
    }

    fn select(&mut self) {
        if self.entries.len() > self.k {
            let mut keys: Vec<u32> = self.entries.iter().map(|&(key, _)| key).collect();
            self.threshold = *keys.select_nth_unstable(self.k - 1).1;
            self.entries.retain(|&(key, _)| key <= self.threshold);
            self.next_selection_len = self.entries.len() * 2;
        }
    }
}
