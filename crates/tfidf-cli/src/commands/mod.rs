//! The commands, grouped by job. Each is a struct of its arguments, with a `run`.

#![allow(clippy::large_enum_variant, reason = "a process parses one command")]

mod evaluation;
mod index;
mod inspect;
mod search;
mod serve;
mod similarity;

use std::fmt::Write;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Index(index::Command),
    #[command(flatten)]
    Similarity(similarity::Command),
    #[command(flatten)]
    Evaluation(evaluation::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Other(OtherCommand),
}

#[derive(Subcommand)]
pub enum OtherCommand {
    Serve(serve::Serve),
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(tfidf completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Search(command) => command.run(output),
            Self::Index(command) => command.run(output),
            Self::Similarity(command) => command.run(output),
            Self::Evaluation(command) => command.run(output),
            Self::Inspect(command) => command.run(output),
            Self::Other(OtherCommand::Serve(command)) => command.run(output),
            Self::Other(OtherCommand::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "tfidf", &mut script);
                Ok(output.write_raw(&script)?)
            }
        }
    }
}

/// A template for `tfidf --help` that lists the commands under a heading for each job.
pub fn create_help_template() -> String {
    let groups: [(_, fn(_) -> _); _] = [
        ("Search", search::Command::augment_subcommands),
        ("Build and change an index", index::Command::augment_subcommands),
        ("Match and deduplicate", similarity::Command::augment_subcommands),
        ("Evaluate", evaluation::Command::augment_subcommands),
        ("Inspect", inspect::Command::augment_subcommands),
        ("Other", OtherCommand::augment_subcommands),
    ];
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (heading, add_commands) in groups {
        let _ = writeln!(template, "\n{heading}:");
        for command in add_commands(clap::Command::new(heading)).get_subcommands() {
            let _ = writeln!(
                template,
                "  {:12} {}",
                command.get_name(),
                command.get_about().unwrap_or_default()
            );
        }
    }
    template + "\nOptions:\n{options}{after-help}"
}
