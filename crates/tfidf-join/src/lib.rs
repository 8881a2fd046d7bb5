//! Exact similarity joins over a tfidf-index and over tables of texts.
//!
//! One engine serves pairs, matches and groups. It reads its rows from an index's postings or from
//! a table's texts. [`TermCounter`], [`RowSorter`] and [`PageBuffer`] are public because the Python
//! vectorizer builds its sparse rows with them too.

mod analysis;
mod assignment;
mod block;
mod candidates;
mod engine;
mod export;
#[cfg(test)]
mod filter_tests;
mod groups;
mod matcher;
mod matrix;
mod narrow_array;
mod options;
mod page_buffer;
mod pairs;
mod prefix;
mod product;
mod ragged;
mod row_sort;
mod scorer;
mod selection;
mod source;
mod statistics;
mod string_column;
mod table;
mod targets;
mod term_counter;
mod vectorizer;

pub use engine::Match;
pub use export::for_each_row;
pub use matcher::Matcher;
pub use options::Join;
pub use page_buffer::PageBuffer;
pub use pairs::{Pair, find_groups, find_pairs};
pub use row_sort::RowSorter;
pub use statistics::TableStatistics;
pub use string_column::StringColumn;
pub use table::{Table, read_indexed_table};
pub use term_counter::TermCounter;
