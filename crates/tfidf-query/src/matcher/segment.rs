//! Evaluates a matcher in one segment, a set at a time.
//!
//! A conjunction lists its most selective clause, and narrows that set by the others: by lookups
//! while the set is sparse, and by whole words of bitmaps while it is dense. Positions are tested
//! last. So the cost follows the shortest list, and no call is made for each document.

mod binder;

use std::borrow::Cow;

use tfidf_core::{Bitmap, CancellationToken, Result};
use tfidf_format::block::Block;
use tfidf_read::{Cursor, FieldCursor, SegmentReader, TermPostings};

pub use self::binder::{Binder, Precision};
use super::{
    DocIdSet,
    doc_id_set::{insert_docs, remove_docs, retain_docs},
    phrase::PhraseVerifier,
    values::OrdinalMatcher,
};

/// A union with fewer postings than one in this many documents is sorted and not marked in a bitmap.
const SPARSE_UNION_RATIO: u64 = 1024;
/// A list with fewer postings than one in this many documents is not worth a bitmap.
const SPARSE_LIST_RATIO: u64 = 32;
/// A list is scanned against a bitmap of the candidates, and not probed for each, if it has at most
/// this many postings for each candidate, and the candidates repay the bitmap.
const MAX_SCAN_RATIO: usize = 3;
/// A union of more lists than this tests documents in its bitmap, and not in each list.
const MAX_PROBED_LISTS: usize = 8;

enum Node<'a> {
    Term(TermPostings<'a>, Option<Box<Cursor<'a>>>),
    FieldTerm(Box<FieldCursor<'a>>),
    /// Many terms, by ordinal. It becomes a `Bitmap` when documents are first tested.
    Union(Vec<u32>),
    Bitmap(Cow<'a, Bitmap>),
    Docs(Vec<u32>),
    Deleted,
    Values(Box<OrdinalMatcher<'a>>),
    Positions(Box<PhraseVerifier<'a>>),
    /// The most selective clause first.
    And(Vec<SegmentMatcher<'a>>),
    Or(Vec<SegmentMatcher<'a>>),
    Not(Box<SegmentMatcher<'a>>),
}

/// A matcher, bound to one segment.
pub struct SegmentMatcher<'a> {
    node: Node<'a>,
    /// The approximate number of matches, ignoring positions.
    pub estimated_count: u64,
    /// Whether it tests positions.
    pub has_positions: bool,
    segment: &'a SegmentReader,
    cancellation: &'a CancellationToken,
}

impl<'a> SegmentMatcher<'a> {
    pub fn matches_all(&self) -> bool {
        matches!(&self.node, Node::And(clauses) if clauses.is_empty())
    }

    pub fn matches_none(&self) -> bool {
        matches!(&self.node, Node::Or(clauses) if clauses.is_empty())
    }

    /// The live matches.
    pub fn find_live_matches(mut self) -> Result<DocIdSet> {
        let mut matches = self.find_matches()?;
        if self.segment.entry().live_count < self.segment.document_count() {
            Self { node: Node::Deleted, ..self }.subtract_from(&mut matches)?;
        }
        Ok(matches)
    }

    /// The number of live matches.
    pub fn count_live_matches(mut self) -> Result<u32> {
        let entry = self.segment.entry();
        let max_sparse_count = u64::from(self.segment.document_count()) / SPARSE_LIST_RATIO;
        match &mut self.node {
            // Deletions record their dfs only for terms of the text.
            Node::Term(postings, _)
                if postings.ordinal() < entry.term_count || entry.deletions.is_none() =>
            {
                self.segment.live_df(postings)
            }
            // Each small clause adds the matches that the larger ones lack, so the largest list
            // contributes its df without being read.
            Node::Or(clauses)
                if clauses.len() <= MAX_PROBED_LISTS
                    && clauses.iter().skip(1).map(|c| c.estimated_count).sum::<u64>()
                        <= max_sparse_count =>
            {
                let mut count = 0;
                while let Some(clause) = clauses.pop() {
                    if clauses.is_empty() {
                        return Ok(count + clause.count_live_matches()?);
                    }
                    let mut matches = clause.find_live_matches()?;
                    clauses.iter_mut().try_for_each(|larger| larger.subtract_from(&mut matches))?;
                    count += matches.count();
                }
                Ok(count)
            }
            _ => Ok(self.find_live_matches()?.count()),
        }
    }

    pub fn find_matches(&mut self) -> Result<DocIdSet> {
        self.cancellation.check()?;
        let document_count = self.segment.document_count();
        let is_sparse = self.estimated_count * SPARSE_UNION_RATIO <= document_count.into();
        Ok(match &mut self.node {
            Node::Term(postings, _)
                if u64::from(postings.df()) * SPARSE_LIST_RATIO <= document_count.into() =>
            {
                DocIdSet::Sparse(list_docs(postings)?)
            }
            Node::Docs(docs) => DocIdSet::Sparse(docs.clone()),
            Node::Bitmap(bitmap) => DocIdSet::Dense(Bitmap::clone(bitmap)),
            Node::Values(values) => DocIdSet::Dense(values.to_bitmap()),
            Node::And(clauses) if !clauses.is_empty() => {
                let mut matches = clauses[0].find_matches()?;
                clauses[1..]
                    .iter_mut()
                    .try_for_each(|clause| clause.intersect_with(&mut matches))?;
                matches
            }
            Node::And(_) | Node::Not(_) | Node::Positions(_) => {
                let mut matches = DocIdSet::Dense(Bitmap::full(document_count));
                self.intersect_with(&mut matches)?;
                matches
            }
            Node::Or(clauses) if is_sparse => {
                let mut docs = Vec::new();
                for clause in clauses {
                    docs.append(&mut clause.find_matches()?.into_vec());
                }
                docs.sort();
                docs.dedup();
                DocIdSet::Sparse(docs)
            }
            _ => DocIdSet::Dense(self.find_bitmap()?),
        })
    }

    /// The matches as a bitmap, however few they are.
    pub fn find_bitmap(&mut self) -> Result<Bitmap> {
        let mut bitmap = Bitmap::empty(self.segment.document_count());
        self.mark(&mut bitmap)?;
        Ok(bitmap)
    }

    /// Adds the matches to `bitmap`.
    fn mark(&mut self, bitmap: &mut Bitmap) -> Result<()> {
        self.cancellation.check()?;
        match &mut self.node {
            Node::Term(postings, _) => mark_postings(postings, &mut Block::default(), bitmap)?,
            Node::FieldTerm(cursor) => cursor.mark(bitmap)?,
            Node::Union(ordinals) => {
                let (lexicon, mut block) = (self.segment.lexicon(), Block::default());
                for &ordinal in &*ordinals {
                    self.cancellation.check()?;
                    mark_postings(&lexicon.postings(ordinal.into())?, &mut block, bitmap)?;
                }
            }
            Node::Deleted => bitmap.union(self.segment.deleted()?),
            Node::Or(clauses) => clauses.iter_mut().try_for_each(|clause| clause.mark(bitmap))?,
            _ => match self.find_matches()? {
                DocIdSet::Sparse(docs) => insert_docs(bitmap, &docs),
                DocIdSet::Dense(matches) => bitmap.union(matches.words()),
            },
        }
        Ok(())
    }

    /// Removes the documents that do not match from `set`.
    pub fn intersect_with(&mut self, set: &mut DocIdSet) -> Result<()> {
        let document_count = self.segment.document_count();
        let take = |set: &mut DocIdSet| std::mem::replace(set, DocIdSet::Sparse(Vec::new()));
        match (&self.node, &*set) {
            (Node::Positions(_) | Node::Or(_), DocIdSet::Dense(_)) if self.has_positions => {
                *set = DocIdSet::Sparse(take(set).into_vec());
            }
            (Node::Term(postings, _), DocIdSet::Sparse(docs))
                if !postings.is_column()
                    && postings.df().max(document_count / 128) as usize
                        <= docs.len() * MAX_SCAN_RATIO =>
            {
                *set = DocIdSet::Dense(take(set).into_bitmap(document_count));
            }
            _ => {}
        }
        match (&mut self.node, &mut *set) {
            (Node::And(clauses), _) => {
                clauses.iter_mut().try_for_each(|clause| clause.intersect_with(set))?
            }
            (Node::Not(clause), _) => clause.subtract_from(set)?,
            (_, DocIdSet::Sparse(docs)) => self.retain(docs)?,
            (Node::Term(postings, _), DocIdSet::Dense(bitmap)) => match postings.column() {
                Some(column) => column.combine_into(bitmap.words_mut(), |word, bits| word & bits),
                None => {
                    let mut docs = list_docs(postings)?;
                    let words = bitmap.words();
                    retain_docs(&mut docs, move |_, doc| {
                        words[doc as usize / 64] >> (doc % 64) & 1 == 1
                    });
                    *set = DocIdSet::Sparse(docs);
                }
            },
            (_, DocIdSet::Dense(bitmap)) => {
                bitmap.intersect(&self.find_matches()?.into_bitmap(document_count))
            }
        }
        Ok(())
    }

    /// Removes the matches from `set`.
    fn subtract_from(&mut self, set: &mut DocIdSet) -> Result<()> {
        match set {
            DocIdSet::Dense(bitmap) => bitmap
                .subtract(self.find_matches()?.into_bitmap(self.segment.document_count()).words()),
            DocIdSet::Sparse(docs) => self.filter(docs, false)?,
        }
        Ok(())
    }

    /// Keeps the matches among ascending documents.
    pub fn retain(&mut self, docs: &mut Vec<u32>) -> Result<()> {
        self.filter(docs, true)
    }

    /// Keeps the ascending documents for which matching has the `expected` outcome.
    fn filter(&mut self, docs: &mut Vec<u32>, expected: bool) -> Result<()> {
        if docs.is_empty() {
            return Ok(());
        }
        self.cancellation.check()?;
        match (&mut self.node, expected) {
            (Node::Term(postings, cursor), _) => {
                let cursor = cursor.get_or_insert_with(|| postings.cursor().into());
                match cursor.column() {
                    Some(column) => {
                        retain_docs(docs, move |_, doc| (column.code(doc) > 0) == expected)
                    }
                    None => filter_by_counts(docs, expected, |docs, counts| {
                        cursor.lookup_frequencies(docs, counts)
                    })?,
                }
            }
            (Node::FieldTerm(cursor), _) => filter_by_counts(docs, expected, |docs, counts| {
                cursor.lookup_frequencies(docs, counts)
            })?,
            (Node::Union(_), _) => {
                self.node = Node::Bitmap(Cow::Owned(
                    self.find_matches()?.into_bitmap(self.segment.document_count()),
                ));
                self.filter(docs, expected)?;
            }
            (Node::Bitmap(bitmap), _) => {
                retain_docs(docs, |_, doc| bitmap.contains(doc) == expected)
            }
            (Node::Docs(listed), _) => {
                retain_docs(docs, |_, doc| listed.binary_search(&doc).is_ok() == expected)
            }
            (Node::Deleted, _) => {
                let words = self.segment.deleted()?;
                let is_deleted = |doc: u32| {
                    words.get(doc as usize / 64).is_some_and(|word| word >> (doc % 64) & 1 == 1)
                };
                retain_docs(docs, |_, doc| is_deleted(doc) == expected);
            }
            (Node::Not(clause), _) => clause.filter(docs, !expected)?,
            (Node::Values(values), true) => values.retain(docs),
            (Node::Positions(verifier), true) => verifier.retain(docs, self.cancellation)?,
            (Node::And(clauses), true) | (Node::Or(clauses), false) => {
                clauses.iter_mut().try_for_each(|clause| clause.filter(docs, expected))?
            }
            _ => {
                let mut others = docs.clone();
                self.filter(&mut others, !expected)?;
                remove_docs(docs, &others);
            }
        }
        Ok(())
    }
}

fn list_docs(postings: &TermPostings<'_>) -> Result<Vec<u32>> {
    let mut docs = Vec::with_capacity((postings.df() as usize).next_multiple_of(8));
    postings.read_docs(&mut Block::default(), |block| docs.extend_from_slice(block))?;
    Ok(docs)
}

fn mark_postings(
    postings: &TermPostings<'_>,
    block: &mut Block,
    bitmap: &mut Bitmap,
) -> Result<()> {
    let Some(column) = postings.column() else {
        return postings.read_docs(block, |docs| insert_docs(bitmap, docs));
    };
    column.combine_into(bitmap.words_mut(), |word, bits| word | bits);
    Ok(())
}

/// Keeps the documents for which having a count above zero has the `expected` outcome.
fn filter_by_counts(
    docs: &mut Vec<u32>,
    expected: bool,
    lookup_frequencies: impl FnOnce(&[u32], &mut [u32]) -> Result<()>,
) -> Result<()> {
    let mut counts = vec![0; docs.len()];
    lookup_frequencies(docs, &mut counts)?;
    let counts = &counts[..];
    retain_docs(docs, move |index, _| (counts[index] > 0) == expected);
    Ok(())
}
