//! Each test starts a server on a free loopback port, and sends it raw HTTP.

mod access;
mod endpoints;
mod limits;
mod observability;
mod reload;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpStream},
    path::Path,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tfidf_index::{Document, Index, IndexBuilder, Query, Weighting};
use tfidf_serve::{Options, Server};
use tokio::sync::oneshot;

/// Long enough that only a hang reaches it.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Id, shelf and text.
const DOCUMENTS: [(&str, &str, &str); 5] = [
    ("mat", "cats", "the cat sat on the mat"),
    ("dog", "dogs", "the dog barked at the cat"),
    ("nap", "cats", "Café: a cat, a Cat and a nap"),
    ("a&b=<c> d", "a=b", "the cat and the fish"),
    ("bird", "birds", "the bird sang"),
];

fn build_index(path: &Path, documents: &[(&str, &str, &str)]) {
    let builder = IndexBuilder::new().filter_field("shelf").store_field("shelf").overwrite(true);
    let mut writer = builder.create(path).unwrap();
    for &(id, shelf, text) in documents {
        writer.add(Document::new(id, text).field("shelf", shelf)).unwrap();
    }
    writer.commit().unwrap();
}

fn build_sample() -> (Index, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    build_index(directory.path(), &DOCUMENTS);
    (Index::open(&directory).unwrap(), directory)
}

fn create_options() -> Options {
    let listen = (Ipv4Addr::LOCALHOST, 0).into();
    Options {
        listen,
        timeout: TIMEOUT,
        poll_interval: Duration::from_millis(2),
        ..Options::default()
    }
}

fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert!(start_time.elapsed() < TIMEOUT, "timed out waiting until {description}");
        thread::sleep(Duration::from_millis(2));
    }
}

struct TestServer {
    address: SocketAddr,
    /// Dropping this stops the server.
    _shutdown_sender: Option<oneshot::Sender<()>>,
    thread: JoinHandle<Result<(), tfidf_serve::Error>>,
}

fn start_server(index: &Index, options: Options) -> TestServer {
    let (server, (sender, receiver)) =
        (Server::bind(index.clone(), options).unwrap(), oneshot::channel());
    let address = server.address();
    TestServer {
        address,
        _shutdown_sender: Some(sender),
        thread: thread::spawn(|| server.run_until(receiver)),
    }
}

impl TestServer {
    fn connect(&self) -> Client {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        Client(BufReader::new(stream))
    }

    fn get(&self, target: &str) -> Response {
        self.connect().get(target)
    }

    fn post(&self, target: &str, body: impl ToString) -> Response {
        let body = body.to_string();
        let head = format!("POST {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ");
        self.connect().send(&format!("{head}{}\r\n\r\n{body}", body.len()))
    }

    /// Starts a search, which occupies a queue slot until it is sent the body `{}`.
    fn begin_search(&self) -> Client {
        let mut client = self.connect();
        let head = "POST /search?q=bird HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n";
        assert_eq!(client.send(&format!("{head}Expect: 100-continue\r\n\r\n")).status, 100);
        client
    }

    fn get_metric(&self, name: &str) -> f64 {
        let text = self.get("/metrics").body;
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn get(&mut self, target: &str) -> Response {
        self.send(&format!("GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n"))
    }

    fn send(&mut self, bytes: &str) -> Response {
        self.0.get_mut().write_all(bytes.as_bytes()).unwrap();
        self.read_response()
    }

    fn read_response(&mut self) -> Response {
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let mut response =
            Response { status: head[0][9..12].parse().unwrap(), head, body: "".into() };
        let length =
            response.get_header("content-length").map_or(0, |length| length.parse().unwrap());
        (&mut self.0).take(length).read_to_string(&mut response.body).unwrap();
        response
    }
}

#[derive(Debug)]
struct Response {
    status: u16,
    head: Vec<String>,
    body: String,
}

impl Response {
    fn get_header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    fn parse_json_with_status(&self, status: u16) -> Value {
        let expected = (status, Some("application/json"));
        assert_eq!((self.status, self.get_header("content-type")), expected, "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    fn parse_json(&self) -> Value {
        self.parse_json_with_status(200)
    }

    #[track_caller]
    fn get_hits(&self) -> Vec<(String, f32)> {
        let hit = |h: &Value| (h["id"].as_str().unwrap().into(), h["score"].as_f64().unwrap() as _);
        self.parse_json()["hits"].as_array().unwrap().iter().map(hit).collect()
    }

    #[track_caller]
    fn get_ids(&self) -> Vec<String> {
        self.get_hits().into_iter().map(|hit| hit.0).collect()
    }

    #[track_caller]
    fn assert_error(&self, status: u16, substring: &str) {
        assert!(
            self.parse_json_with_status(status)["error"].as_str().unwrap().contains(substring),
            "{self:?}"
        );
    }
}

/// Returns the library's hits, which must not be empty.
fn search_library(index: &Index, query: &Query<'_>) -> Vec<(String, f32)> {
    let hits = index.search(query).unwrap();
    assert!(!hits.is_empty(), "{query:?}");
    hits.iter().map(|hit| (hit.id().unwrap(), hit.score())).collect()
}
