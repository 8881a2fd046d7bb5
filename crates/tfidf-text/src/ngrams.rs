//! Word n-grams and character n-grams.

use std::collections::VecDeque;
use std::ops::Range;

use crate::truncate_term;

/// Calls `visit` with each character n-gram of one `word`, for n in `min..=max`, as scikit-learn's
/// `char_wb` analyzer gives them: the word is padded with a space on each side, and if it is then
/// no longer than n, it is given whole, once. `padded` is a scratch buffer.
///
/// ```
/// let mut grams = Vec::new();
/// tfidf_text::for_each_char_gram("né", 3, 5, &mut String::new(), |gram| grams.push(gram.to_owned()));
/// assert_eq!(grams, [" né", "né ", " né "]);
/// ```
#[inline]
pub fn for_each_char_gram(
    word: &str,
    min: usize,
    max: usize,
    padded: &mut String,
    mut visit: impl FnMut(&str),
) {
    padded.clear();
    padded.extend([" ", word, " "]);
    let char_count = padded.chars().count();
    for n in min.max(1)..=max {
        if n >= char_count {
            return visit(padded);
        }
        if char_count == padded.len() {
            (n..=char_count).for_each(|end| visit(&padded[end - n..end]));
            continue;
        }
        let starts = padded.char_indices().map(|(offset, _)| offset);
        let ends = starts.clone().chain([padded.len()]).skip(n);
        starts.zip(ends).for_each(|(start, end)| visit(&padded[start..end]));
    }
}

/// A sliding window over the terms of a text, which produces its word n-grams.
pub(crate) struct NgramWindow {
    max_words: usize,
    /// Whether a term at the position of its predecessor enters the window, as in version 1.
    includes_stacked: bool,
    last_position: Option<u32>,
    /// The terms in the window, each after a space.
    joined: String,
    /// For each term, newest first: the length of the n-gram that it starts, and its text offset.
    starts: VecDeque<(usize, usize)>,
}

impl NgramWindow {
    pub fn new(max_words: usize, version: u32) -> Self {
        let (joined, starts) = (String::new(), VecDeque::new());
        Self { max_words, includes_stacked: version == 1, last_position: None, joined, starts }
    }

    /// Adds `term`, and calls `visit` with each n-gram of two or more words that ends with it.
    pub fn push_term(
        &mut self,
        term: &str,
        range: Range<usize>,
        position: u32,
        mut visit: impl FnMut(&str, Range<usize>),
    ) {
        let is_stacked = self.last_position.replace(position) == Some(position);
        if is_stacked && !self.includes_stacked {
            return;
        }
        let Self { joined, starts, .. } = self;
        if starts.len() == self.max_words {
            starts.pop_back();
            joined.drain(..joined.len() - starts.back().map_or(0, |&(length, _)| length));
        }
        joined.extend([" ", term]);
        for (length, start) in starts.iter_mut() {
            *length += 1 + term.len();
            visit(truncate_term(&joined[joined.len() - *length..]), *start..range.end);
        }
        starts.push_front((term.len(), range.start));
    }
}
