//! Finds the candidates for a cosine of at least `t` among the rows that share a rare term.
//!
//! Take each unit vector's terms rarest first. If `x′` and `y′` are the suffixes of `x` and `y` from
//! the first term that they share, then `x · y = x′ · y′ ≤ ‖x′‖ ‖y′‖`. Each term's postings are
//! sorted by descending `‖y′‖`, so a query reads only the head of a list, and never the long lists
//! of its commonest terms (Bayardo, Ma and Srikant 2007; Anastasiu and Karypis 2014). For the `k`
//! best, `t` rises as hits are found (Xiao, Wang, Lin and Shang 2009).
//!
//! Most postings that are read share little else with the query. A posting therefore carries a
//! signature of its suffix, from which [`bound`] rejects it without a visit to its row. The
//! others are scored in descending order of their bounds: a few after each list, to raise `t`, and
//! the rest at the end, when `t` rejects most of them.

mod bound;
mod postings;

use fearless_simd::{Level, Simd, dispatch};
use tfidf_core::{Result, iter_set_bits};

use self::{
    bound::SuffixBound,
    postings::{GROUP_LEN, PostingLists},
};
use crate::{
    Join,
    block::{Block, Cell},
    candidates::{CandidateBuffer, Probe},
    scorer::Scorer,
    selection::Selection,
    targets::Targets,
};

/// The number of postings that are scored first when all lists have been read.
const FIRST_BATCH_LEN: usize = 32;
/// After each list, this many more than `k` of its best postings are scored.
const EXTRA_SEED_ROWS: usize = 4;
/// How many lists ahead their first postings are prefetched.
const PREFETCH_LISTS: usize = 3;
/// The costs of reading a posting, and of scoring a row apart from its cells. The unit is that of
/// [`Product::estimate_cost`](crate::product::Product::estimate_cost).
const POSTING_COST: usize = 20;
const ROW_COST: usize = 800;
const CELL_COST: usize = 20;

/// The upper bound and the position of a posting, packed so that they order by the bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PendingPosting(u64);

impl PendingPosting {
    #[inline(always)]
    fn new(bound: f32, position: usize) -> Self {
        Self(u64::from(bound.to_bits()) << 32 | position as u64)
    }

    fn bound(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    fn position(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The buffers that one thread reuses. All are zero or empty between queries.
#[derive(Default)]
pub struct Scratch {
    /// For each column, the query's weight times the idf.
    weights: Vec<f32>,
    /// The competitive postings whose rows are not yet scored.
    pending: Vec<PendingPosting>,
    /// A bit for each target row that is in `visited_rows`.
    visited_bits: Vec<u64>,
    visited_rows: Vec<u32>,
}

/// The posting lists of a block of targets.
pub struct PrefixFilter {
    lists: PostingLists,
}

impl PrefixFilter {
    /// Indexes the targets for queries whose `min_score` is at least the given one.
    pub fn new(scorer: &Scorer, targets: &Targets, min_score: f32, join: &Join) -> Result<Self> {
        Ok(Self { lists: PostingLists::new(scorer, targets, min_score, join)? })
    }

    /// Returns a query's candidates, and the cost of finding them.
    pub fn search(
        &self,
        scorer: &Scorer,
        targets: &Block,
        probe: &Probe<'_>,
        scratch: &mut Scratch,
    ) -> (Vec<u32>, usize) {
        scratch.weights.resize(scorer.column_count(), 0.0);
        scratch.visited_bits.resize(targets.len().div_ceil(64), 0);
        for &cell in probe.cells {
            scratch.weights[cell.column as usize] =
                scorer.compute_weight(cell, probe.factor) * scorer.get_idf(cell.column);
        }
        let margin = 2.0 * (probe.cells.len() + 16) as f32 * f32::EPSILON;
        let candidates = CandidateBuffer::new(probe.selection, probe.min_score, margin);
        let mut search =
            Search { lists: &self.lists, scorer, targets, probe, scratch, candidates, cost: 0 };
        dispatch!(Level::new(), simd => search.scan_lists(simd));
        search.score_remaining();

        let Search { candidates, cost, .. } = search;
        probe.cells.iter().for_each(|cell| scratch.weights[cell.column as usize] = 0.0);
        scratch.visited_rows.drain(..).for_each(|row| scratch.visited_bits[row as usize / 64] = 0);
        (candidates.into_rows(), cost)
    }
}

/// The state of one query.
struct Search<'a> {
    lists: &'a PostingLists,
    scorer: &'a Scorer,
    targets: &'a Block,
    probe: &'a Probe<'a>,
    scratch: &'a mut Scratch,
    candidates: CandidateBuffer,
    cost: usize,
}

impl Search<'_> {
    #[inline(always)]
    fn scan_lists<S: Simd>(&mut self, simd: S) {
        let (Probe { cells, key, selection, .. }, lists) = (self.probe, self.lists);
        let get_range = |cell: &Cell| lists.get_range(cell.column, *key);
        cells
            .iter()
            .take(PREFETCH_LISTS)
            .for_each(|cell| lists.prefetch_group(get_range(cell).start));
        let max_pending_len =
            if let Selection::Any(count) = *selection { count } else { usize::MAX };
        let mut bound = SuffixBound::new(self.scorer, self.probe);
        for (index, &cell) in cells.iter().enumerate() {
            bound.advance(self.scorer, cell);
            let mut threshold = self.candidates.threshold();
            if bound.norm() < threshold {
                break;
            }
            if let Some(later) = cells.get(index + PREFETCH_LISTS) {
                lists.prefetch_group(get_range(later).start);
            }
            let range = get_range(&cell);
            let (mut position, first_pending) = (range.start, self.scratch.pending.len());
            while position < range.end {
                let (group, lane) = (lists.get_group(position), position % GROUP_LEN);
                if bound.norm() * group.get_suffix_norm(lane) < threshold {
                    break;
                }
                lists.prefetch_group(position + 3 * GROUP_LEN);
                let count = (GROUP_LEN - lane).min(range.end - position);
                let mut bounds = [0.0; GROUP_LEN];
                let competitive = bound.find_competitive(simd, group, threshold, &mut bounds);
                for hit in iter_set_bits(competitive & ((1 << count) - 1) << lane) {
                    let posting =
                        PendingPosting::new(bounds[hit % GROUP_LEN], position - lane + hit);
                    self.scratch.pending.push(posting);
                }
                position += count;
                if self.scratch.pending.len() >= max_pending_len {
                    self.score_best(0, usize::MAX);
                    threshold = self.candidates.threshold();
                }
            }
            self.cost += (position - range.start) * POSTING_COST;
            if let Some(k) = selection.k() {
                self.score_best(first_pending, k.saturating_add(EXTRA_SEED_ROWS));
            }
        }
    }

    /// Scores the rows of the best `max_count` postings of `pending[first..]`, and removes those.
    #[inline(never)]
    fn score_best(&mut self, first: usize, max_count: usize) {
        let pending = &mut self.scratch.pending;
        let start = first.max(pending.len().saturating_sub(max_count));
        if start > first {
            pending[first..].select_nth_unstable(start - first);
        }
        let first_row = self.scratch.visited_rows.len();
        pending[start..].iter().for_each(|posting| self.lists.prefetch_row(posting.position()));
        for index in start..pending.len() {
            self.visit_row(self.lists.get_row(self.scratch.pending[index].position()));
        }
        self.scratch.pending.truncate(start);
        self.score_visited_rows(first_row);
    }

    /// Scores the pending postings that remain competitive: the best first, in growing batches.
    fn score_remaining(&mut self) {
        let mut batch_len = FIRST_BATCH_LEN;
        while !self.scratch.pending.is_empty() {
            let (threshold, pending) = (self.candidates.threshold(), &mut self.scratch.pending);
            // A branch here would often be mispredicted.
            let mut kept_count = 0;
            for index in 0..pending.len() {
                let posting = pending[index];
                pending[kept_count] = posting;
                kept_count += usize::from(posting.bound() >= threshold);
            }
            pending.truncate(kept_count);
            self.score_best(
                0,
                if self.probe.selection.k().is_some() { batch_len } else { usize::MAX },
            );
            batch_len *= 4;
        }
    }

    /// Adds a row to `visited_rows`, if it is new and eligible.
    fn visit_row(&mut self, row: u32) {
        let (word, bit) = (&mut self.scratch.visited_bits[row as usize / 64], 1 << (row % 64));
        if *word & bit == 0 && self.probe.is_eligible(row, &self.targets.keys) {
            *word |= bit;
            self.scratch.visited_rows.push(row);
        }
    }

    fn score_visited_rows(&mut self, first: usize) {
        let (rows, weights) = (&self.scratch.visited_rows[first..], &self.scratch.weights[..]);
        for row in self.targets.iter_prefetched(rows) {
            let cells = self.targets.get_cells(row as usize);
            let multiply = |&cell: &Cell| weights[cell.column as usize] * self.scorer.get_tf(cell);
            // Two sums halve the chain of dependent additions.
            let (pairs, last) = cells.as_chunks();
            let add_pair = |(x, y), [a, b]: &[Cell; 2]| (x + multiply(a), y + multiply(b));
            let (x, y) = pairs.iter().fold((last.iter().map(multiply).sum::<f32>(), 0.0), add_pair);
            let score = (x + y) * self.targets.get_factor(row as usize);
            if score > 0.0 && score >= self.candidates.threshold() {
                self.candidates.push(score, row);
            }
            self.cost += ROW_COST + cells.len() * CELL_COST;
        }
    }
}
