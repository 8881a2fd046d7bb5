//! Compounds: runs of letters and digits that punctuation links, as in "wi-fi" and "3.2.1".
//!
//! Each part is a piece with its own position, so a compound matches its parts written apart. The
//! joined form is stacked on the last part where writers are likely to omit the punctuation, and
//! where the parts alone lose the meaning. This follows Lucene's `WordDelimiterGraphFilter`.

use std::ops::Range;

use icu_properties::props::GeneralCategory;

use super::{Piece, PieceSink, Role, find_run_end};
use crate::Language;
use crate::class::{Class, Connector, get_category};

/// A part of at most this many characters is short: it has little meaning by itself.
const MAX_SHORT_PART_CHARS: usize = 2;

/// A compound whose parts all have at most this many characters is joined: "LCS-CSL", "run-time".
const MAX_CODE_PART_CHARS: usize = 4;

/// A longer compound is a path, a URL or a phrase, and gets no joined form.
const MAX_JOINED_CHARS: usize = 40;

/// Hyphenated digits are joined from this count on: "555-1234", but not the range "10-20".
const MIN_JOINED_DIGITS: usize = 5;

/// English suffixes after an apostrophe that are separate function words, and are dropped.
const CLITICS: [&str; 6] = ["s", "d", "m", "ll", "re", "ve"];

/// Whether `byte` is ASCII punctuation that can be part of a piece.
pub(super) fn is_ascii_word_punctuation(byte: u8) -> bool {
    Connector::ASCII.contains(&byte) || matches!(byte, b'+' | b'#')
}

/// How a part is linked to the next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// By the punctuation of a number: a decimal point, a digit group separator.
    Numeric,
    /// By other punctuation.
    Textual,
}

pub(super) struct CompoundSplitter<'a> {
    pub text: &'a str,
    pub splits_identifiers: bool,
    pub language: Option<Language>,
}

impl CompoundSplitter<'_> {
    /// Emits the pieces of the compound at `start`, which may have one part, and returns its end.
    #[inline]
    pub fn split_compound(&self, start: usize, sink: &mut PieceSink<impl FnMut(Piece)>) -> usize {
        let mut part = self.scan_part(start);
        let mut number_start = None;
        let (mut min_part_chars, mut max_part_chars) = (usize::MAX, 0);
        loop {
            let next = self.find_next_part(&part);
            let role = if part.start == start { Role::Start } else { Role::Continuation };
            let is_only_part = role == Role::Start && next.is_none();
            if is_only_part {
                return self.emit_single_part(part, sink);
            }
            sink.advance_position();
            let digits =
                part.start..part.end - self.text[part.clone()].trim_start_matches(is_digit).len();
            let continues_number = matches!(next, Some((Link::Numeric, _)));
            // A number ends in this part unless the part is all digits, and links to more digits.
            let number = number_start
                .take_if(|_| digits != part || !continues_number)
                .map(|start| start..digits.end);
            if next.is_none() && number == Some(start..part.end) {
                sink.stack_piece(part.clone(), role);
                sink.stack_piece(start..part.end, Role::Exact);
                return part.end;
            }
            if let Some(number) = number {
                sink.stack_piece(number, Role::Extra);
            }
            self.emit_part(part.clone(), role, Role::Extra, sink);
            let char_count = self.count_chars(&part);
            (min_part_chars, max_part_chars) =
                (min_part_chars.min(char_count), max_part_chars.max(char_count));

            let Some((link, next_part)) = next else { break };
            if link == Link::Numeric {
                number_start.get_or_insert_with(|| {
                    part.start + self.text[part].trim_end_matches(is_digit).len()
                });
            }
            part = next_part;
        }
        let has_short_parts =
            min_part_chars <= MAX_SHORT_PART_CHARS || max_part_chars <= MAX_CODE_PART_CHARS;
        if self.is_joined(&self.text[start..part.end], has_short_parts) {
            sink.stack_piece(start..part.end, Role::Alternative);
        }
        self.skip_clitic(part.end)
    }

    /// Emits a word of one part, and its form with a sign or a leading period: "C++", ".NET".
    #[inline]
    fn emit_single_part(
        &self,
        part: Range<usize>,
        sink: &mut PieceSink<impl FnMut(Piece)>,
    ) -> usize {
        let signed = part.start..part.end + self.get_sign_len(&part);
        sink.advance_position();
        if signed != part && self.text[part.clone()].chars().nth(1).is_none() {
            sink.stack_piece(signed.clone(), Role::Start);
            return signed.end;
        }
        self.emit_part(part.clone(), Role::Start, Role::Alternative, sink);
        if signed != part {
            sink.stack_piece(signed.clone(), Role::Exact);
            return signed.end;
        }
        if self.has_leading_period(part.start) {
            sink.stack_piece(part.start - 1..part.end, Role::Extra);
        }
        self.skip_clitic(part.end)
    }

    /// Emits `part` at the current position. An identifier is emitted as its subwords, from the
    /// current position on, and then whole in `identifier_role`.
    #[inline]
    fn emit_part(
        &self,
        part: Range<usize>,
        mut role: Role,
        identifier_role: Role,
        sink: &mut PieceSink<impl FnMut(Piece)>,
    ) {
        let mut start = part.start;
        while self.splits_identifiers
            && let Some(boundary) = find_subword_boundary(&self.text[start..part.end])
        {
            sink.stack_piece(start..start + boundary.start, role);
            sink.advance_position();
            (start, role) = (start + boundary.end, Role::Continuation);
        }
        sink.stack_piece(start..part.end, role);
        if start != part.start {
            sink.stack_piece(part, identifier_role);
        }
    }

    /// The part at `start`: letters, digits, and the punctuation that never splits a part.
    #[inline]
    fn scan_part(&self, start: usize) -> Range<usize> {
        let mut end = start;
        loop {
            end += self.text[end..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            if self
                .text
                .as_bytes()
                .get(end)
                .is_none_or(|&byte| byte.is_ascii() && !matches!(byte, b'\'' | b'_'))
            {
                return start..end;
            }
            end = find_run_end(self.text, end, Class::get_standard, Class::is_alphanumeric);
            let mut rest = self.text[end..].chars();
            let Some(c) = rest.next() else { return start..end };
            // After a short part, a superscript is an exponent ("km²"), not a footnote mark.
            let is_exponent = Class::get_standard(c) == Class::Superscript
                && self.is_short(&(start..end))
                && !self.text[start..end].ends_with(is_digit);
            let is_inner_apostrophe = || {
                let is_negation = self.text[..end].ends_with(['n', 'N'])
                    && self.get_suffix(end).is_some_and(|suffix| suffix.eq_ignore_ascii_case("t"));
                is_negation || self.language == Some(Language::Ukrainian)
            };
            let is_inner = rest.next().is_some_and(is_alphanumeric)
                && match Connector::from_char(c) {
                    Some(Connector::Apostrophe) => is_inner_apostrophe(),
                    _ => c == '_' && self.splits_identifiers,
                };
            if !is_exponent && !is_inner {
                return start..end;
            }
            end += c.len_utf8();
        }
    }

    /// The part that a connector links to `part`.
    #[inline]
    fn find_next_part(&self, part: &Range<usize>) -> Option<(Link, Range<usize>)> {
        let c = self.text[part.end..].chars().next()?;
        let connector = Connector::from_char(c)?;
        let next_start = part.end + c.len_utf8();
        let first = self.text[next_start..].chars().next().filter(|&c| is_alphanumeric(c))?;
        let next = self.scan_part(next_start);
        let is_between_digits = is_digit(first) && self.text[part.clone()].ends_with(is_digit);
        let is_linked = match connector {
            Connector::Hyphen => true,
            _ if is_between_digits => return Some((Link::Numeric, next)),
            // These languages elide an article or a preposition: "l'avion" is two words.
            Connector::Apostrophe => {
                !matches!(
                    self.language,
                    Some(Language::Catalan | Language::French | Language::Italian)
                ) && self.skip_clitic(part.end) == part.end
            }
            Connector::Period => self.is_short(part) || self.is_short(&next),
            _ => false,
        };
        is_linked.then_some((Link::Textual, next))
    }

    /// Whether `compound` gets a joined form.
    fn is_joined(&self, compound: &str, has_short_parts: bool) -> bool {
        let (mut digit_count, mut has_letter) = (0, false);
        for class in compound.chars().map(Class::get_standard) {
            digit_count += usize::from(class == Class::Digit);
            has_letter |= class == Class::Letter;
        }
        let is_code = if has_letter {
            digit_count > 0 || has_short_parts
        } else {
            digit_count >= MIN_JOINED_DIGITS
        };
        is_code && compound.chars().nth(MAX_JOINED_CHARS).is_none()
    }

    /// The run of letters and digits after an apostrophe at `offset`.
    fn get_suffix(&self, offset: usize) -> Option<&str> {
        let rest = self.text[offset..].strip_prefix(is_apostrophe)?;
        Some(&rest[..find_run_end(rest, 0, Class::get_standard, Class::is_alphanumeric)])
    }

    /// The end of the possessive or contracted suffix at `offset`, or `offset` if there is none.
    /// Turkish writes all case suffixes of a name after an apostrophe.
    #[inline]
    fn skip_clitic(&self, offset: usize) -> usize {
        let is_clitic = |suffix: &&str| match self.language {
            Some(Language::Turkish) => {
                suffix.starts_with(|c| Class::get_standard(c) == Class::Letter)
            }
            _ => CLITICS.iter().any(|clitic| clitic.eq_ignore_ascii_case(suffix)),
        };
        let Some(suffix) = self.get_suffix(offset).filter(is_clitic) else { return offset };
        offset + self.text[offset..].chars().next().map_or(0, char::len_utf8) + suffix.len()
    }

    /// The length of the sign that ends a name, as in "C++", "F#" and "CD4+", but not in "a+b".
    #[inline]
    fn get_sign_len(&self, part: &Range<usize>) -> usize {
        let is_number = || self.text[part.clone()].chars().all(is_digit);
        match &self.text.as_bytes()[part.end..] {
            // A version may follow: "C++17".
            [b'+', b'+', ..] if !is_number() => 2,
            [b'+' | b'#', ..]
                if !is_number() && !self.text[part.end + 1..].starts_with(is_alphanumeric) =>
            {
                1
            }
            _ => 0,
        }
    }

    /// Whether the part at `start` begins with a letter, after a period that follows no word.
    #[inline]
    fn has_leading_period(&self, start: usize) -> bool {
        let is_opening = |byte: u8| {
            byte.is_ascii() && !byte.is_ascii_alphanumeric() && !is_ascii_word_punctuation(byte)
        };
        let Some(before) = self.text[..start].strip_suffix('.') else { return false };
        before.bytes().next_back().is_none_or(is_opening)
            && !self.text[start..].starts_with(is_digit)
    }

    fn is_short(&self, part: &Range<usize>) -> bool {
        self.count_chars(part) <= MAX_SHORT_PART_CHARS
    }

    /// The number of characters in `part`, without its marks.
    #[inline]
    fn count_chars(&self, part: &Range<usize>) -> usize {
        let part = &self.text[part.clone()];
        if part.is_ascii() {
            return part.len();
        }
        part.chars().filter(|&c| Class::get_standard(c) != Class::Mark).count()
    }
}

/// The first underscore of `identifier`, or the empty range at its first change of case. The
/// boundaries of "parseHTTPResponse" are before "H" and "R". "URLs" has none.
fn find_subword_boundary(identifier: &str) -> Option<Range<usize>> {
    let is_upper = |c| get_category(c) == GeneralCategory::UppercaseLetter;
    let is_lower = |c| get_category(c) == GeneralCategory::LowercaseLetter;
    let mut pairs = identifier.chars().zip(identifier.char_indices().skip(1));
    pairs.find_map(|(previous, (offset, c))| {
        let mut following = identifier[offset + c.len_utf8()..].chars();
        let mut starts_capitalized_word = || match following.next() {
            Some('s') => following.next().is_some_and(is_lower),
            next => next.is_some_and(is_lower),
        };
        if c == '_' {
            return Some(offset..offset + 1);
        }
        (is_upper(c) && (is_lower(previous) || starts_capitalized_word())).then_some(offset..offset)
    })
}

#[inline]
fn is_digit(c: char) -> bool {
    Class::get_standard(c) == Class::Digit
}

#[inline]
fn is_alphanumeric(c: char) -> bool {
    Class::get_standard(c).is_alphanumeric()
}

#[inline]
fn is_apostrophe(c: char) -> bool {
    Connector::from_char(c) == Some(Connector::Apostrophe)
}
