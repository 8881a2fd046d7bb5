//! Matches a `token_pattern` as Python's `re.findall` does, without the GIL.
//!
//! `tfidf_index._token_pattern` parses the pattern with Python's own parser, and evaluates each
//! character class with Python's own engine. Rust's regex engines define `\w`, `\b` and case folding
//! differently. What remains is this backtracking machine (Cox 2009, "Regular Expression Matching:
//! the Virtual Machine Approach"), which tries alternatives in the same order as `re`.
//!
//! Invariant: neither the pattern nor the body of a loop matches the empty string.

use std::ops::Range;

use pyo3::{exceptions::PyValueError, prelude::*};
use tfidf_index::Bitmap;

const CODE_POINT_COUNT: u32 = char::MAX as u32 + 1;

struct CharClass {
    ascii: [bool; 128],
    code_points: Bitmap,
}

impl CharClass {
    fn from_ranges(ranges: &[(u32, u32)]) -> Self {
        let mut code_points = Bitmap::empty(CODE_POINT_COUNT);
        let members = ranges.iter().flat_map(|&(start, end)| start..end.min(CODE_POINT_COUNT));
        members.for_each(|code_point| code_points.insert(code_point));
        Self { ascii: std::array::from_fn(|code| code_points.contains(code as u32)), code_points }
    }

    #[inline]
    fn contains(&self, character: impl Into<u32>) -> bool {
        let code = character.into();
        self.ascii.get(code as usize).copied().unwrap_or_else(|| self.code_points.contains(code))
    }

    /// Whether `text` has a member of the class at `position`, which may be out of bounds.
    #[inline]
    fn matches_at<C: Copy + Into<u32>>(&self, text: &[C], position: usize) -> bool {
        text.get(position).is_some_and(|&character| self.contains(character))
    }
}

/// `class` is an index into [`TokenPattern::classes`].
#[derive(Clone, Copy)]
enum Instruction {
    /// Consumes from `min` to `max` members of a class, as many as possible first.
    Repeat {
        class: usize,
        min: usize,
        max: usize,
    },
    /// Continues at the first address, and at the second after backtracking.
    Split(usize, usize),
    Jump(usize),
    /// Asserts whether the next character is a member.
    Lookahead {
        class: usize,
        expected: bool,
    },
    /// Asserts whether the previous character is a member.
    Lookbehind {
        class: usize,
        expected: bool,
    },
    /// Asserts whether exactly one of the two adjacent characters is a member.
    Boundary {
        class: usize,
        expected: bool,
    },
    GroupStart,
    GroupEnd,
}

/// Alternatives that have not been tried: an address, with text positions to try in reverse order.
type BacktrackStack = Vec<(usize, Range<usize>)>;

/// A compiled `token_pattern`.
#[pyclass(module = "tfidf_index._native", frozen)]
pub struct TokenPattern {
    instructions: Vec<Instruction>,
    classes: Vec<CharClass>,
    /// A superset of the characters that start a match.
    first_characters: CharClass,
}

#[pymethods]
impl TokenPattern {
    /// An instruction is an opcode and three operands. Jump targets are relative to it.
    #[new]
    fn new(
        program: Vec<(String, i64, i64, i64)>,
        classes: Vec<Vec<(u32, u32)>>,
        first_characters: Vec<(u32, u32)>,
    ) -> PyResult<Self> {
        let decode = |(address, (opcode, a, b, c)): (i64, (String, i64, i64, i64))| {
            let (class, expected) = (a as usize, b != 0);
            Ok(match &*opcode {
                "repeat" => Instruction::Repeat { class, min: b as usize, max: c as usize },
                "split" => Instruction::Split((address + a) as usize, (address + b) as usize),
                "jump" => Instruction::Jump((address + a) as usize),
                "lookahead" => Instruction::Lookahead { class, expected },
                "lookbehind" => Instruction::Lookbehind { class, expected },
                "boundary" => Instruction::Boundary { class, expected },
                "group_start" => Instruction::GroupStart,
                "group_end" => Instruction::GroupEnd,
                _ => return Err(PyValueError::new_err(format!("unknown opcode {opcode:?}"))),
            })
        };
        Ok(Self {
            instructions: (0..).zip(program).map(decode).collect::<PyResult<_>>()?,
            classes: classes.iter().map(|ranges| CharClass::from_ranges(ranges)).collect(),
            first_characters: CharClass::from_ranges(&first_characters),
        })
    }
}

impl TokenPattern {
    /// Visits the UTF-8 bytes of each match, or of its group if the pattern has one.
    pub fn for_each_token(&self, text: &str, mut visit: impl FnMut(&[u8])) {
        let bytes = text.as_bytes();
        if text.is_ascii() {
            return self.for_each_match(bytes, |token| visit(&bytes[token]));
        }
        let (mut offsets, characters): (Vec<_>, Vec<_>) = text.char_indices().unzip();
        offsets.push(text.len());
        self.for_each_match(&characters, |token| {
            visit(&bytes[offsets[token.start]..offsets[token.end]]);
        });
    }

    fn for_each_match<C: Copy + Into<u32>>(&self, text: &[C], mut visit: impl FnMut(Range<usize>)) {
        let (mut stack, mut position) = (BacktrackStack::new(), 0);
        while let Some(skipped) =
            text[position..].iter().position(|&c| self.first_characters.contains(c))
        {
            position += skipped;
            match self.match_at(text, position, &mut stack) {
                Some((token, end)) => {
                    visit(token);
                    position = end;
                }
                None => position += 1,
            }
        }
    }

    /// Returns the token and the end of the match that starts at `start`.
    #[inline]
    fn match_at<C: Copy + Into<u32>>(
        &self,
        text: &[C],
        start: usize,
        stack: &mut BacktrackStack,
    ) -> Option<(Range<usize>, usize)> {
        stack.clear();
        let (mut address, mut position) = (0, start);
        let (mut group_start, mut group_end) = (start, None);
        while let Some(&instruction) = self.instructions.get(address) {
            address += 1;
            let mut succeeded = true;
            match instruction {
                Instruction::Repeat { class, min, max } => {
                    let (class, rest) = (&self.classes[class], &text[position..]);
                    let rest = &rest[..max.min(rest.len())];
                    let count = rest.iter().take_while(|&&c| class.contains(c)).count();
                    succeeded = count >= min;
                    if succeeded && min < max {
                        stack.push((address, position + min..position + count));
                    }
                    position += count;
                }
                Instruction::Split(first, second) => {
                    stack.push((second, position..position + 1));
                    address = first;
                }
                Instruction::Jump(target) => address = target,
                Instruction::Lookahead { class, expected } => {
                    succeeded = self.classes[class].matches_at(text, position) == expected;
                }
                Instruction::Lookbehind { class, expected } => {
                    let previous = position.wrapping_sub(1);
                    succeeded = self.classes[class].matches_at(text, previous) == expected;
                }
                Instruction::Boundary { class, expected } => {
                    let is_member = |position| self.classes[class].matches_at(text, position);
                    let is_boundary = is_member(position.wrapping_sub(1)) != is_member(position);
                    succeeded = is_boundary == expected;
                }
                Instruction::GroupStart => group_start = position,
                Instruction::GroupEnd => group_end = Some(position),
            }
            while !succeeded {
                let (next_address, positions) = stack.last_mut()?;
                match positions.next_back() {
                    Some(next) => (address, position, succeeded) = (*next_address, next, true),
                    None => drop(stack.pop()),
                }
            }
        }
        Some((group_start..group_end.unwrap_or(position), position))
    }
}
