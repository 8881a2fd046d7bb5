//! The reasons why a document or a schema is invalid.

use crate::FieldType;

/// Why a document or a schema is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message describes its fields")]
pub enum DocumentError {
    /// A value of a number field is not a number, or is an integer that would be rounded.
    #[error("number field {field:?}: {value:?} is not a 64-bit integer or float")]
    InvalidNumber { field: String, value: String },
    /// A value of a number field depends on the decimal separator, and the schema has none.
    #[error("number field {field:?}: the value of {value:?} depends on the decimal separator")]
    AmbiguousNumber { field: String, value: String },
    /// A value of a date field is neither ISO 8601 nor in the schema's date format.
    #[error(
        "date field {field:?}: {value:?} is not a valid date in {}",
        format.as_ref().map_or("ISO 8601, such as 2020-12-31".into(), |f| format!("the format {f:?}"))
    )]
    InvalidDate { field: String, value: String, format: Option<String> },
    /// A number was given to a date field, or a date to a number field.
    #[error("{expected} field {field:?}: {value} is a {found}")]
    WrongType { field: String, value: String, expected: FieldType, found: FieldType },
    /// A text or a text field has the weight 0.
    #[error("a text's weight must be from 1 to 255, not 0")]
    ZeroWeight,
    /// The schema's date format is malformed, or does not determine a day.
    #[error("the date format {format:?} is not a strptime format of a date, such as \"%d.%m.%Y\"")]
    InvalidDateFormat { format: String },
    /// A decimal separator is neither a point nor a comma.
    #[error("the decimal separator must be \".\" or \",\", not {value:?}")]
    InvalidDecimalSeparator { value: String },
    /// A field is declared as both a number field and a date field.
    #[error("the field {field:?} cannot be both a number field and a date field")]
    ConflictingTypes { field: String },
}
