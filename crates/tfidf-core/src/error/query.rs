//! The reasons why a query is invalid.

/// Why a query is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum QueryError {
    /// An option has an invalid value.
    #[error("invalid {name} {value:?}: expected {expected}")]
    Option { name: &'static str, value: String, expected: String },
    /// The text does not parse. Columns count characters, from 1.
    #[error("syntax error at column {column}: expected {expected}")]
    Syntax { column: usize, expected: &'static str },
    /// A request has neither a query nor a document, or both.
    #[error("a search needs either q or id, and not both")]
    Subject,
    /// A caller's weight or boost is out of range.
    #[error("the weight of {term:?} is {weight:?}; it must be from 0 to {max_weight:e}")]
    Weight { term: String, weight: f64, max_weight: f64 },
    /// A field's type does not support an operation.
    #[error("{operation} needs {required}, which {field:?} is not")]
    FieldType { field: String, operation: &'static str, required: &'static str },
    /// A range is not restricted to a number or date field.
    #[error("a range needs a number or date field, as in price:[1 TO 5]")]
    RangeOnText,
    /// The index was built without a section that the query needs.
    #[error("{feature} needs {section}, which this index was built without; build it again")]
    MissingFeature { feature: &'static str, section: &'static str },
    /// The mean length or norm of the boosted corpus is unknown.
    #[error(
        "under adopted statistics, bm25 and pivoted cannot take a boost; build the shards with that field weight"
    )]
    BoostUnderAdoptedStatistics,
    /// A set of documents belongs to another snapshot.
    #[error("the set of documents belongs to another snapshot; create it again from this one")]
    ForeignDocSet,
}

impl QueryError {
    /// A phrase was given for an index without positions.
    pub const NO_POSITIONS: Self =
        Self::MissingFeature { feature: "a phrase", section: "positions" };

    /// Reports an option's invalid `value`, shortened to 100 characters.
    pub fn option(name: &'static str, value: impl ToString, expected: impl Into<String>) -> Self {
        let value = value.to_string().chars().take(100).collect();
        Self::Option { name, value, expected: expected.into() }
    }
}
