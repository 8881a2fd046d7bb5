//! The sections of a weights file: what one weighting derives from one segment.

/// An `f32` per document, padded to a whole [group](crate::bounds::GROUP).
pub const FACTORS: usize = 0;
/// The [bounds](crate::bounds) of the terms that have them stored.
pub const BOUNDS: usize = 1;
/// Packed: where each term's bounds start, and where the last end.
pub const BOUND_OFFSETS: usize = 2;
/// The low byte of each of those terms' ordinals.
pub const ORDINALS: usize = 3;
/// For each 256 ordinals, and for the end, how many of those terms come before, as `u32`.
pub const ORDINAL_STARTS: usize = 4;
