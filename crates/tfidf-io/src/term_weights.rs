//! The default scale of the weights of pretokenized terms.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::ErrorKind;

/// The factor on float weights if the mapping has no `terms_scale`.
pub(crate) const DEFAULT_FLOAT_SCALE: u32 = 100;

/// Which types of term weight have been read under the default scale.
#[derive(Default)]
pub(crate) struct WeightTypes(AtomicU8);

impl WeightTypes {
    const INTEGER: u8 = 1;
    const FLOAT: u8 = 2;

    /// The default scale of a weight. Weights of both types would be scaled inconsistently.
    pub fn get_scale(&self, is_float: bool) -> Result<u32, ErrorKind> {
        let bit = if is_float { Self::FLOAT } else { Self::INTEGER };
        if self.0.load(Relaxed) != bit && self.0.fetch_or(bit, Relaxed) & !bit != 0 {
            return Err(ErrorKind::MixedTermWeights);
        }
        Ok(if is_float { DEFAULT_FLOAT_SCALE } else { 1 })
    }

    pub fn has_floats(&self) -> bool {
        self.0.load(Relaxed) & Self::FLOAT != 0
    }
}
