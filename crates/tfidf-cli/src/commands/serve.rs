//! The command that serves searches over HTTP.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use tfidf_index::{Synonyms, Weighting};
use tfidf_serve::{AccessLogOptions, Options, Server};

use crate::flags::{IndexArgs, ThreadArgs, parse_duration, parse_size};
use crate::output::{Output, format_count};

/// Answer searches over HTTP, with a search page; follows new commits and never changes the index
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf serve books.idx --weighting bm25
  tfidf serve part-1.idx --shard part-2.idx --listen 0.0.0.0:8080 --token-file token.txt")]
pub struct Serve {
    #[command(flatten)]
    target: IndexArgs,
    /// Also offer a weighting that the index does not store (repeatable)
    #[arg(long = "weighting", value_name = "W")]
    weightings: Vec<Weighting>,
    /// Apply these synonyms, in Solr's format, to every query
    #[arg(long, value_name = "FILE")]
    synonyms: Option<PathBuf>,
    /// Write a line of JSON for each request, to FILE or else to standard output
    #[arg(long, value_name = "FILE")]
    access_log: Option<Option<PathBuf>>,
    /// Include each request's query in the access log
    #[arg(long, requires = "access_log")]
    log_queries: bool,
    #[command(flatten)]
    access: AccessArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
struct AccessArgs {
    /// The address and port; any address but loopback needs --token-file or --public
    #[arg(long, value_name = "IP:PORT", default_value_t = Options::default().listen)]
    #[arg(value_parser = parse_address)]
    listen: SocketAddr,
    /// Require the token in this file, as `Authorization: Bearer TOKEN`
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Also accept the token in this file, for /metrics only
    #[arg(long, value_name = "FILE")]
    metrics_token_file: Option<PathBuf>,
    /// Let anyone who can reach the address read the index
    #[arg(long, conflicts_with = "token_file")]
    public: bool,
    /// On loopback, also answer requests for this host, as a proxy may send them (repeatable)
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    #[command(flatten)]
    threads: ThreadArgs,
    /// The number of searches that may wait for a thread; further ones get status 503
    #[arg(long, value_name = "N", default_value_t = Options::default().queue)]
    queue: usize,
    /// The maximum of k + offset
    #[arg(long, value_name = "N", default_value_t = Options::default().max_k)]
    max_k: usize,
    /// The maximum size of a request body
    #[arg(long, value_name = "SIZE", default_value = "1M", value_parser = parse_size)]
    max_body: usize,
    /// The maximum total size of large responses that clients have not yet read
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = parse_size)]
    max_pending: usize,
    /// The time limit of a request, including its time in the queue
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = parse_duration)]
    deadline: Duration,
    /// Close a connection whose client stops reading a response for this long
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_duration)]
    write_timeout: Duration,
}

impl Serve {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let Self { target, weightings, synonyms, access_log, log_queries, access, limits } = self;
        let options = Options {
            listen: access.listen,
            token: access.token_file.as_deref().map(read_token).transpose()?,
            metrics_token: access.metrics_token_file.as_deref().map(read_token).transpose()?,
            public: access.public,
            hosts: access.hosts,
            weightings,
            synonyms: synonyms.as_deref().map(read_synonyms).transpose()?,
            threads: limits.threads.get_thread_count(),
            queue: limits.queue,
            max_k: limits.max_k,
            max_body: limits.max_body,
            max_pending: limits.max_pending,
            timeout: limits.deadline,
            write_timeout: limits.write_timeout,
            access_log: access_log
                .map(|path| AccessLogOptions { path, includes_queries: log_queries }),
            ..Options::default()
        };
        let index = target.open()?;
        let document_count = index.documents();
        let server = Server::bind(index, options)?;
        let shutdown = server.listen_for_signals()?;
        let url = format!("http://{}/", server.address());
        output.write_summary(
            &json!({ "url": url, "documents": document_count }),
            format_args!("Serving {} at {url}", format_count(document_count, "document")),
        )?;
        output.flush()?;
        Ok(server.run_until(shutdown)?)
    }
}

fn read_token(path: &Path) -> Result<String> {
    Ok(tfidf_io::read_text(path, None)?.trim().to_owned())
}

fn read_synonyms(path: &Path) -> Result<Arc<Synonyms>> {
    let synonyms = tfidf_io::read_text(path, None)?.parse::<Synonyms>().map(Arc::new);
    synonyms.with_context(|| path.display().to_string())
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    address.map_err(|_| "expected an IP address and a port, as in 127.0.0.1:8080 or [::1]:8080")
}
