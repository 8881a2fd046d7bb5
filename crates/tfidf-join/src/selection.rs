//! Which of a query's hits a join reports.

/// A hit is a target that reaches the join's `min_score`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// The `k` best, best first.
    Nearest(usize),
    /// All, in order. Within one source, only the rows after the query.
    All,
    /// All if there are fewer than this many, and otherwise any this many or more. Within one
    /// source, a row may instead report only a copy of itself, whose hits are then its own.
    Any(usize),
}

impl Selection {
    pub fn from_k(k: Option<usize>) -> Self {
        k.map_or(Self::All, Self::Nearest)
    }

    pub fn k(self) -> Option<usize> {
        if let Self::Nearest(k) = self { Some(k) } else { None }
    }

    /// The most hits that a query needs from one block of targets.
    pub fn max_hit_count(self) -> usize {
        match self {
            Self::Nearest(count) | Self::Any(count) => count,
            Self::All => usize::MAX,
        }
    }
}
