//! The `tfidf` command: a thin front end to `tfidf-index` and `tfidf-io`.

mod commands;
mod flags;
mod ingest;
mod output;
mod scratch;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser};
use tfidf_index::{Error, IndexError, QueryError};

use crate::commands::Command;
use crate::output::{Output, Printable, print_diagnostic};

/// Ranks documents by TF-IDF cosine or BM25, exactly, from an index on disk.
#[derive(Parser)]
#[command(
    name = "tfidf",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  tfidf rank \"moon and tides\" notes/
  tfidf build books.idx books.jsonl --language english
  tfidf search books.idx \"white whale\"

`tfidf COMMAND --help` shows a command's flags and examples."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print results as JSON Lines, with every digit of each score
    #[arg(long, global = true, help_heading = "Output", display_order = 100)]
    json: bool,
    /// When to mark matching words
    #[arg(long, global = true, help_heading = "Output", display_order = 101)]
    #[arg(value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // The message quotes the arguments, which may contain anything.
        Err(usage) if usage.use_stderr() => {
            let _ = write!(io::stderr(), "{}", Printable::lines(&usage.to_string()));
            return ExitCode::from(2);
        }
        // Only this path pays for the grouped list of commands.
        Err(help) => Cli::command()
            .help_template(commands::create_help_template())
            .try_get_matches()
            .err()
            .unwrap_or(help)
            .exit(),
    };
    let mut output = Output::new(cli.json, cli.color);
    match cli.command.run(&mut output).and_then(|()| Ok(output.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has read all that it needs.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            drop(output);
            let remedy =
                ingest::format_remedy(&error).unwrap_or_else(|| get_flag_hint(&error).into());
            print_diagnostic(format_args!("error: {error:#}{remedy}"));
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// The library's messages give their remedies in words; this adds the flag.
fn get_flag_hint(error: &anyhow::Error) -> &'static str {
    match error.downcast_ref() {
        Some(Error::NotEmpty { .. }) => " (--overwrite)",
        Some(Error::UnknownField { role: "text field", .. }) => " (--text-field)",
        Some(Error::UnknownField { .. }) => " (--filter-field, --number-field or --date-field)",
        Some(Error::Query(QueryError::FieldType { .. })) => " (--number-field or --date-field)",
        Some(Error::Query(QueryError::MissingFeature { .. })) => {
            " without --no-positions: tfidf dump OLD | tfidf build NEW -"
        }
        Some(Error::DuplicateId { .. }) => " (--id-field names another field)",
        Some(Error::Index(IndexError::EmptyOverwrite { .. })) => " (--allow-empty)",
        Some(Error::Deadline) => " (--deadline)",
        _ => "",
    }
}
