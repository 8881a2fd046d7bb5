//! Binds a matcher to one segment: opens its postings and values, and orders its clauses by cost.

use std::borrow::Cow;

use tfidf_core::{Bitmap, CancellationToken, Result};
use tfidf_read::{PairPostings, SegmentReader, Snapshot, TermPostings};

use super::{MAX_PROBED_LISTS, Node, SegmentMatcher};
use crate::{
    matcher::{Matcher, Phrase, phrase::PhraseVerifier, values::OrdinalMatcher},
    term_table::{TermId, TermTable},
};

/// Whether positions are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Exact,
    /// Every match, and perhaps more.
    Superset,
    /// Only matches, but perhaps not all.
    Subset,
}

/// A query's terms in one segment.
#[derive(Clone, Copy)]
pub struct Binder<'a> {
    pub snapshot: &'a Snapshot,
    /// The index of `segment` in the snapshot.
    pub index: usize,
    pub segment: &'a SegmentReader,
    pub terms: &'a TermTable<'a>,
    pub scoring_terms: &'a [TermId],
    pub cancellation: &'a CancellationToken,
}

impl<'a> Binder<'a> {
    fn create(self, node: Node<'a>, estimated_count: u64) -> SegmentMatcher<'a> {
        let has_positions = match &node {
            Node::Positions(_) => true,
            Node::And(clauses) | Node::Or(clauses) => clauses.iter().any(|c| c.has_positions),
            Node::Not(clause) => clause.has_positions,
            _ => false,
        };
        let estimated_count = estimated_count.min(self.segment.document_count().into());
        SegmentMatcher {
            node,
            estimated_count,
            has_positions,
            segment: self.segment,
            cancellation: self.cancellation,
        }
    }

    fn bind(self, matcher: &'a Matcher<'a>, precision: Precision) -> Result<SegmentMatcher<'a>> {
        self.cancellation.check()?;
        let get_postings = |term| self.terms.postings(term)[self.index];
        Ok(match matcher {
            Matcher::AnyScoringTerm => {
                self.any_term(self.scoring_terms.iter().filter_map(|&term| get_postings(term)))
            }
            Matcher::Term(term) => self.any_term(get_postings(*term)),
            Matcher::Keywords(_, postings) => self.any_term(postings[self.index].iter().copied()),
            Matcher::FieldTerm { field, term } => {
                self.any_field_term(*field, get_postings(*term).map(|p| p.ordinal()))?
            }
            Matcher::Expansion { expansion, field, .. } => {
                let ordinals = expansion.terms[self.index].iter().map(|term| term.ordinal);
                match field {
                    Some(field) => self.any_field_term(*field, ordinals)?,
                    // Counting the postings would cost nearly as much as marking them.
                    None => self.create(
                        Node::Union(ordinals.collect()),
                        u64::from(self.segment.document_count()) / 32,
                    ),
                }
            }
            Matcher::Positions(_) => self.bind_conjunction([matcher], precision)?,
            Matcher::Values(condition) => {
                match OrdinalMatcher::new(condition, self.segment, self.cancellation)? {
                    values if values.is_empty() => self.or(Vec::new()),
                    values => {
                        let estimated_count = values.estimate_count();
                        self.create(Node::Values(values.into()), estimated_count)
                    }
                }
            }
            Matcher::Within(set) => {
                let (bitmap, count) = set.get_segment(self.index);
                self.create(Node::Bitmap(Cow::Borrowed(bitmap)), count)
            }
            Matcher::Docs(docs) => {
                let base = self.snapshot.get_doc_base(self.index);
                let [start, end] = [base, base + self.segment.document_count()]
                    .map(|bound| docs.partition_point(|doc| doc.0 < bound));
                self.create(
                    Node::Docs(docs[start..end].iter().map(|doc| doc.0 - base).collect()),
                    (end - start) as u64,
                )
            }
            Matcher::And(clauses) => self.bind_conjunction(clauses, precision)?,
            Matcher::Or(clauses) => {
                self.or(clauses.iter().map(|c| self.bind(c, precision)).collect::<Result<_>>()?)
            }
            Matcher::Not(clause) => self.not(self.bind(
                clause,
                match precision {
                    Precision::Exact => Precision::Exact,
                    Precision::Superset => Precision::Subset,
                    Precision::Subset => Precision::Superset,
                },
            )?),
        })
    }

    /// Binds the conjunction of `clauses`. Deleted documents match.
    ///
    /// Phrases go first, as the postings of their pairs replace those of the terms in them.
    pub fn bind_conjunction(
        self,
        clauses: impl IntoIterator<Item = &'a Matcher<'a>>,
        precision: Precision,
    ) -> Result<SegmentMatcher<'a>> {
        let (mut bound, mut others, mut paired_terms) = (Vec::new(), Vec::new(), Vec::new());
        for clause in clauses {
            match clause {
                Matcher::Positions(phrase) => {
                    self.bind_phrase(phrase, precision, &mut bound, &mut paired_terms)?
                }
                _ => others.push(clause),
            }
        }
        for clause in others {
            if !matches!(clause, Matcher::Term(term) if paired_terms.contains(term)) {
                bound.push(self.bind(clause, precision)?);
            }
        }
        Ok(self.and(bound))
    }

    /// Appends to `clauses` the phrase's stored pairs and, unless one pair is the whole phrase, the
    /// test of its positions. Appends the terms of those pairs to `paired_terms`.
    fn bind_phrase(
        self,
        phrase: &Phrase,
        precision: Precision,
        clauses: &mut Vec<SegmentMatcher<'a>>,
        paired_terms: &mut Vec<TermId>,
    ) -> Result<()> {
        self.cancellation.check()?;
        let postings = phrase.terms.iter().map(|term| self.terms.postings(term.1)[self.index]);
        let Some(postings) = postings.collect::<Option<Vec<_>>>() else {
            clauses.push(self.or(Vec::new()));
            return Ok(());
        };
        // Most documents that have the terms have them in another field.
        if let Some(field) = phrase.field {
            let rarest = postings.iter().min_by_key(|postings| postings.df());
            clauses.push(self.any_field_term(field, rarest.map(TermPostings::ordinal))?);
        }
        for (terms, pair) in phrase.terms.windows(2).zip(postings.windows(2)) {
            if phrase.slop > 0 || terms[1].0 - terms[0].0 != 1 {
                continue;
            }
            clauses.push(match self.segment.find_pair(pair[0].ordinal(), pair[1].ordinal())? {
                PairPostings::NotStored => continue,
                PairPostings::Empty => self.or(Vec::new()),
                PairPostings::Stored(postings) => self.any_term([postings]),
            });
            paired_terms.extend([terms[0].1, terms[1].1]);
            if postings.len() == 2 && phrase.field.is_none() {
                return Ok(());
            }
        }
        match precision {
            Precision::Exact => {
                let verifier = PhraseVerifier::new(phrase, self.segment, &postings)?;
                clauses.push(self.create(Node::Positions(verifier.into()), u64::MAX));
            }
            Precision::Subset => clauses.push(self.or(Vec::new())),
            Precision::Superset => {}
        }
        Ok(())
    }

    fn any_term(self, postings: impl IntoIterator<Item = TermPostings<'a>>) -> SegmentMatcher<'a> {
        let postings: Vec<_> = postings.into_iter().collect();
        if postings.len() > MAX_PROBED_LISTS {
            let posting_count = postings.iter().map(|p| u64::from(p.df())).sum();
            return self.create(
                Node::Union(postings.iter().map(|p| p.ordinal()).collect()),
                posting_count,
            );
        }
        self.or(postings
            .into_iter()
            .map(|p| self.create(Node::Term(p, None), p.df().into()))
            .collect())
    }

    fn any_field_term(
        self,
        field: usize,
        ordinals: impl IntoIterator<Item = u32>,
    ) -> Result<SegmentMatcher<'a>> {
        let weights = self.snapshot.schema().text_weights();
        let open = |ordinal: u32| {
            self.cancellation.check()?;
            self.segment.field_cursor(field, &self.segment.term(ordinal.into())?, &weights)
        };
        let ordinals: Vec<u32> = ordinals.into_iter().collect();
        if let [ordinal] = ordinals[..]
            && let Some(cursor) = open(ordinal)?
        {
            let df = self.segment.lexicon().postings(ordinal.into())?.df();
            return Ok(self.create(Node::FieldTerm(cursor.into()), df.into()));
        }
        let mut bitmap = Bitmap::empty(self.segment.document_count());
        for ordinal in ordinals {
            open(ordinal)?.map(|mut cursor| cursor.mark(&mut bitmap)).transpose()?;
        }
        let count = bitmap.count().into();
        Ok(self.create(Node::Bitmap(Cow::Owned(bitmap)), count))
    }

    fn and(self, mut clauses: Vec<SegmentMatcher<'a>>) -> SegmentMatcher<'a> {
        clauses.retain(|clause| !clause.matches_all());
        clauses.sort_by_key(|clause| {
            (
                !clause.matches_none(),
                clause.has_positions,
                matches!(clause.node, Node::Not(_)),
                clause.estimated_count,
            )
        });
        if clauses.len() == 1 || clauses.first().is_some_and(SegmentMatcher::matches_none) {
            return clauses.swap_remove(0);
        }
        // The estimate takes the clauses for independent.
        let document_count = u64::from(self.segment.document_count());
        let estimated_count = clauses.iter().fold(document_count, |count, clause| {
            (count * clause.estimated_count).div_ceil(document_count)
        });
        self.create(Node::And(clauses), estimated_count)
    }

    fn or(self, mut clauses: Vec<SegmentMatcher<'a>>) -> SegmentMatcher<'a> {
        clauses.retain(|clause| !clause.matches_none());
        clauses.sort_by_key(|clause| {
            (clause.has_positions, std::cmp::Reverse(clause.estimated_count))
        });
        let estimated_count = clauses.iter().map(|clause| clause.estimated_count).sum();
        <[_; 1]>::try_from(clauses).map_or_else(
            |clauses| self.create(Node::Or(clauses), estimated_count),
            |[clause]| clause,
        )
    }

    fn not(self, clause: SegmentMatcher<'a>) -> SegmentMatcher<'a> {
        if clause.matches_none() {
            return self.and(Vec::new());
        }
        let estimated_count = u64::from(self.segment.document_count()) - clause.estimated_count;
        self.create(Node::Not(clause.into()), estimated_count)
    }
}
