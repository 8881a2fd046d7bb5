//! Joins one block of queries with one block of targets: filters, then scores exactly.

use std::{
    cell::OnceCell,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use tfidf_core::{Error, Result, parallel};

use super::{Engine, Match};
use crate::{
    block::Block,
    candidates::Probe,
    prefix::{self, PrefixFilter},
    product::{self, LANES, Product},
    selection::Selection,
    targets::Targets,
};

/// No batch starts while this many matches are queued for a slow consumer.
const MAX_QUEUED_MATCHES: usize = 1 << 20;
/// The number of queries with which the filters' costs are compared.
const SAMPLE_QUERIES: usize = 32;

pub enum Filter {
    Prefix(PrefixFilter),
    Product(Product),
}

/// The buffers that one thread reuses.
#[derive(Default)]
pub struct Scratch {
    /// A zero for each column.
    counts: Vec<u32>,
    prefix: prefix::Scratch,
    product: product::Scratch,
}

/// A target's id and its score.
pub type Hit = (u32, f32);

/// The join of one block of queries with one block of targets.
pub struct BlockPair<'a> {
    pub engine: &'a Engine<'a>,
    pub queries: &'a Block,
    pub targets: &'a Targets,
    /// Whether no later block of targets can displace a hit.
    pub is_final: bool,
}

impl BlockPair<'_> {
    /// Builds the prefix filter where it applies, unless sampled queries show it to be the slower.
    pub fn build_filter(&self, scratch: &mut Scratch) -> Result<Filter> {
        let Engine { join, scorer, selection, .. } = *self.engine;
        let min_score = self.engine.get_threshold();
        if scorer.weighting.is_cosine() {
            let filter = PrefixFilter::new(scorer, self.targets, min_score, join)?;
            let (max_cost, mut cost) = (Product::estimate_cost(self.targets) * SAMPLE_QUERIES, 0);
            let is_faster = (0..SAMPLE_QUERIES).all(|sample| {
                let probe = self.create_probe(sample * self.queries.len() / SAMPLE_QUERIES, &[]);
                cost += filter.search(scorer, &self.targets.block, &probe, &mut scratch.prefix).1;
                cost <= max_cost
            });
            if is_faster {
                return Ok(Filter::Prefix(filter));
            }
        }
        let mut product = Product::new(scorer, self.targets, &join.cancellation)?;
        if let Some(k) = selection.k()
            && scorer.weighting.is_cosine()
            && std::ptr::eq(self.queries, &self.targets.block)
        {
            product.enable_symmetry(self.targets, k, min_score, join.memory / 2);
        }
        Ok(Filter::Product(product))
    }

    /// Adds to each query's `hits`, and calls `visit` with the final ones of each batch and the
    /// number of queries completed.
    pub fn run<E: From<Error> + Send>(
        &self,
        filter: &Filter,
        scratches: &mut [Scratch],
        hits: &mut [Vec<Hit>],
        mut visit: impl FnMut(&[Match], usize) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let queued_count = AtomicUsize::new(0);
        let mut batches = (0..).step_by(LANES).zip(hits.chunks_mut(LANES)).peekable();
        let join_batch = |scratch: &mut Scratch, (first, hits): (usize, &mut [Vec<Hit>])| {
            let matches = self.join_batch(filter, scratch, first, hits)?;
            queued_count.fetch_add(matches.len(), Relaxed);
            Ok((matches, first + hits.len()))
        };
        while batches.peek().is_some() {
            let has_capacity = || queued_count.load(Relaxed) < MAX_QUEUED_MATCHES;
            let jobs = std::iter::from_fn(|| batches.next_if(|_| has_capacity()));
            parallel::map_ordered(scratches, jobs, join_batch, |(matches, row_count)| {
                if let Filter::Product(product) = filter {
                    product.set_completed(row_count as u32);
                }
                visit(&matches, row_count)?;
                queued_count.fetch_sub(matches.len(), Relaxed);
                Ok::<_, E>(())
            })?;
        }
        Ok(())
    }

    /// The target row that is the query `row` itself.
    fn find_own_row(&self, row: usize) -> Option<usize> {
        if std::ptr::eq(self.queries, &self.targets.block) {
            return Some(row);
        }
        let find_id = || self.targets.block.ids.binary_search(&self.queries.ids[row]).ok();
        self.engine.targets.is_none().then(find_id).flatten()
    }

    /// Under [`Selection::Any`], the copy of a query that it reports in place of a search. No row
    /// has a higher cosine than a copy, so a query that fails to match its copy has no hits.
    fn find_substitute(&self, probe: &Probe<'_>) -> Option<u32> {
        let Engine { scorer, selection, .. } = self.engine;
        let is_allowed = matches!(selection, Selection::Any(_)) && scorer.weighting.is_cosine();
        let row = is_allowed.then(|| self.find_own_row(probe.row as usize)).flatten()?;
        self.targets.get_next_copy(row)
    }

    /// Describes a query row, given its `hits` in earlier blocks.
    fn create_probe(&self, row: usize, hits: &[Hit]) -> Probe<'_> {
        let engine = self.engine;
        let own_row = self.find_own_row(row);
        let kth_hit = engine.selection.k().and_then(|k| hits.get(k - 1));
        Probe {
            row: row as u32,
            cells: self.queries.get_cells(row),
            factor: self.queries.get_factor(row),
            key: self.queries.get_key(row),
            first_row: own_row.filter(|_| engine.is_triangular()).map_or(0, |row| row as u32 + 1),
            own_row: own_row.filter(|&row| self.targets.is_unique(row)).map(|row| row as u32),
            min_score: kth_hit.map_or(engine.get_threshold(), |&(_, score)| score),
            selection: engine.selection,
            query: OnceCell::new(),
        }
    }

    /// Joins the query rows `first..first + hits.len()` with the targets.
    fn join_batch(
        &self,
        filter: &Filter,
        scratch: &mut Scratch,
        first: usize,
        hits: &mut [Vec<Hit>],
    ) -> Result<Vec<Match>> {
        let (&Engine { join, scorer, .. }, block) = (self.engine, &self.targets.block);
        scratch.counts.resize(scorer.column_count(), 0);
        let mut probes = Vec::with_capacity(hits.len());
        for (row, hits) in (first..).zip(&mut *hits) {
            let probe = self.create_probe(row, hits);
            match self.find_substitute(&probe) {
                Some(copy) => {
                    let score = self.score_target(&probe, copy, &mut scratch.counts);
                    hits.extend(score.map(|score| (block.ids[copy as usize], score)));
                }
                None => probes.push(probe),
            }
        }
        let candidates = match filter {
            Filter::Prefix(prefix) => {
                let search = |probe| {
                    join.cancellation.check()?;
                    Ok(prefix.search(scorer, block, probe, &mut scratch.prefix).0)
                };
                probes.iter().map(search).collect::<Result<_>>()?
            }
            Filter::Product(product) => {
                product.search(scorer, block, &probes, &mut scratch.product, &join.cancellation)?
            }
        };
        for (probe, candidates) in probes.iter().zip(candidates) {
            join.cancellation.check()?;
            let hits = &mut hits[probe.row as usize - first];
            self.score_candidates(probe, &candidates, &mut scratch.counts, hits);
        }
        let mut matches = Vec::new();
        if self.is_final {
            for (&a, hits) in self.queries.ids[first..].iter().zip(hits) {
                let to_match = |(b, score)| Match { a, b, score: self.engine.clamp_score(score) };
                matches.extend(std::mem::take(hits).into_iter().map(to_match));
            }
        }
        Ok(matches)
    }

    /// The exact score of the target `row`, if it is a hit.
    fn score_target(&self, probe: &Probe<'_>, row: u32, counts: &mut [u32]) -> Option<f32> {
        let (scorer, block) = (self.engine.scorer, &self.targets.block);
        let score = scorer.score_row(probe.get_query(scorer), block, row as usize, counts);
        (score > 0.0 && score >= probe.min_score).then_some(score)
    }

    /// Scores a query's `candidates` exactly, and merges the selected copies of each into `hits`.
    fn score_candidates(
        &self,
        probe: &Probe<'_>,
        candidates: &[u32],
        counts: &mut [u32],
        hits: &mut Vec<Hit>,
    ) {
        let (engine, block) = (self.engine, &self.targets.block);
        let query_id = self.queries.ids[probe.row as usize];
        let max_hit_count = engine.selection.max_hit_count();
        for candidate in block.iter_prefetched(candidates) {
            if let Some(score) = self.score_target(probe, candidate, counts) {
                let rows =
                    self.targets.iter_copies(candidate).filter(|&row| row >= probe.first_row);
                let ids = rows.map(|row| block.ids[row as usize]);
                let other_ids = ids.filter(|&id| engine.targets.is_some() || id != query_id);
                hits.extend(other_ids.take(max_hit_count).map(|id| (id, score)));
            }
        }
        if let Some(k) = engine.selection.k() {
            hits.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            hits.truncate(k);
            hits.shrink_to_fit();
        } else {
            hits.sort_unstable_by_key(|&(id, _)| id);
        }
    }
}
