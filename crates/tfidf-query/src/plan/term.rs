//! The terms of a query in one segment, with scores quantized to 15 bits.
//!
//! Pruning works in integers. The scale is such that the sum of all the terms' maximum scores fits
//! an `i16`, so no sum of upper bounds overflows, and subtracting a bound from a sum is exact.

use tfidf_format::{bounds::Bounds, column::Column};

use super::block_max::BlockMaxScores;

/// The most terms that pruning takes. Each loses two units of the scale to rounding.
pub const MAX_TERMS: usize = 4096;

/// One term in one segment, before quantization.
#[derive(Clone, Copy)]
pub struct TermSummary<'a> {
    pub weight: f64,
    /// Its postings per document of the segment.
    pub density: f32,
    pub column: Option<Column<'a>>,
    pub bounds: Bounds<'a>,
}

/// What pruning knows about one term.
#[derive(Clone, Copy)]
pub struct TermScorer<'a> {
    /// The term's index in the query, and so that of its cursor.
    pub index: usize,
    /// Converts an impact to quantized units. It is positive and finite.
    pub weight: f32,
    /// Its postings per document of the segment.
    pub density: f32,
    pub column: Option<Column<'a>>,
    pub block_max: BlockMaxScores<'a>,
}

/// The terms of a query, and the scale of their scores.
pub struct QuantizedTerms<'a> {
    /// The terms stored as lists and then those stored as columns, each heaviest first.
    pub terms: Vec<TermScorer<'a>>,
    pub list_count: usize,
    /// Quantized units per unit of score.
    scale: f64,
}

impl<'a> QuantizedTerms<'a> {
    /// Takes at most [`MAX_TERMS`] terms, in the query's order.
    pub fn new(terms: impl ExactSizeIterator<Item = TermSummary<'a>> + Clone) -> Self {
        let max_scores =
            terms.clone().map(|term| term.weight * f64::from(term.bounds.max_impact()));
        let scale =
            (i16::MAX as usize - 2 * terms.len()) as f64 / max_scores.sum::<f64>().max(1e-100);
        let quantize = |(index, TermSummary { weight, density, column, bounds })| TermScorer {
            index,
            // The limits keep its products with impacts from underflowing to zero or being NaN.
            weight: (weight * scale).clamp(1e-10, 1e25) as f32,
            density,
            column,
            block_max: BlockMaxScores::new(weight * scale, bounds),
        };
        let mut terms: Vec<_> = terms.enumerate().map(quantize).collect();
        terms.sort_by_key(|term| term.column.is_some());
        let list_count = terms.partition_point(|term| term.column.is_none());
        Self { terms, list_count, scale }
    }

    /// Converts a quantized bound back to a score.
    #[inline]
    pub fn dequantize(&self, bound: i32) -> f32 {
        (f64::from(bound) * self.scale.recip()) as f32
    }

    /// Quantizes a collector's threshold, rounding down. The smallest threshold admits every score,
    /// subnormal ones included.
    pub fn quantize_threshold(&self, threshold: f32) -> i16 {
        ((f64::from(threshold - f32::MIN_POSITIVE) * self.scale) as i16).max(1)
    }
}
