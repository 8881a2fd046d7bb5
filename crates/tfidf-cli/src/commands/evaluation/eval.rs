//! `eval`: effectiveness against relevance judgements.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use tfidf_eval::{Grades, JudgedRanking, Judgements, Measure, Run, match_query_ids, read_topics};
use tfidf_index::{Hit, Index, Weighting};

use super::{grid::WeightingGrid, table::Table, workload::Workload};
use crate::flags::{EncodingArgs, SearchArgs, ThreadArgs};
use crate::output::{Output, print_diagnostic};

const DEFAULT_DEPTH: usize = 1000;

/// Measure how well weightings and runs rank, as trec_eval does
#[derive(Args)]
#[command(
    override_usage = "tfidf eval [OPTIONS] <INDEX> <QUERIES> <QRELS>\n       \
                      tfidf eval [OPTIONS] <QRELS> --run <FILE>...",
    after_help = "\
Means are over all judged queries; one with no hits counts as zero, as with `trec_eval -c`. The
p-value is that of a paired t-test against the first row, on the first measure.

Examples:
  tfidf eval books.idx queries.tsv qrels.txt --weighting tfidf --weighting bm25
  tfidf eval books.idx queries.tsv qrels.txt --weighting 'bm25:k1=0.6|0.9|1.2,b=0.4|0.75'
  tfidf eval qrels.txt --run bm25.run --run dense.run --measure ndcg@20 --per-query"
)]
pub struct Eval {
    /// The index; the queries, as for `batch`; and the judgements, in TREC's form or BEIR's
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Another index to read with it, as one (repeatable)
    #[arg(long = "shard", value_name = "INDEX")]
    shards: Vec<PathBuf>,
    /// The number of hits of each query that are measured [default: 1000, or the largest cutoff]
    #[arg(short, value_name = "N")]
    k: Option<usize>,
    /// A weighting to measure, with | between alternative values (repeatable) [default: the first
    /// that the index was built with]
    #[arg(long = "weighting", value_name = "W")]
    grids: Vec<WeightingGrid>,
    /// A TREC run to measure after the weightings (repeatable)
    #[arg(long = "run", value_name = "FILE")]
    runs: Vec<PathBuf>,
    /// ndcg, map, mrr, p, recall, success, judged or rprec, with any cutoff, as in ndcg@20
    /// (repeatable) [default: ndcg@10,map,mrr,p@10,recall@100]
    #[arg(long = "measure", value_name = "M", value_delimiter = ',')]
    measures: Vec<Measure>,
    /// Also print a row for each query
    #[arg(long)]
    per_query: bool,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    decoding: EncodingArgs,
    #[command(flatten)]
    search: SearchArgs,
}

/// The judged queries, and what to compute for each.
struct Evaluator<'a> {
    query_ids: Vec<&'a str>,
    grades: Vec<&'a Grades>,
    measures: Vec<Measure>,
    depth: usize,
}

impl Eval {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let (search_paths, qrels) = match &self.paths[..] {
            [index, queries, qrels] => (Some((index, queries)), qrels),
            [qrels] if !self.runs.is_empty() && self.grids.is_empty() => (None, qrels),
            _ => {
                bail!("expected INDEX QUERIES QRELS, or QRELS alone with --run and no --weighting")
            }
        };
        let judgements = Judgements::read(qrels, self.decoding.encoding)?;
        let evaluator = Evaluator::new(&judgements, &self.measures, self.k);
        let workload = search_paths
            .map(|(index, queries)| self.open_workload(index, queries, &evaluator))
            .transpose()?;
        let mut weightings =
            Vec::from_iter(self.grids.iter().flat_map(|grid| grid.0.iter().copied()));
        if weightings.is_empty() {
            weightings.extend(workload.as_ref().map(|(workload, _)| workload.index.weighting()));
        }

        let run_names = Vec::from_iter(self.runs.iter().map(|path| path.display().to_string()));
        let names =
            Vec::from_iter(weightings.iter().map(Weighting::to_string).chain(run_names.clone()));
        let mut table = Table::start(
            output,
            &names,
            &evaluator.measures,
            &evaluator.query_ids,
            self.per_query,
        )?;
        if let Some((workload, judged_indexes)) = &workload {
            let mut request = self.search.to_request(evaluator.depth, None)?;
            for (&weighting, name) in weightings.iter().zip(&names) {
                request.weighting = Some(weighting);
                let mut values = vec![vec![0.0; evaluator.measures.len()]; evaluator.grades.len()];
                let measure_topic = |topic: usize, hits: &[Hit<'_>], rows: &mut Vec<_>| {
                    // The scores do not give the order of hits that are sorted by a field.
                    let get_score = |hit: &Hit<'_>, rank: usize| {
                        if request.sort.is_some() { -(rank as f32) } else { hit.score() }
                    };
                    let hits = hits
                        .iter()
                        .zip(0..)
                        .map(|(hit, rank)| Ok((hit.id()?, get_score(hit, rank))));
                    let query = judged_indexes[topic];
                    rows.push((
                        query,
                        evaluator.measure_hits(query, &hits.collect::<Result<Vec<_>>>()?),
                    ));
                    Ok(())
                };
                workload.search_topics(&request, measure_topic, |rows| {
                    rows.into_iter().for_each(|(query, row)| values[query] = row);
                    Ok(())
                })?;
                table.print_system(output, "weighting", name, &values)?;
            }
        }
        for (path, name) in self.runs.iter().zip(&run_names) {
            let values = evaluator.measure_run(&Run::read(path, self.decoding.encoding)?, name)?;
            table.print_system(output, "run", name, &values)?;
        }
        Ok(())
    }

    /// The workload of the judged topics, and the index of each among the judged queries.
    fn open_workload(
        &self,
        index: &PathBuf,
        queries: &Path,
        evaluator: &Evaluator<'_>,
    ) -> Result<(Workload, Vec<usize>)> {
        let index = Index::open_shards([index].into_iter().chain(&self.shards))?;
        let topics = read_topics(queries, self.decoding.encoding)?;
        let topic_ids = Vec::from_iter(topics.iter().map(|topic| &*topic.id));
        let matches = evaluator.match_queries(&topic_ids, &queries.display().to_string())?;
        let (judged_indexes, topics): (Vec<_>, _) = matches
            .iter()
            .enumerate()
            .filter_map(|(query, &topic)| Some((query, topics[topic?].clone())))
            .unzip();
        report_missing_documents(
            &index,
            judged_indexes.iter().map(|&query| evaluator.grades[query]),
        )?;
        Ok((Workload::new(index, topics, self.threads.get_thread_count())?, judged_indexes))
    }
}

impl<'a> Evaluator<'a> {
    fn new(judgements: &'a Judgements, requested: &[Measure], k: Option<usize>) -> Self {
        let requested = if requested.is_empty() { &Measure::DEFAULTS } else { requested };
        let cutoffs = requested.iter().filter_map(|measure| measure.cutoff());
        let depth = k.unwrap_or_else(|| cutoffs.fold(DEFAULT_DEPTH, usize::max));
        let mut measures = Vec::new();
        for measure in requested.iter().map(|measure| measure.limit_cutoff(depth)) {
            measures.extend((!measures.contains(&measure)).then_some(measure));
        }
        let (query_ids, grades) = judgements.iter().unzip();
        Self { query_ids, grades, measures, depth }
    }

    /// The value of each measure for the judged query with this index.
    fn measure_hits(&self, query: usize, hits: &[(impl AsRef<str>, f32)]) -> Vec<f64> {
        let ranking = JudgedRanking::new(hits, self.grades[query]);
        self.measures.iter().map(|measure| measure.compute_value(&ranking)).collect()
    }

    fn measure_run(&self, run: &Run, name: &str) -> Result<Vec<Vec<f64>>> {
        let run_ids = Vec::from_iter(run.queries());
        let matches = self.match_queries(&run_ids, name)?.into_iter().enumerate();
        Ok(Vec::from_iter(matches.map(|(query, run_query)| {
            let hits = run_query.map_or(&[][..], |index| run.get_hits(run_ids[index]));
            // trec_eval reads scores in single precision.
            let hits = hits.iter().take(self.depth).map(|(id, score)| (id, *score as f32));
            self.measure_hits(query, &Vec::from_iter(hits))
        })))
    }

    /// For each judged query, its index in `ids`, which come from `file`. Reports the missing ones,
    /// because ids that are spelled differently would otherwise give zeros with no explanation.
    fn match_queries(&self, ids: &[&str], file: &str) -> Result<Vec<Option<usize>>> {
        let matches = match_query_ids(&self.query_ids, ids);
        let (judged_count, missing_count) =
            (matches.len(), matches.iter().filter(|index| index.is_none()).count());
        let example = self.query_ids.first().context("no query is judged")?;
        ensure!(
            missing_count < judged_count,
            "{file}: none of the queries is judged; the judgements have query ids such as {example:?}"
        );
        if missing_count > 0 {
            print_diagnostic(format_args!(
                "note: {file} is missing {missing_count} of the {judged_count} judged queries; those count as zero"
            ));
        }
        Ok(matches)
    }
}

fn report_missing_documents<'a>(
    index: &Index,
    grades: impl Iterator<Item = &'a Grades>,
) -> Result<()> {
    let judged_ids = BTreeSet::from_iter(grades.flat_map(Grades::keys));
    let mut missing_ids = Vec::new();
    for &id in &judged_ids {
        missing_ids.extend(index.find(id)?.is_none().then_some(id));
    }
    if let Some(example) = missing_ids.first() {
        let (missing_count, judged_count) = (missing_ids.len(), judged_ids.len());
        print_diagnostic(format_args!(
            "note: the index is missing {missing_count} of the {judged_count} judged documents, such as {example:?}"
        ));
    }
    Ok(())
}
