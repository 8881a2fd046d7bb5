//! The bounds on queued requests and on unsent response bytes.

use std::sync::Arc;

use axum::http::StatusCode;
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    Options,
    error::{HttpError, Json},
};

/// A response up to this size is exempt from the byte budget, like the connection's own buffers, so
/// that clients that stall on large responses cannot make ordinary searches fail.
const SMALL_RESPONSE_BYTES: usize = 128 << 10;

/// A semaphore that rejects instead of waiting.
pub struct Budget {
    semaphore: Arc<Semaphore>,
    capacity: u32,
}

impl Budget {
    fn new(capacity: usize) -> Self {
        let capacity = capacity.min(Semaphore::MAX_PERMITS).try_into().unwrap_or(u32::MAX);
        Self { semaphore: Arc::new(Semaphore::new(capacity as usize)), capacity }
    }

    /// Reserves `amount`, or the whole capacity if that is less.
    pub fn reserve(&self, amount: usize, cause: &str) -> Result<OwnedSemaphorePermit, HttpError> {
        let amount = amount.min(self.capacity as usize) as u32;
        Arc::clone(&self.semaphore).try_acquire_many_owned(amount).map_err(|_| {
            let message = format!("the server is busy: {cause}; try again shortly");
            HttpError::new(StatusCode::SERVICE_UNAVAILABLE, message)
        })
    }

    pub fn get_reserved(&self) -> u64 {
        u64::from(self.capacity) - self.semaphore.available_permits() as u64
    }
}

/// The resources that requests compete for.
pub struct Budgets {
    /// The requests that are running or waiting.
    pub request_slots: Budget,
    /// The bytes of large responses that are not yet sent.
    pub pending_bytes: Budget,
}

impl Budgets {
    pub fn new(options: &Options) -> Self {
        Self {
            request_slots: Budget::new(options.threads.saturating_add(options.queue)),
            pending_bytes: Budget::new(options.max_pending),
        }
    }

    /// Charges a large body to the budget until it is sent or its connection is closed.
    pub fn reserve_body(&self, Json(mut bytes): Json) -> Result<Json<Bytes>, HttpError> {
        if bytes.len() <= SMALL_RESPONSE_BYTES {
            return Ok(Json(bytes.into()));
        }
        let cause = "too many large responses are being sent";
        let _permit = self.pending_bytes.reserve(bytes.len(), cause)?;
        bytes.shrink_to_fit();
        Ok(Json(Bytes::from_owner(ReservedBody { bytes, _permit })))
    }
}

struct ReservedBody {
    bytes: Vec<u8>,
    _permit: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for ReservedBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
