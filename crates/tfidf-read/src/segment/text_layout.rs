//! How each document's text divides into values, and which fields those belong to.

use tfidf_core::Result;
use tfidf_format::{packed::Packed, sections::segment::*};

use crate::SegmentReader;

/// One text value of a document. It starts at the end of the previous value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueBoundary {
    /// The position after the value; `u32::MAX` for the document's last value.
    pub end: u32,
    /// The index of its text field, if it has one.
    pub field: Option<usize>,
}

/// The text values of a segment's documents.
#[derive(Clone, Copy)]
pub struct TextLayout<'a> {
    primary_fields: Option<Packed<'a>>,
    /// The offsets, ends and fields of the values, if any document has several.
    boundaries: Option<[Packed<'a>; 3]>,
}

impl SegmentReader {
    /// The layout of the documents' text.
    pub fn text_layout(&self) -> Result<TextLayout<'_>> {
        let boundaries = match self.find_packed(BOUNDARY_OFFSETS)? {
            Some(offsets) if offsets.count() > 1 => {
                Some([offsets, self.packed(BOUNDARY_ENDS)?, self.packed(BOUNDARY_FIELDS)?])
            }
            _ => None,
        };
        Ok(TextLayout { primary_fields: self.find_packed(PRIMARY_FIELDS)?, boundaries })
    }
}

impl TextLayout<'_> {
    /// Whether no document has two text values. Only a segment with positions records them.
    #[inline]
    pub fn is_single_valued(&self) -> bool {
        self.boundaries.is_none()
    }

    /// The field whose counts are not stored for this document, because they are what remains of
    /// the total counts: its longest, or `None` if it has text outside any field.
    #[inline]
    pub fn primary_field(&self, doc: u32) -> Result<Option<usize>> {
        let Some(fields) = self.primary_fields else { return Ok(None) };
        fields.get(if fields.count() == 1 { 0 } else { doc.into() }).map(decode_field)
    }

    /// Replaces `values` with a document's text values, in order. There is at least one.
    pub fn value_boundaries(&self, doc: u32, values: &mut Vec<ValueBoundary>) -> Result<()> {
        values.clear();
        if let Some([offsets, ends, fields]) = &self.boundaries {
            for index in offsets.span(doc.into())? {
                let (end, field) = (ends.get(index)? as u32, decode_field(fields.get(index)?));
                values.push(ValueBoundary { end, field });
            }
        }
        match values.last_mut() {
            Some(last) => last.end = u32::MAX,
            None => values.push(ValueBoundary { end: u32::MAX, field: self.primary_field(doc)? }),
        }
        Ok(())
    }
}

#[inline]
fn decode_field(code: u64) -> Option<usize> {
    (code as usize).checked_sub(1)
}
