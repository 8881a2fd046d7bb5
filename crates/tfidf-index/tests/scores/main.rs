//! Scores: the worked examples, the awkward cases, and every plan against a naive reference.

mod cases;
mod corpus;
mod examples;
mod plans;
mod reference;
mod shards;
mod snippets;
mod text_index;

use tfidf_index::{Index, Query};

use crate::text_index::create_index;

/// The `(position, score)` of each hit, which must be the same on both plans.
fn hits(index: &Index, query: &Query<'_>) -> Vec<(usize, f32)> {
    let run = |exhaustive| -> Vec<(usize, f32)> {
        let hits = index.search(&query.clone().exhaustive(exhaustive)).unwrap();
        hits.iter().map(|hit| (hit.id().unwrap().parse().unwrap(), hit.score())).collect()
    };
    let pruned = run(false);
    assert_eq!(pruned, run(true), "the plans differ on {query:?}");
    pruned
}

#[track_caller]
fn assert_close(found: impl Into<f64>, expected: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= 1e-5 * expected.abs(), "{found} is not {expected}");
}
