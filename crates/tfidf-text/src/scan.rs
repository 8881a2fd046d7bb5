//! Finds words with vector instructions, 64 bytes at a time.
//!
//! A *run* is a maximal sequence of bytes that can belong to one word. Each block of text becomes a
//! bitmask of the bytes in runs, and the transitions of that mask are the edges of the runs, as in
//! simdjson (Langdale and Lemire 2019). A *plain* run, of ASCII letters and digits, is one piece.
//! Only the other runs, which are *complex*, go to the [`Segmenter`].
//!
//! Invariant: segmenting each run alone gives the same pieces as segmenting the whole text.

use fearless_simd::{Level, dispatch, mask8x64, prelude::*, u8x64};

use crate::Analyzer;
use crate::class::Connector;
use crate::segment::Segmenter;
use crate::table::{KEY_BYTES, Key};

/// The maximum number of bytes in one scan.
pub(crate) const WINDOW_BYTES: usize = 1 << 14;

const BLOCK_BYTES: usize = 64;

/// The start and end offsets of a piece in its window.
pub(crate) type Span = [u16; 2];

pub(crate) struct Scanner {
    level: Level,
    segmenter: Segmenter,
    /// Whether to lower-case ASCII letters in `key_bytes`.
    folds_case: bool,
    /// Whether to set the high bit of punctuation in `key_bytes`. The key of a piece that contains
    /// punctuation is then invalid UTF-8, so it cannot be mistaken for a term.
    tags_punctuation: bool,
    /// The window as lookup keys, with enough padding to load a key at any offset.
    key_bytes: Box<[u8]>,
    /// Alternating starts and ends of runs, with enough padding to store one more block.
    edges: Box<[u16]>,
    run_count: usize,
    /// The indexes of the complex runs, ascending.
    complex_runs: Vec<u16>,
    is_ascii: bool,
    /// The pieces and their positions, if there is a complex run.
    spans: Vec<Span>,
    positions: Vec<u16>,
    position_count: u16,
    is_sequential: bool,
}

/// The classes of the bytes of one block, as bitmasks.
#[derive(Clone, Copy, Default)]
struct BlockMasks {
    word: u64,
    non_ascii: u64,
    uppercase: u64,
    connector: u64,
    period: u64,
    sign: u64,
}

impl Scanner {
    pub fn new(analyzer: &Analyzer) -> Self {
        Self {
            level: Level::new(),
            segmenter: analyzer.get_word_segmenter(),
            folds_case: !analyzer.has_dotless_i(),
            tags_punctuation: analyzer.keeps_ascii_words(),
            key_bytes: Box::default(),
            edges: Box::default(),
            run_count: 0,
            complex_runs: Vec::new(),
            is_ascii: true,
            spans: Vec::new(),
            positions: Vec::new(),
            position_count: 0,
            is_sequential: true,
        }
    }

    /// Finds the pieces of `window`, a prepared text of at most [`WINDOW_BYTES`].
    pub fn scan_window(&mut self, window: &str) {
        let capacity = window.len() + 2 * BLOCK_BYTES;
        if self.key_bytes.len() < capacity {
            self.key_bytes = vec![0; capacity.next_power_of_two()].into();
            self.edges = vec![0; capacity.next_power_of_two()].into();
        }
        dispatch!(self.level, simd => self.find_runs(simd, window.as_bytes()));
        (self.position_count, self.is_sequential) = (self.run_count as u16, true);
        if !self.complex_runs.is_empty() {
            self.split_complex_runs(window);
        }
    }

    pub fn is_ascii(&self) -> bool {
        self.is_ascii
    }

    #[inline]
    pub fn get_spans(&self) -> &[Span] {
        if self.complex_runs.is_empty() {
            &self.edges.as_chunks().0[..self.run_count]
        } else {
            &self.spans
        }
    }

    /// The position of each span, or `None` if they are 0, 1, 2 and so on.
    #[inline]
    pub fn get_positions(&self) -> Option<&[u16]> {
        (!self.is_sequential).then_some(&self.positions)
    }

    pub fn get_position_count(&self) -> u32 {
        self.position_count.into()
    }

    #[inline]
    pub fn get_key_bytes(&self, [start, end]: Span) -> &[u8] {
        &self.key_bytes[start.into()..end.into()]
    }

    #[inline(always)]
    pub fn get_key(&self, [start, end]: Span) -> Key {
        let bytes = self.key_bytes[start.into()..].first_chunk::<KEY_BYTES>();
        Key::from_prefix(bytes.expect("key_bytes is padded"), usize::from(end - start))
    }

    pub fn get_memory_bytes(&self) -> usize {
        let offset_count =
            self.edges.len() + self.complex_runs.capacity() + self.positions.capacity();
        self.key_bytes.len()
            + offset_count * size_of::<u16>()
            + self.spans.capacity() * size_of::<Span>()
    }

    #[inline(always)]
    fn find_runs<S: Simd>(&mut self, simd: S, text: &[u8]) {
        // The last block always has a space, which closes the last run.
        let (blocks, tail) = text.as_chunks::<BLOCK_BYTES>();
        let mut last_block = [b' '; BLOCK_BYTES];
        last_block[..tail.len()].copy_from_slice(tail);

        let lane_indexes = u8x64::from_fn(simd, |lane| lane as u8);
        let (mut edge_count, mut non_ascii) = (0, 0);
        let (mut previous, mut previous_in_run) = (BlockMasks::default(), 0);
        self.complex_runs.clear();
        for index in 0..=blocks.len() {
            let offset = index * BLOCK_BYTES;
            let block = u8x64::from_slice(simd, blocks.get(index).unwrap_or(&last_block));
            let masks = self.classify_block(block, offset);
            let (mut in_run, mut complex) = (masks.word, masks.non_ascii);
            // Whether each byte precedes a word byte. For the last one, that is in the next block.
            let before_word = || {
                let next_byte = text.get(offset + BLOCK_BYTES);
                masks.word >> 1
                    | u64::from(next_byte.is_some_and(|&byte| self.is_word_byte(byte))) << 63
            };
            let after_word = shift_in(masks.word, previous.word, 1);
            match self.segmenter {
                Segmenter::Standard { splits_identifiers, .. } => {
                    let punctuation = masks.find_word_punctuation(&previous, before_word());
                    in_run |= punctuation;
                    complex |= punctuation;
                    if splits_identifiers {
                        complex |= masks.uppercase & after_word;
                    }
                }
                // A run of one byte is too short.
                Segmenter::Sklearn => in_run &= after_word | before_word(),
                Segmenter::Simple | Segmenter::Whitespace => {}
            }
            let transitions = in_run ^ shift_in(in_run, previous_in_run, 1);
            (previous, previous_in_run) = (masks, in_run);
            non_ascii |= masks.non_ascii;

            let lanes = lane_indexes.compress(mask8x64::from_bitmask(simd, transitions));
            for (edge, &lane) in
                self.edges[edge_count..][..BLOCK_BYTES].iter_mut().zip(lanes.as_slice())
            {
                *edge = offset as u16 + u16::from(lane);
            }
            // The run of a byte is given by the number of edges up to that byte.
            complex &= !(complex << 1);
            while complex != 0 {
                let preceding_edges = (transitions & (complex ^ (complex - 1))).count_ones();
                let run = ((edge_count + preceding_edges as usize) / 2) as u16;
                if self.complex_runs.last() != Some(&run) {
                    self.complex_runs.push(run);
                }
                complex &= complex - 1;
            }
            edge_count += transitions.count_ones() as usize;
        }
        self.run_count = edge_count / 2;
        self.is_ascii = non_ascii == 0;
    }

    /// The scalar equivalent of [`BlockMasks::word`], for the segmenters that look ahead.
    #[inline(always)]
    fn is_word_byte(&self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric()
            | !byte.is_ascii()
            | (byte == b'_') & (self.segmenter == Segmenter::Sklearn)
    }

    /// Classifies the bytes of `block`, and stores them in `key_bytes` at `offset`.
    #[inline(always)]
    fn classify_block<S: Simd>(&mut self, block: u8x64<S>, offset: usize) -> BlockMasks {
        let uppercase = is_in_range(block, b'A', b'Z');
        let alphanumeric = is_in_range(block | 0x20, b'a', b'z') | is_in_range(block, b'0', b'9');
        let mut key_bytes =
            if self.folds_case { uppercase.select(block | 0x20, block) } else { block };
        let non_ascii = block.simd_ge(0x80).to_bitmask();
        let mut masks = BlockMasks { word: non_ascii, non_ascii, ..BlockMasks::default() };
        masks.word |= match self.segmenter {
            Segmenter::Simple => alphanumeric.to_bitmask(),
            Segmenter::Whitespace => {
                !(is_in_range(block, b'\t', b'\r') | block.simd_eq(b' ')).to_bitmask()
            }
            Segmenter::Sklearn => (alphanumeric | block.simd_eq(b'_')).to_bitmask(),
            Segmenter::Standard { .. } => {
                let sign = block.simd_eq(b'+') | block.simd_eq(b'#');
                let period = block.simd_eq(b'.');
                let mut connector = period;
                for byte in Connector::ASCII {
                    connector |= block.simd_eq(byte);
                }
                if self.tags_punctuation {
                    key_bytes = (sign | connector).select(block | 0x80, key_bytes);
                }
                masks.uppercase = uppercase.to_bitmask();
                masks.connector = connector.to_bitmask();
                masks.period = period.to_bitmask();
                masks.sign = sign.to_bitmask();
                alphanumeric.to_bitmask()
            }
        };
        key_bytes.store_slice(&mut self.key_bytes[offset..][..BLOCK_BYTES]);
        masks
    }

    fn split_complex_runs(&mut self, window: &str) {
        let Self { spans, positions, is_sequential, .. } = self;
        spans.clear();
        positions.clear();
        let runs = &self.edges.as_chunks().0[..self.run_count];
        let (mut first_plain, mut position_count) = (0, 0);
        for complex in self.complex_runs.iter().map(|&run| usize::from(run)).chain([runs.len()]) {
            let plain_count = (complex - first_plain) as u16;
            if plain_count > 0 {
                spans.extend_from_slice(&runs[first_plain..complex]);
                positions.extend(position_count..position_count + plain_count);
            }
            (first_plain, position_count) = (complex + 1, position_count + plain_count);

            let Some(&[start, end]) = runs.get(complex) else { break };
            position_count +=
                self.segmenter.split_text(&window[start.into()..end.into()], |piece| {
                    spans.push([start + piece.range.start as u16, start + piece.range.end as u16]);
                    let position = position_count + piece.position as u16;
                    *is_sequential &= usize::from(position) == positions.len();
                    positions.push(position);
                }) as u16;
        }
        self.is_sequential &= usize::from(position_count) == positions.len();
        self.position_count = position_count;
    }
}

impl BlockMasks {
    /// The punctuation that the segmenter must see: a connector between words, one or two signs
    /// after a word, and a period that precedes a word but follows no punctuation.
    #[inline(always)]
    fn find_word_punctuation(&self, previous: &Self, before_word: u64) -> u64 {
        let after_word = shift_in(self.word, previous.word, 1);
        let after_sign = shift_in(self.sign, previous.sign, 1);
        let after_punctuation = after_sign | shift_in(self.connector, previous.connector, 1);
        let leading_period = self.period & !after_punctuation;
        (self.connector & after_word | leading_period) & before_word
            | self.sign & (after_word | after_sign & shift_in(self.word, previous.word, 2))
    }
}

/// Shifts `mask` by `distance` bytes towards the end of the text, continuing from `previous`.
#[inline(always)]
fn shift_in(mask: u64, previous: u64, distance: u32) -> u64 {
    mask << distance | previous >> (u64::BITS - distance)
}

#[inline(always)]
fn is_in_range<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> mask8x64<S> {
    (bytes - first).simd_le(last - first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tokenizer;

    /// The integration tests exercise only the best level of the machine.
    #[test]
    fn every_simd_level_finds_the_pieces_of_the_segmenter() {
        let best = Level::new();
        let levels = [
            Some(best),
            #[cfg(target_arch = "x86_64")]
            best.as_avx2().map(Level::Avx2),
            Some(Level::baseline()),
        ];
        let hashes = (0..8000u32).map(|n| n.wrapping_mul(n).wrapping_mul(0x9E37_79B9) >> 16);
        let text: String = hashes.map(|hash| char::from((hash % 131) as u8)).collect();
        for level in levels.into_iter().flatten() {
            for &tokenizer in Tokenizer::ALL {
                let mut scanner = Scanner { level, ..Scanner::new(&Analyzer::new(tokenizer)) };
                scanner.scan_window(&text);
                let mut expected = Vec::new();
                scanner.segmenter.split_text(&text, |piece| {
                    expected.push([piece.range.start as u16, piece.range.end as u16]);
                });
                assert_eq!(scanner.get_spans(), expected, "{level:?}, {tokenizer}");
            }
        }
    }
}
