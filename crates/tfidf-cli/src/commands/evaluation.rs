//! The commands that run a file of queries, and that evaluate and fuse runs.

mod batch;
mod bench;
mod eval;
mod fuse;
mod grid;
mod table;
mod workload;

use anyhow::Result;
use clap::Subcommand;

use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    Batch(batch::Batch),
    Eval(eval::Eval),
    Fuse(fuse::Fuse),
    Bench(bench::Bench),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Batch(command) => command.run(output),
            Self::Eval(command) => command.run(output),
            Self::Fuse(command) => command.run(output),
            Self::Bench(command) => command.run(output),
        }
    }
}
