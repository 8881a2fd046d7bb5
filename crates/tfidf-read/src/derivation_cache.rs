//! Caches what a snapshot derives in memory.
//!
//! No mutex is used: a process may fork while another thread derives, and a mutex that this thread
//! holds would never be released in the child.

use std::{
    process,
    sync::{
        Arc,
        atomic::{
            AtomicU32,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
    thread,
    time::Duration,
};

use arc_swap::ArcSwap;
use tfidf_core::{CancellationToken, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A least-recently-used cache, in which concurrent requests for one key derive its value once.
pub struct DerivationCache<K, V> {
    capacity: usize,
    /// The most recently used first.
    entries: ArcSwap<Vec<(K, Arc<V>)>>,
    /// The id of the process in which a thread is deriving, or 0.
    deriving_process: AtomicU32,
}

impl<K: Clone + PartialEq, V> DerivationCache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: ArcSwap::default(), deriving_process: AtomicU32::new(0) }
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        let entries = self.entries.load();
        let index = entries.iter().position(|(other, _)| other == key)?;
        if index > 0 {
            self.insert(&entries[index]);
        }
        Some(Arc::clone(&entries[index].1))
    }

    fn insert(&self, entry: &(K, Arc<V>)) {
        self.entries.rcu(|entries| {
            let others = entries.iter().filter(|(key, _)| *key != entry.0);
            [entry].into_iter().chain(others).take(self.capacity).cloned().collect::<Vec<_>>()
        });
    }

    /// Whether a thread of this process is deriving.
    pub fn is_deriving(&self) -> bool {
        self.deriving_process.load(Relaxed) == process::id()
    }

    /// Returns the cached value, or calls `derive` once no other thread is deriving.
    pub fn get_or_derive(
        &self,
        key: K,
        cancellation: &CancellationToken,
        derive: impl FnOnce() -> Result<Arc<V>>,
    ) -> Result<Arc<V>> {
        let _guard = loop {
            if let Some(value) = self.get(&key) {
                return Ok(value);
            }
            // Any other id was inherited through a fork, and its thread does not exist here.
            if self.deriving_process.swap(process::id(), Acquire) != process::id() {
                break DerivationGuard(&self.deriving_process);
            }
            cancellation.check()?;
            thread::sleep(POLL_INTERVAL);
        };
        let value = self.get(&key).map_or_else(derive, Ok)?;
        self.insert(&(key, Arc::clone(&value)));
        Ok(value)
    }
}

struct DerivationGuard<'a>(&'a AtomicU32);

impl Drop for DerivationGuard<'_> {
    fn drop(&mut self) {
        self.0.store(0, Release);
    }
}

#[cfg(test)]
mod tests {
    use tfidf_core::Error;

    use super::*;

    /// Returns ten times `key`, and fails instead of waiting.
    fn load_value(cache: &DerivationCache<u32, u32>, key: u32) -> Result<u32> {
        let cancelled = CancellationToken::new();
        cancelled.cancel();
        cache.get_or_derive(key, &cancelled, || Ok(Arc::new(key * 10))).map(|value| *value)
    }

    #[test]
    fn the_least_recently_used_entry_is_evicted() {
        let cache = DerivationCache::new(2);
        assert_eq!([1, 2, 1, 3].map(|key| load_value(&cache, key).unwrap()), [10, 20, 10, 30]);
        assert_eq!([1, 2, 3].map(|key| cache.get(&key).is_some()), [true, false, true]);
    }

    #[test]
    fn a_thread_waits_for_its_own_process_and_not_for_the_parent_of_a_fork() {
        let cache = DerivationCache::new(1);
        cache.deriving_process.store(process::id(), Relaxed);
        assert!(matches!(load_value(&cache, 1), Err(Error::Cancelled)));
        cache.deriving_process.store(process::id() + 1, Relaxed);
        assert!(load_value(&cache, 1).is_ok() && !cache.is_deriving());
    }
}
