//! The worked examples of `docs/scoring.md`.

use tfidf_index::{DocId, Index, IndexBuilder, Query, Weighting};

use crate::{create_index, hits};

const A: [&str; 3] = ["the cat sat on the mat", "the cat sat on the sofa", "the dog barked loudly"];
const B: [&str; 3] =
    ["the cat sat on the mat", "the dog chased the cat", "machine learning models need data"];

#[track_caller]
fn assert_six_places(found: impl Into<f64>, expected: f64) {
    let found = found.into();
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

fn check_vector(index: &Index, doc: u32, weighting: Weighting, expected: &[(&str, f64)]) {
    let vector = index.vector(DocId(doc), weighting).unwrap();
    assert_eq!(
        vector.len(),
        expected.iter().map(|(terms, _)| terms.split(' ').count()).sum::<usize>()
    );
    for (term, weight) in vector {
        let due = expected.iter().find(|(terms, _)| terms.split(' ').any(|t| t == term));
        assert_six_places(weight, due.unwrap().1);
    }
}

#[test]
fn corpus_a() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &A);
    for (weighting, weights, norm, cosines) in [
        (
            Weighting::CLASSIC,
            &[("the", 0.0), ("cat sat on", 0.310963), ("mat", 0.842559)][..],
            0.566277,
            [0.290094, 0.0],
        ),
        (
            Weighting::TFIDF,
            &[("the mat", 0.517420), ("cat sat on", 0.393511)],
            3.272288,
            [0.732276, 0.166995],
        ),
    ] {
        check_vector(&index, 0, weighting, weights);
        let query = Query::text(A[0]).weighting(weighting);
        assert_six_places(index.explain(&query, DocId(0)).unwrap().terms[0].norm, norm);
        let scores = index.scores(&query, &[DocId(1), DocId(2)]).unwrap();
        scores.into_iter().zip(cosines).for_each(|(found, due)| assert_six_places(found, due));
    }
    assert_eq!(hits(&index, &Query::text(A[0]).weighting(Weighting::CLASSIC)).len(), 2);
    let relative = [("the", -0.095894), ("cat sat on", 0.0), ("mat", 0.067578)];
    check_vector(&index, 0, Weighting::RELATIVE, &relative);
}

#[test]
fn corpus_b() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &B);
    check_vector(&index, 0, Weighting::RELATIVE, &[("the cat", 0.0), ("sat on mat", 0.067578)]);
    check_vector(&index, 2, Weighting::RELATIVE, &[(B[2], 0.081093)]);
}
