//! Serves one connection, with a write timeout and a lingering close.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{Router, extract::Request};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
    sync::watch,
    time::{self, Instant, Sleep},
};

/// The time limit for receiving a request's headers, including the idle time before them. It
/// exceeds the 60 seconds for which load balancers usually keep idle connections.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// The maximum size of a request line and its headers.
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A client that reads a response more slowly, on average, reaches the write timeout.
const MIN_BYTES_PER_SECOND: f64 = 32e3;
/// The time for which input is discarded after the last response.
const LINGER_TIMEOUT: Duration = Duration::from_secs(5);

/// A change of `shutdown` closes the connection after its current request. The receiver is dropped
/// when the last response has been sent.
pub async fn serve_connection(
    mut stream: TcpStream,
    router: Router,
    write_timeout: Duration,
    mut shutdown: watch::Receiver<()>,
) {
    let Ok(client_address) = stream.peer_addr() else { return };
    let _ = stream.set_nodelay(true);
    // Without this the kernel queues megabytes for a stalled client, and reports a slow client's
    // progress only when a third of them are sent.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(128 << 10);

    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(client_address);
        router.call(request)
    });
    let io = TokioIo::new(TimedStream { stream: &mut stream, write_timeout, timer: None });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(2 * MAX_HEADER_BYTES)
        .half_close(true)
        .serve_connection(io, service);
    tokio::select! {
        _ = &mut connection => {}
        _ = shutdown.changed() => {
            Pin::new(&mut connection).graceful_shutdown();
            let _ = (&mut connection).await;
        }
    }
    drop((connection, shutdown));

    // Closing a socket with unread input resets it, which would discard a response such as 413
    // while the client is still sending.
    let _ = stream.shutdown().await;
    let _ =
        time::timeout(LINGER_TIMEOUT, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}

/// A stream whose writes fail if the peer stops reading, or reads too slowly.
///
/// The first blocked write of a response starts a timer of `write_timeout`. Each byte written
/// postpones it by `1 / MIN_BYTES_PER_SECOND`, to at most `write_timeout` from then.
struct TimedStream<'a> {
    stream: &'a mut TcpStream,
    write_timeout: Duration,
    timer: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for TimedStream<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for TimedStream<'_> {
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffers: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, write_timeout, timer } = self.get_mut();
        let Poll::Ready(byte_count) = Pin::new(stream).poll_write_vectored(context, buffers)?
        else {
            let timer = timer.get_or_insert_with(|| Box::pin(time::sleep(*write_timeout)));
            ready!(timer.as_mut().poll(context));
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        };
        if let Some(timer) = timer {
            let extension = Duration::from_secs_f64(byte_count as f64 / MIN_BYTES_PER_SECOND);
            let deadline = (timer.deadline() + extension).min(Instant::now() + *write_timeout);
            timer.as_mut().reset(deadline);
        }
        Poll::Ready(Ok(byte_count))
    }

    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(buffer)])
    }

    /// Makes hyper keep a body until it is sent, where it would otherwise copy and drop it.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// Hyper flushes when it has written all its buffers.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.timer = None;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
