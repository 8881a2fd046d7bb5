//! Software prefetching.
//!
//! A query reads a little of each of many lists, a pattern that hardware prefetchers do not predict.

/// Prefetches `length` bytes from `start`. It changes nothing but timing.
#[inline(always)]
pub fn prefetch(bytes: &[u8], start: usize, length: usize) {
    for offset in 0..length.div_ceil(64) {
        prefetch_line(bytes.as_ptr().wrapping_add(start).wrapping_add(offset * 64));
    }
}

#[inline(always)]
#[allow(unsafe_code, unused_variables)]
fn prefetch_line(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, which neither faults nor writes,
    // whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 processor has the instruction, which neither faults nor writes,
    // whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
}
