//! `match`, `groups` and `keywords`.

use super::*;

const MATCH: &str =
    "match data/invoices.csv data/customers.csv --text-field payer --right-text-field name";

/// The values of two keys in each result, as `first:second`.
fn list_pairs(directory: &TestDirectory, line: &str, [first, second]: [&str; 2]) -> Vec<String> {
    let format_pair =
        |row: &Value| format!("{}:{}", row[first].as_str().unwrap(), row[second].as_str().unwrap());
    directory.json(line).iter().map(format_pair).collect()
}

#[test]
fn match_finds_misspelt_names_and_obeys_its_restrictions() {
    let directory = TestDirectory::new();
    let find = |flags: &str| list_pairs(&directory, &format!("{MATCH} {flags}"), ["a", "b"]);
    assert_eq!(find("-k 1")[..4], ["101:c1", "102:c2", "103:c4", "104:c3"]);
    assert_eq!(find("-k 1").len(), 6);
    assert_eq!(find("-k 3 --memory 1K --threads 1"), find("-k 3"));
    assert_eq!(
        find("--min-score 0.4 --block-field country"),
        ["101:c1", "102:c2", "103:c4", "104:c3", "105:c7"]
    );
    assert!(
        find("-k 1").contains(&"106:c3".into()) && !find("--one-to-one").contains(&"106:c3".into())
    );
    let line = "match data/customers.csv --text-field name --min-score 0.6";
    assert_eq!(list_pairs(&directory, line, ["a", "b"]), ["c5:c6"]);
    assert_eq!(list_pairs(&directory, &format!("{line} -k 1"), ["a", "b"]), ["c5:c6", "c6:c5"]);
}

#[test]
fn analyzer_flags_select_words_but_stop_words_keep_trigrams() {
    let directory = TestDirectory::new();
    directory.save("names.lines", "harbor ltd\nharbour\nmill ltd\n");
    directory.save("stop.txt", "ltd\n");
    let find = |flags| {
        list_pairs(&directory, &format!("match names.lines --min-score 0 {flags}"), ["a", "b"])
    };
    assert_eq!(find("--char-grams 3"), ["1:2", "1:3"]);
    assert_eq!(find("--analyzer standard"), ["1:3"]);
    assert_eq!(find("--stop-words stop.txt"), ["1:2"]);
}

#[test]
fn an_index_matches_as_its_input_file() {
    let directory = TestDirectory::new();
    let expected = directory.json(&format!("{MATCH} -k 2 --block-field country"));
    for flags in ["--store-field country", "--filter-field country --no-store --char-grams 3"] {
        directory.run_successfully(&format!(
            "build i data/customers.csv --text-field name --overwrite {flags}"
        ));
        assert_eq!(
            directory
                .json("match data/invoices.csv i --text-field payer -k 2 --block-field country"),
            expected
        );
    }
    directory.assert_failure("match i --text-field name", &["omit the text"]);
    directory.assert_failure("match i --block-field county", &["county", "country"]);
}

#[test]
fn output_files_contain_both_texts_and_no_formula() {
    let directory = TestDirectory::new();
    let texts = ["=SUM(A1) acme", " +acme, \"east\"", "@acme", "-acme\u{1b}[2J"];
    directory.save_json(
        "rows.jsonl",
        (-1..).zip(texts).map(|(id, text)| json!({"id": id, "text": text})),
    );
    assert!(!directory.run_successfully("match rows.jsonl").contains('\u{1b}'));
    for (file, prefix) in [("out.csv", "'"), ("out.tsv", "'"), ("out.parquet", "")] {
        assert_eq!(
            directory.json(&format!("match rows.jsonl --text-field text^2 -o {file}"))[0]["rows"],
            4
        );
        directory.run_successfully(&format!(
            "build i {file} --id-field a --text-field a_text --store-field b_text --overwrite"
        ));
        for (id, text) in (-1..).zip(texts) {
            let document = &directory.json(&format!("get i -- {id}"))[0];
            assert_eq!(document["text"], format!("{prefix}{text}"), "{file}");
        }
    }
}

#[test]
fn a_failed_match_changes_no_file() {
    let directory = TestDirectory::new();
    directory.save("data/old.csv", "old");
    let files = directory.files("data");
    directory.assert_failure(&format!("{MATCH} --block-field county -o data/old.csv"), &["county"]);
    directory.assert_failure(&format!("{MATCH} -o ./data/invoices.csv"), &["is an input"]);
    directory.assert_failure(&format!("{MATCH} -o data/out.xlsx"), &[".parquet"]);
    directory.assert_failure(
        "match data/invoices.csv data/customers.csv --text-field payer",
        &["payer"],
    );
    assert_eq!(directory.files("data"), files);
}

#[test]
fn groups_are_named_after_their_first_members() {
    let directory =
        TestDirectory::with_index(["red fox", "blue jay", "red fox", "owl", "jay blue", "fox red"]);
    for input in ["i", "docs.jsonl", "i --char-grams 2"] {
        let line = format!("groups {input} --min-score 0.9");
        let members = ["0:0", "2:0", "5:0", "1:1", "4:1", "3:3"];
        assert_eq!(list_pairs(&directory, &line, ["id", "group"]), members[..5]);
        assert_eq!(
            list_pairs(&directory, &format!("{line} --singletons"), ["id", "group"]),
            members
        );
        assert!(directory.run_successfully(&line).ends_with("4\t1\tjay blue\n"));
    }
}

#[test]
fn keywords_by_a_field_are_those_of_each_filter() {
    let directory = TestDirectory::with_sample();
    // Two occurrences, in one of 40 documents.
    let heaviest = &directory.json("keywords i tides")[0];
    assert_eq!(heaviest["word"], "pulls");
    assert_near(heaviest["weight"].clone(), (1.0 + 2f64.ln()) * 41f64.ln());
    let by_topic = directory.json("keywords i --by topic -k 3");
    assert!(by_topic.len() > 3);
    for expected in by_topic.chunks(3) {
        let topic = expected[0]["value"].as_str().unwrap();
        let mut filtered = directory.json(&format!("keywords i --filter topic={topic} -k 3"));
        filtered.iter_mut().for_each(|keyword| keyword["value"] = topic.into());
        assert_eq!(filtered, expected);
    }
    directory.assert_failure("keywords i no-such-id", &["no-such-id"]);
}
