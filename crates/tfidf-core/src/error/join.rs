//! The reasons why a join's parameters are invalid.

/// Why a join's parameters are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum JoinError {
    /// The minimum score is negative or not finite.
    #[error("min_score={min_score} is invalid; it must be a finite number, 0 or more")]
    InvalidMinScore { min_score: f32 },
    /// Unordered pairs or groups were requested under `bm25` or `pivoted`.
    #[error(
        "under weighting={weighting} a pair has a different score in each direction; choose a \
         weighting such as tfidf, or request each document's k nearest"
    )]
    AsymmetricWeighting { weighting: String },
    /// A one-to-one assignment was requested within one table.
    #[error("one-to-one matching needs two tables, but no right table was given")]
    OneToOneWithinTable,
    /// Only one of two tables has block values.
    #[error("the {side} table has no block values, but the other has; give them for both")]
    MissingBlocks { side: &'static str },
    /// An index without stored text cannot be analyzed again.
    #[error(
        "the {side} index stores no text, and its analyzer differs from the one of the match; \
         use the index's analyzer, or build the index with stored text"
    )]
    AnalyzerMismatch { side: &'static str },
    /// An index of character n-grams has no words unless it stores text.
    #[error("the index has character n-grams and no stored text, so no words; build it with text")]
    KeywordsWithoutText,
}
