//! Cooperative cancellation, by a deadline or from another thread.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use crate::{Error, Result};

/// Stops a search, a join or a build. Clones share the flag that [`cancel`](Self::cancel) sets.
#[derive(Clone, Debug)]
pub struct CancellationToken {
    flag: Option<Arc<AtomicBool>>,
    deadline: Option<Instant>,
}

impl CancellationToken {
    /// A token without a flag. It allocates nothing, and only a deadline can trigger it.
    pub const NEVER: Self = Self { flag: None, deadline: None };

    /// A token that [`cancel`](Self::cancel) triggers.
    pub fn new() -> Self {
        Self { flag: Some(Arc::default()), deadline: None }
    }

    /// Also triggers at `deadline`, unless the token has an earlier one.
    #[must_use]
    pub fn with_deadline(mut self, deadline: Instant) -> Self {
        self.deadline = Some(self.deadline.map_or(deadline, |earlier| earlier.min(deadline)));
        self
    }

    /// Also triggers when `timeout` has elapsed from now.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).into_iter().fold(self, Self::with_deadline)
    }

    /// Triggers this token and its clones.
    pub fn cancel(&self) {
        if let Some(flag) = &self.flag {
            flag.store(true, Relaxed);
        }
    }

    /// Returns [`Error::Cancelled`] or [`Error::Deadline`] once the token has been triggered.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.flag.as_ref().is_some_and(|flag| flag.load(Relaxed)) {
            Err(Error::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::Deadline)
        } else {
            Ok(())
        }
    }
}

impl Default for CancellationToken {
    fn default() -> Self {
        Self::new()
    }
}
