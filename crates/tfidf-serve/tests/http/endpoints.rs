//! Each endpoint returns the library's results.

use super::*;

#[test]
fn a_query_string_and_json_both_give_the_librarys_hits_to_the_bit() {
    let (index, _directory) = build_sample();
    let server =
        start_server(&index, Options { weightings: vec![Weighting::BM25], ..create_options() });
    let query = || Query::text("the cat");
    for (parameters, mut body, query) in [
        ("", json!({ "weighting": null, "filter": [] }), query()),
        ("k=2&offset=1", json!({ "k": 2, "offset": 1 }), query().top(2).offset(1)),
        ("weighting=BM25", json!({ "weighting": "bm25" }), query().weighting(Weighting::BM25)),
        ("all&exhaustive=1", json!({ "all": true, "exhaustive": true }), query().all_terms(true)),
        ("k=+1&all=TRUE", json!({ "k": "1", "all": 1 }), query().top(1).all_terms(true)),
        ("all=false", json!({ "all": false }), query()),
        (
            "without=dog&without=mat+fish",
            json!({ "without": ["dog", "mat fish"] }),
            query().without("dog mat fish"),
        ),
        ("filter=shelf=a=b", json!({ "filter": "shelf=a=b" }), query().filter("shelf", "a=b")),
        (
            "filter=shelf%3Ddogs&filter=shelf=birds",
            json!({ "filter": { "shelf": ["dogs", "birds"] } }),
            query().filter("shelf", "dogs").filter("shelf", "birds"),
        ),
    ] {
        let expected = search_library(&index, &query);
        assert_eq!(server.get(&format!("/search?q=the+cat&{parameters}")).get_hits(), expected);
        body["q"] = "the cat".into();
        assert_eq!(server.post("/search", body).get_hits(), expected);
    }
    for parameters in ["q=", "q=zebra", "q=cat&k=0", "q=%FF%00%"] {
        assert_eq!(server.get(&format!("/search?{parameters}")).get_hits(), []);
    }
    let like = Query::like(index.doc("a&b=<c> d").unwrap()).top(3);
    assert_eq!(
        server.get("/similar?id=a%26b%3D%3Cc%3E+d&k=3").get_hits(),
        search_library(&index, &like)
    );
}

#[test]
fn hits_contain_only_the_requested_parts() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    let get_keys = |target: &str| -> Vec<String> {
        let mut keys =
            Vec::from_iter(server.get(target).parse_json()["hits"][0].as_object().unwrap().clone());
        keys.sort_by(|a, b| a.0.cmp(&b.0));
        keys.into_iter().map(|(key, _)| key).collect()
    };
    assert_eq!(get_keys("/search?q=cat"), ["fields", "id", "score"]);
    assert_eq!(get_keys("/search?q=cat&fields=false"), ["id", "score"]);

    let results = server.get("/search?q=cafe+cat&k=1&count&snippets&explain").parse_json();
    let hit = &results["hits"][0];
    assert_eq!((&results["count"], &hit["fields"]), (&json!(4), &json!({ "shelf": ["cats"] })));
    let fragments = json!([
        { "text": "Café", "term": "cafe" }, { "text": ": a " }, { "text": "cat", "term": "cat" },
        { "text": ", a " }, { "text": "Cat", "term": "cat" }, { "text": " and a nap" },
    ]);
    assert_eq!(hit["snippet"], fragments);

    let explained = server.get("/explain?q=cafe+cat&id=nap").parse_json();
    assert_eq!(explained["score"], hit["score"]);
    let get_contributions = |terms: &Value| -> Vec<_> {
        let contribution = |t: &Value| (t["term"].clone(), t["contribution"].as_f64().unwrap());
        terms.as_array().unwrap().iter().map(contribution).collect()
    };
    assert_eq!(get_contributions(&hit["terms"]), get_contributions(&explained["terms"]));
    let sum: f64 = get_contributions(&hit["terms"]).iter().map(|contribution| contribution.1).sum();
    assert!((sum - hit["score"].as_f64().unwrap()).abs() < 1e-6);
    let cat = explained["terms"].as_array().unwrap().iter().find(|t| t["term"] == "cat").unwrap();
    assert_eq!((&cat["count"], &cat["df"]), (&json!(2), &json!(4)));
}

#[test]
fn a_document_and_the_index_are_described() {
    let (index, directory) = build_sample();
    let mut writer = IndexBuilder::new().open(&directory).unwrap();
    writer.delete("bird");
    writer.commit().unwrap();
    let server =
        start_server(&index, Options { weightings: vec![Weighting::BM25; 2], ..create_options() });
    let document = json!({ "id": "mat", "text": DOCUMENTS[0].2, "fields": { "shelf": ["cats"] } });
    assert_eq!(server.get("/get?id=mat").parse_json(), document);
    let info = server.get("/info").parse_json();
    assert_eq!((&info["documents"], &info["weightings"]), (&json!(4), &json!(["tfidf", "bm25"])));
    assert_eq!(info["filters"], json!({ "shelf": ["a=b", "cats", "dogs"] }));
}

#[test]
fn shards_are_served_as_one() {
    let ((whole, _directory), parts) = (build_sample(), tempfile::tempdir().unwrap());
    let paths = ["1", "2"].map(|name| parts.path().join(name));
    build_index(&paths[0], &DOCUMENTS[..2]);
    build_index(&paths[1], &DOCUMENTS[2..]);
    let server = start_server(&Index::open_shards(&paths).unwrap(), create_options());
    assert_eq!(
        server.get("/search?q=the+cat").get_hits(),
        search_library(&whole, &Query::text("the cat"))
    );
    build_index(&paths[1], &[("owl", "birds", "an owl")]);
    wait_until("the second shard swaps", || server.get("/search?q=owl").get_ids() == ["owl"]);
}

#[test]
fn an_invalid_request_gets_an_error_that_names_the_cause() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    for (target, status, substring) in [
        ("/search", 400, "missing parameter `q`"),
        ("/search?q=a&q=b", 400, "`q`: expected"),
        ("/search?q=cat&k=-1", 400, "`k`: expected a non-negative integer"),
        ("/search?q=cat&all=maybe", 400, "true or false"),
        ("/search?q=cat&fliter=shelf=cats", 400, "unknown parameter `fliter`"),
        ("/search?q=cat&filter=shelf", 400, "FIELD=VALUE"),
        ("/search?q=cat&filter=colour=red", 400, "shelf"),
        ("/search?q=cat&weighting=okapi", 400, "one of tfidf"),
        ("/search?q=cat&weighting=bm25", 400, "--weighting bm25"),
        ("/explain?q=cat&id=mat&weighting=bm25", 400, "--weighting bm25"),
        ("/search?q=cat&id=mat", 400, "either q or id"),
        ("/search?q=cat+AND+(&syntax", 400, "column"),
        ("/similar?id=emu", 404, r#"id "emu""#),
        ("/../tfidf.manifest", 404, "/search"),
    ] {
        server.get(target).assert_error(status, substring);
    }
    let deep = format!(r#"{{"q": {}"#, "[".repeat(100_000));
    for (body, substring) in [
        ("q=cat", "must be JSON"),
        (&deep, "recursion limit"),
        (r#"{"q": {"a": 1}}"#, "`q`: expected"),
        (r#"{"q": "cat", "filter": {"shelf": null}}"#, "`filter`: expected"),
    ] {
        server.post("/search", body).assert_error(400, substring);
    }
    server.post("/info", "").assert_error(405, "use GET");
}

#[test]
fn search_options_reach_the_engine() {
    let (index, _directory) = build_sample();
    let synonyms = Some(std::sync::Arc::new("hound, dog".parse().unwrap()));
    let server = start_server(&index, Options { synonyms, ..create_options() });
    for (parameters, expected_ids) in [
        ("q=cat&within=dog&within=bird", &["dog"][..]),
        ("q=%22cat+sat%22&syntax", &["mat"]),
        ("q=bar&prefix", &["dog"]),
        ("q=brid&typos", &["bird"]),
        ("q=hound", &["dog"]),
        ("q=hound&synonyms=hound,bird", &["bird"]),
        ("q=*&syntax&sort=shelf:desc&k=1", &["dog"]),
    ] {
        assert_eq!(
            server.get(&format!("/search?{parameters}")).get_ids(),
            expected_ids,
            "{parameters}"
        );
    }
    assert_eq!(server.post("/search", json!({ "q": "cat", "within": [] })).get_hits(), []);
    let response = server.get("/search?q=bird&text&facet=shelf").parse_json();
    assert_eq!(response["hits"][0]["text"], "the bird sang");
    assert_eq!(response["facets"][0]["values"], json!([{ "value": "birds", "count": 1 }]));
    server.get("/search?q=cat&timeout=0").assert_error(504, "deadline");
}

#[test]
fn a_text_is_completed_and_analyzed() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    let expected = json!({ "suggestions": [{ "text": "cat", "count": 4 }] });
    assert_eq!(server.get("/suggest?q=ca&k=1").parse_json(), expected);
    assert_eq!(
        server.get("/analyze?q=A+Caf%C3%A9!").parse_json(),
        json!({ "terms": ["a", "cafe"] })
    );
}
