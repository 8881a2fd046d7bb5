//! The sections of deletions and statistics files.

/// The deleted documents of one segment.
pub mod deletions {
    /// A bit per document in `u64` words, set if it is deleted.
    pub const DELETED: usize = 0;
    /// Pairs of `u32`, ascending: a term's ordinal, and how many deleted documents contain it.
    pub const DELETED_DOC_FREQS: usize = 1;
}

/// The statistics of a corpus.
pub mod statistics {
    /// `N` and the total length as `u64`, then the sum of the pivot norms as `u128`.
    pub const TOTALS: usize = 0;
    /// The analyzer's description.
    pub const ANALYZER: usize = 1;
    /// An FST from term to df.
    pub const DFS: usize = 2;
}
