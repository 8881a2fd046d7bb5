//! The table that `eval` prints: a row of means for each system, and its test against the first.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tfidf_eval::{Measure, compute_paired_p_value};

use crate::output::Output;

/// The width of a value, as in `0.1234`.
const VALUE_WIDTH: usize = 6;

pub struct Table<'a> {
    measures: &'a [Measure],
    query_ids: &'a [&'a str],
    shows_queries: bool,
    name_width: usize,
    /// The first system's values of the first measure.
    baseline: Option<Vec<f64>>,
}

/// A JSON object that keeps the order of its keys.
struct OrderedObject(Vec<(String, Value)>);

impl Serialize for OrderedObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'a> Table<'a> {
    /// Prints the heading of a table for the systems with these `names`.
    pub fn start(
        output: &mut Output,
        names: &[String],
        measures: &'a [Measure],
        query_ids: &'a [&'a str],
        shows_queries: bool,
    ) -> Result<Self> {
        let name_width =
            names.iter().map(|name| name.chars().count()).fold("weighting".len(), usize::max);
        let table = Self { measures, query_ids, shows_queries, name_width, baseline: None };
        let mut heading =
            table.format_line("weighting", measures.iter().map(|measure| measure.format_heading()));
        heading.extend((names.len() > 1).then_some("  p-value"));
        output.write_line(heading)?;
        Ok(table)
    }

    /// Prints the rows of one system. `key` is the JSON key of its `name`, and `values` has one
    /// value for each query and measure.
    pub fn print_system(
        &mut self,
        output: &mut Output,
        key: &str,
        name: &str,
        values: &[Vec<f64>],
    ) -> Result<()> {
        let create_row = |values: &[f64]| {
            let entries = self
                .measures
                .iter()
                .zip(values)
                .map(|(measure, value)| (measure.to_string(), json!(value)));
            let object =
                OrderedObject([(key.into(), json!(name))].into_iter().chain(entries).collect());
            (object, self.format_line(name, values.iter().map(|value| format!("{value:.4}"))))
        };
        for (query_id, values) in self.query_ids.iter().zip(values).filter(|_| self.shows_queries) {
            let (mut object, line) = create_row(values);
            object.0.insert(1, ("query_id".into(), json!(query_id)));
            output.write_result(&object, format_args!("{line}  query {query_id}"))?;
        }

        let get_column = |measure: usize| values.iter().map(move |values| values[measure]);
        let means = (0..self.measures.len())
            .map(|measure| get_column(measure).sum::<f64>() / values.len() as f64);
        let (mut object, mut line) = create_row(&Vec::from_iter(means));
        object.0.push(("queries".into(), json!(values.len())));
        let tested_values = Vec::from_iter(get_column(0));
        if let Some(baseline) = &self.baseline {
            let p_value = compute_paired_p_value(baseline, &tested_values);
            object.0.push(("p_value".into(), json!(p_value)));
            line.extend(p_value.map(|p_value| format!("  {p_value:7.4}")));
        }
        self.baseline.get_or_insert(tested_values);
        output.write_result(&object, line)?;
        Ok(output.flush()?)
    }

    fn format_line(&self, name: &str, cells: impl Iterator<Item = String>) -> String {
        let mut line = format!("{name:width$}", width = self.name_width);
        for (measure, cell) in self.measures.iter().zip(cells) {
            line += &format!(
                "  {cell:>width$}",
                width = measure.format_heading().len().max(VALUE_WIDTH)
            );
        }
        line
    }
}
