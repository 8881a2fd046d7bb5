//! The C interface of tfidf-index. The doc comments of the exported items become `include/tfidf.h`.
#![allow(unsafe_code, reason = "every function takes pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "each function states its contract for C readers")]

mod boundary;

use std::ffi::{CString, c_char};

use tfidf_index::{DocId, Index, Query, SearchRequest, limits};

pub use crate::boundary::TfidfStatus;
use crate::boundary::{
    CallError, borrow_output, borrow_path, borrow_text, borrow_value, run_guarded,
};

/// A buffer of this size is large enough for any id and its terminating NUL.
pub const TFIDF_ID_CAPACITY: usize = 4097;
const _: () = assert!(TFIDF_ID_CAPACITY as u64 == limits::ID_BYTES.maximum + 1);

/// A read-only snapshot of an index. Later commits do not change it.
pub struct TfidfIndex(Index);

fn create_handle(index: Index) -> *mut TfidfIndex {
    Box::into_raw(Box::new(TfidfIndex(index)))
}

/// Opens the latest commit of the index in the directory `path`.
///
/// Sets `*index` to a handle that the caller frees with `tfidf_close`, or to NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_open(
    path: *const c_char,
    index: *mut *mut TfidfIndex,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: `&path` is an array of one string; the other pointers are passed on unchanged.
    unsafe { tfidf_open_shards(&path, 1, index, error) }
}

/// Like `tfidf_open`, for the `path_count` indexes in `paths`, which are searched as one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_open_shards(
    paths: *const *const c_char,
    path_count: usize,
    index: *mut *mut TfidfIndex,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: each pointer is null or valid as documented above.
    unsafe {
        run_guarded(error, || {
            let index = borrow_output("index", index, 1)?[0].write(std::ptr::null_mut());
            borrow_value("paths", paths)?;
            let paths = (0..path_count).map(|offset| borrow_path("path", *paths.add(offset)));
            *index = create_handle(Index::open_shards(paths.collect::<Result<Vec<_>, _>>()?)?);
            Ok(())
        })
    }
}

/// Opens the latest commit at the paths of `index`, which stays open and unchanged.
///
/// Sets `*latest` to a new handle that the caller frees with `tfidf_close`, or to NULL on failure.
/// Files that have not changed are shared between the two handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_reopen(
    index: *const TfidfIndex,
    latest: *mut *mut TfidfIndex,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: each pointer is null or valid as documented above.
    unsafe {
        run_guarded(error, || {
            let latest = borrow_output("latest", latest, 1)?[0].write(std::ptr::null_mut());
            *latest = create_handle(borrow_value("index", index)?.0.reopen()?);
            Ok(())
        })
    }
}

/// Frees a handle, which no other thread may still be using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_close(index: *mut TfidfIndex) {
    // SAFETY: a non-null handle comes from `create_handle`, and the caller frees it once.
    unsafe {
        run_guarded(std::ptr::null_mut(), || {
            drop((!index.is_null()).then(|| Box::from_raw(index)));
            Ok(())
        });
    }
}

/// Finds the `k` best hits for the plain text `query`, under the index's default weighting.
///
/// Writes them, best first, to `docs` and `scores`, which must each have `k` elements, and their
/// number to `*hit_count`. A document number is valid only for this handle; see `tfidf_get_id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_search(
    index: *const TfidfIndex,
    query: *const c_char,
    k: usize,
    docs: *mut u32,
    scores: *mut f32,
    hit_count: *mut usize,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: each pointer is null or valid as documented above.
    unsafe {
        run_guarded(error, || {
            let hit_count = borrow_output("hit_count", hit_count, 1)?[0].write(0);
            let (docs, scores) =
                (borrow_output("docs", docs, k)?, borrow_output("scores", scores, k)?);
            let query = Query::text(borrow_text("query", query)?).top(k);
            let hits = borrow_value("index", index)?.0.search(&query)?;
            for ((hit, doc), score) in hits.iter().zip(docs).zip(scores) {
                doc.write(hit.doc().0);
                score.write(hit.score());
            }
            *hit_count = hits.len();
            Ok(())
        })
    }
}

/// Copies the id of the document number `doc`, and a NUL, to `buffer`, which has `capacity` bytes.
///
/// Unless `length` is NULL, sets `*length` to the id's size without the NUL, also when the status is
/// `TFIDF_STATUS_BUFFER_TOO_SMALL`. An id may itself contain NUL bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_get_id(
    index: *const TfidfIndex,
    doc: u32,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: each pointer is null or valid as documented above.
    unsafe {
        run_guarded(error, || {
            let buffer = borrow_output("buffer", buffer.cast::<u8>(), capacity)?;
            let id = borrow_value("index", index)?.0.id(DocId(doc))?;
            if !length.is_null() {
                length.write(id.len());
            }
            if capacity <= id.len() {
                let message =
                    format!("the id needs {} bytes, but capacity={capacity}", id.len() + 1);
                return Err(CallError::new(TfidfStatus::BufferTooSmall, message));
            }
            for (slot, byte) in buffer.iter_mut().zip(id.bytes().chain([0])) {
                slot.write(byte);
            }
            Ok(())
        })
    }
}

/// Runs a search with any options: `request` is a JSON object such as `{"q": "moon", "k": 3}`.
///
/// Sets `*response` to a JSON object that the caller frees with `tfidf_free_string`, or to NULL on
/// failure. The keys of both are those of the HTTP endpoints `/search` and `/similar`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_search_json(
    index: *const TfidfIndex,
    request: *const c_char,
    response: *mut *mut c_char,
    error: *mut *mut c_char,
) -> TfidfStatus {
    // SAFETY: each pointer is null or valid as documented above.
    unsafe {
        run_guarded(error, || {
            let response = borrow_output("response", response, 1)?[0].write(std::ptr::null_mut());
            let request: SearchRequest = serde_json::from_str(borrow_text("request", request)?)
                .map_err(|cause| CallError::invalid_argument("request", cause))?;
            let results = borrow_value("index", index)?.0.execute(&request)?;
            let json = serde_json::to_vec(&results).map_err(CallError::internal)?;
            *response = CString::new(json).map_err(CallError::internal)?.into_raw();
            Ok(())
        })
    }
}

/// Frees a response or an error message, which must be unmodified. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tfidf_free_string(string: *mut c_char) {
    if !string.is_null() {
        // SAFETY: the string comes from `CString::into_raw`, and the caller frees it once.
        drop(unsafe { CString::from_raw(string) });
    }
}

/// Returns the library's version, such as "0.1.0", as a static string.
#[unsafe(no_mangle)]
pub extern "C" fn tfidf_get_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
