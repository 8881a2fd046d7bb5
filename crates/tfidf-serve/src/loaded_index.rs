//! One commit, verified and prepared before any request uses it.

use tfidf_index::{Index, Weighting};
use tokio::sync::OnceCell;

use crate::{Error, description::IndexDescription};

/// An index, with the values that are computed once per commit.
pub struct LoadedIndex {
    pub index: Index,
    /// The weightings that a request may use; the first is the default.
    pub weightings: Vec<Weighting>,
    /// Computed by the first `/info`, because counting terms takes a pass over the dictionaries.
    pub description: OnceCell<IndexDescription>,
}

impl LoadedIndex {
    /// Verifies the checksums that `index` has not yet verified, and derives the offered weightings
    /// that it does not store.
    pub fn load(index: Index, extra_weightings: &[Weighting]) -> Result<Self, Error> {
        index.verify_checksums()?;
        let mut weightings = index.stored_weightings()?;
        for weighting in extra_weightings {
            if !weightings.contains(weighting) {
                weightings.push(*weighting);
            }
        }
        // With more than the index caches, requests would evict and derive them in turn.
        let derived: Vec<_> =
            weightings.iter().filter(|&&weighting| index.derives(weighting)).collect();
        if derived.len() > Index::DERIVED_KEPT {
            return Err(Error::TooManyWeightings(derived.len()));
        }
        derived.into_iter().try_for_each(|&weighting| index.prepare(weighting))?;
        Ok(Self { index, weightings, description: OnceCell::new() })
    }
}
