//! The values of a segment's keyword, number and date fields, by document.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    sync::OnceLock,
};

use fst::{IntoStreamer, Streamer};
use tfidf_core::{Error, FieldType, FieldValue, Result, ValueField};
pub use tfidf_format::doc_values::{DOC_VALUES_BLOCK, Ordinals};
use tfidf_format::{
    doc_values::{OrdinalEncoder, OrdinalTable, SortKeys, get_section_field},
    field_terms,
    sections::segment::{DOC_VALUES, SORT_KEYS},
};

use crate::{SegmentReader, TermPostings};

/// The encoded doc values that a segment's file does not contain.
#[derive(Default)]
pub(super) struct DerivedDocValues {
    /// The keyword fields of a format 1 segment, by index.
    keywords: OnceLock<BTreeMap<usize, Vec<u32>>>,
    /// A field in which no document has a value.
    empty: OnceLock<Vec<u32>>,
}

impl SegmentReader {
    /// The values of a field, including those of deleted documents.
    pub fn doc_values(&self, field: ValueField) -> Result<DocValues<'_>> {
        let (file, section_field) = (self.file(), get_section_field(field));
        let mut words = self.read_stored_ordinals(field)?;
        if file.version() == 1 && field.field_type == FieldType::Keyword {
            words = self.get_derived_keywords()?.get(&field.index).map_or(&[], Vec::as_slice);
        }
        if words.is_empty() {
            let encode = || OrdinalEncoder::default().finish(0, self.document_count());
            words = self.derived_doc_values.empty.get_or_init(encode);
        }
        let keys = match file.find_section((SORT_KEYS, section_field)) {
            Some(section) => SortKeys::parse(section.all()?),
            None => Some(SortKeys::default()),
        };
        let parts = OrdinalTable::parse(words, self.document_count()).zip(keys);
        let (table, keys) = parts.ok_or_else(|| report_malformed(self, field))?;
        Ok(DocValues { segment: self, field, table, keys })
    }

    /// Whether the file has the field's values, so that [`Self::doc_values`] derives nothing.
    pub fn stores_doc_values(&self, field: ValueField) -> bool {
        self.file().find_section((DOC_VALUES, get_section_field(field))).is_some()
    }

    /// The encoded ordinals of a field in the file; empty if there are none.
    pub(super) fn read_stored_ordinals(&self, field: ValueField) -> Result<&[u32]> {
        let Some(section) = self.file().find_section((DOC_VALUES, get_section_field(field))) else {
            return Ok(&[]);
        };
        bytemuck::try_cast_slice(section.all()?).map_err(|_| report_malformed(self, field))
    }

    fn get_derived_keywords(&self) -> Result<&BTreeMap<usize, Vec<u32>>> {
        let cache = &self.derived_doc_values.keywords;
        match cache.get() {
            Some(keywords) => Ok(keywords),
            None => self.derive_keywords().map(|keywords| cache.get_or_init(|| keywords)),
        }
    }

    /// Encodes the doc values of each keyword field from its postings.
    pub(super) fn derive_keywords(&self) -> Result<BTreeMap<usize, Vec<u32>>> {
        let dictionary = self.lexicon().dictionary()?;
        let mut terms = dictionary.range().ge([0xff]).into_stream();
        let (mut fields, mut docs) = (BTreeMap::new(), Vec::new());
        while let Some((term, ordinal)) = terms.next() {
            if let Some((field, _)) = field_terms::parse_keyword(term) {
                self.lexicon().postings(ordinal)?.read(|block, _| docs.extend_from_slice(block))?;
                let entry = fields.entry(field).or_insert((ordinal, OrdinalEncoder::default()));
                entry.1.push_value(docs.drain(..));
            }
        }
        let encoded = fields.into_iter().map(|(field, (first_term, encoder))| {
            (field, encoder.finish(first_term as u32, self.document_count()))
        });
        Ok(encoded.collect())
    }
}

/// One field of one segment: its sorted distinct values, and each document's ordinals among them.
///
/// Ordinals that come from [`ordinals`](Self::ordinals) and [`offsets`](Self::offsets) have valid
/// checksums, but are not checked to be in range.
#[derive(Clone, Copy)]
pub struct DocValues<'a> {
    segment: &'a SegmentReader,
    field: ValueField,
    table: OrdinalTable<'a>,
    keys: SortKeys<'a>,
}

impl<'a> DocValues<'a> {
    /// How many distinct values there are. As an ordinal, it means that a document has no value.
    #[inline]
    pub fn value_count(&self) -> u32 {
        self.table.value_count
    }

    /// All documents' ordinals. Without [`offsets`](Self::offsets) there is one for each document,
    /// padded to a multiple of [`DOC_VALUES_BLOCK`].
    #[inline]
    pub fn ordinals(&self) -> Ordinals<'a> {
        self.table.ordinals
    }

    /// If any document has several values: where each one's ordinals start, and where the last end.
    #[inline]
    pub fn offsets(&self) -> Option<&'a [u32]> {
        self.table.offsets
    }

    /// The minimum and maximum ordinal of each [`DOC_VALUES_BLOCK`] documents; `[u32::MAX, 0]` if
    /// they have no value.
    #[inline]
    pub fn block_bounds(&self) -> &'a [[u32; 2]] {
        self.table.block_bounds
    }

    /// The ordinals of a document's values, ascending.
    #[inline]
    pub fn doc_ordinals(&self, doc: u32) -> impl DoubleEndedIterator<Item = u32> + use<'a> {
        self.table.doc_ordinals(doc)
    }

    /// A document's values, ascending.
    pub fn read_values(&self, doc: u32) -> Result<Vec<FieldValue>> {
        self.doc_ordinals(doc).map(|ordinal| self.value(ordinal)).collect()
    }

    /// The [sort key](FieldValue::to_sort_key) of the number or date with this ordinal.
    #[inline]
    pub fn sort_key(&self, ordinal: u32) -> Result<u128> {
        self.keys.get(ordinal).ok_or_else(|| report_malformed(self.segment, self.field))
    }

    /// In a keyword field, how many documents have each value, deleted or not.
    pub fn list_doc_freqs(&self) -> Option<impl Iterator<Item = Result<u32>>> {
        let terms = (u64::from(self.table.first_term)..).take(self.value_count() as usize);
        let is_keyword = self.field.field_type == FieldType::Keyword;
        is_keyword.then(|| terms.map(|term| self.segment.lexicon().doc_freq(term)))
    }

    /// In a keyword field, the ordinal of the value that has these `postings`.
    pub fn find_keyword_ordinal(&self, postings: &TermPostings<'_>) -> Option<u32> {
        let ordinal = postings.ordinal().checked_sub(self.table.first_term)?;
        (ordinal < self.value_count()).then_some(ordinal)
    }

    /// The value with this ordinal.
    pub fn value(&self, ordinal: u32) -> Result<FieldValue> {
        let value = if self.field.field_type == FieldType::Keyword {
            let term = self.segment.term(u64::from(self.table.first_term) + u64::from(ordinal))?;
            let keyword = field_terms::parse_keyword(&term).map(|(_, keyword)| keyword);
            keyword.and_then(|keyword| str::from_utf8(keyword).ok()).map(FieldValue::from)
        } else {
            FieldValue::from_sort_key(self.sort_key(ordinal)?, self.field.field_type)
        };
        value.ok_or_else(|| report_malformed(self.segment, self.field))
    }

    /// The ordinals of the values between two bounds.
    pub fn ordinal_range(
        &self,
        low: Bound<&FieldValue>,
        high: Bound<&FieldValue>,
    ) -> Result<Range<u32>> {
        let start = match low {
            Bound::Included(low) => self.partition_point(|value| value < low)?,
            Bound::Excluded(low) => self.partition_point(|value| value <= low)?,
            Bound::Unbounded => 0,
        };
        let end = match high {
            Bound::Included(high) => self.partition_point(|value| value <= high)?,
            Bound::Excluded(high) => self.partition_point(|value| value < high)?,
            Bound::Unbounded => self.value_count(),
        };
        Ok(start..end.max(start))
    }

    fn partition_point(&self, is_before: impl Fn(&FieldValue) -> bool) -> Result<u32> {
        let (mut low, mut high) = (0, self.value_count());
        while low < high {
            let middle = low.midpoint(high);
            if is_before(&self.value(middle)?) { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }
}

#[cold]
pub(super) fn report_malformed(segment: &SegmentReader, field: ValueField) -> Error {
    let ValueField { field_type, index } = field;
    segment.file().damaged(format!("the doc values of {field_type} field {index} are malformed"))
}
