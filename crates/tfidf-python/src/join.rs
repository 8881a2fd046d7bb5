//! Matches and groups the rows of tables. Rows are identified by position, and Python adds the ids.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tfidf_index::{CancellationToken, FieldEntry, FieldType, Table, TableStatistics};
use tfidf_io::{Options, RecordReader};

use crate::arrow::ArrowStream;
use crate::error::Result;
use crate::index::Snapshot;
use crate::join_options::JoinOptions;
use crate::parallel;
use crate::schema::{AnalyzerOptions, MappingOptions};

/// The text of each row of a table or an index.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct TextTable(Table);

#[pymethods]
impl TextTable {
    #[staticmethod]
    fn from_stream(
        py: Python<'_>,
        stream: &ArrowStream,
        mapping: MappingOptions,
        block_field: Option<String>,
    ) -> Result<Self> {
        let (stream, has_blocks) = (stream.take_reader()?, block_field.is_some());
        let fields =
            block_field.map(|name| FieldEntry { name, field_type: FieldType::Keyword, weight: 1 });
        let (mapping, fields) = (mapping.into_mapping(), Vec::from_iter(fields));
        let reader = RecordReader::new(Options { mapping, fields, ..Options::default() })?;
        py.detach(|| {
            let (mut table, mut text) = (Table::new(), String::new());
            for batch in reader.read_arrow(stream)? {
                batch?.for_each(|record| {
                    text.clear();
                    for (part, weight) in record.texts() {
                        (0..weight).for_each(|_| text.extend([part, "\n"]));
                    }
                    text.pop();
                    if has_blocks {
                        let values = Vec::from_iter(record.fields().map(|(_, value)| value));
                        table.push_with_block(&text, &values.join("\n"));
                    } else {
                        table.push(&text);
                    }
                    Ok::<_, tfidf_io::Error>(())
                })?;
            }
            reader.finish()?;
            Ok(Self(table))
        })
    }

    #[staticmethod]
    fn from_index(py: Python<'_>, snapshot: &Snapshot, block_field: Option<&str>) -> Result<Self> {
        Ok(Self(py.detach(|| snapshot.0.to_table(block_field))?))
    }

    fn list_texts(&self) -> Vec<Option<&str>> {
        (0..self.0.len()).map(|row| self.0.get_text(row)).collect()
    }
}

/// The options of `tfidf_index.match`.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct Matcher {
    matcher: tfidf_index::Matcher,
    token: CancellationToken,
}

#[pymethods]
impl Matcher {
    /// `statistics`, a result of `count_terms`, replaces those of the tables that are matched.
    #[new]
    #[pyo3(signature = (join, analyzer, one_to_one=false, statistics=None))]
    fn new(
        join: JoinOptions,
        analyzer: Option<AnalyzerOptions>,
        one_to_one: bool,
        statistics: Option<&[u8]>,
    ) -> Result<Self> {
        let token = CancellationToken::new();
        let mut matcher =
            tfidf_index::Matcher::new(join.build_join(&token)?).one_to_one(one_to_one);
        if let Some(analyzer) = analyzer {
            matcher = matcher.analyzer(analyzer.build_analyzer()?);
        }
        if let Some(statistics) = statistics {
            matcher = matcher.statistics(serde_json::from_slice(statistics)?);
        }
        Ok(Self { matcher, token })
    }

    /// The left row, right row and score of each match, as three arrays.
    fn find_matches<'py>(
        &self,
        py: Python<'py>,
        left: &TextTable,
        right: Option<&TextTable>,
    ) -> Result<Bound<'py, PyTuple>> {
        let mut columns: (Vec<u32>, Vec<u32>, Vec<f32>) = Default::default();
        parallel::run_interruptibly(py, &self.token, || {
            self.matcher.find_matches(&left.0, right.map(|table| &table.0), |matches| {
                columns.extend(matches.iter().map(|pair| (pair.a, pair.b, pair.score)));
                self.token.check()
            })
        })??;
        let (left_rows, right_rows, scores) = columns;
        let rows = [left_rows, right_rows].map(|rows| PyArray1::from_vec(py, rows));
        Ok((&rows[0], &rows[1], PyArray1::from_vec(py, scores)).into_pyobject(py)?)
    }

    /// The serialized term statistics of a table.
    fn count_terms(&self, py: Python<'_>, table: &TextTable) -> Result<Vec<u8>> {
        py.detach(|| Ok(serde_json::to_vec(&self.matcher.count_terms(&table.0)?)?))
    }

    #[staticmethod]
    fn merge_statistics(parts: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        let mut total = TableStatistics::default();
        for part in parts {
            total.merge(&serde_json::from_slice(&part)?);
        }
        Ok(serde_json::to_vec(&total)?)
    }
}
