//! `fuse`: one run from several.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use tfidf_eval::{Fusion, Run, fuse};

use super::batch::{RunRow, parse_tag};
use crate::flags::EncodingArgs;
use crate::output::Output;

/// Combine TREC runs into one, by reciprocal ranks or normalized scores
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf fuse bm25.run dense.run > hybrid.run
  tfidf fuse bm25.run dense.run --method sum --weight 0.4 --weight 0.6")]
pub struct Fuse {
    /// Runs, as `batch` prints them; - is standard input
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The maximum number of hits for each query
    #[arg(short, value_name = "N", default_value_t = 1000)]
    k: usize,
    /// rrf sums 1 / (60 + rank); sum adds scores, each run's scaled to 0..1 for each query
    #[arg(long, value_name = "METHOD", default_value = "rrf")]
    method: Fusion,
    /// The constant that rrf adds to each rank [default: 60]
    #[arg(long, value_name = "K")]
    rrf_k: Option<f64>,
    /// The weight of each run, in order (repeatable) [default: 1]
    #[arg(long = "weight", value_name = "W", value_delimiter = ',')]
    weights: Option<Vec<f64>>,
    /// The name of the fused run
    #[arg(long, value_name = "NAME", value_parser = parse_tag, default_value = "fused")]
    tag: String,
    #[command(flatten)]
    decoding: EncodingArgs,
}

impl Fuse {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let fusion = match (self.method, self.rrf_k) {
            (method, None) => method,
            (Fusion::Sum, Some(_)) => bail!("--rrf-k does not apply to --method sum"),
            (_, Some(k)) => Fusion::ReciprocalRank { k },
        };
        let runs = self.runs.iter().map(|path| Run::read(path, self.decoding.encoding));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        let mut fused_queries = HashSet::new();
        for query_id in runs.iter().flat_map(Run::queries).filter(|&id| fused_queries.insert(id)) {
            let rankings = Vec::from_iter(runs.iter().map(|run| {
                Vec::from_iter(run.get_hits(query_id).iter().map(|(id, score)| (id, *score)))
            }));
            let mut lines = Vec::new();
            for ((id, score), rank) in
                fuse(&rankings, self.weights.as_deref(), fusion)?.into_iter().zip(1..=self.k)
            {
                RunRow { query_id, id, score: score as f32, rank }.write_line(
                    &mut lines,
                    output.json,
                    &self.tag,
                )?;
            }
            output.write_raw(&lines)?;
        }
        Ok(())
    }
}
