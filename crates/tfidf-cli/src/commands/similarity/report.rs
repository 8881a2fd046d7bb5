//! Prints rows as JSON Lines, as tab-separated lines or as an aligned table, or saves them.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use console::{Alignment, Term, measure_text_width, pad_str};
use serde::Serialize;
use tfidf_io::{CellValue, ColumnType, TableWriter};

use crate::output::{Output, Printable, format_count};

/// The columns of a terminal are sized for this many rows of the input.
const SAMPLE_ROWS: usize = 1000;
const MIN_COLUMN_WIDTH: usize = 8;
const COLUMN_GAP: &str = "  ";

#[derive(Args)]
pub struct ReportArgs {
    /// Save the results, with their text, in a .csv, .tsv or .parquet file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Where result rows go.
pub struct Report {
    columns: &'static [(&'static str, ColumnType)],
    file: Option<(TableWriter, PathBuf)>,
    /// The width of each column, if the rows are aligned.
    widths: Option<Vec<usize>>,
    row_count: u64,
}

impl ReportArgs {
    /// Starts the report. Its file must not be one of `inputs`.
    pub fn create_report<'a>(
        &self,
        columns: &'static [(&'static str, ColumnType)],
        mut inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Report> {
        let mut report = Report { columns, file: None, widths: None, row_count: 0 };
        if let Some(path) = &self.output {
            let is_input = inputs.any(|input| is_same_file(input, path));
            ensure!(!is_input, "{} is an input; choose another output file", path.display());
            report.file = Some((TableWriter::create(path, columns)?, path.clone()));
        }
        Ok(report)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl Report {
    /// Whether the rows' texts are reported, which they are not as JSON.
    pub fn includes_text(&self, output: &Output) -> bool {
        self.file.is_some() || !output.json
    }

    /// On a terminal, sizes the columns for rows such as `get_sample(0)`, and prints their names.
    pub fn print_header<'a, const N: usize>(
        &mut self,
        output: &mut Output,
        get_sample: impl Fn(u32) -> [CellValue<'a>; N],
    ) -> Result<()> {
        if self.file.is_some() || output.json || !io::stdout().is_terminal() {
            return Ok(());
        }
        let mut widths: Vec<_> = self.columns.iter().map(|(name, _)| name.len()).collect();
        for row in (0..SAMPLE_ROWS as u32).map(get_sample) {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = measure_text_width(&format_cell(cell)).max(*width);
            }
        }
        let available = usize::from(Term::stdout().size().1).saturating_sub(N * COLUMN_GAP.len());
        let fits = |&limit: &usize| {
            widths.iter().map(|&width| width.min(limit)).sum::<usize>() <= available
        };
        let limit = (MIN_COLUMN_WIDTH..=available).rev().find(fits).unwrap_or(MIN_COLUMN_WIDTH);
        self.widths = Some(widths.into_iter().map(|width| width.min(limit)).collect());
        let names: Vec<_> = self.columns.iter().map(|&(name, _)| CellValue::Text(name)).collect();
        self.print_line(output, &names)
    }

    /// Reports one row, which is `value` under `--json`. `get_cells` is called only otherwise.
    pub fn write_row<'a, const N: usize>(
        &mut self,
        output: &mut Output,
        value: &impl Serialize,
        get_cells: impl FnOnce() -> [CellValue<'a>; N],
    ) -> Result<()> {
        self.row_count += 1;
        match &mut self.file {
            Some((writer, _)) => Ok(writer.write_row(&get_cells())?),
            None if output.json => Ok(output.write_result(value, "")?),
            None => self.print_line(output, &get_cells()),
        }
    }

    fn print_line(&self, output: &mut Output, row: &[CellValue<'_>]) -> Result<()> {
        let mut cells: Vec<_> = row.iter().copied().map(format_cell).collect();
        for ((cell, &width), (name, _)) in
            cells.iter_mut().zip(self.widths.iter().flatten()).zip(self.columns)
        {
            // An id is never truncated.
            let ellipsis =
                (name.ends_with("text") && measure_text_width(cell) > width).then_some("…");
            *cell = pad_str(cell, width, Alignment::Left, ellipsis).into_owned();
        }
        let line = cells.join(if self.widths.is_some() { COLUMN_GAP } else { "\t" });
        Ok(output.write_raw(format!("{}\n", line.trim_end_matches(' ')).as_bytes())?)
    }

    /// Completes the file, if there is one.
    pub fn finish(self, output: &mut Output) -> Result<()> {
        let Some((writer, path)) = self.file else { return Ok(()) };
        writer.commit()?;
        let value = serde_json::json!({"rows": self.row_count, "path": path.to_string_lossy()});
        let message =
            format!("Wrote {} to {}", format_count(self.row_count, "row"), path.display());
        Ok(output.write_summary(&value, message)?)
    }
}

fn format_cell(cell: CellValue<'_>) -> String {
    match cell {
        CellValue::Text(text) => Printable::line(&text.replace('\n', " ")).to_string(),
        CellValue::Score(score) => format!("{score:.4}"),
    }
}
