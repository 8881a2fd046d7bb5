//! The part of a score that is computed once per posting.

use crate::Tf;

/// Counts below this have their term frequency in a table.
const TABLE_LEN: usize = 512;

/// Combines a posting's count with its document's [factor](crate::Weighting::factor).
///
/// A score is `finish(Σ weight × partial_score(count, factor), factor)`. For TF-IDF the factor is common to
/// all terms, so only `finish` applies it.
#[derive(Clone, Debug)]
pub struct ImpactFunction {
    /// `None` is BM25's saturation.
    tf: Option<Tf>,
    table: [f32; TABLE_LEN],
}

impl ImpactFunction {
    pub(crate) fn new(tf: Option<Tf>) -> Self {
        Self { tf, table: std::array::from_fn(|count| Self::compute_tf(tf, count as u32)) }
    }

    /// A relative frequency's division by the length is in the factor.
    #[cold]
    fn compute_tf(tf: Option<Tf>, count: u32) -> f32 {
        tf.unwrap_or(Tf::Raw).of(count.into(), 1.0) as f32
    }

    /// Whether the impact is BM25's `count / (count + factor)`, and not `tf(count) × factor`.
    #[inline(always)]
    pub fn saturates(&self) -> bool {
        self.tf.is_none()
    }

    /// The term frequency of a count, before any factor.
    #[inline(always)]
    pub fn tf(&self, count: u32) -> f32 {
        self.table.get(count as usize).copied().unwrap_or_else(|| Self::compute_tf(self.tf, count))
    }

    /// What a posting adds to a sum, per unit of weight; zero for a count of zero.
    #[inline(always)]
    pub fn compute_partial_score(&self, count: u32, factor: impl FnOnce() -> f32) -> f32 {
        if self.saturates() { saturate(count, factor()) } else { self.tf(count) }
    }

    /// Adds `weight` times the partial score of each of `counts` to `sums`.
    #[inline(always)]
    pub fn add_partial_scores(
        &self,
        weight: f64,
        counts: &[u32],
        factors: &[f32],
        sums: &mut [f64],
    ) {
        let postings = sums.iter_mut().zip(counts.iter().zip(factors));
        // Each loop is specialized for one formula, so that it has no branch.
        let has_small_counts = counts.iter().fold(0, |all, count| all | count) < TABLE_LEN as u32;
        match (has_small_counts, self.saturates()) {
            (true, true) => postings.for_each(|(sum, (&count, &factor))| {
                *sum += weight * f64::from(saturate(count % TABLE_LEN as u32, factor));
            }),
            (true, false) => postings.for_each(|(sum, (&count, _))| {
                *sum += weight * f64::from(self.table[count as usize % TABLE_LEN]);
            }),
            (false, _) => postings.for_each(|(sum, (&count, &factor))| {
                *sum += weight * f64::from(self.compute_partial_score(count, || factor));
            }),
        }
    }

    /// The term frequencies of several counts.
    #[inline(always)]
    pub fn lookup_tfs<const N: usize>(&self, counts: [u32; N]) -> [f32; N] {
        let mut tfs = [0.0; N];
        if counts.iter().fold(0, |all, count| all | count) < TABLE_LEN as u32 {
            tfs.iter_mut()
                .zip(counts)
                .for_each(|(tf, count)| *tf = self.table[count as usize % TABLE_LEN]);
        } else {
            tfs = self.compute_tfs(counts);
        }
        tfs
    }

    #[cold]
    fn compute_tfs<const N: usize>(&self, counts: [u32; N]) -> [f32; N] {
        counts.map(|count| self.tf(count))
    }

    /// Turns a document's sum into its score.
    #[inline(always)]
    pub fn finish(&self, sum: f64, factor: f32) -> f32 {
        (if self.saturates() { sum } else { sum * f64::from(factor) }) as f32
    }

    /// The score of one posting at unit weight.
    #[inline(always)]
    pub fn impact(&self, count: u32, factor: f32) -> f32 {
        let partial_score = self.compute_partial_score(count, || factor);
        if self.saturates() { partial_score } else { partial_score * factor }
    }

    /// The factor under which every impact is zero, so that its document is never a hit.
    pub fn deleted_doc_factor(&self) -> f32 {
        if self.saturates() { f32::INFINITY } else { 0.0 }
    }
}

#[inline(always)]
fn saturate(count: u32, factor: f32) -> f32 {
    count as f32 / (count as f32 + factor)
}
