//! Converts C's pointers to references, and Rust's errors and panics to statuses.

use std::{
    ffi::{CStr, CString, c_char},
    fmt::Display,
    mem::MaybeUninit,
    panic::{self, AssertUnwindSafe},
    path::Path,
    ptr, slice,
};

use tfidf_index::Error;

/// The outcome of a call.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TfidfStatus {
    /// The call succeeded.
    Ok = 0,
    /// A pointer is NULL, a string is not UTF-8, or a request is invalid or over a limit.
    InvalidArgument = 1,
    /// There is no such index or document.
    NotFound = 2,
    /// A file could not be read.
    Io = 3,
    /// A file is damaged.
    Damaged = 4,
    /// The index needs a later version of the library.
    Unsupported = 5,
    /// The request's `timeout` elapsed.
    Timeout = 6,
    /// The caller's buffer is too small.
    BufferTooSmall = 7,
    /// The library has a bug, such as a panic, which was caught.
    Internal = 8,
}

pub struct CallError {
    status: TfidfStatus,
    message: String,
}

impl CallError {
    pub fn new(status: TfidfStatus, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid_argument(name: &str, cause: impl Display) -> Self {
        Self::new(TfidfStatus::InvalidArgument, format_args!("invalid {name}: {cause}"))
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(TfidfStatus::Internal, format_args!("internal error: {cause}"))
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NoIndex { .. } | Error::UnknownId { .. } | Error::UnknownDocument { .. } => {
                TfidfStatus::NotFound
            }
            Error::Io { .. } => TfidfStatus::Io,
            Error::Damaged { .. } => TfidfStatus::Damaged,
            Error::Version { .. } | Error::Unsupported { .. } => TfidfStatus::Unsupported,
            Error::Deadline => TfidfStatus::Timeout,
            _ => TfidfStatus::InvalidArgument,
        };
        Self::new(status, error)
    }
}

/// Runs `call`, catches any panic, and stores null or the failure's message in `*error`.
///
/// # Safety
/// `error` must be null or valid for a write.
pub unsafe fn run_guarded(
    error: *mut *mut c_char,
    call: impl FnOnce() -> Result<(), CallError>,
) -> TfidfStatus {
    // An index is immutable, so a panic leaves no broken invariant to observe.
    let result = panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
        let formatted = payload.downcast_ref().map(String::as_str);
        Err(CallError::internal(formatted.or(payload.downcast_ref().copied()).unwrap_or("panic")))
    });
    if !error.is_null() {
        let message = result.as_ref().err().map_or(ptr::null_mut(), |failure| {
            CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default().into_raw()
        });
        // SAFETY: `error` is not null, so the caller guarantees that it is writable.
        unsafe { error.write(message) };
    }
    result.map_or_else(|failure| failure.status, |()| TfidfStatus::Ok)
}

/// # Safety
/// `pointer` must be null, or point to a `T` that is valid for `'a`.
pub unsafe fn borrow_value<'a, T>(name: &str, pointer: *const T) -> Result<&'a T, CallError> {
    // SAFETY: guaranteed by the caller.
    unsafe { pointer.as_ref() }.ok_or_else(|| CallError::invalid_argument(name, "NULL"))
}

/// Borrows an array that may be uninitialized. An empty one may be null.
///
/// # Safety
/// `pointer` must be null, or valid for exclusive writes of `length` elements for `'a`.
pub unsafe fn borrow_output<'a, T>(
    name: &str,
    pointer: *mut T,
    length: usize,
) -> Result<&'a mut [MaybeUninit<T>], CallError> {
    match (length, pointer.is_null()) {
        (0, _) => Ok(&mut []),
        (_, true) => Err(CallError::invalid_argument(name, "NULL")),
        // A negative size converted to `size_t`.
        _ if length > isize::MAX as usize / size_of::<T>() => {
            Err(CallError::invalid_argument(name, format_args!("length={length} is too large")))
        }
        // SAFETY: guaranteed by the caller.
        _ => Ok(unsafe { slice::from_raw_parts_mut(pointer.cast(), length) }),
    }
}

/// # Safety
/// `pointer` must be null, or point to a NUL-terminated string that is valid for `'a`.
unsafe fn borrow_bytes<'a>(name: &str, pointer: *const c_char) -> Result<&'a [u8], CallError> {
    // SAFETY: guaranteed by the caller; `borrow_value` rejects null.
    unsafe { borrow_value(name, pointer).map(|_| CStr::from_ptr(pointer).to_bytes()) }
}

/// # Safety
/// As for [`borrow_bytes`].
pub unsafe fn borrow_text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str, CallError> {
    // SAFETY: guaranteed by the caller.
    let bytes = unsafe { borrow_bytes(name, pointer) }?;
    str::from_utf8(bytes).map_err(|cause| CallError::invalid_argument(name, cause))
}

/// A path may be any bytes on Unix, and is UTF-8 elsewhere.
///
/// # Safety
/// As for [`borrow_bytes`].
pub unsafe fn borrow_path<'a>(name: &str, pointer: *const c_char) -> Result<&'a Path, CallError> {
    #[cfg(unix)]
    // SAFETY: guaranteed by the caller.
    let path: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(unsafe { borrow_bytes(name, pointer) }?);
    #[cfg(not(unix))]
    // SAFETY: guaranteed by the caller.
    let path = unsafe { borrow_text(name, pointer) }?;
    Ok(Path::new(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let mut error = ptr::null_mut();
        // SAFETY: `error` is writable, and then owns a string from `CString::into_raw`.
        let (status, message) = unsafe {
            let status = run_guarded(&mut error, || panic::panic_any(String::from("a\0b")));
            (status, CString::from_raw(error))
        };
        assert_eq!((status, &*message), (TfidfStatus::Internal, c"internal error: a\\0b"));
    }
}
