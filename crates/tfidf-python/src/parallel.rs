//! Runs work on threads that are scoped to one call.

use std::convert::Infallible;
use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use tfidf_index::{CancellationToken, parallel};

const MAX_THREAD_COUNT: usize = 1024;

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns `requested` if it is positive, else `OMP_NUM_THREADS`, else the CPU count. joblib sets
/// that variable in its workers, so that a parallel grid search does not oversubscribe the CPUs.
pub fn get_thread_count(requested: Option<usize>) -> usize {
    let read_variable = || std::env::var("OMP_NUM_THREADS").ok()?.parse().ok();
    let count = requested.filter(|&count| count > 0).or_else(read_variable);
    count.filter(|&count| count > 0).unwrap_or_else(parallel::get_cpu_count).min(MAX_THREAD_COUNT)
}

/// Maps `items` in order, on `thread_count` threads.
pub fn map<T, R: Send>(
    thread_count: usize,
    items: impl Iterator<Item = T> + Send,
    function: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut results = Vec::new();
    let work = |(): &mut (), item| Ok::<_, Infallible>(function(item));
    let Ok(()) = parallel::map_ordered(&mut vec![(); thread_count], items, work, |result| {
        results.push(result);
        Ok(())
    });
    results
}

/// Runs `background` on another thread while this one runs `foreground`, and returns both results.
pub fn run_beside<A: Send, B>(
    py: Python<'_>,
    background: impl FnOnce() -> A + Send,
    foreground: impl FnOnce() -> B,
) -> PyResult<(A, B)> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, background)?;
        let result = foreground();
        Ok((py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic)), result))
    })
}

/// Runs `work` without the GIL. If a signal handler raises, as that of Ctrl-C does, this cancels
/// `token`, waits for `work` to return, and returns the handler's exception.
pub fn run_interruptibly<T: Send>(
    py: Python<'_>,
    token: &CancellationToken,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    // Only the main thread runs signal handlers, so the caller polls while another thread works.
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, completion) = mpsc::channel::<Infallible>();
            let worker = thread::Builder::new().spawn_scoped(scope, || {
                let _disconnect_on_return = sender;
                work()
            })?;
            while completion.recv_timeout(SIGNAL_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // A daemon thread cannot attach while the interpreter exits.
                let outcome = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
                outcome.inspect_err(|_| token.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    })
}
