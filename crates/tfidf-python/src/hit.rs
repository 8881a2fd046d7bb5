//! `tfidf_index.Hit`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyTuple, PyType};
use tfidf_index::{DocId, Index, StoredDocument};

use crate::error::{Result, TfidfError};
use crate::value;

/// A document that a search found. It unpacks as `id, score`.
///
/// Its id and text are read on demand, from the commit that was searched.
#[pyclass(module = "tfidf_index", frozen)]
pub struct Hit {
    source: Source,
    /// The score.
    #[pyo3(get)]
    score: f32,
}

enum Source {
    Index(Index, DocId),
    /// A hit that was unpickled.
    Id(String),
}

impl Hit {
    pub fn from_index(index: &Index, hit: &tfidf_index::Hit<'_>) -> Self {
        Self { source: Source::Index(index.clone(), hit.doc()), score: hit.score() }
    }

    fn to_tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.id()?, self.score).into_pyobject(py)
    }

    fn read_document(&self) -> Result<StoredDocument> {
        match &self.source {
            Source::Index(index, doc) => Ok(index.document(*doc)?),
            Source::Id(_) => Err(TfidfError::new_err(
                "a hit that was pickled has only its id and score; use Index.document(hit.id)",
            ))?,
        }
    }
}

#[pymethods]
impl Hit {
    #[new]
    fn new(id: String, score: f32) -> Self {
        Self { source: Source::Id(id), score }
    }

    /// The document's id.
    #[getter]
    fn id(&self) -> Result<String> {
        match &self.source {
            Source::Index(index, doc) => Ok(index.id(*doc)?),
            Source::Id(id) => Ok(id.clone()),
        }
    }

    /// The document's text, or `None` if the index stores none.
    #[getter]
    fn text(&self) -> Result<Option<String>> {
        Ok(self.read_document()?.text)
    }

    /// The document's stored, number and date fields, each with a list of its values.
    #[getter]
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_field_dict(py, &self.read_document()?)
    }

    /// A dict of `id`, `score`, `text` and `fields`. An unpickled hit has only the first two.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(py);
        dict.set_item("id", self.id()?)?;
        dict.set_item("score", self.score)?;
        if matches!(self.source, Source::Index(..)) {
            let document = self.read_document()?;
            dict.set_item("text", &document.text)?;
            dict.set_item("fields", to_field_dict(py, &document)?)?;
        }
        Ok(dict)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.to_tuple(py)?.try_iter()
    }

    fn __eq__(&self, other: &Self) -> Result<bool> {
        Ok(self.score == other.score && self.id()? == other.id()?)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.to_tuple(py)?.hash()
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), self.to_tuple(py)?))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Hit(id={:?}, score={:?})", self.id()?.into_pyobject(py)?, self.score))
    }
}

/// Maps the name of each field of `document` to a list of its values.
pub fn to_field_dict<'py>(
    py: Python<'py>,
    document: &StoredDocument,
) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    for (name, values) in &document.values {
        let values = values.iter().map(|value| value::to_python(py, value));
        fields.set_item(name, values.collect::<PyResult<Vec<_>>>()?)?;
    }
    Ok(fields)
}
