//! Inverts documents in one thread's memory: from each document's terms to each term's documents.
//!
//! A posting is one word, `document << 8 | count`, in the term's [`Chain`]. An occurrence rewrites
//! the last word or writes the next one without a branch, because whether a term repeats within a
//! document is unpredictable. A count of [`LARGE_COUNT`] means that the next word is the true count.
//! Positions have chains of their own, so a build without them does no work for them.
//!
//! A token misses the cache twice: for its chain, and for the chain's tail. So tokens are processed
//! in passes (prefetch the chains, advance them, write the words) in which the misses overlap.

mod arena;
mod compression;

use std::{hint::select_unpredictable, ops::Range};

use tfidf_format::{
    block::NO_MORE_DOCS,
    positions::{PositionEncoder, mark_position},
    prefetch,
};

use self::arena::{Arena, Chain, ChainReader, Write};
use crate::posting_sink::PostingSink;

/// How many tokens take each pass together.
const WRITE_BATCH: usize = 128;
const COUNT_BITS: u32 = 8;
const LARGE_COUNT: u32 = (1 << COUNT_BITS) - 1;
/// A batch's document numbers start at a multiple of this, which keeps a [`DocMap`] in the cache.
const DOC_GROUP: u32 = 64;

/// Maps the document numbers of an [`Inverter`] to those that they have among all threads.
pub struct DocMap {
    /// The new number of the first document of each [`DOC_GROUP`]. The first group is unused.
    group_firsts: Vec<u32>,
}

impl DocMap {
    pub fn new() -> Self {
        Self { group_firsts: vec![0] }
    }

    /// Gives consecutive numbers to the documents of the inverter's next batch.
    pub fn push_batch(&mut self, docs: Range<u32>) {
        self.group_firsts.extend(docs.step_by(DOC_GROUP as usize));
    }
}

#[inline(always)]
fn decode_doc(posting: u32, group_firsts: &[u32]) -> u32 {
    let doc = posting >> COUNT_BITS;
    group_firsts[(doc / DOC_GROUP) as usize] + doc % DOC_GROUP
}

/// The postings of the documents that one thread has indexed, under document numbers of its own.
#[derive(Default)]
pub struct Inverter {
    /// By term. A chain's `last` is its last posting's word.
    postings: Vec<Chain>,
    /// By term, the marked positions. A chain's `last` is the document of its last position.
    positions: Vec<Chain>,
    arena: Arena,
    current_doc: u32,
    writes: WriteBuffer,
    /// The terms of the current batch of writes whose counts do not fit in their postings' words.
    large_count_terms: Vec<u32>,
}

struct WriteBuffer([Write; WRITE_BATCH]);

impl Default for WriteBuffer {
    fn default() -> Self {
        Self([Write::default(); WRITE_BATCH])
    }
}

impl Inverter {
    /// Whether another batch might overflow a document number's 24 bits or an address's 32.
    pub fn is_full(&self) -> bool {
        self.current_doc >= 1 << 23 || self.arena.used_words() >= 1 << 30
    }

    /// The bytes in use.
    pub fn memory(&self) -> usize {
        (self.postings.len() + self.positions.len()) * size_of::<Chain>()
            + self.arena.used_words() * size_of::<u32>()
    }

    /// Starts a batch, whose documents will be consecutive in the segment.
    pub fn start_batch(&mut self) {
        self.current_doc = self.current_doc.max(1).next_multiple_of(DOC_GROUP);
    }

    /// Allows terms below `term_count`.
    pub fn reserve_terms(&mut self, term_count: usize) {
        self.postings.resize(term_count, Chain::default());
    }

    /// Moves to the next document.
    pub fn end_document(&mut self) {
        self.current_doc += 1;
    }

    /// Adds `count` to the current document's count for each element of `terms`.
    #[inline]
    pub fn add_counts(&mut self, terms: &[u32], count: u32) {
        let (chains, empty_posting) = (&mut self.postings[..], self.current_doc << COUNT_BITS);
        for terms in terms.chunks(WRITE_BATCH) {
            prefetch_chains(chains, terms);
            for (&term, write) in terms.iter().zip(&mut self.writes.0) {
                let chain = &mut chains[term as usize];
                let is_new = chain.last < empty_posting;
                let posting = select_unpredictable(is_new, empty_posting, chain.last);
                if count >= LARGE_COUNT - (posting & LARGE_COUNT) {
                    self.large_count_terms.push(term);
                    *write = self.arena.skip_write();
                    continue;
                }
                chain.last = posting + count;
                *write = self.arena.prepare_write(chain, is_new, chain.last);
            }
            self.arena.apply_writes(&self.writes.0[..terms.len()]);
            for term in self.large_count_terms.drain(..) {
                add_large_count(&mut chains[term as usize], &mut self.arena, empty_posting, count);
            }
        }
    }

    /// Adds the position of each of `terms` in the current document.
    #[inline]
    pub fn add_positions(&mut self, terms: &[u32], positions: &[u32]) {
        self.positions.resize(self.postings.len(), Chain::default());
        let (chains, doc) = (&mut self.positions[..], self.current_doc);
        for (terms, positions) in terms.chunks(WRITE_BATCH).zip(positions.chunks(WRITE_BATCH)) {
            prefetch_chains(chains, terms);
            for ((&term, &position), write) in terms.iter().zip(positions).zip(&mut self.writes.0) {
                let chain = &mut chains[term as usize];
                let is_first = std::mem::replace(&mut chain.last, doc) != doc;
                *write = self.arena.prepare_write(chain, true, mark_position(position, is_first));
            }
            self.arena.apply_writes(&self.writes.0[..positions.len()]);
        }
    }

    /// Estimates how many postings and positions a term has, and prefetches the first of them.
    pub fn estimate_size(&self, term: u32) -> u64 {
        self.get_chains(term).map(|chain| self.arena.estimate_length(chain)).iter().sum()
    }

    /// A term's postings, renumbered by `doc_map`.
    #[inline]
    pub fn read_postings<'a>(&'a self, term: u32, doc_map: &'a DocMap) -> PostingReader<'a> {
        let [postings, positions] = self.get_chains(term).map(|chain| self.arena.read(chain));
        PostingReader { postings, positions, group_firsts: &doc_map.group_firsts }
    }

    #[inline]
    fn get_chains(&self, term: u32) -> [Chain; 2] {
        [&self.postings, &self.positions]
            .map(|chains| chains.get(term as usize).copied().unwrap_or_default())
    }
}

#[inline]
fn prefetch_chains(chains: &[Chain], terms: &[u32]) {
    for &term in terms {
        prefetch(bytemuck::cast_slice(chains), term as usize * size_of::<Chain>(), 1);
    }
}

/// Adds a count that brings the posting's to [`LARGE_COUNT`] or more.
#[cold]
fn add_large_count(chain: &mut Chain, arena: &mut Arena, empty_posting: u32, count: u32) {
    if chain.last < empty_posting {
        chain.last = empty_posting;
        arena.push(chain, empty_posting);
    }
    let previous_count = chain.last & LARGE_COUNT;
    if previous_count == LARGE_COUNT {
        arena.set(chain.tail, arena.get(chain.tail).saturating_add(count));
        return;
    }
    chain.last = empty_posting | LARGE_COUNT;
    arena.set(chain.tail, chain.last);
    arena.push(chain, previous_count.saturating_add(count));
}

/// Reads one thread's postings and positions of one term.
pub struct PostingReader<'a> {
    postings: ChainReader<'a>,
    positions: ChainReader<'a>,
    group_firsts: &'a [u32],
}

impl PostingReader<'_> {
    /// The next document, or [`NO_MORE_DOCS`].
    #[inline]
    fn peek_doc(&self) -> u32 {
        let word = self.postings.get_words().first();
        word.map_or(NO_MORE_DOCS, |&word| decode_doc(word, self.group_firsts))
    }

    /// Moves the postings of the documents below `limit` to `sink`, and returns how many.
    #[inline]
    fn copy_postings(&mut self, limit: u32, sink: &mut impl PostingSink) -> usize {
        let mut total = 0;
        loop {
            let (words, group_firsts) = (self.postings.get_words(), self.group_firsts);
            let decode = |&word: &u32| (decode_doc(word, group_firsts), word & LARGE_COUNT);
            let is_plain = |&(doc, count): &(u32, u32)| doc < limit && count < LARGE_COUNT;
            let copied = sink.extend_postings(words.iter().map(decode).take_while(is_plain));
            total += copied;
            let has_unread_words = copied < words.len();
            self.postings.advance(copied);

            let doc = self.peek_doc();
            if doc >= limit {
                return total;
            }
            if has_unread_words {
                self.postings.read_word();
                total += sink.extend_postings([(doc, self.postings.read_word())]);
            }
        }
    }

    /// Moves the positions of the next `posting_count` postings to `encoder`.
    fn copy_positions(&mut self, mut posting_count: usize, encoder: &mut PositionEncoder) {
        while let words @ [_, ..] = self.positions.get_words() {
            let unread_count = encoder.extend(words, &mut posting_count).len();
            self.positions.advance(words.len() - unread_count);
            if unread_count > 0 {
                return;
            }
        }
    }
}

/// Merges one term's postings from several threads, whose documents interleave a batch at a time.
pub fn interleave(
    readers: &mut [PostingReader<'_>],
    sink: &mut impl PostingSink,
    mut positions: Option<&mut PositionEncoder>,
) {
    loop {
        // The lowest next document with its reader's index, and the second lowest.
        let (mut lowest, mut limit) = ((NO_MORE_DOCS, 0), NO_MORE_DOCS);
        for (index, reader) in readers.iter().enumerate() {
            let head = (reader.peek_doc(), index);
            limit = limit.min(head.max(lowest).0);
            lowest = lowest.min(head);
        }
        if lowest.0 == NO_MORE_DOCS {
            return;
        }
        let posting_count = readers[lowest.1].copy_postings(limit, sink);
        if let Some(encoder) = &mut positions {
            readers[lowest.1].copy_positions(posting_count, encoder);
        }
    }
}
