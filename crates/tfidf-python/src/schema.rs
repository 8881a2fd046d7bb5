//! Converts the named tuples of `tfidf_index._options` to the settings of a new index.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use tfidf_index::{Analyzer, Chunking, FieldMapping, FileSelection, IndexBuilder, TextField};

use crate::error::Result;

#[derive(FromPyObject)]
pub struct AnalyzerOptions {
    analyzer: String,
    language: Option<String>,
    stop_words: Option<Vec<String>>,
    ngrams: usize,
    char_grams: Option<(usize, usize)>,
}

impl AnalyzerOptions {
    pub fn build_analyzer(self) -> Result<Analyzer> {
        let mut analyzer = Analyzer::new(self.analyzer.parse()?).with_ngrams(self.ngrams)?;
        if let Some(language) = self.language {
            analyzer = analyzer.with_language(language.parse()?);
        }
        if let Some(words) = self.stop_words {
            analyzer = analyzer.with_stop_words(words);
        }
        if let Some((min, max)) = self.char_grams {
            analyzer = analyzer.with_char_grams(min, max)?;
        }
        Ok(analyzer)
    }
}

#[derive(FromPyObject)]
pub struct MappingOptions {
    id_field: Option<String>,
    id_type: Option<String>,
    text_fields: Vec<(String, u8)>,
    terms_field: Option<String>,
    terms_scale: Option<u32>,
    chunk_words: Option<u32>,
    chunk_overlap: u32,
    include: Vec<String>,
    exclude: Vec<String>,
    gitignore: bool,
    follow_links: bool,
}

impl MappingOptions {
    pub fn into_mapping(self) -> FieldMapping {
        let Self { include, exclude, gitignore, follow_links, .. } = self;
        let text_fields = self.text_fields.into_iter();
        FieldMapping {
            id_field: self.id_field,
            id_type: self.id_type,
            text_fields: text_fields.map(|(name, weight)| TextField { name, weight }).collect(),
            terms_field: self.terms_field,
            terms_scale: self.terms_scale,
            chunking: self.chunk_words.map(|words| Chunking { words, overlap: self.chunk_overlap }),
            files: FileSelection { include, exclude, gitignore, follow_links },
            ..FieldMapping::default()
        }
    }
}

#[derive(FromPyObject)]
pub struct SchemaOptions {
    analyzer: AnalyzerOptions,
    mapping: MappingOptions,
    /// The files and directories that the index is built from, and their format.
    inputs: (Vec<PathBuf>, Option<String>),
    weightings: Vec<String>,
    store_text: bool,
    positions: bool,
    filter_fields: Vec<String>,
    store_fields: Vec<String>,
    number_fields: Vec<String>,
    date_fields: Vec<String>,
    date_format: Option<String>,
    decimal_separator: Option<String>,
    label: Option<String>,
    overwrite: bool,
    allow_empty: bool,
}

impl SchemaOptions {
    pub fn configure_builder(self, mut builder: IndexBuilder, path: &Path) -> Result<IndexBuilder> {
        let (inputs, format) = self.inputs;
        let format = format.map(|format| format.parse()).transpose()?;
        let path_roots = tfidf_io::find_path_roots(path, &inputs, format);
        let mapping = FieldMapping { path_roots, ..self.mapping.into_mapping() };
        for weighting in self.weightings {
            builder = builder.weighting(weighting.parse()?);
        }
        if let Some(separator) = self.decimal_separator {
            builder = builder.decimal_separator(separator.parse()?);
        }
        builder = self.filter_fields.into_iter().fold(builder, IndexBuilder::filter_field);
        builder = self.store_fields.into_iter().fold(builder, IndexBuilder::store_field);
        builder = self.number_fields.into_iter().fold(builder, IndexBuilder::number_field);
        builder = self.date_fields.into_iter().fold(builder, IndexBuilder::date_field);
        builder = self.date_format.into_iter().fold(builder, IndexBuilder::date_format);
        builder = self.label.into_iter().fold(builder, IndexBuilder::label);
        Ok(tfidf_io::apply_mapping(builder, mapping)
            .analyzer(self.analyzer.build_analyzer()?)
            .store_text(self.store_text)
            .positions(self.positions)
            .overwrite(self.overwrite)
            .allow_empty(self.allow_empty))
    }
}
