//! Converts Python arguments to Rust values.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;

use crate::error::{InputError, create_type_error};
use crate::value::Value;

/// Borrows a string's text. A lone surrogate, which UTF-8 cannot encode, becomes U+FFFD.
pub fn to_text(object: &Bound<'_, PyAny>, name: &str) -> PyResult<PyBackedStr> {
    let string = object.cast::<PyString>().map_err(|_| create_type_error(object, name, "a str"))?;
    PyBackedStr::try_from(string.clone())
        .or_else(|_| PyString::new(object.py(), &string.to_string_lossy()).try_into())
}

/// A document's id.
pub struct Id(pub String);

impl Id {
    fn from_value(value: Value<'_>, object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let id = match value {
            // Not lossy, because replacing a surrogate could make two ids equal.
            Value::Text(text) => Some(text.to_str()?.to_owned()),
            Value::Bool(_) => None,
            value => value.into_text(),
        };
        id.map(Self).ok_or_else(|| InputError::new_err(format!("{object} is not an id")))
    }
}

impl FromPyObject<'_, '_> for Id {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Self::from_value(Value::classify(&object, "an id")?, &object)
    }
}

/// The ids in a collection, or a single id.
pub struct Ids(pub Vec<String>);

impl FromPyObject<'_, '_> for Ids {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let items = match Value::classify(&object, "an id")? {
            Value::List(items) => items,
            Value::Dict(dict) => dict.keys().iter().collect(),
            single => return Ok(Self(vec![Id::from_value(single, &object)?.0])),
        };
        items.iter().map(|item| Ok(item.extract::<Id>()?.0)).collect::<PyResult<_>>().map(Self)
    }
}

/// Converts a non-negative integer, saturating at `usize::MAX`. Errors name the argument.
pub fn to_count(object: &Bound<'_, PyAny>, name: &str) -> PyResult<usize> {
    let count: i128 = object.extract().map_err(|_| create_type_error(object, name, "an int"))?;
    if count < 0 {
        return Err(InputError::new_err(format!("{name} must be 0 or more, not {count}")));
    }
    Ok(count.try_into().unwrap_or(usize::MAX))
}
