//! The description of a commit, for `/info`.

use std::collections::BTreeMap;

use serde::Serialize;
use tfidf_index::{FieldType, Index, Result, Weighting};
use utoipa::ToSchema;

/// The values of a keyword field are listed if there are at most this many.
const MAX_LISTED_VALUES: usize = 200;

/// The commit that is being served.
#[derive(Clone, Serialize, ToSchema)]
pub struct IndexDescription {
    /// The number of live documents.
    documents: u64,
    /// The number of distinct terms.
    terms: u64,
    /// The number of pairs of a term and a document.
    postings: u64,
    /// The number of segments.
    segments: usize,
    /// The size of the commit's files.
    bytes: u64,
    /// The number of commits, summed over the shards.
    generation: u64,
    /// The number of shards.
    shards: usize,
    /// The label that the index was built with.
    label: Option<String>,
    /// The weightings that requests may use; the first is the default.
    weightings: Vec<String>,
    /// The keyword fields, each with its values, or with null if it has more than 200.
    filters: BTreeMap<String, Option<Vec<String>>>,
    /// The named text fields.
    text_fields: Vec<String>,
    /// The number fields.
    number_fields: Vec<String>,
    /// The date fields.
    date_fields: Vec<String>,
    /// The stored fields.
    stored_fields: Vec<String>,
    /// Whether the index stores its documents' text.
    stores_text: bool,
}

impl IndexDescription {
    pub fn compute(index: &Index, weightings: &[Weighting]) -> Result<Self> {
        let (info, schema) = (index.info()?, index.schema());
        let filters = index.filter_fields().into_iter().map(|name| {
            let values = index.filter_values(&name, MAX_LISTED_VALUES + 1)?;
            Ok((name, (values.len() <= MAX_LISTED_VALUES).then_some(values)))
        });
        Ok(Self {
            documents: info.documents,
            terms: info.terms,
            postings: info.postings,
            segments: info.segments,
            bytes: info.bytes,
            generation: info.generation,
            shards: index.paths().count(),
            label: schema.label.clone(),
            weightings: weightings.iter().map(ToString::to_string).collect(),
            filters: filters.collect::<Result<_>>()?,
            text_fields: schema.field_names(FieldType::Text),
            number_fields: schema.field_names(FieldType::Number),
            date_fields: schema.field_names(FieldType::Date),
            stored_fields: index.stored_fields(),
            stores_text: index.stores_text(),
        })
    }
}
