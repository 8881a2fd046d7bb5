//! The analyzer: its options, and the function from a word to its term.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::class::Class;
use crate::fold::{fold_simple, fold_standard, lowercase, strip_accents, unify_arabic_letters};
use crate::language::restore_suffix;
use crate::segment::Segmenter;
use crate::stop_words::StopWords;
use crate::{Error, Language, Tokenizer, VERSION};

/// The maximum length of a term in bytes. A longer one is truncated.
pub const MAX_TERM_BYTES: usize = 1024;

/// The maximum number of words in a word n-gram.
pub const MAX_NGRAMS: usize = 8;

/// The maximum number of characters in a character n-gram.
pub const MAX_CHAR_GRAMS: usize = 16;

/// Truncates `term` at the last character boundary within [`MAX_TERM_BYTES`].
#[inline]
pub fn truncate_term(term: &str) -> &str {
    if term.len() <= MAX_TERM_BYTES {
        return term;
    }
    (0..=MAX_TERM_BYTES).rev().find_map(|end| term.get(..end)).unwrap_or_default()
}

/// Converts text to terms. Documents and queries must go through equal analyzers.
///
/// ```
/// use tfidf_text::Analyzer;
///
/// let analyzer = Analyzer::default().with_stop_words(["of"]).with_ngrams(2)?;
/// assert_eq!(analyzer.terms("Isle of Skye"), ["isle", "skye", "isle skye"]);
/// # Ok::<(), tfidf_text::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analyzer {
    pub(crate) version: u32,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) language: Option<Language>,
    pub(crate) stop_words: StopWords,
    pub(crate) ngrams: usize,
    pub(crate) char_grams: Option<(usize, usize)>,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::new(Tokenizer::default())
    }
}

impl Analyzer {
    /// An analyzer whose terms are the normalized words of `tokenizer`.
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self {
            version: VERSION,
            tokenizer,
            language: None,
            stop_words: StopWords::None,
            ngrams: 1,
            char_grams: None,
        }
    }

    /// Stems words, and drops the stop words of `language` unless a custom list is given.
    #[must_use]
    pub fn with_language(mut self, language: Language) -> Self {
        self.language = Some(language);
        if !matches!(self.stop_words, StopWords::Custom(_)) {
            let words = language.stop_words().iter().map(|&word| {
                let mut folded = String::new();
                // The Hungarian list was decoded as Latin-1, not as Latin-2.
                if language == Language::Hungarian && self.version > 1 {
                    self.fold_word(&word.replace('õ', "ő").replace('û', "ű"), &mut folded);
                } else {
                    self.fold_word(word, &mut folded);
                }
                folded
            });
            self.stop_words = StopWords::BuiltIn(Arc::new(words.collect()));
        }
        self
    }

    /// Drops `words` instead of the language's stop words. They are split and normalized like any
    /// text, and are matched before stemming.
    #[must_use]
    pub fn with_stop_words(mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // The list does not depend on the language, so the order of the two calls is irrelevant.
        let plain = Self { version: self.version, ..Self::new(self.tokenizer) };
        let segmenter = plain.get_segmenter();
        let mut stop_words = BTreeSet::new();
        for entry in words {
            let entry = segmenter.prepare_text(entry.as_ref().trim());
            let mut pieces = Vec::new();
            segmenter.split_text(&entry, |piece| pieces.push(&entry[piece.range]));
            // A CJK bigram stands for itself, not for its characters as well.
            if pieces.contains(&&*entry)
                && entry.starts_with(|c| Class::get_simple(c).is_unspaced())
            {
                pieces = vec![&entry];
            }
            stop_words.extend(pieces.iter().map(|piece| plain.normalize_stop_word(piece)));
        }
        stop_words.remove("");
        self.stop_words = StopWords::Custom(Arc::new(stop_words));
        self
    }

    /// Adds a term for every run of up to `n` words, joined by spaces, after stop words are dropped.
    pub fn with_ngrams(mut self, n: usize) -> Result<Self, Error> {
        if !(1..=MAX_NGRAMS).contains(&n) {
            return Err(Error::Ngrams(n));
        }
        self.ngrams = n;
        self.check_ngram_kinds()
    }

    /// Replaces each word with its character n-grams, for n in `min..=max`.
    ///
    /// ```
    /// let analyzer = tfidf_text::Analyzer::default().with_char_grams(3, 3)?;
    /// assert_eq!(analyzer.terms("X-ray"), [" xr", "xra", "ray", "ay "]);
    /// # Ok::<(), tfidf_text::Error>(())
    /// ```
    pub fn with_char_grams(mut self, min: usize, max: usize) -> Result<Self, Error> {
        if min == 0 || min > max || max > MAX_CHAR_GRAMS {
            return Err(Error::CharGrams { min, max });
        }
        self.char_grams = Some((min, max));
        self.check_ngram_kinds()
    }

    fn check_ngram_kinds(self) -> Result<Self, Error> {
        match self.char_grams {
            Some(_) if self.ngrams > 1 => Err(Error::MixedNgrams { word_count: self.ngrams }),
            _ => Ok(self),
        }
    }

    /// The version of the analysis rules. An index keeps the version that built it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// How text is split into words.
    pub fn tokenizer(&self) -> Tokenizer {
        self.tokenizer
    }

    /// The language whose stemmer is used.
    pub fn language(&self) -> Option<Language> {
        self.language
    }

    /// The words that are dropped, folded and sorted.
    pub fn stop_words(&self) -> impl Iterator<Item = &str> {
        let words = match &self.stop_words {
            StopWords::None => None,
            StopWords::BuiltIn(words) | StopWords::Custom(words) => Some(words.iter()),
        };
        words.into_iter().flatten().map(String::as_str)
    }

    /// The maximum number of words in a term.
    pub fn ngrams(&self) -> usize {
        self.ngrams
    }

    /// The minimum and maximum length of the character n-grams, if the terms are such n-grams.
    pub fn char_grams(&self) -> Option<(usize, usize)> {
        self.char_grams
    }

    /// Normalizes one `word` as for its term, but neither stems it nor drops it as a stop word.
    pub fn normalize_word(&self, word: &str) -> String {
        let mut normalized = String::new();
        self.fold_word(&self.get_segmenter().prepare_text(word), &mut normalized);
        self.strip_diacritics(&mut normalized);
        normalized.truncate(truncate_term(&normalized).len());
        normalized
    }

    pub(crate) fn get_segmenter(&self) -> Segmenter {
        Segmenter::new(self.tokenizer, self.version, self.language)
    }

    /// The segmenter whose pieces go to [`compute_term`](Self::compute_term). The character n-grams
    /// of "PS-LX350H" are those of "pslx350h", so their words extend to white space.
    pub(crate) fn get_word_segmenter(&self) -> Segmenter {
        match self.get_segmenter() {
            Segmenter::Standard { .. } if self.char_grams.is_some() => Segmenter::Whitespace,
            segmenter => segmenter,
        }
    }

    /// The term of one piece, not yet truncated, unless it is dropped. It is built in `term`.
    #[inline]
    pub(crate) fn compute_term<'a>(&self, word: &str, term: &'a mut String) -> Option<&'a str> {
        self.fold_word(word, term);
        // The English stemmer treats "é" as a consonant, and would separate "résumé" from "resume".
        if self.language == Some(Language::English) {
            self.strip_diacritics(term);
        }
        let is_stop_word = match &self.stop_words {
            StopWords::None => false,
            StopWords::BuiltIn(words) => words.contains(term),
            StopWords::Custom(words) if term.is_ascii() => words.contains(term),
            StopWords::Custom(words) => words.contains(&self.normalize_stop_word(word)),
        };
        if is_stop_word || term.is_empty() {
            return None;
        }
        if let Some(language) = self.language {
            // Some stemmers take quadratic time.
            term.truncate(truncate_term(term).len());
            if self.normalizes_by_language()
                && let Some(suffixes) = language.get_accented_suffixes()
            {
                self.strip_diacritics(term);
                restore_suffix(term, suffixes);
            }
            language.stem_word(term);
        }
        self.strip_diacritics(term);
        (!term.is_empty()).then_some(term)
    }

    /// Whether every plain run of ASCII is its own term, once lower-cased and truncated.
    pub(crate) fn keeps_ascii_words(&self) -> bool {
        self.stop_words == StopWords::None && self.char_grams.is_none()
    }

    /// Whether "I" is the capital of the dotless "ı".
    pub(crate) fn has_dotless_i(&self) -> bool {
        self.normalizes_by_language()
            && matches!(self.language, Some(Language::Azerbaijani | Language::Turkish))
    }

    /// Whether normalization follows the orthography of the language.
    fn normalizes_by_language(&self) -> bool {
        self.version > 1 && !matches!(self.tokenizer, Tokenizer::Whitespace | Tokenizer::Sklearn)
    }

    /// The form in which a custom list stores and matches `word`, under any language.
    fn normalize_stop_word(&self, word: &str) -> String {
        let plain = Self { version: self.version, ..Self::new(self.tokenizer) };
        let mut normalized = String::new();
        plain.fold_word(word, &mut normalized);
        plain.strip_diacritics(&mut normalized);
        normalized
    }

    /// Replaces `folded` with `word` in the form that the stemmers read.
    #[inline]
    fn fold_word(&self, word: &str, folded: &mut String) {
        let dotless = (self.has_dotless_i() && word.contains('I'))
            .then(|| word.replace("I\u{307}", "i").replace('I', "ı"));
        let word = dotless.as_deref().unwrap_or(word);
        folded.clear();
        match self.get_segmenter() {
            Segmenter::Standard { language, .. } => fold_standard(word, language, folded),
            _ if word.is_ascii() => {
                folded.push_str(word);
                folded.make_ascii_lowercase();
            }
            Segmenter::Simple => *folded = fold_simple(word),
            Segmenter::Whitespace | Segmenter::Sklearn => *folded = lowercase(word),
        }
    }

    #[inline]
    fn strip_diacritics(&self, word: &mut String) {
        let segmenter = self.get_segmenter();
        if word.is_ascii() || matches!(segmenter, Segmenter::Whitespace | Segmenter::Sklearn) {
            return;
        }
        let language = self.language.filter(|_| self.normalizes_by_language());
        strip_accents(word, language.map_or(&[], Language::get_distinct_letters));
        if segmenter != Segmenter::Simple {
            unify_arabic_letters(word);
        }
    }
}
