//! The flags that configure an analyzer.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tfidf_index::{Analyzer, Language, Tokenizer, parse_stop_words};
use tfidf_io::Encoding;

#[derive(Args)]
#[command(next_help_heading = "Analyzer")]
pub struct AnalyzerArgs {
    /// How text is split into words: standard, simple, code, whitespace or sklearn [default: standard]
    #[arg(long, value_name = "NAME")]
    analyzer: Option<Tokenizer>,
    /// Stem the words of this language, and drop a short list of its stop words
    #[arg(long, value_name = "L")]
    language: Option<Language>,
    /// Drop the words in this file instead of the language's; # and | start a comment
    #[arg(long, value_name = "FILE")]
    stop_words: Option<PathBuf>,
    /// Also index each run of up to N words as a term
    #[arg(long, value_name = "N", value_parser = parse_ngrams)]
    ngrams: Option<usize>,
    /// Index the character n-grams of each word instead of the word, as in 3 or 2-4
    #[arg(long, value_name = "N[-M]", value_parser = parse_char_grams)]
    char_grams: Option<(usize, usize)>,
}

impl AnalyzerArgs {
    /// Whether a flag selects the kind of terms. Stop words alone do not.
    pub fn selects_terms(&self) -> bool {
        self.analyzer.is_some()
            || self.language.is_some()
            || self.ngrams.is_some()
            || self.char_grams.is_some()
    }

    pub fn analyzer(&self, encoding: Option<Encoding>) -> Result<Analyzer> {
        let mut analyzer = Analyzer::new(self.analyzer.unwrap_or_default());
        if let Some(language) = self.language {
            analyzer = analyzer.with_language(language);
        }
        if let Some(file) = &self.stop_words {
            // `encoding` describes the corpus. The list is often UTF-8 even when the corpus is not.
            let text =
                tfidf_io::read_text(file, None).or_else(|_| tfidf_io::read_text(file, encoding))?;
            analyzer = analyzer.with_stop_words(parse_stop_words(&text));
        }
        if let Some((min, max)) = self.char_grams {
            analyzer = analyzer.with_char_grams(min, max)?;
        }
        Ok(analyzer.with_ngrams(self.ngrams.unwrap_or(1))?)
    }
}

fn parse_ngrams(word_count: &str) -> Result<usize> {
    Ok(Analyzer::default().with_ngrams(word_count.parse()?)?.ngrams())
}

fn parse_char_grams(lengths: &str) -> Result<(usize, usize)> {
    let (min, max) = lengths.split_once('-').unwrap_or((lengths, lengths));
    let (min, max) = (min.parse()?, max.parse()?);
    Analyzer::default().with_char_grams(min, max)?;
    Ok((min, max))
}
