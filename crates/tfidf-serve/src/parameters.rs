//! Deserializes a request's query string and JSON body, as one set of parameters, into any type.
//!
//! A query string contains only text, so the target type directs the conversion: a Boolean or a
//! number is parsed from a string, and a repeated name is a list.

use std::str::FromStr;

use serde::{
    Deserializer,
    de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, Visitor, value},
    forward_to_deserialize_any,
};
use serde_json::{Error, Map, Value, map::Entry};

use crate::error::HttpError;

/// A request's parameters by name. None is null.
pub struct Parameters(Map<String, Value>);

impl Parameters {
    pub fn parse(query_string: &str, body: &[u8]) -> Result<Self, HttpError> {
        let mut parameters = Self(Map::new());
        for (name, value) in form_urlencoded::parse(query_string.as_bytes()).into_owned() {
            parameters.append(name, value.into());
        }
        if !body.is_empty() {
            let object: Map<_, _> = serde_json::from_slice(body).map_err(|error| {
                let message = format!(r#"the body must be JSON such as {{"q": "cat"}}: {error}"#);
                HttpError::bad_request(message)
            })?;
            for (name, value) in object.into_iter().filter(|(_, value)| !value.is_null()) {
                parameters.append(name, value);
            }
        }
        Ok(parameters)
    }

    /// Adds a value; the values of a repeated name form one list.
    fn append(&mut self, name: String, value: Value) {
        let into_list = |value| if let Value::Array(list) = value { list } else { vec![value] };
        match self.0.entry(name) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(mut entry) => {
                let mut list = into_list(entry.get_mut().take());
                list.append(&mut into_list(value));
                entry.insert(list.into());
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn deserialize<T: DeserializeOwned>(self) -> Result<T, HttpError> {
        let access = ParameterAccess { entries: self.0.into_iter(), current: Default::default() };
        T::deserialize(value::MapAccessDeserializer::new(access)).map_err(|error| {
            // Serde calls a struct's keys fields, which here means the fields of documents.
            let message = error.to_string();
            let renamed = ["unknown", "missing"].into_iter().find_map(|kind| {
                let rest = message.strip_prefix(kind)?.strip_prefix(" field")?;
                Some(format!("{kind} parameter{rest}"))
            });
            HttpError::bad_request(renamed.unwrap_or(message))
        })
    }
}

/// Iterates over the parameters, and adds a parameter's name to its errors.
struct ParameterAccess {
    entries: serde_json::map::IntoIter,
    current: (String, Value),
}

impl<'de> MapAccess<'de> for ParameterAccess {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        let Some(entry) = self.entries.next() else { return Ok(None) };
        self.current = entry;
        seed.deserialize(self.current.0.as_str().into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (name, value) = &mut self.current;
        let result = seed.deserialize(Parameter(value.take()));
        result.map_err(|error| de::Error::custom(format_args!("parameter `{name}`: {error}")))
    }
}

/// One parameter's value, converted to the scalar type that the caller asks for.
struct Parameter(Value);

impl Parameter {
    fn into_text(self) -> Result<String, Error> {
        match self.0 {
            Value::String(text) => Ok(text),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(scalar.to_string()),
            Value::Array(mut list) if list.len() == 1 => Self(list.remove(0)).into_text(),
            _ => Err(de::Error::custom("expected a single value")),
        }
    }

    fn parse<T: FromStr>(self, expected: &str) -> Result<T, Error> {
        let text = self.into_text()?;
        text.trim().parse().map_err(|_| report_invalid_text(&text, expected))
    }
}

fn report_invalid_text(text: &str, expected: &str) -> Error {
    de::Error::custom(format_args!("expected {expected}, not {text:?}"))
}

impl<'de> Deserializer<'de> for Parameter {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    /// A name with no value is true, like a command-line flag.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.into_text()?.to_ascii_lowercase().as_str() {
            "" | "true" | "1" => visitor.visit_bool(true),
            "false" | "0" => visitor.visit_bool(false),
            text => Err(report_invalid_text(text, "true or false")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(self.parse("a non-negative integer")?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.parse("a number")?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_string(self.into_text()?)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct enum identifier ignored_any
    }
}
