//! The native part of `TfidfVectorizer`.
//!
//! Each thread counts documents against its own vocabulary, and the vocabularies are then merged.
//! Python assigns each term's column, by fitting or from `vocabulary_`, and threads write the
//! matrix. No state outlives a call, so a fitted vectorizer is plain Python data.

mod config;
mod counter;
mod documents;
mod features;
mod matrix;
mod pattern;

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tfidf_index::{Idf, Norm, StringColumn, Tf, Vocabulary, parallel::map_ordered};

use self::config::AnalyzerConfig;
use self::counter::Counter;
use self::documents::{Document, DocumentReader, TokenCodec};
use self::matrix::{CountMatrix, Feature, NO_COLUMN, Weighter};
pub use self::pattern::TokenPattern;
use crate::{error::Exception, parallel};

/// The number of batches that each thread counts between two checks for signals.
const BATCHES_PER_ROUND: usize = 64;

/// Iterating over a dict costs this many times less per term than a lookup, as it is sequential.
const LOOKUP_COST_RATIO: usize = 10;

/// The number of terms that a thread looks up at a time.
const LOOKUP_CHUNK_LEN: usize = 1 << 14;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The count of each term in each document of a corpus.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct Counts {
    vocabulary: Vocabulary,
    codec: TokenCodec,
    doc_freqs: Vec<i64>,
    /// For each counter, maps its term numbers to those of `vocabulary`.
    term_maps: Vec<Vec<u32>>,
    matrix: Mutex<CountMatrix>,
    #[pyo3(get)]
    document_count: usize,
}

#[pymethods]
impl Counts {
    #[new]
    fn new<'py>(
        documents: &Bound<'py, PyAny>,
        decode: &Bound<'py, PyAny>,
        config: AnalyzerConfig,
    ) -> PyResult<Self> {
        let (py, documents) = (documents.py(), documents.try_iter()?);
        let mut codec = TokenCodec::new(py);
        let mut stop_words = vec![Vec::new(); config.stop_words.len()];
        for (word, bytes) in config.stop_words.iter().zip(&mut stop_words) {
            codec.encode(word.bind(py), bytes)?;
        }
        let mut reader = DocumentReader { documents, decode, config: &config, codec };
        let create_counter = |index| Counter::new(index, &config, &stop_words);
        let (mut counters, mut matrix) = (vec![create_counter(0)], CountMatrix::default());
        let mut batches = reader.read_batches(BATCHES_PER_ROUND)?;
        if batches.len() > 1 {
            counters.extend((1..parallel::get_thread_count(None)).map(create_counter));
        }
        let round_len = BATCHES_PER_ROUND * counters.len();
        let mut count_round = |batches: &[Vec<Document>]| {
            let store = |(rows, entries)| matrix.push(rows, entries);
            map_ordered(&mut counters, batches.iter(), |c, batch| Ok(c.count_terms(batch)), store)
                .map_err(Exception::from)
        };
        // Only this thread may advance the iterator, so it reads a round while others count one.
        while batches.len() >= BATCHES_PER_ROUND {
            let read_round = || reader.read_batches(round_len);
            let (counted, next) = parallel::run_beside(py, || count_round(&batches), read_round)?;
            batches = next?;
            counted?;
            py.check_signals()?;
        }
        py.detach(|| count_round(&batches))?;
        let codec = reader.codec;
        Ok(py.detach(|| Self::merge_counters(counters, codec, matrix)))
    }

    /// Whether every term is a string, in which case `sort_terms` gives Python's order.
    fn has_only_strings(&self) -> bool {
        self.codec.has_only_strings()
    }

    /// The document frequency of each term number.
    fn get_doc_freqs<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        PyArray1::from_slice(py, &self.doc_freqs)
    }

    /// The number of occurrences of each term number.
    fn count_occurrences<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        let mut totals = vec![0; self.doc_freqs.len()];
        py.detach(|| {
            self.lock_matrix().for_each_entry(|counter, term, count| {
                totals[self.term_maps[counter][term as usize] as usize] += i64::from(count);
            });
        });
        PyArray1::from_vec(py, totals)
    }

    /// Every term number, in byte order of the terms.
    fn sort_terms<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        PyArray1::from_vec(py, py.detach(|| self.vocabulary.sorted()))
    }

    /// Maps the term of each of `numbers` to its index in `numbers`.
    fn build_vocabulary<'py>(
        &self,
        py: Python<'py>,
        numbers: PyReadonlyArray1<'py, u32>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let vocabulary = PyDict::new(py);
        for (column, &number) in numbers.as_slice()?.iter().enumerate() {
            vocabulary.set_item(self.codec.decode(py, self.vocabulary.term(number))?, column)?;
        }
        Ok(vocabulary)
    }

    /// The column of each term number in the mapping `vocabulary`, or -1.
    fn find_columns<'py>(&self, vocabulary: &Bound<'py, PyAny>) -> PyResult<Array<'py, i32>> {
        let py = vocabulary.py();
        let mut columns = vec![NO_COLUMN; self.doc_freqs.len()];
        if let Ok(vocabulary) = vocabulary.cast_exact::<PyDict>()
            && self.has_only_strings()
            && vocabulary.len() < LOOKUP_COST_RATIO * columns.len()
        {
            let (mut terms, mut term_columns) = (StringColumn::default(), Vec::<i32>::new());
            for (term, column) in vocabulary {
                if let Ok(term) = term.extract() {
                    terms.push(term);
                    term_columns.push(column.extract()?);
                }
            }
            let numbers = py.detach(|| self.find_terms(&terms));
            for (number, column) in numbers.into_iter().flatten().zip(term_columns) {
                if let Some(number) = number {
                    columns[number as usize] = column;
                }
            }
        } else {
            for number in (0..columns.len()).filter(|&number| self.doc_freqs[number] > 0) {
                let term = self.codec.decode(py, self.vocabulary.term(number as u32))?;
                match vocabulary.get_item(term) {
                    Ok(column) => columns[number] = column.extract()?,
                    Err(error) if error.is_instance_of::<PyKeyError>(py) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(PyArray1::from_vec(py, columns))
    }

    /// Consumes the counts to fill the `data` and `indices` of a CSR matrix, and returns its
    /// `indptr`. `columns` and `idf` are indexed by term number, and `weighting` is
    /// scikit-learn's `(binary, sublinear_tf, norm)`.
    ///
    /// If `terms` is given, it also returns their `build_vocabulary`, which runs meanwhile.
    fn write_matrix<'py>(
        &self,
        columns: PyReadonlyArray1<'py, i32>,
        idf: PyReadonlyArray1<'py, f64>,
        weighting: (bool, bool, Option<String>),
        mut data: PyReadwriteArray1<'py, f64>,
        mut indices: PyReadwriteArray1<'py, i32>,
        terms: Option<PyReadonlyArray1<'py, u32>>,
    ) -> PyResult<(Array<'py, i64>, Option<Bound<'py, PyDict>>)> {
        let (py, columns, idf) = (columns.py(), columns.as_slice()?, idf.as_slice()?);
        let (data, indices) = (data.as_slice_mut()?, indices.as_slice_mut()?);
        let (binary, sublinear_tf, norm) = weighting;
        let tf = match (binary, sublinear_tf) {
            (true, _) => Tf::Binary,
            (_, true) => Tf::Ln,
            _ => Tf::Raw,
        };
        let norm = match norm.as_deref() {
            Some("l1") => Norm::L1,
            Some(_) => Norm::L2,
            None => Norm::None,
        };
        let write_csr = || {
            let get_feature =
                |&term: &u32| Feature { column: columns[term as usize], idf: idf[term as usize] };
            let features = self.term_maps.iter().map(|map| map.iter().map(get_feature).collect());
            let weighter = Weighter { features: features.collect(), tf, norm };
            let matrix = std::mem::take(&mut *self.lock_matrix());
            matrix.write_csr(&weighter, data, indices)
        };
        let Some(terms) = terms else {
            return Ok((PyArray1::from_vec(py, py.detach(write_csr)), None));
        };
        let (indptr, vocabulary) =
            parallel::run_beside(py, write_csr, || self.build_vocabulary(py, terms))?;
        Ok((PyArray1::from_vec(py, indptr), Some(vocabulary?)))
    }
}

impl Counts {
    fn lock_matrix(&self) -> MutexGuard<'_, CountMatrix> {
        self.matrix.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of each of `terms`, in chunks.
    fn find_terms(&self, terms: &StringColumn) -> Vec<Vec<Option<u32>>> {
        let find_term = |index| self.vocabulary.get(terms.get(index)?.as_bytes());
        let starts = (0..terms.len()).step_by(LOOKUP_CHUNK_LEN);
        parallel::map(self.term_maps.len(), starts, |start| {
            (start..terms.len().min(start + LOOKUP_CHUNK_LEN)).map(find_term).collect()
        })
    }

    /// Adds the other counters' terms to the vocabulary of the first.
    fn merge_counters(
        mut counters: Vec<Counter<'_>>,
        codec: TokenCodec,
        matrix: CountMatrix,
    ) -> Self {
        let first = counters.remove(0);
        let mut vocabulary = first.extractor.vocabulary;
        let mut doc_freqs: Vec<i64> = first.terms.iter_dfs().map(i64::from).collect();
        let mut term_maps = vec![Vec::from_iter(0..doc_freqs.len() as u32)];
        doc_freqs.resize(vocabulary.len(), 0);
        for Counter { extractor, terms, .. } in counters {
            let intern = |number| vocabulary.intern(extractor.vocabulary.term(number));
            let term_map: Vec<u32> = (0..terms.iter_dfs().len() as u32).map(intern).collect();
            doc_freqs.resize(vocabulary.len(), 0);
            for (&number, df) in term_map.iter().zip(terms.iter_dfs()) {
                doc_freqs[number as usize] += i64::from(df);
            }
            term_maps.push(term_map);
        }
        let document_count = matrix.row_count;
        Self { vocabulary, codec, doc_freqs, term_maps, document_count, matrix: matrix.into() }
    }
}

/// The idf of each document frequency.
#[pyfunction]
pub fn compute_idf<'py>(
    document_count: u64,
    doc_freqs: PyReadonlyArray1<'py, i64>,
    smooth: bool,
) -> PyResult<Array<'py, f64>> {
    let idf = if smooth { Idf::Smooth } else { Idf::Unsmoothed };
    let values = doc_freqs.as_slice()?.iter().map(|&df| idf.of(document_count, df as u64));
    Ok(PyArray1::from_iter(doc_freqs.py(), values))
}
