//! The options that determine a new index's schema.

use tfidf_core::{DecimalSeparator, FieldMapping, FieldType};
use tfidf_text::{Analyzer, Language};
use tfidf_weight::Weighting;

use super::IndexBuilder;

impl IndexBuilder {
    /// Sets how text becomes terms, in documents and in queries.
    pub fn analyzer(mut self, analyzer: Analyzer) -> Self {
        self.analyzer = analyzer;
        self
    }

    /// Enables stemming and stop words for a language.
    pub fn language(mut self, language: Language) -> Self {
        self.analyzer = self.analyzer.with_language(language);
        self
    }

    /// Stores the norms and bounds of a weighting, so that no query has to derive them. The first
    /// one is the index's default. Weightings that are not stored can still be searched.
    pub fn weighting(mut self, weighting: Weighting) -> Self {
        let name = weighting.to_string();
        if !self.schema.weightings.contains(&name) {
            self.schema.weightings.push(name);
        }
        self
    }

    /// Whether to store the text, for snippets and document look-up. The default is true.
    pub fn store_text(mut self, store: bool) -> Self {
        self.schema.stores_text = store;
        self
    }

    /// Whether to index the positions of terms, which phrases need. The default is true.
    pub fn positions(mut self, has_positions: bool) -> Self {
        self.schema.has_positions = has_positions;
        self
    }

    /// Attaches a description to the index, such as the version of its input.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.schema.label = Some(label.into());
        self
    }

    /// Records how input records become documents, so that later additions use the same mapping.
    pub fn mapping(mut self, mapping: FieldMapping) -> Self {
        self.schema.mapping = mapping;
        self
    }

    /// Declares a text field whose terms count `weight` times, which is at least 1.
    pub fn text_field(mut self, name: impl Into<String>, weight: u8) -> Self {
        self.schema.add_text_field(name, weight);
        self
    }

    /// Declares a field of integers and floats, for ranges, sorting and facets.
    pub fn number_field(mut self, name: impl Into<String>) -> Self {
        self.schema.add_field(name, FieldType::Number);
        self
    }

    /// Sets the decimal separator of numbers that are given as text.
    pub fn decimal_separator(mut self, separator: DecimalSeparator) -> Self {
        self.schema.decimal_separator = Some(separator);
        self
    }

    /// Declares a field of instants, for ranges, sorting and facets.
    pub fn date_field(mut self, name: impl Into<String>) -> Self {
        self.schema.add_field(name, FieldType::Date);
        self
    }

    /// Sets a `strptime` format, such as `%d.%m.%Y`, for dates that are not given in ISO 8601.
    pub fn date_format(mut self, format: impl Into<String>) -> Self {
        self.schema.date_format = Some(format.into());
        self
    }

    /// Declares a keyword field, for filters, sorting and facets. Its values match exactly.
    pub fn filter_field(mut self, name: impl Into<String>) -> Self {
        self.schema.add_field(name, FieldType::Keyword);
        self
    }

    /// Declares a field that is returned with hits, and not searched.
    pub fn store_field(mut self, name: impl Into<String>) -> Self {
        self.schema.add_field(name, FieldType::Stored);
        self
    }
}
