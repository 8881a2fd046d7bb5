//! The analyzers through their public interface.

mod compounds;
mod options;
mod scripts;
mod spellings;
mod versions;
mod vocabulary;
