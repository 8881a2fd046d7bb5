//! Rewrites that precede word segmentation, for the few rules that depend on context beyond a word.
//!
//! Invariant: a prepared text has the byte offsets of the original, so ranges apply to both.

use std::borrow::Cow;

use crate::fold::lowercase;

const ESCAPE: char = '\x1b';

/// scikit-learn lower-cases before it splits, which affects two letters: "Σ" becomes "σ" or "ς" by
/// a context that extends past its word, and "İ" becomes "i" and a mark that ends the word.
pub(crate) fn prepare_sklearn(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !(text.contains("Σ") || text.contains("İ")) {
        return Cow::Borrowed(text);
    }
    let lower = lowercase(text);
    let mut lower = lower.chars();
    let mut prepared = String::with_capacity(text.len());
    while let Some((c, lowered)) = text[prepared.len()..].chars().next().zip(lower.next()) {
        match c {
            'Σ' => prepared.push(lowered),
            'İ' => {
                lower.next();
                prepared.push_str("i ");
            }
            _ => prepared.push(c),
        }
    }
    Cow::Owned(prepared)
}

/// Blanks terminal escape sequences, links Hebrew acronyms, and composes the vowel sara am.
pub(crate) fn prepare_standard(text: &str) -> Cow<'_, str> {
    // One vectorized pass clears nearly every text. 0xD7 leads Hebrew, and 0xE0 Thai and Lao.
    let may_change = memchr::memchr3(ESCAPE as u8, 0xD7, 0xE0, text.as_bytes()).is_some();
    let mut text = Cow::Borrowed(text);
    if may_change {
        if text.contains(ESCAPE) {
            text = blank_escape_sequences(&text).into();
        }
        if text.contains('"') {
            text = link_hebrew_acronyms(&text).into();
        }
        for script in [THAI, LAO] {
            if text.contains(script.nikhahit) {
                text = script.compose_sara_am(&text).into();
            }
        }
    }
    text
}

/// Replaces a quotation mark between Hebrew letters, which is how gershayim is typed, with an
/// apostrophe. That links a compound, whose joined form is the acronym.
fn link_hebrew_acronyms(text: &str) -> String {
    let is_hebrew = |c| matches!(c, 'א'..='ת');
    let mut parts = text.split('"');
    let mut linked = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let is_inner = linked.ends_with(is_hebrew) && part.starts_with(is_hebrew);
        linked.extend([if is_inner { "'" } else { "\"" }, part]);
    }
    linked
}

fn blank_escape_sequences(text: &str) -> String {
    let mut parts = text.split(ESCAPE);
    let mut blanked = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let rest = skip_escape_sequence(part);
        blanked.extend(std::iter::repeat_n(' ', 1 + part.len() - rest.len()));
        blanked.push_str(rest);
    }
    blanked
}

/// The text after the ECMA-48 sequence whose escape character precedes `text`.
fn skip_escape_sequence(text: &str) -> &str {
    let rest = match text.strip_prefix('[') {
        // A control sequence, such as a colour: parameters and intermediate bytes.
        Some(parameters) => parameters.trim_start_matches(|c| matches!(c, ' '..='?')),
        // A character set selection, as in the reset that `tput sgr0` prints.
        None if text.starts_with(['(', ')']) => &text[1..],
        None => return text,
    };
    rest.strip_prefix(|c| matches!(c, '0'..='~')).unwrap_or(rest)
}

/// The characters of a script in which sara am is also typed as nikhahit and sara aa.
struct SaraAm {
    nikhahit: &'static str,
    sara_aa: char,
    sara_am: char,
    tone_marks: [char; 4],
}

const THAI: SaraAm = SaraAm {
    nikhahit: "\u{E4D}",
    sara_aa: '\u{E32}',
    sara_am: '\u{E33}',
    tone_marks: ['\u{E48}', '\u{E49}', '\u{E4A}', '\u{E4B}'],
};

const LAO: SaraAm = SaraAm {
    nikhahit: "\u{ECD}",
    sara_aa: '\u{EB2}',
    sara_am: '\u{EB3}',
    tone_marks: ['\u{EC8}', '\u{EC9}', '\u{ECA}', '\u{ECB}'],
};

impl SaraAm {
    /// Replaces nikhahit, tone marks and sara aa with the tone marks and sara am. A word joiner,
    /// which is ignorable, preserves the length.
    fn compose_sara_am(&self, text: &str) -> String {
        let mut parts = text.split(self.nikhahit);
        let mut composed = String::from(parts.next().unwrap_or_default());
        for part in parts {
            let after_tones = part.trim_start_matches(self.tone_marks);
            if let Some(rest) = after_tones.strip_prefix(self.sara_aa) {
                composed.push_str(&part[..part.len() - after_tones.len()]);
                composed.extend(['\u{2060}', self.sara_am]);
                composed.push_str(rest);
            } else {
                composed.extend([self.nikhahit, part]);
            }
        }
        composed
    }
}
