//! Computes a term's [bounds](tfidf_format::bounds) from its postings.

use tfidf_core::Result;
use tfidf_format::{
    block::BLOCK,
    bounds::{self, RANGE, RANKS},
};
use tfidf_weight::ImpactFunction;

use crate::TermPostings;

const MAX_RANK: usize = RANKS[RANKS.len() - 1];

/// Reusable buffers for computing bounds. Impacts are never negative, so they are kept as bits,
/// which order as the numbers do.
#[derive(Default)]
pub struct BlockMaxBuilder {
    top_impacts: Vec<u32>,
    maxima: Vec<u32>,
}

impl BlockMaxBuilder {
    /// Appends the encoded bounds of `postings` to `out`. Deleted documents do not count.
    pub fn compute_bounds(
        &mut self,
        postings: &TermPostings<'_>,
        impact_function: &ImpactFunction,
        factors: &[f32],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Self { top_impacts, maxima } = self;
        let (shift, cell_count) =
            bounds::compute_cell_layout(postings.df(), postings.lexicon.document_count());
        top_impacts.clear();
        maxima.clear();
        maxima.resize(cell_count, 0);
        let (mut min_impact, mut impacts) = (0, [0; BLOCK]);
        postings.read(|docs, counts| {
            let impacts = &mut impacts[..docs.len()];
            for ((impact, &doc), &count) in impacts.iter_mut().zip(docs).zip(counts) {
                *impact = impact_function.impact(count, factors[doc as usize]).to_bits();
            }
            raise_maxima(maxima, shift + RANGE.ilog2(), docs, impacts);
            top_impacts.extend(impacts.iter().filter(|&&impact| impact > min_impact));
            if top_impacts.len() >= 3 * MAX_RANK {
                min_impact = retain_largest(top_impacts, MAX_RANK);
            }
        })?;

        let mut ranked = [0.0; RANKS.len()];
        let ranked = &mut ranked[..RANKS.partition_point(|&rank| rank <= top_impacts.len())];
        for index in (0..ranked.len()).rev() {
            ranked[index] = f32::from_bits(retain_largest(top_impacts, RANKS[index]));
        }
        bounds::write(ranked, bytemuck::cast_slice(maxima), out);
        Ok(())
    }
}

/// Keeps the running maximum in a register, so that no step waits for the store before it.
#[inline]
fn raise_maxima(maxima: &mut [u32], shift: u32, docs: &[u32], impacts: &[u32]) {
    let Some(first) = docs.first() else { return };
    let mut cell = first >> shift;
    let mut maximum = maxima[cell as usize];
    for (&doc, &impact) in docs.iter().zip(impacts) {
        let is_same_cell = std::mem::replace(&mut cell, doc >> shift) == doc >> shift;
        maximum = impact.max(std::hint::select_unpredictable(is_same_cell, maximum, 0));
        maxima[cell as usize] = maximum;
    }
}

/// Keeps the `count` largest values, and returns the smallest of those.
fn retain_largest(values: &mut Vec<u32>, count: usize) -> u32 {
    let smallest = *values.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1;
    values.truncate(count);
    smallest
}
