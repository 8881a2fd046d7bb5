//! The dictionary's terms that are not terms of the text: keywords and per-field counts.
//!
//! ```text
//! keyword:     FF | LEB128 keyword field | value
//! field count: FF | 80 00 | LEB128 text field | term
//! ```
//!
//! No LEB128 encoder writes `80 00`, so the two kinds never collide.

use crate::varint;

const FIELD_COUNT_PREFIX: [u8; 3] = [0xff, 0x80, 0x00];

/// Replaces `out` with the term whose postings count `term` in the text field with this index.
#[inline]
pub fn encode_field_count(field: usize, term: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.extend(FIELD_COUNT_PREFIX);
    varint::write_varint(out, field as u64);
    out.extend_from_slice(term);
}

/// Inverts [`encode_field_count`].
pub fn parse_field_count(term: &[u8]) -> Option<(usize, &[u8])> {
    let mut rest = term.strip_prefix(&FIELD_COUNT_PREFIX)?;
    Some((varint::read_varint_as(&mut rest)?, rest))
}

/// The field's index and the value of a [keyword's term](crate::dictionary::filter_term).
#[inline]
pub fn parse_keyword(term: &[u8]) -> Option<(usize, &[u8])> {
    let mut rest = term.strip_prefix(&[0xff]).filter(|_| !term.starts_with(&FIELD_COUNT_PREFIX))?;
    Some((varint::read_varint_as(&mut rest)?, rest))
}
