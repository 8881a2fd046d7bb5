//! Exchanges columns with Arrow libraries, without a Python object for each row.

#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatchReader, ffi_stream::RecordBatchStreamReader};
use numpy::PyArray1;
use pyo3::{prelude::*, types::PyCapsule};

use crate::error::{InputError, Result};

/// A stream of record batches, imported through Arrow's PyCapsule interface.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct ArrowStream {
    reader: Mutex<Option<RecordBatchStreamReader>>,
    /// Each column's name and type.
    #[pyo3(get)]
    columns: Vec<(String, String)>,
}

#[pymethods]
impl ArrowStream {
    #[new]
    fn new(capsule: &Bound<'_, PyCapsule>) -> Result<Self> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule with this name points to an `ArrowArrayStream`. `from_raw` moves the
        // stream out and marks the original as released, as the capsule's destructor expects.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        let reader = reader.map_err(|error| InputError::new_err(error.to_string()))?;
        let schema = reader.schema();
        let columns = schema.fields().iter().map(|f| (f.name().clone(), f.data_type().to_string()));
        Ok(Self { columns: columns.collect(), reader: Mutex::new(Some(reader)) })
    }
}

impl ArrowStream {
    pub fn take_reader(&self) -> PyResult<RecordBatchStreamReader> {
        let reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner).take();
        reader.ok_or_else(|| InputError::new_err("the Arrow stream has already been read"))
    }
}

/// The offsets and bytes of a `large_string` array. It converts to a pair of NumPy arrays.
pub struct StringColumn {
    offsets: Vec<i64>,
    bytes: Vec<u8>,
}

impl StringColumn {
    pub fn new() -> Self {
        Self { offsets: vec![0], bytes: Vec::new() }
    }

    pub fn push(&mut self, string: &str) {
        self.bytes.extend_from_slice(string.as_bytes());
        self.offsets.push(self.bytes.len() as i64);
    }

    pub fn append(&mut self, other: &Self) {
        let base = self.bytes.len() as i64;
        self.offsets.extend(other.offsets[1..].iter().map(|offset| base + offset));
        self.bytes.extend_from_slice(&other.bytes);
    }
}

impl<'py> IntoPyObject<'py> for StringColumn {
    type Target = pyo3::types::PyTuple;
    type Output = Bound<'py, Self::Target>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        (PyArray1::from_vec(py, self.offsets), PyArray1::from_vec(py, self.bytes)).into_pyobject(py)
    }
}
