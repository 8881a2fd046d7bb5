//! Converts Python arguments to a [`SearchRequest`] and a [`Query`].
//!
//! Keywords are deserialized by name, so an option of the engine needs no code here.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};
use serde_json::{Map, Value as Json};
use tfidf_index::{DocId, Index, Query, SearchRequest};

use crate::convert::{Ids, to_count, to_text};
use crate::error::{InputError, Result, create_type_error};
use crate::value::{Value, increment_depth};

/// The fields of a request that are positional arguments or attributes of a `Hit` in Python.
const NON_KEYWORD_FIELDS: &[&str] =
    &["q", "id", "fields", "text", "snippets", "snippet_chars", "explain"];

/// The subject of a search.
pub enum QueryKind {
    Text(PyBackedStr),
    Terms(Vec<PyBackedStr>),
    Weighted(Vec<(String, f64)>),
    Like(DocId),
}

impl FromPyObject<'_, '_> for QueryKind {
    type Error = PyErr;

    fn extract(query: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if query.is_instance_of::<PyString>() {
            return Ok(Self::Text(to_text(&query, "a query")?));
        }
        let expected = "a str, a list of terms or a dict of their weights";
        match Value::classify(&query, "a query") {
            Ok(Value::Text(text)) => Ok(Self::Text(to_text(&text, "a query")?)),
            Ok(Value::Dict(weights)) => Ok(Self::Weighted(weights.items().extract()?)),
            Ok(Value::List(terms)) => {
                let terms = terms.iter().map(|term| to_text(term, "a term"));
                terms.collect::<PyResult<_>>().map(Self::Terms)
            }
            Err(error) if !error.is_instance_of::<PyTypeError>(query.py()) => Err(error),
            _ => Err(create_type_error(&query, "a query", expected)),
        }
    }
}

/// A set of documents to search within, which `Index.doc_set` builds once for many searches.
#[pyclass(module = "tfidf_index", frozen)]
pub struct DocSet(Arc<tfidf_index::DocSet>);

impl DocSet {
    /// Ignores the ids that no document has.
    pub fn from_ids(py: Python<'_>, index: &Index, Ids(ids): Ids) -> Result<Self> {
        py.detach(|| {
            let docs = ids.iter().filter_map(|id| index.find(id).transpose());
            let docs = docs.collect::<tfidf_index::Result<Vec<_>>>()?;
            Ok(Self(Arc::new(index.doc_set(docs)?)))
        })
    }
}

/// Synonym rules in Solr's format, parsed once for many searches.
#[pyclass(module = "tfidf_index", frozen)]
pub struct Synonyms {
    rules: String,
    parsed: Arc<tfidf_index::Synonyms>,
}

#[pymethods]
impl Synonyms {
    #[new]
    fn new(rules: String) -> PyResult<Self> {
        let parsed = rules.parse::<tfidf_index::Synonyms>();
        let parsed = parsed.map_err(|error| InputError::new_err(format!("synonyms: {error}")))?;
        Ok(Self { rules, parsed: Arc::new(parsed) })
    }

    fn __getnewargs__(&self) -> (&str,) {
        (&self.rules,)
    }
}

/// Stops searches from another thread. They then raise `CancelledError`.
#[pyclass(module = "tfidf_index", frozen)]
pub struct CancellationToken(tfidf_index::CancellationToken);

#[pymethods]
impl CancellationToken {
    #[new]
    fn new() -> Self {
        Self(tfidf_index::CancellationToken::new())
    }

    /// Stops the running and future searches that have this token.
    fn cancel(&self) {
        self.0.cancel();
    }
}

/// The keywords of `tfidf_index.SearchOptions`.
#[derive(Default)]
pub struct Options {
    pub request: SearchRequest,
    pub cancellation: Option<tfidf_index::CancellationToken>,
    within: Option<Arc<tfidf_index::DocSet>>,
    keep_idf: bool,
}

impl Options {
    pub fn from_keywords(index: &Index, keywords: &Bound<'_, PyDict>) -> Result<Self> {
        let (py, mut options) = (keywords.py(), Self::default());
        let (mut fields, mut synonyms) = (Map::new(), None);
        for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
            let mut name: &str = name.extract()?;
            let json = match name {
                "within" => {
                    options.within = Some(match value.cast::<DocSet>() {
                        Ok(set) => Arc::clone(&set.get().0),
                        Err(_) => DocSet::from_ids(py, index, value.extract()?)?.0,
                    });
                    continue;
                }
                "synonyms" => {
                    let rules = py.import("tfidf_index._values")?;
                    let rules = rules.call_method1("load_synonyms", (value,))?;
                    let rules = rules.cast::<Synonyms>().map_err(PyErr::from)?;
                    synonyms = Some(Arc::clone(&rules.get().parsed));
                    continue;
                }
                "cancellation" => {
                    let token = value.cast::<CancellationToken>().map_err(PyErr::from)?;
                    options.cancellation = Some(token.get().0.clone());
                    continue;
                }
                "keep_idf" => {
                    options.keep_idf = value.is_truthy()?;
                    continue;
                }
                "all_terms" => {
                    name = "all";
                    value.is_truthy()?.into()
                }
                "exhaustive" => value.is_truthy()?.into(),
                "offset" => to_count(&value, name)?.into(),
                "timeout" => match value.extract::<f64>()? {
                    // Longer than a `Duration`, as infinity is.
                    1e19.. => continue,
                    seconds @ 0.0.. => seconds.into(),
                    seconds => Err(InputError::new_err(format!(
                        "timeout must be 0 or more seconds, not {seconds}"
                    )))?,
                },
                _ if NON_KEYWORD_FIELDS.contains(&name) => Err(create_keyword_error(name))?,
                _ => to_json(&value, name, 0)?,
            };
            fields.insert(name.to_owned(), json);
        }
        if !fields.is_empty() {
            options.request = deserialize_request(fields)?;
        }
        options.request.synonyms = synonyms;
        Ok(options)
    }

    pub fn build_query<'a>(&'a self, kind: &'a QueryKind) -> Query<'a> {
        let query = match kind {
            QueryKind::Text(text) => Query::text(&**text),
            QueryKind::Terms(terms) => Query::terms(terms.iter().map(|term| &**term)),
            QueryKind::Weighted(terms) => {
                let terms = terms.iter().map(|(term, weight)| (term, *weight));
                if self.keep_idf { Query::boosted(terms) } else { Query::weighted(terms) }
            }
            QueryKind::Like(doc) => Query::like(*doc),
        };
        let query = query.with_options(&self.request);
        let query = self.within.as_deref().into_iter().fold(query, Query::within);
        self.cancellation.clone().into_iter().fold(query, Query::cancellation)
    }
}

/// An error names the keyword that caused it.
fn deserialize_request(fields: Map<String, Json>) -> PyResult<SearchRequest> {
    serde::Deserialize::deserialize(&fields).map_err(|error: serde_json::Error| {
        let fails_alone = |(name, value): &(String, Json)| {
            serde_json::from_value::<SearchRequest>(serde_json::json!({ name: value })).is_err()
        };
        let (name, _) = fields.into_iter().find(fails_alone).unwrap_or_default();
        match error.to_string() {
            message if message.starts_with("unknown field") => create_keyword_error(&name),
            message if message.starts_with("invalid type") => {
                PyTypeError::new_err(format!("{name}: {message}"))
            }
            message => InputError::new_err(format!("{name}: {message}")),
        }
    })
}

fn create_keyword_error(name: &str) -> PyErr {
    let message = format!("unexpected keyword argument '{name}'; see tfidf_index.SearchOptions");
    PyTypeError::new_err(message)
}

/// A null is equivalent to an empty list, and a list omits its nulls.
fn to_json(object: &Bound<'_, PyAny>, name: &str, depth: usize) -> PyResult<Json> {
    let convert =
        |element: &Bound<'_, PyAny>| to_json(element, name, increment_depth(depth, name)?);
    Ok(match Value::classify(object, name)? {
        Value::Null => Json::Array(Vec::new()),
        Value::Bool(flag) => flag.into(),
        Value::Integer(number) if i64::try_from(number).is_ok() => (number as i64).into(),
        Value::Float(number) if number.is_finite() => number.into(),
        Value::List(elements) => {
            let mut elements = elements.iter().map(convert).collect::<PyResult<Vec<_>>>()?;
            elements.retain(|element| !element.as_array().is_some_and(Vec::is_empty));
            elements.into()
        }
        Value::Dict(dict) => {
            let entries = dict.items().extract::<Vec<(String, Bound<'_, PyAny>)>>()?.into_iter();
            let entries = entries.map(|(key, value)| Ok((key, convert(&value)?)));
            entries.collect::<PyResult<Map<_, _>>>()?.into()
        }
        scalar => scalar.into_text().into(),
    })
}
