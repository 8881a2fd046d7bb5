//! Text to term numbers: the inner loop of every build.
//!
//! The [`Scanner`] finds the pieces of a window of text. They are then looked up a batch at a time,
//! in passes that do not branch on what they load, so that cache misses overlap. The few pieces
//! that the first probe misses are resolved afterwards, one by one. The [`Analyzer`] computes the
//! term of each distinct piece only once.

use std::fmt;

use crate::ngrams::NgramWindow;
use crate::scan::{Scanner, WINDOW_BYTES};
use crate::segment::Segmenter;
use crate::table::{EMPTY, Key, StringTable};
use crate::trigrams::TrigramTable;
use crate::{Analyzer, MAX_TERM_BYTES, for_each_char_gram, truncate_term};

/// The number of pieces that are looked up together.
const BATCH_LEN: usize = 256;

/// The term number of a piece that has no term.
const DROPPED: u32 = u32::MAX;

/// Numbers terms from zero, in order of first appearance. Each thread has its own.
pub struct Vocabulary {
    scanner: Scanner,
    keys: Vec<Key>,
    lexicon: Lexicon,
    trigrams: Option<TrigramTable>,
    /// The positions of the current text's terms, up to the last window that is not sequential.
    positions: Vec<u32>,
    position_count: u32,
}

/// The positions of the terms that one call of [`Vocabulary::analyze`] appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions<'a> {
    /// The position of each term. `None` stands for 0, 1, 2 and so on.
    pub explicit: Option<&'a [u32]>,
    /// The number of positions that the text occupies, including those of its stop words.
    pub count: u32,
}

/// The terms, and a cache of the term of each word.
struct Lexicon {
    analyzer: Analyzer,
    terms: StringTable,
    /// Words by their scanner keys.
    words: StringTable,
    /// Under character n-grams this is not a term number but an index into `gram_offsets`.
    term_of_word: Vec<u32>,
    /// The term numbers of each word's character n-grams, and the boundaries between words.
    grams: Vec<u32>,
    gram_offsets: Vec<usize>,
    buffer: String,
    padded: String,
}

impl Vocabulary {
    /// An empty vocabulary.
    pub fn new(analyzer: Analyzer) -> Self {
        let (scanner, trigrams) = (Scanner::new(&analyzer), TrigramTable::new(&analyzer));
        let (terms, words) = (StringTable::new(), StringTable::new());
        let lexicon = Lexicon {
            analyzer,
            terms,
            words,
            term_of_word: Vec::new(),
            grams: Vec::new(),
            gram_offsets: vec![0],
            buffer: String::new(),
            padded: String::new(),
        };
        Self {
            scanner,
            keys: Vec::new(),
            lexicon,
            trigrams,
            positions: Vec::new(),
            position_count: 0,
        }
    }

    /// Appends to `out` the number of each term that [`Analyzer::for_each_token`] gives for `text`,
    /// and returns their positions.
    pub fn analyze(&mut self, text: &str, out: &mut Vec<u32>) -> Positions<'_> {
        self.positions.clear();
        self.position_count = 0;
        let first = out.len();
        if let Some(trigrams) = &mut self.trigrams
            && trigrams.try_analyze(text, &mut self.lexicon.terms, out)
        {
            return Positions { explicit: None, count: (out.len() - first) as u32 };
        }
        let segmenter = self.lexicon.analyzer.get_word_segmenter();
        let text = self.lexicon.analyzer.get_segmenter().prepare_text(text);
        let mut rest = &*text;
        while !rest.is_empty() {
            let window;
            (window, rest) = rest.split_at(find_window_end(segmenter, rest.as_bytes()));
            let position_count = if window.len() <= WINDOW_BYTES {
                self.analyze_window(window, out, first)
            } else {
                self.analyze_oversized_window(window, out, first)
            };
            self.position_count = self.position_count.saturating_add(position_count);
        }
        if self.lexicon.analyzer.ngrams() > 1 {
            self.insert_ngrams(out, first);
        } else if self.lexicon.analyzer.char_grams().is_some() {
            self.expand_char_grams(out, first);
        }
        let explicit = (!self.positions.is_empty()).then_some(&*self.positions);
        Positions { explicit, count: self.position_count }
    }

    /// The number of `term`, which is not analyzed, not truncated, and not necessarily UTF-8.
    #[inline]
    pub fn intern(&mut self, term: &[u8]) -> u32 {
        self.lexicon.terms.intern(term)
    }

    /// The number of `term`, if it has one.
    #[inline]
    pub fn get(&self, term: &[u8]) -> Option<u32> {
        self.lexicon.terms.get(term)
    }

    /// The term with this `number`.
    ///
    /// # Panics
    ///
    /// If `number` is not below [`len`](Self::len).
    #[inline]
    pub fn term(&self, number: u32) -> &[u8] {
        self.lexicon.terms.get_string(number)
    }

    /// The number of terms.
    #[inline]
    pub fn len(&self) -> usize {
        self.lexicon.terms.len()
    }

    /// Whether there are no terms.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Bytes on the heap, counting the hash tables at the size that they next grow to.
    pub fn memory(&self) -> usize {
        let Lexicon { terms, words, term_of_word, grams, gram_offsets, .. } = &self.lexicon;
        let number_count = term_of_word.capacity() + grams.capacity() + self.positions.capacity();
        terms.get_memory_bytes()
            + words.get_memory_bytes()
            + self.scanner.get_memory_bytes()
            + number_count * size_of::<u32>()
            + gram_offsets.capacity() * size_of::<usize>()
    }

    /// Every number, in byte order of the terms.
    pub fn sorted(&self) -> Vec<u32> {
        self.lexicon.terms.sort_numbers()
    }

    /// Each analyzed word, as [`Analyzer::normalize_word`] gives it, with the number of its stem.
    /// The pairs are sorted and distinct. There are none if the terms are not stems.
    pub fn list_words(&self) -> Vec<(String, u32)> {
        let Lexicon { analyzer, words, term_of_word, .. } = &self.lexicon;
        if analyzer.language().is_none() || analyzer.char_grams().is_some() {
            return Vec::new();
        }
        let kept = (0..).zip(term_of_word).filter(|&(_, &term)| term != DROPPED);
        let mut pairs = Vec::from_iter(kept.map(|(word, &term)| {
            (analyzer.normalize_word(&String::from_utf8_lossy(words.get_string(word))), term)
        }));
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// Appends the terms of `window`, and returns its position count. `out[first..]` are the
    /// terms of the current text.
    fn analyze_window(&mut self, window: &str, out: &mut Vec<u32>, first: usize) -> u32 {
        let Self { scanner, keys, lexicon, positions, .. } = self;
        scanner.scan_window(window);
        let window_first = out.len();
        out.resize(window_first + scanner.get_spans().len(), EMPTY);
        let numbers = &mut out[window_first..];
        let get_word = |[start, end]: [u16; 2]| &window[start.into()..end.into()];

        let keys_are_terms = scanner.is_ascii() && lexicon.analyzer.keeps_ascii_words();
        for (spans, numbers) in
            scanner.get_spans().chunks(BATCH_LEN).zip(numbers.chunks_mut(BATCH_LEN))
        {
            keys.clear();
            keys.extend(spans.iter().map(|&span| scanner.get_key(span)));
            let table = if keys_are_terms { &lexicon.terms } else { &lexicon.words };
            table.probe_once(keys, numbers);
            for (number, &span) in numbers.iter_mut().zip(spans).filter(|(n, _)| **n == EMPTY) {
                let key = scanner.get_key_bytes(span);
                *number = if !keys_are_terms {
                    lexicon.intern_word(key, get_word(span))
                } else if key.is_ascii() {
                    lexicon.terms.intern(&key[..key.len().min(MAX_TERM_BYTES)])
                } else {
                    lexicon.intern_term_of(get_word(span))
                };
            }
        }
        let mut has_dropped = false;
        if !keys_are_terms {
            for number in numbers.iter_mut() {
                *number = lexicon.term_of_word[*number as usize];
                has_dropped |= *number == DROPPED;
            }
        }

        let (base, preceding_count) = (self.position_count, window_first - first);
        let is_sequential = positions.is_empty()
            && base as usize == preceding_count
            && scanner.get_positions().is_none();
        if is_sequential && !has_dropped {
            return scanner.get_position_count();
        }
        positions.extend(positions.len() as u32..preceding_count as u32);
        match scanner.get_positions() {
            Some(offsets) => {
                positions.extend(offsets.iter().map(|&offset| base.saturating_add(offset.into())))
            }
            None => positions
                .extend((0..numbers.len() as u32).map(|offset| base.saturating_add(offset))),
        }
        if has_dropped {
            let kept_count = remove_dropped(numbers, &mut positions[preceding_count..]);
            out.truncate(window_first + kept_count);
            positions.truncate(preceding_count + kept_count);
        }
        scanner.get_position_count()
    }

    /// As [`analyze_window`](Self::analyze_window), for a text with no boundary to split it at.
    fn analyze_oversized_window(&mut self, window: &str, out: &mut Vec<u32>, first: usize) -> u32 {
        let Self { lexicon, positions, position_count, .. } = self;
        positions.extend(positions.len() as u32..(out.len() - first) as u32);
        lexicon.analyzer.get_word_segmenter().split_text(window, |piece| {
            let word = &window[piece.range];
            let term = if word.len() > WINDOW_BYTES {
                lexicon.intern_term_of(word)
            } else {
                let number = lexicon.intern_word(word.as_bytes(), word);
                lexicon.term_of_word[number as usize]
            };
            if term != DROPPED {
                out.push(term);
                positions.push(position_count.saturating_add(piece.position));
            }
        })
    }

    /// Replaces each word of `out[first..]` with its character n-grams, which take one position each.
    fn expand_char_grams(&mut self, out: &mut Vec<u32>, first: usize) {
        let Lexicon { grams, gram_offsets, .. } = &self.lexicon;
        let words_end = out.len();
        for index in first..words_end {
            let word = out[index] as usize;
            out.extend_from_slice(&grams[gram_offsets[word]..gram_offsets[word + 1]]);
        }
        out.drain(first..words_end);
        self.positions.clear();
        self.position_count = (out.len() - first) as u32;
    }

    /// Inserts, after each term of `out[first..]`, the word n-grams that end with it.
    fn insert_ngrams(&mut self, out: &mut Vec<u32>, first: usize) {
        let Lexicon { analyzer, terms, buffer, .. } = &mut self.lexicon;
        let mut window = NgramWindow::new(analyzer.ngrams(), analyzer.version());
        let unigram_positions = std::mem::take(&mut self.positions);
        for (index, unigram) in out.split_off(first).into_iter().enumerate() {
            let position = unigram_positions.get(index).copied().unwrap_or(index as u32);
            out.push(unigram);
            buffer.clear();
            buffer.push_str(&String::from_utf8_lossy(terms.get_string(unigram)));
            window.push_term(buffer, 0..0, position, |ngram, _| {
                out.push(terms.intern(ngram.as_bytes()))
            });
            self.positions.resize(out.len() - first, position);
        }
    }
}

/// The end of the next window: after a boundary, and within [`WINDOW_BYTES`] if possible.
fn find_window_end(segmenter: Segmenter, text: &[u8]) -> usize {
    let Some((window, rest)) = text.split_at_checked(WINDOW_BYTES) else { return text.len() };
    let is_boundary = |&byte: &u8| segmenter.is_boundary(byte);
    let boundary = window.iter().rposition(is_boundary);
    let boundary = boundary.or_else(|| Some(WINDOW_BYTES + rest.iter().position(is_boundary)?));
    boundary.map_or(text.len(), |boundary| boundary + 1)
}

/// Moves the terms that are not [`DROPPED`], and their positions, to the front. Returns their count.
fn remove_dropped(terms: &mut [u32], positions: &mut [u32]) -> usize {
    let mut kept_count = 0;
    for index in 0..terms.len() {
        let term = terms[index];
        (terms[kept_count], positions[kept_count]) = (term, positions[index]);
        kept_count += usize::from(term != DROPPED);
    }
    kept_count
}

impl Lexicon {
    /// The number in `words` of `word`, whose key is `key`.
    #[inline]
    fn intern_word(&mut self, key: &[u8], word: &str) -> u32 {
        let number = self.words.intern(key);
        if number as usize == self.term_of_word.len() {
            let term = self.intern_term_of(word);
            self.term_of_word.push(term);
        }
        number
    }

    /// The `term_of_word` entry for `word`, computed without the cache.
    fn intern_term_of(&mut self, word: &str) -> u32 {
        let Some(term) = self.analyzer.compute_term(word, &mut self.buffer) else { return DROPPED };
        let Some((min, max)) = self.analyzer.char_grams() else {
            return self.terms.intern(truncate_term(term).as_bytes());
        };
        for_each_char_gram(term, min, max, &mut self.padded, |gram| {
            self.grams.push(self.terms.intern(gram.as_bytes()))
        });
        self.gram_offsets.push(self.grams.len());
        self.gram_offsets.len() as u32 - 2
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let analyzer = &self.lexicon.analyzer;
        f.debug_struct("Vocabulary").field("analyzer", analyzer).field("len", &self.len()).finish()
    }
}
