//! The exact similarity join behind pairs, matches and groups.
//!
//! Rows are read in blocks that fit the memory budget, and each block of queries is joined with
//! each block of targets. A filter selects candidates, of which it may have too many but never too
//! few, and the [`Scorer`] scores them as a search would. So no result depends on which filter ran:
//!
//! - [`PrefixFilter`](crate::prefix::PrefixFilter) visits only rows that share a rare term. It suits
//!   short texts and high thresholds.
//! - [`Product`](crate::product::Product) multiplies many queries with every target. It suits
//!   everything else.

mod block_pair;

use std::ops::Range;

use tfidf_core::{Error, Result};

use self::block_pair::{BlockPair, Filter, Scratch};
use crate::{
    Join,
    scorer::Scorer,
    selection::Selection,
    source::{BlockLimits, RowSource},
    targets::Targets,
};

/// The most targets in a block under [`Selection::All`], which limits the matches of one batch.
const MAX_UNBOUNDED_ROWS: usize = 1 << 18;
/// The most queries in a block when a single block has all the targets.
const STREAMED_QUERY_ROWS: usize = 1 << 16;
/// The largest relative amount by which rounding leaves a score below its true value.
const ROUNDING_ERROR: f32 = 2.0 * f32::EPSILON;

/// Two rows and their score, which is above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The position of a row in the left table.
    pub a: u32,
    /// The position of a row in the right table or, if there is none, in the left.
    pub b: u32,
    /// The score of `b` when `a` is the query.
    pub score: f32,
}

/// A join of two sources, or of one source with itself.
pub struct Engine<'a> {
    pub join: &'a Join,
    pub scorer: &'a Scorer,
    pub selection: Selection,
    pub queries: &'a dyn RowSource,
    /// `None` if the queries are also the targets.
    pub targets: Option<&'a dyn RowSource>,
}

impl Engine<'_> {
    /// Passes the matches to `visit`, a few at a time.
    pub fn run<E: From<Error> + Send>(
        &self,
        mut visit: impl FnMut(&[Match]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        if self.selection == Selection::Nearest(0) {
            return Ok(());
        }
        let (query_ranges, target_ranges) = self.partition()?;
        let get_target_ranges =
            |index: usize| &target_ranges[if self.is_triangular() { index } else { 0 }..];
        let count_work = |(index, range): (usize, &Range<u32>)| {
            range.len() as u64 * get_target_ranges(index).len() as u64
        };
        let (total, mut completed) = (query_ranges.iter().enumerate().map(count_work).sum(), 0);
        let mut scratches: Vec<_> = (0..self.join.threads).map(|_| Scratch::default()).collect();
        // The most recent block of targets, which the next block of queries may need again.
        let mut loaded: Option<(&Range<u32>, Targets, Option<Filter>)> = None;

        for (index, query_range) in query_ranges.iter().enumerate() {
            let is_only_block = self.targets.is_none() && target_ranges.len() == 1;
            let queries =
                (!is_only_block).then(|| self.queries.read_block(query_range)).transpose()?;
            let mut hits = Vec::new();
            for target_range in get_target_ranges(index) {
                loaded.take_if(|(range, ..)| *range != target_range);
                let (_, targets, filter) = match &mut loaded {
                    Some(loaded) => loaded,
                    None => {
                        let block =
                            self.targets.unwrap_or(self.queries).read_block(target_range)?;
                        loaded.insert((target_range, Targets::new(block, self.join)?, None))
                    }
                };
                let pair = BlockPair {
                    engine: self,
                    queries: queries.as_ref().unwrap_or(&targets.block),
                    targets,
                    is_final: self.selection.k().is_none()
                        || Some(target_range) == target_ranges.last(),
                };
                let filter = match filter {
                    Some(filter) => filter,
                    None => filter.insert(pair.build_filter(&mut scratches[0])?),
                };
                hits.resize(pair.queries.len(), Vec::new());
                pair.run(filter, &mut scratches, &mut hits, |matches, row_count| {
                    let fraction = row_count as u64 * query_range.len() as u64;
                    (self.join.progress.0)(completed + fraction / pair.queries.len() as u64, total);
                    visit(matches)
                })?;
                completed += query_range.len() as u64;
            }
        }
        Ok(())
    }

    /// The ranges of the query blocks and of the target blocks.
    #[allow(clippy::type_complexity, reason = "a pair of vectors")]
    fn partition(&self) -> Result<(Vec<Range<u32>>, Vec<Range<u32>>)> {
        let BlockLimits { max_cells, .. } = BlockLimits::from_memory(self.join.memory);
        let max_rows =
            if self.selection == Selection::All { MAX_UNBOUNDED_ROWS } else { usize::MAX };
        let source = self.targets.unwrap_or(self.queries);
        let target_ranges = source.partition(BlockLimits { max_cells, max_rows })?;
        let max_rows = match self.selection.k() {
            // A query's best hits stay in memory until the last block of targets.
            Some(k) if target_ranges.len() > 1 => {
                max_cells / k.min(target_ranges[target_ranges.len() - 1].end as usize)
            }
            _ if self.targets.is_none() => return Ok((target_ranges.clone(), target_ranges)),
            _ if target_ranges.len() == 1 => STREAMED_QUERY_ROWS,
            _ => max_rows,
        };
        Ok((self.queries.partition(BlockLimits { max_cells, max_rows })?, target_ranges))
    }

    /// Whether a pair is found only from its earlier member.
    fn is_triangular(&self) -> bool {
        self.targets.is_none() && self.selection == Selection::All
    }

    /// The lowest score that counts as reaching `min_score`.
    fn get_threshold(&self) -> f32 {
        self.join.min_score * (1.0 - ROUNDING_ERROR)
    }

    /// Under a threshold, raises a score that only rounding leaves below it or below a cosine of 1.
    fn clamp_score(&self, score: f32) -> f32 {
        let (min_score, max_score) = (self.join.min_score, self.scorer.max_score);
        let has_threshold = min_score > 0.0 || self.selection.k().is_none();
        if has_threshold && score >= max_score * (1.0 - ROUNDING_ERROR) {
            max_score
        } else {
            score.max(min_score)
        }
    }
}
