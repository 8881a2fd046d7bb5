//! Finds the candidates of many queries at once, with one query in each lane of some vectors.
//!
//! Nearly all the work of a sparse matrix product lies in the few hundred commonest terms, and at
//! the low scores of nearest neighbours no bound can skip them. So the terms are split. A rare term
//! is read from its posting list, and touches only the targets that contain it. Each common term of
//! a target is multiplied with the weights of all the queries in one step.
//!
//! The sums are [`fixed_point`] numbers. Queries and targets are scaled to a norm of at most 1, so no
//! sum overflows.

mod collector;
mod fixed_point;
mod symmetry;

use std::cmp::Reverse;

use fearless_simd::{Level, dispatch, prelude::*, u16x16};
use tfidf_core::{CancellationToken, Result};

pub use self::fixed_point::LANES;
use self::{
    collector::{Collector, Lane},
    fixed_point::{Lanes, multiply_fixed, multiply_lanes, to_fixed},
    symmetry::ReverseCandidates,
};
use crate::{
    block::Block, candidates::Probe, page_buffer::prefetch, ragged::Ragged, scorer::Scorer,
    targets::Targets,
};

/// The number of targets whose sums are in the cache at once.
const TILE_LEN: usize = 2048;
/// The most common terms, whose weights must stay in the cache.
const MAX_COMMON_TERMS: usize = 1024;
/// A term is common if at least one target in this many contains it.
const COMMON_DF_DIVISOR: usize = 128;
/// How many cursors ahead the postings are prefetched.
const PREFETCH_CURSORS: usize = 8;

fn compute_norm(query: &[(u32, f64)]) -> f64 {
    query.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt()
}

/// The buffers that one thread reuses.
#[derive(Default)]
pub struct Scratch {
    /// The sums of a tile, which are zero between tiles.
    sums: Vec<Lanes>,
}

/// A block of targets, prepared for multiplication. Each representative has a slot.
pub struct Product {
    /// The number of each column that is common.
    common_numbers: Vec<Option<u16>>,
    /// The row in each slot. Within a tile they ascend by their number of common terms, so that the
    /// processor predicts the end of each row's loop.
    rows: Vec<u32>,
    /// The highest row of each tile.
    tile_last_rows: Vec<u32>,
    /// The number and weight of the common terms in each slot.
    common_terms: Ragged<(u16, u16)>,
    /// For each other column, the slots that contain it, with its weights.
    lists: Ragged<[u32; 2]>,
    /// The factor that scales every target to a norm of at most 1.
    scale: f32,
    /// Present if the queries are the targets, and scores are symmetric.
    reverse: Option<ReverseCandidates>,
}

/// The unread postings of one rare term of one query.
struct Cursor<'a> {
    postings: &'a [[u32; 2]],
    lane: usize,
    weight: u16,
}

/// The queries that are multiplied together.
struct Batch<'a> {
    common_weights: Vec<Lanes>,
    cursors: Vec<Cursor<'a>>,
    /// The lowest sum that is worth offering to each target of the current tile.
    target_thresholds: Vec<u16>,
    collector: Collector<'a>,
}

impl Product {
    /// The cost of one query, in units of about 0.05 ns.
    pub fn estimate_cost(targets: &Targets) -> usize {
        let mean_cells = targets.block.cells.len() / targets.block.len().max(1);
        targets.representatives.len() * (4 + mean_cells.min(MAX_COMMON_TERMS) / 8)
    }

    pub fn new(
        scorer: &Scorer,
        targets: &Targets,
        cancellation: &CancellationToken,
    ) -> Result<Self> {
        let block = &targets.block;
        let iter_weights = |row: u32| {
            let (cells, factor) = (block.get_cells(row as usize), block.get_factor(row as usize));
            let weights =
                cells.iter().map(move |&cell| (cell.column, scorer.compute_weight(cell, factor)));
            weights.filter(|&(_, weight)| weight > 0.0)
        };
        let common_numbers = number_common_columns(scorer.column_count(), targets);
        let get_number = |column: u32| common_numbers[column as usize];
        let (mut rows, mut tile_last_rows, mut max_sum) =
            (targets.representatives.clone(), Vec::new(), 0f64);
        for tile in rows.chunks_mut(TILE_LEN) {
            cancellation.check()?;
            tile_last_rows.extend(tile.last());
            for &row in &*tile {
                max_sum = max_sum
                    .max(iter_weights(row).map(|(_, weight)| f64::from(weight).powi(2)).sum());
            }
            let get_cells = |row: u32| block.get_cells(row as usize).iter();
            tile.sort_by_cached_key(|&row| {
                get_cells(row).filter_map(|cell| get_number(cell.column)).count()
            });
        }
        let scale = max_sum.sqrt().recip() as f32;
        let mut common_terms = Ragged::default();
        for &row in &rows {
            let to_term = |(column, weight)| Some((get_number(column)?, to_fixed(weight * scale)));
            common_terms.push(iter_weights(row).filter_map(to_term));
        }
        cancellation.check()?;
        let lists = Ragged::from_groups(scorer.column_count(), || {
            (0..).zip(&rows).flat_map(|(slot, &row)| {
                let rare_terms =
                    iter_weights(row).filter(|&(column, _)| get_number(column).is_none());
                rare_terms
                    .map(move |(column, weight)| (column, [slot, to_fixed(weight * scale).into()]))
            })
        });
        Ok(Self { common_numbers, rows, tile_last_rows, common_terms, lists, scale, reverse: None })
    }

    /// Multiplies each pair only once, if that takes at most `max_bytes`. The queries must be the
    /// rows of `targets` in order, with unit vectors, and all have this `k` and `min_score`.
    pub fn enable_symmetry(
        &mut self,
        targets: &Targets,
        k: usize,
        min_score: f32,
        max_bytes: usize,
    ) {
        self.reverse = ReverseCandidates::is_applicable(targets, k, max_bytes)
            .then(|| ReverseCandidates::new(targets, &self.rows, k, min_score));
    }

    /// Records that the queries below `row_count` have been searched.
    pub fn set_completed(&self, row_count: u32) {
        self.reverse.iter().for_each(|reverse| reverse.set_completed(row_count));
    }

    /// Returns the candidates of each of up to [`LANES`] queries.
    pub fn search(
        &self,
        scorer: &Scorer,
        targets: &Block,
        probes: &[Probe<'_>],
        scratch: &mut Scratch,
        cancellation: &CancellationToken,
    ) -> Result<Vec<Vec<u32>>> {
        let lanes: Vec<_> = probes.iter().map(|probe| self.create_lane(scorer, probe)).collect();
        let first_row = lanes.iter().map(|lane| lane.first_row).min().unwrap_or(u32::MAX);
        let first_slot = self.tile_last_rows.partition_point(|&row| row < first_row) * TILE_LEN;
        let mut batch = self.create_batch(scorer, targets, probes, lanes, first_slot);
        scratch.sums.resize(TILE_LEN.min(self.rows.len()), Lanes::ZERO);
        for start in (first_slot..self.rows.len()).step_by(TILE_LEN) {
            cancellation.check()?;
            add_rare_terms(&mut batch.cursors, start, &mut scratch.sums);
            if let Some(reverse) = &self.reverse {
                reverse.read_thresholds(start, &mut batch.target_thresholds);
            }
            dispatch!(Level::new(), simd => self.add_common_terms(simd, &mut batch, start, &mut scratch.sums));
            if let Some(reverse) = &self.reverse {
                reverse.add_offers(start, &batch.collector.offers);
                batch.collector.offers.clear();
            }
        }
        Ok(batch.collector.into_candidates())
    }

    fn create_lane(&self, scorer: &Scorer, probe: &Probe<'_>) -> Lane {
        let terms = probe.get_query(scorer);
        let min_score = probe.min_score * self.scale / compute_norm(terms) as f32;
        let is_common = |&(column, weight): &(u32, f64)| {
            weight > 0.0 && self.common_numbers[column as usize].is_some()
        };
        let mut lane = Lane::new(probe.selection, min_score, terms.len());
        (lane.first_row, lane.min_sum) = (probe.first_row, (!terms.iter().any(is_common)).into());
        if let Some(reverse) = &self.reverse {
            reverse.seed_lane(probe.row, &mut lane);
        }
        lane
    }

    fn create_batch<'a>(
        &'a self,
        scorer: &Scorer,
        targets: &'a Block,
        probes: &'a [Probe<'a>],
        lanes: Vec<Lane>,
        first_slot: usize,
    ) -> Batch<'a> {
        let mut batch = Batch {
            collector: Collector::new(probes, targets, lanes),
            target_thresholds: vec![u16::MAX; TILE_LEN],
            common_weights: vec![Lanes::ZERO; MAX_COMMON_TERMS],
            cursors: Vec::new(),
        };
        for (index, probe) in probes.iter().enumerate() {
            let terms = probe.get_query(scorer);
            let norm = compute_norm(terms);
            let slot = self.reverse.as_ref().and_then(|reverse| reverse.get_slot(probe.row));
            let is_representative = slot.is_some_and(|slot| self.rows[slot] == probe.row);
            batch.collector.offering_lanes |= u64::from(is_representative) << index;
            for &(column, weight) in terms.iter().filter(|&&(_, weight)| weight > 0.0) {
                let weight = to_fixed((weight / norm) as f32);
                if let Some(number) = self.common_numbers[column as usize] {
                    batch.common_weights[usize::from(number)].0[index] = weight;
                } else {
                    let postings = self.lists.get(column as usize);
                    batch.cursors.push(Cursor { postings, lane: index, weight });
                }
            }
        }
        if first_slot > 0 {
            skip_postings(&mut batch.cursors, first_slot);
        }
        batch
    }

    /// Completes the sums of the tile at `start`, collects the competitive ones and clears them all.
    #[inline(always)]
    fn add_common_terms<S: Simd>(
        &self,
        simd: S,
        batch: &mut Batch<'_>,
        start: usize,
        tile: &mut [Lanes],
    ) {
        let collector = &mut batch.collector;
        let common_weights = &batch.common_weights[..MAX_COMMON_TERMS];
        let targets = (start..self.rows.len()).zip(&batch.target_thresholds);
        for ((slot, &target_threshold), rare_sums) in targets.zip(tile) {
            // The rounding errors of the common terms are too few to overflow these.
            let mut sums = [u16x16::splat(simd, 0); LANES / 16];
            for &(number, weight) in self.common_terms.get(slot) {
                let query_weights = &common_weights[usize::from(number) % MAX_COMMON_TERMS];
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum += multiply_lanes(query_weights.load(simd, index), weight);
                }
            }
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = sum.saturating_add(rare_sums.load(simd, index));
            }
            *rare_sums = Lanes::ZERO;
            // A lane's deficit is zero if it reaches its own threshold or the target's.
            let mut min_deficits = u16x16::splat(simd, u16::MAX);
            for (index, &sum) in sums.iter().enumerate() {
                let thresholds = collector.thresholds.load(simd, index).min(target_threshold);
                min_deficits = min_deficits.min(thresholds.saturating_sub(sum));
            }
            if min_deficits.simd_eq(0).any_true() {
                let (mut values, mut for_queries, mut for_target) = (Lanes::ZERO, 0, 0);
                for (index, sum) in sums.iter().enumerate() {
                    sum.store_slice(&mut values.0[16 * index..][..16]);
                    let thresholds = collector.thresholds.load(simd, index);
                    for_queries |= sum.simd_ge(thresholds).to_bitmask() << (16 * index);
                    for_target |= sum.simd_ge(target_threshold).to_bitmask() << (16 * index);
                }
                let row = self.rows[slot];
                if for_queries != 0 {
                    collector.collect_for_queries(for_queries, &values, row);
                }
                if for_target != 0 {
                    collector.collect_for_target(for_target, &values, row, (slot - start) as u16);
                }
            }
        }
    }
}

/// Advances each cursor to `first_slot`.
fn skip_postings(cursors: &mut [Cursor<'_>], first_slot: usize) {
    for index in 0..cursors.len() {
        if let Some(later) = cursors.get(index + PREFETCH_CURSORS) {
            prefetch(later.postings, 0, later.postings.len().min(256));
        }
        let postings = &mut cursors[index].postings;
        *postings =
            &postings[postings.partition_point(|&[slot, _]| (slot as usize) < first_slot)..];
    }
}

/// Adds the postings that fall in the tile at `start`. Each adds at least 1.
fn add_rare_terms(cursors: &mut [Cursor<'_>], start: usize, tile: &mut [Lanes]) {
    for index in 0..cursors.len() {
        if let Some(later) = cursors.get(index + PREFETCH_CURSORS) {
            prefetch(later.postings, 0, 16);
        }
        let Cursor { ref mut postings, lane, weight } = cursors[index];
        let mut read_count = 0;
        for &[slot, target_weight] in *postings {
            let Some(sums) = tile.get_mut(slot as usize - start) else { break };
            let sum = &mut sums.0[lane % LANES];
            *sum = sum.saturating_add(multiply_fixed(weight, target_weight as u16) + 1);
            read_count += 1;
        }
        *postings = &postings[read_count..];
    }
}

/// Numbers the terms that the most targets contain, the commonest first.
fn number_common_columns(column_count: usize, targets: &Targets) -> Vec<Option<u16>> {
    let mut dfs = vec![0u32; column_count];
    let rows = &targets.representatives;
    let cells = rows.iter().flat_map(|&row| targets.block.get_cells(row as usize));
    cells.for_each(|cell| dfs[cell.column as usize] += 1);
    let is_common = |&column: &usize| dfs[column] as usize * COMMON_DF_DIVISOR >= rows.len().max(1);
    let mut common_columns: Vec<_> = (0..column_count).filter(is_common).collect();
    common_columns.sort_by_key(|&column| Reverse(dfs[column]));
    let mut numbers = vec![None; column_count];
    (0..MAX_COMMON_TERMS as u16)
        .zip(common_columns)
        .for_each(|(number, column)| numbers[column] = Some(number));
    numbers
}
