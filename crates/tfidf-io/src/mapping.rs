//! Stores a [`FieldMapping`] in a new index, and recovers the reader's options from an index.

use tfidf_index::{FieldMapping, FieldType, FileSelection, IndexBuilder, IndexWriter, TextField};

use crate::selection::{BODY_FIELD, HEADING_FIELD, OFFSET_FIELD, SOURCE_FIELD, TITLE_FIELD};
use crate::{Error, ErrorKind, Options};

fn list_default_text_fields() -> Vec<TextField> {
    [TITLE_FIELD, BODY_FIELD].map(|name| TextField { name: name.into(), weight: 1 }).into()
}

/// Stores `mapping` in the new index, and declares its text fields and the fields of chunks.
pub fn apply_mapping(mut builder: IndexBuilder, mapping: FieldMapping) -> IndexBuilder {
    let defaults = list_default_text_fields();
    for field in if mapping.text_fields.is_empty() { &defaults } else { &mapping.text_fields } {
        builder = builder.text_field(&field.name, field.weight);
    }
    if mapping.chunking.is_some() {
        builder = builder.filter_field(SOURCE_FIELD).store_field(SOURCE_FIELD);
        builder = builder.store_field(HEADING_FIELD).number_field(OFFSET_FIELD);
    }
    builder.mapping(mapping)
}

impl Options {
    /// The options for the first documents of an index: its mapping and its fields.
    pub fn for_new_index(writer: &IndexWriter) -> Self {
        let schema = writer.schema();
        let mut mapping = schema.mapping.clone();
        // An index that was created without `apply_mapping` has only declared text fields.
        let declared: Vec<_> = schema
            .fields_of(FieldType::Text)
            .map(|field| TextField { name: field.name.clone(), weight: field.weight })
            .collect();
        if mapping.text_fields.is_empty() && declared != list_default_text_fields() {
            mapping.text_fields = declared;
        }
        Self {
            mapping,
            fields: schema.fields.clone(),
            cancellation: writer.cancellation().clone(),
            decimal_separator: schema.decimal_separator,
            date_format: schema.date_format.clone(),
            index_directory: Some(writer.directory().into()),
            ..Self::default()
        }
    }

    /// The options for updating an index: its mapping, except for what `overrides` sets.
    pub fn for_update(writer: &IndexWriter, overrides: FieldMapping) -> Result<Self, Error> {
        fn pick<T>(preferred: Vec<T>, stored: Vec<T>) -> Vec<T> {
            if preferred.is_empty() { stored } else { preferred }
        }
        let options = Self::for_new_index(writer);
        let stored = options.mapping;
        if overrides.chunking.is_some() && overrides.chunking != stored.chunking {
            return Err(ErrorKind::FixedOption("chunk sizes").into());
        }
        let mapping = FieldMapping {
            id_field: overrides.id_field.or(stored.id_field),
            text_fields: pick(overrides.text_fields, stored.text_fields),
            terms_field: overrides.terms_field.or(stored.terms_field),
            terms_scale: overrides.terms_scale.or(stored.terms_scale),
            files: FileSelection {
                include: pick(overrides.files.include, stored.files.include),
                exclude: pick(overrides.files.exclude, stored.files.exclude),
                gitignore: overrides.files.gitignore || stored.files.gitignore,
                follow_links: overrides.files.follow_links || stored.files.follow_links,
            },
            ..stored
        };
        Ok(Self { mapping, is_update: true, ..options })
    }
}
