//! Measures, the significance test and fusion.

use tfidf_eval::{Fusion, Grades, JudgedRanking, Measure, compute_paired_p_value, fuse};

use crate::assert_error;

/// The expected values are those of ir_measures.
#[test]
fn measures_equal_trec_evals() {
    let grades = [("a", 2), ("b", 0), ("c", 1), ("d", -1), ("late", 1), ("lost", 3)];
    let grades: Grades = grades.map(|(id, grade)| (id.into(), grade)).into();
    // The tie ranks b above a, so the relevant documents are at ranks 3, 4 and 105.
    let mut hits = [("d", 9.0), ("a", 5.0), ("b", 5.0), ("c", 4.0), ("late", 1.0)].to_vec();
    hits.extend([("unjudged", 2.0); 100]);
    for (name, expected) in [
        ("nDCG@10", 0.275525589058),
        ("nDCG@3", 0.210001995754),
        ("nDCG", 0.304150202485),
        ("AP", 0.215476190476),
        ("AP@3", 0.0833333333333),
        ("RR", 0.333333333333),
        ("P@10", 0.2),
        ("P@200", 0.015),
        ("R@100", 0.5),
        ("Success@2", 0.0),
        ("Success@3", 1.0),
        ("Judged@10", 0.4),
        ("Rprec", 0.5),
    ] {
        let measure: Measure = name.parse().unwrap();
        let value = measure.compute_value(&JudgedRanking::new(&hits, &grades));
        assert!((value - expected).abs() < 1e-9, "{name} is {value}");
        assert_eq!(measure.compute_value(&JudgedRanking::new(&hits[..0], &grades)).to_bits(), 0);
        assert_eq!(measure.compute_value(&JudgedRanking::new(&hits, &Grades::new())).to_bits(), 0);
    }
}

#[test]
fn measure_names_are_canonical() {
    for (text, name, heading) in [
        ("ndcg_cut_20", "ndcg@20", "nDCG@20"),
        ("recip_rank", "mrr", "MRR"),
        ("P.5", "p@5", "P@5"),
        ("R@1000", "recall@50", "R@50"),
    ] {
        let measure = text.parse::<Measure>().unwrap().limit_cutoff(50);
        assert_eq!([measure.to_string(), measure.format_heading()], [name, heading]);
    }
    for text in ["", "f1", "ndcg@0", "ndcg@", "rprec@3"] {
        assert_error(text.parse::<Measure>(), &["unknown measure"]);
    }
}

/// The expected value is that of `scipy.stats.ttest_rel`.
#[test]
fn the_p_value_equals_scipys() {
    let (baseline, candidate) = ([0.1, 0.5, 0.3, 0.9, 0.4], [0.2, 0.7, 0.3, 0.8, 0.9]);
    let p_value = compute_paired_p_value(&baseline, &candidate).unwrap();
    assert!((p_value - 0.24549203685029763).abs() < 1e-10);
    assert_eq!(compute_paired_p_value(&baseline, &baseline), Some(1.0));
    assert_eq!(compute_paired_p_value(&[0.1], &[0.2]), None);
}

#[test]
fn fusion_weights_normalized_scores() {
    let rankings =
        [vec![("a", 30.0), ("b", 20.0), ("a", 15.0), ("c", 10.0)], vec![("c", -4.0)], vec![]];
    let fused = fuse(&rankings, Some(&[1.0, 2.0, 1.0]), Fusion::Sum).unwrap();
    assert_eq!(fused, [("c", 2.0), ("a", 1.0), ("b", 0.5)]);
    assert_eq!(
        fuse(&rankings, None, Fusion::default()).unwrap()[0],
        ("c", 1.0 / 64.0 + 1.0 / 61.0)
    );

    assert_error(fuse(&rankings, Some(&[1.0]), Fusion::Sum), &["3 rankings", "found 1"]);
    assert_error(fuse(&rankings, Some(&[1.0, -1.0, 1.0]), Fusion::Sum), &["weight -1"]);
    assert_error(fuse(&[vec![("a", f64::NAN)]], None, Fusion::Sum), &["score NaN"]);
}
