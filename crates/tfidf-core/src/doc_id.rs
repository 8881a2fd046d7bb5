//! Document numbers.

/// A document's number in one snapshot, in order of insertion.
///
/// Another commit may number the documents differently; only string ids are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocId(pub u32);
