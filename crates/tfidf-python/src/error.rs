//! Converts the engine's errors to the exceptions of `tfidf_index._errors`.

use std::fmt::Display;

use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use tfidf_index::{AnalyzerError, DocumentError, Error, IndexError, ParseWeightingError};
use tfidf_io::{ErrorKind, Remedy};

pub type Result<T> = std::result::Result<T, Exception>;

/// A Python exception, which `?` can create from the errors of either language.
pub struct Exception(PyErr);

macro_rules! import_exceptions {
    ($($name:ident)*) => { $(pyo3::import_exception!(tfidf_index._errors, $name);)* };
}

import_exceptions! {
    TfidfError InputError DuplicateIdError UnknownIdError NoIndexError NotEmptyError BusyError
    DamagedError VersionError DeadlineError CancelledError
}

impl Exception {
    pub fn from_input_error(error: impl ToString) -> Self {
        Self(InputError::new_err(error.to_string()))
    }

    /// Prefixes the message of a `TypeError` or `ValueError` with its `location`.
    pub fn add_prefix(self, py: Python<'_>, location: impl Display) -> Self {
        let (class, message) = (self.0.get_type(py), format!("{location}: {}", self.0.value(py)));
        let is_input_error =
            self.0.is_instance_of::<PyTypeError>(py) || self.0.is_instance_of::<PyValueError>(py);
        match is_input_error.then(|| class.call1((message,))) {
            Some(Ok(exception)) => Self(PyErr::from_value(exception)),
            _ => self,
        }
    }

    fn from_index_error(error: Error, message: String) -> Self {
        let suggest = |keyword| InputError::new_err(format!("{message}; pass {keyword}"));
        Self(match error {
            Error::Io { path, cause } => create_os_error(&cause, path.into_os_string(), message),
            Error::Damaged { .. } => DamagedError::new_err(message),
            Error::NoIndex { .. } => NoIndexError::new_err(message),
            Error::Version { .. } | Error::Unsupported { .. } => VersionError::new_err(message),
            Error::NotEmpty { .. } => NotEmptyError::new_err(message),
            Error::Busy { .. } => BusyError::new_err(message),
            Error::DuplicateId { .. } => DuplicateIdError::new_err(message),
            Error::UnknownId { .. } => UnknownIdError::new_err(message),
            Error::Deadline => DeadlineError::new_err(message),
            Error::Cancelled => CancelledError::new_err(message),
            Error::WriterFailed => TfidfError::new_err(message),
            Error::Index(IndexError::EmptyOverwrite { .. }) => suggest("allow_empty=True"),
            Error::Document(DocumentError::AmbiguousNumber { .. }) => suggest("decimal_separator"),
            Error::Document(DocumentError::InvalidDate { .. }) => suggest("date_format"),
            _ => InputError::new_err(message),
        })
    }
}

/// Given an error number, `OSError` becomes `PermissionError` or another of its subclasses.
fn create_os_error(cause: &std::io::Error, path: std::ffi::OsString, message: String) -> PyErr {
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(code) => PyOSError::new_err((code, cause.to_string(), path)),
        None => std::io::Error::new(cause.kind(), message).into(),
    }
}

/// Appends to `message` the keyword argument that corresponds to `remedy`.
pub fn append_remedy(message: String, remedy: Option<Remedy>) -> String {
    let Some(Remedy { option, example }) = remedy else { return message };
    let is_list = option.ends_with("_field") && !matches!(option, "id_field" | "terms_field");
    let value = match example {
        Some(number) if number.parse::<u32>().is_ok() => format!("={number}"),
        Some(text) => format!("={text:?}"),
        None => String::new(),
    };
    format!("{message}; pass {option}{}{value}", if is_list { "s" } else { "" })
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self::from_index_error(error, message)
    }
}

impl From<tfidf_io::Error> for Exception {
    fn from(error: tfidf_io::Error) -> Self {
        let (message, remedy) = (error.to_string(), error.remedy());
        match error.into_kind() {
            ErrorKind::Index(error) => Self::from_index_error(error, message),
            ErrorKind::Io(cause) => Self(std::io::Error::new(cause.kind(), message).into()),
            _ => Self::from_input_error(append_remedy(message, remedy)),
        }
    }
}

macro_rules! convert_to_input_error {
    ($($error:ty),*) => {$(
        impl From<$error> for Exception {
            fn from(error: $error) -> Self {
                Self::from_input_error(error)
            }
        }
    )*};
}

convert_to_input_error!(AnalyzerError, DocumentError, ParseWeightingError, serde_json::Error);

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(Exception(error): Exception) -> Self {
        error
    }
}

/// The `TypeError` for an argument `name` that is not of the `expected` type.
pub fn create_type_error(object: &Bound<'_, PyAny>, name: &str, expected: &str) -> PyErr {
    let actual = object.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {expected}, not {actual}"))
}
