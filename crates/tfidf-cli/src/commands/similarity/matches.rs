//! `tfidf match`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tfidf_index::{Match, TextField};
use tfidf_io::{CellValue, ColumnType};

use super::report::ReportArgs;
use super::tables::{FieldArgs, Source, TableArgs};
use super::{JoinArgs, create_progress_bar, parse_min_score, write_beside_bar};
use crate::output::Output;

const COLUMNS: [(&str, ColumnType); 5] = [
    ("a", ColumnType::Text),
    ("b", ColumnType::Text),
    ("score", ColumnType::Score),
    ("a_text", ColumnType::Text),
    ("b_text", ColumnType::Text),
];

/// Find each row's best matches in another table, or in its own
///
/// Rows are compared by their character trigrams, under the statistics of both tables. With
/// --analyzer, --language or --ngrams, and no --char-grams, they are compared by their words.
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf match invoices.csv customers.csv --text-field name
  tfidf match a.csv b.csv --text-field name --one-to-one --min-score 0.5 -o matches.csv
  tfidf match customers.csv --text-field name --min-score 0.8 --block-field country")]
pub struct MatchTables {
    /// A file or an index, whose rows are the queries
    left: PathBuf,
    /// The file or index to find their matches in [default: LEFT]
    right: Option<PathBuf>,
    /// The number of matches for each row [default: 1, or all that reach --min-score]
    #[arg(short, value_name = "N")]
    k: Option<usize>,
    /// Omit the pairs that score below this
    #[arg(long, value_name = "S", value_parser = parse_min_score)]
    min_score: Option<f32>,
    /// Use each row at most once, taking the best pairs first
    #[arg(long, requires = "right")]
    one_to_one: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    tables: TableArgs,
    #[command(flatten)]
    right_fields: RightFieldArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Right table")]
struct RightFieldArgs {
    /// --text-field for RIGHT, if it differs
    #[arg(long, value_name = "F[^WEIGHT]", requires = "right")]
    right_text_field: Vec<TextField>,
    /// --id-field for RIGHT, if it differs
    #[arg(long, value_name = "F", requires = "right")]
    right_id_field: Option<String>,
    /// --block-field for RIGHT, if it differs
    #[arg(long, value_name = "F", requires_all = ["right", "block_field"])]
    right_block_field: Option<String>,
}

impl RightFieldArgs {
    /// The right table's fields, which are `defaults` unless a flag names others.
    fn resolve_fields(&self, defaults: FieldArgs) -> FieldArgs {
        let has_text_fields = !self.right_text_field.is_empty();
        FieldArgs {
            text_fields: if has_text_fields {
                self.right_text_field.clone()
            } else {
                defaults.text_fields
            },
            id_field: self.right_id_field.clone().or(defaults.id_field),
            block_field: self.right_block_field.clone().or(defaults.block_field),
        }
    }
}

#[derive(Serialize)]
struct MatchJson<'a> {
    a: &'a str,
    b: &'a str,
    score: f32,
}

impl MatchTables {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let mut report =
            self.report.create_report(&COLUMNS, self.right.iter().chain([&self.left]))?;
        let left_source = Source::open(&self.left)?;
        let right_source = self.right.as_deref().map(Source::open).transpose()?;
        if matches!(right_source, Some(Source::Index(_))) {
            self.right_fields.resolve_fields(FieldArgs::default()).ensure_no_file_fields()?;
        }
        if right_source
            .iter()
            .chain([&left_source])
            .all(|source| matches!(source, Source::Index(_)))
        {
            self.tables.fields.ensure_no_file_fields()?;
        }
        let right_fields = self.right_fields.resolve_fields(self.tables.fields.clone());
        let thread_count = self.join.threads.get_thread_count();
        let left = self.tables.read_table(&left_source, &self.tables.fields, thread_count)?;
        let right = right_source
            .map(|source| self.tables.read_table(&source, &right_fields, thread_count))
            .transpose()?;
        let targets = right.as_ref().unwrap_or(&left);
        let get_cells = |Match { a, b, score }| {
            let [a, b, a_text, b_text] =
                [left.get_id(a), targets.get_id(b), left.get_text(a), targets.get_text(b)]
                    .map(CellValue::Text);
            [a, b, CellValue::Score(score), a_text, b_text]
        };
        report.print_header(output, |row| get_cells(Match { a: row, b: row, score: 1.0 }))?;

        let (bar, k) = (create_progress_bar()?, self.k.or(self.min_score.is_none().then_some(1)));
        let matcher = self.tables.create_matcher(self.join.create_join(k, self.min_score, &bar))?;
        let right_table = right.as_ref().map(|right| &right.table);
        matcher.one_to_one(self.one_to_one).find_matches(&left.table, right_table, |matches| {
            write_beside_bar(&bar, output, |output| {
                matches.iter().try_for_each(|&pair| {
                    let (a, b) = (left.get_id(pair.a), targets.get_id(pair.b));
                    report.write_row(output, &MatchJson { a, b, score: pair.score }, || {
                        get_cells(pair)
                    })
                })
            })
        })?;
        drop(bar);
        report.finish(output)
    }
}
