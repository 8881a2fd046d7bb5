//! The automata that recognize a pattern's words, and their intersection with an FST.

use std::sync::LazyLock;

use fst::raw::{Fst, Transition};
use levenshtein_automata::{DFA, Distance, LevenshteinAutomatonBuilder, SINK_STATE};
use tfidf_core::{
    CancellationToken, Result,
    limits::{FUZZY_CHARS, PATTERN_BYTES},
};

use crate::tree::PatternPart;

/// The number of FST nodes visited between checks of the cancellation token.
const CHECK_INTERVAL: usize = 1 << 12;

/// A deterministic automaton over UTF-8 bytes.
pub trait Automaton {
    type State: Copy;

    fn start(&self) -> Self::State;

    /// The state after `byte`, or `None` if no continuation can match.
    fn step(&self, state: Self::State, byte: u8) -> Option<Self::State>;

    /// A superset of the bytes that `state` can continue with, unless nearly any byte will do.
    fn list_next_bytes(&self, _state: Self::State) -> Option<&[u8]> {
        None
    }

    /// The edit distance of the input so far, if it matches.
    fn accept(&self, state: Self::State) -> Option<u8>;

    /// The edit distance of `word`, if it matches.
    fn evaluate(&self, word: &str) -> Option<u8> {
        self.accept(word.bytes().try_fold(self.start(), |state, byte| self.step(state, byte))?)
    }
}

/// Accepts the words within some edits of one word. A transposition is one edit.
pub struct Levenshtein {
    dfa: DFA,
    /// The distinct bytes of the word.
    alphabet: Vec<u8>,
}

impl Levenshtein {
    pub fn new(word: &str, max_edits: u8) -> Result<Self> {
        static BUILDERS: [LazyLock<LevenshteinAutomatonBuilder>; 3] = [
            LazyLock::new(|| LevenshteinAutomatonBuilder::new(0, true)),
            LazyLock::new(|| LevenshteinAutomatonBuilder::new(1, true)),
            LazyLock::new(|| LevenshteinAutomatonBuilder::new(2, true)),
        ];
        FUZZY_CHARS.check(word.chars().count() as u64)?;
        let mut alphabet = Vec::from(word);
        alphabet.sort_unstable();
        alphabet.dedup();
        Ok(Self { dfa: BUILDERS[usize::from(max_edits.min(2))].build_dfa(word), alphabet })
    }
}

impl Automaton for Levenshtein {
    type State = u32;

    fn start(&self) -> u32 {
        self.dfa.initial_state()
    }

    #[inline]
    fn step(&self, state: u32, byte: u8) -> Option<u32> {
        Some(self.dfa.transition(state, byte)).filter(|&next| next != SINK_STATE)
    }

    /// With no edit left, only the word's own bytes continue. Otherwise any character does, and with
    /// it a NUL or, inside a character, any continuation byte.
    #[inline]
    fn list_next_bytes(&self, state: u32) -> Option<&[u8]> {
        let accepts_any = self.step(state, 0).or(self.step(state, 0x80)).is_some();
        (!accepts_any).then_some(&self.alphabet)
    }

    #[inline]
    fn accept(&self, state: u32) -> Option<u8> {
        match self.dfa.distance(state) {
            Distance::Exact(edits) => Some(edits),
            Distance::AtLeast(_) => None,
        }
    }
}

/// Accepts the words that match a wildcard pattern, by the Shift-And algorithm (Baeza-Yates and
/// Gonnet 1992). Bit `i` of a state is set if the pattern's first `i` symbols match the input.
pub struct Wildcard {
    /// For each byte, the bits that it may advance into.
    advances: Box<[u128; 256]>,
    /// The bits that any byte preserves: those before a `*`.
    any_string: u128,
    /// The bits that a UTF-8 continuation byte preserves: those after a `?`.
    any_char: u128,
    accepting: u128,
}

impl Wildcard {
    pub fn new(pattern: &[PatternPart]) -> Result<Self> {
        let lengths = pattern.iter().map(|part| match part {
            PatternPart::Literal(text) => text.len() as u64,
            _ => 1,
        });
        PATTERN_BYTES.check(lengths.sum())?;
        let (mut advances, mut any_string, mut any_char, mut last) = (Box::new([0; 256]), 0, 0, 1);
        for part in pattern {
            match part {
                PatternPart::Literal(text) => text.bytes().for_each(|byte| {
                    last <<= 1;
                    advances[usize::from(byte)] |= last;
                }),
                PatternPart::AnyChar => {
                    last <<= 1;
                    any_char |= last;
                    let leading_bytes = (0..=u8::MAX).filter(|&byte| !is_continuation(byte));
                    leading_bytes.for_each(|byte| advances[usize::from(byte)] |= last);
                }
                PatternPart::AnyString => any_string |= last,
            }
        }
        Ok(Self { advances, any_string, any_char, accepting: last })
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

impl Automaton for Wildcard {
    type State = u128;

    fn start(&self) -> u128 {
        1
    }

    #[inline]
    fn step(&self, state: u128, byte: u8) -> Option<u128> {
        let preserved = self.any_string | if is_continuation(byte) { self.any_char } else { 0 };
        Some(state << 1 & self.advances[usize::from(byte)] | state & preserved)
            .filter(|&next| next != 0)
    }

    #[inline]
    fn accept(&self, state: u128) -> Option<u8> {
        (state & self.accepting != 0).then_some(0)
    }
}

/// A byte string accepts the words that start with it. The state is the number of bytes matched.
impl Automaton for &[u8] {
    type State = usize;

    fn start(&self) -> usize {
        0
    }

    #[inline]
    fn step(&self, state: usize, byte: u8) -> Option<usize> {
        self.get(state).map_or(Some(state), |&expected| (byte == expected).then_some(state + 1))
    }

    #[inline]
    fn accept(&self, state: usize) -> Option<u8> {
        (state == self.len()).then_some(0)
    }
}

/// Visits each word of `fst` that `automaton` accepts, with its value and its edit distance, in no
/// particular order.
///
/// Unlike `fst`'s own search, it decodes a node only after the automaton has accepted the byte that
/// leads there. It skips keys that are not words: n-grams, and the terms of fields.
pub fn intersect<A: Automaton>(
    fst: &Fst<&[u8]>,
    automaton: &A,
    cancellation: &CancellationToken,
    mut visit: impl FnMut(&[u8], u64, u8),
) -> Result<()> {
    // `key[0]` stands for the edge into the root, so that every node has an edge.
    let mut key = Vec::new();
    let mut stack = vec![(
        Transition { addr: fst.root().addr(), ..Transition::default() },
        0,
        automaton.start(),
    )];
    for visited_count in 0.. {
        let Some((edge, depth, state)) = stack.pop() else { break };
        if visited_count % CHECK_INTERVAL == 0 {
            cancellation.check()?;
        }
        key.truncate(depth);
        key.push(edge.inp);
        let node = fst.node(edge.addr);
        if node.is_final()
            && let Some(edits) = automaton.accept(state)
        {
            visit(&key[1..], edge.out.cat(node.final_output()).value(), edits);
        }
        let mut follow = |next: Transition| {
            if next.inp != b' '
                && next.inp < 0xf8
                && let Some(state) = automaton.step(state, next.inp)
            {
                stack.push((Transition { out: edge.out.cat(next.out), ..next }, depth + 1, state));
            }
        };
        match automaton.list_next_bytes(state).filter(|_| node.len() > 1) {
            Some(bytes) => {
                let live_bytes =
                    bytes.iter().filter(|&&byte| automaton.step(state, byte).is_some());
                live_bytes
                    .filter_map(|&byte| node.find_input(byte))
                    .for_each(|index| follow(node.transition(index)));
            }
            None => node.transitions().for_each(follow),
        }
    }
    Ok(())
}
