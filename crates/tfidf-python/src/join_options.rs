//! The options that all joins share.

use pyo3::prelude::*;
use tfidf_index::{CancellationToken, Join};

use crate::error::{InputError, Result};
use crate::parallel;

/// `tfidf_index._options.JoinOptions`.
#[derive(FromPyObject)]
pub struct JoinOptions {
    k: Option<usize>,
    min_score: Option<f32>,
    weighting: Option<String>,
    threads: Option<usize>,
    memory: Option<usize>,
}

impl JoinOptions {
    pub fn build_join(&self, token: &CancellationToken) -> Result<Join> {
        let mut join = match (self.k, self.min_score) {
            (Some(k), min_score) => min_score.into_iter().fold(Join::nearest(k), Join::min_score),
            (None, Some(min_score)) => Join::at_least(min_score),
            (None, None) => Err(InputError::new_err("a join needs min_score, k or both"))?,
        };
        if let Some(weighting) = &self.weighting {
            join = join.weighting(weighting.parse()?);
        }
        join = self.memory.into_iter().fold(join, Join::memory);
        Ok(join.threads(parallel::get_thread_count(self.threads)).cancellation(token.clone()))
    }
}
