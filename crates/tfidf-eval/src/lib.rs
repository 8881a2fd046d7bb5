//! Evaluation for tfidf-index: topics, judgements and runs; trec_eval's measures; a paired
//! significance test; and rank fusion.
//!
//! ```
//! use tfidf_eval::{JudgedRanking, Judgements, Measure};
//!
//! let judgements = Judgements::parse("q1 0 a 1\nq1 0 b 0", "qrels")?;
//! let ranking = JudgedRanking::new(&[("b", 2.0), ("a", 1.0)], judgements.get("q1").unwrap());
//! assert_eq!("mrr".parse::<Measure>()?.compute_value(&ranking), 0.5);
//! # Ok::<(), tfidf_eval::Error>(())
//! ```

mod error;
mod fusion;
mod judgements;
mod measures;
mod query_ids;
mod run;
mod significance;
mod topics;

pub use error::{Error, FileErrorKind};
pub use fusion::{Fusion, fuse};
pub use judgements::{Grades, Judgements};
pub use measures::{JudgedRanking, Measure};
pub use query_ids::match_query_ids;
pub use run::{Run, write_run_line};
pub use significance::compute_paired_p_value;
pub use topics::{Topic, parse_topics, read_topics};
