//! The languages that have a stemmer, and their stop words.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use frostem::{Algorithm, Stemmer};

use crate::Error;

macro_rules! languages {
    ($($name:ident)*) => {
        /// A language with a [Snowball](https://snowballstem.org) stemmer.
        ///
        /// It parses from its English name or its ISO 639 code, in either case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Language {
            $(#[doc = concat!(stringify!($name), ".")] $name,)*
        }

        impl Language {
            /// Every language, by name.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            fn algorithm(self) -> Algorithm {
                match self {
                    $(Self::$name => Algorithm::$name,)*
                }
            }
        }
    };
}

languages! {
    Arabic Armenian Azerbaijani Basque Catalan Czech Danish Dutch English Esperanto Estonian Finnish
    French German Greek Hindi Hungarian Indonesian Irish Italian Lithuanian Nepali Norwegian Persian
    Polish Portuguese Romanian Russian Serbian Sesotho Spanish Swedish Tamil Turkish Ukrainian
    Yiddish
}

type Suffixes = &'static [(&'static str, &'static str)];

/// Lucene's list. Longer ones drop words that people search for.
const ENGLISH_STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these",
    "they", "this", "to", "was", "will", "with",
];

impl Language {
    /// The English name in lower case.
    pub fn name(self) -> &'static str {
        self.algorithm().name()
    }

    /// The words that an analyzer for this language drops. The list is empty where no short list
    /// of function words is available.
    pub fn stop_words(self) -> &'static [&'static str] {
        use stop_words::{Language as List, get};
        match self {
            Self::English => ENGLISH_STOP_WORDS,
            Self::Danish => get(List::Danish),
            Self::Dutch => get(List::Dutch),
            Self::Finnish => get(List::Finnish),
            Self::French => get(List::French),
            Self::German => get(List::German),
            Self::Hungarian => get(List::Hungarian),
            Self::Italian => get(List::Italian),
            Self::Norwegian => get(List::Norwegian),
            Self::Portuguese => get(List::Portuguese),
            Self::Russian => get(List::Russian),
            Self::Spanish => get(List::Spanish),
            Self::Swedish => get(List::Swedish),
            Self::Turkish => get(List::Turkish),
            _ => &[],
        }
    }

    /// The accented letters that are separate letters of the alphabet, and keep their accents.
    pub(crate) fn get_distinct_letters(self) -> &'static [char] {
        match self {
            Self::Danish | Self::Norwegian => &['å', 'æ', 'ø'],
            Self::Estonian => &['ä', 'õ', 'ö', 'ü'],
            Self::Finnish | Self::Swedish => &['å', 'ä', 'ö'],
            _ => &[],
        }
    }

    /// For a language that is often typed without diacritics, the suffixes that its stemmer only
    /// recognizes with them, as (unaccented, accented). The first match applies.
    ///
    /// Such a language is stemmed after diacritics are removed and the suffix is restored, so a
    /// word has the same stem however it is typed.
    pub(crate) fn get_accented_suffixes(self) -> Option<Suffixes> {
        Some(match self {
            Self::Arabic => &[("ه", "ة")],
            Self::Dutch | Self::German | Self::Greek => &[],
            Self::Catalan => &[("cio", "ció")],
            Self::French => &[
                ("ite", "ité"),
                ("ites", "ités"),
                ("ee", "ée"),
                ("ees", "ées"),
                ("iere", "ière"),
                ("ieres", "ières"),
                ("ierement", "ièrement"),
                ("erent", "èrent"),
            ],
            Self::Italian => {
                &[("ita", "ità"), ("era", "erà"), ("ira", "irà"), ("ero", "erò"), ("iro", "irò")]
            }
            Self::Portuguese => &[
                ("cao", "ção"),
                ("coes", "ção"),
                ("ao", "ão"),
                ("oes", "ão"),
                ("encia", "ência"),
                ("encias", "ências"),
                ("ancia", "ância"),
                ("ancias", "ância"),
                ("avel", "ável"),
                ("aveis", "ável"),
                ("ivel", "ível"),
                ("iveis", "ível"),
                ("avamos", "ávamos"),
                ("iamos", "íamos"),
            ],
            Self::Spanish => &[
                ("ncia", "ncia"),
                ("ncias", "ncias"),
                ("ia", "ía"),
                ("ias", "ías"),
                ("ian", "ían"),
                ("iamos", "íamos"),
                ("abamos", "ábamos"),
                ("io", "ió"),
                ("ios", "ió"),
            ],
            _ => return None,
        })
    }

    /// Stems a folded `word`. One that consists only of a suffix is unchanged.
    pub(crate) fn stem_word(self, word: &mut String) {
        if let Cow::Owned(stem) = Stemmer::new(self.algorithm()).stem(word)
            && !stem.is_empty()
        {
            *word = stem;
        }
    }
}

/// Replaces the first of `suffixes` that ends `word`.
pub(crate) fn restore_suffix(word: &mut String, suffixes: Suffixes) {
    if let Some((unaccented, accented)) = suffixes.iter().find(|(suffix, _)| word.ends_with(suffix))
    {
        word.replace_range(word.len() - unaccented.len().., accented);
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let algorithm = Algorithm::from_name(name.trim()).ok();
        let found = Self::ALL.iter().find(|known| Some(known.algorithm()) == algorithm);
        found.copied().ok_or_else(|| Error::UnknownLanguage(name.to_owned()))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
