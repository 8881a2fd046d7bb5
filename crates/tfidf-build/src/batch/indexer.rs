//! Analyzes one document into term numbers, and passes them to the inverter.
//!
//! A document that exceeds a limit must leave the inverter unchanged, so its tokens are buffered
//! until its length is known. A long text that cannot exceed the limit is inverted a chunk at a
//! time instead, which keeps the buffers small.

use std::ops::Range;

use tfidf_core::{FieldType, Result, Schema, limits::DOCUMENT_TERMS};
use tfidf_format::{dictionary, field_terms};
use tfidf_read::ValueBoundary;
use tfidf_text::{Vocabulary, truncate_term};

use crate::{
    Document,
    context::Context,
    document::{Part, TextPart},
    inverter::Inverter,
    records::TextSummary,
};

/// A chunk of a long text ends at the first white space after this many bytes.
const CHUNK_BYTES: usize = 64 << 10;
/// An upper bound for analyzers without n-grams, whose normalization can expand a character.
const MAX_TOKENS_PER_BYTE: u64 = 4;

/// Consecutive tokens that each add `count` to their term's count.
struct TokenRun {
    tokens: Range<usize>,
    count: u32,
}

/// One thread's terms and postings since the last spill.
pub struct DocumentIndexer {
    pub vocabulary: Vocabulary,
    pub inverter: Inverter,
    summary: TextSummary,
    /// The term of each buffered token of the text.
    terms: Vec<u32>,
    /// The position of each of `terms`, if the schema has positions.
    positions: Vec<u32>,
    runs: Vec<TokenRun>,
    /// The buffered field counts and keywords, which count once and have no positions.
    field_terms: Vec<u32>,
    field_bytes: Vec<usize>,
    term_buffer: Vec<u8>,
}

impl DocumentIndexer {
    pub fn new(context: &Context) -> Self {
        let (inverter, summary, terms, positions, runs) = Default::default();
        let (field_terms, field_bytes, term_buffer) = Default::default();
        let vocabulary = Vocabulary::new(context.analyzer.clone());
        Self {
            vocabulary,
            inverter,
            summary,
            terms,
            positions,
            runs,
            field_terms,
            field_bytes,
            term_buffer,
        }
    }

    /// The bytes in use, and those that sorting the terms will take.
    pub fn memory(&self) -> usize {
        const SORT_BYTES_PER_TERM: usize = 20;
        let vocabulary = self.vocabulary.memory() + self.vocabulary.len() * SORT_BYTES_PER_TERM;
        let tokens =
            self.terms.capacity() + self.positions.capacity() + self.field_terms.capacity();
        vocabulary + self.inverter.memory() + tokens * size_of::<u32>()
    }

    /// Inverts a validated document.
    pub fn add(&mut self, document: &Document<'_>, context: &Context) -> Result<&TextSummary> {
        let schema = &context.schema;
        self.summary.length = 0;
        self.summary.primary_field = None;
        self.summary.boundaries.clear();
        if document.is_pretokenized {
            self.add_given_terms(document, schema);
        } else {
            self.summary.primary_field = self.find_primary_field(document, schema);
            let is_chunked = can_invert_in_chunks(document, context);
            for part in document.texts(schema) {
                self.add_text(part, is_chunked, schema);
            }
        }
        for (field, value) in document.strings(schema, FieldType::Keyword) {
            dictionary::filter_term(field, &value, &mut self.term_buffer);
            self.field_terms.push(self.vocabulary.intern(&self.term_buffer));
        }
        DOCUMENT_TERMS.check(self.summary.length).inspect_err(|_| self.clear_tokens())?;
        self.invert_tokens();
        self.inverter.end_document();
        Ok(&self.summary)
    }

    /// The field with the most bytes of text; `None` if any text has no field.
    fn find_primary_field(&mut self, document: &Document<'_>, schema: &Schema) -> Option<usize> {
        self.field_bytes.clear();
        for part in document.texts(schema).filter(|part| !part.text.is_empty()) {
            let field = part.field?;
            self.field_bytes.resize(self.field_bytes.len().max(field + 1), 0);
            self.field_bytes[field] += part.text.len();
        }
        (0..self.field_bytes.len()).max_by_key(|&field| self.field_bytes[field])
    }

    fn add_text(&mut self, part: TextPart<'_>, is_chunked: bool, schema: &Schema) {
        let (mut rest, previous_length) = (part.text, self.summary.length);
        // An unused position separates two values, so that their terms are never adjacent.
        let mut end = self.summary.boundaries.last().map_or(0, |previous| previous.end + 1);
        while !rest.is_empty() {
            let text;
            (text, rest) =
                rest.split_at(if is_chunked { find_chunk_end(rest) } else { rest.len() });
            let start = self.terms.len();
            let positions = self.vocabulary.analyze(text, &mut self.terms);
            match positions.explicit {
                _ if !schema.has_positions => {}
                Some(explicit) => self.positions.extend(explicit.iter().map(|p| end + p)),
                None => self.positions.extend(end..end + (self.terms.len() - start) as u32),
            }
            end += positions.count;
            self.end_run(start, part.weight.into());
            if let Some(field) = part.field.filter(|_| part.field != self.summary.primary_field) {
                self.add_field_counts(start, field);
            }
            if is_chunked {
                self.invert_tokens();
            }
        }
        if schema.has_positions && self.summary.length > previous_length {
            self.summary.boundaries.push(ValueBoundary { end, field: part.field });
        }
    }

    /// Counts the tokens from `start` in their field too.
    fn add_field_counts(&mut self, start: usize, field: usize) {
        for &term in &self.terms[start..] {
            field_terms::encode_field_count(
                field,
                self.vocabulary.term(term),
                &mut self.term_buffer,
            );
            self.field_terms.push(self.vocabulary.intern(&self.term_buffer));
        }
    }

    fn add_given_terms(&mut self, document: &Document<'_>, schema: &Schema) {
        // Counted terms come first and share position 0, so that each term's positions ascend and
        // no phrase matches them.
        let counted = document.parts.iter().filter_map(|part| match part {
            Part::TermCount(term, count @ 1..) => Some((term, *count, 0)),
            _ => None,
        });
        let listed = document.parts.iter().filter_map(|part| match part {
            Part::Term(term) => Some(term),
            _ => None,
        });
        let listed = listed.zip(0..).map(|(term, position)| (term, 1, position));
        for (term, count, position) in counted.chain(listed) {
            self.terms.push(self.vocabulary.intern(truncate_term(term).as_bytes()));
            self.positions.extend(schema.has_positions.then_some(position));
            self.end_run(self.terms.len() - 1, count);
        }
    }

    /// Makes each token from `start` count `count` times.
    #[inline]
    fn end_run(&mut self, start: usize, count: u32) {
        self.summary.length += (self.terms.len() - start) as u64 * u64::from(count);
        match self.runs.last_mut() {
            Some(previous) if previous.count == count => previous.tokens.end = self.terms.len(),
            _ => self.runs.push(TokenRun { tokens: start..self.terms.len(), count }),
        }
    }

    fn invert_tokens(&mut self) {
        self.inverter.reserve_terms(self.vocabulary.len());
        for run in &self.runs {
            self.inverter.add_counts(&self.terms[run.tokens.clone()], run.count);
        }
        self.inverter.add_counts(&self.field_terms, 1);
        if !self.positions.is_empty() {
            self.inverter.add_positions(&self.terms, &self.positions);
        }
        self.clear_tokens();
    }

    fn clear_tokens(&mut self) {
        self.runs.clear();
        for buffer in [&mut self.terms, &mut self.positions, &mut self.field_terms] {
            buffer.clear();
            buffer.shrink_to(CHUNK_BYTES);
        }
    }
}

/// Whether a document is long, cannot exceed [`DOCUMENT_TERMS`], and has no term that spans chunks.
#[inline]
fn can_invert_in_chunks(document: &Document<'_>, context: &Context) -> bool {
    let texts = document.texts(&context.schema);
    let weighted_bytes: u64 =
        texts.map(|part| part.text.len() as u64 * u64::from(part.weight)).sum();
    (CHUNK_BYTES as u64..=DOCUMENT_TERMS.maximum / MAX_TOKENS_PER_BYTE).contains(&weighted_bytes)
        && context.analyzer.ngrams() == 1
        && context.analyzer.char_grams().is_none()
}

fn find_chunk_end(text: &str) -> usize {
    let after_minimum = text.as_bytes().get(CHUNK_BYTES..).unwrap_or_default();
    let separator = after_minimum.iter().position(u8::is_ascii_whitespace);
    separator.map_or(text.len(), |offset| CHUNK_BYTES + offset + 1)
}
