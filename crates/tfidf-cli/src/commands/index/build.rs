//! `build`, and the flags that define a new index.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tfidf_index::{Commit, FieldMapping, IndexBuilder, Weighting};
use tfidf_io::{Format, Options, apply_mapping, find_path_roots};

use super::print_commit;
use crate::flags::{AnalyzerArgs, InputArgs, ResourceArgs};
use crate::ingest::ingest;
use crate::output::Output;

/// Create an index
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf build notes.idx notes/
  tfidf build books.idx books.csv --text-field title^3 --text-field blurb --filter-field genre
  tfidf build kb.idx docs/ --include '*.md' --chunk-words 200
  zcat web.jsonl.gz | tfidf build web.idx - --language english --weighting bm25 --no-store")]
pub struct Build {
    /// The directory of the index, which must be new or empty
    index: PathBuf,
    /// Replace the index in the directory, atomically; other files are not touched
    #[arg(long)]
    overwrite: bool,
    /// Let --overwrite replace an index even if the input has no documents with text
    #[arg(long)]
    allow_empty: bool,
    /// A weighting whose norms are stored; the first is the index's default, and any other can
    /// still be searched (repeatable) [default: tfidf]
    #[arg(long = "weighting", value_name = "W")]
    weightings: Vec<Weighting>,
    /// Store no text: a smaller index, with no snippets
    #[arg(long)]
    no_store: bool,
    /// A description of this build, which `info` and the server show
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    #[command(flatten)]
    source: Source,
}

impl Build {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let commit = self.source.build(&self.index, |builder| {
            let builder = builder.overwrite(self.overwrite).allow_empty(self.allow_empty);
            let builder = if self.no_store { builder.store_text(false) } else { builder };
            let builder = self.label.iter().fold(builder, IndexBuilder::label);
            self.weightings.iter().copied().fold(builder, IndexBuilder::weighting)
        })?;
        print_commit(output, &commit, "Built", &self.index)
    }
}

/// The inputs, fields and analyzer of a new index.
#[derive(Args)]
pub struct Source {
    /// Index no positions: a smaller index, with no phrase queries
    #[arg(long)]
    no_positions: bool,
    #[command(flatten)]
    fields: FieldArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    pub resources: ResourceArgs,
}

impl Source {
    pub fn build(
        &self,
        path: &Path,
        configure: impl FnOnce(IndexBuilder) -> IndexBuilder,
    ) -> Result<Commit> {
        let reading = &self.input.reading;
        // CIFF contains only term counts.
        let get_format = |input| reading.format.unwrap_or_else(|| Format::from_path(input));
        let has_text = self.input.paths.iter().any(|input| get_format(input) != Format::Ciff);
        let builder = (self.resources.create_builder())
            .analyzer(self.analysis.analyzer(reading.decoding.encoding)?)
            .store_text(has_text)
            .positions(has_text && !self.no_positions);
        create_index(configure(self.fields.apply(builder)), path, &self.input)
    }
}

/// Creates the index at `path` with the mapping and the documents of `input`.
pub(super) fn create_index(
    builder: IndexBuilder,
    path: &Path,
    input: &InputArgs,
) -> Result<Commit> {
    let path_roots = find_path_roots(path, &input.paths, input.reading.format);
    let mapping = FieldMapping { path_roots, ..input.to_mapping() };
    let builder = input.date_format.iter().fold(builder, IndexBuilder::date_format);
    let builder =
        input.decimal_separator.into_iter().fold(builder, IndexBuilder::decimal_separator);
    let writer = apply_mapping(builder, mapping).create(path)?;
    let options = Options::for_new_index(&writer);
    ingest(writer, options, input)
}

#[derive(Args)]
#[command(next_help_heading = "Fields")]
struct FieldArgs {
    /// A field of exact values, for --filter, --facet, --sort and --collapse (repeatable)
    #[arg(long = "filter-field", value_name = "F")]
    filter_fields: Vec<String>,
    /// A field to return with hits, and not to search (repeatable)
    #[arg(long = "store-field", value_name = "F")]
    stored_fields: Vec<String>,
    /// A field of numbers, which can be compared and sorted (repeatable)
    #[arg(long = "number-field", value_name = "F")]
    number_fields: Vec<String>,
    /// A field of dates or timestamps, which can be compared and sorted (repeatable)
    #[arg(long = "date-field", value_name = "F")]
    date_fields: Vec<String>,
}

impl FieldArgs {
    fn apply(&self, mut builder: IndexBuilder) -> IndexBuilder {
        builder = self.filter_fields.iter().fold(builder, IndexBuilder::filter_field);
        builder = self.stored_fields.iter().fold(builder, IndexBuilder::store_field);
        builder = self.number_fields.iter().fold(builder, IndexBuilder::number_field);
        self.date_fields.iter().fold(builder, IndexBuilder::date_field)
    }
}
