//! Finds where a text matches a query, and its best passage.

mod passage;

use std::{collections::HashMap, ops::Range};

use serde::{Serialize, Serializer};
use tfidf_core::Result;
use tfidf_text::Token;
use tfidf_weight::Idf;

use crate::{
    expansion::{MAX_SCORING_TERMS, Pattern},
    matcher::{Matcher, Phrase, PhraseScanner},
    prepared::PreparedQuery,
    term_table::TermId,
};

/// Idfs are whole numbers of these parts, so that a sliding window's score does not drift.
const IDF_UNITS: f64 = 1024.0;
/// About how many bytes are analyzed between checks of the cancellation token.
const CHUNK_BYTES: usize = 256 << 10;

/// A passage of a text, with the ranges in which it matches a query.
///
/// It serializes as its [fragments](Snippet::fragments).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snippet {
    /// The passage as the text has it, control characters and markup included.
    pub text: String,
    /// The byte ranges of the passage that match: ascending, and never overlapping.
    pub matches: Vec<Range<usize>>,
    /// The first term of each match.
    pub terms: Vec<String>,
    /// Whether text before the passage is omitted.
    pub cut_before: bool,
    /// Whether text after the passage is omitted.
    pub cut_after: bool,
}

/// A part of a snippet. A snippet serializes as a list of these, which needs no markup or offsets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SnippetFragment<'a> {
    /// Plain text.
    pub text: &'a str,
    /// The query term that the text matches, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub term: Option<&'a str>,
}

impl Snippet {
    /// The passage divided at its matches, with an ellipsis where text is omitted.
    pub fn fragments(&self) -> Vec<SnippetFragment<'_>> {
        let plain = |text| SnippetFragment { text, term: None };
        let (mut fragments, mut offset) = (Vec::from_iter(self.cut_before.then(|| plain("… "))), 0);
        for (range, term) in self.matches.iter().zip(&self.terms) {
            fragments.push(plain(&self.text[offset..range.start]));
            fragments.push(SnippetFragment { text: &self.text[range.clone()], term: Some(term) });
            offset = range.end;
        }
        fragments.push(plain(&self.text[offset..]));
        fragments.extend(self.cut_after.then(|| plain(" …")));
        fragments.retain(|fragment| !fragment.text.is_empty());
        fragments
    }
}

impl Serialize for Snippet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fragments().serialize(serializer)
    }
}

/// A token of a text that matches the query.
#[derive(Clone)]
struct Occurrence {
    /// `None` for a word that matches a pattern, and does not score.
    term: Option<TermId>,
    position: u32,
    range: Range<usize>,
    idf: u64,
}

/// Makes the snippets of one query. Its cost for each text does not depend on the query's length.
pub struct Highlighter<'a> {
    query: &'a PreparedQuery<'a>,
    phrases: Vec<&'a Phrase>,
    /// The number of times that each term occurs in the phrases.
    phrase_counts: HashMap<TermId, f64>,
    /// The patterns that have terms besides those that score.
    patterns: Vec<&'a Pattern>,
}

impl<'a> Highlighter<'a> {
    /// A highlighter for the query's words outside negations.
    pub fn new(query: &'a PreparedQuery<'a>) -> Self {
        let mut highlighter = Self {
            query,
            phrases: Vec::new(),
            phrase_counts: HashMap::new(),
            patterns: Vec::new(),
        };
        highlighter.add_matcher(&query.matcher);
        highlighter
    }

    fn add_matcher(&mut self, matcher: &'a Matcher<'a>) {
        match matcher {
            Matcher::And(clauses) | Matcher::Or(clauses) => {
                clauses.iter().for_each(|clause| self.add_matcher(clause))
            }
            Matcher::Positions(phrase) => {
                phrase
                    .terms
                    .iter()
                    .for_each(|&(_, term)| *self.phrase_counts.entry(term).or_default() += 1.0);
                self.phrases.push(phrase);
            }
            Matcher::Expansion { expansion, scoring_terms, .. }
                if scoring_terms.len() == MAX_SCORING_TERMS =>
            {
                self.patterns.push(&expansion.pattern)
            }
            _ => {}
        }
    }

    /// The passage of at most `max_chars` characters whose distinct terms have the highest total
    /// idf; the beginning of the text if nothing matches.
    pub fn create_snippet(&self, text: &str, max_chars: usize) -> Result<Snippet> {
        let text = text.trim();
        let mut occurrences = self.find_occurrences(text)?;
        self.remove_unmatched_phrase_terms(&mut occurrences)?;
        let passage =
            passage::choose_passage(text, &occurrences, max_chars, self.query.searcher.analyzer());
        occurrences
            .retain(|found| found.range.start < passage.end && found.range.end > passage.start);
        occurrences.sort_by_key(|found| found.range.start);
        occurrences.dedup_by(|next, last| {
            (next.range.start <= last.range.end)
                .then(|| last.range.end = last.range.end.max(next.range.end))
                .is_some()
        });
        let clamp = |offset: usize| offset.clamp(passage.start, passage.end) - passage.start;
        let get_term = |found: &Occurrence| {
            found
                .term
                .map_or(&text[found.range.clone()], |term| self.query.terms.text(term))
                .to_owned()
        };
        occurrences.retain(|found| clamp(found.range.start) < clamp(found.range.end));
        Ok(Snippet {
            matches: occurrences
                .iter()
                .map(|found| clamp(found.range.start)..clamp(found.range.end))
                .collect(),
            terms: occurrences.iter().map(get_term).collect(),
            cut_before: passage.start > 0,
            cut_after: passage.end < text.len(),
            text: text[passage].to_owned(),
        })
    }

    fn find_occurrences(&self, text: &str) -> Result<Vec<Occurrence>> {
        let (analyzer, terms) = (self.query.searcher.analyzer(), &self.query.terms);
        let document_count = terms.document_count();
        let (mut occurrences, mut offset, mut next_position) = (Vec::new(), 0, 0);
        while offset < text.len() {
            self.query.cancellation.check()?;
            let (chunk, first_position) = (take_chunk(&text[offset..]), next_position);
            analyzer.for_each_token(chunk, |Token { term, range, position, .. }| {
                next_position = first_position + position + 1;
                let term = terms.find(term).filter(|&id| terms[id].count > 0.0);
                let matches_pattern = || {
                    let word = analyzer.normalize_word(&chunk[range.clone()]);
                    self.patterns.iter().any(|pattern| pattern.matches(&word))
                };
                if term.is_some() || !self.patterns.is_empty() && matches_pattern() {
                    // One less than the smooth idf, so that even many common words score little.
                    let df = term.map_or(document_count, |id| terms[id].df);
                    let idf =
                        ((Idf::Smooth.of(document_count.max(df), df) - 1.0) * IDF_UNITS) as u64 + 1;
                    occurrences.push(Occurrence {
                        term,
                        position: first_position + position,
                        range: offset + range.start..offset + range.end,
                        idf,
                    });
                }
            });
            offset += chunk.len();
        }
        Ok(occurrences)
    }

    /// A term that the query has only in phrases is marked only where its phrase occurs.
    fn remove_unmatched_phrase_terms(&self, occurrences: &mut Vec<Occurrence>) -> Result<()> {
        if self.phrases.is_empty() {
            return Ok(());
        }
        let mut positions = HashMap::<TermId, Vec<u32>>::new();
        occurrences
            .iter()
            .filter_map(|found| Some((found.term?, found.position)))
            .for_each(|(term, position)| positions.entry(term).or_default().push(position));
        let mut matched_positions = Vec::new();
        for phrase in &self.phrases {
            let get_positions =
                |index: usize| positions.get(&phrase.terms[index].1).map_or(&[][..], Vec::as_slice);
            let (mut scanner, mut start) = (PhraseScanner::new(phrase), 0);
            while scanner.find_occurrence(get_positions, start..u32::MAX) {
                self.query.cancellation.check()?;
                matched_positions.extend_from_slice(&scanner.positions);
                start = scanner.positions.iter().min().map_or(u32::MAX, |first| first + 1);
            }
        }
        matched_positions.sort_unstable();
        let is_only_in_phrases = |term| {
            self.phrase_counts
                .get(&term)
                .is_some_and(|&count| count >= self.query.terms[term].count)
        };
        occurrences.retain(|found| {
            !found.term.is_some_and(is_only_in_phrases)
                || matched_positions.binary_search(&found.position).is_ok()
        });
        Ok(())
    }
}

/// The first [`CHUNK_BYTES`] or so of `text`, ending at whitespace if it has any.
fn take_chunk(text: &str) -> &str {
    let Some(chunk) = (CHUNK_BYTES..text.len()).find_map(|end| text.get(..end)) else {
        return text;
    };
    chunk.rfind(char::is_whitespace).filter(|&end| end > 0).map_or(chunk, |end| &chunk[..end])
}
