//! Swaps in each new commit that passes verification.
//!
//! A request keeps the [`LoadedIndex`] that it started with, so a swap is one pointer store, and
//! the old files are unmapped when the last such request ends. Polling the manifest detects a
//! commit, a replaced symbolic link and a change on a network file system alike.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{Receiver, RecvTimeoutError},
    },
    thread,
    time::Instant,
};

use tfidf_index::{CancellationToken, Index};

use crate::{Error, Options, loaded_index::LoadedIndex, print_diagnostic};

/// The delay after a failed load, as a multiple of its duration. A damaged commit then costs at
/// most a tenth of a core, and a partly copied one is still retried.
const BACKOFF_FACTOR: u32 = 10;

/// The commit that is being served.
#[derive(Clone)]
pub struct ReloadState {
    pub loaded: Arc<LoadedIndex>,
    /// The number of commits that were served before it.
    pub swap_count: u64,
    /// Whether the index's paths lead to another commit, which cannot be loaded.
    pub is_stale: bool,
}

/// Shares the current [`ReloadState`] between the reload thread and requests.
pub struct Reloader {
    state: Mutex<ReloadState>,
}

impl Reloader {
    pub fn new(index: &Index, options: &Options) -> Result<Self, Error> {
        let loaded = Arc::new(LoadedIndex::load(index.reopen()?, &options.weightings)?);
        Ok(Self { state: Mutex::new(ReloadState { loaded, swap_count: 0, is_stale: false }) })
    }

    pub fn get_state(&self) -> ReloadState {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Polls for new commits until the sender of `shutdown` is dropped.
    pub fn poll_commits(&self, options: &Options, shutdown: &Receiver<()>) {
        let (mut delay, mut last_warning) = (options.poll_interval, String::new());
        let mut norm_refresh: Option<NormRefresh> = None;
        while shutdown.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
            // `old` outlives the lock guard below, so no file is unmapped under the lock.
            let (old, start_time) = (self.get_state(), Instant::now());
            let new = load_latest(&old, options).unwrap_or_else(|error| {
                let warning = format!("warning: still serving the earlier commit: {error}");
                if !old.is_stale || warning != last_warning {
                    print_diagnostic(&warning);
                    last_warning = warning;
                }
                ReloadState { is_stale: true, ..old.clone() }
            });
            if new.swap_count != old.swap_count {
                norm_refresh = None;
            } else if norm_refresh.is_none() {
                norm_refresh = Some(NormRefresh::start(Arc::clone(&new.loaded)));
            }
            let backoff = start_time.elapsed() * if new.is_stale { BACKOFF_FACTOR } else { 0 };
            delay = options.poll_interval + backoff;
            *self.state.lock().unwrap_or_else(PoisonError::into_inner) = new;
        }
    }
}

fn load_latest(old: &ReloadState, options: &Options) -> Result<ReloadState, Error> {
    if old.loaded.index.is_latest()? {
        return Ok(ReloadState { is_stale: false, ..old.clone() });
    }
    let loaded = Arc::new(LoadedIndex::load(old.loaded.index.reopen()?, &options.weightings)?);
    let generation = loaded.index.generation();
    print_diagnostic(format_args!("serving a new commit: generation {generation}"));
    Ok(ReloadState { loaded, swap_count: old.swap_count + 1, is_stale: false })
}

/// Recomputes the stored norms that small commits have outdated, which speeds up searches and
/// changes no result. It has its own thread so that it delays no swap, and is cancelled on drop.
struct NormRefresh(CancellationToken);

impl NormRefresh {
    fn start(loaded: Arc<LoadedIndex>) -> Self {
        let cancellation = CancellationToken::new();
        let token = cancellation.clone();
        // After a failure, searches compute the norms that they need and report any damage.
        let _ = thread::Builder::new().name("norms".into()).spawn(move || {
            for &weighting in &loaded.weightings {
                let _ = loaded.index.prepare_with(weighting, None, &token);
            }
        });
        Self(cancellation)
    }
}

impl Drop for NormRefresh {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
