//! Large arrays in transparent huge pages.
//!
//! A join reads its cells and postings at random. With small pages, most such reads would also miss
//! the TLB, and filling the arrays would spend much of its time in page faults.

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use bytemuck::Pod;
use memmap2::MmapMut;
use tfidf_core::{Error, Result};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// An array of a fixed length, in an anonymous mapping.
pub struct PageBuffer<T> {
    map: MmapMut,
    len: usize,
    item_type: PhantomData<T>,
}

impl<T: Pod> PageBuffer<T> {
    /// Allocates `len` zeroed items.
    pub fn new(len: usize) -> Result<Self> {
        let byte_count = (len * size_of::<T>()).max(1);
        // Linux aligns a mapping to huge pages only if its size is a multiple of theirs.
        let alignment = if byte_count < HUGE_PAGE_BYTES { 1 } else { HUGE_PAGE_BYTES };
        let map = MmapMut::map_anon(byte_count.next_multiple_of(alignment));
        let map = map.map_err(Error::io("anonymous memory".as_ref()))?;
        // The advice affects only speed, and a kernel without transparent huge pages refuses it.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map, len, item_type: PhantomData })
    }
}

impl<T: Pod> Deref for PageBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for PageBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.len * size_of::<T>()])
    }
}

/// Starts loading `count` items from `start`, which need not be in bounds.
#[inline(always)]
pub fn prefetch<T: Pod>(items: &[T], start: usize, count: usize) {
    let size = size_of::<T>();
    tfidf_format::prefetch(bytemuck::cast_slice(items), start * size, count * size);
}
