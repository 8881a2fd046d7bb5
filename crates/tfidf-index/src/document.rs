//! What an index stores of a document.

use tfidf_core::{DocId, FieldType, FieldValue, Result};
use tfidf_format::stored::Entry;

use crate::Index;

/// What an index stores of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredDocument {
    /// Its id.
    pub id: String,
    /// The parts of its text, separated by line breaks; `None` if the index stores no text.
    pub text: Option<String>,
    /// The same fields as `values`, with each value as a string.
    pub fields: Vec<(String, Vec<String>)>,
    /// Its stored, number and date fields that have values, in declaration order. A field's
    /// numbers or dates are ascending and distinct.
    pub values: Vec<(String, Vec<FieldValue>)>,
}

/// One part of a document's stored text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextValue {
    /// The text field that it is a value of, if any.
    pub field: Option<String>,
    /// The text.
    pub text: String,
    /// How many times each of its terms counts.
    pub weight: u8,
}

impl Index {
    /// A document's stored text and fields.
    pub fn document(&self, doc: DocId) -> Result<StoredDocument> {
        let (schema, (segment, local_doc)) = (self.snapshot().schema(), self.locate(doc)?);
        let mut text = String::new();
        let mut stored = vec![Vec::new(); schema.fields_of(FieldType::Stored).count()];
        if schema.stores_records() {
            segment.read_entries(local_doc, |entry| match entry {
                Entry::Text(part, _) if text.is_empty() || part.is_empty() => text.push_str(part),
                Entry::Text(part, _) => text.extend(["\n", part]),
                Entry::Field(field, value) if field < stored.len() => {
                    stored[field].push(FieldValue::from(value))
                }
                _ => {}
            })?;
        }
        let (mut stored, mut values) = (stored.into_iter(), Vec::new());
        for field in &schema.fields {
            let typed_field = schema.find_value_field(&field.name);
            let typed_field = typed_field.filter(|field| field.field_type != FieldType::Keyword);
            // A number or date field that is also a stored field is returned once, typed.
            let field_values = match (field.field_type, typed_field) {
                (FieldType::Stored, _) => stored.next().filter(|_| typed_field.is_none()),
                (FieldType::Number | FieldType::Date, Some(typed_field)) => {
                    Some(segment.doc_values(typed_field)?.read_values(local_doc)?)
                }
                _ => None,
            };
            if let Some(field_values) = field_values.filter(|values| !values.is_empty()) {
                values.push((field.name.clone(), field_values));
            }
        }
        Ok(StoredDocument {
            id: segment.id(local_doc)?,
            text: schema.stores_text.then_some(text),
            fields: values.iter().map(|(name, list)| (name.clone(), to_strings(list))).collect(),
            values,
        })
    }

    /// The parts of a document's text, in order. There are none if the index stores no text.
    pub fn text_values(&self, doc: DocId) -> Result<Vec<TextValue>> {
        let (schema, (segment, local_doc)) = (self.snapshot().schema(), self.locate(doc)?);
        let (mut values, mut field) = (Vec::new(), None);
        if schema.stores_text {
            segment.read_entries(local_doc, |entry| match entry {
                Entry::TextField(index) => field = schema.fields_of(FieldType::Text).nth(index),
                Entry::Text(text, weight) => {
                    let field = field.take().map(|field| field.name.clone());
                    values.push(TextValue { field, text: text.into(), weight });
                }
                _ => {}
            })?;
        }
        Ok(values)
    }

    /// A document's filter fields that have values, each with its values in byte order.
    pub fn keyword_values(&self, doc: DocId) -> Result<Vec<(String, Vec<String>)>> {
        let (schema, (segment, local_doc)) = (self.snapshot().schema(), self.locate(doc)?);
        let mut fields = Vec::new();
        for (field, name) in schema.value_fields() {
            if field.field_type == FieldType::Keyword {
                let values = segment.doc_values(field)?.read_values(local_doc)?;
                fields.extend((!values.is_empty()).then(|| (name.to_owned(), to_strings(&values))));
            }
        }
        Ok(fields)
    }
}

fn to_strings(values: &[FieldValue]) -> Vec<String> {
    values.iter().map(FieldValue::to_string).collect()
}
