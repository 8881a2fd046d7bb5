//! Sets of documents, as a bit each.

/// A set of the documents of one segment. A word covers one range of 64 documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bitmap(Vec<u64>);

impl Bitmap {
    /// None of `documents`.
    pub fn empty(documents: u32) -> Self {
        Self(vec![0; documents.div_ceil(64) as usize])
    }

    /// All of `documents`.
    pub fn full(documents: u32) -> Self {
        let mut words = vec![u64::MAX; documents.div_ceil(64) as usize];
        if let Some(last) = words.last_mut() {
            *last >>= documents.wrapping_neg() % 64;
        }
        Self(words)
    }

    /// Whether the set contains `doc`.
    #[inline]
    pub fn contains(&self, doc: u32) -> bool {
        self.0.get(doc as usize / 64).is_some_and(|word| word >> (doc % 64) & 1 == 1)
    }

    /// Adds a document of the segment.
    #[inline]
    pub fn insert(&mut self, doc: u32) {
        self.0[doc as usize / 64] |= 1 << (doc % 64);
    }

    /// Keeps the documents that `other` also contains.
    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    /// Adds the documents whose bits are set in `words`.
    pub fn union(&mut self, words: &[u64]) {
        self.0.iter_mut().zip(words).for_each(|(word, other)| *word |= other);
    }

    /// Removes the documents whose bits are set in `words`.
    pub fn subtract(&mut self, words: &[u64]) {
        self.0.iter_mut().zip(words).for_each(|(word, other)| *word &= !other);
    }

    /// The number of documents in the set.
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The documents, ascending.
    pub fn docs(&self) -> impl Iterator<Item = u32> {
        let words = self.0.iter().enumerate();
        words.flat_map(|(index, &word)| {
            iter_set_bits(word).map(move |bit| (index * 64 + bit) as u32)
        })
    }

    /// The bits, lowest document first.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    /// The bits, to change.
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

/// The positions of the set bits of a word, ascending.
#[inline(always)]
pub fn iter_set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// A word with a bit for each of `values`, at most 64, that satisfies `predicate`.
#[inline(always)]
pub fn collect_bits(values: &[u32], mut predicate: impl FnMut(u32) -> bool) -> u64 {
    let (quads, rest) = values.as_chunks::<4>();
    let mut push = |bits: u64, &value: &u32| bits * 2 + u64::from(predicate(value));
    let bits = rest.iter().rfold(0, &mut push);
    quads.iter().rfold(bits, |bits, quad| quad.iter().rfold(bits, &mut push))
}
