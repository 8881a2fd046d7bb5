//! Streams documents into the segments of a tfidf-index, merges them, and commits.
//!
//! Threads take batches of documents and invert them in memory. When the memory budget is reached,
//! their postings go to a sorted run, and the runs are merged into one segment. A commit then applies
//! deletions, merges adjacent segments, derives the weights, and replaces the manifest.

mod batch;
mod builder;
mod context;
mod deletions;
mod directory;
mod doc_values;
mod document;
mod inverter;
mod lexicon;
mod merge;
mod merge_policy;
mod output;
mod platform;
mod posting_sink;
mod records;
mod segment_writer;
mod weights;
mod writer;

pub use batch::*;
pub use builder::*;
pub use document::*;
#[doc(hidden)]
pub use output::IoOperation;
pub use writer::*;
