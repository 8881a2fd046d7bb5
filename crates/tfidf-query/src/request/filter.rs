//! Conditions on the values of fields.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, de::Error};
use tfidf_core::QueryError;

use super::values::Value;

/// How a document's value compares with a filter's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of the operators")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// Each operator comes before those that are its prefixes.
    const OPERATORS: [(&str, Self); 6] = [
        ("!=", Self::NotEqual),
        ("<=", Self::LessOrEqual),
        (">=", Self::GreaterOrEqual),
        ("<", Self::Less),
        (">", Self::Greater),
        ("=", Self::Equal),
    ];

    /// Splits a leading operator from `text`.
    fn split_operator(text: &str) -> Option<(Self, &str)> {
        let strip = |&(operator, comparison)| Some((comparison, text.strip_prefix(operator)?));
        Self::OPERATORS.iter().find_map(strip)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = Self::OPERATORS.iter().find(|(_, comparison)| comparison == self);
        f.write_str(entry.map_or("", |(operator, _)| operator))
    }
}

/// A condition on one field, parsed from text such as `topic=space` or `price>=10`.
///
/// Among the filters of a request, a document needs one of a field's `=` values, none of its `!=`
/// values, and a value that satisfies all its other comparisons.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    /// A keyword, number or date field.
    pub field: String,
    /// The operator.
    pub comparison: Comparison,
    /// The operands, which the field's type parses. With none, `=` matches no document.
    pub values: Vec<String>,
}

impl FromStr for Filter {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let split = text.char_indices().find_map(|(offset, _)| {
            Comparison::split_operator(&text[offset..]).map(|rest| (&text[..offset], rest))
        });
        let expected = "FIELD=VALUE, as in topic=space, or a comparison, as in price>=10";
        let (field, (comparison, value)) =
            split.ok_or_else(|| QueryError::option("filter", text, expected))?;
        // `topic = space` is typed with two spaces, while `topic= space` has one in its value.
        let value = if field.ends_with(' ') { value.trim_start() } else { value };
        Ok(Self { field: field.trim_end().into(), comparison, values: vec![value.into()] })
    }
}

/// Accepts `"price>=10"`, `{"topic": ["a", "b"], "price": {">=": 10}}`, or a list of these.
pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Filter>, D::Error> {
    let mut filters = Vec::new();
    for element in Value::deserialize(deserializer)?.into_elements() {
        let Value::Map(fields) = element else {
            filters.push(element.parse()?);
            continue;
        };
        for (field, condition) in fields {
            let comparisons = match condition {
                Value::Map(entries)
                    if (1..=Comparison::OPERATORS.len()).contains(&entries.len()) =>
                {
                    entries
                }
                values => vec![("=".into(), values)],
            };
            for (operator, operands) in comparisons {
                let Some((comparison, "")) = Comparison::split_operator(&operator) else {
                    let expected = "one of =, !=, <, <=, > and >=";
                    return Err(Error::custom(QueryError::option("operator", &operator, expected)));
                };
                let values = match operands {
                    Value::List(list) => list.into_iter().map(Value::into_scalar).collect(),
                    single => single.into_scalar().map(|value| vec![value]),
                }?;
                filters.push(Filter { field: field.clone(), comparison, values });
            }
        }
    }
    Ok(filters)
}
