//! The features of one document, as scikit-learn defines them: lower-case, strip accents, split,
//! drop stop words, join n-grams.

use tfidf_index::{Analyzer, MAX_TERM_BYTES, Tokenizer, Vocabulary, for_each_char_gram};

use super::config::{Accents, AnalyzerConfig, Unit};
use super::documents::Document;

/// Converts documents to term numbers. Each thread has its own.
pub struct Extractor<'a> {
    config: &'a AnalyzerConfig,
    /// The stop words have the lowest numbers, so that one comparison identifies them.
    pub vocabulary: Vocabulary,
    stop_word_count: u32,
    words: Vec<u32>,
    features: Vec<u32>,
    joined: Vec<u8>,
    /// The offset of each unit in `joined`, followed by its length.
    starts: Vec<usize>,
}

impl<'a> Extractor<'a> {
    pub fn new(config: &'a AnalyzerConfig, stop_words: &[Vec<u8>]) -> Self {
        let mut vocabulary = Vocabulary::new(Analyzer::new(Tokenizer::Sklearn));
        for word in stop_words {
            vocabulary.intern(word);
        }
        let stop_word_count = vocabulary.len() as u32;
        let (words, features, joined, starts) = Default::default();
        Self { config, vocabulary, stop_word_count, words, features, joined, starts }
    }

    /// The term number of each feature of the last extracted document, with repeats.
    pub fn features(&self) -> &[u32] {
        &self.features
    }

    pub fn extract(&mut self, document: &Document) {
        self.features.clear();
        self.words.clear();
        match (document, self.config.unit) {
            (Document::Tokens(bytes, offsets), _) => {
                let tokens = offsets.windows(2).map(|bounds| &bytes[bounds[0]..bounds[1]]);
                self.words.extend(tokens.map(|token| self.vocabulary.intern(token)));
                self.add_word_ngrams();
            }
            (Document::Text(text), Unit::Word | Unit::Token) => {
                self.split_words(text);
                self.add_word_ngrams();
            }
            (Document::Text(text), Unit::Char) => {
                self.add_char_ngrams(collapse_whitespace(&self.config.preprocess(text)));
            }
            (Document::Text(text), Unit::CharInWord) => {
                let Self { config, vocabulary, features, .. } = self;
                let ((min, max), mut padded) = (config.ngram_range, String::new());
                for word in config.preprocess(text).split(is_space).filter(|word| !word.is_empty())
                {
                    for_each_char_gram(word, min, max, &mut padded, |gram| {
                        features.push(vocabulary.intern(gram.as_bytes()));
                    });
                }
            }
        }
    }

    fn split_words(&mut self, text: &str) {
        let Self { config, vocabulary, words, .. } = self;
        if let Some(pattern) = &config.token_pattern {
            let text = config.preprocess(text);
            return pattern.get().for_each_token(&text, |word| words.push(vocabulary.intern(word)));
        }
        let keeps_accents = config.strip_accents == Accents::Keep || text.is_ascii();
        if config.lowercase && keeps_accents && !may_have_long_word(text) {
            vocabulary.analyze(text, words);
            return;
        }
        let text = config.preprocess(text);
        Tokenizer::Sklearn
            .for_each_word(&text, |word| words.push(vocabulary.intern(text[word].as_bytes())));
    }

    fn add_word_ngrams(&mut self) {
        if self.stop_word_count > 0 {
            self.words.retain(|&word| word >= self.stop_word_count);
        }
        if !self.config.has_ngrams() {
            return std::mem::swap(&mut self.features, &mut self.words);
        }
        self.joined.clear();
        self.starts.clear();
        self.starts.push(0);
        for &word in &self.words {
            self.joined.extend_from_slice(self.vocabulary.term(word));
            self.joined.push(b' ');
            self.starts.push(self.joined.len());
        }
        for n in self.config.get_ngram_sizes(self.words.len()) {
            match n {
                1 => self.features.extend(&self.words),
                _ => self.add_ngrams(n, 1),
            }
        }
    }

    fn add_char_ngrams(&mut self, text: String) {
        self.starts.clear();
        self.starts.extend(text.char_indices().map(|(offset, _)| offset).chain([text.len()]));
        self.joined = text.into_bytes();
        self.config.get_ngram_sizes(self.starts.len() - 1).for_each(|n| self.add_ngrams(n, 0));
    }

    /// Adds every run of `n` units, less the `gap` bytes that follow its last.
    fn add_ngrams(&mut self, n: usize, gap: usize) {
        let ngrams = self.starts.windows(n + 1).map(|run| &self.joined[run[0]..run[n] - gap]);
        self.features.extend(ngrams.map(|ngram| self.vocabulary.intern(ngram)));
    }
}

/// Whether the analyzer could truncate a word of `text`, which scikit-learn does not do.
fn may_have_long_word(text: &str) -> bool {
    // Lower-casing lengthens a word by at most half, so such a word contains a whole block.
    let is_separator =
        |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
    text.as_bytes().chunks_exact(MAX_TERM_BYTES / 4).any(|block| !block.iter().any(is_separator))
}

/// Python's `str.isspace`.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

/// Replaces two or more white-space characters in a row with one space.
fn collapse_whitespace(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for c in text.chars() {
        if is_space(c) && collapsed.ends_with(is_space) {
            collapsed.pop();
            collapsed.push(' ');
        } else {
            collapsed.push(c);
        }
    }
    collapsed
}
