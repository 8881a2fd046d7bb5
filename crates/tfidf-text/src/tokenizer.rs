//! The choice of word segmentation rules.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::segment::Segmenter;
use crate::{Error, VERSION};

/// How a text is split into words, and how they are normalized.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tokenizer {
    /// [`Simple`](Self::Simple), extended for real text: compounds and numbers also give their
    /// joined form (`wi-fi`, `3.2.1`), names keep their signs (`C++`), possessives are dropped,
    /// emoji are words, and the spelling variants of each script are unified.
    #[default]
    Standard,
    /// Runs of letters, digits and marks, in NFKC, case-folded, without Latin and Greek accents.
    /// Scripts written without spaces give character bigrams, and Han gives unigrams too.
    Simple,
    /// [`Standard`](Self::Standard), with identifiers such as `getUserName` and `get_user_name`
    /// both split into subwords and kept whole.
    Code,
    /// Lower-cased runs of anything but white space.
    Whitespace,
    /// scikit-learn's default: `[\p{L}\p{N}_]{2,}` in the lower-cased text.
    Sklearn,
}

impl Tokenizer {
    /// Every tokenizer.
    pub const ALL: &[Self] =
        &[Self::Standard, Self::Simple, Self::Code, Self::Whitespace, Self::Sklearn];

    /// The name that [`FromStr`] reads and [`Display`](fmt::Display) writes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Simple => "simple",
            Self::Code => "code",
            Self::Whitespace => "whitespace",
            Self::Sklearn => "sklearn",
        }
    }

    /// Calls `visit` with the byte range of each word of `text`, before normalization.
    #[inline]
    pub fn for_each_word(self, text: &str, mut visit: impl FnMut(Range<usize>)) {
        Segmenter::new(self, VERSION, None).split_text(text, |piece| visit(piece.range));
    }
}

impl FromStr for Tokenizer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|known| known.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| Error::UnknownTokenizer(name.to_owned()))
    }
}

impl fmt::Display for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
