//! Corpora and queries at the edges of the formulas.

use super::*;

const WEIGHTINGS: [&str; 6] = ["tfidf", "sklearn", "classic", "relative", "pivoted", "bm25"];

#[test]
fn the_worked_example() {
    let directory = TestDirectory::new();
    directory.run_successfully("build i data/cats.tsv");
    let vector = directory.json("vector i d1 --weighting classic");
    assert_eq!(vector[0]["term"], "mat");
    assert_near(vector[0]["weight"].clone(), 0.842559);
    assert_near(vector[1]["weight"].clone(), 0.310963);
    let similar = directory.hits("similar i d1");
    assert_near(similar[0].1, 0.732276);
    assert_near(similar[1].1, 0.166995);
    assert_eq!(directory.ids("similar i d1 --weighting classic"), ["d2"]);
    assert_near(directory.json("explain i mat d1")[0]["norm"].clone(), 3.272288);
}

#[test]
fn a_lone_document_and_a_term_in_every_document_are_found() {
    assert_eq!(TestDirectory::with_index(["cat"]).hits("search i cat"), [("0".into(), 1.0)]);
    assert_eq!(TestDirectory::with_index(["cat", "cat dog"]).ids("search i cat"), ["0", "1"]);
}

#[test]
fn empty_documents_count_and_are_never_hits() {
    let directory = TestDirectory::with_index(["", "?!", "cat"]);
    assert_near(directory.json("explain i cat 2")[0]["idf"].clone(), (4_f64 / 2.0).ln() + 1.0);
    for weighting in WEIGHTINGS {
        assert_eq!(directory.ids(&format!("search i cat --weighting {weighting}")), ["2"]);
        assert_eq!(directory.run_successfully(&format!("vector i 1 --weighting {weighting}")), "");
        assert_eq!(directory.run_successfully(&format!("similar i 0 --weighting {weighting}")), "");
    }
}

#[test]
fn no_documents_make_a_valid_index() {
    let directory = TestDirectory::with_index([""; 0]);
    assert_eq!(directory.json("info i")[0]["documents"], 0);
    for command in ["search i cat", "batch i data/queries.tsv", "merge i", "rank cat docs.jsonl"] {
        assert_eq!(directory.run_successfully(command), "");
    }
    directory.run_successfully("verify i");
}

#[test]
fn no_query_is_an_error() {
    let directory = TestDirectory::with_index(["cat", "dog"]);
    for query in ["", "+", "unicorn", "(\"*:^", "-1", "-- --all"] {
        assert_eq!(directory.run_successfully(&format!("search i {query}")), "");
    }
    assert_eq!(directory.ids("search i -- -cat+AND+NOT+(\""), ["0"]);
}

#[test]
fn k_and_offset_may_be_anything() {
    let directory = TestDirectory::with_index(["cat", "cat dog", "dog"]);
    assert_eq!(directory.run_successfully("search i cat -k 0"), "");
    assert_eq!(directory.ids("search i cat -k 4000000000"), ["0", "1"]);
    assert_eq!(directory.json("search -k1 i cat --offset 1")[0]["rank"], 2);
    assert_eq!(
        directory.run_successfully(&format!("search i cat -k {0} --offset {0}", usize::MAX)),
        ""
    );
}

#[test]
fn ties_go_to_the_first_added_on_every_plan() {
    let directory = TestDirectory::with_index(["the same text"; 10_000]);
    for flags in ["-k 3", "-k 3 --exhaustive", "-k 3 --all", "-k 3 --weighting bm25"] {
        assert_eq!(directory.ids(&format!("search i same+text {flags}")), ["0", "1", "2"]);
    }
}

#[test]
fn a_huge_count_is_exact_and_pruning_loses_nothing() {
    let mut texts = vec!["spam and eggs".to_string(); 5000];
    texts[4000] = "spam ".repeat(100_000);
    let directory = TestDirectory::with_index(texts);
    assert_eq!(directory.json("explain i spam 4000")[0]["count"], 100_000);
    assert_eq!(directory.ids("search i spam -k 1"), ["4000"]);
    for weighting in WEIGHTINGS {
        let search = format!("search i spam+eggs --weighting {weighting}");
        assert_eq!(directory.hits(&search), directory.hits(&format!("{search} --exhaustive")));
    }
}

#[test]
fn a_query_may_have_65536_distinct_terms() {
    let words = |count: usize| (0..count).map(|n| format!("w{n} ")).collect::<String>();
    let directory = TestDirectory::with_index([words(70_000), words(5000)]);
    for (terms, best) in [(5000, "q Q0 1 1 "), (65_536, "q Q0 0 1 ")] {
        directory.save("q.tsv", format!("q\t{}", words(terms)));
        assert!(directory.run_successfully("batch i q.tsv").starts_with(best));
    }
    directory.save("q.tsv", format!("q\t{}", words(65_537)));
    directory.assert_failure("batch i q.tsv", &["query \"q\"", "65536"]);
    // A document is not subject to the limit.
    assert_eq!(directory.ids("similar i 0"), ["1"]);
}

#[test]
fn a_filter_keeps_the_unfiltered_scores() {
    let directory = TestDirectory::new();
    let document = |id: usize| match id % 100 {
        0 => json!({"id": id, "text": "cat among many other words", "tags": ["low", "any"]}),
        _ => json!({"id": id, "text": "cat", "tags": "any"}),
    };
    directory.save_json("docs.jsonl", (0..5000).map(document));
    directory.run_successfully("build i docs.jsonl --filter-field tags");
    let low = &directory.hits("search i cat -k 5000")[4950..4960];
    assert_eq!(directory.hits("search i cat --filter tags=low"), low);
    assert_eq!(directory.hits("rank cat docs.jsonl --filter tags=low --filter tags=other"), low);
    assert_eq!(directory.run_successfully("search i cat --filter tags=low --count"), "50\n");
}

#[test]
fn deleting_half_gives_the_scores_of_a_fresh_build() {
    let directory = TestDirectory::with_sample();
    let sample = fs::read_to_string(directory.path("data/sample.jsonl")).unwrap();
    let documents: Vec<Value> =
        sample.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let gone = documents
        .iter()
        .step_by(2)
        .map(|document| format!("{}\r\n", document["id"].as_str().unwrap()));
    directory.save("gone.txt", format!("\u{feff}{}\r\n", gone.collect::<String>()));
    directory.save_json("kept.jsonl", documents.into_iter().skip(1).step_by(2));
    assert_eq!(directory.json("delete i --ids gone.txt")[0]["deleted"], 20);
    directory.run_successfully("build fresh kept.jsonl");
    for weighting in WEIGHTINGS {
        let run = |index| {
            directory.run_successfully(&format!(
                "batch {index} data/queries.tsv --weighting {weighting}"
            ))
        };
        assert_eq!(run("i"), run("fresh"));
    }
}

#[test]
fn identical_documents_are_a_pair_at_a_cosine_of_1() {
    let directory = TestDirectory::with_index(["a b c c d e e e", "a f", "a b c c d e e e"]);
    let [pair] = &directory.json("pairs i --min-score 1")[..] else { panic!("not one pair") };
    assert_eq!([&pair["a"], &pair["b"]], ["0", "2"]);
    assert!((0.999_999..=1.0).contains(&pair["score"].as_f64().unwrap()));
}
