//! Parameter grids of weightings, such as `bm25:k1=0.6|0.9,b=0.4|0.75`.

use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use tfidf_index::Weighting;

const MAX_GRID_LEN: usize = 10_000;

/// Every combination of the `|`-separated alternatives. The last parameter varies fastest.
#[derive(Clone)]
pub struct WeightingGrid(pub Vec<Weighting>);

impl FromStr for WeightingGrid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut combinations = vec![String::new()];
        for token in text.split_inclusive([':', '=', ',']) {
            let alternatives = token.trim_end_matches([':', '=', ',']);
            let delimiter = &token[alternatives.len()..];
            let combination_count = combinations.len() * alternatives.split('|').count();
            ensure!(
                combination_count <= MAX_GRID_LEN,
                "a grid may have at most {MAX_GRID_LEN} weightings"
            );
            combinations = Vec::from_iter(combinations.iter().flat_map(|prefix| {
                alternatives.split('|').map(move |value| format!("{prefix}{value}{delimiter}"))
            }));
        }
        Ok(Self(combinations.iter().map(|text| text.parse()).collect::<Result<_, _>>()?))
    }
}
