//! The native part of `Index`. Structures are returned as tuples, which Python names.

use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use tfidf_index::{CancellationToken, FieldType, Index, Weighting};

use crate::arrow::StringColumn;
use crate::convert::{Id, Ids, to_count, to_text};
use crate::error::Result;
use crate::join_options::JoinOptions;
use crate::request::DocSet;
use crate::statistics::Statistics;
use crate::{hit, parallel};

/// One commit of an index, or of each of several shards.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct Snapshot(pub Index);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>) -> Result<Self> {
        let thread_count = parallel::get_thread_count(None);
        Ok(Self(py.detach(|| Index::open_shards(paths))?.with_threads(thread_count)))
    }

    #[staticmethod]
    fn verify(py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| Index::verify(path))?)
    }

    fn is_latest(&self) -> Result<bool> {
        Ok(self.0.is_latest()?)
    }

    /// The latest commit, which shares the unchanged segments of this one.
    fn reopen(&self, py: Python<'_>) -> Result<Self> {
        Ok(Self(py.detach(|| self.0.reopen())?))
    }

    #[getter]
    fn paths(&self) -> Vec<&std::ffi::OsStr> {
        self.0.paths().map(|path| path.as_os_str()).collect()
    }

    #[getter]
    fn document_count(&self) -> u64 {
        self.0.documents()
    }

    #[getter]
    fn id_type(&self) -> Option<&str> {
        self.0.schema().mapping.id_type.as_deref()
    }

    fn contains_id(&self, id: Id) -> Result<bool> {
        Ok(self.0.find(&id.0)?.is_some())
    }

    fn analyze_text(&self, text: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        Ok(self.0.analyzer().terms(&to_text(text, "text")?))
    }

    fn prepare_weighting(&self, py: Python<'_>, weighting: &str) -> Result<()> {
        let weighting = weighting.parse()?;
        Ok(py.detach(|| self.0.prepare(weighting))?)
    }

    fn build_doc_set(&self, py: Python<'_>, ids: Ids) -> Result<DocSet> {
        DocSet::from_ids(py, &self.0, ids)
    }

    fn find_suggestions(
        &self,
        text: &Bound<'_, PyAny>,
        k: &Bound<'_, PyAny>,
    ) -> Result<Vec<(String, u64)>> {
        let (py, text, k) = (text.py(), to_text(text, "text")?, to_count(k, "k")?);
        let suggestions = py.detach(|| self.0.suggest(&text, k))?;
        Ok(suggestions.into_iter().map(|suggestion| (suggestion.text, suggestion.count)).collect())
    }

    fn get_vector(
        &self,
        py: Python<'_>,
        id: Id,
        weighting: Option<&str>,
    ) -> Result<Vec<(String, f64)>> {
        let weighting = self.parse_weighting(weighting)?;
        Ok(py.detach(|| self.0.vector(self.0.doc(&id.0)?, weighting))?)
    }

    fn get_term_counts(&self, py: Python<'_>, id: Id) -> Result<Vec<(String, u32)>> {
        Ok(py.detach(|| self.0.term_counts(self.0.doc(&id.0)?))?)
    }

    /// The fields of a `StoredDocument`.
    fn get_document<'py>(&self, py: Python<'py>, id: Id) -> Result<Bound<'py, PyTuple>> {
        let document = self.0.document(self.0.doc(&id.0)?)?;
        let fields = hit::to_field_dict(py, &document)?;
        Ok((document.id, document.text, fields).into_pyobject(py)?)
    }

    fn list_ids(&self, py: Python<'_>) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        py.detach(|| self.0.for_each_document(|_, id| ids.push(id.to_owned())))?;
        Ok(ids)
    }

    fn get_id_column(&self, py: Python<'_>) -> Result<StringColumn> {
        let mut ids = StringColumn::new();
        py.detach(|| self.0.for_each_document(|_, id| ids.push(id)))?;
        Ok(ids)
    }

    fn list_terms(&self, py: Python<'_>) -> Result<Vec<(String, u64)>> {
        let mut terms = Vec::new();
        py.detach(|| self.0.for_each_term(|term, df| terms.push((term.to_owned(), df))))?;
        Ok(terms)
    }

    fn list_postings(&self, py: Python<'_>, term: &str) -> Result<Vec<(String, u32)>> {
        let resolve_id = |(doc, count)| Ok((self.0.id(doc)?, count));
        py.detach(|| self.0.postings(term)?.into_iter().map(resolve_id).collect())
    }

    fn get_statistics(&self, py: Python<'_>) -> Result<Statistics> {
        Ok(Statistics(py.detach(|| self.0.statistics())?))
    }

    /// The fields of an `Info`, by name.
    fn get_info<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let (index, schema, info) = (&self.0, self.0.schema(), py.detach(|| self.0.info())?);
        let weightings =
            Vec::from_iter(index.stored_weightings()?.iter().map(Weighting::to_string));
        let text_fields =
            schema.field_names(FieldType::Text).into_iter().zip(schema.text_weights());
        let fields = PyDict::new(py);
        fields.set_item("documents", info.documents)?;
        fields.set_item("deleted", info.deleted)?;
        fields.set_item("terms", info.terms)?;
        fields.set_item("postings", info.postings)?;
        fields.set_item("segments", info.segments)?;
        fields.set_item("bytes", info.bytes)?;
        fields.set_item("generation", info.generation)?;
        fields.set_item("format_version", info.format_version)?;
        fields.set_item("adopted_documents", info.adopted_documents)?;
        fields.set_item("analyzer", index.analyzer().to_string())?;
        fields.set_item("weightings", weightings)?;
        fields.set_item("stores_text", index.stores_text())?;
        fields.set_item("filter_fields", index.filter_fields())?;
        fields.set_item("stored_fields", index.stored_fields())?;
        fields.set_item("text_fields", pyo3::types::IntoPyDict::into_py_dict(text_fields, py)?)?;
        fields.set_item("number_fields", schema.field_names(FieldType::Number))?;
        fields.set_item("date_fields", schema.field_names(FieldType::Date))?;
        fields.set_item("has_positions", schema.has_positions)?;
        fields.set_item("label", &schema.label)?;
        Ok(fields)
    }

    fn find_pairs<'py>(&self, py: Python<'py>, options: JoinOptions) -> Result<Bound<'py, PyList>> {
        let token = CancellationToken::new();
        let (join, mut pairs) = (options.build_join(&token)?, Vec::new());
        parallel::run_interruptibly(py, &token, || {
            self.0.pairs(&join, |batch| {
                pairs.extend_from_slice(batch);
                token.check()
            })
        })??;

        // The pairs of one document share one string.
        let mut ids = HashMap::new();
        let mut get_id = |doc| -> Result<Bound<'py, PyString>> {
            Ok(match ids.entry(doc) {
                Entry::Occupied(entry) => Bound::clone(entry.get()),
                Entry::Vacant(entry) => entry.insert(PyString::new(py, &self.0.id(doc)?)).clone(),
            })
        };
        let list = PyList::empty(py);
        for pair in pairs {
            list.append((get_id(pair.a)?, get_id(pair.b)?, pair.score))?;
        }
        Ok(list)
    }

    /// For each live document, the position among them of the first member of its group.
    fn find_groups<'py>(
        &self,
        py: Python<'py>,
        options: JoinOptions,
    ) -> Result<Bound<'py, PyArray1<i64>>> {
        let token = CancellationToken::new();
        let join = options.build_join(&token)?;
        let groups = parallel::run_interruptibly(py, &token, || self.0.groups(&join))??;
        let find_position = |first| groups.partition_point(|&(doc, _)| doc < first) as i64;
        Ok(PyArray1::from_iter(py, groups.iter().map(|&(_, first)| find_position(first))))
    }

    /// The `data`, `indices` and `indptr` of a CSR matrix.
    fn export_rows<'py>(
        &self,
        py: Python<'py>,
        weighting: Option<&str>,
    ) -> Result<Bound<'py, PyTuple>> {
        let (weighting, token) = (self.parse_weighting(weighting)?, CancellationToken::new());
        let (mut data, mut indices, mut indptr) = (Vec::new(), Vec::new(), vec![0]);
        parallel::run_interruptibly(py, &token, || {
            self.0.for_each_row(weighting, |_, columns, weights| {
                data.extend(weights.iter().map(|&weight| weight as f32));
                indices.extend(columns.iter().map(|&column| column as i32));
                indptr.push(data.len() as i64);
                token.check()
            })
        })??;
        let (data, indices) = (PyArray1::from_vec(py, data), PyArray1::from_vec(py, indices));
        Ok((data, indices, PyArray1::from_vec(py, indptr)).into_pyobject(py)?)
    }
}

impl Snapshot {
    fn parse_weighting(&self, name: Option<&str>) -> Result<Weighting> {
        Ok(name.map_or(Ok(self.0.weighting()), str::parse)?)
    }
}
