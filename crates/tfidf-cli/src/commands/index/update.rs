//! The commands that change an index's documents.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tfidf_index::{Commit, Error, Filter};
use tfidf_io::{Options, RecordReader, delete_documents, delete_matching, read_text};

use super::build::create_index;
use super::print_commit;
use crate::flags::{EncodingArgs, InputArgs, ResourceArgs};
use crate::ingest::{ingest, print_notes};
use crate::output::{Output, format_count, print_diagnostic};

/// Add documents, replacing those with the same id
#[derive(Args)]
#[command(after_help = "\
The index stores its analyzer, its fields and its field mapping. An input flag overrides the mapping
for these files.

Examples:
  tfidf add books.idx new-books.jsonl")]
pub struct Add {
    /// The directory of the index
    index: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Add {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let writer = self.resources.create_builder().open(&self.index)?;
        let options = Options::for_update(&writer, self.input.to_mapping())?;
        let commit = ingest(writer, options, &self.input)?;
        let (added, replaced) = (commit.added - commit.replaced, commit.replaced);
        let action = format!("Added {added} and replaced {replaced} in");
        print_commit(output, &commit, &action, &self.index)
    }
}

/// Add, replace and delete so that an index has exactly the documents of the inputs
#[derive(Args)]
#[command(after_help = "\
Unchanged documents are not indexed again. The index's field mapping and globs apply. If there is no
index, this builds one with the default analyzer.

Examples:
  tfidf sync kb.idx docs/")]
pub struct Sync {
    /// The directory of the index
    index: PathBuf,
    /// Delete documents even if the inputs, or one input directory, have none left
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    erasure: EraseArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Sync {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let commit = self.sync_index(&self.index)?;
        let Commit { added, replaced, deleted, .. } = commit;
        let action =
            format!("Added {}, replaced {replaced} and deleted {deleted} in", added - replaced);
        print_commit(output, &commit, &action, &self.index)
    }

    fn sync_index(&self, path: &Path) -> Result<Commit> {
        let builder = self.resources.create_builder();
        let mut writer = match builder.open(path) {
            Err(Error::NoIndex { .. }) => return create_index(builder, path, &self.input),
            writer => writer?,
        };
        writer.erase(!self.erasure.no_erase);
        let options = Options::for_update(&writer, self.input.to_mapping())?;
        let reader = RecordReader::new(self.input.apply(options))?;
        let (commit, summary) = reader.sync(writer, &self.input.paths, self.allow_empty)?;
        print_notes(&summary);
        Ok(commit)
    }
}

#[derive(Args)]
struct EraseArgs {
    /// Leave the text of deleted documents in the files until a merge, which is faster
    #[arg(long)]
    no_erase: bool,
}

/// Delete documents
#[derive(Args)]
#[command(after_help = "\
In an index of chunks, the id of a source deletes all its chunks.

Examples:
  tfidf delete books.idx moby-dick emma
  tfidf delete books.idx --ids withdrawn.txt
  tfidf delete books.idx --filter genre=horror")]
pub struct Delete {
    /// The directory of the index
    index: PathBuf,
    /// The ids of the documents
    #[arg(value_name = "ID", required_unless_present_any = ["ids_file", "filters"], allow_negative_numbers = true)]
    ids: Vec<String>,
    /// A file of one id per line; - is standard input
    #[arg(long = "ids", value_name = "FILE")]
    ids_file: Option<PathBuf>,
    /// Delete the documents that pass this filter, as in topic=space or 'year<2000' (repeatable)
    #[arg(long = "filter", value_name = "FIELD=VALUE", conflicts_with_all = ["ids", "ids_file"])]
    filters: Vec<Filter>,
    #[command(flatten)]
    erasure: EraseArgs,
    #[command(flatten)]
    decoding: EncodingArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Delete {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let text = self.ids_file.map(|file| read_text(file, self.decoding.encoding)).transpose()?;
        let listed = text.iter().flat_map(|text| text.lines()).filter(|id| !id.trim().is_empty());
        let mut writer = self.resources.create_builder().open(&self.index)?;
        writer.erase(!self.erasure.no_erase);
        delete_documents(&mut writer, self.ids.iter().map(String::as_str).chain(listed))?;
        if !self.filters.is_empty() {
            delete_matching(&mut writer, self.filters)?;
        }
        let commit = writer.commit()?;
        if let Some(first) = commit.missing.first() {
            let ids = format_count(commit.missing.len() as u64, "id");
            print_diagnostic(format_args!(
                "note: {ids} matched no document, starting with {first:?}"
            ));
        }
        print_commit(output, &commit, &format!("Deleted {} from", commit.deleted), &self.index)
    }
}

/// Rewrite an index as one segment, without its deleted documents
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf merge books.idx")]
pub struct Merge {
    /// The directory of the index
    index: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Merge {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let mut writer = self.resources.create_builder().open(&self.index)?;
        writer.merge();
        print_commit(output, &writer.commit()?, "Merged", &self.index)
    }
}
