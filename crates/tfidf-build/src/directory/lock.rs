//! The lock that admits one writer. The system releases it when the process dies.

use std::{
    fs::{File, TryLockError},
    io::ErrorKind::PermissionDenied,
    path::Path,
    process, thread,
    time::Duration,
};

use tfidf_core::{Error, Result};

use crate::platform::{self, LockGuard};

/// The lock file's name in an index's directory.
pub const LOCK_FILE: &str = "tfidf.lock";

/// A process that is being spawned keeps its parent's descriptors, and so their locks, until it
/// calls `exec`. A lock that appears busy is tried again after each of these delays.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(10)];

/// The exclusive lock on an index's directory.
pub struct WriterLock {
    guard: Option<LockGuard>,
    process_id: u32,
}

impl WriterLock {
    /// Locks `directory`, or returns `None` if another writer has locked it.
    pub fn acquire(directory: &Path) -> Result<Option<Self>> {
        let path = directory.join(LOCK_FILE);
        for delay in [Duration::ZERO].into_iter().chain(RETRY_DELAYS) {
            thread::sleep(delay);
            let file = match File::options().create(true).append(true).read(true).open(&path) {
                // Another user created the file. Only NFS needs write access to lock it.
                Err(cause) if cause.kind() == PermissionDenied && path.exists() => {
                    File::open(&path)
                }
                file => file,
            };
            let file = file.map_err(Error::io(&path))?;
            match file.try_lock() {
                Ok(()) if platform::is_same_file(&file, &path) => {
                    let guard = Some(LockGuard::new(file).map_err(Error::io(&path))?);
                    return Ok(Some(Self { guard, process_id: process::id() }));
                }
                Ok(()) | Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => return Err(Error::Io { path, cause }),
            }
        }
        Ok(None)
    }

    /// Whether this is a copy of the lock in a forked child, which does not own it.
    pub fn is_inherited(&self) -> bool {
        process::id() != self.process_id
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.guard.take());
        }
    }
}
