//! Compares an input record with an indexed document.

use std::hash::{Hash, Hasher};

use tfidf_index::{DocId, FieldType, FieldValue, Index};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Error, Record};

/// A hash of everything that the index receives of a record, except its id.
pub(super) fn hash_record(record: &Record<'_>) -> Result<u64, Error> {
    let mut hasher = Xxh3Default::new();
    for (role, text) in record.iter_texts() {
        (&role.text_field, role.weight, text).hash(&mut hasher);
    }
    for (role, value) in record.iter_fields() {
        (&role.name, record.parse_value(role, value)?.map(|parsed| parsed.to_string()))
            .hash(&mut hasher);
    }
    record.get_term_counts()?.hash(&mut hasher);
    Ok(hasher.finish())
}

/// Whether indexing `record` would give the document `doc`. Without stored text, or with
/// pretokenized terms, that is unknown, and the result is false.
pub(super) fn equals_stored(record: &Record<'_>, index: &Index, doc: DocId) -> Result<bool, Error> {
    if !index.stores_text() || record.get_term_counts()?.is_some() {
        return Ok(false);
    }
    let stored = index.text_values(doc)?;
    let stored = stored.iter().map(|value| (&value.field, value.weight, value.text.as_str()));
    let texts = record.iter_texts().map(|(role, text)| (&role.text_field, role.weight, text));
    Ok(texts.eq(stored) && has_equal_fields(record, index, doc)?)
}

fn has_equal_fields(record: &Record<'_>, index: &Index, doc: DocId) -> Result<bool, Error> {
    let schema = index.schema();
    if record.shared.selection.fields == 0 {
        return Ok(true);
    }
    let (stored, keywords) = (index.document(doc)?.values, index.keyword_values(doc)?);
    for field in schema.fields.iter().filter(|field| field.field_type != FieldType::Text) {
        let (mut expected, mut field_type) = (Vec::new(), field.field_type);
        for (role, value) in record.iter_fields().filter(|(role, _)| role.name == field.name) {
            field_type = role.value_type.unwrap_or(field_type);
            expected.extend(record.parse_value(role, value)?);
        }
        if field_type != FieldType::Stored {
            expected.sort_unstable();
            expected.dedup();
        }
        let is_equal = if field_type == FieldType::Keyword {
            expected
                .iter()
                .map(FieldValue::to_string)
                .eq(find_values(&keywords, &field.name).iter().cloned())
        } else {
            expected == find_values(&stored, &field.name)
        };
        if !is_equal {
            return Ok(false);
        }
    }
    Ok(true)
}

fn find_values<'a, T>(fields: &'a [(String, Vec<T>)], name: &str) -> &'a [T] {
    fields.iter().find(|(other, _)| other == name).map_or(&[], |(_, values)| values)
}
