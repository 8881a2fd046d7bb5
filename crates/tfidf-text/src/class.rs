//! Character classes: the role of each character in word segmentation.
//!
//! All properties come from the pinned ICU data, never from the standard library, whose Unicode
//! version follows the compiler.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use icu_properties::props::{
    CanonicalCombiningClass, DefaultIgnorableCodePoint, EmojiModifier, EmojiPresentation,
    ExtendedPictographic, GeneralCategory, GeneralCategoryGroup, GraphemeExtend,
    HangulSyllableType, LineBreak, RegionalIndicator, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Ends a word.
    Separator,
    /// A letter or digit of a script that puts spaces between words.
    Letter,
    /// Part of the preceding character.
    Mark,
    /// Invisible, like a soft hyphen: neither ends a word nor appears in its term.
    Ignorable,
    /// A character of a script in which spaces do not delimit words.
    Unspaced,
    /// Unspaced, and often a word by itself.
    Han,
    // Only `Class::get_standard` returns the variants below.
    /// Unspaced, and often a word by itself at the start of a run, before a particle.
    Hangul,
    /// A decimal digit of any script.
    Digit,
    /// A superscript digit: an exponent or a footnote mark.
    Superscript,
    /// A pictograph, which is a word by itself.
    Emoji,
    /// One of the two characters of a flag emoji.
    RegionalIndicator,
}

/// For each character, 0 until its first lookup, then 1 + its simple class in the low four bits and
/// its standard class in the high four. Zeroed memory costs nothing at start-up, and there is no
/// lock that a fork could leave held.
static CACHE: [AtomicU8; char::MAX as usize + 1] = [const { AtomicU8::new(0) }; _];

impl Class {
    /// The class under the `simple` tokenizer, and under version 1 of `standard`.
    #[inline]
    pub fn get_simple(c: char) -> Self {
        Self::from_discriminant((Self::get_cache_entry(c) & 0xf) - 1)
    }

    /// The class under the `standard` and `code` tokenizers.
    #[inline]
    pub fn get_standard(c: char) -> Self {
        Self::from_discriminant(Self::get_cache_entry(c) >> 4)
    }

    #[inline]
    pub fn is_unspaced(self) -> bool {
        matches!(self, Self::Unspaced | Self::Han | Self::Hangul)
    }

    #[inline]
    pub fn is_alphanumeric(self) -> bool {
        matches!(self, Self::Letter | Self::Digit)
    }

    #[inline]
    fn from_discriminant(discriminant: u8) -> Self {
        match discriminant {
            1 => Self::Letter,
            2 => Self::Mark,
            3 => Self::Ignorable,
            4 => Self::Unspaced,
            5 => Self::Han,
            6 => Self::Hangul,
            7 => Self::Digit,
            8 => Self::Superscript,
            9 => Self::Emoji,
            10 => Self::RegionalIndicator,
            _ => Self::Separator,
        }
    }

    #[inline]
    fn get_cache_entry(c: char) -> u8 {
        match CACHE[c as usize].load(Relaxed) {
            0 => Self::fill_cache_entry(c),
            entry => entry,
        }
    }

    #[cold]
    fn fill_cache_entry(c: char) -> u8 {
        let simple = Self::derive_simple(c);
        let entry = (Self::derive_standard(c, simple) as u8) << 4 | (simple as u8 + 1);
        CACHE[c as usize].store(entry, Relaxed);
        entry
    }

    fn derive_simple(c: char) -> Self {
        match c {
            // An ASCII query incurs no page faults in the Unicode tables.
            _ if c.is_ascii_alphanumeric() => return Self::Letter,
            _ if c.is_ascii() => return Self::Separator,
            // The zero-width space, and an apostrophe that Unicode classifies as a letter.
            '\u{200B}' | '\u{2BC}' => return Self::Separator,
            // The Arabic tatweel only elongates a word.
            '\u{640}' => return Self::Ignorable,
            // The only vowel sign of an unspaced script that composes with its letter.
            '\u{102E}' => return Self::Mark,
            _ => {}
        }
        let script = get_script(c);
        let line_break = CodePointMapData::<LineBreak>::new().get(c);
        let jamo = CodePointMapData::<HangulSyllableType>::new().get(c);
        let combining = CodePointMapData::<CanonicalCombiningClass>::new().get(c);
        let is_tone_or_virama = !matches!(
            combining,
            CanonicalCombiningClass::NotReordered
                | CanonicalCombiningClass::CCC103
                | CanonicalCombiningClass::CCC118
        );
        let is_symbol = GeneralCategoryGroup::Symbol
            .union(GeneralCategoryGroup::Punctuation)
            .contains(get_category(c));

        if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) {
            Self::Ignorable
        } else if line_break == LineBreak::ComplexContext && !is_tone_or_virama && !is_symbol {
            // Thai and related scripts. Vowel signs count as characters, so that a word of one
            // syllable still produces a bigram.
            Self::Unspaced
        } else if GeneralCategoryGroup::Mark.contains(get_category(c))
            || CodePointSetData::new::<GraphemeExtend>().contains(c)
            || matches!(jamo, HangulSyllableType::VowelJamo | HangulSyllableType::TrailingJamo)
        {
            Self::Mark
        } else if script == Script::Han {
            // This includes the radicals: symbols that text from PDFs uses in place of ideographs.
            Self::Han
        } else if !is_letter_or_number(c) {
            Self::Separator
        } else if line_break == LineBreak::ConditionalJapaneseStarter
            || matches!(
                script,
                Script::Hiragana
                    | Script::Katakana
                    | Script::Hangul
                    | Script::Bopomofo
                    | Script::Yi
            )
        {
            Self::Unspaced
        } else {
            Self::Letter
        }
    }

    fn derive_standard(c: char, simple: Self) -> Self {
        // Pictographs before U+2600 are mostly typographic symbols, such as "©", "™" and "↔".
        let is_emoji = || {
            CodePointSetData::new::<EmojiPresentation>().contains(c)
                || c >= '\u{2600}' && CodePointSetData::new::<ExtendedPictographic>().contains(c)
        };
        match (c, simple) {
            ('0'..='9', _) => Self::Digit,
            _ if c.is_ascii() => simple,
            ('⁰' | '¹' | '²' | '³' | '⁴'..='⁹', _) => Self::Superscript,
            // The ʻokina, primes and half rings of transliterations; Hebrew geresh and gershayim.
            ('\u{2B9}'..='\u{2BB}' | '\u{2BD}'..='\u{2BF}' | '\u{A78B}' | '\u{A78C}', _) => {
                Self::Ignorable
            }
            ('\u{5F3}' | '\u{5F4}', _) => Self::Ignorable,
            (_, Self::Unspaced) if get_script(c) == Script::Hangul => Self::Hangul,
            (_, Self::Letter) if get_category(c) == GeneralCategory::DecimalNumber => Self::Digit,
            // Skin tones.
            _ if CodePointSetData::new::<EmojiModifier>().contains(c) => Self::Ignorable,
            _ if CodePointSetData::new::<RegionalIndicator>().contains(c) => {
                Self::RegionalIndicator
            }
            (_, Self::Separator) if is_emoji() => Self::Emoji,
            _ => simple,
        }
    }
}

/// Punctuation that links two parts of a compound, if there is no space on either side of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connector {
    /// Also an underscore or an ampersand.
    Hyphen,
    Apostrophe,
    Period,
    /// Links digits only.
    Comma,
    /// Links digits only.
    Colon,
    /// Links digits only.
    Slash,
    /// Links digits only: a narrow space, or the Arabic thousands separator.
    GroupSeparator,
}

impl Connector {
    /// The ASCII characters that are connectors.
    pub const ASCII: [u8; 8] = *b"-_&'.,:/";

    #[inline]
    pub fn from_char(c: char) -> Option<Self> {
        Some(match c {
            '-' | '_' | '&' | '‐' | '‑' | '‒' | '－' | '־' => Self::Hyphen,
            '\'' | '’' | '‘' | 'ʼ' | '´' | '＇' => Self::Apostrophe,
            '.' | '．' | '٫' => Self::Period,
            ',' => Self::Comma,
            ':' => Self::Colon,
            '/' | '⁄' => Self::Slash,
            '\u{2009}' | '\u{202F}' | '٬' => Self::GroupSeparator,
            _ => return None,
        })
    }
}

/// `[\p{L}\p{N}]`.
pub(crate) fn is_letter_or_number(c: char) -> bool {
    GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(get_category(c))
}

pub(crate) fn get_script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

pub(crate) fn get_category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

/// The ASCII digit with the value of `digit`. Unicode encodes digits in runs of ten, from zero.
pub(crate) fn to_ascii_digit(digit: char) -> char {
    let preceding = ('\0'..digit).rev();
    let offset = preceding.take_while(|&c| get_category(c) == GeneralCategory::DecimalNumber);
    char::from(b'0' + (offset.count() % 10) as u8)
}
