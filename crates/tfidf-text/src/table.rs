//! A hash table that numbers byte strings in order of arrival.
//!
//! A slot contains only a number, and keys are stored in an array by number. Frequent words arrive early, so
//! their keys share a few cache lines and they keep their home slot when the table
//! grows. A string of up to 15 bytes is its own key: it is hashed with one multiplication and
//! compared as one integer.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use foldhash::fast::RandomState;

/// The size of a [`Key`]. Strings this long or longer are kept elsewhere.
pub(crate) const KEY_BYTES: usize = 16;

/// The number in an empty slot.
pub(crate) const EMPTY: u32 = u32::MAX;

/// A short string, then zeros, then its length in the last byte. Or, for a long string: its hash in
/// eight bytes, its index among the long strings in seven, and [`Key::LONG`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(16))]
pub(crate) struct Key([u8; KEY_BYTES]);

impl Key {
    const LONG: u8 = u8::MAX;

    /// The key of the first `length` bytes. If they are too many, it equals no stored key.
    #[inline(always)]
    pub fn from_prefix(bytes: &[u8; KEY_BYTES], length: usize) -> Self {
        /// For each length, the bits to keep and the bits to set.
        static MASKS: [[u128; 2]; KEY_BYTES + 1] = {
            let mut masks = [[0, (KEY_BYTES as u128) << 120]; _];
            let mut length = 0;
            while length < KEY_BYTES {
                masks[length] = [(1 << (8 * length)) - 1, (length as u128) << 120];
                length += 1;
            }
            masks
        };
        let [keep, set] = MASKS[length.min(KEY_BYTES)];
        Self((u128::from_le_bytes(*bytes) & keep | set).to_le_bytes())
    }

    #[inline]
    fn from_short(string: &[u8]) -> Self {
        let length = string.len();
        // Overlapping loads: a copy of variable length is a call, and stalls the load that follows.
        let bits = if let Some((head, tail)) = string.first_chunk().zip(string.last_chunk()) {
            u128::from(u64::from_le_bytes(*head))
                | u128::from(u64::from_le_bytes(*tail)) << (8 * (length - 8))
        } else if let Some((head, tail)) = string.first_chunk().zip(string.last_chunk()) {
            u128::from(u32::from_le_bytes(*head))
                | u128::from(u32::from_le_bytes(*tail)) << (8 * (length - 4))
        } else {
            string.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
        };
        Self((bits | (length as u128) << 120).to_le_bytes())
    }

    fn from_long(hash: u64, index: usize) -> Self {
        let bits = u128::from(hash) | (index as u128) << 64 | u128::from(Self::LONG) << 120;
        Self(bits.to_le_bytes())
    }

    #[inline(always)]
    fn to_halves(self) -> (u64, u64) {
        let bits = u128::from_le_bytes(self.0);
        (bits as u64, (bits >> 64) as u64)
    }

    /// The hash and index of a long string.
    #[inline]
    fn as_long(self) -> Option<(u64, usize)> {
        let (hash, high) = self.to_halves();
        (self.0[KEY_BYTES - 1] == Self::LONG).then_some((hash, (high << 8 >> 8) as usize))
    }
}

#[derive(Clone)]
pub(crate) struct StringTable {
    /// A power of two of them, at most half full, probed linearly.
    slots: Vec<u32>,
    keys: Vec<Key>,
    /// The long strings end to end, and their boundaries.
    long_strings: Vec<u8>,
    boundaries: Vec<usize>,
    /// Random, so that no corpus can be written to collide.
    seeds: (u64, u64),
    hasher: RandomState,
}

impl StringTable {
    pub fn new() -> Self {
        let hasher = RandomState::default();
        Self {
            slots: vec![EMPTY; 1024],
            keys: Vec::new(),
            long_strings: Vec::new(),
            boundaries: vec![0],
            seeds: (hasher.hash_one(0), hasher.hash_one(1)),
            hasher,
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn get_string(&self, number: u32) -> &[u8] {
        let key = &self.keys[number as usize];
        match key.as_long() {
            Some((_, index)) => {
                &self.long_strings[self.boundaries[index]..self.boundaries[index + 1]]
            }
            None => &key.0[..usize::from(key.0[KEY_BYTES - 1])],
        }
    }

    /// Sets the number of each key that is in its home slot, and [`EMPTY`] for the rest.
    ///
    /// No branch and no store's address depends on what is loaded, so cache misses overlap.
    pub fn probe_once(&self, keys: &[Key], numbers: &mut [u32]) {
        let (slots, stored_keys) = (&*self.slots, &*self.keys);
        let (Some(mask), Some(last)) =
            (slots.len().checked_sub(1), stored_keys.len().checked_sub(1))
        else {
            return numbers.fill(EMPTY);
        };
        for (number, &key) in numbers.iter_mut().zip(keys) {
            *number = slots[self.hash(key) as usize & mask];
        }
        for (number, &key) in numbers.iter_mut().zip(keys) {
            *number = select_unpredictable(
                stored_keys[last.min(*number as usize)] == key,
                *number,
                EMPTY,
            );
        }
    }

    #[inline]
    pub fn get(&self, string: &[u8]) -> Option<u32> {
        self.find(string).ok()
    }

    /// The string's number, which is the old [`len`](Self::len) if the string is new.
    #[inline]
    pub fn intern(&mut self, string: &[u8]) -> u32 {
        self.find(string).unwrap_or_else(|(slot, key)| self.insert(slot, key, string))
    }

    /// The string's number, or the slot and the key that it would take.
    #[inline]
    fn find(&self, string: &[u8]) -> Result<u32, (usize, Key)> {
        if string.len() < KEY_BYTES {
            let key = Key::from_short(string);
            let found = self.probe(self.hash(key), |number| self.keys[number as usize] == key);
            return found.map_err(|slot| (slot, key));
        }
        let hash = self.hasher.hash_one(string);
        let found = self.probe(hash, |number| {
            self.keys[number as usize].to_halves().0 == hash && self.get_string(number) == string
        });
        found.map_err(|slot| (slot, Key::from_long(hash, self.boundaries.len() - 1)))
    }

    /// The first number that matches, or else the first empty slot.
    #[inline]
    fn probe(&self, hash: u64, matches: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut slot = hash as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                EMPTY => return Err(slot),
                number if matches(number) => return Ok(number),
                _ => slot += 1,
            }
        }
    }

    fn insert(&mut self, slot: usize, key: Key, string: &[u8]) -> u32 {
        let number = self.keys.len() as u32;
        self.slots[slot] = number;
        self.keys.push(key);
        if string.len() >= KEY_BYTES {
            self.long_strings.extend_from_slice(string);
            self.boundaries.push(self.long_strings.len());
        }
        if self.keys.len() * 2 > self.slots.len() {
            self.grow();
        }
        number
    }

    #[cold]
    fn grow(&mut self) {
        // The keys suffice to rehash, so the old slots are freed before the new ones are made.
        let size = std::mem::take(&mut self.slots).len() * 2;
        self.slots = vec![EMPTY; size];
        for (number, &key) in self.keys.iter().enumerate() {
            let hash = key.as_long().map_or_else(|| self.hash(key), |(hash, _)| hash);
            if let Err(slot) = self.probe(hash, |_| false) {
                self.slots[slot] = number as u32;
            }
        }
    }

    #[inline(always)]
    fn hash(&self, key: Key) -> u64 {
        let (low, high) = key.to_halves();
        let product = u128::from(low ^ self.seeds.0) * u128::from(high ^ self.seeds.1);
        product as u64 ^ (product >> 64) as u64
    }

    /// Heap bytes, with the slots at the size that they next grow to.
    pub fn get_memory_bytes(&self) -> usize {
        2 * size_of_val(&*self.slots)
            + self.keys.capacity() * size_of::<Key>()
            + self.long_strings.capacity()
            + self.boundaries.capacity() * size_of::<usize>()
    }

    /// Every number, in byte order of the strings.
    pub fn sort_numbers(&self) -> Vec<u32> {
        // Twelve bytes of the string above its number: integers decide nearly every comparison.
        let sort_key = |number: u32| {
            let string = self.get_string(number);
            let prefix = Key::from_short(&string[..string.len().min(12)]);
            u128::from_be_bytes(prefix.0) >> 32 << 32 | u128::from(number)
        };
        let mut order: Vec<u128> = (0..self.len() as u32).map(sort_key).collect();
        order.sort_unstable();
        for ties in order.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            ties.sort_unstable_by_key(|&key| self.get_string(key as u32));
        }
        order.iter().map(|&key| key as u32).collect()
    }
}
