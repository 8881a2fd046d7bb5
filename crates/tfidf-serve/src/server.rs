//! Starts the server, accepts connections, and shuts down gracefully.

use std::{
    io,
    net::SocketAddr,
    pin::pin,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use axum::Router;
use tfidf_index::Index;
use tokio::{
    net::TcpListener,
    runtime::{self, Runtime},
    signal,
    sync::watch,
    time,
};

use crate::{
    Error, Options, access_log::AccessLog, auth, budgets::Budgets, connection::serve_connection,
    metrics::Metrics, print_diagnostic, reload::Reloader, routes, scheduling, state::AppState,
};

const SEARCH_THREADS_PER_IO_THREAD: usize = 4;
/// At shutdown, the time for sending the last responses, and then for writing the access log.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);
/// The delay after `accept` fails, which usually means that no file descriptor is free.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(250);
/// A longer timeout could overflow an `Instant`.
const MAX_TIMEOUT: Duration = Duration::from_secs(u32::MAX as u64);

/// A server that has verified its index and bound its address.
pub struct Server {
    app: Arc<AppState>,
    router: Router,
    listener: TcpListener,
    address: SocketAddr,
    runtime: Runtime,
}

impl Server {
    /// Verifies the latest commit of an index, or of shards opened as one, and binds the address.
    pub fn bind(index: Index, mut options: Options) -> Result<Self, Error> {
        auth::check_options(&options)?;
        if options.threads == 0 {
            options.threads = tfidf_index::parallel::get_cpu_count();
        }
        options.timeout = options.timeout.min(MAX_TIMEOUT);
        options.write_timeout = options.write_timeout.min(MAX_TIMEOUT);
        let reloader = Reloader::new(&index.with_threads(options.threads), &options)?;
        // The runtime's blocking pool, which is first in, first out, provides the search threads.
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(options.threads.div_ceil(SEARCH_THREADS_PER_IO_THREAD))
            .max_blocking_threads(options.threads)
            .on_thread_start(scheduling::set_batch_scheduling)
            .enable_all()
            .build()?;
        let listener = runtime.block_on(TcpListener::bind(options.listen));
        let listener = listener.map_err(|cause| Error::Listen(options.listen, cause))?;
        let app = Arc::new(AppState {
            reloader,
            budgets: Budgets::new(&options),
            metrics: Metrics::new(),
            access_log: options.access_log.as_ref().map(AccessLog::open).transpose()?,
            options,
        });
        let router = routes::create_router(&app).map_err(io::Error::from)?;
        Ok(Self { app, router, address: listener.local_addr()?, listener, runtime })
    }

    /// The bound address, with the selected port if 0 was requested.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Installs handlers for SIGTERM and Ctrl-C now, and returns a future that either completes.
    /// Call it before announcing the address, so that no signal in between kills the process.
    pub fn listen_for_signals(&self) -> Result<impl Future + use<>, Error> {
        let _context = self.runtime.enter();
        #[cfg(unix)]
        let (mut terminate, mut interrupt) = {
            use signal::unix::{SignalKind, signal};
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
        };
        #[cfg(windows)]
        let (mut terminate, mut interrupt) =
            (signal::windows::ctrl_break()?, signal::windows::ctrl_c()?);
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }

    /// Serves until SIGTERM or Ctrl-C, then finishes the requests in progress.
    pub fn run(self) -> Result<(), Error> {
        let shutdown = self.listen_for_signals()?;
        self.run_until(shutdown)
    }

    /// Serves until `shutdown` completes, then finishes the requests in progress.
    pub fn run_until(self, shutdown: impl Future) -> Result<(), Error> {
        let Self { app, router, listener, runtime, .. } = self;
        let (_reload_guard, reload_shutdown) = mpsc::channel();
        let shared = Arc::clone(&app);
        // The reload thread only reads, so it is not joined.
        thread::Builder::new()
            .name("reload".into())
            .spawn(move || shared.reloader.poll_commits(&shared.options, &reload_shutdown))?;
        runtime.block_on(async {
            let connections = accept_connections(listener, router, &app.options, shutdown).await;
            let grace_period = app.options.timeout + FLUSH_TIMEOUT;
            if time::timeout(grace_period, connections.closed()).await.is_err() {
                print_diagnostic("warning: closing the connections that did not finish in time");
            }
        });
        runtime.shutdown_background();
        if let Some(access_log) = &app.access_log {
            access_log.flush(FLUSH_TIMEOUT);
        }
        Ok(())
    }
}

/// Accepts connections until `shutdown`, and then notifies the open ones through the returned
/// channel, which closes when they have all ended.
async fn accept_connections(
    listener: TcpListener,
    router: Router,
    options: &Options,
    shutdown: impl Future,
) -> watch::Sender<()> {
    let (connections, mut shutdown) = (watch::Sender::new(()), pin!(shutdown));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut shutdown => break,
        };
        match accepted {
            Ok((stream, _)) => {
                let (router, receiver) = (router.clone(), connections.subscribe());
                tokio::spawn(serve_connection(stream, router, options.write_timeout, receiver));
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                print_diagnostic(format_args!("warning: cannot accept a connection: {error}"));
                time::sleep(ACCEPT_RETRY_DELAY).await;
            }
        }
    }
    connections.send_replace(());
    connections
}
