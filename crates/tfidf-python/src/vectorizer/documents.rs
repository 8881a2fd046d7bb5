//! Reads documents from a Python iterator into a form that threads can use without the GIL.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyIterator, PyString};

use super::config::{AnalyzerConfig, Unit};
use crate::{callback, convert};

/// The approximate size of the documents in one batch.
const BATCH_BYTES: usize = 1 << 17;

/// The first byte of an encoded token that is not a string. It never occurs in UTF-8.
const OBJECT_PREFIX: u8 = 0xFF;

pub enum Document {
    Text(PyBackedStr),
    /// The concatenated tokens, and their offsets.
    Tokens(Vec<u8>, Vec<usize>),
}

/// Encodes tokens as bytes: a string as UTF-8, and any other object as its index in `objects`.
pub struct TokenCodec {
    indices: Py<PyDict>,
    objects: Vec<Py<PyAny>>,
}

impl TokenCodec {
    pub fn new(py: Python<'_>) -> Self {
        Self { indices: PyDict::new(py).unbind(), objects: Vec::new() }
    }

    pub fn has_only_strings(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn encode(&mut self, token: &Bound<'_, PyAny>, output: &mut Vec<u8>) -> PyResult<()> {
        if let Ok(text) = token.cast::<PyString>() {
            output.extend_from_slice(text.to_string_lossy().as_bytes());
            return Ok(());
        }
        let indices = self.indices.bind(token.py());
        let index = match indices.get_item(token)? {
            Some(index) => index.extract()?,
            None => {
                indices.set_item(token, self.objects.len())?;
                self.objects.push(token.clone().unbind());
                self.objects.len() - 1
            }
        };
        output.push(OBJECT_PREFIX);
        output.extend(usize::to_le_bytes(index));
        Ok(())
    }

    pub fn decode<'py>(&self, py: Python<'py>, term: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        Ok(match term {
            [OBJECT_PREFIX, index @ ..] => {
                self.objects[usize::from_le_bytes(index.try_into()?)].bind(py).clone()
            }
            text => PyString::from_bytes(py, text)?.into_any(),
        })
    }
}

pub struct DocumentReader<'a, 'py> {
    pub documents: Bound<'py, PyIterator>,
    /// Converts a document that is not a `str`: scikit-learn's `decode`.
    pub decode: &'a Bound<'py, PyAny>,
    pub config: &'a AnalyzerConfig,
    pub codec: TokenCodec,
}

impl DocumentReader<'_, '_> {
    /// Returns `batch_count` batches, or fewer at the end of the input.
    pub fn read_batches(&mut self, batch_count: usize) -> PyResult<Vec<Vec<Document>>> {
        let batches = std::iter::repeat_with(|| self.read_batch());
        batches
            .take_while(|batch| !batch.as_ref().is_ok_and(Vec::is_empty))
            .take(batch_count)
            .collect()
    }

    /// Returns the next batch, which is empty at the end of the input.
    fn read_batch(&mut self) -> PyResult<Vec<Document>> {
        let (mut batch, mut byte_count) = (Vec::new(), 0);
        while byte_count < BATCH_BYTES
            && let Some(mut document) = callback::get_next(&self.documents)?
        {
            let document = if self.config.unit == Unit::Token {
                self.read_tokens(&document)?
            } else {
                if !document.is_instance_of::<PyString>() {
                    document = callback::call(self.decode, &document)?;
                }
                Document::Text(convert::to_text(&document, "a document")?)
            };
            byte_count += size_of::<Document>()
                + match &document {
                    Document::Text(text) => text.len(),
                    Document::Tokens(bytes, _) => bytes.len(),
                };
            batch.push(document);
        }
        Ok(batch)
    }

    fn read_tokens(&mut self, tokens: &Bound<'_, PyAny>) -> PyResult<Document> {
        let (mut bytes, mut offsets, tokens) = (Vec::new(), vec![0], tokens.try_iter()?);
        while let Some(token) = callback::get_next(&tokens)? {
            if self.config.has_ngrams() && !token.is_instance_of::<PyString>() {
                let message = format!("n-grams need tokens that are strings, not {token:?}");
                return Err(PyTypeError::new_err(message));
            }
            self.codec.encode(&token, &mut bytes)?;
            offsets.push(bytes.len());
        }
        Ok(Document::Tokens(bytes, offsets))
    }
}
