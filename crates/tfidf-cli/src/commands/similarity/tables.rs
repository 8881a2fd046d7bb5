//! Reads the files and indexes that `match` and `groups` compare.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use tfidf_index::{
    Error, FieldEntry, FieldMapping, FieldType, Index, Join, Matcher, StringColumn, Table,
    TextField, parallel,
};
use tfidf_io::{Batch, Options, RecordReader};

use crate::flags::{AnalyzerArgs, ReadArgs};
use crate::ingest::print_notes;

/// The fields to read from one table.
#[derive(Args, Clone, Default)]
pub struct FieldArgs {
    /// A field to compare; a weight multiplies its counts (repeatable) [default: title, then text
    /// or contents]
    #[arg(long = "text-field", value_name = "F[^WEIGHT]")]
    pub text_fields: Vec<TextField>,
    /// The field that contains the id [default: id, _id or docid; otherwise rows count from 1]
    #[arg(long, value_name = "F")]
    pub id_field: Option<String>,
    /// Compare only rows that have the same value in this field
    #[arg(long, value_name = "F")]
    pub block_field: Option<String>,
}

/// How tables are read and analyzed.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct TableArgs {
    #[command(flatten)]
    pub fields: FieldArgs,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    analysis: AnalyzerArgs,
}

/// A file or an index.
pub enum Source {
    File(PathBuf),
    Index(Index),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        match path.is_dir().then(|| Index::open(path)) {
            None | Some(Err(Error::NoIndex { .. })) => Ok(Self::File(path.into())),
            Some(index) => Ok(Self::Index(index?)),
        }
    }
}

/// A table, with what is printed of its rows.
#[derive(Default)]
pub struct InputTable {
    pub table: Table,
    pub ids: StringColumn,
    /// The texts without the repeats that field weights add to `table`. Empty if there are none.
    unweighted_texts: StringColumn,
}

impl InputTable {
    pub fn get_id(&self, row: u32) -> &str {
        self.ids.get(row as usize).unwrap_or_default()
    }

    pub fn get_text(&self, row: u32) -> &str {
        let row = row as usize;
        self.unweighted_texts.get(row).or_else(|| self.table.get_text(row)).unwrap_or_default()
    }

    fn append(&mut self, other: &Self) {
        self.table.append(&other.table);
        self.ids.append(&other.ids);
        self.unweighted_texts.append(&other.unweighted_texts);
    }

    fn from_index(index: &Index, block_field: Option<&str>) -> Result<Self> {
        let mut input = Self { table: index.to_table(block_field)?, ..Self::default() };
        index.for_each_document(|_, id| input.ids.push(id))?;
        Ok(input)
    }
}

impl FieldArgs {
    /// Fails if fields of a file are named although no file is read.
    pub fn ensure_no_file_fields(&self) -> Result<()> {
        ensure!(
            self.text_fields.is_empty() && self.id_field.is_none(),
            "an index is compared by its own ids and all its text; omit the text and id fields"
        );
        Ok(())
    }
}

impl TableArgs {
    /// Trigrams, unless the flags select other terms.
    pub fn create_matcher(&self, join: Join) -> Result<Matcher> {
        let matcher = Matcher::new(join);
        if !self.has_analyzer()? {
            return Ok(matcher);
        }
        let analyzer = self.analysis.analyzer(self.reading.decoding.encoding)?;
        let is_complete = self.analysis.selects_terms();
        Ok(matcher.analyzer(if is_complete { analyzer } else { analyzer.with_char_grams(3, 3)? }))
    }

    /// Whether any analyzer flag is given.
    pub fn has_analyzer(&self) -> Result<bool> {
        let analyzer = self.analysis.analyzer(self.reading.decoding.encoding)?;
        Ok(self.analysis.selects_terms() || analyzer != Default::default())
    }

    pub fn read_table(
        &self,
        source: &Source,
        fields: &FieldArgs,
        thread_count: usize,
    ) -> Result<InputTable> {
        match source {
            Source::File(path) => self.read_file(path, fields, thread_count),
            Source::Index(index) => InputTable::from_index(index, fields.block_field.as_deref()),
        }
    }

    fn read_file(
        &self,
        path: &Path,
        fields: &FieldArgs,
        thread_count: usize,
    ) -> Result<InputTable> {
        let FieldArgs { text_fields, id_field, block_field } = fields.clone();
        let (has_weights, has_blocks) =
            (text_fields.iter().any(|field| field.weight > 1), block_field.is_some());
        let to_entry = |name| FieldEntry { name, field_type: FieldType::Keyword, weight: 1 };
        let reader = RecordReader::new(Options {
            mapping: FieldMapping { id_field, text_fields, ..FieldMapping::default() },
            fields: block_field.into_iter().map(to_entry).collect(),
            ..self.reading.to_options()
        })?;
        let parse_batch = |(text, block): &mut (String, String), batch: Result<Batch, _>| {
            let mut input = InputTable::default();
            batch?.for_each(|record| {
                input.ids.push(record.id());
                if has_weights {
                    input
                        .unweighted_texts
                        .push(join_values(text, record.texts().map(|(part, _)| part)));
                }
                let parts = record
                    .texts()
                    .flat_map(|(part, weight)| std::iter::repeat_n(part, weight.into()));
                let text = join_values(text, parts);
                if has_blocks {
                    let values = record.fields().map(|(_, value)| value);
                    input.table.push_with_block(text, join_values(block, values));
                } else {
                    input.table.push(text);
                }
                Ok::<_, tfidf_io::Error>(())
            })?;
            Ok::<_, tfidf_io::Error>(input)
        };
        let (mut input, mut buffers) =
            (InputTable::default(), vec![Default::default(); thread_count]);
        parallel::map_ordered(&mut buffers, reader.read_files(&[path])?, parse_batch, |rows| {
            input.append(&rows);
            Ok(())
        })?;
        print_notes(&reader.finish()?);
        Ok(input)
    }
}

/// Joins the non-empty `values` with line breaks, in `buffer`.
fn join_values<'a, 'b>(buffer: &'a mut String, values: impl Iterator<Item = &'b str>) -> &'a str {
    buffer.clear();
    for value in values.filter(|value| !value.is_empty()) {
        buffer.extend([if buffer.is_empty() { "" } else { "\n" }, value]);
    }
    buffer
}
