//! What every step of a build or a commit shares.

use tfidf_core::Schema;
use tfidf_text::Analyzer;

use crate::directory::IndexDirectory;

/// The approximate size of a thread's batches and buffers, without its postings.
pub const THREAD_MEMORY_BYTES: usize = 16 << 20;

/// The directory, settings and resource limits of a writer.
pub struct Context {
    pub directory: IndexDirectory,
    pub schema: Schema,
    pub analyzer: Analyzer,
    pub threads: usize,
    pub memory: usize,
}
