//! Normalization: maps the spellings of a word to one.
//!
//! Folding precedes stemming, and keeps the accents that stemmers read. [`strip_accents`] follows.

use std::borrow::Cow;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::props::Script;

use crate::Language;
use crate::class::{Class, Connector, get_script, to_ascii_digit};

/// The zero-width non-joiner, which Persian writes between a stem and its affixes.
const HALF_SPACE: char = '\u{200C}';

/// Unicode's normalization form C, in which most systems save accented letters.
pub fn compose_text(text: &str) -> Cow<'_, str> {
    ComposingNormalizer::new_nfc().normalize(text)
}

/// Unicode's normalization form D, in which macOS may save them.
pub fn decompose_text(text: &str) -> Cow<'_, str> {
    DecomposingNormalizer::new_nfd().normalize(text)
}

/// Unicode's default lower-casing, as in Python's `str.lower`.
pub(crate) fn lowercase(text: &str) -> String {
    CaseMapper::new()
        .lowercase_to_string(text, &icu_locale_core::LanguageIdentifier::UNKNOWN)
        .into_owned()
}

/// NFKC and case folding, for the `simple` tokenizer and version 1 of `standard`.
pub(crate) fn fold_simple(word: &str) -> String {
    let mut visible = ComposingNormalizer::new_nfkc().normalize(word).into_owned();
    // NFKC introduces punctuation: "⑴" is "(1)". The slash stays, because "½" is not "12".
    visible.retain(|c| {
        c == '⁄' || !matches!(Class::get_simple(c), Class::Ignorable | Class::Separator)
    });
    fold_case(&visible)
}

/// Appends `word` to `folded` as the `standard` and `code` tokenizers fold it: NFKC and case
/// folding, one form of each digit and kana, no optional marks, and only significant punctuation.
pub(crate) fn fold_standard(word: &str, language: Option<Language>, folded: &mut String) {
    if word.is_ascii() {
        append_significant(word, language, folded);
        return folded.make_ascii_lowercase();
    }
    // NFKC would split this apostrophe into a space and a mark.
    let word = word.replace('´', "'");
    append_significant(&ComposingNormalizer::new_nfkc().normalize(&word), language, folded);
    *folded = fold_case(folded);
    if folded.contains(['ё', 'ѐ', 'ѝ']) {
        *folded = folded.replace(['ё', 'ѐ'], "е").replace('ѝ', "и");
    }
}

fn fold_case(word: &str) -> String {
    let folded = CaseMapper::new().fold_string(word);
    // "İ" folds to an "i" with a second dot, which no stemmer accepts.
    ComposingNormalizer::new_nfkc().normalize(&folded).replace("i\u{307}", "i")
}

fn append_significant(word: &str, language: Option<Language>, folded: &mut String) {
    let mut chars = word.chars();
    while let Some(c) = chars.next() {
        let previous = || folded.chars().next_back();
        let replacement = match Class::get_standard(c) {
            Class::Separator => fold_punctuation(c, folded, chars.as_str()),
            Class::Ignorable => {
                Some(c).filter(|_| c == HALF_SPACE && language == Some(Language::Persian))
            }
            Class::Mark if previous().is_some_and(has_optional_marks) => None,
            Class::Digit if !c.is_ascii() => Some(to_ascii_digit(c)),
            // Katakana becomes hiragana.
            _ if matches!(c, 'ァ'..='ヶ' | 'ヽ' | 'ヾ') => char::from_u32(u32::from(c) - 0x60),
            _ => Some(c),
        };
        folded.extend(replacement);
    }
}

/// Whether the marks on `letter` are vowel points or stress marks, which most writers omit.
fn has_optional_marks(letter: char) -> bool {
    matches!(
        get_script(letter),
        Script::Arabic | Script::Cyrillic | Script::Hebrew | Script::Syriac
    )
}

/// The replacement for the punctuation `c` in a word, if it is significant there: "3.2", "c++" and
/// ".net" keep theirs, but "1,000", "u.s" and "x-ray" do not.
fn fold_punctuation(c: char, before: &str, after: &str) -> Option<char> {
    let is_digit = |c| Class::get_standard(c) == Class::Digit;
    let is_in_number = before.ends_with(is_digit) && after.starts_with(is_digit);
    let is_digit_group = || {
        let rest = after.trim_start_matches(is_digit);
        let digit_count = after[..after.len() - rest.len()].chars().count();
        // Indian numbering has groups of two before the last group of three.
        digit_count == 3 || digit_count == 2 && rest.starts_with(',')
    };
    match Connector::from_char(c) {
        Some(Connector::Period)
            if is_in_number
                || before.is_empty()
                    && c == '.'
                    && after.starts_with(|c| Class::get_standard(c) == Class::Letter) =>
        {
            Some('.')
        }
        Some(Connector::Comma) if is_in_number && !is_digit_group() => Some(','),
        Some(Connector::Colon) if is_in_number => Some(':'),
        Some(Connector::Slash) if is_in_number => Some('/'),
        None if matches!(c, '+' | '#') && !before.is_empty() => Some(c),
        _ => None,
    }
}

/// Removes the accents of the Latin and Greek letters of a folded `word`, except from
/// `kept_letters`. In other scripts a mark is a vowel or forms another letter, and stays.
pub(crate) fn strip_accents(word: &mut String, kept_letters: &[char]) {
    let is_latin_or_greek = |c| matches!(get_script(c), Script::Latin | Script::Greek);
    let is_mark = |c| Class::get_simple(c) == Class::Mark;
    if !word.chars().any(|c| !c.is_ascii() && (is_latin_or_greek(c) || is_mark(c))) {
        return;
    }
    let mut stripped = String::with_capacity(word.len());
    let mut keeps_marks = true;
    for part in word.split_inclusive(kept_letters) {
        let (accented, kept) = part.split_at(part.trim_end_matches(kept_letters).len());
        for c in DecomposingNormalizer::new_nfd().normalize_iter(accented.chars()) {
            if !is_mark(c) {
                keeps_marks = !c.is_ascii() && !is_latin_or_greek(c);
            } else if !keeps_marks {
                continue;
            }
            match transliterate_letter(c) {
                Some(letters) => stripped.push_str(letters),
                None => stripped.push(c),
            }
        }
        stripped.push_str(kept);
    }
    *word = compose_text(&stripped).into_owned();
}

/// The ASCII spelling of the common Latin letters that Unicode does not decompose.
fn transliterate_letter(c: char) -> Option<&'static str> {
    Some(match c {
        'æ' => "ae",
        'đ' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ł' => "l",
        'ø' => "o",
        'œ' => "oe",
        _ => return None,
    })
}

/// Maps the Arabic-script letters that writers and keyboard layouts interchange to one form each.
pub(crate) fn unify_arabic_letters(word: &mut String) {
    let unify_letter = |c| match c {
        'آ' | 'أ' | 'إ' | 'ٱ' => Some('ا'),
        'ؤ' => Some('و'),
        'ئ' | 'ى' | 'ی' => Some('ي'),
        'ة' | 'ۀ' | 'ہ' | 'ۂ' | 'ۃ' => Some('ه'),
        'ک' | 'ڪ' => Some('ك'),
        HALF_SPACE => None,
        _ => Some(c),
    };
    if word.chars().any(|c| unify_letter(c) != Some(c)) {
        *word = word.chars().filter_map(unify_letter).collect();
    }
}
