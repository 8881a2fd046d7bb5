//! Documents' ids, in blocks of 16 in document order.
//!
//! Most ids are a prefix and a number, often consecutive. Each entry of a block starts with the
//! LEB128 tag `argument << 2 | kind`, and is relative to the successor of the previous id: that id
//! with its trailing decimal number incremented.
//!
//! ```text
//! kind 0: `argument` bytes of the successor | LEB128 suffix length | suffix
//! kind 1: the successor, for `argument + 1` documents
//! kind 2: the segment's prefix number `argument` | LEB128 number, which is appended in decimal
//! ```
//!
//! An id is found by binary search in the documents ordered by [`key`]. Building that order is an
//! integer sort, and it takes under four bytes a document, whatever the ids are.

use std::collections::HashMap;

use crate::varint;

/// The ids in a full block.
pub const ID_BLOCK: u32 = 16;
const DOC_BITS: u32 = 30;
const MAX_PREFIXES: usize = 4096;
const MAX_PREFIX_BYTES: usize = 256;
/// Any number of this many digits fits in a `u64`.
const MAX_DIGITS: usize = 19;

const FRONT_CODED: u64 = 0;
const SUCCESSORS: u64 = 1;
const NUMBERED: u64 = 2;
const KIND_BITS: u32 = 2;

/// What documents are ordered by: the top 34 bits of the id's XXH3 hash, then the document.
#[inline]
pub fn key(id: &[u8], doc: u32) -> u64 {
    xxhash_rust::xxh3::xxh3_64(id) >> DOC_BITS << DOC_BITS | u64::from(doc)
}

/// The hash and the document in a [`key`].
#[inline]
pub fn split_key(key: u64) -> (u64, u32) {
    (key >> DOC_BITS, (key & ((1 << DOC_BITS) - 1)) as u32)
}

/// The groups of documents that share a hash, among sorted keys. Equal ids are in one group.
pub fn collisions(keys: &[u64]) -> impl Iterator<Item = Vec<u32>> {
    let groups = keys.chunk_by(|&a, &b| split_key(a).0 == split_key(b).0);
    let shared = groups.filter(|group| group.len() > 1);
    shared.map(|group| group.iter().map(|&key| split_key(key).1).collect())
}

/// Replaces `id` with its successor. An id that does not end with a digit is its own.
#[inline]
fn increment(id: &mut Vec<u8>) {
    let carry_start = id.len() - id.iter().rev().take_while(|&&byte| byte == b'9').count();
    id[carry_start..].fill(b'0');
    if let Some(digit @ b'0'..=b'8') = id[..carry_start].last_mut() {
        *digit += 1;
    } else if carry_start < id.len() {
        id.insert(carry_start, b'1');
    }
}

/// Splits off a trailing decimal number. Its leading zeros are part of the prefix.
fn split_number(id: &[u8]) -> Option<(&[u8], u64)> {
    let digit_count = id.iter().rev().take(MAX_DIGITS).take_while(|b| b.is_ascii_digit()).count();
    let leading_digits = id.get(id.len() - digit_count..id.len().checked_sub(1)?)?;
    let zero_count = leading_digits.iter().take_while(|&&digit| digit == b'0').count();
    let (prefix, digits) = id.split_at(id.len() - digit_count + zero_count);
    Some((prefix, digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'))))
}

/// Encodes the blocks of one segment.
#[derive(Default)]
pub struct IdEncoder {
    block: Vec<u8>,
    successor: Vec<u8>,
    /// Whether the block's last byte is a tag of the kind [`SUCCESSORS`].
    is_in_run: bool,
    prefix_numbers: HashMap<Vec<u8>, usize>,
}

impl IdEncoder {
    /// Adds an id to the current block, which has fewer than [`ID_BLOCK`].
    #[inline]
    pub fn push(&mut self, id: &[u8]) {
        let is_successor = id == self.successor;
        match self.block.last_mut() {
            Some(tag) if is_successor && self.is_in_run => *tag += 1 << KIND_BITS,
            _ if is_successor => self.block.push(SUCCESSORS as u8),
            _ => {
                self.write_entry(id);
                id.clone_into(&mut self.successor);
            }
        }
        self.is_in_run = is_successor;
        increment(&mut self.successor);
    }

    fn write_entry(&mut self, id: &[u8]) {
        if let Some((prefix, number)) = split_number(id)
            && let Some(prefix_number) = self.intern_prefix(prefix)
        {
            varint::write_varint(&mut self.block, (prefix_number as u64) << KIND_BITS | NUMBERED);
            varint::write_varint(&mut self.block, number);
        } else {
            let shared = self.successor.iter().zip(id).take_while(|(a, b)| a == b).count();
            varint::write_varint(&mut self.block, (shared as u64) << KIND_BITS | FRONT_CODED);
            varint::write_bytes(&mut self.block, &id[shared..]);
        }
    }

    fn intern_prefix(&mut self, prefix: &[u8]) -> Option<usize> {
        let next_number = self.prefix_numbers.len();
        self.prefix_numbers.get(prefix).copied().or_else(|| {
            let fits = next_number < MAX_PREFIXES && prefix.len() <= MAX_PREFIX_BYTES;
            fits.then(|| *self.prefix_numbers.entry(prefix.to_vec()).or_insert(next_number))
        })
    }

    /// Appends the current block to `out`, and starts another.
    pub fn end_block(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.block);
        self.successor.clear();
        self.is_in_run = false;
    }

    /// The prefixes that the blocks refer to, by number.
    pub fn list_prefixes(&self) -> Vec<&[u8]> {
        let mut prefixes = vec![&[][..]; self.prefix_numbers.len()];
        self.prefix_numbers.iter().for_each(|(prefix, &number)| prefixes[number] = prefix);
        prefixes
    }
}

/// Decodes one block.
pub struct IdDecoder<'a> {
    block: &'a [u8],
    remaining_successors: u64,
}

impl<'a> IdDecoder<'a> {
    /// Starts before the first id.
    #[inline]
    pub fn new(block: &'a [u8]) -> Self {
        Self { block, remaining_successors: 0 }
    }

    /// Reads the next id into `id`, which contains the previous one, or is empty before the first.
    #[inline]
    pub fn read<'p>(
        &mut self,
        id: &mut Vec<u8>,
        get_prefix: impl FnOnce(u64) -> Option<&'p [u8]>,
    ) -> Option<()> {
        increment(id);
        if self.remaining_successors > 0 {
            self.remaining_successors -= 1;
            return Some(());
        }
        let tag = varint::read_varint(&mut self.block)?;
        match (tag % (1 << KIND_BITS), tag >> KIND_BITS) {
            (FRONT_CODED, shared) => self.read_suffix(shared, id)?,
            (SUCCESSORS, count) => self.remaining_successors = count,
            (NUMBERED, prefix_number) => {
                get_prefix(prefix_number)?.clone_into(id);
                let number = varint::read_varint(&mut self.block)?;
                id.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            }
            _ => return None,
        }
        Some(())
    }

    /// As [`read`](Self::read), in format 1, where each id is front-coded against the previous one.
    #[inline]
    pub fn read_format_1(&mut self, id: &mut Vec<u8>) -> Option<()> {
        let shared = varint::read_varint(&mut self.block)?;
        self.read_suffix(shared, id)
    }

    #[inline]
    fn read_suffix(&mut self, shared: u64, id: &mut Vec<u8>) -> Option<()> {
        id.truncate(usize::try_from(shared).ok().filter(|&shared| shared <= id.len())?);
        id.extend_from_slice(varint::read_bytes(&mut self.block)?);
        Some(())
    }
}
