//! The commands that let separate indexes score as one.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use tfidf_index::{Index, Statistics};
use tfidf_io::AtomicFile;

use crate::flags::ResourceArgs;
use crate::output::{Output, format_count};

/// Sum the statistics of indexes, or of statistics files
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf stats part-1.idx part-2.idx --output all.stats")]
pub struct Stats {
    /// Indexes, or files that this command wrote
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

impl Stats {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let read = |source: &PathBuf| {
            if source.is_dir() {
                Index::open(source)?.statistics()
            } else {
                Statistics::open(source)
            }
        };
        let sum = Statistics::sum(&self.sources.iter().map(read).collect::<Result<Vec<_>, _>>()?)?;
        let (file, documents) = (self.output.display(), sum.documents());
        let mut writer = AtomicFile::create(&self.output)?;
        writer.write_all(sum.as_bytes()?).map_err(|error| writer.to_error(error))?;
        writer.commit()?;
        Ok(output.write_summary(
            &json!({ "documents": documents, "terms": sum.terms()? }),
            format_args!(
                "Wrote the statistics of {} to {file}",
                format_count(documents, "document")
            ),
        )?)
    }
}

/// Have an index score by the statistics of a larger corpus
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf adopt part-1.idx all.stats
  tfidf adopt part-2.idx all.stats
  tfidf search part-1.idx --shard part-2.idx \"white whale\"")]
pub struct Adopt {
    /// The directory of the index
    index: PathBuf,
    /// A file that `tfidf stats` wrote
    file: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Adopt {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let statistics = Statistics::open(&self.file)?;
        let mut writer = self.resources.create_builder().open(&self.index)?;
        writer.adopt(&statistics)?;
        let (documents, adopted) = (writer.commit()?.documents, statistics.documents());
        Ok(output.write_summary(
            &json!({ "documents": documents, "adopted_documents": adopted }),
            format_args!(
                "{} scores by the statistics of {}",
                self.index.display(),
                format_count(adopted, "document")
            ),
        )?)
    }
}
