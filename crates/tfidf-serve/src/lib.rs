//! A read-only HTTP server and search page for tfidf-index.
//!
//! ```no_run
//! use tfidf_index::Index;
//! use tfidf_serve::{Options, Server};
//!
//! let server = Server::bind(Index::open("books.idx")?, Options::default())?;
//! let shutdown = server.listen_for_signals()?; // SIGTERM or Ctrl-C
//! println!("http://{}", server.address());
//! server.run_until(shutdown)?;
//! # Ok::<(), tfidf_serve::Error>(())
//! ```
//!
//! I/O threads read requests and write responses, and never search. An authorized request takes a
//! slot in a bounded queue, or is rejected at once, and then runs on a search thread. So `/health`
//! and rejections stay fast however slow the searches are.
//!
//! Parameters are deserialized into [`tfidf_index::SearchRequest`], and the OpenAPI document is
//! generated from that type, so a new search option needs no code here.

mod access_log;
mod auth;
mod budgets;
mod connection;
mod description;
mod error;
mod handlers;
mod loaded_index;
mod metrics;
mod openapi;
mod options;
mod page;
mod parameters;
mod queue;
mod reload;
mod routes;
mod scheduling;
mod server;
mod state;
mod status;

pub use error::Error;
pub use options::{AccessLogOptions, Options};
pub use server::Server;

/// Writes a line to standard error. A write error is ignored, so that the server keeps running.
fn print_diagnostic(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{message}");
}
