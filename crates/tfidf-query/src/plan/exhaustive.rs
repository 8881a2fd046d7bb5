//! The reference plan: it sums every posting.
//!
//! Postings go into a window of accumulators, a term at a time. The next window starts at the next
//! posting, so the cost follows the length of the postings and not the size of the segment.

use tfidf_core::{Result, iter_set_bits};

use super::SegmentScorer;
use crate::collector::Collector;

const WINDOW_SIZE: usize = 4096;

pub fn run(scorer: &SegmentScorer<'_>, collector: &mut dyn Collector) -> Result<()> {
    let mut cursors: Vec<_> = scorer.terms.iter().map(|(_, postings)| postings.cursor()).collect();
    let (mut sums, mut match_counts) = ([0.0; WINDOW_SIZE], [0usize; WINDOW_SIZE]);
    let (mut docs, mut scores) = (Vec::new(), Vec::new());
    let mut start = 0;
    while start < scorer.document_count {
        scorer.cancellation.check()?;
        let end = start + WINDOW_SIZE as u32;
        let mut matched = [0u64; WINDOW_SIZE / 64];
        for (cursor, &(weight, _)) in cursors.iter_mut().zip(&scorer.terms) {
            cursor.read(start..end, |docs, counts| {
                for (&doc, &count) in docs.iter().zip(counts) {
                    let slot = doc as usize % WINDOW_SIZE;
                    let partial_score = scorer
                        .impact_function
                        .compute_partial_score(count, || scorer.factors[doc as usize]);
                    sums[slot] += weight * f64::from(partial_score);
                    match_counts[slot] += 1;
                    matched[slot / 64] |= 1 << (slot % 64);
                }
            })?;
        }
        for (index, word) in matched.into_iter().enumerate() {
            for slot in iter_set_bits(word).map(|bit| index * 64 + bit) {
                let (doc, sum) = (start + slot as u32, std::mem::take(&mut sums[slot]));
                let has_all_terms = std::mem::take(&mut match_counts[slot]) == scorer.terms.len();
                if (has_all_terms || !scorer.is_conjunction) && scorer.passes_filter(doc) {
                    docs.push(doc);
                    scores.push(scorer.impact_function.finish(sum, scorer.factors[doc as usize]));
                }
            }
        }
        scorer.collect(&docs, &scores, collector)?;
        docs.clear();
        scores.clear();
        let next_doc = cursors.iter().map(|cursor| cursor.peek_next_doc(end)).min();
        start = next_doc.map_or(scorer.document_count, |doc| doc - doc % WINDOW_SIZE as u32);
    }
    Ok(())
}
