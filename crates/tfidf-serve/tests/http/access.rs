//! Host names and tokens.

use super::*;

#[test]
fn loopback_accepts_only_known_host_names() {
    let (index, _directory) = build_sample();
    let server = start_server(
        &index,
        Options { hosts: vec!["Search.Example:443".into()], ..create_options() },
    );
    let send_request = |path: &str, host: &str| {
        server.connect().send(&format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n"))
    };
    for host in ["localhost:1", "LOCALHOST", "127.0.0.1:8080", "[::1]:80", "search.example"] {
        assert_eq!(send_request("/search?q=bird", host).get_ids(), ["bird"]);
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", ""] {
        for path in ["/search?q=bird", "/", "/health", "/unknown"] {
            send_request(path, host).assert_error(403, "--allow-host");
        }
    }
}

#[test]
fn a_token_protects_every_endpoint_that_reads_the_index() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, Options { token: Some("secret".into()), ..create_options() });
    let send_request = |path: &str, credentials: &str| {
        let head = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n");
        server.connect().send(&format!("{head}Authorization: {credentials}\r\n\r\n"))
    };
    let paths = "/search?q=a /similar?id=mat /explain?q=a&id=mat /get?id=mat /info /metrics /suggest?q=a /analyze?q=a";
    for path in paths.split(' ') {
        assert_eq!(server.get(path).get_header("www-authenticate"), Some("Bearer"));
        for wrong in ["Bearer secre", "Bearer secret!", "Bearer ", "Basic secret", "secret"] {
            send_request(path, wrong).assert_error(401, "Authorization: Bearer");
        }
        assert_eq!(send_request(path, "bearer secret").status, 200);
    }
    assert_eq!(server.get("/health").parse_json()["status"], "ok");
    assert!(server.get("/").get_header("content-security-policy").unwrap().contains("src 'none'"));
}

#[test]
fn only_http_1_0_may_omit_the_host_header_and_none_may_repeat_it() {
    let (index, _directory) = build_sample();
    let server = start_server(&index, create_options());
    assert_eq!(server.connect().send("GET /health HTTP/1.0\r\n\r\n").parse_json()["status"], "ok");
    for headers in ["", "Host: localhost\r\nHost: other.example\r\n"] {
        let request = format!("GET /health HTTP/1.1\r\n{headers}\r\n");
        server.connect().send(&request).assert_error(400, "one Host header");
    }
}

#[test]
fn the_metrics_token_authorizes_only_metrics() {
    let (index, _directory) = build_sample();
    let [token, metrics_token] = ["secret", "scraper"].map(|token| Some(token.into()));
    let server = start_server(&index, Options { token, metrics_token, ..create_options() });
    let get_status = |path: &str, token: &str| {
        let head = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n");
        server.connect().send(&format!("{head}Authorization: Bearer {token}\r\n\r\n")).status
    };
    let tokens = ["scraper", "secret", "wrong"];
    assert_eq!(tokens.map(|token| get_status("/metrics", token)), [200, 200, 401]);
    for path in ["/get?id=mat", "/search?q=cat", "/info"] {
        assert_eq!(tokens.map(|token| get_status(path, token)), [401, 200, 401]);
    }
}
