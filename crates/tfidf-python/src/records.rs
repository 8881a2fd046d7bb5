//! Copies Python's pairs, dicts and strings into the record batches of `tfidf-io`.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
use tfidf_io::{Batch, FieldWriter, RecordBuffer, RecordReader};

use crate::callback;
use crate::convert::Id;
use crate::error::{Exception, Result, create_type_error};
use crate::value::{Value, increment_depth};

/// Reads an iterator of documents on the calling thread, which may own it, as it does a cursor.
pub struct ObjectReader<'py> {
    /// `None` once it is exhausted.
    documents: Option<Bound<'py, PyIterator>>,
    buffer: RecordBuffer,
    document_count: usize,
}

impl<'py> ObjectReader<'py> {
    pub fn new(documents: &Bound<'py, PyAny>, reader: &RecordReader) -> PyResult<Self> {
        let documents = Some(documents.try_iter()?);
        Ok(Self { documents, buffer: reader.new_buffer(), document_count: 0 })
    }

    pub fn is_exhausted(&self) -> bool {
        self.documents.is_none()
    }

    pub fn read_batch(&mut self) -> Result<Option<Batch>> {
        while let Some(documents) = self.documents.as_ref().filter(|_| !self.buffer.is_full()) {
            let Some(document) = callback::get_next(documents)? else {
                self.documents = None;
                break;
            };
            self.document_count += 1;
            let add_location = |error: Exception| {
                error.add_prefix(document.py(), format_args!("document {}", self.document_count))
            };
            self.buffer.push(|record| write_document(record, &document).map_err(add_location))?;
        }
        Ok((!self.buffer.is_empty()).then(|| self.buffer.take_batch()))
    }
}

fn write_document(record: &mut FieldWriter<'_, '_>, document: &Bound<'_, PyAny>) -> Result<()> {
    match Value::classify(document, "it") {
        Ok(Value::Dict(fields)) => write_fields(record, &fields, 0),
        Ok(Value::Text(text)) => {
            record.write_body(&text.to_string_lossy());
            Ok(())
        }
        // A missing value in a column of texts, which keeps its number.
        Ok(Value::Null) => {
            record.write_body("");
            Ok(())
        }
        Ok(Value::List(pair)) if pair.len() == 2 => {
            record.write_id(&pair[0].extract::<Id>()?.0);
            let lines = match Value::classify(&pair[1], "its text")? {
                Value::Text(text) => {
                    record.write_body(&text.to_string_lossy());
                    return Ok(());
                }
                Value::List(lines) => lines,
                _ => vec![pair[1].clone()],
            };
            let lines = lines.iter().filter_map(|line| convert_line(line).transpose());
            record.write_body(&lines.collect::<PyResult<Vec<_>>>()?.join("\n"));
            Ok(())
        }
        _ => Err(create_type_error(document, "it", "an (id, text) pair, a dict or a str"))?,
    }
}

fn convert_line(line: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
    match Value::classify(line, "its text")? {
        Value::List(_) | Value::Dict(_) => Err(create_type_error(line, "its text", "a str")),
        scalar => Ok(scalar.into_text()),
    }
}

/// Converts only the values of the keys that the mapping selects.
fn write_fields(
    writer: &mut FieldWriter<'_, '_>,
    fields: &Bound<'_, PyDict>,
    depth: usize,
) -> Result<()> {
    // A copy, because converting a value runs Python code, during which the dict may change.
    for (key, value) in Vec::from_iter(fields) {
        let Some(key) = Value::classify(&key, "a key").ok().and_then(Value::into_text) else {
            continue;
        };
        writer.write_field(&key, |writer| write_value(writer, &value, &key, depth))?;
    }
    Ok(())
}

fn write_value(
    writer: &mut FieldWriter<'_, '_>,
    object: &Bound<'_, PyAny>,
    name: &str,
    depth: usize,
) -> Result<()> {
    match Value::classify(object, name)? {
        Value::Null => {}
        Value::Text(text) => writer.write_text(&text.to_string_lossy()),
        Value::Bool(flag) => writer.write_bool(flag),
        Value::Integer(number) => writer.write_integer(number),
        Value::Float(number) => writer.write_float(number),
        Value::Decimal(digits) => writer.write_decimal(&digits),
        Value::Instant(instant) => writer.write_date(instant),
        Value::Day(day) => writer.write_day(day.parse().map_err(Exception::from_input_error)?),
        Value::Dict(fields) => write_fields(writer, &fields, increment_depth(depth, name)?)?,
        Value::List(elements) => {
            let depth = increment_depth(depth, name)?;
            elements.iter().try_for_each(|element| write_value(writer, element, name, depth))?;
        }
    }
    Ok(())
}
