//! Expands a prefix, a wildcard pattern or a misspelt word to the index's terms.
//!
//! Every term of an expansion matches. The [`MAX_SCORING_TERMS`] most frequent ones also score.

mod automata;

use std::{cmp::Reverse, ops::Range};

use fst::{IntoStreamer, Streamer};
use tfidf_core::{CancellationToken, Error, QueryError, Result};
use tfidf_read::SegmentReader;
use tfidf_weight::Weighting;

use self::automata::{Automaton, Levenshtein, Wildcard, intersect};
use crate::{
    Searcher,
    term_table::{TermId, TermSource, TermTable},
    tree::PatternPart,
};

/// The number of an expansion's terms that contribute to scores.
pub const MAX_SCORING_TERMS: usize = 64;
/// The weight of an expansion's terms relative to the word as typed, if the index has that word.
pub const TYPED_WORD_MARGIN: f64 = 0.75;
/// The factor by which each further edit lowers a term's weight.
const EDIT_PENALTY: f64 = 0.25;

/// A set of normalized words.
pub enum Pattern {
    Prefix(String),
    Wildcard(Wildcard),
    Fuzzy(Levenshtein),
}

impl Pattern {
    pub fn from_parts(parts: &[PatternPart]) -> Result<Self> {
        Ok(match parts {
            [PatternPart::Literal(prefix), PatternPart::AnyString] => Self::Prefix(prefix.clone()),
            _ => Self::Wildcard(Wildcard::new(parts)?),
        })
    }

    pub fn fuzzy(word: &str, max_edits: u8) -> Result<Self> {
        Levenshtein::new(word, max_edits).map(Self::Fuzzy)
    }

    /// The words that a misspelt `word` may stand for: one edit from 4 letters, two from 8.
    pub fn for_typo(word: &str) -> Option<Self> {
        let letter_count = word.chars().filter(|c| c.is_alphabetic()).count();
        let max_edits = (letter_count / 4).min(2) as u8;
        Self::fuzzy(word, max_edits).ok().filter(|_| max_edits > 0)
    }

    pub fn matches(&self, word: &str) -> bool {
        match self {
            Self::Prefix(prefix) => word.starts_with(prefix),
            Self::Wildcard(automaton) => automaton.evaluate(word).is_some(),
            Self::Fuzzy(automaton) => automaton.evaluate(word).is_some(),
        }
    }
}

/// A term of one segment that a pattern matches.
#[derive(Clone)]
pub struct ExpandedTerm {
    pub ordinal: u32,
    edits: u8,
    /// Its closest word, in [`Expansion::words`]; empty if that is the term itself.
    word: Range<usize>,
}

/// The terms that match a pattern.
pub struct Expansion {
    pub pattern: Pattern,
    /// For each segment, by ascending ordinal.
    pub terms: Vec<Vec<ExpandedTerm>>,
    words: Vec<u8>,
}

/// One of the most frequent terms of an expansion.
pub struct Candidate {
    pub term: String,
    /// The matching word with the fewest edits, then the shortest.
    pub word: String,
    pub edits: u8,
    pub df: u64,
}

impl Expansion {
    pub fn new(
        searcher: &Searcher,
        pattern: Pattern,
        cancellation: &CancellationToken,
    ) -> Result<Self> {
        let mut expansion = Self { pattern, terms: Vec::new(), words: Vec::new() };
        for segment in searcher.segments() {
            let terms = expansion.expand_in_segment(searcher, segment, cancellation)?;
            expansion.terms.push(terms);
        }
        Ok(expansion)
    }

    fn expand_in_segment(
        &mut self,
        searcher: &Searcher,
        segment: &SegmentReader,
        cancellation: &CancellationToken,
    ) -> Result<Vec<ExpandedTerm>> {
        // A stem is not a prefix of its words, so a stemmed index has a dictionary of those too.
        let is_stemmed = searcher.analyzer().language().is_some();
        let missing = || {
            Error::from(QueryError::MissingFeature {
                feature: "a prefix or a fuzzy word",
                section: "a dictionary of unstemmed words",
            })
        };
        let dictionary = if is_stemmed {
            segment.words()?.ok_or_else(missing)?
        } else {
            segment.lexicon().dictionary()?
        };
        let mut terms = Vec::new();
        let mut add_term = |word: &[u8], ordinal: u64, edits: u8| {
            let start = self.words.len();
            self.words.extend_from_slice(if is_stemmed { word } else { &[] });
            terms.push(ExpandedTerm {
                ordinal: ordinal as u32,
                edits,
                word: start..self.words.len(),
            });
        };
        match &self.pattern {
            // Without stems or n-grams, the terms with a prefix have consecutive ordinals.
            Pattern::Prefix(prefix) if !is_stemmed && searcher.analyzer().ngrams() == 1 => {
                let [start, end] =
                    [prefix.as_bytes(), &[prefix.as_bytes(), &[0xf8]].concat()].map(|key| {
                        dictionary
                            .range()
                            .ge(key)
                            .into_stream()
                            .next()
                            .map_or(dictionary.len() as u64, |(_, ordinal)| ordinal)
                    });
                (start..end).for_each(|ordinal| add_term(&[], ordinal, 0));
                return Ok(terms);
            }
            Pattern::Prefix(prefix) => {
                intersect(dictionary.as_fst(), &prefix.as_bytes(), cancellation, add_term)?
            }
            Pattern::Wildcard(automaton) => {
                intersect(dictionary.as_fst(), automaton, cancellation, add_term)?
            }
            Pattern::Fuzzy(automaton) => {
                intersect(dictionary.as_fst(), automaton, cancellation, add_term)?
            }
        }
        terms.sort_unstable_by_key(|term| {
            (term.ordinal, term.edits, term.word.len(), &self.words[term.word.clone()])
        });
        terms.dedup_by_key(|term| term.ordinal);
        Ok(terms)
    }

    /// The `count` most frequent terms over all segments, by descending df and then in byte order.
    pub fn find_most_frequent(
        &self,
        searcher: &Searcher,
        count: usize,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Candidate>> {
        let mut table = self.collect_frequent_terms(searcher, count, cancellation)?;
        table.resolve(cancellation)?;
        let mut ids: Vec<_> = table.ids().collect();
        ids.sort_unstable_by_key(|&id| (Reverse(table[id].df), table.text(id)));
        let describe = |id: TermId| {
            let occurrences =
                table.postings(id).iter().zip(&self.terms).filter_map(|(postings, terms)| {
                    let index = terms
                        .binary_search_by_key(&postings.as_ref()?.ordinal(), |term| term.ordinal)
                        .ok()?;
                    Some((
                        terms[index].edits,
                        terms[index].word.len(),
                        &self.words[terms[index].word.clone()],
                    ))
                });
            let ((edits, _, word), term) =
                (occurrences.min().unwrap_or_default(), table.text(id).to_owned());
            let word =
                if word.is_empty() { term.clone() } else { String::from_utf8_lossy(word).into() };
            Candidate { term, word, edits, df: table[id].df }
        };
        Ok(ids.into_iter().take(count).map(describe).collect())
    }

    /// A superset of the `count` most frequent terms, found without merging the dictionaries.
    ///
    /// If `count` terms have a df of at least `t` in one segment, the most frequent terms have at
    /// least that overall. Each then has at least its proportional part of `t` in some segment.
    fn collect_frequent_terms<'a>(
        &self,
        searcher: &'a Searcher,
        count: usize,
        cancellation: &CancellationToken,
    ) -> Result<TermTable<'a>> {
        let (mut dfs_by_segment, mut min_df) = (Vec::new(), 1);
        for (segment, terms) in searcher.segments().zip(&self.terms) {
            let mut dfs = Vec::with_capacity(terms.len());
            for batch in terms.chunks(1 << 14) {
                cancellation.check()?;
                for term in batch {
                    dfs.push(segment.read_live_df(term.ordinal.into())?);
                }
            }
            if (1..=dfs.len()).contains(&count) {
                min_df =
                    min_df.max(*dfs.clone().select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1);
            }
            dfs_by_segment.push(dfs);
        }
        let total_count: u64 =
            searcher.segments().map(|segment| u64::from(segment.document_count())).sum();
        let mut table = TermTable::new(searcher.snapshot());
        table.remove_limit();
        for ((segment, terms), dfs) in searcher.segments().zip(&self.terms).zip(dfs_by_segment) {
            let min_local_df =
                (u64::from(min_df) * u64::from(segment.document_count())).div_ceil(total_count);
            let mut frequent: Vec<_> =
                terms.iter().zip(dfs).filter(|&(_, df)| u64::from(df) >= min_local_df).collect();
            // Millions of terms can tie, and in a sole segment their ordinals break the tie.
            if self.terms.len() == 1 && frequent.len() > count {
                frequent
                    .select_nth_unstable_by_key(count, |&(term, df)| (Reverse(df), term.ordinal));
                frequent.truncate(count);
            }
            for (term, _) in frequent {
                cancellation.check()?;
                let text = segment.term(term.ordinal.into())?;
                table.intern(&String::from_utf8_lossy(&text));
            }
        }
        Ok(table)
    }

    /// The terms that score, for [`add_scoring_terms`].
    pub fn find_scoring_terms(
        &self,
        searcher: &Searcher,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Candidate>> {
        self.find_most_frequent(searcher, MAX_SCORING_TERMS, cancellation)
    }
}

/// The word or pattern that an expansion stands for.
pub struct Origin<'a> {
    pub text: &'a str,
    pub source: TermSource,
    pub boost: f64,
    /// The terms of the word as typed.
    pub typed_terms: &'a [String],
}

/// Adds an expansion's most frequent terms to a query, and returns their ids.
///
/// A rare term has a high idf, but is the least likely to be the word that was meant. So all terms
/// take the idf of the most frequent one, and their weights fall with the square root of their df.
pub fn add_scoring_terms(
    table: &mut TermTable<'_>,
    candidates: &[Candidate],
    origin: &Origin<'_>,
    weighting: Weighting,
) -> Vec<TermId> {
    let Some(most_frequent) = candidates.first() else { return Vec::new() };
    let max_idf_weight = table.compute_idf_weight(most_frequent.df, weighting);
    let is_typed = |candidate: &Candidate| origin.typed_terms.contains(&candidate.term);
    let margin = if candidates.iter().any(is_typed) { TYPED_WORD_MARGIN } else { 1.0 };
    let add_term = |candidate: &Candidate| {
        let extra_edits = i32::from(candidate.edits) - i32::from(most_frequent.edits);
        let likelihood =
            (candidate.df as f64 / most_frequent.df as f64).sqrt() * EDIT_PENALTY.powi(extra_edits);
        let idf_ratio =
            (max_idf_weight / table.compute_idf_weight(candidate.df, weighting)).min(1.0);
        let boost =
            if is_typed(candidate) { 1.0 } else { margin * likelihood.min(1.0) * idf_ratio };
        let id = table.intern(&candidate.term);
        table.add_expansion(id, origin.boost * boost, origin.source, origin.text);
        id
    };
    candidates.iter().map(add_term).collect()
}

/// The likeliest of some candidates: the one with the fewest edits, then the most frequent.
pub fn choose_correction(candidates: &[Candidate]) -> Option<&Candidate> {
    candidates.iter().min_by_key(|candidate| candidate.edits)
}
