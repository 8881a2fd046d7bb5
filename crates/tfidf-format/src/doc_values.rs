//! Doc values: for one field of a segment, the ordinals of each document's values.
//!
//! An ordinal is a value's index among the field's sorted distinct values. A keyword field's values
//! are consecutive terms of the dictionary; a number or date field's are [`SortKeys`].
//!
//! ```text
//! u32 value count | u32 first term | u32 is multi-valued | u32 length of the ordinals
//! u32 minimum and maximum ordinal of each block | u32 offsets, if multi-valued | ordinals
//! ```

use tfidf_core::{FieldType, ValueField};

/// How many documents share a minimum and a maximum ordinal.
pub const DOC_VALUES_BLOCK: usize = 256;

/// The field number of a field's sections in a container.
pub fn get_section_field(field: ValueField) -> usize {
    match field.field_type {
        FieldType::Number => field.index * 4 + 1,
        FieldType::Date => field.index * 4 + 2,
        _ => field.index * 4,
    }
}

/// Ordinals, in the narrowest type that can represent the value count.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is named after its type")]
pub enum Ordinals<'a> {
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
}

impl Ordinals<'_> {
    /// The ordinal at `index`, or `u32::MAX` if that is out of range.
    #[inline(always)]
    pub fn get(&self, index: usize) -> u32 {
        match self {
            Self::U8(ordinals) => ordinals.get(index).map_or(u32::MAX, |&ordinal| ordinal.into()),
            Self::U16(ordinals) => ordinals.get(index).map_or(u32::MAX, |&ordinal| ordinal.into()),
            Self::U32(ordinals) => ordinals.get(index).copied().unwrap_or(u32::MAX),
        }
    }
}

/// The parts of an encoded field.
#[derive(Clone, Copy)]
pub struct OrdinalTable<'a> {
    /// How many distinct values there are. As an ordinal, it means that a document has no value.
    pub value_count: u32,
    /// In a keyword field, the dictionary ordinal of the first value.
    pub first_term: u32,
    /// The minimum and maximum ordinal in each block; `[u32::MAX, 0]` if it has none.
    pub block_bounds: &'a [[u32; 2]],
    /// In a multi-valued field, where each document's ordinals start, and where the last end.
    pub offsets: Option<&'a [u32]>,
    /// The documents' ordinals. Without `offsets` there is one for each, padded to a whole block.
    pub ordinals: Ordinals<'a>,
}

impl<'a> OrdinalTable<'a> {
    /// Splits the words of a field. Returns `None` if their lengths are inconsistent.
    pub fn parse(words: &'a [u32], document_count: u32) -> Option<Self> {
        let (&[value_count, first_term, is_multi_valued, length], mut rest) =
            words.split_first_chunk()?;
        let block_count = (document_count as usize).div_ceil(DOC_VALUES_BLOCK);
        let block_bounds = rest.split_off(..block_count * 2)?.as_chunks().0;
        let offsets = match is_multi_valued {
            0 if length as usize == block_count * DOC_VALUES_BLOCK => None,
            1 if value_count <= length => Some(rest.split_off(..=document_count as usize)?),
            _ => return None,
        };
        let ordinals = match get_ordinal_bytes(value_count) {
            1 => Ordinals::U8(bytemuck::cast_slice(rest).get(..length as usize)?),
            2 => Ordinals::U16(bytemuck::cast_slice(rest).get(..length as usize)?),
            _ => Ordinals::U32(rest.get(..length as usize)?),
        };
        let table = Self { value_count, first_term, block_bounds, offsets, ordinals };
        (value_count <= length).then_some(table)
    }

    /// The ordinals of a document's values, ascending.
    #[inline]
    pub fn doc_ordinals(&self, doc: u32) -> impl DoubleEndedIterator<Item = u32> + use<'a> {
        let (doc, ordinals, value_count) = (doc as usize, self.ordinals, self.value_count);
        let indexes = match self.offsets.map(|offsets| offsets.get(doc..doc + 2)) {
            None => doc..doc + 1,
            Some(Some(&[start, end])) => {
                start as usize..end.min(start.saturating_add(value_count)) as usize
            }
            Some(_) => 0..0,
        };
        indexes.map(move |index| ordinals.get(index)).filter(move |&ordinal| ordinal < value_count)
    }
}

fn get_ordinal_bytes(value_count: u32) -> usize {
    match value_count {
        ..0x100 => 1,
        0x100..0x1_0000 => 2,
        _ => 4,
    }
}

/// Transposes the documents of each value into the ordinals of each document.
#[derive(Default)]
pub struct OrdinalEncoder {
    /// The concatenated documents of all values; fewer than 2³².
    docs: Vec<u32>,
    /// Where each value's documents start in `docs`.
    value_starts: Vec<u32>,
}

impl OrdinalEncoder {
    /// Adds the next value in order, with its distinct documents.
    pub fn push_value(&mut self, docs: impl IntoIterator<Item = u32>) {
        self.value_starts.push(self.docs.len() as u32);
        self.docs.extend(docs);
    }

    /// How many pairs of a value and a document have been added.
    pub fn pair_count(&self) -> u64 {
        self.docs.len() as u64
    }

    fn for_each_pair(&self, mut visit: impl FnMut(usize, u32)) {
        let mut docs = &self.docs[..];
        for (ordinal, &start) in self.value_starts.iter().enumerate().rev() {
            let value_docs;
            (docs, value_docs) = docs.split_at(start as usize);
            value_docs.iter().for_each(|&doc| visit(doc as usize, ordinal as u32));
        }
    }

    /// Encodes the field. All documents are below `document_count`.
    pub fn finish(self, first_term: u32, document_count: u32) -> Vec<u32> {
        let value_count = self.value_starts.len() as u32;
        let block_count = (document_count as usize).div_ceil(DOC_VALUES_BLOCK);
        let mut bounds = vec![[u32::MAX, 0]; block_count];
        let mut ordinals = vec![value_count; block_count * DOC_VALUES_BLOCK];
        let mut is_multi_valued = false;
        self.for_each_pair(|doc, ordinal| {
            let [min, max] = &mut bounds[doc / DOC_VALUES_BLOCK];
            (*min, *max) = (ordinal.min(*min), ordinal.max(*max));
            is_multi_valued |= std::mem::replace(&mut ordinals[doc], ordinal) != value_count;
        });
        let mut offsets = Vec::new();
        if is_multi_valued {
            // A counting sort. Ordinals are visited in descending order and fill each range from
            // its end, which leaves each offset at the range's start.
            offsets.resize(document_count as usize + 1, 0);
            self.docs.iter().for_each(|&doc| offsets[doc as usize] += 1);
            (1..offsets.len()).for_each(|doc| offsets[doc] += offsets[doc - 1]);
            ordinals.resize(self.docs.len(), 0);
            self.for_each_pair(|doc, ordinal| {
                offsets[doc] -= 1;
                ordinals[offsets[doc] as usize] = ordinal;
            });
        }
        let header = [value_count, first_term, is_multi_valued.into(), ordinals.len() as u32];
        let mut words = [&header[..], bounds.as_flattened(), &offsets].concat();
        let ordinal_bytes = get_ordinal_bytes(value_count);
        words.extend(ordinals.chunks(4 / ordinal_bytes).map(|group| {
            let shifts = (0..).step_by(8 * ordinal_bytes);
            group.iter().zip(shifts).fold(0, |word, (ordinal, shift)| word | ordinal << shift)
        }));
        words
    }
}

/// The ascending [sort keys](tfidf_core::FieldValue::to_sort_key) of a number or date field.
///
/// ```text
/// u128 first key | u8 shift | u8 width | `width` bytes of (key − first) >> shift for each | 16 zeros
/// ```
#[derive(Clone, Copy, Default)]
pub struct SortKeys<'a> {
    first: u128,
    shift: u8,
    width: usize,
    bytes: &'a [u8],
}

impl<'a> SortKeys<'a> {
    /// Encodes distinct, ascending keys.
    pub fn encode(keys: impl Iterator<Item = u128> + Clone) -> Vec<u8> {
        let first = keys.clone().next().unwrap_or(0);
        let used_bits = keys.clone().fold(0, |bits, key| bits | (key - first));
        let shift = used_bits.trailing_zeros() % u128::BITS;
        let width = (used_bits >> shift).checked_ilog2().unwrap_or(0) as usize / 8 + 1;
        let mut bytes = [&first.to_le_bytes()[..], &[shift as u8, width as u8]].concat();
        keys.for_each(|key| bytes.extend(&((key - first) >> shift).to_le_bytes()[..width]));
        bytes.extend([0; 16]);
        bytes
    }

    /// Reads the header. Returns `None` if it is malformed.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (first, rest) = bytes.split_first_chunk()?;
        let (&[shift @ ..128, width @ 1..=16], bytes) = rest.split_first_chunk()? else {
            return None;
        };
        Some(Self { first: u128::from_le_bytes(*first), shift, width: width.into(), bytes })
    }

    /// The key with this ordinal, which is below the field's value count.
    #[inline]
    pub fn get(&self, ordinal: u32) -> Option<u128> {
        let word = self.bytes.get(ordinal as usize * self.width..)?.first_chunk()?;
        let delta = u128::from_le_bytes(*word) & u128::MAX >> (128 - 8 * self.width);
        self.first.checked_add(delta << self.shift)
    }
}
