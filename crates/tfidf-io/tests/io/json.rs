use proptest::prelude::*;
use serde_json::json;

use super::*;

#[test]
fn numbers_nulls_and_lists_are_read_as_people_mean_them() {
    let content = r#"{"id": 7, "text": null}
        {"id": 8.0, "text": ["a", null, "b"]}
        {"id": 18446744073709551615, "text": 1984}
        {" ID ": "x", "Text": "body", "TITLE": "head"}
        {"_id": {"$oid": "f"}, "docid": "y", "contents": "\u00e9\n"}
        {"docid": "no", "id": "z", "contents": "unread", "text": "read"}"#;
    let expected = [
        ("7", ""),
        ("8", "a b"),
        ("18446744073709551615", "1984"),
        ("x", "head body"),
        ("y", "é\n"),
        ("z", "read"),
    ];
    assert_eq!(read_file("a.jsonl", content), to_documents(&expected));
}

#[test]
fn fields_are_chosen_weighted_and_nested() {
    let content =
        r#"{"sku": "a", "Name": "pen", "more": {"body": "blue", "tags": ["x", 2, true]}}"#;
    let options = select_fields(Some("SKU"), &["more.body", "name^3"], &["name", "more.tags"]);
    let (read, _) = read_with("a.json", content, &options).unwrap();
    assert_eq!((&*read[0].id, &*read[0].text), ("a", "blue pen^3"));
    assert_eq!(read[0].fields, ["name=pen", "more.tags=x", "more.tags=2", "more.tags=true"]);
    assert_error(
        read_with("a.json", content, &select_fields(None, &["name"], &["colour"])),
        &["\"colour\"", "spelling"],
    );
    assert_error(
        read_with("a.json", content, &select_fields(None, &["name"], &["more"])),
        &["more.NAME"],
    );
    assert_error(
        read_with("a.json", content, &select_fields(Some("key"), &["name"], &[])),
        &["\"key\"", "\"sku\""],
    );
}

#[test]
fn missing_text_is_an_error_in_a_whole_file_and_counted_in_a_record() {
    assert_rejected("a.jsonl", r#"{"id": 1, "body": "x"}"#, &["\"body\"", "\"id\"", "text_field="]);
    let content = "{\"id\": 1}\n{\"id\": 2, \"text\": \"x\"}";
    let (read, summary) = read_with("a.jsonl", content, &Options::default()).unwrap();
    assert_eq!(
        (read, summary.notes),
        (to_documents(&[("1", ""), ("2", "x")]), vec![Note::WithoutText(1)])
    );
}

#[test]
fn a_bad_record_is_named_by_its_line() {
    for (record, cause) in [
        (r#"{"id": 2, "text": "x""#, "bad JSON"),
        (r#"{"id": 2, "text": "x"} {"id": 3}"#, "trailing characters"),
        (r#"{"id": 2, "text": NaNa}"#, "bad JSON"),
        (r#"{'id': 2}"#, "bad JSON"),
        (r#"["x"]"#, "expected an object"),
        (r#"{"text": "x"}"#, "needs one id"),
        (r#"{"id": "", "text": "x"}"#, "needs one id"),
        (r#"{"id": [2, 3], "text": "x"}"#, "needs one id"),
        (r#"{"id": 123456789012345678901234567890}"#, "lose digits"),
    ] {
        let content = format!("{{\"id\": 1, \"text\": \"x\"}}\n\n{record}\n{{\"id\": 4}}");
        assert_rejected("a.jsonl", content, &["a.jsonl, line 3:", cause]);
    }
    assert_rejected("a.jsonl", "{\"text\": \"x\"}\n{\"id\": 1}", &["line 2:", "first has none"]);
    assert_rejected("a.json", "[\n{\n\"id\": 1,\n\"text\": x\n}]", &["line 4:", "bad JSON"]);
    assert_rejected(
        "a.json",
        "[\n{\"text\": \"x},\n{\"text\": \"y\"}]",
        &["line 2:", "still open"],
    );
    assert_rejected("a.json", "[{\"text\": \"x\"},\n", &["ends inside its array"]);
    assert_rejected("a.json", "[{\"text\": \"x\"},\n{\"te", &["line 2:", "never closed"]);
}

#[test]
fn nesting_stops_at_128() {
    let nested = |depth: usize| {
        format!("{{\"text\": \"x\", \"deep\": {}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    assert_eq!(read_file("a.jsonl", nested(128)), to_documents(&[("1", "x")]));
    for depth in [129, 1_000_000] {
        assert_rejected("a.jsonl", nested(depth), &["line 1:", "more than 128 deep"]);
    }
}

#[test]
fn an_object_may_span_lines_anywhere_in_a_file() {
    let (split, whole) =
        ("{\"id\":\"a\",\"text\":\"moon\"\n}\n", "{\"id\":\"b\",\"text\":\"sun\"}\n");
    let nested = "{\"id\":\"c\",\"meta\":{}\n,\"text\":\"star\"}\n";
    let content = [split, whole, nested, "\u{feff}", whole, split].concat();
    let expected = [("a", "moon"), ("b", "sun"), ("c", "star"), ("b", "sun"), ("a", "moon")];
    assert_eq!(read_file("a.jsonl", content), to_documents(&expected));
}

#[test]
fn non_finite_numbers_are_null_and_unpaired_surrogates_are_replaced() {
    let content = r#"{"id": "a", "x": [NaN, -Infinity, 2], "text": "NaN \"Infinity\" \ud83d \ud83d\ude00 \ude00 \\ud83d", "y": Infinity}"#;
    let read = read_with("a.jsonl", content, &select_fields(None, &[], &["x", "y"])).unwrap().0;
    assert_eq!(read[0].text, "NaN \"Infinity\" \u{fffd} 😀 \u{fffd} \\ud83d");
    assert_eq!(read[0].fields, ["x=2"]);
}

#[test]
fn the_last_of_a_repeated_key_counts_but_each_object_of_a_list_does() {
    let content = r#"{"id": 1, "text": "old", "m": {"x": 1}, "id": 2, "text": "new", "m": [{"x": 2, "x": 3}, {"x": 4}]}"#;
    let read = read_with("a.jsonl", content, &select_fields(None, &[], &["m.x"])).unwrap().0;
    assert_eq!((&*read[0].id, &*read[0].text), ("2", "new"));
    assert_eq!(read[0].fields, ["m.x=3", "m.x=4"]);
}

#[test]
fn an_object_as_a_text_field_gives_its_strings() {
    let content = r#"{"id": 1, "text": {"en": "moon", "size": 3, "other": [{"de": "Mond"}]}}"#;
    assert_eq!(read_file("a.jsonl", content), to_documents(&[("1", "moon Mond")]));
}

proptest! {
    #![proptest_config(seed_cases(100))]

    #[test]
    fn floats_keep_their_value(value in prop::num::f64::NORMAL) {
        let content = json!({"text": "x", "value": value}).to_string();
        let read = read_with("a.json", content, &select_fields(None, &[], &["value"])).unwrap().0;
        prop_assert_eq!(read[0].fields[0]["value=".len()..].parse(), Ok(value));
    }

    #[test]
    fn any_layout_gives_back_what_was_written(texts in prop::collection::vec(r#"[a{}\[\]",\\\né😀 ]{0,12}"#, 0..6)) {
        let objects: Vec<_> =
            texts.iter().enumerate().map(|(id, text)| json!({"id": id, "other": {"text": text}, "text": text})).collect();
        for content in [
            objects.iter().map(|object| format!("{object}\n")).collect(),
            objects.iter().map(|object| format!("{object:#}\n")).collect(),
            format!("{}", json!(objects)),
            format!("{:#}", json!(objects)),
        ] {
            let read: Vec<_> = read_file("a.json", content).into_iter().map(|doc| doc.text).collect();
            prop_assert_eq!(&read, &texts);
        }
    }
}

#[test]
fn a_record_larger_than_a_batch_is_read_as_a_small_one() {
    let escapes = r#"\"\\\/\b\f\n\r\t \u00e9é\\u0041 \ud83d\ude00\ud83d\n\ude00"#;
    let expected = "\"\\/\u{8}\u{c}\n\r\t éé\\u0041 😀\u{fffd}\n\u{fffd}";
    let padding = "x".repeat(1 << 20);
    let options = select_fields(None, &["a.text"], &["n"]);
    let read_lines = |rest: &str| {
        let large = format!(r#"{{"id": 2, "a": {{"text": ["{escapes}{padding}", "b"]}}, {rest}}}"#);
        let lines = [r#"{"id": 1, "a": {"text": "first"}}"#, &large, r#"{"id": 3}"#];
        read_with("a.jsonl", lines.join("\n"), &options)
    };
    for rest in [r#""n": 1.50"#, r#""n": [NaN, 1.5]"#] {
        let documents = read_lines(rest).unwrap().0;
        assert!(documents.iter().map(|document| &document.id).eq(["1", "2", "3"]));
        assert_eq!(documents[1].text.replace(&padding, "…"), format!("{expected}… b"));
        assert_eq!(documents[1].fields, ["n=1.5"]);
    }
    assert_error(read_lines(r#""n": "\x""#), &["line 2", "invalid escape"]);
    assert_error(read_lines(r#""n": {"a": 1}"#), &["line 2", "n.NAME"]);
}
