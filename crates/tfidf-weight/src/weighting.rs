//! Whole weightings: how queries and documents are weighted.

use crate::{Idf, ImpactFunction, Norm, Scheme, Tf};

/// A scoring formula with its parameters.
///
/// ```
/// use tfidf_weight::Weighting;
///
/// let gensim: Weighting = "tfidf:tf=raw,idf=ln".parse()?;
/// assert!(gensim.is_cosine());
/// assert_eq!("bm25:k1=1.2".parse::<Weighting>()?, Weighting::BM25);
/// # Ok::<(), tfidf_weight::ParseWeightingError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weighting(pub(crate) Formula);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Formula {
    Vector(Scheme),
    Pivoted { slope: f64 },
    Bm25 { k1: f64, b: f64 },
}

/// Sums over the live documents of a corpus. They are integers, so that they come out the same
/// however the corpus is split into segments and shards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CollectionStatistics {
    /// `N`.
    pub document_count: u64,
    /// The sum of the documents' lengths.
    pub total_length: u64,
    /// The sum of the documents' [`CollectionStatistics::pivot_units`].
    pub pivot_sum: u128,
}

impl CollectionStatistics {
    const PIVOT_UNIT: f64 = (1u64 << 32) as f64;

    /// The fixed-point norm of a document with this sum of components under [`Scheme::PIVOT`].
    pub fn pivot_units(component_sum: f64) -> u128 {
        ((Scheme::PIVOT.norm.from_component_sum(component_sum) * Self::PIVOT_UNIT) as u64).into()
    }

    /// `sum / N`, or 1 for statistics that have no text to take a mean of.
    fn mean(&self, sum: f64) -> f64 {
        if sum > 0.0 { sum / self.document_count.max(1) as f64 } else { 1.0 }
    }
}

impl Weighting {
    /// The default: scikit-learn's formula with `sublinear_tf=True`.
    pub const TFIDF: Self = Self::vector(Tf::Ln, Idf::Smooth, Norm::L2);
    /// scikit-learn's default.
    pub const SKLEARN: Self = Self::vector(Tf::Raw, Idf::Smooth, Norm::L2);
    /// The textbook's: `(1 + log₁₀ c) · log₁₀(N / df)`, as a cosine.
    pub const CLASSIC: Self = Self::vector(Tf::Log10, Idf::Log10, Norm::L2);
    /// `c / L · ln(N / (1 + df))`, not normalised.
    pub const RELATIVE: Self = Self::vector(Tf::Relative, Idf::Offset, Norm::None);
    /// Pivoted normalisation (Singhal, Buckley and Mitra 1996) with a slope of 0.6.
    pub const PIVOTED: Self = Self(Formula::Pivoted { slope: 0.6 });
    /// BM25 with `k1 = 1.2`, `b = 0.75` and exact lengths.
    pub const BM25: Self = Self(Formula::Bm25 { k1: 1.2, b: 0.75 });

    /// Weights queries and documents alike, as `tf × idf / norm`.
    pub const fn vector(tf: Tf, idf: Idf, norm: Norm) -> Self {
        Self(Formula::Vector(Scheme { tf, idf, norm }))
    }

    /// The parts of a weighting that treats queries and documents alike.
    pub fn scheme(&self) -> Option<Scheme> {
        match self.0 {
            Formula::Vector(scheme) => Some(scheme),
            _ => None,
        }
    }

    /// Whether the score of a text query is a cosine.
    pub fn is_cosine(&self) -> bool {
        self.scheme().is_some_and(|scheme| scheme.norm == Norm::L2)
    }

    /// The idf of a term in a query. `N` is at least `df`, even under adopted statistics.
    pub fn idf(&self, document_count: u64, df: u64) -> f64 {
        let document_count = document_count.max(df);
        match self.0 {
            Formula::Vector(scheme) => scheme.idf.of(document_count, df),
            Formula::Pivoted { .. } => Idf::Ln.of(document_count, df),
            Formula::Bm25 { .. } => {
                (((document_count - df) as f64 + 0.5) / (df as f64 + 0.5)).ln_1p()
            }
        }
    }

    /// The idf of a term in a document: 1 where only the query carries it.
    pub fn document_idf(&self, document_count: u64, df: u64) -> f64 {
        self.scheme().map_or(1.0, |_| self.idf(document_count, df))
    }

    /// The weights of a query of `length` terms, given the `(count, df)` of those that occur.
    pub fn query_weights(
        &self,
        terms: impl Iterator<Item = (f64, u64)>,
        length: f64,
        document_count: u64,
    ) -> Vec<f64> {
        let tf = self.tf().unwrap_or(Tf::Raw);
        let mut weights: Vec<f64> =
            terms.map(|(count, df)| tf.of(count, length) * self.idf(document_count, df)).collect();
        self.query_norm().normalize(&mut weights);
        weights
    }

    /// The norm by which [`Weighting::query_weights`] divides.
    pub fn query_norm(&self) -> Norm {
        match self.0 {
            Formula::Vector(scheme) => scheme.norm,
            Formula::Pivoted { .. } => Norm::L2,
            Formula::Bm25 { .. } => Norm::None,
        }
    }

    /// The scheme whose norm components, taken at a length of 1, [`Weighting::factor`] needs summed over a
    /// document. `None` if the document's length is enough.
    pub fn norm_scheme(&self) -> Option<Scheme> {
        match self.0 {
            Formula::Vector(scheme) => (scheme.norm != Norm::None).then_some(scheme),
            Formula::Pivoted { .. } => Some(Scheme::PIVOT),
            Formula::Bm25 { .. } => None,
        }
    }

    /// Whether [`Weighting::factor`] reads [`CollectionStatistics::pivot_sum`].
    pub fn is_pivoted(&self) -> bool {
        matches!(self.0, Formula::Pivoted { .. })
    }

    /// All that scoring needs to know of a document: the inverse of its norm, or BM25's
    /// length-adjusted `k1`.
    #[inline]
    pub fn factor(
        &self,
        component_sum: f64,
        length: u64,
        statistics: &CollectionStatistics,
    ) -> f32 {
        let inverse = |norm: f64| if norm > 0.0 { (1.0 / norm) as f32 } else { 0.0 };
        match self.0 {
            // Under any norm, the length divides the weights and their norm alike.
            Formula::Vector(Scheme { tf: Tf::Relative, norm: Norm::None, .. }) => {
                inverse(length as f64)
            }
            Formula::Vector(scheme) => inverse(scheme.norm.from_component_sum(component_sum)),
            Formula::Pivoted { slope } => {
                let pivot =
                    statistics.mean(statistics.pivot_sum as f64 / CollectionStatistics::PIVOT_UNIT);
                inverse(
                    (1.0 - slope) * pivot
                        + slope * Scheme::PIVOT.norm.from_component_sum(component_sum),
                )
            }
            Formula::Bm25 { k1, b } => {
                let relative_length =
                    length as f64 / statistics.mean(statistics.total_length as f64);
                // Above zero, so that a count of zero never makes 0 / 0.
                ((k1 * (1.0 - b + b * relative_length)) as f32).max(f32::MIN_POSITIVE)
            }
        }
    }

    /// How counts and factors combine.
    pub fn impact_function(&self) -> ImpactFunction {
        ImpactFunction::new(self.tf())
    }

    fn tf(&self) -> Option<Tf> {
        match self.0 {
            Formula::Vector(scheme) => Some(scheme.tf),
            Formula::Pivoted { .. } => Some(Tf::Ln),
            Formula::Bm25 { .. } => None,
        }
    }

    /// A posting's impact as a textbook writes it: `(tf, norm)`, whose quotient is the impact.
    pub fn tf_and_norm(&self, count: u32, length: u64, factor: f32) -> (f64, f64) {
        let (count, factor) = (f64::from(count), f64::from(factor));
        let Some(tf) = self.tf() else { return (count, count + factor) };
        let frequency = tf.of(count, length as f64);
        (frequency, if factor > 0.0 { frequency / (tf.of(count, 1.0) * factor) } else { 0.0 })
    }
}

impl Default for Weighting {
    fn default() -> Self {
        Self::TFIDF
    }
}
