//! Each command against the others.

use super::*;

#[test]
fn rank_search_and_batch_agree() {
    let directory = TestDirectory::with_sample();
    directory.save("q.tsv", "q\tmoon tides\n");
    for flags in [
        "-k 50",
        "-k 2 --offset 1 --weighting bm25:k1=0.9",
        "--all",
        "--without sun --filter topic=machines",
    ] {
        let hits = directory.hits(&format!("search i moon+tides {flags}"));
        assert!(!hits.is_empty());
        assert_eq!(directory.hits(&format!("rank moon+tides data/sample.jsonl {flags}")), hits);
        let run = directory.run_successfully(&format!("batch i q.tsv {flags}"));
        let run = run.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        assert_eq!(
            run.map(|cells| (cells[2].into(), cells[4].parse().unwrap())).collect::<Vec<_>>(),
            hits
        );
    }
}

#[test]
fn batch_keeps_the_order_of_its_queries_on_any_number_of_threads() {
    let directory = TestDirectory::with_sample();
    let word = |n: usize| ["the", "moon", "unicorn"][n % 3];
    directory
        .save("q.tsv", (0..300).rev().map(|n| format!("{n}\t{}\n", word(n))).collect::<String>());
    let run = directory.run_successfully("batch i q.tsv --threads 1 --tag mine");
    assert!(run.starts_with("298 Q0 moon-phases 1 0.") && run.ends_with(" mine\n"));
    assert_eq!(directory.run_successfully("batch i q.tsv --threads 5 --tag mine"), run);
    assert_eq!(directory.json("bench i q.tsv -k 1000")[0]["hits"], run.lines().count());
}

#[test]
fn explain_sums_to_the_score() {
    let directory = TestDirectory::with_sample();
    for weighting in ["tfidf", "pivoted", "bm25"] {
        let (id, score) =
            &directory.hits(&format!("search i the+full+moon --weighting {weighting}"))[0];
        let terms =
            directory.json(&format!("explain i the+full+moon {id} --weighting {weighting}"));
        assert_near(
            terms.iter().map(|term| term["contribution"].as_f64().unwrap()).sum::<f64>(),
            *score,
        );
    }
}

#[test]
fn add_replaces_and_merge_compacts() {
    let directory = TestDirectory::with_sample();
    directory.save_json(
        "new.jsonl",
        [
            json!({"id": "tides", "topic": ["a", "b"], "text": "neap"}),
            json!({"id": "x", "text": ""}),
        ],
    );
    let commit = &directory.json("add i new.jsonl")[0];
    assert_eq!([&commit["added"], &commit["replaced"], &commit["documents"]], [2, 1, 41]);
    assert_eq!(
        directory.json("get i tides"),
        [json!({"id": "tides", "text": "neap", "fields": {"topic": ["a", "b"]}})]
    );
    assert_eq!(directory.ids("search i neap --filter topic=b"), ["tides"]);
    assert!(directory.run("delete i cats nobody", 0).1.contains("\"nobody\""));

    let run = directory.run_successfully("batch i data/queries.tsv");
    directory.run_successfully("merge i");
    let info = &directory.json("info i")[0];
    assert_eq!([&info["documents"], &info["deleted"], &info["segments"]], [40, 0, 1]);
    assert_eq!(directory.run_successfully("batch i data/queries.tsv"), run);
}

#[test]
fn an_index_remembers_its_analyzer_and_first_weighting() {
    let directory = TestDirectory::new();
    directory.save("stop.txt", "\u{feff}# Common words\r\nThe\r\non\r\n");
    directory.run_successfully("build i data/cats.tsv --language english --stop-words stop.txt --ngrams 2 --weighting bm25 --no-store");
    assert_eq!(
        directory.run_successfully("analyze The+common+cats --index i"),
        "common\ncat\ncommon cat\n"
    );
    assert_eq!(
        directory.hits("search i barking"),
        directory.hits("search i barked --weighting bm25")
    );
    assert_eq!(directory.json("get i d1")[0]["text"], Value::Null);
    let vector = directory.json("vector i d3");
    assert_eq!(vector.len(), 5);
    assert_eq!(directory.json("vector i d3 -k 2"), vector[..2]);
    assert_eq!(
        directory.json("vector i --text dogs --weighting tfidf"),
        [json!({"term": "dog", "weight": 1.0})]
    );
}

#[test]
fn shards_score_as_one_index() {
    let directory = TestDirectory::new();
    for command in [
        "build a data/sample.jsonl",
        "build b data/cats.tsv",
        "build whole data/sample.jsonl data/cats.tsv",
    ] {
        directory.run_successfully(command);
    }
    let whole = directory.run_successfully("batch whole data/queries.tsv");
    assert_eq!(directory.run_successfully("batch a data/queries.tsv --shard b"), whole);
    for command in
        ["stats a --output all", "stats all b --output all", "adopt a all", "adopt b all"]
    {
        directory.run_successfully(command);
    }
    assert_eq!(directory.run_successfully("batch a data/queries.tsv --shard b"), whole);
    assert_eq!(directory.hits("search b dog"), directory.hits("search whole dog"));

    directory.run_successfully("build stemmed data/cats.tsv --language english");
    for command in
        ["stats a stemmed --output mixed", "adopt stemmed all", "search a cat --shard stemmed"]
    {
        directory.assert_failure(command, &["analyzer"]);
    }
}

#[test]
fn each_documents_nearest_are_what_similar_finds() {
    let directory = TestDirectory::with_sample();
    let pairs = directory.json("pairs i -k 3");
    assert_eq!(pairs.len(), 3 * 40);
    for nearest in pairs.chunks(3).step_by(9) {
        let similar =
            directory.json(&format!("similar i {} -k 3", nearest[0]["a"].as_str().unwrap()));
        assert!(nearest.iter().map(|pair| &pair["b"]).eq(similar.iter().map(|hit| &hit["id"])));
    }
}

#[test]
fn an_export_contains_the_live_documents_vectors() {
    let directory = TestDirectory::with_index(["gone cat", "cat dog", "dog"]);
    directory.run_successfully("delete i 0");
    directory.run_successfully("export i out --weighting sklearn:idf=none");
    let files = directory.files("out");
    let strings = |name: &str| serde_json::from_slice::<Vec<String>>(&files[name]).unwrap();
    assert_eq!([strings("ids.json"), strings("terms.json")], [["1", "2"], ["cat", "dog"]]);
    // The archive is not compressed, so its arrays can be found in it.
    let (data, indices) = ([0.5_f32.sqrt(), 0.5_f32.sqrt(), 1.0], [0, 1, 1]);
    for array in [data.map(f32::to_le_bytes), indices.map(i32::to_le_bytes)] {
        assert!(files["matrix.npz"].windows(12).any(|bytes| bytes == array.as_flattened()));
    }
}
