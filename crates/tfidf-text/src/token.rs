//! The token stream of an analyzer, and its grouping into words.

use std::ops::Range;

use crate::ngrams::NgramWindow;
use crate::segment::{Piece, Role};
use crate::{Analyzer, for_each_char_gram, truncate_term};

/// One occurrence of a term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// The term.
    pub term: &'a str,
    /// The bytes of the text that produced it.
    pub range: Range<usize>,
    /// Its position in the text, from 0. A dropped stop word leaves a gap.
    pub position: u32,
    /// Whether a phrase query matches it.
    pub kind: TokenKind,
}

/// Distinguishes the token sequence of a text from the additional terms stacked on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Part of the sequence. A phrase is its primary tokens, at their relative positions.
    Primary,
    /// A joined compound, a word n-gram or a CJK unigram. It has the position of its last part.
    Stacked,
}

/// What a reader regards as one word, such as `x-ray` or `東京`. It may have several terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The bytes of the text that produced it.
    pub range: Range<usize>,
    /// A document contains the word if it has all the terms of one spelling, at these relative
    /// positions. No spelling is empty, and each starts at 0.
    pub spellings: Vec<Vec<(u32, String)>>,
}

impl Analyzer {
    /// The terms of `text`, in order and with repeats.
    pub fn terms(&self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        self.for_each_token(text, |token| terms.push(token.term.to_owned()));
        terms
    }

    /// Calls `visit` with each term of `text` and the bytes that produced it.
    pub fn for_each_term(&self, text: &str, mut visit: impl FnMut(&str, Range<usize>)) {
        self.for_each_token(text, |token| visit(token.term, token.range));
    }

    /// Calls `visit` with each token of `text`. Positions and range ends never decrease.
    pub fn for_each_token(&self, text: &str, mut visit: impl FnMut(Token<'_>)) {
        let mut window = (self.ngrams > 1).then(|| NgramWindow::new(self.ngrams, self.version));
        self.analyze_pieces(text, &mut |term, Piece { range, position, role }| {
            let Some(term) = term else { return };
            let is_primary = matches!(role, Role::Start | Role::Continuation);
            let kind = if is_primary { TokenKind::Primary } else { TokenKind::Stacked };
            visit(Token { term, range: range.clone(), position, kind });
            if let Some(window) = &mut window {
                window.push_term(term, range, position, |term, range| {
                    visit(Token { term, range, position, kind: TokenKind::Stacked });
                });
            }
        });
    }

    /// The words of `text`, without stop words and word n-grams.
    ///
    /// ```
    /// let words = tfidf_text::Analyzer::default().split_words("X-ray film");
    /// let parts = vec![(0, "x".to_owned()), (1, "ray".to_owned())];
    /// assert_eq!(words[0].spellings, [parts, vec![(0, "xray".to_owned())]]);
    /// assert_eq!(words[1].range, 6..10);
    /// ```
    pub fn split_words(&self, text: &str) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        self.analyze_pieces(text, &mut |term, Piece { range, position, role }| {
            if role == Role::Start {
                words.push(Word { range: range.clone(), spellings: vec![Vec::new()] });
            }
            let Some(word) = words.last_mut().filter(|_| role != Role::Extra) else { return };
            word.range.end = range.end;
            let Some(term) = term else { return };
            let spelling = vec![(position, term.to_owned())];
            match role {
                Role::Alternative => word.spellings.push(spelling),
                Role::Exact => word.spellings = vec![spelling],
                _ => word.spellings[0].extend(spelling),
            }
        });
        words.retain_mut(|word| {
            word.spellings.retain(|spelling| !spelling.is_empty());
            for spelling in &mut word.spellings {
                let first_position = spelling[0].0;
                spelling.iter_mut().for_each(|(position, _)| *position -= first_position);
            }
            !word.spellings.is_empty()
        });
        words
    }

    /// Calls `visit` with each piece and its term, if it has one.
    fn analyze_pieces(&self, text: &str, visit: &mut dyn FnMut(Option<&str>, Piece)) {
        let prepared = self.get_segmenter().prepare_text(text);
        let (mut buffer, mut padded, mut gram_count) =
            (String::with_capacity(64), String::new(), 0u32);
        self.get_word_segmenter().split_text(&prepared, |piece| {
            let term = self.compute_term(&prepared[piece.range.clone()], &mut buffer);
            // A prepared word can end in the middle of an "İ".
            let range = piece.range.start
                ..piece.range.end + usize::from(!text.is_char_boundary(piece.range.end));
            match (self.char_grams, term) {
                (None, _) => visit(term.map(truncate_term), Piece { range, ..piece }),
                (Some((min, max)), Some(word)) => {
                    let mut role = Role::Start;
                    for_each_char_gram(word, min, max, &mut padded, |gram| {
                        visit(
                            Some(gram),
                            Piece { range: range.clone(), position: gram_count, role },
                        );
                        (gram_count, role) = (gram_count.saturating_add(1), Role::Continuation);
                    });
                }
                (Some(_), None) => {}
            }
        });
    }
}
