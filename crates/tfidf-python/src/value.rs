//! Classifies the Python objects in documents and options.
//!
//! Built-in types are recognized here. `tfidf_index._values.normalize` converts every other type,
//! such as NumPy and pandas scalars.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use tfidf_index::{FieldValue, Timestamp};

use crate::callback;
use crate::error::{InputError, create_type_error};

/// The limit on nested lists and dicts, which also ends the traversal of a cyclic one.
const MAX_DEPTH: usize = 64;

pub enum Value<'py> {
    /// `None`, NaN, `pandas.NA` or `NaT`.
    Null,
    Text(Bound<'py, PyString>),
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// The digits of a `Decimal`, or of an integer that overflows `i128`.
    Decimal(String),
    Instant(Timestamp),
    /// A date in ISO 8601.
    Day(String),
    List(Vec<Bound<'py, PyAny>>),
    Dict(Bound<'py, PyDict>),
}

impl<'py> Value<'py> {
    /// `name` describes the object in a `TypeError`.
    pub fn classify(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Self> {
        Ok(if let Ok(text) = object.cast::<PyString>() {
            Self::Text(text.clone())
        } else if object.is_none() {
            Self::Null
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Self::Bool(flag.is_true())
        } else if object.is_instance_of::<PyInt>() {
            object.extract().map_or_else(|_| Self::Decimal(object.to_string()), Self::Integer)
        } else if let Ok(number) = object.cast::<PyFloat>() {
            if number.value().is_nan() { Self::Null } else { Self::Float(number.value()) }
        } else if let Ok(dict) = object.cast::<PyDict>() {
            Self::Dict(dict.clone())
        } else if let Ok(list) = object.cast::<PyList>() {
            Self::List(list.iter().collect())
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            Self::List(tuple.iter().collect())
        } else {
            Self::normalize(object, name)?
        })
    }

    fn normalize(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Self> {
        static NORMALIZE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let normalize = NORMALIZE.import(object.py(), "tfidf_index._values", "normalize")?;
        let (kind, value): (String, Bound<'py, PyAny>) =
            callback::call(normalize, object)?.extract()?;
        match &*kind {
            "builtin" => Self::classify(&value, name),
            "decimal" => value.extract().map(Self::Decimal),
            "day" => value.extract().map(Self::Day),
            "instant" => (value.extract::<&str>()?.parse().map(Self::Instant))
                .map_err(|error| InputError::new_err(format!("{name}: {error}"))),
            _ => Err(create_type_error(object, name, "a str, a number or a date")),
        }
    }

    /// The text of a scalar, as an index spells it; `None` for a null, a list or a dict.
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.to_string_lossy().into_owned()),
            Self::Bool(flag) => Some(flag.to_string()),
            Self::Integer(number) => Some(number.to_string()),
            // pandas converts a column of integers to floats if one is missing, so 7.0 is "7".
            Self::Float(number) => Some(number.to_string()),
            Self::Instant(instant) => Some(instant.to_string()),
            Self::Decimal(text) | Self::Day(text) => Some(text),
            Self::Null | Self::List(_) | Self::Dict(_) => None,
        }
    }
}

/// Returns the depth of the elements of a container at `depth`.
pub fn increment_depth(depth: usize, name: &str) -> PyResult<usize> {
    if depth == MAX_DEPTH {
        let message = format!("{name} is nested more than {MAX_DEPTH} levels deep");
        return Err(InputError::new_err(message));
    }
    Ok(depth + 1)
}

/// Converts a field's value to a `str`, an `int`, a `float` or a `datetime` in UTC.
pub fn to_python<'py>(py: Python<'py>, value: &FieldValue) -> PyResult<Bound<'py, PyAny>> {
    static TO_DATETIME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(match value {
        FieldValue::Text(text) => PyString::new(py, text).into_any(),
        FieldValue::Integer(number) => number.into_pyobject(py)?.into_any(),
        FieldValue::Float(number) => PyFloat::new(py, *number).into_any(),
        FieldValue::Date(instant) => {
            let to_datetime = TO_DATETIME.import(py, "tfidf_index._values", "to_datetime")?;
            callback::call(to_datetime, instant.as_microsecond().into_pyobject(py)?.as_any())?
        }
    })
}
