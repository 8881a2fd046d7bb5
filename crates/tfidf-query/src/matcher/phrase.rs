//! Tests whether a document has a phrase's terms at the right positions.
//!
//! A phrase matches if its terms have distinct positions `pᵢ`, within one value of one field, such
//! that the differences `pᵢ − offsetᵢ` lie within `slop` of each other. Nearly all candidates fail
//! on the two rarest terms, so the terms are tested in that order. With no slop, only the rarest
//! term's positions are decoded, and each is looked up in the others' packed positions.

use std::ops::Range;

use tfidf_core::{CancellationToken, QueryError, Result};
use tfidf_read::{PositionCursor, PositionLists, SegmentReader, TermPostings, TextLayout};

use super::retain_docs;
use crate::term_table::TermId;

/// The number of documents whose positions are decoded together.
const BATCH_DOCS: usize = 128;

/// Two or more terms in sequence.
#[derive(Clone)]
pub struct Phrase {
    /// Each term with its offset, by ascending offset.
    pub terms: Vec<(u32, TermId)>,
    pub slop: u32,
    /// The index of the only text field in which it may match.
    pub field: Option<usize>,
}

impl Phrase {
    /// Whether the terms' positions alone decide a match, in a segment with this `layout`.
    pub fn ignores_boundaries(&self, layout: &TextLayout<'_>) -> bool {
        // An unused position separates two values, so only a gap or slop can span them.
        let is_contiguous = self.slop == 0 && self.terms.is_sorted_by(|a, b| b.0 - a.0 <= 1);
        self.field.is_none() && (is_contiguous || layout.is_single_valued())
    }
}

/// The greedy search for a phrase's next occurrence in one text.
pub struct PhraseScanner {
    slop: i64,
    /// For each term, its offset and the index of its previous occurrence in the phrase.
    terms: Vec<(i64, Option<usize>)>,
    /// The position of each term in the occurrence that was last found.
    pub positions: Vec<u32>,
}

impl PhraseScanner {
    pub fn new(phrase: &Phrase) -> Self {
        let terms = phrase.terms.iter().enumerate().map(|(index, &(offset, term))| {
            (offset.into(), phrase.terms[..index].iter().rposition(|&(_, earlier)| earlier == term))
        });
        Self {
            slop: phrase.slop.into(),
            terms: terms.collect(),
            positions: vec![0; phrase.terms.len()],
        }
    }

    /// Finds the first occurrence within `range`, given the ascending positions of each term.
    ///
    /// For a lower bound `start` on all `pᵢ − offsetᵢ`, each term takes its earliest admissible
    /// position. If the largest difference is too far from `start`, it is the next bound less `slop`.
    pub fn find_occurrence<'p>(
        &mut self,
        get_positions: impl Fn(usize) -> &'p [u32],
        range: Range<u32>,
    ) -> bool {
        let mut start = i64::from(i32::MIN) * 4;
        loop {
            let mut max_difference = start;
            for (index, &(offset, previous)) in self.terms.iter().enumerate() {
                let min_position = previous
                    .map_or(range.start.into(), |previous| i64::from(self.positions[previous]) + 1)
                    .max(start + offset);
                let positions = get_positions(index);
                match positions.get(positions.partition_point(|&p| i64::from(p) < min_position)) {
                    Some(&position) if position < range.end => self.positions[index] = position,
                    _ => return false,
                }
                max_difference = max_difference.max(i64::from(self.positions[index]) - offset);
            }
            if max_difference - start <= self.slop {
                return true;
            }
            start = max_difference - self.slop;
        }
    }
}

/// Whether some position in `second` is `distance` after one in `first`, give or take `slop`.
#[inline(always)]
fn has_pair(first: &[u32], second: &[u32], distance: i64, slop: i64) -> bool {
    let (mut i, mut j) = (0, 0);
    while let (Some(&a), Some(&b)) = (first.get(i), second.get(j)) {
        let error = i64::from(b) - i64::from(a) - distance;
        if error.abs() <= slop {
            return true;
        }
        i += usize::from(error > 0);
        j += usize::from(error < 0);
    }
    false
}

/// A phrase in one segment.
pub struct PhraseVerifier<'a> {
    scanner: PhraseScanner,
    field: Option<usize>,
    layout: TextLayout<'a>,
    cursors: Vec<PositionCursor<'a>>,
    lists: Vec<PositionLists>,
    /// The indexes of the terms, rarest first.
    by_df: Vec<usize>,
    /// Whether a document that passes [`Self::screen`] is sure to match.
    is_screen_sufficient: bool,
}

impl<'a> PhraseVerifier<'a> {
    pub fn new(
        phrase: &Phrase,
        segment: &'a SegmentReader,
        postings: &[TermPostings<'a>],
    ) -> Result<Self> {
        let open = |postings| Ok(segment.positions(postings)?.ok_or(QueryError::NO_POSITIONS)?);
        let mut by_df: Vec<usize> = (0..postings.len()).collect();
        by_df.sort_by_key(|&index| postings[index].df());
        let layout = segment.text_layout()?;
        let is_distinct_pair =
            matches!(phrase.terms[..], [(_, first), (_, second)] if first != second);
        Ok(Self {
            scanner: PhraseScanner::new(phrase),
            field: phrase.field,
            is_screen_sufficient: (phrase.slop == 0 || is_distinct_pair)
                && phrase.ignores_boundaries(&layout),
            layout,
            cursors: postings.iter().map(open).collect::<Result<_>>()?,
            lists: postings.iter().map(|_| PositionLists::default()).collect(),
            by_df,
        })
    }

    /// Keeps the documents that contain the phrase.
    pub fn retain(&mut self, docs: &mut Vec<u32>, cancellation: &CancellationToken) -> Result<()> {
        let (mut batch, mut match_count) = (Vec::with_capacity(BATCH_DOCS), 0);
        for start in (0..docs.len()).step_by(BATCH_DOCS) {
            cancellation.check()?;
            docs[start..docs.len().min(start + BATCH_DOCS)].clone_into(&mut batch);
            self.screen(&mut batch)?;
            if !self.is_screen_sufficient {
                self.scan_values(&mut batch)?;
            }
            docs[match_count..][..batch.len()].copy_from_slice(&batch);
            match_count += batch.len();
        }
        docs.truncate(match_count);
        Ok(())
    }

    /// Keeps the documents that have all the terms at their offsets from the rarest or, with slop,
    /// the next rarest near its offset. It ignores the boundaries of values.
    fn screen(&mut self, docs: &mut Vec<u32>) -> Result<()> {
        let Self { scanner, cursors, lists, by_df, .. } = self;
        let (rarest, next) = (by_df[0], by_df[1]);
        let get_distance = |term: usize| scanner.terms[term].0 - scanner.terms[rarest].0;
        cursors[rarest].read(docs, &mut lists[rarest])?;
        if scanner.slop == 0 {
            return by_df[1..].iter().try_for_each(|&term| {
                cursors[term].intersect(get_distance(term) as i32, docs, &mut lists[rarest])
            });
        }
        cursors[next].read(docs, &mut lists[next])?;
        let (first, second, distance) = (&lists[rarest], &lists[next], get_distance(next));
        retain_docs(docs, |index, _| {
            has_pair(first.get(index), second.get(index), distance, scanner.slop)
        });
        Ok(())
    }

    /// Keeps the documents that have the phrase within one value of its field.
    fn scan_values(&mut self, docs: &mut Vec<u32>) -> Result<()> {
        for (cursor, lists) in self.cursors.iter_mut().zip(&mut self.lists) {
            cursor.read(docs, lists)?;
        }
        let (mut boundaries, mut is_match) = (Vec::new(), [false; BATCH_DOCS]);
        for (index, &doc) in docs.iter().enumerate() {
            self.layout.value_boundaries(doc, &mut boundaries)?;
            let mut start = 0;
            is_match[index] = boundaries.iter().any(|value| {
                let range = std::mem::replace(&mut start, value.end)..value.end;
                self.field.is_none_or(|field| value.field == Some(field))
                    && self.scanner.find_occurrence(|term| self.lists[term].get(index), range)
            });
        }
        retain_docs(docs, |index, _| is_match[index]);
        Ok(())
    }
}
