//! The query tree: what a query says, before any analysis or lookup.

use std::ops::Bound;

/// A node of a parsed query.
#[derive(Clone, Debug, PartialEq)]
pub enum QueryNode {
    /// Every document; under a field, every document that has a value.
    All,
    /// A word. `is_last` if the query ends with it, so that it may be unfinished.
    Word { text: String, is_last: bool },
    /// Words in sequence, whose offsets may differ from the phrase's by `slop`.
    Phrase { text: String, slop: u32 },
    /// Every word that matches a pattern.
    Wildcard(Vec<PatternPart>),
    /// Every word within some edits of this one.
    Fuzzy { word: String, max_edits: u8 },
    /// The values between two bounds.
    Range { lower: Bound<String>, upper: Bound<String> },
    /// Restricts a subtree to a field.
    Field { name: String, node: Box<QueryNode> },
    /// Multiplies the query weights in a subtree.
    Boost { factor: f64, node: Box<QueryNode> },
    /// Lucene's Boolean query: every `Must` clause or, if there is none, some `Should` clause; and
    /// no `MustNot` clause.
    Boolean(Vec<(Occur, QueryNode)>),
}

/// The role of a clause in a Boolean query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occur {
    Should,
    Must,
    MustNot,
}

/// A part of a wildcard pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatternPart {
    Literal(String),
    /// `?`
    AnyChar,
    /// `*`
    AnyString,
}

impl PatternPart {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Literal(text) => text,
            Self::AnyChar => "?",
            Self::AnyString => "*",
        }
    }
}
