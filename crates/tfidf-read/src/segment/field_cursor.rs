//! The unweighted counts of a term in one text field.
//!
//! A document's [primary field](TextLayout::primary_field) has no postings of its own. Its count is
//! the term's total count, less the weighted counts of the other fields, divided by its weight.

use std::ops::Range;

use tfidf_core::{Bitmap, Result};
use tfidf_format::{field_terms, sections::segment::PRIMARY_FIELD_SET};

use crate::{Cursor, SegmentReader, TextLayout};

impl SegmentReader {
    /// A cursor over the counts of `term` in the text field with the index `field`, or `None` if it
    /// certainly has none. `weights` are the schema's text weights.
    pub fn field_cursor(
        &self,
        field: usize,
        term: &[u8],
        weights: &[u8],
    ) -> Result<Option<FieldCursor<'_>>> {
        let Some(primary_fields) = self.find_packed(PRIMARY_FIELD_SET)? else { return Ok(None) };
        let mut field_term = Vec::new();
        let mut open_field = |field| -> Result<_> {
            field_terms::encode_field_count(field, term, &mut field_term);
            Ok(self.lexicon().find(&field_term)?.map(|postings| postings.cursor()))
        };
        let document_count = self.document_count();
        if !primary_fields.values()?.any(|code| code == field as u64 + 1) {
            let cursor = open_field(field)?;
            return Ok(cursor.map(|cursor| FieldCursor {
                cursor,
                remainder: None,
                document_count,
            }));
        }
        let Some(totals) = self.lexicon().find(term)? else { return Ok(None) };
        let mut stored_fields = Vec::new();
        for (index, &weight) in weights.iter().enumerate() {
            stored_fields.extend(open_field(index)?.map(|cursor| (index, weight, cursor)));
        }
        let remainder = Remainder {
            field,
            weight: weights.get(field).map_or(1, |&weight| weight.max(1).into()),
            layout: self.text_layout()?,
            stored_fields,
            stored_counts: Vec::new(),
        };
        let (cursor, remainder) = (totals.cursor(), Some(remainder));
        Ok(Some(FieldCursor { cursor, remainder, document_count }))
    }
}

/// Access to a term's postings in one text field of one segment, like a [`Cursor`].
pub struct FieldCursor<'a> {
    /// The term's total counts if there is a `remainder`, or else the field's own postings.
    cursor: Cursor<'a>,
    remainder: Option<Remainder<'a>>,
    document_count: u32,
}

impl FieldCursor<'_> {
    /// Visits the postings of `docs` in order, as slices of documents and counts.
    pub fn read(&mut self, docs: Range<u32>, mut visit: impl FnMut(&[u32], &[u32])) -> Result<()> {
        let Some(remainder) = &mut self.remainder else { return self.cursor.read(docs, visit) };
        let (mut field_docs, mut counts, mut result) = (Vec::new(), Vec::new(), Ok(()));
        self.cursor.read(docs, |docs, totals| {
            totals.clone_into(&mut counts);
            if let Err(error) = remainder.restrict_counts(docs, &mut counts) {
                result = Err(error);
            }
            field_docs.clear();
            field_docs.extend(docs.iter().zip(&counts).filter(|p| *p.1 > 0).map(|p| *p.0));
            counts.retain(|&count| count > 0);
            visit(&field_docs, &counts);
        })?;
        result
    }

    /// Looks up the count in each of `docs`: zero where the field does not contain the term.
    pub fn lookup_frequencies(&mut self, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        self.cursor.lookup_frequencies(docs, counts)?;
        self.remainder.as_mut().map_or(Ok(()), |remainder| remainder.restrict_counts(docs, counts))
    }

    /// Adds the documents whose field contains the term to a set of the same segment.
    pub fn mark(&mut self, set: &mut Bitmap) -> Result<()> {
        self.read(0..self.document_count, |docs, _| docs.iter().for_each(|&doc| set.insert(doc)))
    }
}

/// Derives the counts of a field that is primary in some documents.
struct Remainder<'a> {
    field: usize,
    weight: u32,
    layout: TextLayout<'a>,
    /// The index, weight and postings of each field that has postings of its own for the term.
    stored_fields: Vec<(usize, u8, Cursor<'a>)>,
    stored_counts: Vec<u32>,
}

impl Remainder<'_> {
    /// Replaces the total count in each of `docs` with the field's.
    fn restrict_counts(&mut self, docs: &[u32], counts: &mut [u32]) -> Result<()> {
        for (count, &doc) in counts.iter_mut().zip(docs) {
            *count *= u32::from(self.layout.primary_field(doc)? == Some(self.field));
        }
        self.stored_counts.resize(docs.len(), 0);
        let stored_counts = &mut self.stored_counts;
        for (_, weight, cursor) in self.stored_fields.iter_mut().filter(|f| f.0 != self.field) {
            cursor.lookup_frequencies(docs, stored_counts)?;
            for (count, stored) in counts.iter_mut().zip(&*stored_counts) {
                *count = count.saturating_sub(stored.saturating_mul((*weight).into()));
            }
        }
        if self.weight > 1 {
            counts[..docs.len()].iter_mut().for_each(|count| *count /= self.weight);
        }
        // The field has stored counts exactly in the documents where it is not primary.
        if let Some((_, _, cursor)) = self.stored_fields.iter_mut().find(|f| f.0 == self.field) {
            cursor.lookup_frequencies(docs, stored_counts)?;
            counts.iter_mut().zip(stored_counts).for_each(|(count, stored)| *count |= *stored);
        }
        Ok(())
    }
}
