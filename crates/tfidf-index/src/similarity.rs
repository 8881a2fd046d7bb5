//! Documents as vectors: their rows, their similar pairs, their groups and their keywords.

mod keywords;
mod spellings;

use tfidf_core::{DocId, Error, FieldType, FieldValue, Result};
pub use tfidf_join::{Join, Match, Matcher, Pair, StringColumn, Table, TableStatistics};
use tfidf_weight::Weighting;

pub use self::keywords::Keyword;
use crate::Index;

impl Index {
    /// Visits each live document in order, as a row of a sparse matrix: its columns, ascending, and
    /// their weights. An error from `visit` stops the iteration.
    ///
    /// Columns number the terms of [`Index::for_each_term`], and [`Index::for_each_document`] gives
    /// the rows' ids. It needs no stored text, and keeps only some of the rows in memory at a time.
    pub fn for_each_row<E: From<Error>>(
        &self,
        weighting: Weighting,
        visit: impl FnMut(DocId, &[u32], &[f64]) -> Result<(), E>,
    ) -> Result<(), E> {
        tfidf_join::for_each_row(self.snapshot(), weighting, visit)
    }

    /// Finds exactly the pairs of documents that `join` selects. It needs no stored text.
    ///
    /// `visit` receives them a few at a time, in an order that no thread count changes. It is called
    /// often, with an empty slice if there is nothing new, and an error from it stops the join.
    pub fn pairs<E: From<Error> + Send>(
        &self,
        join: &Join,
        visit: impl FnMut(&[Pair]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        tfidf_join::find_pairs(self.snapshot(), join, visit)
    }

    /// Returns every live document in order, with the first member of its group. Two documents are
    /// in one group if a chain of pairs at or above the `min_score` of `join` connects them.
    pub fn groups(&self, join: &Join) -> Result<Vec<(DocId, DocId)>> {
        tfidf_join::find_groups(self.snapshot(), join)
    }

    /// The live documents as one side of a match, in the order of [`Index::for_each_document`].
    ///
    /// The rows are the stored texts. If the index stores none, they are its terms, and the match
    /// uses its analyzer. `block_field` names a filter, number, date or stored field.
    pub fn to_table(&self, block_field: Option<&str>) -> Result<Table> {
        let (mut table, mut blocks) = (Table::new(), StringColumn::default());
        let stores_text = self.snapshot().schema().stores_text;
        for doc in self.list_documents()? {
            let values = block_field.map(|field| self.read_field(doc, field)).transpose()?;
            let block = values
                .map(|values| Vec::from_iter(values.iter().map(FieldValue::to_string)).join("\n"));
            let text = if stores_text { self.document(doc)?.text } else { None };
            match (text, block) {
                (Some(text), Some(block)) => table.push_with_block(&text, &block),
                (Some(text), None) => table.push(&text),
                (None, Some(block)) => blocks.push(&block),
                (None, None) => {}
            }
        }
        if stores_text {
            return Ok(table);
        }
        tfidf_join::read_indexed_table(self.snapshot(), self.analyzer().clone(), &blocks)
    }

    fn list_documents(&self) -> Result<Vec<DocId>> {
        let mut docs = Vec::new();
        for (index, segment) in self.snapshot().segment_set().segments.iter().enumerate() {
            docs.extend(
                segment.live()?.docs().map(|doc| DocId(self.snapshot().get_doc_base(index) + doc)),
            );
        }
        Ok(docs)
    }

    /// A document's values of a filter, number, date or stored field.
    fn read_field(&self, doc: DocId, name: &str) -> Result<Vec<FieldValue>> {
        let schema = self.snapshot().schema();
        if let Some(field) = schema.find_value_field(name) {
            let (segment, local_doc) = self.locate(doc)?;
            return segment.doc_values(field)?.read_values(local_doc);
        }
        if schema.find_field(name, FieldType::Stored).is_none() {
            let fields = schema.fields.iter().filter(|field| field.field_type != FieldType::Text);
            let known = fields.map(|field| field.name.clone()).collect();
            return Err(Error::UnknownField { role: "field", name: name.into(), known });
        }
        let values = self.document(doc)?.values.into_iter().find(|(field, _)| field == name);
        Ok(values.map(|(_, values)| values).unwrap_or_default())
    }
}
