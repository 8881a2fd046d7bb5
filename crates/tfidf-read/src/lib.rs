//! Memory-maps the segments of a tfidf-index and derives their norms.
//!
//! From the bottom up: a [`Lexicon`] finds a term's postings and a [`Cursor`] iterates over them; a
//! [`SegmentReader`] adds its documents; a [`SegmentSet`] is some segments with their statistics; and a
//! [`Snapshot`] is one commit, with its [`Weights`]. Nothing here writes or locks a file.

mod bounds;
mod cursor;
mod derivation_cache;
mod drift;
mod forward;
mod lexicon;
mod map;
pub mod norms;
mod segment;
mod segment_set;
mod shard;
mod snapshot;
mod statistics;
mod verify;
mod weights;

pub use bounds::*;
pub use cursor::*;
pub use drift::{StaleWeights, compute_score_ratio};
pub use forward::TermCounts;
pub use lexicon::*;
pub use map::{FileCache, TransientMap, map_file, open_file, read_manifest};
pub use segment::*;
pub use segment_set::SegmentSet;
pub use shard::Shard;
pub use snapshot::Snapshot;
pub use statistics::Statistics;
pub use weights::*;
