//! Rank fusion: combines rankings whose scores are not comparable.

use std::hash::Hash;
use std::str::FromStr;

use indexmap::IndexMap;

use crate::Error;

/// The contribution of a hit to its document's fused score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fusion {
    /// `1 / (k + rank)`, with ranks from 1 (Cormack, Clarke and Büttcher 2009). Parsed from `rrf`.
    ReciprocalRank {
        /// The rank offset. A larger one flattens the differences between the first ranks.
        k: f64,
    },
    /// Its score, min-max normalized within its ranking (CombSUM). Parsed from `sum`.
    Sum,
}

impl Default for Fusion {
    fn default() -> Self {
        Self::ReciprocalRank { k: 60.0 }
    }
}

impl FromStr for Fusion {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match &*name.trim().to_ascii_lowercase() {
            "rrf" => Ok(Self::default()),
            "sum" => Ok(Self::Sum),
            _ => Err(Error::UnknownFusion(name.into())),
        }
    }
}

/// Fuses `rankings`, each best first, with one of `weights` for each, or equal weights.
///
/// The result is best first, and equal scores are in order of first appearance. An id that is
/// repeated within a ranking counts at its first rank only.
///
/// ```
/// use tfidf_eval::{Fusion, fuse};
///
/// let rankings = [vec![("a", 12.0), ("b", 9.0)], vec![("b", 0.8), ("c", 0.7)]];
/// let fused = fuse(&rankings, None, Fusion::ReciprocalRank { k: 0.0 })?;
/// assert_eq!(fused, [("b", 1.5), ("a", 1.0), ("c", 0.5)]);
/// # Ok::<(), tfidf_eval::Error>(())
/// ```
pub fn fuse<Id: Clone + Eq + Hash>(
    rankings: &[Vec<(Id, f64)>],
    weights: Option<&[f64]>,
    fusion: Fusion,
) -> Result<Vec<(Id, f64)>, Error> {
    if let Some(weights) = weights.filter(|weights| weights.len() != rankings.len()) {
        return Err(Error::WeightCount {
            weight_count: weights.len(),
            ranking_count: rankings.len(),
        });
    }
    // Each id's fused score, and the index of the last ranking that contributed to it.
    let mut totals = IndexMap::<&Id, (f64, Option<usize>)>::new();
    for (index, ranking) in rankings.iter().enumerate() {
        let weight = check_number("weight", weights.map_or(1.0, |weights| weights[index]), true)?;
        let scores = || ranking.iter().map(|&(_, score)| score);
        let (min, max) = (scores().fold(f64::MAX, f64::min), scores().fold(f64::MIN, f64::max));
        for ((id, score), rank) in ranking.iter().zip(1usize..) {
            let contribution = match fusion {
                Fusion::ReciprocalRank { k } => {
                    (check_number("rank offset", k, true)? + rank as f64).recip()
                }
                Fusion::Sum if check_number("score", *score, false)? == max => 1.0,
                Fusion::Sum => (score - min) / (max - min),
            };
            let (total, last_index) = totals.entry(id).or_default();
            if last_index.replace(index) != Some(index) {
                *total += weight * contribution;
            }
        }
    }
    let mut fused = Vec::from_iter(totals.into_iter().map(|(id, (total, _))| (id.clone(), total)));
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(fused)
}

fn check_number(name: &'static str, value: f64, must_be_nonnegative: bool) -> Result<f64, Error> {
    let is_valid = value.is_finite() && (value >= 0.0 || !must_be_nonnegative);
    if is_valid { Ok(value) } else { Err(Error::Number { name, value, must_be_nonnegative }) }
}
