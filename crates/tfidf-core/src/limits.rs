//! The limits of an index. Input past one of them is refused with [`Error::Limit`].

use crate::{Error, Result};

/// A named maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// The name of what is counted.
    pub name: &'static str,
    /// The largest allowed amount.
    pub maximum: u64,
}

impl Limit {
    /// Refuses an amount above the limit.
    #[inline]
    pub fn check(self, found: u64) -> Result<()> {
        if found > self.maximum { Err(Error::Limit { limit: self, found }) } else { Ok(()) }
    }
}

/// The size of one document.
pub const DOCUMENT_BYTES: Limit = Limit { name: "bytes in a document", maximum: 256 << 20 };
/// The length of one document, with the weights of its parts.
pub const DOCUMENT_TERMS: Limit = Limit { name: "terms in a document", maximum: u32::MAX as u64 };
/// The size of an id.
pub const ID_BYTES: Limit = Limit { name: "bytes in an id", maximum: 4 << 10 };
/// The size of one value of a filter field.
pub const FILTER_BYTES: Limit = Limit { name: "bytes in a filter value", maximum: 4 << 10 };
/// The size of a query.
pub const QUERY_TERMS: Limit = Limit { name: "distinct terms in a query", maximum: 1 << 16 };
/// The clauses of a parsed query, or the words of a phrase.
pub const QUERY_CLAUSES: Limit =
    Limit { name: "clauses in a query or words in a phrase", maximum: 1024 };
/// The depth of a parsed query.
pub const QUERY_NESTING: Limit = Limit { name: "levels of parentheses in a query", maximum: 64 };
/// The clauses of a parsed query that each search the dictionary.
pub const QUERY_PATTERNS: Limit =
    Limit { name: "wildcard and fuzzy clauses in a query", maximum: 128 };
/// The size of a wildcard automaton, whose state is one 128-bit word.
pub const PATTERN_BYTES: Limit = Limit { name: "bytes in a wildcard pattern", maximum: 127 };
/// The size of a Levenshtein automaton.
pub const FUZZY_CHARS: Limit = Limit { name: "characters in a fuzzy word", maximum: 64 };
/// The size of a text to complete.
pub const SUGGEST_BYTES: Limit = Limit { name: "bytes in a text to complete", maximum: 512 };
/// The size of one batch of a parallel build.
pub const BATCH_DOCUMENTS: Limit = Limit { name: "documents in a batch", maximum: 1 << 23 };
/// The size of one index, counting deleted documents until they are merged away.
pub const INDEX_DOCUMENTS: Limit =
    Limit { name: "documents in one index (split it into shards)", maximum: 1 << 30 };
/// The size of all the shards that one process searches as one.
pub const SHARDED_DOCUMENTS: Limit =
    Limit { name: "documents in shards searched as one", maximum: u32::MAX as u64 };
