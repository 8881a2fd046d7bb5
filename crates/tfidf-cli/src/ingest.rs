//! Progress, notes and remedies for the commands that read input files.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tfidf_index::{Commit, IndexWriter};
use tfidf_io::{Options, RecordReader, Remedy, Summary, SyncCache};

use crate::flags::InputArgs;
use crate::output::print_diagnostic;

/// Adds the input files to the index, and commits.
pub fn ingest(mut writer: IndexWriter, options: Options, input: &InputArgs) -> Result<Commit> {
    let (directory, is_new) = (writer.directory().to_owned(), !options.is_update);
    let reader = RecordReader::new(input.apply(options))?;
    let corpus = reader.read_files(&input.paths)?;
    let cache = is_new.then(|| SyncCache::from_corpus(&corpus));
    let bar = create_progress_bar(corpus.bytes_total())?;
    let batches = corpus.inspect(|_| bar.set_position(reader.bytes_read()));
    let summary = reader.ingest::<anyhow::Error>(&mut writer, batches.map(|batch| Ok(batch?)))?;
    bar.set_style(ProgressStyle::with_template("{spinner} Writing the index")?);
    let commit = writer.commit()?;
    cache.inspect(|cache| cache.save(&directory));
    drop(bar);
    print_notes(&summary);
    Ok(commit)
}

/// A bar on standard error if that is a terminal, cleared when it is dropped.
fn create_progress_bar(bytes_total: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match bytes_total {
        Some(bytes) => {
            (ProgressBar::new(bytes), "Indexing {wide_bar} {bytes} of {total_bytes}, {eta} left")
        }
        None => (ProgressBar::no_length(), "{spinner} Indexing {bytes}"),
    };
    bar.set_style(ProgressStyle::with_template(template)?);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

pub fn print_notes(summary: &Summary) {
    for note in &summary.notes {
        let flag = note.remedy().map(format_flag).unwrap_or_default();
        print_diagnostic(format_args!("note: {note}{flag}"));
    }
}

/// The suffix that names the flag for an input error, such as ` (--encoding windows-1252)`.
pub fn format_remedy(error: &anyhow::Error) -> Option<String> {
    let input_error = match error.downcast_ref() {
        Some(tfidf_eval::Error::Input(error)) => error,
        _ => error.downcast_ref::<tfidf_io::Error>()?,
    };
    input_error.remedy().map(format_flag)
}

fn format_flag(Remedy { option, example }: Remedy) -> String {
    let flag = option.replace('_', "-");
    match example {
        None => format!(" (--{flag})"),
        Some(value) if value.starts_with(char::is_alphanumeric) => format!(" (--{flag} {value})"),
        Some(value) => format!(" (--{flag} '{value}')"),
    }
}
