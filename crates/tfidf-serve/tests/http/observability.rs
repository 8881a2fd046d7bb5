//! Metrics, the access log and the OpenAPI document.

use tfidf_serve::AccessLogOptions;

use super::*;

#[test]
fn metrics_count_by_endpoint_and_status() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    for target in ["/search?q=cat", "/search?q=dog", "/search", "/unknown"] {
        server.get(target);
    }
    for (name, value) in [
        (r#"tfidf_requests_total{endpoint="/search",status="200"}"#, 2.0),
        (r#"tfidf_requests_total{endpoint="/search",status="400"}"#, 1.0),
        (r#"tfidf_requests_total{endpoint="other",status="404"}"#, 1.0),
        (r#"tfidf_request_seconds_bucket{le="+Inf",endpoint="/search"}"#, 3.0),
        ("tfidf_documents", 5.0),
    ] {
        assert_eq!(server.get_metric(name), value, "{name}");
    }
}

#[test]
fn build_info_contains_the_escaped_label() {
    let directory = tempfile::tempdir().unwrap();
    let writer = IndexBuilder::new().label("a \"b\" \\ c").create(&directory).unwrap();
    writer.commit().unwrap();
    let server = start_server(&Index::open(&directory).unwrap(), create_options());
    let labels =
        format!(r#"version="{}",generation="1",label="a \"b\" \\ c""#, env!("CARGO_PKG_VERSION"));
    assert_eq!(server.get_metric(&format!("tfidf_build_info{{{labels}}}")), 1.0);
    assert_eq!(server.get("/info").parse_json()["label"], "a \"b\" \\ c");
}

#[test]
fn the_access_log_contains_queries_only_on_request() {
    let (index, directory) = build_sample();
    for includes_queries in [false, true] {
        let path = directory.path().join(format!("{includes_queries}.log"));
        let access_log = Some(AccessLogOptions { path: Some(path.clone()), includes_queries });
        let server = start_server(&index, Options { access_log, ..create_options() });
        let response = server.get("/search?q=private%0A%C2%9B");
        server.post("/get", json!({ "id": "private" }));
        server.get("/private");
        let TestServer { thread, _shutdown_sender: sender, .. } = server;
        drop(sender);
        thread.join().unwrap().unwrap();

        let log = std::fs::read_to_string(path).unwrap();
        assert_eq!((log.contains("private"), log.contains('\u{9b}')), (includes_queries, false));
        let entries: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
        let summarize = |entry: &Value| json!([entry["method"], entry["path"], entry["status"]]);
        let expected =
            json!([["GET", "/search", 200], ["POST", "/get", 404], ["GET", "other", 404]]);
        assert_eq!(Value::from_iter(entries.iter().map(summarize)), expected);
        assert_eq!(entries[0]["bytes"], response.body.len());
        assert_eq!(entries[0]["client"], "127.0.0.1");
        assert_eq!(entries[0]["q"].as_str(), includes_queries.then_some("private\n\u{9b}"));
    }
}

#[test]
fn the_openapi_document_lists_exactly_the_accepted_parameters() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    let document = server.get("/openapi.json").parse_json();
    let parameters = document["paths"]["/explain"]["get"]["parameters"].as_array().unwrap();
    let documented: Vec<_> =
        parameters.iter().map(|entry| entry["name"].as_str().unwrap()).collect();

    let error = server.get("/explain?q=a&id=b&unknown").parse_json_with_status(400);
    let mut accepted: Vec<_> =
        error["error"].as_str().unwrap().split('`').skip(3).step_by(2).collect();
    accepted.sort_unstable();
    assert_eq!(documented, accepted);
}
