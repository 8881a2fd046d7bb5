//! Append-only sequences of words, each a linked chain of chunks in a shared arena.
//!
//! A chunk's first word is the address of the next chunk, so that a reader can prefetch that early.
//! A chain starts with small chunks, and continues with large ones, whose second word is the address
//! of the previous chunk. A large chunk that is full is replaced by a compressed copy, whose second
//! word is its [`Encoding`], and is then reused. So a build touches far fewer pages, and appends to
//! memory that is still in the cache.

use std::{borrow::Cow, mem};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use tfidf_format::{
    block::{BLOCK, PADDING},
    prefetch,
};

use super::compression::{self, Encoding};

/// The words in a slab of the arena: 4 MiB.
const SLAB_WORDS: usize = 1 << 20;
/// The words at the end of a slab that no chunk uses, because a decoder reads past its input.
const SLAB_PADDING_WORDS: usize = PADDING / 4;
const LARGE_HEADER_WORDS: u32 = 2;
const LARGE_CHUNK_WORDS: u32 = LARGE_HEADER_WORDS + BLOCK as u32;
/// The words in a chain's chunks; the last size repeats.
const CHUNK_SIZES: [u32; 5] = [4, 12, 32, 80, LARGE_CHUNK_WORDS];
/// No chunk has a lower address, so that none is mistaken for an [`Encoding`].
const MIN_ADDRESS: usize = 4;

fn get_chunk_size(index: usize) -> u32 {
    CHUNK_SIZES[index.min(CHUNK_SIZES.len() - 1)]
}

/// The state of one sequence.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Chain {
    /// What the owner needs to know of the last word, so that appending never reads the arena.
    pub last: u32,
    /// The address of the last word.
    pub tail: u32,
    head: u32,
    /// How many more words fit in the last chunk.
    capacity: u16,
    /// How many chunks there are, saturating.
    chunk_count: u16,
}

/// A word that has yet to be stored, and its address.
#[derive(Clone, Copy, Default)]
pub struct Write {
    address: u32,
    word: u32,
}

/// Words, addressed by one number, in slabs that never move.
#[derive(Default)]
pub struct Arena {
    slabs: Vec<MmapMut>,
    used_words: usize,
    /// The large chunks that the pending writes fill.
    full_chunks: Vec<u32>,
    /// The large chunks that have been replaced.
    free_chunks: Vec<u32>,
    compressed: Vec<u8>,
}

impl Arena {
    pub fn used_words(&self) -> usize {
        self.used_words
    }

    /// Appends a word to a chain.
    pub fn push(&mut self, chain: &mut Chain, word: u32) {
        let write = self.prepare_write(chain, true, word);
        self.apply_writes(&[write]);
    }

    /// Appends a word to a chain if `is_new`, or else replaces its last word, without a branch on
    /// which. The write takes effect in [`apply_writes`](Self::apply_writes).
    #[inline]
    pub fn prepare_write(&mut self, chain: &mut Chain, is_new: bool, word: u32) -> Write {
        if chain.capacity < u16::from(is_new) {
            self.add_chunk(chain);
        }
        chain.tail += u32::from(is_new);
        chain.capacity -= u16::from(is_new);
        let address = chain.tail;
        prefetch(&self.slabs[address as usize / SLAB_WORDS], address as usize % SLAB_WORDS * 4, 1);
        Write { address, word }
    }

    /// A write that changes no chain: address 0 is in no chunk.
    #[cold]
    pub fn skip_write(&mut self) -> Write {
        if self.slabs.is_empty() {
            self.add_slab();
        }
        Write::default()
    }

    #[inline]
    pub fn apply_writes(&mut self, writes: &[Write]) {
        let slabs = &mut self.slabs[..];
        for &Write { address, word } in writes {
            let slab = slabs[address as usize / SLAB_WORDS].as_chunks_mut().0;
            slab[address as usize % SLAB_WORDS] = word.to_ne_bytes();
        }
        while let Some(address) = self.full_chunks.pop() {
            self.compress_chunk(address);
        }
    }

    #[inline(never)]
    fn add_chunk(&mut self, chain: &mut Chain) {
        let size = get_chunk_size(chain.chunk_count.into());
        let is_large = size == LARGE_CHUNK_WORDS;
        let reused = if is_large { self.free_chunks.pop() } else { None };
        let address = reused.unwrap_or_else(|| self.allocate(size as usize));
        if let Some(index) = usize::from(chain.chunk_count).checked_sub(1) {
            let previous = chain.tail + 1 - get_chunk_size(index);
            self.set(previous, address);
            if is_large {
                self.set(address + 1, previous);
            }
            if get_chunk_size(index) == LARGE_CHUNK_WORDS {
                self.prefetch(previous, LARGE_CHUNK_WORDS);
                self.full_chunks.push(previous);
            }
        } else {
            chain.head = address;
        }
        chain.tail = address + u32::from(is_large);
        chain.capacity = (address + size - 1 - chain.tail) as u16;
        chain.chunk_count = chain.chunk_count.saturating_add(1);
    }

    /// Replaces a full large chunk, which has a large one after it, unless no encoding applies.
    #[inline(never)]
    fn compress_chunk(&mut self, address: u32) {
        let mut bytes = mem::take(&mut self.compressed);
        bytes.clear();
        let chunk = self.get_words(address);
        let (next, previous) = (chunk[0], chunk[1]);
        let words =
            chunk[LARGE_HEADER_WORDS as usize..].first_chunk().expect("it is a large chunk");
        if let Some(encoding) = compression::compress(words, &mut bytes) {
            let copy = self.allocate(LARGE_HEADER_WORDS as usize + bytes.len().div_ceil(4));
            self.get_bytes_mut(copy + LARGE_HEADER_WORDS)[..bytes.len()].copy_from_slice(&bytes);
            self.set(copy, next);
            self.set(copy + 1, encoding as u32);
            self.set(previous, copy);
            if Encoding::from_word(self.get(next + 1)).is_none() {
                self.set(next + 1, copy);
            }
            self.free_chunks.push(address);
        }
        self.compressed = bytes;
    }

    fn allocate(&mut self, word_count: usize) -> u32 {
        if self.used_words + word_count + SLAB_PADDING_WORDS > self.slabs.len() * SLAB_WORDS {
            self.add_slab();
        }
        self.used_words += word_count;
        (self.used_words - word_count) as u32
    }

    #[cold]
    fn add_slab(&mut self) {
        self.used_words = (self.slabs.len() * SLAB_WORDS).max(MIN_ADDRESS);
        let layout = std::alloc::Layout::new::<[u32; SLAB_WORDS]>();
        let slab = MmapMut::map_anon(layout.size());
        let slab = slab.unwrap_or_else(|_| std::alloc::handle_alloc_error(layout));
        // A small commit touches a few bytes, and must not pay for zeroing a huge page.
        if !self.slabs.is_empty() {
            crate::platform::prefer_huge_pages(&slab);
        }
        self.slabs.push(slab);
    }

    #[inline]
    pub fn set(&mut self, address: u32, word: u32) {
        self.get_bytes_mut(address)[..4].copy_from_slice(&word.to_ne_bytes());
    }

    #[inline]
    pub fn get(&self, address: u32) -> u32 {
        self.get_words(address)[0]
    }

    /// The words from `address` to the end of its slab.
    #[inline]
    fn get_words(&self, address: u32) -> &[u32] {
        let slab: &[u32] = bytemuck::cast_slice(&self.slabs[address as usize / SLAB_WORDS]);
        &slab[address as usize % SLAB_WORDS..]
    }

    #[inline]
    fn get_bytes_mut(&mut self, address: u32) -> &mut [u8] {
        &mut self.slabs[address as usize / SLAB_WORDS][address as usize % SLAB_WORDS * 4..]
    }

    #[inline]
    fn prefetch(&self, address: u32, word_count: u32) {
        prefetch(bytemuck::cast_slice(self.get_words(address)), 0, word_count as usize * 4 + 63);
    }

    /// Estimates a chain's length, and prefetches its first chunk, which is read soon afterwards.
    pub fn estimate_length(&self, chain: Chain) -> u64 {
        if chain.chunk_count > 0 {
            self.prefetch(chain.head, 1);
        }
        u64::from(chain.chunk_count) * u64::from(get_chunk_size(chain.chunk_count.into())) / 2
    }

    /// A reader at the start of a chain.
    #[inline]
    pub fn read(&self, chain: Chain) -> ChainReader<'_> {
        let next_chunk = (chain.chunk_count > 0).then_some(chain.head);
        let (chunk, offset, chunk_index) = Default::default();
        let mut reader =
            ChainReader { arena: self, chunk, offset, next_chunk, tail: chain.tail, chunk_index };
        reader.advance(0);
        reader
    }
}

/// Reads one chain, a chunk at a time.
pub struct ChainReader<'a> {
    arena: &'a Arena,
    /// The words of the current chunk, and how many of them have been read.
    chunk: Cow<'a, [u32]>,
    offset: usize,
    next_chunk: Option<u32>,
    tail: u32,
    /// The index of the next chunk.
    chunk_index: usize,
}

impl ChainReader<'_> {
    /// The unread words of the current chunk. There are none only at the end of the chain.
    #[inline]
    pub fn get_words(&self) -> &[u32] {
        &self.chunk[self.offset..]
    }

    /// Skips `word_count` of [`get_words`](Self::get_words).
    #[inline]
    pub fn advance(&mut self, word_count: usize) {
        self.offset += word_count;
        if let Some(address) = self.next_chunk.take_if(|_| self.offset == self.chunk.len()) {
            self.load_chunk(address);
        }
    }

    fn load_chunk(&mut self, address: u32) {
        let (words, size) = (self.arena.get_words(address), get_chunk_size(self.chunk_index));
        let is_large = size == LARGE_CHUNK_WORDS;
        let (start, encoding) =
            (1 + usize::from(is_large), Encoding::from_word(words[1]).filter(|_| is_large));
        let tail_offset = self.tail.wrapping_sub(address);
        (self.offset, self.chunk_index) = (0, self.chunk_index + 1);
        if encoding.is_some() || tail_offset >= size {
            self.next_chunk = Some(words[0]);
            self.arena.prefetch(words[0], get_chunk_size(self.chunk_index) / 2);
        }
        if let Some(encoding) = encoding {
            let decoded = self.chunk.to_mut();
            decoded.clear();
            compression::decompress(encoding, &words[start..], decoded);
        } else {
            self.chunk = Cow::Borrowed(&words[start..=tail_offset.min(size - 1) as usize]);
        }
    }

    /// Reads one word, which must exist.
    #[inline]
    pub fn read_word(&mut self) -> u32 {
        let word = self.get_words()[0];
        self.advance(1);
        word
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_return_their_words_under_every_encoding() {
        let generators: [fn(u32) -> u32; 5] = [
            |index| index % 1000,
            |index| (index * 3) << 8 | (index % 255 + 1),
            |index| index.wrapping_mul(0x9e37_79b9),
            |index| (index % 256 * 65_000) << 8 | 255,
            |index| if index % 300 == 0 { 70_000 << 8 } else { index << 8 | 1 },
        ];
        // The words fill more than one slab.
        const WORD_COUNT: u32 = 500_000;
        let (mut arena, mut chains) = (Arena::default(), [Chain::default(); 5]);
        for start in (0..WORD_COUNT).step_by(500) {
            for (chain, generate) in chains.iter_mut().zip(generators) {
                let writes =
                    (start..start + 500).map(|i| arena.prepare_write(chain, true, generate(i)));
                let writes = Vec::from_iter(writes);
                arena.apply_writes(&writes);
            }
        }
        assert!((SLAB_WORDS..4 * WORD_COUNT as usize).contains(&arena.used_words()));
        for (chain, generate) in chains.into_iter().zip(generators) {
            let mut reader = arena.read(chain);
            assert!((0..WORD_COUNT).all(|index| reader.read_word() == generate(index)));
            assert!(reader.get_words().is_empty());
        }
    }
}
