//! Times `tfidf_search` in the shared library beside `Index::search`, on the same queries.
//!
//! ```sh
//! cargo build --release -p tfidf-capi
//! cargo run --release -p tfidf-capi --example overhead -- target/release/libtfidf.so INDEX QUERIES
//! ```
//!
//! `QUERIES` has one query a line, after an optional id and a tab.
#![allow(unsafe_code, reason = "it calls the C interface")]

use std::{
    env,
    error::Error,
    ffi::{CString, c_char, c_int, c_void},
    fs,
    hint::black_box,
    ptr::null_mut,
    time::Instant,
};

use libloading::Library;
use tfidf_index::{Index, Query};

const K: usize = 10;
const ROUND_COUNT: usize = 30;

type Message = *mut *mut c_char;
type Open = unsafe extern "C" fn(*const c_char, *mut *mut c_void, Message) -> c_int;
type Search = unsafe extern "C" fn(
    *const c_void,
    *const c_char,
    usize,
    *mut u32,
    *mut f32,
    *mut usize,
    Message,
) -> c_int;

/// Returns the minimum duration of `call`, in microseconds.
fn measure_call(mut call: impl FnMut()) -> f64 {
    let measure_once = |_| {
        let start_time = Instant::now();
        call();
        start_time.elapsed().as_secs_f64() * 1e6
    };
    (0..ROUND_COUNT).map(measure_once).fold(f64::INFINITY, f64::min)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [library_path, index_path, queries_path] = &arguments[..] else {
        return Err("usage: overhead LIBRARY INDEX QUERIES".into());
    };
    let (index, mut handle) = (Index::open(index_path)?, null_mut());
    // SAFETY: the library is libtfidf, which has no initializers.
    let library = unsafe { Library::new(library_path) }?;
    // SAFETY: the signatures are those of tfidf.h, and the pointers are valid.
    let search = unsafe {
        let path = CString::new(index_path.as_str())?;
        assert_eq!(library.get::<Open>(b"tfidf_open")?(path.as_ptr(), &mut handle, null_mut()), 0);
        library.get::<Search>(b"tfidf_search")?
    };

    let (queries, mut rust_total, mut c_total) = (fs::read_to_string(queries_path)?, 0.0, 0.0);
    let (mut docs, mut scores, mut hit_count) = ([0; K], [0.0; K], 0);
    for line in queries.lines() {
        let text = line.split_once('\t').map_or(line, |(_, text)| text);
        let (query, docs, scores) = (CString::new(text)?, docs.as_mut_ptr(), scores.as_mut_ptr());
        rust_total += measure_call(|| drop(black_box(index.search(&Query::text(text).top(K)))));
        // SAFETY: `handle` is open, and both arrays have `K` elements.
        c_total += measure_call(|| unsafe {
            assert_eq!(
                search(handle, query.as_ptr(), K, docs, scores, &mut hit_count, null_mut()),
                0
            );
        });
    }
    let [rust, c] = [rust_total, c_total].map(|total| total / queries.lines().count() as f64);
    println!("Rust {rust:.2} µs, C {c:.2} µs, overhead {:+.2} µs a query", c - rust);
    Ok(())
}
