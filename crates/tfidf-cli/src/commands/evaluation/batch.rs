//! `batch`: a TREC run for a file of queries.

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use serde::Serialize;
use tfidf_eval::write_run_line;
use tfidf_index::Hit;

use super::workload::{Workload, WorkloadArgs};
use crate::flags::{ThreadArgs, WeightingArgs};
use crate::output::{Output, push_json};

/// Search for a file of queries on all cores, and print a TREC run
#[derive(Args)]
#[command(after_help = "\
Each line is `query Q0 id rank score tag`, which is what trec_eval reads.

Examples:
  tfidf batch books.idx queries.tsv > run.txt
  tfidf batch books.idx topics.301-350 --weighting bm25 -k 100 --json")]
pub struct Batch {
    /// The maximum number of hits for each query
    #[arg(short, value_name = "N", default_value_t = 1000)]
    k: usize,
    #[command(flatten)]
    weighting: WeightingArgs,
    /// The name of the run [default: the weighting]
    #[arg(long, value_name = "NAME", value_parser = parse_tag)]
    tag: Option<String>,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    workload: WorkloadArgs,
}

pub fn parse_tag(tag: &str) -> Result<String> {
    ensure!(
        !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_graphic()),
        "expected one ASCII word"
    );
    Ok(tag.into())
}

/// One hit of a run.
#[derive(Serialize)]
pub struct RunRow<'a> {
    pub query_id: &'a str,
    pub id: &'a str,
    pub score: f32,
    pub rank: usize,
}

impl RunRow<'_> {
    /// Appends the row to `lines`, as JSON or as a line of a TREC run.
    pub fn write_line(&self, lines: &mut Vec<u8>, is_json: bool, tag: &str) -> Result<()> {
        if is_json {
            return Ok(push_json(lines, self)?);
        }
        write_run_line(lines, self.query_id, self.id, self.rank, self.score, tag)
            .map_err(|error| anyhow!("{error}; use --json"))
    }
}

impl Batch {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let (index, topics) = self.workload.open()?;
        let weighting = self.weighting.weighting.unwrap_or(index.weighting());
        let request = self.workload.search.to_request(self.k, Some(weighting))?;
        let workload = Workload::new(index, topics, self.threads.get_thread_count())?;
        let (tag, is_json) = (self.tag.unwrap_or_else(|| weighting.to_string()), output.json);
        let write_hits = |topic: usize, hits: &[Hit<'_>], lines: &mut Vec<u8>| {
            let query_id = &workload.topics[topic].id;
            hits.iter().zip(1..).try_for_each(|(hit, rank)| {
                let rank = request.offset.saturating_add(rank);
                RunRow { query_id, id: &hit.id()?, score: hit.score(), rank }
                    .write_line(lines, is_json, &tag)
            })
        };
        workload.search_topics(&request, write_hits, |lines| Ok(output.write_raw(&lines)?))
    }
}
