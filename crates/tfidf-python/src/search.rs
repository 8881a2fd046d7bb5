//! The calls that evaluate queries.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyTuple, PyType};
use tfidf_index::{CancellationToken, DocId, Facet, Index, SearchResults, Snippet};

use crate::arrow::StringColumn;
use crate::convert::{Id, Ids, to_count, to_text};
use crate::error::Result;
use crate::hit::Hit;
use crate::index::Snapshot;
use crate::request::{Options, QueryKind};
use crate::{callback, parallel, value};

/// The number of queries that are converted at a time for each thread.
const QUERIES_PER_ROUND: usize = 1024;

type WeightedWords = Vec<(String, f64)>;

/// The options of a search, bound to one commit of an index.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct Search {
    index: Index,
    options: Options,
}

#[pymethods]
impl Search {
    #[new]
    #[pyo3(signature = (snapshot, keywords, k=None, is_batch=false))]
    fn new(
        snapshot: &Snapshot,
        keywords: &Bound<'_, PyDict>,
        k: Option<&Bound<'_, PyAny>>,
        is_batch: bool,
    ) -> Result<Self> {
        let mut options = Options::from_keywords(&snapshot.0, keywords)?;
        if let Some(k) = k {
            options.request.k = to_count(k, "k")?;
        }
        if is_batch {
            // The token that Ctrl-C triggers.
            options.cancellation.get_or_insert_default();
        }
        Ok(Self { index: snapshot.0.clone(), options })
    }

    fn find_hits<'py>(&self, py: Python<'py>, query: QueryKind) -> Result<Bound<'py, PyList>> {
        self.to_hits(py, py.detach(|| self.collect_results(&query))?)
    }

    fn find_similar<'py>(&self, py: Python<'py>, id: Id) -> Result<Bound<'py, PyList>> {
        self.find_hits(py, QueryKind::Like(self.index.doc(&id.0)?))
    }

    fn find_hit_lists<'py>(
        &self,
        queries: &Bound<'py, PyAny>,
        threads: Option<usize>,
    ) -> Result<Bound<'py, PyList>> {
        let (py, lists) = (queries.py(), PyList::empty(queries.py()));
        let search = |query: &QueryKind| self.collect_results(query);
        self.run_batch(queries, threads, search, |results| {
            Ok(lists.append(self.to_hits(py, results)?)?)
        })?;
        Ok(lists)
    }

    /// Returns each query's number of hits, and the ids and scores of all the hits.
    fn find_hit_columns<'py>(
        &self,
        queries: &Bound<'py, PyAny>,
        threads: Option<usize>,
    ) -> Result<Bound<'py, PyTuple>> {
        let search = |query: &QueryKind| {
            let hits = self.index.search(&self.options.build_query(query))?;
            let mut ids = StringColumn::new();
            for hit in &hits {
                ids.push(&hit.id()?);
            }
            Ok((ids, Vec::from_iter(hits.iter().map(|hit| hit.score()))))
        };
        let (mut hit_counts, mut ids, mut scores) = (Vec::new(), StringColumn::new(), Vec::new());
        self.run_batch(queries, threads, search, |(query_ids, query_scores)| {
            hit_counts.push(query_scores.len() as i64);
            ids.append(&query_ids);
            scores.extend(query_scores);
            Ok(())
        })?;
        let py = queries.py();
        let columns = (PyArray1::from_vec(py, hit_counts), ids, PyArray1::from_vec(py, scores));
        Ok(columns.into_pyobject(py)?)
    }

    fn count_matches(&self, py: Python<'_>, query: QueryKind) -> Result<u64> {
        Ok(py.detach(|| self.index.count(&self.options.build_query(&query)))?)
    }

    fn score_documents(&self, py: Python<'_>, query: QueryKind, ids: Ids) -> Result<Vec<f32>> {
        py.detach(|| {
            let docs = find_docs(&self.index, &ids)?;
            Ok(self.index.scores(&self.options.build_query(&query), &docs)?)
        })
    }

    /// The score, and the fields of each `TermScore`.
    fn explain_score<'py>(
        &self,
        py: Python<'py>,
        query: QueryKind,
        id: Id,
    ) -> Result<Bound<'py, PyTuple>> {
        let (query, doc) = (self.options.build_query(&query), self.index.doc(&id.0)?);
        let explanation = py.detach(|| self.index.explain(&query, doc))?;
        let terms = explanation.terms.into_iter().map(|t| {
            let weights = (t.tf, t.idf, t.norm, t.weight, t.query_weight, t.contribution);
            ((t.term, t.count, t.df), weights, (format!("{:?}", t.source).to_lowercase(), t.origin))
        });
        Ok((explanation.score, Vec::from_iter(terms)).into_pyobject(py)?)
    }

    fn get_query_vector(&self, py: Python<'_>, query: QueryKind) -> Result<Vec<(String, f64)>> {
        Ok(py.detach(|| self.index.query_vector(&self.options.build_query(&query)))?)
    }

    /// The fields of each text's `Snippet`.
    fn find_snippets<'py>(
        &self,
        py: Python<'py>,
        query: QueryKind,
        texts: Vec<Bound<'py, PyAny>>,
        chars: usize,
    ) -> Result<Vec<Bound<'py, PyTuple>>> {
        let texts = texts.iter().map(|text| to_text(text, "text")).collect::<PyResult<Vec<_>>>()?;
        let query = self.options.build_query(&query);
        let snippets = py.detach(|| self.index.snippets(&query, &texts, chars))?;
        snippets.iter().map(|snippet| Ok(to_snippet_fields(py, snippet)?)).collect()
    }

    /// The ids of all the matches.
    fn find_matching_ids(&self, py: Python<'_>) -> Result<Vec<String>> {
        py.detach(|| self.find_matches()?.into_iter().map(|doc| Ok(self.index.id(doc)?)).collect())
    }

    /// The keywords of the documents with `ids`, or else of all that pass the options. With
    /// `field`, there is a list for each of its values.
    fn find_keywords(
        &self,
        py: Python<'_>,
        ids: Option<Ids>,
        field: Option<&str>,
    ) -> Result<Vec<(String, WeightedWords)>> {
        let token = CancellationToken::new();
        parallel::run_interruptibly(py, &token, || {
            let (index, k) = (&self.index, self.options.request.k);
            let docs = ids.map_or_else(|| self.find_matches(), |ids| find_docs(index, &ids))?;
            let lists = match field {
                Some(field) => index.keywords_by(field, Some(&docs), k, &token)?,
                None => vec![(String::new(), index.keywords(&docs, k, &token)?)],
            };
            let to_pairs = |list: Vec<tfidf_index::Keyword>| {
                list.into_iter().map(|keyword| (keyword.word, keyword.weight)).collect()
            };
            Ok(lists.into_iter().map(|(value, list)| (value, to_pairs(list))).collect())
        })?
    }
}

impl Search {
    fn collect_results(&self, query: &QueryKind) -> Result<SearchResults<'_>> {
        Ok(self.index.collect(&self.options.build_query(query))?)
    }

    fn find_matches(&self) -> Result<Vec<DocId>> {
        let query = tfidf_index::Query::all_documents().with_options(&self.options.request);
        Ok(self.index.matches(&query)?)
    }

    /// Applies `search` to each query on several threads, and `consume` to the results in order.
    fn run_batch<T: Send>(
        &self,
        queries: &Bound<'_, PyAny>,
        threads: Option<usize>,
        search: impl Fn(&QueryKind) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (py, queries) = (queries.py(), queries.try_iter()?);
        let thread_count = parallel::get_thread_count(threads);
        let token = self.options.cancellation.clone().unwrap_or_default();
        loop {
            let round = std::iter::from_fn(|| callback::get_next(&queries).transpose())
                .take(QUERIES_PER_ROUND * thread_count)
                .map(|query| query?.extract())
                .collect::<PyResult<Vec<QueryKind>>>()?;
            if round.is_empty() {
                return Ok(());
            }
            let search_round = || parallel::map(thread_count, round.iter(), &search);
            let results = parallel::run_interruptibly(py, &token, search_round)?;
            // Before `consume`: an allocation may run a finalizer, which discards the exception.
            py.check_signals()?;
            results.into_iter().try_for_each(|result| consume(result?))?;
        }
    }

    /// Builds a `tfidf_index.Hits`.
    fn to_hits<'py>(
        &self,
        py: Python<'py>,
        results: SearchResults<'_>,
    ) -> Result<Bound<'py, PyList>> {
        static HITS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let hits = HITS.import(py, "tfidf_index._types", "Hits")?.call0()?;
        let hits = hits.cast_into::<PyList>().map_err(PyErr::from)?;
        for hit in &results.hits {
            hits.append(Hit::from_index(&self.index, hit))?;
        }
        if let Some(count) = results.count {
            hits.setattr("total", count)?;
            hits.setattr("facets", to_facets(py, &results.facets)?)?;
        }
        if let Some(correction) = results.correction {
            hits.setattr("correction", correction)?;
        }
        Ok(hits)
    }
}

fn find_docs(index: &Index, Ids(ids): &Ids) -> Result<Vec<DocId>> {
    ids.iter().map(|id| Ok(index.doc(id)?)).collect()
}

/// The fields of a `tfidf_index.Snippet`, whose offsets count characters, not bytes.
fn to_snippet_fields<'py>(py: Python<'py>, snippet: &Snippet) -> PyResult<Bound<'py, PyTuple>> {
    let offsets: Vec<usize> = snippet.text.char_indices().map(|(offset, _)| offset).collect();
    let to_index = |byte| offsets.partition_point(|&offset| offset < byte);
    let matches: Vec<_> =
        snippet.matches.iter().map(|m| (to_index(m.start), to_index(m.end))).collect();
    (&snippet.text, matches, snippet.cut_before, snippet.cut_after).into_pyobject(py)
}

/// Maps each field to its `tfidf_index.Facet`.
fn to_facets<'py>(py: Python<'py>, facets: &[Facet]) -> PyResult<Bound<'py, PyDict>> {
    let facet_type = py.import("tfidf_index._types")?.getattr("Facet")?;
    let facets_by_field = PyDict::new(py);
    for facet in facets {
        let counts = PyDict::new(py);
        for entry in &facet.values {
            counts.set_item(value::to_python(py, &entry.value)?, entry.count)?;
        }
        let [min, max] = [&facet.min, &facet.max]
            .map(|bound| bound.as_ref().map(|bound| value::to_python(py, bound)).transpose());
        facets_by_field.set_item(&facet.field, facet_type.call1((counts, min?, max?))?)?;
    }
    Ok(facets_by_field)
}
