//! The server's configuration.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use tfidf_index::{Synonyms, Weighting};

/// The destination and contents of the access log.
#[derive(Clone, Debug, Default)]
pub struct AccessLogOptions {
    /// The file to append to. The default is standard output.
    pub path: Option<PathBuf>,
    /// Whether lines contain the parameters `q` and `id`.
    pub includes_queries: bool,
}

/// A server's address, access rules and limits.
#[derive(Clone)]
pub struct Options {
    /// The address; port 0 selects a free port. Any but loopback needs `token` or `public`.
    pub listen: SocketAddr,
    /// The token that clients must send as `Authorization: Bearer …`.
    pub token: Option<String>,
    /// A token that authorizes only `/metrics`.
    pub metrics_token: Option<String>,
    /// Whether an address other than loopback may be served without `token`.
    pub public: bool,
    /// The additional names that the `Host` header may contain on loopback.
    pub hosts: Vec<String>,
    /// The weightings that requests may use, besides those that the index stores.
    pub weightings: Vec<Weighting>,
    /// The synonym rules of requests that have none of their own.
    pub synonyms: Option<Arc<Synonyms>>,
    /// The number of search threads; 0 is one per core.
    pub threads: usize,
    /// The number of requests that may wait for a search thread. Further ones get status 503.
    pub queue: usize,
    /// The maximum of `k + offset`, and of the other parameters that count results.
    pub max_k: usize,
    /// The maximum size of a request body, in bytes.
    pub max_body: usize,
    /// The maximum total size of the large responses that are not yet sent, in bytes.
    pub max_pending: usize,
    /// The time limit of a request: receiving its body, queueing and searching.
    pub timeout: Duration,
    /// The time after which a connection is closed if its client stops reading a response.
    pub write_timeout: Duration,
    /// The interval between checks for a new commit.
    pub poll_interval: Duration,
    /// Enables the access log.
    pub access_log: Option<AccessLogOptions>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            token: None,
            metrics_token: None,
            public: false,
            hosts: Vec::new(),
            weightings: Vec::new(),
            synonyms: None,
            threads: 0,
            queue: 256,
            max_k: 1000,
            max_body: 1 << 20,
            max_pending: 256 << 20,
            timeout: Duration::from_secs(5),
            write_timeout: Duration::from_secs(10),
            poll_interval: Duration::from_millis(250),
            access_log: None,
        }
    }
}
