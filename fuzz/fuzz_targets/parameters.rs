//! The server's parameters: any query string and body give a request or a message, and a query
//! string gives the same request as the JSON object of its values.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/tfidf-serve/src/parameters.rs"]
mod parameters;

/// Stands in for the server's module, so that the target needs no HTTP library.
mod error {
    #[derive(Debug)]
    pub struct HttpError(pub String);

    impl HttpError {
        pub fn bad_request(message: String) -> Self {
            Self(message)
        }
    }
}

use libfuzzer_sys::fuzz_target;
use parameters::Parameters;
use serde_json::{Map, Value};
use tfidf_index::SearchRequest;

fn parse_request(query_string: &str, body: &[u8]) -> Result<SearchRequest, String> {
    let request = Parameters::parse(query_string, body).and_then(Parameters::deserialize);
    request.map_err(|error| error.0)
}

fuzz_target!(|input: &str| {
    let (query_string, body) = input.split_once('\n').unwrap_or((input, ""));
    assert!(parse_request(query_string, body.as_bytes()).err().is_none_or(|e| !e.is_empty()));

    let pairs = Vec::from_iter(form_urlencoded::parse(query_string.as_bytes()));
    let object =
        Map::from_iter(pairs.iter().map(|(name, value)| (name.to_string(), Value::from(&**value))));
    if object.len() == pairs.len() {
        let actual = parse_request(query_string, b"");
        let expected = parse_request("", &serde_json::to_vec(&object).unwrap());
        assert_eq!(
            actual.map(|request| (request.q, request.k)),
            expected.map(|request| (request.q, request.k))
        );
    }
});
