//! Errors in the choice of an analyzer. Analysis itself cannot fail.

use std::fmt::Display;

use crate::{Language, MAX_CHAR_GRAMS, MAX_NGRAMS, Tokenizer};

/// An invalid analyzer option or description.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is not that of a [`Tokenizer`].
    #[error("unknown analyzer {0:?}; choose one of {all}", all = join_names(Tokenizer::ALL))]
    UnknownTokenizer(String),
    /// The name is not that of a [`Language`].
    #[error(
        "no stemmer for the language {0:?}; name no language, or one of {all}",
        all = join_names(Language::ALL)
    )]
    UnknownLanguage(String),
    /// The n-gram length is zero or above [`MAX_NGRAMS`].
    #[error("n-grams of {0} words are not supported; choose from 1 to {MAX_NGRAMS}")]
    Ngrams(usize),
    /// The character n-gram lengths are not an ascending range within 1 to [`MAX_CHAR_GRAMS`].
    #[error(
        "character n-grams of min={min} to max={max} are not supported; choose 1 <= min <= max <= {MAX_CHAR_GRAMS}"
    )]
    CharGrams {
        /// The requested minimum length.
        min: usize,
        /// The requested maximum length.
        max: usize,
    },
    /// Both word n-grams and character n-grams were requested.
    #[error(
        "character n-grams cannot be combined with n-grams of {word_count} words; choose one kind"
    )]
    MixedNgrams {
        /// The requested length of the word n-grams.
        word_count: usize,
    },
    /// The description comes from a later release.
    #[error(
        "the text was analysed by analyzer version {found}, and this program supports versions 1 \
         to {supported}; rebuild the index, or use the release that built it"
    )]
    Version {
        /// The version in the description.
        found: u32,
        /// The latest version that this crate implements.
        supported: u32,
    },
    /// The text did not come from [`Analyzer::describe`](crate::Analyzer::describe).
    #[error("{0:?} does not describe an analyzer")]
    Description(String),
}

fn join_names(names: &[impl Display]) -> String {
    names.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
