//! The numbers of the sections in each kind of [container](crate::container).

mod commit;
pub mod weights;

pub use commit::*;

/// A segment. A build's temporary runs have only the terms, postings, positions and words.
pub mod segment {
    /// Each term's [postings](crate::postings) in term order, then [padding](crate::block::PADDING).
    pub const POSTINGS: usize = 0;
    /// [Packed](crate::packed): where each term's postings start, and where the last end.
    pub const POSTING_OFFSETS: usize = 1;
    /// An FST from term to ordinal.
    pub const TERMS: usize = 2;
    /// Blocks of [ids](crate::ids).
    pub const IDS: usize = 3;
    /// Packed: where each block of ids starts, and where the last ends.
    pub const ID_OFFSETS: usize = 4;
    /// Packed: the documents in the order of their [id keys](crate::ids::key).
    pub const ID_ORDER: usize = 5;
    /// Packed: each document's length in terms.
    pub const LENGTHS: usize = 6;
    /// Blocks of [stored](crate::stored) documents.
    pub const STORED: usize = 7;
    /// Packed: where each stored block starts, and where the last ends.
    pub const STORED_OFFSETS: usize = 8;
    /// Packed: each stored block's first document, then the number of stored documents.
    pub const STORED_FIRSTS: usize = 9;

    // The remaining sections are absent in format 1.

    /// The concatenated prefixes that blocks of ids refer to.
    pub const ID_PREFIXES: usize = 10;
    /// Packed: where each prefix starts, and where the last ends.
    pub const ID_PREFIX_OFFSETS: usize = 11;
    /// Each text term's [positions](crate::positions), then [padding](crate::positions::PADDING).
    pub const POSITIONS: usize = 12;
    /// Packed: where each text term's positions start, and where the last end.
    pub const POSITION_OFFSETS: usize = 13;
    /// In a stemmed index, an FST from normalized word to term ordinal.
    pub const WORDS: usize = 14;
    /// Packed: each document's primary text field, as its index plus 1, or 0 for none. A single
    /// value applies to all documents.
    pub const PRIMARY_FIELDS: usize = 15;
    /// Packed: the distinct values of [`PRIMARY_FIELDS`], ascending.
    pub const PRIMARY_FIELD_SET: usize = 16;
    /// Packed: where each document's text values start in the next two sections, and where the last
    /// end. A single value of the primary field has no entry. A single offset applies to all documents.
    pub const BOUNDARY_OFFSETS: usize = 17;
    /// Packed: the position after each text value.
    pub const BOUNDARY_ENDS: usize = 18;
    /// Packed: the field of each text value, numbered as in [`PRIMARY_FIELDS`].
    pub const BOUNDARY_FIELDS: usize = 19;
    /// For each field that has values: its [ordinals](crate::doc_values).
    pub const DOC_VALUES: usize = 20;
    /// For each number or date field that has values: its [keys](crate::doc_values::SortKeys).
    pub const SORT_KEYS: usize = 21;
    /// Packed: the ascending ordinals of the frequent terms whose adjacent pairs have postings.
    pub const PAIR_TERMS: usize = 22;
    /// For each ordered pair of those terms, the postings of the documents in which the second
    /// directly follows the first, then padding. A pair that never occurs has no bytes.
    pub const PAIR_POSTINGS: usize = 23;
    /// Packed: where each pair's postings start, by first and then second term, and where the last end.
    pub const PAIR_OFFSETS: usize = 24;
}
