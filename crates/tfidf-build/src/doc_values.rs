//! Collects the values of a segment's fields, and writes their doc values.

use std::collections::BTreeMap;

use tfidf_core::{FieldType, Result, ValueField, limits::Limit};
use tfidf_format::{
    doc_values::{OrdinalEncoder, SortKeys, get_section_field},
    sections::segment::{DOC_VALUES, SORT_KEYS},
};

use crate::output::ContainerFileWriter;

const FIELD_VALUES: Limit =
    Limit { name: "values of one field in a segment", maximum: u32::MAX as u64 };

/// The fields are identified by their [section field](get_section_field).
#[derive(Default)]
pub struct DocValuesWriter {
    /// For each number or date field, `sort key << 32 | document` of each value.
    keyed_docs: BTreeMap<usize, Vec<u128>>,
    /// For each keyword field, the ordinal of its first term, and its terms' documents.
    keywords: BTreeMap<usize, (u32, OrdinalEncoder)>,
}

impl DocValuesWriter {
    /// Adds a number or a date of a document.
    #[inline]
    pub fn push_sort_key(&mut self, field: ValueField, key: u128, doc: u32) -> Result<()> {
        let entries = self.keyed_docs.entry(get_section_field(field)).or_default();
        entries.push(key << u32::BITS | u128::from(doc));
        FIELD_VALUES.check(entries.len() as u64)
    }

    /// Adds the next value of the keyword field with this index: its term's ordinal and documents.
    pub fn push_keyword(&mut self, index: usize, term_ordinal: u32, docs: &[u32]) -> Result<()> {
        let field = get_section_field(ValueField { field_type: FieldType::Keyword, index });
        let entry = self.keywords.entry(field);
        let (_, encoder) = entry.or_insert_with(|| (term_ordinal, OrdinalEncoder::default()));
        encoder.push_value(docs.iter().copied());
        FIELD_VALUES.check(encoder.pair_count())
    }

    pub fn finish(self, document_count: u32, file: &mut ContainerFileWriter) -> Result<()> {
        let mut ordinals = self.keywords;
        for (field, mut entries) in self.keyed_docs {
            entries.sort_unstable();
            entries.dedup();
            let values = entries.chunk_by(|left, right| left >> u32::BITS == right >> u32::BITS);
            let keys = values.clone().map(|value| value[0] >> u32::BITS);
            file.write_section((SORT_KEYS, field), &SortKeys::encode(keys))?;
            let mut encoder = OrdinalEncoder::default();
            values.for_each(|value| encoder.push_value(value.iter().map(|&entry| entry as u32)));
            ordinals.insert(field, (0, encoder));
        }
        for (field, (first_term, encoder)) in ordinals {
            let words = encoder.finish(first_term, document_count);
            file.write_section((DOC_VALUES, field), bytemuck::cast_slice(&words))?;
        }
        Ok(())
    }
}
