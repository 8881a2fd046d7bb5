//! Rank fusion.

use pyo3::prelude::*;
use tfidf_eval::Fusion;

use crate::error::InputError;

/// Fuses rankings of `(key, score)`, in which Python has replaced each id with an integer key.
#[pyfunction]
pub fn fuse(
    rankings: Vec<Vec<(usize, f64)>>,
    weights: Option<Vec<f64>>,
    method: &str,
    rrf_k: f64,
) -> PyResult<Vec<(usize, f64)>> {
    let fusion = match method.parse::<Fusion>() {
        Ok(Fusion::ReciprocalRank { .. }) => Fusion::ReciprocalRank { k: rrf_k },
        Ok(fusion) => fusion,
        Err(error) => return Err(InputError::new_err(error.to_string())),
    };
    tfidf_eval::fuse(&rankings, weights.as_deref(), fusion)
        .map_err(|error| InputError::new_err(error.to_string()))
}
