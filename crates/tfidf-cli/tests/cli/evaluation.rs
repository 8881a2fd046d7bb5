//! `batch`, `eval`, `fuse` and `bench`.

use super::*;

/// An index in which query `a` finds its relevant document second, and `b` finds nothing.
fn create_judged_index() -> TestDirectory {
    let directory = TestDirectory::with_index(["cat", "cat dog"]);
    directory.save("q.tsv", "a\tcat\nb\tunicorn\nunjudged\tdog\n");
    directory.save("qrels", "a 0 1 1\nb 0 0 1\n");
    directory
}

#[test]
fn eval_averages_over_every_judged_query() {
    let directory = create_judged_index();
    let rows = directory.json("eval i q.tsv qrels --weighting bm25 --weighting classic");
    let expected = json!({
        "weighting": "bm25", "ndcg@10": 0.5 / 3_f64.log2(), "map": 0.25, "mrr": 0.25, "p@10": 0.05,
        "recall@100": 0.5, "queries": 2,
    });
    assert_eq!(rows[0], expected);
    assert_eq!((&rows[1]["weighting"], &rows[1]["map"]), (&json!("classic"), &json!(0.0)));
    // One of two differences is zero, so t = 1 with one degree of freedom.
    assert_near(rows[1]["p_value"].clone(), 0.5);
}

#[test]
fn eval_reports_ids_that_do_not_match() {
    let directory = create_judged_index();
    directory.assert_failure("eval i data/queries.tsv qrels", &["none of the queries is judged"]);
    directory.save("qrels", "a 0 doc-1 1\nabsent 0 doc-1 1\n");
    let notes = directory.run("eval i q.tsv qrels", 0).1;
    assert!(notes.contains("missing 1 of the 2") && notes.contains("such as \"doc-1\""), "{notes}");

    directory.save("q.tsv", "MB001\tdog\n");
    directory.save("qrels", "1 0 1 1\n");
    assert_eq!(directory.json("eval i q.tsv qrels")[0]["map"], 1.0);
}

#[test]
fn headings_name_the_depth_that_was_measured() {
    let directory = create_judged_index();
    let table = directory.run_successfully("eval i q.tsv qrels -k 5");
    let headings = Vec::from_iter(table.lines().next().unwrap().split_whitespace());
    assert_eq!(headings, ["weighting", "nDCG@5", "MAP", "MRR", "P@5", "R@5"]);
    assert_eq!(directory.json("eval i q.tsv qrels -k 1")[0]["recall@1"], 0.0);
}

#[test]
fn eval_expands_grids_and_lists_queries() {
    let directory = create_judged_index();
    let rows = directory.json("eval i q.tsv qrels --weighting bm25:k1=0.5|2,b=0.1|1");
    let names = Vec::from_iter(rows.iter().map(|row| row["weighting"].as_str().unwrap()));
    assert_eq!(names, ["bm25:k1=0.5,b=0.1", "bm25:k1=0.5,b=1", "bm25:k1=2,b=0.1", "bm25:k1=2,b=1"]);

    let expected = [
        json!({"weighting": "tfidf", "query_id": "a", "p@2": 0.5}),
        json!({"weighting": "tfidf", "query_id": "b", "p@2": 0.0}),
        json!({"weighting": "tfidf", "p@2": 0.25, "queries": 2}),
    ];
    assert_eq!(directory.json("eval i q.tsv qrels --per-query --measure P_2"), expected);
}

#[test]
fn a_run_measures_the_same_as_its_weighting() {
    let directory = TestDirectory::with_sample();
    directory.save("run", directory.run_successfully("batch i data/queries.tsv"));
    let rows = directory.json("eval i data/queries.tsv data/qrels.txt --run run");
    assert_eq!(
        (&rows[1]["run"], &rows[1]["map"], &rows[1]["p_value"]),
        (&json!("run"), &rows[0]["map"], &json!(1.0))
    );
    assert_eq!(directory.json("eval data/qrels.txt --run run")[0]["map"], rows[0]["map"]);
    directory.assert_failure("eval i data/qrels.txt", &["INDEX QUERIES QRELS"]);
}

#[test]
fn a_query_that_is_a_document_is_not_its_own_hit() {
    let directory = TestDirectory::with_index(["black cat", "black dog", "white cat"]);
    directory.run_successfully("build unstored docs.jsonl --no-store");
    directory.save("q.tsv", "0\tblack cat\n1\tdog\n");
    for index in ["i", "unstored"] {
        assert_eq!(directory.ids(&format!("batch {index} q.tsv")), ["1", "2", "1"]);
        assert!(directory.run(&format!("batch {index} q.tsv"), 0).1.contains("own hits"));
    }
}

#[test]
fn fuse_combines_runs_by_query() {
    let directory = TestDirectory::new();
    directory.save("a", "q Q0 y 2 5 a\nq Q0 x 1 9 a\n");
    directory.save("b", "r Q0 x 1 0.3 b\nq Q0 y 1 0.9 b\nq Q0 z 2 0.1 b\n");
    let fused = directory.run_successfully("fuse a b --rrf-k 0 -k 2");
    assert_eq!(fused, "q Q0 y 1 1.5 fused\nq Q0 x 2 1.0 fused\nr Q0 x 1 1.0 fused\n");
    assert_eq!(directory.ids("fuse a b --method sum --weight 2,1"), ["x", "y", "z", "x"]);
    directory.assert_failure("fuse a b --weight 1", &["2 rankings"]);
}

#[test]
fn bench_reports_matches_when_it_counts() {
    let directory = TestDirectory::with_sample();
    directory.save("q.tsv", "1\t*\n");
    for (flags, expected) in [("--count", 40), ("--facet topic", 40), ("--sort topic:desc", 10)] {
        assert_eq!(directory.json(&format!("bench i q.tsv --syntax {flags}"))[0]["hits"], expected);
    }
}
