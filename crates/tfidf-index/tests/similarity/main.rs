//! Rows, pairs, matches, groups and keywords against naive references.

#[path = "../scores/corpus.rs"]
#[allow(dead_code, reason = "shared with the tests of scores")]
mod corpus;
mod keywords;
mod matches;
mod pairs;
#[path = "../scores/reference.rs"]
#[allow(dead_code, reason = "shared with the tests of scores")]
mod reference;
#[path = "../scores/text_index.rs"]
mod text_index;

use fastrand::Rng;

use crate::text_index::create_index;

/// Random texts, some of them edited copies of others.
fn generate_texts(rng: &mut Rng, document_count: usize) -> Vec<String> {
    let mut texts = corpus::texts(rng, document_count);
    for _ in 0..document_count / 5 {
        let original = texts[rng.usize(..document_count)].split(' ');
        let copy: Vec<_> = original.filter(|_| rng.u8(..8) > 0).collect();
        texts[rng.usize(..document_count)] = format!("{} w{}", copy.join(" "), rng.u16(..50));
    }
    texts
}

/// Labels each node with the smallest node of its connected component.
fn label_components(node_count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut labels: Vec<_> = (0..node_count).collect();
    for (a, b) in edges {
        let (low, high) = (labels[a].min(labels[b]), labels[a].max(labels[b]));
        labels.iter_mut().filter(|label| **label == high).for_each(|label| *label = low);
    }
    labels
}

#[track_caller]
fn assert_close(actual: impl Into<f64>, expected: f64) {
    let actual = actual.into();
    assert!((actual - expected).abs() <= 1e-5 * expected.abs(), "{actual} is not {expected}");
}
