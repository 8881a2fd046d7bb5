//! `bench`: query latency on one thread.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use tfidf_eval::Topic;
use tfidf_index::Query;

use super::workload::WorkloadArgs;
use crate::flags::{AggregationArgs, WeightingArgs};
use crate::output::Output;

const PASS_COUNT: usize = 5;

/// Time a file of queries on one thread
#[derive(Args)]
#[command(after_help = "\
A query is timed from its text to its k (document, score) pairs, with no ids looked up and nothing
cached. Its time is the best of five passes over the file, after one to warm up. Under --count or
--facet, `hits` is the number of matches.

Examples:
  tfidf bench books.idx queries.tsv -k 100 --weighting bm25
  tfidf bench books.idx queries.tsv --syntax --facet author")]
pub struct Bench {
    /// The maximum number of hits for each query
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
    #[command(flatten)]
    weighting: WeightingArgs,
    #[command(flatten)]
    workload: WorkloadArgs,
    #[command(flatten)]
    aggregation: AggregationArgs,
}

impl Bench {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let (index, topics) = self.workload.open()?;
        ensure!(!topics.is_empty(), "there are no queries to time");
        let weighting = self.weighting.weighting.unwrap_or(index.weighting());
        let request =
            self.aggregation.apply_to(self.workload.search.to_request(self.k, Some(weighting))?);
        index.prepare(weighting)?;
        let search_topic = |topic: &Topic| {
            let results = index.collect(&Query::text(&topic.text).with_options(&request));
            results.with_context(|| format!("query {:?}", topic.id))
        };

        let mut hit_count = 0;
        for topic in &topics {
            let results = search_topic(topic)?;
            hit_count += results.count.unwrap_or(results.hits.len() as u64);
        }
        let mut latencies_us = vec![f64::INFINITY; topics.len()];
        for _ in 0..PASS_COUNT {
            for (topic, best) in topics.iter().zip(&mut latencies_us) {
                let start = Instant::now();
                black_box(search_topic(topic)?);
                *best = best.min(start.elapsed().as_nanos() as f64 / 1e3);
            }
        }

        latencies_us.sort_by(f64::total_cmp);
        let query_count = topics.len();
        let mean = latencies_us.iter().sum::<f64>() / query_count as f64;
        let [p50, p95, p99] = [50, 95, 99].map(|percent| latencies_us[query_count * percent / 100]);
        Ok(output.write_result(
            &json!({ "mean": mean, "p50": p50, "p95": p95, "p99": p99, "hits": hit_count, "queries": query_count }),
            format_args!(
                "mean {mean:.1} µs, p50 {p50:.1}, p95 {p95:.1}, p99 {p99:.1} ({query_count} queries, {hit_count} hits)"
            ),
        )?)
    }
}
