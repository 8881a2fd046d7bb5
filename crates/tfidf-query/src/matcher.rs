//! Which documents match a query, whatever their scores.
//!
//! A [`Matcher`] is a Boolean expression that applies to any segment. A [`SegmentMatcher`] is its
//! form for one segment, which can list its matches or test given documents.

mod doc_id_set;
mod phrase;
mod segment;
mod values;

use std::rc::Rc;

use tfidf_core::{DocId, ValueField};
use tfidf_read::TermPostings;

pub use self::{
    doc_id_set::{DocIdSet, retain_docs},
    phrase::{Phrase, PhraseScanner},
    segment::{Binder, Precision, SegmentMatcher},
    values::{OrdinalMatcher, ValueCondition, ValuePredicate},
};
use crate::{
    DocSet,
    expansion::Expansion,
    term_table::{TermId, TermTable},
};

/// A condition on documents.
#[derive(Clone)]
pub enum Matcher<'a> {
    /// Contains a term with a positive weight, as the matches of plain text do.
    AnyScoringTerm,
    Term(TermId),
    /// Contains the term in the text field with this index.
    FieldTerm {
        field: usize,
        term: TermId,
    },
    /// Contains a term of the expansion, of which `scoring_terms` score.
    Expansion {
        expansion: Rc<Expansion>,
        field: Option<usize>,
        scoring_terms: Vec<TermId>,
    },
    /// Has the terms at the phrase's positions. It always accompanies a `Term` for each of them.
    Positions(Phrase),
    /// Has one of some keywords of the field, whose postings these are, by segment.
    Keywords(ValueField, Vec<Vec<TermPostings<'a>>>),
    Values(Rc<ValueCondition>),
    Within(&'a DocSet),
    /// Is one of these ascending documents.
    Docs(Vec<DocId>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Not(Box<Self>),
}

impl Matcher<'_> {
    pub const ALL: Self = Self::And(Vec::new());
    pub const NONE: Self = Self::Or(Vec::new());

    /// The conjunction of `clauses`, with nested conjunctions flattened.
    pub fn and(clauses: impl IntoIterator<Item = Self>) -> Self {
        let mut flattened = Vec::new();
        for clause in clauses {
            match clause {
                Self::And(nested) => flattened.extend(nested),
                clause => flattened.push(clause),
            }
        }
        <[_; 1]>::try_from(flattened).map_or_else(Self::And, |[clause]| clause)
    }

    /// The disjunction of `clauses`, with nested disjunctions flattened.
    pub fn or(clauses: impl IntoIterator<Item = Self>) -> Self {
        let mut flattened = Vec::new();
        for clause in clauses {
            match clause {
                Self::Or(nested) => flattened.extend(nested),
                clause => flattened.push(clause),
            }
        }
        <[_; 1]>::try_from(flattened).map_or_else(Self::Or, |[clause]| clause)
    }

    pub fn negate(self) -> Self {
        Self::Not(self.into())
    }

    /// The clauses that must all hold.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::And(clauses) = self { clauses } else { std::slice::from_ref(self) }
    }

    /// Whether every document that contains a scoring term is sure to match.
    pub fn is_implied_by_any(&self, scoring_terms: &[TermId]) -> bool {
        let clauses =
            if let Self::Or(clauses) = self { clauses } else { std::slice::from_ref(self) };
        let mut covered = Vec::new();
        for clause in clauses {
            match clause {
                Self::AnyScoringTerm => return true,
                Self::Term(term) => covered.push(*term),
                Self::Expansion { field: None, scoring_terms, .. } => covered.extend(scoring_terms),
                _ => {}
            }
        }
        covered.sort_unstable();
        scoring_terms.iter().all(|term| covered.binary_search(term).is_ok())
    }

    /// Whether every match is sure to have a positive score.
    pub fn implies_score(&self, terms: &TermTable<'_>) -> bool {
        match self {
            Self::AnyScoringTerm => true,
            Self::Term(term) | Self::FieldTerm { term, .. } => {
                terms[*term].weight > 0.0 || terms[*term].df == 0
            }
            Self::And(clauses) => clauses.iter().any(|clause| clause.implies_score(terms)),
            Self::Or(clauses) => clauses.iter().all(|clause| clause.implies_score(terms)),
            _ => false,
        }
    }
}
