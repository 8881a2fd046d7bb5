//! Counts the terms of documents, on one thread.

use tfidf_join::TermCounter;

use super::config::AnalyzerConfig;
use super::documents::Document;
use super::features::Extractor;
use super::matrix::Rows;

pub struct Counter<'a> {
    index: usize,
    pub extractor: Extractor<'a>,
    /// Its term numbers are those of the extractor's vocabulary.
    pub terms: TermCounter,
}

impl<'a> Counter<'a> {
    pub fn new(index: usize, config: &'a AnalyzerConfig, stop_words: &[Vec<u8>]) -> Self {
        let extractor = Extractor::new(config, stop_words);
        Self { index, extractor, terms: TermCounter::default() }
    }

    /// Returns the documents' rows, and the concatenated terms and counts of those rows.
    pub fn count_terms(&mut self, documents: &[Document]) -> (Rows, [Vec<u32>; 2]) {
        let mut rows = Rows { counter: self.index, lengths: Vec::with_capacity(documents.len()) };
        let (mut terms, mut counts) = (Vec::new(), Vec::new());
        for document in documents {
            self.extractor.extract(document);
            let (start, term_count) = (terms.len(), self.extractor.vocabulary.len());
            self.terms.count_row(self.extractor.features(), term_count, &mut terms, &mut counts);
            rows.lengths.push(terms.len() - start);
        }
        (rows, [terms, counts])
    }
}
