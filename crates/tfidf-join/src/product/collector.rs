//! Collects the competitive sums of a batch of queries.

use tfidf_core::iter_set_bits;

use super::fixed_point::{Lanes, SUM_ONE, compute_margin};
use crate::{
    block::Block,
    candidates::{CandidateBuffer, Probe},
    selection::Selection,
};

/// One query of a batch.
pub struct Lane {
    pub candidates: CandidateBuffer,
    /// The targets below this row are not multiplied with the query.
    pub first_row: u32,
    /// 1 if a sum of zero implies a score of zero, and otherwise 0.
    pub min_sum: u16,
}

impl Lane {
    /// `min_score` is that of a unit query with `term_count` terms, against scaled targets.
    pub fn new(selection: Selection, min_score: f32, term_count: usize) -> Self {
        let margin = compute_margin(term_count);
        let candidates = CandidateBuffer::new(selection, min_score * SUM_ONE, margin);
        Self { candidates, first_row: 0, min_sum: 0 }
    }

    pub fn get_threshold(&self) -> u16 {
        (self.candidates.threshold() as u16).max(self.min_sum)
    }
}

/// The approximate sum of a query and a later target.
#[derive(Clone, Copy)]
pub struct Offer {
    pub query_row: u32,
    /// The target's position in its tile.
    pub position: u16,
    pub sum: u16,
}

/// Receives the competitive sums of a batch.
pub struct Collector<'a> {
    probes: &'a [Probe<'a>],
    targets: &'a Block,
    lanes: Vec<Lane>,
    pub thresholds: Lanes,
    /// A bit for each query that offers its sums to the targets. Of several copies, only one does.
    pub offering_lanes: u64,
    /// The offers to the targets of the current tile.
    pub offers: Vec<Offer>,
}

impl<'a> Collector<'a> {
    pub fn new(probes: &'a [Probe<'a>], targets: &'a Block, lanes: Vec<Lane>) -> Self {
        let get_threshold = |index| lanes.get(index).map_or(u16::MAX, Lane::get_threshold);
        let thresholds = Lanes(std::array::from_fn(get_threshold));
        Self { probes, targets, lanes, thresholds, offering_lanes: 0, offers: Vec::new() }
    }

    /// The candidates of each query. The margin of a long query is too wide for short targets.
    pub fn into_candidates(self) -> Vec<Vec<u32>> {
        let finish_lane = |(Lane { mut candidates, .. }, probe): (Lane, &Probe<'_>)| {
            let count_terms = |row: u32| self.targets.get_cells(row as usize).len();
            candidates
                .prune_by_errors(|row| compute_margin(count_terms(row).min(probe.cells.len())));
            candidates.into_rows()
        };
        self.lanes.into_iter().zip(self.probes).map(finish_lane).collect()
    }

    /// Makes the target `row` a candidate of the lanes that have a bit in `mask`.
    #[inline(never)]
    pub fn collect_for_queries(&mut self, mask: u64, sums: &Lanes, row: u32) {
        for index in iter_set_bits(mask) {
            let Some(lane) = self.lanes.get_mut(index) else { break };
            if row >= lane.first_row && self.probes[index].is_eligible(row, &self.targets.keys) {
                lane.candidates.push(sums.0[index].into(), row);
                self.thresholds.0[index] = lane.get_threshold();
            }
        }
    }

    /// Offers the target `row`, at `position` in its tile, the queries that have a bit in `mask`.
    #[inline(never)]
    pub fn collect_for_target(&mut self, mask: u64, sums: &Lanes, row: u32, position: u16) {
        for index in iter_set_bits(mask & self.offering_lanes) {
            let probe = &self.probes[index];
            if probe.row < row && probe.is_eligible(row, &self.targets.keys) {
                self.offers.push(Offer { query_row: probe.row, position, sum: sums.0[index] });
            }
        }
    }
}
