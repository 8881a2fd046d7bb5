//! The positions of one term, laid out for random access to one posting.
//!
//! ```text
//! term:  rank table, if the postings are a column | block offsets, if needed | blocks
//! block: u8 padding bits << 5 | width | a start bit per position | `width` bits per position
//! ```
//!
//! A block covers [`BLOCK_POSTINGS`] postings, so a posting's rank identifies its block. The start
//! bits mark each posting's first position, and a select on them finds its positions. These are
//! absolute and of one width, so they can be searched without decoding. Every posting has at least
//! one position; how many is independent of its count, which includes field weights.

mod block;
mod decoder;
mod encoder;

pub use self::{decoder::*, encoder::*};

/// The postings in a full block.
pub const BLOCK_POSTINGS: usize = 64;
/// How many bytes must follow the last term, so that the decoder can load past its end.
pub const PADDING: usize = 32;
/// The rank of a document that does not contain the term.
pub const NO_RANK: u32 = u32::MAX;

/// The documents that one entry of a rank table serves: 64 on each side of the one that it ranks.
const RANK_INTERVAL: u32 = 128;

/// A position below 2³¹, and whether it is the first of its posting, as the encoder takes them.
#[inline(always)]
pub fn mark_position(position: u32, is_first: bool) -> u32 {
    position << 1 | u32::from(is_first)
}
