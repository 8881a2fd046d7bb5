//! `tfidf_index._native`, the compiled part of the Python package.
//!
//! It converts arguments and delegates. Long calls release the GIL and respond to Ctrl-C. No thread
//! outlives the call that started it, so a process may fork between any two calls.

#![cfg(feature = "python")]

mod arrow;
mod callback;
mod convert;
mod error;
mod fusion;
mod hit;
mod index;
mod join;
mod join_options;
mod parallel;
mod records;
mod request;
mod schema;
mod search;
mod statistics;
mod value;
mod vectorizer;
mod writer;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrow::ArrowStream,
        fusion::fuse,
        hit::Hit,
        index::Snapshot,
        join::{Matcher, TextTable},
        request::{CancellationToken, DocSet, Synonyms},
        search::Search,
        statistics::Statistics,
        vectorizer::{Counts, TokenPattern, compute_idf},
        writer::Writer,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
