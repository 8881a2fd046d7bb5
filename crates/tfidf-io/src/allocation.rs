//! Buffers for the text of one large record.

use crate::BATCH_BYTES;

/// glibc maps an allocation of this size separately, and unmaps it when it is freed. A smaller one
/// may stay resident in the heap of each thread that has used one.
const MIN_MAPPED_BYTES: usize = 32 << 20;

/// The capacity to reserve for `len` bytes, so that a large buffer's memory is returned to the
/// operating system when it is dropped. The unused pages are never resident.
#[inline]
pub(crate) fn choose_capacity(len: usize) -> usize {
    if len > 2 * BATCH_BYTES { len.max(MIN_MAPPED_BYTES) } else { len }
}
