//! The on-disk format of tfidf-index: what the bytes mean, with each encoder beside its decoder.
//!
//! Nothing here opens a file. Decoders return `Error::Damaged` for bytes that no encoder
//! writes; `docs/format.md` in the repository is the specification.

// Factors and bitmaps are read in place from mapped files.
#[cfg(target_endian = "big")]
compile_error!("tfidf-index needs a little-endian target");

pub mod block;
pub mod bounds;
pub mod column;
pub mod container;
pub mod dictionary;
pub mod doc_values;
pub mod field_terms;
pub mod ids;
pub mod list;
pub mod manifest;
pub mod packed;
pub mod positions;
pub mod postings;
mod prefetch;
pub mod sections;
#[cfg(test)]
mod simd_tests;
pub mod stored;
pub mod varint;

pub use prefetch::prefetch;
