//! Turns text into terms for tfidf-index.
//!
//! A [`Tokenizer`] finds the words of a text. An [`Analyzer`] converts each word to at most one
//! term, independently of its context: it folds case, drops stop words, stems and removes accents.
//! A [`Vocabulary`] gives the same terms as numbers, many times faster, by finding ASCII words with
//! vector instructions and analyzing each distinct word only once.
//!
//! ```
//! use tfidf_text::{Analyzer, Language, Vocabulary};
//!
//! let analyzer = Analyzer::default().with_language(Language::English);
//! assert_eq!(analyzer.terms("The cafés are closing"), ["cafe", "close"]);
//!
//! let mut vocabulary = Vocabulary::new(analyzer);
//! let mut numbers = Vec::new();
//! vocabulary.analyze("Cats chase a cat", &mut numbers);
//! assert_eq!(numbers, [0, 1, 0]);
//! assert_eq!(vocabulary.term(0), b"cat");
//! ```

mod analyzer;
mod class;
mod description;
mod error;
mod fold;
mod language;
mod ngrams;
mod prepare;
mod scan;
mod segment;
mod stop_words;
mod table;
mod token;
mod tokenizer;
mod trigrams;
mod vocabulary;

pub use analyzer::{Analyzer, MAX_CHAR_GRAMS, MAX_NGRAMS, MAX_TERM_BYTES, truncate_term};
pub use error::Error;
pub use fold::{compose_text, decompose_text};
pub use language::Language;
pub use ngrams::for_each_char_gram;
pub use stop_words::parse_stop_words;
pub use token::{Token, TokenKind, Word};
pub use tokenizer::Tokenizer;
pub use vocabulary::{Positions, Vocabulary};

/// The version of the analysis rules of a new [`Analyzer`]. It increases whenever some text would
/// give other terms, and the rules of every earlier version remain available.
const VERSION: u32 = 2;
