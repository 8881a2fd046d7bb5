//! Chooses the passage of a text that best shows why it matches.
//!
//! A window slides over the matching tokens, and scores the idfs of the distinct terms in it. The
//! first of the best windows is then widened with the words around it.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
    ops::Range,
};

use tfidf_text::Analyzer;

use super::Occurrence;

/// The number of bytes by which an end of the passage may move to reach whitespace.
const MAX_WORD_BYTES: usize = 32;
/// The number of characters around a passage that are analyzed with it to find word boundaries.
const MARGIN_CHARS: usize = 64;

/// The byte range of the best passage of at most `max_chars` characters.
pub fn choose_passage(
    text: &str,
    occurrences: &[Occurrence],
    max_chars: usize,
    analyzer: &Analyzer,
) -> Range<usize> {
    let window = find_best_window(text, occurrences, max_chars);
    // A third of the spare characters go before the window, where the text allows.
    let spare_chars = max_chars - text[window.clone()].chars().count();
    let end = advance_chars(text, retreat_chars(text, window.start, spare_chars / 3), max_chars);
    let mut passage = retreat_chars(text, end, max_chars)..end;

    if passage.start > 0 {
        let starts = passage.start..=window.start;
        let follows_whitespace =
            |&offset: &usize| text.get(..offset).is_some_and(|t| t.ends_with(char::is_whitespace));
        let find_word_start = || {
            list_words(text, &passage, analyzer)
                .map(|word| word.start)
                .filter(|start| starts.contains(start))
                .min()
        };
        passage.start = starts
            .clone()
            .take(MAX_WORD_BYTES)
            .find(follows_whitespace)
            .or_else(find_word_start)
            .unwrap_or(passage.start);
    }
    if passage.end < text.len() {
        let ends = window.end..=passage.end;
        let precedes_whitespace = |&offset: &usize| {
            text.get(offset..).is_some_and(|t| t.starts_with(char::is_whitespace))
        };
        let find_word_end = || {
            list_words(text, &passage, analyzer)
                .map(|word| word.end)
                .filter(|end| ends.contains(end))
                .max()
        };
        passage.end = ends
            .clone()
            .rev()
            .take(MAX_WORD_BYTES)
            .find(precedes_whitespace)
            .or_else(find_word_end)
            .unwrap_or(passage.end);
    }
    let start = passage.end - text[passage.clone()].trim_start().len();
    start..start + text[passage].trim().len()
}

/// The bytes from the first to the last occurrence of the best window.
fn find_best_window(text: &str, occurrences: &[Occurrence], max_chars: usize) -> Range<usize> {
    // The window's occurrences, as their first character and their index.
    let (mut window, mut term_counts) = (BinaryHeap::new(), HashMap::<_, usize>::new());
    let (mut window_score, mut best_score, mut best) = (0, 0, 0..0);
    let (mut end, mut end_char) = (0, 0);
    for (index, Occurrence { term, range, idf, .. }) in occurrences.iter().enumerate() {
        end_char += text[end..range.end.max(end)].chars().count();
        end = end.max(range.end);
        window.push(Reverse((end_char - text[range.start..end].chars().count(), index)));
        let count = term_counts.entry(term).or_default();
        window_score += if *count == 0 { *idf } else { 0 };
        *count += 1;
        while let Some(&Reverse((start_char, index))) = window.peek() {
            let first = &occurrences[index];
            if end_char - start_char <= max_chars || window.len() == 1 {
                if window_score > best_score {
                    (best_score, best) = (window_score, first.range.start..end);
                }
                break;
            }
            window.pop();
            let count = term_counts.entry(&first.term).or_default();
            *count -= 1;
            window_score -= if *count == 0 { first.idf } else { 0 };
        }
    }
    // A single occurrence may be longer than the window.
    best.start..best.end.min(advance_chars(text, best.start, max_chars))
}

/// The byte ranges of the words in and around `passage`.
fn list_words(
    text: &str,
    passage: &Range<usize>,
    analyzer: &Analyzer,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let (start, mut words) = (retreat_chars(text, passage.start, MARGIN_CHARS), Vec::new());
    let surroundings = &text[start..advance_chars(text, passage.end, MARGIN_CHARS)];
    analyzer
        .for_each_term(surroundings, |_, range| words.push(start + range.start..start + range.end));
    words.into_iter()
}

/// The byte offset `char_count` characters after `offset`, or the end of the text.
fn advance_chars(text: &str, offset: usize, char_count: usize) -> usize {
    text[offset..]
        .char_indices()
        .nth(char_count)
        .map_or(text.len(), |(distance, _)| offset + distance)
}

/// The byte offset `char_count` characters before `offset`, or the start of the text.
fn retreat_chars(text: &str, offset: usize, char_count: usize) -> usize {
    text[..offset].char_indices().rev().take(char_count).last().map_or(offset, |(start, _)| start)
}
