//! The reasons why indexes are incompatible, or a commit is refused.

use std::path::PathBuf;

/// Why indexes are incompatible, or a commit is refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum IndexError {
    /// The list of shards is empty.
    #[error("no index to open: the list of paths is empty")]
    NoShards,
    /// The list of statistics is empty.
    #[error("no statistics to sum: the list is empty")]
    NoStatistics,
    /// Two shards cannot be searched as one index.
    #[error("{}, searched with {}, {reason}", path.display(), first_path.display())]
    ShardMismatch { path: PathBuf, first_path: PathBuf, reason: ShardMismatch },
    /// Two shards have a live document with the same id.
    #[error("the id {id:?} is in both {} and {}; delete it from one shard", first_path.display(), path.display())]
    DuplicateShardId { id: String, first_path: PathBuf, path: PathBuf },
    /// Statistics were computed with another analyzer.
    #[error(
        "the analyzers differ, so the terms do not correspond: {expected:?} and {actual:?}; \
         build every shard with the same analyzer"
    )]
    AnalyzerMismatch { expected: String, actual: String },
    /// A build without documents or terms would have replaced an index.
    #[error("the input has no documents with text, so the index in {} was not replaced; check the input, or allow an empty index", path.display())]
    EmptyOverwrite { path: PathBuf },
}

/// What differs between two shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ShardMismatch {
    #[error("has another analyzer; build every shard with the same one")]
    Analyzer,
    #[error("stores or filters by other fields; build every shard with the same ones")]
    Fields,
    #[error("scores by other statistics; have every shard adopt the same ones")]
    Statistics,
    #[error("is given twice")]
    Repeated,
}
