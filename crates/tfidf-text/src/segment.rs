//! Word segmentation: from text to [`Piece`]s, each of which yields at most one term.
//!
//! Invariant: the term of a piece is a function of its text alone, so that it can be cached.
//! Pieces arrive in non-decreasing order of position and of range end.

mod compound;

use std::borrow::Cow;
use std::ops::Range;

use crate::class::{Class, is_letter_or_number};
use crate::prepare::{prepare_sklearn, prepare_standard};
use crate::{Language, Tokenizer};

/// A byte range of a text that yields at most one term.
pub(crate) struct Piece {
    pub range: Range<usize>,
    pub position: u32,
    pub role: Role,
}

/// The relation of a piece to its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The first part of a word.
    Start,
    /// A later part of the word.
    Continuation,
    /// Another spelling of the whole word: "wifi" for "wi-fi".
    Alternative,
    /// The only spelling that identifies the word: "3.2.1" for the parts "3", "2" and "1".
    Exact,
    /// A term that only adds matches: one Han character, or a number inside a compound.
    Extra,
}

/// The segmentation rules of a tokenizer at an analyzer version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segmenter {
    Simple,
    Standard { splits_identifiers: bool, language: Option<Language> },
    Whitespace,
    Sklearn,
}

impl Segmenter {
    pub fn new(tokenizer: Tokenizer, version: u32, language: Option<Language>) -> Self {
        match tokenizer {
            Tokenizer::Standard if version == 1 => Self::Simple,
            Tokenizer::Standard => Self::Standard { splits_identifiers: false, language },
            Tokenizer::Code => Self::Standard { splits_identifiers: true, language },
            Tokenizer::Simple => Self::Simple,
            Tokenizer::Whitespace => Self::Whitespace,
            Tokenizer::Sklearn => Self::Sklearn,
        }
    }

    /// The text to pass to [`split_text`](Self::split_text). It has the byte offsets of `text`.
    pub fn prepare_text(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Standard { .. } => prepare_standard(text),
            Self::Sklearn => prepare_sklearn(text),
            Self::Simple | Self::Whitespace => Cow::Borrowed(text),
        }
    }

    /// Calls `visit` with each piece of `text`, and returns the number of positions that they use.
    #[inline]
    pub fn split_text(self, text: &str, visit: impl FnMut(Piece)) -> u32 {
        let mut sink = PieceSink { visit, position_count: 0 };
        match self {
            Self::Simple => split_simple(text, &mut sink),
            Self::Standard { splits_identifiers, language } => {
                let splitter = compound::CompoundSplitter { text, splits_identifiers, language };
                split_standard(&splitter, &mut sink);
            }
            Self::Whitespace => split_runs(text, 1, |c| !c.is_whitespace(), &mut sink),
            Self::Sklearn => {
                let is_word_char = |c: char| {
                    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii() && is_letter_or_number(c)
                };
                split_runs(text, 2, is_word_char, &mut sink);
            }
        }
        sink.position_count
    }

    /// Whether `byte` is an ASCII character after which a text can be split without changing its
    /// pieces.
    pub fn is_boundary(self, byte: u8) -> bool {
        let is_separator = byte.is_ascii() && !byte.is_ascii_alphanumeric();
        match self {
            Self::Simple => is_separator,
            Self::Standard { .. } => is_separator && !compound::is_ascii_word_punctuation(byte),
            Self::Whitespace => matches!(byte, b'\t'..=b'\r' | b' '),
            Self::Sklearn => is_separator && byte != b'_',
        }
    }
}

/// Assigns positions to pieces.
struct PieceSink<F> {
    visit: F,
    position_count: u32,
}

impl<F: FnMut(Piece)> PieceSink<F> {
    #[inline]
    fn advance_position(&mut self) {
        self.position_count = self.position_count.saturating_add(1);
    }

    /// Emits a piece at the current position.
    #[inline]
    fn stack_piece(&mut self, range: Range<usize>, role: Role) {
        (self.visit)(Piece { range, position: self.position_count - 1, role });
    }

    /// Emits a piece at the next position.
    #[inline]
    fn push_piece(&mut self, range: Range<usize>, role: Role) {
        self.advance_position();
        self.stack_piece(range, role);
    }
}

/// Emits the runs of at least `min_chars` characters that `is_word_char` accepts.
#[inline]
fn split_runs(
    text: &str,
    min_chars: usize,
    is_word_char: impl Fn(char) -> bool,
    sink: &mut PieceSink<impl FnMut(Piece)>,
) {
    let separators = text.char_indices().filter(|&(_, c)| !is_word_char(c));
    let mut start = 0;
    for (end, c) in separators.chain([(text.len(), ' ')]) {
        if text[start..end].chars().nth(min_chars - 1).is_some() {
            sink.push_piece(start..end, Role::Start);
        }
        start = end + c.len_utf8();
    }
}

#[inline]
fn split_simple(text: &str, sink: &mut PieceSink<impl FnMut(Piece)>) {
    let mut offset = 0;
    while let Some(c) = text[offset..].chars().next() {
        let start = offset;
        match Class::get_simple(c) {
            Class::Letter => {
                offset =
                    find_run_end(text, start, Class::get_simple, |class| class == Class::Letter);
                sink.push_piece(start..offset, Role::Start);
            }
            Class::Unspaced | Class::Han => {
                offset = split_unspaced(text, start, Class::get_simple, sink)
            }
            _ => offset += c.len_utf8(),
        }
    }
}

#[inline]
fn split_standard(
    splitter: &compound::CompoundSplitter<'_>,
    sink: &mut PieceSink<impl FnMut(Piece)>,
) {
    let text = splitter.text;
    let mut offset = 0;
    while let Some(c) = text[offset..].chars().next() {
        let start = offset;
        offset += c.len_utf8();
        match Class::get_standard(c) {
            Class::Letter | Class::Digit => offset = splitter.split_compound(start, sink),
            Class::Unspaced | Class::Han | Class::Hangul => {
                offset = split_unspaced(text, start, Class::get_standard, sink);
            }
            Class::Superscript => {
                offset = find_run_end(text, start, Class::get_standard, |class| {
                    class == Class::Superscript
                });
                sink.push_piece(start..offset, Role::Start);
            }
            Class::RegionalIndicator => {
                if text[offset..]
                    .starts_with(|c| Class::get_standard(c) == Class::RegionalIndicator)
                {
                    offset += c.len_utf8();
                }
                sink.push_piece(start..offset, Role::Start);
            }
            Class::Emoji => sink.push_piece(start..offset, Role::Start),
            Class::Separator | Class::Mark | Class::Ignorable => {}
        }
    }
}

/// The end of the run from `start` of marks and of characters whose class `is_member` accepts.
/// Ignorable characters are included unless they are last.
#[inline]
fn find_run_end(
    text: &str,
    start: usize,
    get_class: impl Fn(char) -> Class,
    is_member: impl Fn(Class) -> bool,
) -> usize {
    let (mut chars, mut end) = (text[start..].char_indices(), start);
    while let Some((_, c)) = chars.next() {
        let class = get_class(c);
        if is_member(class) || class == Class::Mark {
            end = start + chars.offset();
        } else if class != Class::Ignorable {
            break;
        }
    }
    end
}

/// Emits the overlapping bigrams of the run of unspaced characters at `start`, and returns its end.
///
/// Each character, with its marks, has one position. A bigram has that of its second character.
#[inline]
fn split_unspaced(
    text: &str,
    start: usize,
    get_class: impl Fn(char) -> Class,
    sink: &mut PieceSink<impl FnMut(Piece)>,
) -> usize {
    let mut chars = text[start..].char_indices();
    let mut class = chars.next().map_or(Class::Separator, |(_, c)| get_class(c));
    let mut current = start..start + chars.offset();
    let mut previous_start = None;
    loop {
        let (offset, next_class) =
            chars.next().map_or((0, Class::Separator), |(offset, c)| (offset, get_class(c)));
        match next_class {
            Class::Mark => current.end = start + chars.offset(),
            Class::Ignorable => {}
            _ => {
                sink.advance_position();
                if let Some(bigram_start) = previous_start {
                    let role = if bigram_start == start { Role::Start } else { Role::Continuation };
                    sink.stack_piece(bigram_start..current.end, role);
                }
                let is_first = previous_start.is_none();
                if is_first && !next_class.is_unspaced() {
                    sink.stack_piece(current.clone(), Role::Start);
                } else if class == Class::Han || class == Class::Hangul && is_first {
                    sink.stack_piece(current.clone(), Role::Extra);
                }
                if !next_class.is_unspaced() {
                    return current.end;
                }
                previous_start = Some(current.start);
                (class, current) = (next_class, start + offset..start + chars.offset());
            }
        }
    }
}
