//! Limits on sizes, time and memory.

use std::net::Shutdown;

use super::*;

#[test]
fn k_and_bodies_are_limited() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, Options { max_k: 3, max_body: 12, ..create_options() });
    assert_eq!(server.get("/search?q=cat").get_hits().len(), 3);
    for over in [
        "k=4",
        "k=2&offset=2",
        "k=4000000000",
        "k=1&offset=18446744073709551615",
        "facet_size=4",
        "feedback_docs=4",
    ] {
        server.get(&format!("/search?q=cat&{over}")).assert_error(400, "limit of 3");
    }
    assert_eq!(server.post("/search", r#"{"q":"bird"}"#).get_ids(), ["bird"]);
    // A declared length is refused before the body comes, and an undeclared one as it grows.
    for rest in
        ["Content-Length: 13\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\nd\r\n1234567890123"]
    {
        let request = format!("POST /search HTTP/1.1\r\nHost: localhost\r\n{rest}");
        server.connect().send(&request).assert_error(413, "limit of 12 bytes");
    }
}

#[test]
fn a_query_of_too_many_terms_is_refused() {
    let (index, _directory) = build_sample();
    let words: String = (0..70_000).map(|n| format!("w{n} ")).collect();
    let response = start_server(&index, create_options()).post("/search", json!({ "q": words }));
    response.assert_error(400, "limit of 65536");
}

#[test]
fn a_request_that_times_out_releases_its_slot() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, Options { timeout: Duration::ZERO, ..create_options() });
    server.get("/search?q=cat").assert_error(504, "deadline");
    let stalled = "POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{";
    server.connect().send(stalled).assert_error(408, "timeout=0ns");
    wait_until("the slots are released", || server.get_metric("tfidf_admitted") == 0.0);
}

#[test]
fn a_full_server_sheds_searches_and_stays_healthy() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, Options { threads: 1, queue: 1, ..create_options() });
    let (mut waiting, disconnecting) = (server.begin_search(), server.begin_search());
    let rejected = server.get("/search?q=cat");
    rejected.assert_error(503, "busy");
    assert_eq!(rejected.get_header("retry-after"), Some("1"));
    assert_eq!(server.get("/health").status, 200);
    assert_eq!(server.get_metric("tfidf_admitted"), 2.0);

    drop(disconnecting);
    wait_until("the disconnected slot is released", || server.get("/search?q=cat").status == 200);
    assert_eq!(waiting.send("{}").get_ids(), ["bird"]);
}

#[test]
fn unsatisfiable_options_fail_at_start_up() {
    let (index, _directory) = build_sample();
    let get_error = |options| Server::bind(index.clone(), options).err().unwrap().to_string();
    let weightings = (1..=5).map(|k1| format!("bm25:k1={k1}").parse().unwrap()).collect();
    assert!(get_error(Options { weightings, ..create_options() }).contains("5 weightings"));
    let first = start_server(&index, create_options());
    assert!(get_error(Options { listen: first.address, ..create_options() }).contains("--listen"));
}

#[test]
fn a_huge_filter_gets_a_short_error() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    let filter = json!({ "é".repeat(50_000): vec![1; 100_000] });
    let response = server.post("/search", json!({ "q": "cat", "filter": filter }));
    response.assert_error(400, "shelf");
    assert!(response.body.len() < 2000);
    let filter = json!({ "shelf": vec!["a=b"; 150_000] });
    assert_eq!(server.post("/search", json!({ "q": "cat", "filter": filter })).get_hits().len(), 1);
}

#[test]
fn a_half_closed_connection_gets_its_response() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    for _ in 0..20 {
        let mut client = server.connect();
        write!(client.0.get_mut(), "GET /search?q=bird HTTP/1.1\r\nHost: localhost\r\n\r\n")
            .unwrap();
        client.0.get_ref().shutdown(Shutdown::Write).unwrap();
        assert_eq!(client.read_response().get_ids(), ["bird"]);
    }
}

#[test]
fn an_oversized_request_can_be_sent_completely_and_gets_its_status() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    server.post("/search", " ".repeat(20 << 20)).assert_error(413, "limit of 1048576 bytes");
    for (header_bytes, expected_status) in [(60_000, 200), (100_000, 431), (5 << 20, 431)] {
        let padding = "x".repeat(header_bytes);
        let request = format!("GET /health HTTP/1.1\r\nHost: localhost\r\nX: {padding}\r\n\r\n");
        assert_eq!(server.connect().send(&request).status, expected_status);
    }
}

/// More than the socket buffers of a client that does not read can contain.
const LARGE_RESPONSE_BYTES: usize = 6 << 20;

fn start_server_with_large_documents(options: Options) -> (TestServer, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    // JSON escapes this character as six bytes.
    let text = format!("cat{}dog", "\u{1}".repeat(LARGE_RESPONSE_BYTES / 6));
    build_index(directory.path(), &["a", "b"].map(|id| (id, "cats", text.as_str())));
    (start_server(&Index::open(&directory).unwrap(), options), directory)
}

/// Requests a large document, and reads only the first bytes of the response.
fn stall_reader(server: &TestServer) -> Client {
    let mut client = server.connect();
    write!(client.0.get_mut(), "GET /get?id=a HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert!(client.0.fill_buf().unwrap().starts_with(b"HTTP/1.1 200"));
    client
}

#[test]
fn pending_responses_have_a_byte_budget() {
    let max_pending = 5 * LARGE_RESPONSE_BYTES / 2;
    let options = Options { max_pending, write_timeout: TIMEOUT, ..create_options() };
    let (server, _directory) = start_server_with_large_documents(options);
    let [mut resuming, _stalled] = [(); 2].map(|()| stall_reader(&server));
    server.get("/get?id=a").assert_error(503, "large responses");
    assert_eq!(server.get("/search?q=cat").get_ids(), ["a", "b"]);
    assert!(resuming.read_response().body.len() > LARGE_RESPONSE_BYTES);
    wait_until("a sent response is released", || server.get("/get?id=a").status == 200);
}

#[test]
fn a_stalled_reader_is_disconnected_after_the_write_timeout() {
    let options = Options { write_timeout: Duration::from_millis(50), ..create_options() };
    let (server, _directory) = start_server_with_large_documents(options);
    let mut stalled = stall_reader(&server);
    wait_until("the response is dropped", || server.get_metric("tfidf_pending_bytes") == 0.0);
    assert!(stalled.read_response().body.len() < LARGE_RESPONSE_BYTES);
}

#[test]
fn the_hits_of_one_response_have_a_byte_limit() {
    let options = Options { max_pending: 1 << 20, ..create_options() };
    let (server, _directory) = start_server_with_large_documents(options);
    server.get("/search?q=cat&text").assert_error(400, "bytes in a response");
    assert_eq!(server.get("/search?q=cat&text&k=1").get_ids(), ["a"]);
}

/// The server's own timer is far later than `timeout`, so each 504 comes from the search thread.
#[test]
fn expensive_requests_stop_at_their_timeout() {
    let directory = tempfile::tempdir().unwrap();
    let text: String = (0..100_000).map(|number| format!("w{number} ")).collect();
    build_index(directory.path(), &[("long", "cats", &text), ("short", "cats", "w1")]);
    let server = start_server(&Index::open(&directory).unwrap(), create_options());
    let values: Vec<_> = (0..100_000).collect();
    for (path, mut body) in [
        ("/similar", json!({ "id": "long" })),
        ("/search", json!({ "q": "w1", "filter": { "shelf": values } })),
        ("/search", json!({ "q": "w99999", "snippets": true, "snippet_chars": text.len() })),
    ] {
        body["timeout"] = 0.0002.into();
        server.post(path, body).assert_error(504, "deadline");
    }
}
