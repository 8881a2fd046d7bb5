//! The commands that build, change and describe an index.

mod build;
mod export;
mod info;
mod shards;
mod update;

use std::path::Path;

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;
use tfidf_index::Commit;

pub use self::build::Source;
use crate::output::{Output, format_count};

#[derive(Subcommand)]
pub enum Command {
    Build(build::Build),
    Add(update::Add),
    Sync(update::Sync),
    Delete(update::Delete),
    Merge(update::Merge),
    Export(export::Export),
    Dump(export::Dump),
    Info(info::Info),
    Verify(info::Verify),
    Stats(shards::Stats),
    Adopt(shards::Adopt),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Build(command) => command.run(output),
            Self::Add(command) => command.run(output),
            Self::Sync(command) => command.run(output),
            Self::Delete(command) => command.run(output),
            Self::Merge(command) => command.run(output),
            Self::Export(command) => command.run(output),
            Self::Dump(command) => command.run(output),
            Self::Info(command) => command.run(output),
            Self::Verify(command) => command.run(output),
            Self::Stats(command) => command.run(output),
            Self::Adopt(command) => command.run(output),
        }
    }
}

/// Reports a commit. `action` is the start of a sentence whose object is the index.
fn print_commit(output: &mut Output, commit: &Commit, action: &str, index: &Path) -> Result<()> {
    let Commit { added, replaced, deleted, missing, documents, segments, .. } = commit;
    let value = json!({
        "added": added, "replaced": replaced, "deleted": deleted, "missing": missing,
        "documents": documents, "segments": segments,
    });
    let size = format_count(*documents, "document");
    Ok(output
        .write_summary(&value, format_args!("{action} {}, which holds {size}", index.display()))?)
}
