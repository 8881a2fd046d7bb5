//! The three interchangeable parts of a TF-IDF weight.

/// How a term's count `c`, in a text of `L` terms, becomes its term frequency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tf {
    /// `c`
    Raw,
    /// 1
    Binary,
    /// `1 + ln c`
    Ln,
    /// `1 + log₁₀ c`
    Log10,
    /// `c / L`
    Relative,
}

impl Tf {
    /// The term frequency; zero for a count of zero.
    #[inline]
    pub fn of(self, count: f64, length: f64) -> f64 {
        match self {
            _ if count == 0.0 => 0.0,
            Self::Raw => count,
            Self::Binary => 1.0,
            Self::Ln => 1.0 + count.ln(),
            Self::Log10 => 1.0 + count.log10(),
            Self::Relative => count / length,
        }
    }
}

/// How a term's rarity is weighted, when `df` of `N` documents contain it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idf {
    /// 1
    None,
    /// `ln(N / df)`
    Ln,
    /// `log₁₀(N / df)`
    Log10,
    /// `ln((1 + N) / (1 + df)) + 1`
    Smooth,
    /// `ln(N / df) + 1`
    Unsmoothed,
    /// `ln(N / (1 + df))`, which is negative for a term in every document
    Offset,
}

impl Idf {
    /// The inverse document frequency.
    #[inline]
    pub fn of(self, document_count: u64, df: u64) -> f64 {
        let (n, df) = (document_count as f64, df as f64);
        match self {
            Self::None => 1.0,
            Self::Ln => (n / df).ln(),
            Self::Log10 => (n / df).log10(),
            Self::Smooth => ((1.0 + n) / (1.0 + df)).ln() + 1.0,
            Self::Unsmoothed => (n / df).ln() + 1.0,
            Self::Offset => (n / (1.0 + df)).ln(),
        }
    }
}

/// What a vector of weights is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    /// Its Euclidean length.
    L2,
    /// The sum of its magnitudes.
    L1,
    /// Nothing.
    None,
}

impl Norm {
    /// What one weight adds to the sum that [`Norm::from_component_sum`] turns into a norm.
    /// The component of a product is the product of the components.
    #[inline]
    pub fn component(self, weight: f64) -> f64 {
        match self {
            Self::L2 => weight * weight,
            Self::L1 => weight.abs(),
            Self::None => 0.0,
        }
    }

    /// The norm of a vector whose weights' components sum to `component_sum`.
    #[inline]
    pub fn from_component_sum(self, component_sum: f64) -> f64 {
        match self {
            Self::L2 => component_sum.sqrt(),
            Self::L1 => component_sum,
            Self::None => 1.0,
        }
    }

    /// Divides `weights` by their norm. A zero vector stays zero.
    #[inline]
    pub fn normalize(self, weights: &mut [f64]) {
        let norm =
            self.from_component_sum(weights.iter().map(|&weight| self.component(weight)).sum());
        if norm > 0.0 {
            weights.iter_mut().for_each(|weight| *weight /= norm);
        }
    }
}

/// A way to turn a text into a vector: `tf × idf / norm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    /// The term frequency.
    pub tf: Tf,
    /// The inverse document frequency.
    pub idf: Idf,
    /// The normalisation.
    pub norm: Norm,
}

impl Scheme {
    /// The norm that pivoted normalisation interpolates: the L2 norm of `1 + ln c`.
    pub const PIVOT: Self = Self { tf: Tf::Ln, idf: Idf::None, norm: Norm::L2 };
}
