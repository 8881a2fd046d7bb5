//! Deserializes options from the forms in which JSON, query strings and Python give them.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use tfidf_core::QueryError;

/// The weight of one text field, parsed from `FIELD=WEIGHT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Boost {
    /// The text field.
    pub field: String,
    /// The number of times that each of its terms counts, from 1 to 255.
    pub weight: u8,
}

impl FromStr for Boost {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        match text.rsplit_once(['=', '^']).map(|(field, weight)| (field, weight.trim().parse())) {
            Some((field, Ok(weight @ 1..))) => Ok(Self { field: field.trim().into(), weight }),
            _ => Err(QueryError::option("boost", text, "FIELD=N, with an integer from 1 to 255")),
        }
    }
}

/// A JSON-like tree whose numbers and booleans have become text.
pub(super) enum Value {
    Null,
    Scalar(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

impl Value {
    pub fn into_scalar<E: Error>(self) -> Result<String, E> {
        match self {
            Self::Scalar(text) => Ok(text),
            _ => Err(E::custom("expected a string or a number")),
        }
    }

    /// The elements of a list, no element for null, or else the value itself.
    pub fn into_elements(self) -> Vec<Self> {
        match self {
            Self::Null => Vec::new(),
            Self::List(elements) => elements,
            single => vec![single],
        }
    }

    pub fn parse<T: FromStr<Err: fmt::Display>, E: Error>(self) -> Result<T, E> {
        self.into_scalar()?.parse().map_err(E::custom)
    }
}

struct ValueVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E>(self, value: $scalar) -> Result<Value, E> {
            Ok(Value::Scalar(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a number, a list or an object")
    }

    visit_scalars!(visit_str: &str, visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let elements = std::iter::from_fn(|| list.next_element().transpose());
        elements.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Value::Map)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

pub(super) fn optional_parsed<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    Option::deserialize(deserializer)?.map(Value::parse).transpose()
}

pub(super) fn optional_shared<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<Arc<T>>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(Arc::new))
}

pub(super) fn optional_list<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    let scalars = |list: Value| list.into_elements().into_iter().map(Value::into_scalar).collect();
    Option::deserialize(deserializer)?.map(scalars).transpose()
}

pub(super) fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    optional_list(deserializer).map(Option::unwrap_or_default)
}

/// Accepts `"title=4"`, `{"title": 4}`, or a list of these.
pub(super) fn boosts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Boost>, D::Error> {
    let mut boosts = Vec::new();
    for element in Value::deserialize(deserializer)?.into_elements() {
        let Value::Map(entries) = element else {
            boosts.push(element.parse()?);
            continue;
        };
        for (field, weight) in entries {
            boosts.push(Value::Scalar(format!("{field}={}", weight.into_scalar()?)).parse()?);
        }
    }
    Ok(boosts)
}

pub(super) fn optional_seconds<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    let seconds: Option<f64> = Option::deserialize(deserializer)?;
    seconds.map(Duration::try_from_secs_f64).transpose().map_err(Error::custom)
}
