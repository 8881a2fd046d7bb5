//! Lossless compression of the words of a full chunk.
//!
//! The encoding depends only on the words: positions in short texts fit in 16 bits, and postings
//! without a large count are a [`Block`].

use tfidf_format::block::{BLOCK, Block, NO_MORE_DOCS};

use super::{COUNT_BITS, LARGE_COUNT};

/// How the words are encoded.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// Each word as a `u16`.
    Narrow = 0,
    /// The first document as a `u32`, and the encoded [`Block`].
    Postings = 1,
}

impl Encoding {
    pub fn from_word(word: u32) -> Option<Self> {
        [Self::Narrow, Self::Postings].get(word as usize).copied()
    }
}

/// Appends the encoding of `words` to `out`, if one applies.
pub fn compress(words: &[u32; BLOCK], out: &mut Vec<u8>) -> Option<Encoding> {
    if words.iter().fold(0, |bits, word| bits | word) <= u16::MAX.into() {
        out.extend_from_slice(bytemuck::cast_slice(&words.map(|word| word as u16)));
        return Some(Encoding::Narrow);
    }
    let (docs, counts) =
        (words.map(|word| word >> COUNT_BITS), words.map(|word| word & LARGE_COUNT));
    // These folds have no early exit, so that they are vectorized.
    let ascends = docs.iter().zip(&docs[1..]).fold(true, |all, (doc, next)| all & (doc < next));
    let has_counts = counts.iter().fold(true, |all, &count| all & (count > 0));
    (ascends && has_counts).then(|| {
        out.extend(docs[0].to_ne_bytes());
        Block { docs, counts, len: BLOCK }.encode(docs[0], out);
        Encoding::Postings
    })
}

/// Appends the words to `out`. `encoded` continues with at least [`PADDING`] bytes of anything.
///
/// [`PADDING`]: tfidf_format::block::PADDING
pub fn decompress(encoding: Encoding, encoded: &[u32], out: &mut Vec<u32>) {
    match encoding {
        Encoding::Narrow => {
            let halves: &[u16] = bytemuck::cast_slice(&encoded[..BLOCK / 2]);
            out.extend(halves.iter().map(|&half| u32::from(half)));
        }
        Encoding::Postings => {
            let (mut block, bytes) = (Block::default(), bytemuck::cast_slice(&encoded[1..]));
            block.decode(bytes, BLOCK, encoded[0], NO_MORE_DOCS).expect("compress wrote the block");
            out.extend(
                block.docs.iter().zip(&block.counts).map(|(doc, count)| doc << COUNT_BITS | count),
            );
        }
    }
}
