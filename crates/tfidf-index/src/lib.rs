//! An on-disk inverted index with exact TF-IDF cosine and BM25 scores.
//!
//! ```
//! # #[cfg(feature = "build")] {
//! use tfidf_index::{Document, Index, IndexBuilder, Language, Query};
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("books.idx");
//! let mut writer = IndexBuilder::new().language(Language::English).create(&path)?;
//! writer.add(Document::new("d1", "the cat sat on the mat"))?;
//! writer.add(Document::new("d2", "the dog barked loudly"))?;
//! writer.commit()?;
//!
//! let index = Index::open(&path)?;
//! let hits = index.search(&Query::text("cats on mats").top(10))?;
//! assert_eq!(hits[0].id()?, "d1");
//! assert!((hits[0].score() - 0.816).abs() < 0.001);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | create or change an index | `IndexBuilder`, then `IndexWriter` with `Document`s |
//! | search, filter and page | [`Index::search`] with a [`Query`] |
//! | choose the formula | [`Weighting`], for each query |
//! | choose how text becomes terms | [`Analyzer`], when the index is created |
//! | see why a document scores as it does | [`Index::explain`] |
//! | get keywords or features | [`Index::vector`] |
//! | find a document's neighbours | [`Query::like`] |
//! | find near-duplicates, or every document's neighbours | [`Index::pairs`] |
//! | export the matrix | [`Index::for_each_row`] |
//! | rerank, or mix with dense scores | [`Index::scores`] |
//! | split a corpus into shards | [`Statistics`] and [`Index::open_shards`] |
//!
//! A program that only searches can turn off the default feature `build`, and links no writer.

mod document;
mod hit;
mod info;
mod postings;
mod respond;
mod search;
mod similarity;
mod snapshot;

pub use document::*;
pub use hit::Hit;
pub use info::*;
pub use search::SearchResults;
pub use similarity::*;
pub use snapshot::*;
#[cfg(feature = "build")]
pub use tfidf_build::*;
pub use tfidf_core::Error;
pub use tfidf_core::*;
pub use tfidf_query::{
    DocSet, Explanation, Query, Snippet, TermScore, TermSource, request::*, response::*,
};
pub use tfidf_read::Statistics;
pub use tfidf_text::{Error as AnalyzerError, *};
pub use tfidf_weight::{Idf, Norm, ParseWeightingError, Tf, Weighting};

#[cfg(all(doctest, feature = "build"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct EmbeddingGuide;
