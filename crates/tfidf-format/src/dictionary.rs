//! Term dictionaries: FSTs over the terms' bytes, and the merge of several in term order.
//!
//! The values of filter fields are terms too, under a first byte that UTF-8 never has. They sort
//! after all the terms of the text.

use std::{cmp::Reverse, collections::BinaryHeap, collections::binary_heap::PeekMut};

use fst::Streamer;

use tfidf_core::Result;

use crate::{container::Section, prefetch, varint};

/// The first byte of a filter's term.
const FILTER: u8 = 0xff;

/// The term that stands for `value` in the filter field with this number.
pub fn filter_term(field: usize, value: &str, out: &mut Vec<u8>) {
    out.clear();
    out.push(FILTER);
    varint::write_varint(out, field as u64);
    out.extend_from_slice(value.as_bytes());
}

/// Whether a term is of the text, and not a filter's.
pub fn is_text(term: &[u8]) -> bool {
    term.first() != Some(&FILTER)
}

/// The FST that fills a section. All of it is checked first, as `fst` trusts its bytes.
#[inline]
pub fn open(section: Section<'_>) -> Result<fst::Map<&[u8]>> {
    fst::Map::new(section.all()?)
        .map_err(|_| section.container().damaged("the term dictionary is not a valid FST"))
}

/// A lookup in an FST, a byte at a time. Each step prefetches the next node, so the cache
/// misses of interleaved lookups overlap.
pub struct FstLookup<'a> {
    fst: &'a fst::raw::Fst<&'a [u8]>,
    rest: &'a [u8],
    /// The next node, while there is one.
    node: Option<fst::raw::CompiledAddr>,
    output: fst::raw::Output,
    /// The term's value, once the lookup has found it.
    pub value: Option<u64>,
}

impl<'a> FstLookup<'a> {
    /// Starts at the root.
    #[inline]
    pub fn new(map: &'a fst::Map<&'a [u8]>, term: &'a [u8]) -> Self {
        let (fst, output) = (map.as_fst(), fst::raw::Output::zero());
        Self { fst, rest: term, node: Some(fst.root().addr()), output, value: None }
    }

    /// Visits one node. Returns whether there are more.
    #[inline]
    pub fn step(&mut self) -> bool {
        let Some(node) = self.node.take().map(|address| self.fst.node(address)) else {
            return false;
        };
        let Some(&byte) = self.rest.split_off_first() else {
            self.value = node.is_final().then(|| self.output.cat(node.final_output()).value());
            return false;
        };
        let Some(edge) = node.find_input(byte).map(|i| node.transition(i)) else { return false };
        (self.node, self.output) = (Some(edge.addr), self.output.cat(edge.out));
        // A node's address is that of its last byte.
        prefetch(self.fst.as_bytes(), edge.addr.saturating_sub(64), 128);
        true
    }
}

/// Terms in ascending order, each with a value.
pub trait SortedTerms {
    /// The next term.
    fn next_term(&mut self) -> Option<(&[u8], u64)>;
}

impl SortedTerms for fst::map::Stream<'_> {
    #[inline]
    fn next_term(&mut self) -> Option<(&[u8], u64)> {
        self.next()
    }
}

/// Where a [`TermMerger`] found a term.
#[derive(Clone, Copy, Debug)]
pub struct TermSource {
    /// The index of the source among those given.
    pub source: usize,
    /// The term's value there.
    pub value: u64,
}

/// The terms of several sources, ascending, each once.
pub struct TermMerger<S> {
    sources: Vec<S>,
    /// Each unfinished source's next `(term, source, value)`.
    heads: BinaryHeap<Reverse<(Vec<u8>, usize, u64)>>,
    term: Vec<u8>,
    term_sources: Vec<TermSource>,
}

impl<S: SortedTerms> TermMerger<S> {
    /// Starts before the first term.
    pub fn new(sources: impl IntoIterator<Item = S>) -> Self {
        let mut sources: Vec<S> = sources.into_iter().collect();
        let heads = (sources.iter_mut().enumerate())
            .filter_map(|(i, source)| {
                source.next_term().map(|(term, value)| Reverse((term.to_vec(), i, value)))
            })
            .collect();
        Self { sources, heads, term: Vec::new(), term_sources: Vec::new() }
    }

    /// The next term, and the sources that contain it, in their order.
    pub fn next_term(&mut self) -> Option<(&[u8], &[TermSource])> {
        self.term.clone_from(&self.heads.peek()?.0.0);
        self.term_sources.clear();
        while let Some(mut head) = self.heads.peek_mut().filter(|head| head.0.0 == self.term) {
            let Reverse((term, source, value)) = &mut *head;
            self.term_sources.push(TermSource { source: *source, value: *value });
            if let Some((next, next_value)) = self.sources[*source].next_term() {
                next.clone_into(term);
                *value = next_value;
            } else {
                PeekMut::pop(head);
            }
        }
        Some((&self.term, &self.term_sources))
    }
}
