//! Calls from Rust into Python code, which are safe while the interpreter exits.
//!
//! Before 3.14, CPython ends a daemon thread that requests the GIL during finalization by calling
//! `pthread_exit`. Its forced unwinding aborts the process at the first Rust frame. These functions
//! declare the call as unwinding and park the thread instead, which is what CPython 3.14 does.

#![allow(unsafe_code)]

use std::{hint::black_box, mem, thread};

use pyo3::{ffi, prelude::*, types::PyIterator};

type Pointer = *mut ffi::PyObject;

/// Blocks forever if it is dropped, which only unwinding does.
struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            thread::park();
        }
    }
}

/// Returns the iterator's next item.
pub fn get_next<'py>(iterator: &Bound<'py, PyIterator>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = iterator.py();
    // SAFETY: the two ABIs differ only in whether the callee may unwind. The thread is attached,
    // the argument is an iterator, and the result is a new reference or null.
    let item = unsafe {
        let function: unsafe extern "C" fn(Pointer) -> Pointer = ffi::PyIter_Next;
        let function: unsafe extern "C-unwind" fn(Pointer) -> Pointer = mem::transmute(function);
        Bound::from_owned_ptr_or_opt(py, run_guarded(|| black_box(function)(iterator.as_ptr())))
    };
    match item {
        Some(item) => Ok(Some(item)),
        None => PyErr::take(py).map_or(Ok(None), Err),
    }
}

/// Returns `callable(argument)`.
pub fn call<'py>(
    callable: &Bound<'py, PyAny>,
    argument: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments = (argument,).into_pyobject(callable.py())?;
    // SAFETY: as in `get_next`; the second argument is a tuple, and null means an exception is set.
    unsafe {
        let function: unsafe extern "C" fn(Pointer, Pointer) -> Pointer = ffi::PyObject_CallObject;
        let function: unsafe extern "C-unwind" fn(Pointer, Pointer) -> Pointer =
            mem::transmute(function);
        let result = run_guarded(|| black_box(function)(callable.as_ptr(), arguments.as_ptr()));
        Bound::from_owned_ptr_or_err(callable.py(), result)
    }
}

/// Runs a foreign call. `black_box` at the call sites stops the optimizer from restoring the
/// original declaration, under which it would remove this guard.
fn run_guarded<T>(foreign_call: impl FnOnce() -> T) -> T {
    let guard = ParkOnUnwind;
    let result = foreign_call();
    mem::forget(guard);
    result
}
