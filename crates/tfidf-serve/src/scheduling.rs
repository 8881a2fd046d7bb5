//! Keeps the server's threads from preempting each other.
//!
//! Each finished search wakes the I/O thread that sends its response. When every core is busy,
//! Linux lets that thread preempt the next search, and the two context switches cost a large
//! fraction of a search. Under `SCHED_BATCH` it waits for the time slice to end, and then sends many
//! responses at once. With an idle core it still runs immediately.

/// Moves the calling thread from the default scheduling policy to `SCHED_BATCH`.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn set_batch_scheduling() {
    // SAFETY: all zeros is a valid `sched_param`, which the call only reads. A failure leaves the
    // thread's policy unchanged.
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn set_batch_scheduling() {}
