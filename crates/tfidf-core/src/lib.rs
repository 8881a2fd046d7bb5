//! The types that the crates of tfidf-index share.

mod bitmap;
mod cancellation;
mod doc_id;
mod error;
pub mod limits;
mod mapping;
pub mod parallel;
mod schema;
mod value;

pub use bitmap::{Bitmap, collect_bits, iter_set_bits};
pub use cancellation::CancellationToken;
pub use doc_id::DocId;
pub use error::*;
pub use mapping::*;
pub use schema::*;
pub use value::*;
