//! `tfidf groups`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tfidf_index::StringColumn;
use tfidf_io::{CellValue, ColumnType};

use super::report::{Report, ReportArgs};
use super::tables::{Source, TableArgs};
use super::{JoinArgs, create_progress_bar, parse_min_score};
use crate::output::Output;

const COLUMNS: [(&str, ColumnType); 3] =
    [("id", ColumnType::Text), ("group", ColumnType::Text), ("text", ColumnType::Text)];
const MAX_TEXT_WIDTH: usize = 200;

/// Print the groups of near-duplicates, each named after its first member
///
/// Two rows are in one group if a chain of pairs at or above --min-score connects them. An index is
/// compared by its own terms, as in `pairs`. A file is compared as in `match`, and so is an index
/// with --block-field or an analyzer flag.
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf groups books.idx --min-score 0.9
  tfidf groups customers.csv --text-field name --min-score 0.8 --singletons -o groups.csv")]
pub struct Groups {
    /// An index or a file
    input: PathBuf,
    /// The score at which two rows are near-duplicates
    #[arg(long, value_name = "S", value_parser = parse_min_score)]
    min_score: f32,
    /// Also print the rows that have no near-duplicate
    #[arg(long)]
    singletons: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    tables: TableArgs,
}

#[derive(Serialize)]
struct MemberJson<'a> {
    id: &'a str,
    group: &'a str,
}

impl Groups {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let mut report = self.report.create_report(&COLUMNS, [&self.input].into_iter())?;
        let (source, fields) = (Source::open(&self.input)?, &self.tables.fields);
        if matches!(source, Source::Index(_)) {
            fields.ensure_no_file_fields()?;
        }
        let create_join = || {
            anyhow::Ok(self.join.create_join(None, Some(self.min_score), &create_progress_bar()?))
        };
        match &source {
            Source::Index(index)
                if fields.block_field.is_none() && !self.tables.has_analyzer()? =>
            {
                let (mut ids, mut docs) = (StringColumn::default(), Vec::new());
                index.for_each_document(|doc, id| {
                    ids.push(id);
                    docs.push(doc);
                })?;
                let find_row = |(_, group)| docs.partition_point(|&doc| doc < group) as u32;
                let groups: Vec<_> =
                    index.groups(&create_join()?)?.into_iter().map(find_row).collect();
                self.write_members(&mut report, output, &groups, &ids, |row| {
                    Ok(index.document(docs[row as usize])?.text.unwrap_or_default())
                })?;
            }
            _ => {
                let input = self.tables.read_table(
                    &source,
                    fields,
                    self.join.threads.get_thread_count(),
                )?;
                let groups =
                    self.tables.create_matcher(create_join()?)?.find_groups(&input.table)?;
                self.write_members(&mut report, output, &groups, &input.ids, |row| {
                    Ok(input.get_text(row).into())
                })?;
            }
        }
        report.finish(output)
    }

    /// Reports the rows by group. `groups` has the first row of each row's group.
    fn write_members(
        &self,
        report: &mut Report,
        output: &mut Output,
        groups: &[u32],
        ids: &StringColumn,
        read_text: impl Fn(u32) -> Result<String>,
    ) -> Result<()> {
        let get_id = |row: u32| ids.get(row as usize).unwrap_or_default();
        // The text is the last column, and takes whatever width the ids leave.
        let wide_text = "x".repeat(MAX_TEXT_WIDTH);
        report.print_header(output, |row| {
            [get_id(row), get_id(row), &wide_text].map(CellValue::Text)
        })?;
        let mut members: Vec<_> = groups.iter().copied().zip(0u32..).collect();
        members.sort_unstable();
        let chunks = members.chunk_by(|a, b| a.0 == b.0);
        for &(group, row) in chunks.filter(|members| self.singletons || members.len() > 1).flatten()
        {
            let (id, group) = (get_id(row), get_id(group));
            let text = if report.includes_text(output) { read_text(row)? } else { String::new() };
            report.write_row(output, &MemberJson { id, group }, || {
                [id, group, &text].map(CellValue::Text)
            })?;
        }
        Ok(())
    }
}
