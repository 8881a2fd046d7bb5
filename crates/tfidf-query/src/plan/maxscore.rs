//! The pruning plan: block-max MaxScore (Turtle and Flood 1995; Ding and Suel 2011), by windows.
//!
//! A window goes through four steps. The first three compute only quantized upper bounds, so they
//! may take the terms in any order and never read an exact factor.
//!
//! 1. [Partition](super::partition) the terms, and sum the non-essential ones' bounds by range.
//! 2. [Accumulate](super::accumulators) the essential terms, and keep the documents that reach the
//!    threshold with those bounds.
//! 3. Add the non-essential terms, dropping documents after each: by a [sweep](super::sweep) while
//!    many remain, and then by lookups of the [candidates](super::candidates).
//! 4. Score the remaining candidates [exactly](super::exact), or [defer](super::shortlist) that.
//!
//! Invariant: a document is dropped only if an upper bound on its score is below the threshold.

use std::{cell::Cell, ops::Range};

use fearless_simd::{Level, dispatch};
use tfidf_core::Result;
use tfidf_format::{
    block::{BLOCK, Block},
    bounds::{Bounds, GROUP},
};
use tfidf_read::{Cursor, FactorCodes};

use super::{
    SegmentScorer,
    accumulators::Accumulators,
    candidates::Candidates,
    exact::ExactScorer,
    impact_bound::ImpactUpperBound,
    known_counts::KnownCounts,
    partition::Partition,
    postings::read_eligible,
    range_set::WINDOW_SIZE,
    schedule,
    sweep::{ColumnScorer, Sweep},
    term::{QuantizedTerms, TermSummary},
    window::Window,
};
use crate::collector::Collector;

/// What the collector receives with each competitive document.
#[derive(Clone, Copy)]
pub enum Output {
    Scores,
    UpperBounds,
}

struct Buffers {
    partition: Partition,
    /// The postings that pass the filter.
    eligible_postings: Block,
    /// The quantized scores of one block of postings.
    block_scores: [i32; BLOCK],
    accumulators: Accumulators,
    sweep: Sweep,
    candidates: Candidates,
    known_counts: KnownCounts,
    exact: ExactScorer,
    upper_bounds: Vec<f32>,
}

thread_local! {
    /// Reused so that a query need not allocate and zero them. They carry no data between queries.
    static BUFFERS: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
}

impl Buffers {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            partition: Partition::new(),
            eligible_postings: Block::default(),
            block_scores: [0; BLOCK],
            accumulators: Accumulators::new(),
            sweep: Sweep::new(),
            candidates: Candidates::new(),
            known_counts: KnownCounts::new(),
            exact: ExactScorer::default(),
            upper_bounds: Vec::new(),
        })
    }
}

/// Scores a segment, given the `bounds` of each of the scorer's terms.
pub fn run(
    scorer: &SegmentScorer<'_>,
    bounds: &[Bounds<'_>],
    factor_codes: &FactorCodes,
    output: Output,
    collector: &mut dyn Collector,
) -> Result<()> {
    // After an error the buffers are dropped, as the accumulators may not be zero.
    let mut buffers = BUFFERS.take().unwrap_or_else(Buffers::new);
    let terms = scorer.terms.iter().zip(bounds).map(|(&(weight, postings), &bounds)| TermSummary {
        weight,
        density: postings.df() as f32 / scorer.document_count as f32,
        column: postings.column(),
        bounds,
    });
    MaxScore {
        scorer,
        output,
        keeps_accumulated: collector.primable_rank().is_some_and(|k| k >= KnownCounts::MIN_HITS),
        level: Level::new(),
        query: QuantizedTerms::new(terms),
        cursors: scorer.terms.iter().map(|(_, postings)| postings.cursor()).collect(),
        impact_bound: ImpactUpperBound::new(scorer.impact_function, factor_codes),
        buffers: &mut buffers,
    }
    .score_segment(collector)?;
    BUFFERS.set(Some(buffers));
    Ok(())
}

struct MaxScore<'a> {
    scorer: &'a SegmentScorer<'a>,
    output: Output,
    /// Whether the counts of all accumulated postings are kept, and not only those of candidates.
    keeps_accumulated: bool,
    level: Level,
    query: QuantizedTerms<'a>,
    /// A cursor for each of the scorer's terms.
    cursors: Vec<Cursor<'a>>,
    impact_bound: ImpactUpperBound<'a>,
    buffers: &'a mut Buffers,
}

impl MaxScore<'_> {
    fn score_segment(&mut self, collector: &mut dyn Collector) -> Result<()> {
        let SegmentScorer { document_count, filter, is_conjunction, .. } = *self.scorer;
        let mut size = WINDOW_SIZE as u32;
        if collector.is_empty() {
            let (k, density) =
                (collector.primable_rank().unwrap_or(1), self.query.terms[0].density);
            size = schedule::choose_first_window_size(k, density, document_count);
        }
        for mut start in schedule::order_windows(&self.query.terms, document_count) {
            let limit = document_count.min(start + WINDOW_SIZE as u32);
            while start < limit {
                let next_docs = self.cursors.iter().map(|cursor| cursor.peek_next_doc(start));
                let next_doc = if is_conjunction { next_docs.max() } else { next_docs.min() };
                let Some(next_doc) = next_doc.filter(|&doc| doc < limit) else { break };
                self.scorer.cancellation.check()?;
                start = next_doc - next_doc % GROUP as u32;
                let docs = start..limit.min(start + size);
                (start, size) = (docs.end, (size * 2).min(WINDOW_SIZE as u32));
                let threshold = self.query.quantize_threshold(collector.threshold());
                let window =
                    dispatch!(self.level, simd => Window::new(simd, docs, filter, threshold));
                if window.selectivity > 0.0 {
                    self.score_window(&window, collector)?;
                }
            }
        }
        Ok(())
    }

    fn score_window(&mut self, window: &Window<'_>, collector: &mut dyn Collector) -> Result<()> {
        let Buffers { partition, candidates, known_counts, .. } = self.buffers;
        let is_conjunction = self.scorer.is_conjunction;
        dispatch!(self.level, simd => partition.choose(simd, &self.query, is_conjunction, window));
        candidates.clear();
        let keeps_counts = matches!(self.output, Output::Scores);
        known_counts.reset(if keeps_counts { self.cursors.len() } else { 0 });
        let has_competitive_ranges = partition.sums().max_sum >= window.threshold;
        let swept_count = match partition.essential_count {
            0 if !has_competitive_ranges => return Ok(()),
            // Every hit is in one list, which needs no accumulators.
            1 if is_conjunction || !has_competitive_ranges => {
                self.screen_last_essential(window)?;
                0
            }
            count => {
                let last = count.saturating_sub(1);
                self.accumulate(window, 0..last)?;
                if has_competitive_ranges || self.buffers.accumulators.is_dense() {
                    self.accumulate(window, last..count)?;
                    self.sweep_accumulators(window)?
                } else {
                    // The last term is usually the longest, and screening it costs less.
                    self.screen_last_essential(window)?;
                    let Buffers { partition, accumulators, candidates, .. } = self.buffers;
                    accumulators.drain_competitive(window, partition.sums(), candidates);
                    0
                }
            }
        };
        self.narrow_candidates(window, swept_count)?;

        let Buffers { candidates, known_counts, exact, upper_bounds, .. } = self.buffers;
        if candidates.docs().is_empty() {
            return Ok(());
        }
        let scores = match self.output {
            Output::Scores => known_counts.with_candidates(candidates.docs(), |known_counts| {
                exact.score(self.scorer, candidates.docs(), |term, counts| {
                    match known_counts.get(term) {
                        Some(known) => {
                            counts.copy_from_slice(known);
                            Ok(())
                        }
                        None => self.cursors[term].lookup_frequencies(candidates.docs(), counts),
                    }
                })
            })?,
            Output::UpperBounds => {
                upper_bounds.clear();
                upper_bounds
                    .extend(candidates.bounds().iter().map(|&bound| self.query.dequantize(bound)));
                upper_bounds
            }
        };
        self.scorer.collect(candidates.docs(), scores, collector)
    }

    /// Makes candidates of the competitive postings of the last essential term.
    fn screen_last_essential(&mut self, window: &Window<'_>) -> Result<()> {
        let Buffers {
            partition, eligible_postings, accumulators, candidates, known_counts, ..
        } = self.buffers;
        let (term, bounds) = (self.query.terms[partition.essential_count - 1], partition.sums());
        let (scorer, threshold) = ((self.impact_bound, term), window.threshold);
        read_eligible(
            &mut self.cursors[term.index],
            window,
            eligible_postings,
            |block, indexes| {
                let get_bound = |doc| bounds.get_for_doc(doc);
                dispatch!(self.level, simd => if partition.essential_count == 1 {
                    candidates.extend_from_block(simd, (block, indexes), scorer, get_bound, threshold);
                } else {
                    let get_bound = |doc| get_bound(doc).wrapping_add(accumulators.get(doc));
                    candidates.extend_from_block(simd, (block, indexes), scorer, get_bound, threshold);
                });
            },
        )?;
        known_counts.extend(term.index, candidates.docs(), candidates.counts());
        Ok(())
    }

    /// Adds the essential terms with these indexes to the accumulators.
    fn accumulate(&mut self, window: &Window<'_>, terms: Range<usize>) -> Result<()> {
        let Buffers { eligible_postings, block_scores, accumulators, known_counts, .. } =
            self.buffers;
        for &term in &self.query.terms[terms] {
            read_eligible(
                &mut self.cursors[term.index],
                window,
                eligible_postings,
                |block, indexes| {
                    self.impact_bound.bound_block(
                        self.level,
                        term,
                        block,
                        indexes.clone(),
                        block_scores,
                    );
                    let docs = &block.docs[indexes.clone()];
                    if self.keeps_accumulated {
                        known_counts.extend(term.index, docs, &block.counts[indexes.clone()]);
                    }
                    accumulators.add(window, docs, &block_scores[indexes]);
                },
            )?;
        }
        Ok(())
    }

    /// Makes candidates of the competitive accumulators. Returns how many columns it added to them.
    fn sweep_accumulators(&mut self, window: &Window<'_>) -> Result<usize> {
        let Buffers { partition, accumulators, sweep, candidates, .. } = self.buffers;
        dispatch!(self.level, simd => sweep.start(simd, window, accumulators, partition.sums()));
        let mut swept_count = 0;
        for &term in &self.query.terms[self.query.list_count..] {
            let Some(column) = term.column.filter(|_| sweep.is_dense()) else { break };
            let scorer = ColumnScorer {
                term,
                column,
                impact_bound: self.impact_bound,
                is_required: self.scorer.is_conjunction,
                threshold: window.threshold,
            };
            sweep.add_column(&scorer, accumulators);
            sweep.resolve_escapes(&scorer, &mut self.cursors[term.index], accumulators)?;
            swept_count += 1;
        }
        dispatch!(self.level, _simd => sweep.finish(accumulators, candidates));
        Ok(swept_count)
    }

    /// Looks up the non-essential terms, except the first `swept_count` columns.
    fn narrow_candidates(&mut self, window: &Window<'_>, swept_count: usize) -> Result<()> {
        let lists = self.buffers.partition.essential_count..self.query.list_count;
        let columns = self.query.list_count + swept_count..self.query.terms.len();
        for index in lists.chain(columns) {
            let Buffers { candidates, known_counts, .. } = self.buffers;
            if candidates.docs().is_empty() {
                break;
            }
            let term = self.query.terms[index];
            candidates.lookup(&mut self.cursors[term.index])?;
            dispatch!(self.level, simd => {
                if self.scorer.is_conjunction {
                    candidates.retain_present(simd);
                }
                candidates.refine(simd, self.impact_bound, term, window.threshold);
            });
            known_counts.extend(term.index, candidates.docs(), candidates.counts());
        }
        Ok(())
    }
}
