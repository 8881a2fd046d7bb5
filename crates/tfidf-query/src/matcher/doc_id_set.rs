//! A set of one segment's documents, as a sorted list or as a bitmap.
//!
//! A store whose address depends on a load can stall the loads after it. So the loops here test 64
//! documents before they move any, and load several documents before they set their bits.

use fearless_simd::{Level, dispatch, mask32x8, prelude::*, u32x8};
use tfidf_core::{Bitmap, iter_set_bits};

/// The number of values that [`DocIdSet::gather`] passes on together, unless they are the last.
const GATHER_BATCH: usize = 1024;

/// A set whose size in memory follows the postings that it was built from.
pub enum DocIdSet {
    /// Ascending documents.
    Sparse(Vec<u32>),
    Dense(Bitmap),
}

impl DocIdSet {
    pub fn count(&self) -> u32 {
        match self {
            Self::Sparse(docs) => docs.len() as u32,
            // Compiled for the processor's population count instruction.
            Self::Dense(bitmap) => dispatch!(Level::new(), _simd => {
                let mut count = 0;
                for word in bitmap.words() {
                    count += word.count_ones();
                }
                count
            }),
        }
    }

    /// Visits the documents' elements of `column` in order, in batches. The column must be padded to
    /// a multiple of 64 documents.
    pub fn gather<T: Copy + Into<u32>>(&self, column: &[T], mut visit: impl FnMut(&[u32])) {
        let mut batch = [0; GATHER_BATCH + 64];
        match self {
            Self::Sparse(docs) => docs.chunks(GATHER_BATCH).for_each(|docs| {
                batch.iter_mut().zip(docs).for_each(|(out, &d)| *out = column[d as usize].into());
                visit(&batch[..docs.len()]);
            }),
            Self::Dense(bitmap) => dispatch!(Level::new(), simd => {
                let mut len = 0;
                for (&word, values) in bitmap.words().iter().zip(column.as_chunks::<64>().0) {
                    if word == 0 {
                        continue;
                    }
                    for (byte, values) in word.to_le_bytes().into_iter().zip(values.as_chunks::<8>().0) {
                        u32x8::from_fn(simd, |lane| values[lane].into())
                            .compress(mask32x8::from_bitmask(simd, byte.into()))
                            .store_slice(&mut batch[len..][..8]);
                        len += byte.count_ones() as usize;
                    }
                    if len >= GATHER_BATCH {
                        visit(&batch[..std::mem::take(&mut len)]);
                    }
                }
                visit(&batch[..len]);
            }),
        }
    }

    /// The first `max_count` documents.
    pub fn to_vec(&self, max_count: usize) -> Vec<u32> {
        match self {
            Self::Sparse(docs) => docs[..docs.len().min(max_count)].to_vec(),
            Self::Dense(bitmap) => bitmap.docs().take(max_count).collect(),
        }
    }

    pub fn into_vec(self) -> Vec<u32> {
        match self {
            Self::Sparse(docs) => docs,
            Self::Dense(ref bitmap) => {
                let mut docs = Vec::with_capacity(self.count() as usize);
                for (&word, first_doc) in bitmap.words().iter().zip((0..).step_by(64)) {
                    docs.extend(iter_set_bits(word).map(|bit| first_doc + bit as u32));
                }
                docs
            }
        }
    }

    pub fn into_bitmap(self, document_count: u32) -> Bitmap {
        match self {
            Self::Dense(bitmap) => bitmap,
            Self::Sparse(docs) => {
                let mut bitmap = Bitmap::empty(document_count);
                insert_docs(&mut bitmap, &docs);
                bitmap
            }
        }
    }
}

/// Adds ascending documents to `bitmap`.
#[inline]
pub fn insert_docs(bitmap: &mut Bitmap, docs: &[u32]) {
    let words = bitmap.words_mut();
    let mut insert = |doc: u32| words[doc as usize / 64] |= 1 << (doc % 64);
    let (blocks, rest) = docs.as_chunks::<128>();
    // Neighbours often share a word, so consecutive updates take documents that are far apart.
    for block in blocks {
        for first in 0..16 {
            let strided: [u32; 8] = std::array::from_fn(|index| block[first + index * 16]);
            strided.into_iter().for_each(&mut insert);
        }
    }
    rest.iter().copied().for_each(insert);
}

/// Keeps the documents that pass `predicate`, which receives them in order with their indexes.
#[inline]
pub fn retain_docs(docs: &mut Vec<u32>, mut predicate: impl FnMut(usize, u32) -> bool) {
    let (len, mut kept_count) = (docs.len(), 0);
    docs.resize(len.next_multiple_of(8), 0);
    let slots = &mut docs[..];
    dispatch!(Level::new(), simd => {
        for start in (0..len).step_by(64) {
            let (end, mut outcomes) = (len.min(start + 64), [[0; 8]; 8]);
            let chunk = (start..).zip(&slots[start..end]);
            for (outcome, (index, &doc)) in outcomes.as_flattened_mut().iter_mut().zip(chunk) {
                *outcome = u32::from(predicate(index, doc));
            }
            for (first, outcomes) in (start..end).step_by(8).zip(outcomes) {
                let mask = u32x8::load_array(simd, outcomes).simd_ne(0);
                let kept = u32x8::from_slice(simd, &slots[first..][..8]).compress(mask);
                kept.store_slice(&mut slots[kept_count..][..8]);
                kept_count += mask.to_bitmask().count_ones() as usize;
            }
        }
    });
    docs.truncate(kept_count);
}

/// Removes a subset from ascending documents.
pub fn remove_docs(docs: &mut Vec<u32>, subset: &[u32]) {
    let mut next = 0;
    retain_docs(docs, |_, doc| {
        let is_removed = subset.get(next) == Some(&doc);
        next += usize::from(is_removed);
        !is_removed
    });
}
