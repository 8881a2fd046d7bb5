//! An index's documents as JSON objects that a build reads back.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tfidf_index::{DocId, Error, Index, Weighting, parallel};

use crate::selection::BODY_FIELD;

/// The key of term counts, unless the mapping has a terms field.
const TERMS_KEY: &str = "terms";
const DOCUMENTS_PER_JOB: usize = 64;
/// How many rows of term counts are buffered before their documents are read.
const MAX_BUFFERED_ROWS: usize = 1 << 14;

/// A document's id, text and fields. It serializes as an object in which a field with several
/// values is a list.
#[derive(Debug, Default)]
pub struct DumpedDocument(Vec<(String, Value)>);

impl DumpedDocument {
    /// Adds a field, unless an earlier one has the same name.
    fn insert(&mut self, name: &str, values: impl IntoIterator<Item = impl Serialize>) {
        let values: Vec<Value> = values.into_iter().map(|value| json!(value)).collect();
        if !values.is_empty() && !self.0.iter().any(|(key, _)| key.eq_ignore_ascii_case(name)) {
            let value = <[Value; 1]>::try_from(values).map_or_else(Value::Array, |[single]| single);
            self.0.push((name.into(), value));
        }
    }
}

impl Serialize for DumpedDocument {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// A document, and its term counts if they are dumped.
type Row<'a> = (DocId, Option<BTreeMap<&'a str, u64>>);

/// Visits the live documents in order, reading them on `thread_count` threads. If the index has a
/// terms field or stores no text, each has its term counts too.
pub fn dump_documents<E: From<Error> + Send>(
    index: &Index,
    thread_count: usize,
    mut visit: impl FnMut(&DumpedDocument) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut dump_rows = |rows: &[Row<'_>]| {
        parallel::map_ordered(
            &mut vec![(); thread_count.max(1)],
            rows.chunks(DOCUMENTS_PER_JOB),
            |(), rows| rows.iter().map(|row| Ok(read_document(index, row)?)).collect(),
            |documents: Vec<_>| documents.iter().try_for_each(&mut visit),
        )
    };
    let (mut terms, mut rows) = (Vec::new(), Vec::new());
    if index.stores_text() && index.schema().mapping.terms_field.is_none() {
        index.for_each_document(|doc, _| rows.push((doc, None)))?;
        return dump_rows(&rows);
    }
    index.for_each_term(|term, _| terms.push(term.to_owned()))?;
    let counts: Weighting = "sklearn:idf=none,norm=none".parse().expect("a valid weighting");
    index.for_each_row(counts, |doc, columns, counts| {
        let names = columns.iter().map(|&column| terms[column as usize].as_str());
        rows.push((
            doc,
            Some(names.zip(counts.iter().map(|count| count.round() as u64)).collect()),
        ));
        if rows.len() < MAX_BUFFERED_ROWS { Ok(()) } else { dump_rows(&std::mem::take(&mut rows)) }
    })?;
    dump_rows(&rows)
}

fn read_document(index: &Index, (doc, term_counts): &Row<'_>) -> Result<DumpedDocument, Error> {
    let (mapping, mut dumped) = (&index.schema().mapping, DumpedDocument::default());
    let (stored, texts) = (index.document(*doc)?, index.text_values(*doc)?);
    let id_key = mapping.id_field.as_deref().unwrap_or("id");
    dumped.insert(id_key, [&stored.id]);

    let get_names = || texts.iter().map(|text| text.field.as_deref().unwrap_or(BODY_FIELD));
    let mut names: Vec<_> = get_names().collect();
    names.dedup();
    for name in names {
        let values = get_names().zip(&texts).filter(|(other, _)| *other == name);
        dumped.insert(name, values.map(|(_, value)| &value.text));
    }
    if texts.is_empty() && term_counts.is_none() {
        let first_field = mapping.text_fields.first();
        dumped.insert(first_field.map_or(BODY_FIELD, |field| &field.name), [""]);
    }
    dumped.insert(mapping.terms_field.as_deref().unwrap_or(TERMS_KEY), term_counts);
    stored.values.iter().for_each(|(name, values)| dumped.insert(name, values));
    index.keyword_values(*doc)?.iter().for_each(|(name, values)| dumped.insert(name, values));
    dumped.insert("id", [&stored.id]);
    Ok(dumped)
}
