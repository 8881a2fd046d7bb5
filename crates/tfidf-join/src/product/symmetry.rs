//! Halves the product of a block with itself, when a pair scores alike in both directions.
//!
//! A query offers each sum to its target as well, if that is a later row. When that row becomes a
//! query, it starts with those candidates, and skips the rows whose batches are complete.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicU32, Ordering},
};

use super::{
    TILE_LEN,
    collector::{Lane, Offer},
    fixed_point::compute_margin,
};
use crate::{page_buffer::prefetch, selection::Selection, targets::Targets};

/// The most candidates that a target keeps beyond the `k` best. Without a limit, rows whose sums
/// all tie would take quadratic memory.
const MAX_TIE_COUNT: usize = 22;
/// Above this `k`, keeping the lists sorted costs more than it saves.
const MAX_K: usize = 32;
/// How many offers ahead their lists are prefetched.
const PREFETCH_OFFERS: usize = 12;

/// The state of one target's list.
#[derive(Clone, Copy)]
struct ListHeader {
    /// The lowest sum that the list accepts.
    threshold: u16,
    /// How far below the k-th sum a candidate can still be among the best.
    margin: u16,
    len: u8,
    /// Whether [`MAX_TIE_COUNT`] has excluded a candidate that can still be among the best.
    is_truncated: bool,
}

/// The lists of the targets of one tile.
struct TileLists {
    headers: Vec<ListHeader>,
    /// A fixed capacity for each list. An entry is a sum and a row, and the best comes first.
    entries: Vec<[u32; 2]>,
}

/// For each target, its candidates among the earlier representatives.
pub struct ReverseCandidates {
    k: usize,
    /// The slot of each row's representative, unless the row has no terms.
    slots: Vec<Option<u32>>,
    tiles: Vec<Mutex<TileLists>>,
    /// All rows below this have made their offers.
    completed_row_count: AtomicU32,
}

impl ReverseCandidates {
    /// Whether lists for the `k` best of each target are worthwhile, and fit in `max_bytes`.
    pub fn is_applicable(targets: &Targets, k: usize, max_bytes: usize) -> bool {
        k <= MAX_K && targets.block.len() * (k + MAX_TIE_COUNT) * size_of::<[u32; 2]>() <= max_bytes
    }

    /// `rows` has the representative in each slot.
    pub fn new(targets: &Targets, rows: &[u32], k: usize, min_score: f32) -> Self {
        let mut slots = vec![None; targets.block.len()];
        for (slot, &representative) in (0..).zip(rows) {
            targets.iter_copies(representative).for_each(|row| slots[row as usize] = Some(slot));
        }
        let create_header = |&row: &u32| {
            let term_count = targets.block.get_cells(row as usize).len();
            let threshold = Lane::new(Selection::Nearest(k), min_score, term_count).get_threshold();
            let margin = compute_margin(term_count).ceil() as u16;
            ListHeader { threshold, margin, len: 0, is_truncated: false }
        };
        let create_tile = |rows: &[u32]| {
            let entries = vec![[0; 2]; rows.len() * (k + MAX_TIE_COUNT)];
            Mutex::new(TileLists { headers: rows.iter().map(create_header).collect(), entries })
        };
        let tiles = rows.chunks(TILE_LEN).map(create_tile).collect();
        Self { k, slots, tiles, completed_row_count: AtomicU32::new(0) }
    }

    /// The slot of the representative of `row`.
    pub fn get_slot(&self, row: u32) -> Option<usize> {
        self.slots[row as usize].map(|slot| slot as usize)
    }

    /// Copies the lowest sum that is worth offering to each target of the tile at `start`.
    pub fn read_thresholds(&self, start: usize, thresholds: &mut [u16]) {
        for (threshold, header) in thresholds.iter_mut().zip(&self.lock_tile(start).headers) {
            *threshold = header.threshold;
        }
    }

    /// Adds `offers` to the lists of the tile at `start`.
    pub fn add_offers(&self, start: usize, offers: &[Offer]) {
        let TileLists { headers, entries } = &mut *self.lock_tile(start);
        let capacity = self.k + MAX_TIE_COUNT;
        for (index, &Offer { query_row, position, sum }) in offers.iter().enumerate() {
            if let Some(later) = offers.get(index + PREFETCH_OFFERS) {
                prefetch(entries, usize::from(later.position) * capacity, 16);
            }
            let header = &mut headers[usize::from(position)];
            if sum >= header.threshold {
                let list = &mut entries[usize::from(position) * capacity..][..capacity];
                header.insert_entry(list, [sum.into(), query_row], self.k);
            }
        }
    }

    /// Gives the `lane` of the query `row` its candidates among the completed rows, if its list has
    /// them all.
    pub fn seed_lane(&self, row: u32, lane: &mut Lane) {
        let completed_row_count = self.completed_row_count.load(Ordering::Acquire);
        let Some(slot) = self.get_slot(row) else {
            return lane.first_row = completed_row_count;
        };
        let (tile, position) = (self.lock_tile(slot), slot % TILE_LEN);
        let ListHeader { len, is_truncated: false, .. } = tile.headers[position] else { return };
        lane.first_row = completed_row_count;
        let list = &tile.entries[position * (self.k + MAX_TIE_COUNT)..][..len.into()];
        for &[sum, earlier_row] in list.iter().filter(|&&[_, row]| row < completed_row_count) {
            lane.candidates.push(sum as f32, earlier_row);
        }
    }

    /// Records that the queries below `row_count` have been searched.
    pub fn set_completed(&self, row_count: u32) {
        self.completed_row_count.store(row_count, Ordering::Release);
    }

    fn lock_tile(&self, slot: usize) -> MutexGuard<'_, TileLists> {
        self.tiles[slot / TILE_LEN].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ListHeader {
    /// Inserts `entry` into `list`, raises the threshold, and drops the entries below it. A list is
    /// never left full.
    fn insert_entry(&mut self, list: &mut [[u32; 2]], entry: [u32; 2], k: usize) {
        let mut index = usize::from(self.len);
        while index > 0 && list[index - 1][0] < entry[0] {
            list[index] = list[index - 1];
            index -= 1;
        }
        list[index] = entry;
        self.len += 1;
        if usize::from(self.len) < k {
            return;
        }
        let min_competitive_sum = (list[k - 1][0] as u16).saturating_sub(self.margin);
        if min_competitive_sum >= self.threshold {
            (self.threshold, self.is_truncated) = (min_competitive_sum, false);
        }
        while usize::from(self.len) > k
            && list[usize::from(self.len) - 1][0] < self.threshold.into()
        {
            self.len -= 1;
        }
        if usize::from(self.len) == list.len() {
            self.len -= 1;
            self.threshold = (list[usize::from(self.len)][0] as u16).saturating_add(1);
            self.is_truncated = true;
        }
    }
}
