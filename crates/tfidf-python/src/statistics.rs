//! `tfidf_index.Statistics`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::error::Result;

/// The corpus statistics that scores depend on: its size, its mean length and every term's df.
///
/// Shards that adopt the sum of their statistics score as one index would. `bytes(statistics)` is
/// the content of a statistics file, and `Statistics(data)` reads it back.
#[pyclass(module = "tfidf_index", frozen)]
pub struct Statistics(pub tfidf_index::Statistics);

#[pymethods]
impl Statistics {
    #[new]
    fn new(data: &[u8]) -> Result<Self> {
        Ok(Self(tfidf_index::Statistics::from_bytes(data.to_vec())?))
    }

    /// Reads a file that `tfidf stats` wrote.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| tfidf_index::Statistics::open(path))?))
    }

    /// The statistics of the union of some corpora, which must share an analyzer.
    #[staticmethod]
    fn sum(py: Python<'_>, parts: &Bound<'_, PyAny>) -> Result<Self> {
        let parts = parts.try_iter()?.map(|part| Ok(part?.cast::<Self>()?.get().0.clone()));
        let parts = parts.collect::<PyResult<Vec<_>>>()?;
        Ok(Self(py.detach(|| tfidf_index::Statistics::sum(&parts))?))
    }

    /// The number of documents.
    #[getter]
    fn documents(&self) -> u64 {
        self.0.documents()
    }

    /// The number of distinct terms.
    #[getter]
    fn terms(&self) -> Result<u64> {
        Ok(self.0.terms()?)
    }

    fn __bytes__(&self) -> Result<&[u8]> {
        Ok(self.0.as_bytes()?)
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, self.__bytes__()?),)))
    }

    fn __repr__(&self) -> String {
        format!("<Statistics of {} documents>", self.documents())
    }
}
