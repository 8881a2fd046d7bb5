//! The commands that compare many documents with each other.

mod groups;
mod keywords;
mod matches;
mod pairs;
mod report;
mod tables;

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tfidf_index::{Join, Weighting};

use crate::flags::{self, ThreadArgs};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    Pairs(pairs::Pairs),
    Match(matches::MatchTables),
    Groups(groups::Groups),
    Keywords(keywords::Keywords),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Pairs(command) => command.run(output),
            Self::Match(command) => command.run(output),
            Self::Groups(command) => command.run(output),
            Self::Keywords(command) => command.run(output),
        }
    }
}

/// The flags that every join takes.
#[derive(Args)]
struct JoinArgs {
    /// tfidf, sklearn, classic, relative, pivoted or bm25, with any parameters, as in bm25:k1=0.9
    /// [default: tfidf, or the index's own in `pairs` and `groups`]
    #[arg(long, value_name = "W")]
    weighting: Option<Weighting>,
    #[command(flatten)]
    threads: ThreadArgs,
    /// Memory for the rows being compared, as in 512M; with less, they are read more often
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = flags::parse_size)]
    memory: usize,
}

impl JoinArgs {
    /// Selects each row's `k` best pairs, or without `k` all of them, and reports to `bar`.
    fn create_join(&self, k: Option<usize>, min_score: Option<f32>, bar: &ProgressBar) -> Join {
        let join = k.map_or(Join::at_least(0.0), Join::nearest).min_score(min_score.unwrap_or(0.0));
        let (join, bar) = (self.weighting.into_iter().fold(join, Join::weighting), bar.clone());
        join.threads(self.threads.get_thread_count()).memory(self.memory).on_progress(
            move |completed, total| {
                bar.set_length(total);
                bar.set_position(completed);
            },
        )
    }
}

fn parse_min_score(text: &str) -> Result<f32> {
    let score = text.parse()?;
    ensure!(score >= 0.0, "expected a score of 0 or more, as in 0.8");
    Ok(score)
}

/// A bar on standard error if that is a terminal, cleared when it is dropped.
fn create_progress_bar() -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{spinner} Comparing {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    Ok(bar)
}

/// Calls `write`, so that its lines do not mix with `bar` on a terminal.
fn write_beside_bar(
    bar: &ProgressBar,
    output: &mut Output,
    write: impl FnOnce(&mut Output) -> Result<()>,
) -> Result<()> {
    if bar.is_hidden() || !std::io::stdout().is_terminal() {
        return write(output);
    }
    bar.suspend(|| write(output).and_then(|()| Ok(output.flush()?)))
}
