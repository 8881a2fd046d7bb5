//! One term's postings: a list, or a column if the term is frequent.
//!
//! ```text
//! LEB128 df << 2 | 0          | list
//! LEB128 df << 2 | log₂ bits  | column | LEB128 escapes | list of the escapes
//! ```

use crate::{
    block::{Block, PADDING},
    column::{self, Column},
    list::{ListEncoder, PostingList},
    varint,
};

/// A term in at least one document out of this many gets a column, if that is small enough.
const MAX_DOCS_PER_COLUMN_POSTING: u64 = 10;
/// The largest ratio of a column's size to that of the equivalent list.
const MAX_COLUMN_GROWTH: f32 = 2.6;
/// A list with fewer postings is cheap whatever its density.
const MIN_COLUMN_DF: u32 = 256;

/// A term's encoded postings.
#[derive(Clone, Copy)]
pub struct Postings<'a> {
    /// The number of the segment's documents that contain the term, deleted or not.
    pub df: u32,
    /// The column, if the term has one.
    pub column: Option<Column<'a>>,
    /// Every posting or, beside a column, its escapes.
    pub list: PostingList<'a>,
}

impl<'a> Postings<'a> {
    /// Reads the header of postings in a segment of `document_count`. `bytes` include the padding.
    #[inline]
    pub fn parse(mut bytes: &'a [u8], document_count: u32) -> Option<Self> {
        let header = varint::read_varint(&mut bytes)?;
        let df = u32::try_from(header >> 2).ok().filter(|df| (1..=document_count).contains(df))?;
        let (column, list_len) = match header & 3 {
            0 => (None, df),
            log => {
                let column = Column::split_off(&mut bytes, document_count, 1 << log)?;
                (Some(column), varint::read_varint_as(&mut bytes)?)
            }
        };
        Some(Self { df, column, list: PostingList::new(bytes, list_len, document_count)? })
    }
}

/// The most bytes that [`read_doc_freq`] reads.
pub const MAX_HEADER_BYTES: u64 = 5;

/// Reads only the df from the start of a term's postings.
#[inline]
pub fn read_doc_freq(mut bytes: &[u8]) -> Option<u32> {
    (varint::read_varint(&mut bytes)? >> 2).try_into().ok()
}

/// Appends the postings pushed to `encoder`, at least one, to `out` in the form that suits them.
pub fn write(encoder: &mut ListEncoder, document_count: u32, out: &mut Vec<u8>) {
    let (df, start) = (encoder.count(), out.len());
    varint::write_varint(out, u64::from(df) << 2);
    let header = out.len();
    encoder.finish(out);
    if df < MIN_COLUMN_DF || u64::from(df) * MAX_DOCS_PER_COLUMN_POSTING < document_count.into() {
        return;
    }
    let padded = [&out[header..], &[0; PADDING]].concat();
    let Some(list) = PostingList::new(&padded, df, document_count) else { return };
    let Some(bits) = choose_column_width(list, document_count, out.len() - header) else { return };

    out.truncate(start);
    varint::write_varint(out, u64::from(df) << 2 | u64::from(bits.ilog2()));
    let (codes, escape) = (out.len(), column::compute_escape(bits));
    out.resize(codes + column::compute_size(document_count, bits), 0);
    for_each_block(list, |docs, counts| {
        for (&doc, &count) in docs.iter().zip(counts) {
            column::set_count(&mut out[codes..], bits, doc, count);
            if count >= escape {
                encoder.push(doc, count - escape + 1);
            }
        }
    });
    varint::write_varint(out, encoder.count().into());
    encoder.finish(out);
}

/// The narrowest width that leaves few escapes, unless it makes the column too large.
fn choose_column_width(
    list: PostingList<'_>,
    document_count: u32,
    list_size: usize,
) -> Option<u32> {
    let mut escapes = [0; 2];
    for_each_block(list, |_, counts| {
        for (escapes, bits) in escapes.iter_mut().zip([2, 4]) {
            *escapes +=
                counts.iter().filter(|&&count| count >= column::compute_escape(bits)).count();
        }
    });
    let are_few = |escapes: usize| escapes * 8 <= list.count() as usize;
    let max_size = (list_size as f32 * MAX_COLUMN_GROWTH) as usize;
    let fits = |bits| column::compute_size(document_count, bits) <= max_size;
    let bits = match escapes.map(are_few) {
        [true, _] => 2,
        [_, false] if fits(8) => 8,
        _ => 4,
    };
    fits(bits).then_some(bits)
}

fn for_each_block(list: PostingList<'_>, mut visit: impl FnMut(&[u32], &[u32])) {
    let mut block = Block::default();
    let mut index = 0;
    while list.decode(index, &mut block).is_some() {
        visit(&block.docs[..block.len], &block.counts[..block.len]);
        index += 1;
    }
}
