//! The analysis options of scikit-learn's vectorizer.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use icu_normalizer::DecomposingNormalizer;
use icu_normalizer::properties::CanonicalCombiningClassMap;
use pyo3::prelude::*;

use super::pattern::TokenPattern;

/// The analysis steps that run in Rust: `tfidf_index._vectorizer._AnalyzerConfig`.
#[derive(FromPyObject)]
pub struct AnalyzerConfig {
    pub lowercase: bool,
    #[pyo3(from_py_with = parse_accents)]
    pub strip_accents: Accents,
    #[pyo3(from_py_with = parse_unit)]
    pub unit: Unit,
    /// Replaces the default pattern, for [`Unit::Word`].
    pub token_pattern: Option<Py<TokenPattern>>,
    pub stop_words: Vec<Py<PyAny>>,
    pub ngram_range: (usize, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Accents {
    Keep,
    Ascii,
    Unicode,
}

/// The elements of n-grams.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Word,
    Char,
    CharInWord,
    /// Words that Python has already split.
    Token,
}

fn parse_accents(name: &Bound<'_, PyAny>) -> PyResult<Accents> {
    Ok(match name.extract()? {
        Some("ascii") => Accents::Ascii,
        Some("unicode") => Accents::Unicode,
        _ => Accents::Keep,
    })
}

fn parse_unit(name: &Bound<'_, PyAny>) -> PyResult<Unit> {
    Ok(match name.extract()? {
        "word" => Unit::Word,
        "char" => Unit::Char,
        "char_wb" => Unit::CharInWord,
        _ => Unit::Token,
    })
}

impl AnalyzerConfig {
    pub fn has_ngrams(&self) -> bool {
        self.ngram_range.1 > 1
    }

    /// The n-gram sizes that a sequence of `length` units has.
    pub fn get_ngram_sizes(&self, length: usize) -> RangeInclusive<usize> {
        self.ngram_range.0..=self.ngram_range.1.min(length)
    }

    pub fn preprocess<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = if self.lowercase { text.to_lowercase().into() } else { Cow::from(text) };
        if self.strip_accents == Accents::Keep || text.is_ascii() {
            return text;
        }
        let is_retained = |&c: &char| match self.strip_accents {
            Accents::Ascii => c.is_ascii(),
            _ => CanonicalCombiningClassMap::new().get_u8(c) == 0,
        };
        DecomposingNormalizer::new_nfkd().normalize_iter(text.chars()).filter(is_retained).collect()
    }
}
