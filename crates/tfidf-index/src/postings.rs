//! Reads the raw contents of an index: its documents, terms and postings.

use tfidf_core::{CancellationToken, DocId, Result};

use crate::{Index, Query};

impl Index {
    /// Visits each live document with its id, in the order they were added.
    pub fn for_each_document(&self, mut visit: impl FnMut(DocId, &str)) -> Result<()> {
        for (index, segment) in self.snapshot().segment_set().segments.iter().enumerate() {
            let (base, live) = (self.snapshot().get_doc_base(index), segment.live()?);
            segment.read_ids(0..segment.document_count(), |doc, id| {
                if live.contains(doc) {
                    visit(DocId(base + doc), &String::from_utf8_lossy(id));
                }
            })?;
        }
        Ok(())
    }

    /// Visits each term in byte order, with the number of live documents that contain it.
    pub fn for_each_term(&self, mut visit: impl FnMut(&str, u64)) -> Result<()> {
        self.snapshot().segment_set().read_terms(|term, _, df| {
            if df > 0 {
                visit(&String::from_utf8_lossy(term), df);
            }
            Ok(())
        })
    }

    /// The live documents that contain a term, ascending, each with the term's count.
    pub fn postings(&self, term: &str) -> Result<Vec<(DocId, u32)>> {
        let mut found = Vec::new();
        for (index, segment) in self.snapshot().segment_set().segments.iter().enumerate() {
            let Some(postings) = segment.lexicon().find(term.as_bytes())? else { continue };
            let (base, deleted) = (self.snapshot().get_doc_base(index), segment.deleted()?);
            postings.read(|docs, counts| {
                let live = docs.iter().zip(counts).filter(|&(&doc, _)| {
                    deleted.get(doc as usize / 64).is_none_or(|word| word >> (doc % 64) & 1 == 0)
                });
                found.extend(live.map(|(&doc, &count)| (DocId(base + doc), count)));
            })?;
        }
        Ok(found)
    }

    /// The `max_count` most frequent values that live documents have in a field, in ascending order.
    pub fn filter_values(&self, field: &str, max_count: usize) -> Result<Vec<String>> {
        let query = Query::all_documents()
            .top(0)
            .facet(field)
            .configure(|options| options.facet_size = max_count);
        let facets = self.collect(&query)?.facets;
        let mut values: Vec<_> =
            facets.into_iter().flat_map(|facet| facet.values).map(|entry| entry.value).collect();
        values.sort_unstable();
        Ok(values.iter().map(ToString::to_string).collect())
    }

    /// A document's terms in byte order, with their counts. It costs what [`Index::vector`] does.
    pub fn term_counts(&self, doc: DocId) -> Result<Vec<(String, u32)>> {
        tfidf_query::load_term_counts(
            self.snapshot(),
            self.analyzer(),
            doc,
            &CancellationToken::NEVER,
        )
    }
}
