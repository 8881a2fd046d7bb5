//! The targets that may be among a query's hits, according to approximate scores.

use std::{cell::OnceCell, cmp::Reverse, collections::BinaryHeap};

use crate::{block::Cell, scorer::Scorer, selection::Selection};

/// The smallest number of candidates that is worth a pass to drop the non-competitive ones.
const MIN_PRUNE_LEN: usize = 64;

/// What a filter must find for one query.
pub struct Probe<'a> {
    /// The query's row in its own block.
    pub row: u32,
    pub cells: &'a [Cell],
    pub factor: f32,
    /// Only targets with this blocking key are eligible.
    pub key: u32,
    /// Only target rows from this one on are eligible.
    pub first_row: u32,
    /// The query's own row among the targets, which is not eligible.
    pub own_row: Option<u32>,
    /// Targets with a lower exact score are not needed.
    pub min_score: f32,
    /// The targets that are needed. The `k` best include all that tie with them.
    pub selection: Selection,
    /// The exact weights, which many queries never need.
    pub query: OnceCell<Vec<(u32, f64)>>,
}

impl Probe<'_> {
    /// See [`Scorer::compute_query`].
    pub fn get_query(&self, scorer: &Scorer) -> &[(u32, f64)] {
        self.query.get_or_init(|| scorer.compute_query(self.cells))
    }

    /// Whether a target row may pair with the query. `keys` are those of the target block.
    #[inline(always)]
    pub fn is_eligible(&self, row: u32, keys: &[u32]) -> bool {
        row >= self.first_row
            && Some(row) != self.own_row
            && keys.get(row as usize).is_none_or(|&key| key == self.key)
    }
}

/// Keeps every target whose exact score may be competitive, if the errors of all approximate scores
/// lie in one interval of width `margin` that contains zero.
pub struct CandidateBuffer {
    selection: Selection,
    margin: f32,
    threshold: f32,
    /// Under [`Selection::Any`]: the approximate score above which a target is certain to be a hit,
    /// and the number of those.
    certain_score: f32,
    certain_count: usize,
    /// The bits of the `k` best approximate scores, which order as the scores do.
    best_scores: BinaryHeap<Reverse<u32>>,
    candidates: Vec<(f32, u32)>,
    next_prune_len: usize,
}

impl CandidateBuffer {
    pub fn new(selection: Selection, min_score: f32, margin: f32) -> Self {
        Self {
            selection,
            margin,
            certain_score: min_score + margin,
            certain_count: 0,
            threshold: (min_score - margin).max(0.0),
            best_scores: BinaryHeap::new(),
            candidates: Vec::new(),
            next_prune_len: MIN_PRUNE_LEN,
        }
    }

    /// No target whose exact or approximate score is below this is needed.
    #[inline(always)]
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Adds a target with its approximate `score`. A row is added at most once.
    #[inline(never)]
    pub fn push(&mut self, score: f32, row: u32) {
        self.candidates.push((score, row));
        match self.selection {
            Selection::Nearest(k) => self.raise_threshold(score, k),
            Selection::Any(hit_count) if score > self.certain_score => {
                self.certain_count += 1;
                if self.certain_count >= hit_count {
                    self.threshold = f32::INFINITY;
                }
            }
            _ => {}
        }
    }

    /// Updates the `k` best scores with that of a new candidate.
    fn raise_threshold(&mut self, score: f32, k: usize) {
        if self.best_scores.len() < k {
            self.best_scores.push(Reverse(score.to_bits()));
        } else if let Some(mut kth) = self.best_scores.peek_mut() {
            kth.0 = kth.0.max(score.to_bits());
        }
        if let Some(kth) = self.best_scores.peek().filter(|_| self.best_scores.len() == k) {
            self.threshold = self.threshold.max(f32::from_bits(kth.0) - self.margin);
        }
        if self.candidates.len() >= self.next_prune_len {
            self.candidates.retain(|&(score, _)| score >= self.threshold);
            self.next_prune_len = MIN_PRUNE_LEN.max(self.candidates.len() * 2);
        }
    }

    /// Drops more candidates, given a bound on the error of each row's approximate score.
    pub fn prune_by_errors(&mut self, get_max_error: impl Fn(u32) -> f32) {
        let Some(k) = self.selection.k().filter(|&k| self.candidates.len() / 2 > k) else { return };
        let get_lower_bound = |&(score, row): &(f32, u32)| score - get_max_error(row);
        let mut lower_bounds: Vec<_> = self.candidates.iter().map(get_lower_bound).collect();
        let kth_bound = *lower_bounds.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1;
        self.candidates.retain(|&(score, row)| score + get_max_error(row) >= kth_bound);
    }

    pub fn into_rows(self) -> Vec<u32> {
        let min_score = if self.selection.k().is_some() { self.threshold } else { 0.0 };
        let competitive = self.candidates.iter().filter(|&&(score, _)| score >= min_score);
        competitive.map(|&(_, row)| row).collect()
    }
}
