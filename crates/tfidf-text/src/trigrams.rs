//! Numbers the character trigrams of short, plain texts without hashing.
//!
//! A table of names has few distinct letters, so an array has a slot for each trigram of them. A
//! text is plain if each of its characters folds to at most one, whatever its neighbours.

use crate::class::Class;
use crate::table::StringTable;
use crate::{Analyzer, MAX_TERM_BYTES, Tokenizer};

/// The most characters in the alphabet: enough for digits, Latin and one more script.
const RADIX: usize = 80;
/// The characters below this take at most two bytes. They include Greek, Cyrillic and Arabic.
const CHAR_COUNT: usize = 0x800;

/// What a character adds to a text's trigrams.
#[derive(Clone, Copy)]
enum Role {
    /// Not yet known, because it has not occurred.
    Unknown,
    /// Its folded form has this index in the alphabet.
    Symbol(u8),
    /// Nothing: it is punctuation that no word keeps.
    Dropped,
    /// Nothing, if it ends a word: it is punctuation that a number keeps.
    DroppedAtEnd,
    NotPlain,
}

/// The term number of each trigram that has occurred in a plain text.
pub(crate) struct TrigramTable {
    analyzer: Analyzer,
    roles: Box<[Role; CHAR_COUNT]>,
    /// The space, then the folded characters in order of first occurrence.
    alphabet: Vec<char>,
    /// For each trigram of the alphabet, 0 until it occurs and then 1 + its term number.
    slots: Vec<u32>,
    /// The current text, as indexes in the alphabet.
    symbols: [u8; MAX_TERM_BYTES + 1],
}

impl TrigramTable {
    /// A table, if `analyzer` is the default one with trigrams.
    pub fn new(analyzer: &Analyzer) -> Option<Self> {
        let words = Analyzer::new(Tokenizer::Standard);
        (*analyzer == words.clone().with_char_grams(3, 3).ok()?).then(|| Self {
            analyzer: words,
            roles: Box::new([Role::Unknown; _]),
            alphabet: vec![' '],
            slots: vec![0; RADIX.pow(3)],
            symbols: [0; _],
        })
    }

    /// Appends the term numbers of `text` to `out`, unless it is long or not plain.
    pub fn try_analyze(&mut self, text: &str, terms: &mut StringTable, out: &mut Vec<u32>) -> bool {
        let Some(symbol_count) = self.read_symbols(text) else { return false };
        let (start, slots) = (out.len(), &mut *self.slots);
        out.resize(start + symbol_count, 0);
        // Each character of a word is the middle of one trigram.
        let (numbers, mut first, mut middle, mut len) = (&mut out[start..], 0, 0, 0);
        for last in self.symbols[..symbol_count].iter().copied().map(usize::from) {
            let slot = &mut slots[(first * RADIX + middle) * RADIX + last];
            if *slot == 0 {
                // A slot whose middle is a space is never output, but must not stay empty.
                let trigram = String::from_iter([first, middle, last].map(|i| self.alphabet[i]));
                *slot = 1 + if middle == 0 { 0 } else { terms.intern(trigram.as_bytes()) };
            }
            numbers[len] = *slot - 1;
            len += usize::from(middle != 0);
            (first, middle) = (middle, last);
        }
        out.truncate(start + len);
        true
    }

    /// Fills `symbols` with a plain `text` and a final space, and returns their number.
    #[inline]
    fn read_symbols(&mut self, text: &str) -> Option<usize> {
        let (mut chars, mut len) = ((text.len() <= MAX_TERM_BYTES).then(|| text.chars())?, 0);
        while let Some(c) = chars.next() {
            if let Role::Unknown = self.roles.get(c as usize)? {
                self.roles[c as usize] = self.classify_char(c);
            }
            match self.roles[c as usize] {
                Role::Symbol(symbol) => (self.symbols[len], len) = (symbol, len + 1),
                Role::Dropped => {}
                Role::DroppedAtEnd if matches!(chars.clone().next(), None | Some(' ' | '\n')) => {}
                _ => return None,
            }
        }
        self.symbols[len] = 0;
        Some(len + 1)
    }

    /// Finds the role of `c`, and adds its folded form to the alphabet.
    #[cold]
    fn classify_char(&mut self, c: char) -> Role {
        match c {
            ' ' | '\n' => return Role::Symbol(0),
            '-' | '\'' | '"' | '&' | '(' | ')' => return Role::Dropped,
            '.' | ',' | ':' | '/' => return Role::DroppedAtEnd,
            // This letter folds to a mark.
            '\u{37A}' => return Role::NotPlain,
            _ if !Class::get_standard(c).is_alphanumeric() => return Role::NotPlain,
            _ => {}
        }
        let mut buffer = String::new();
        let term = self.analyzer.compute_term(c.encode_utf8(&mut [0; 4]), &mut buffer);
        let Some(Ok(folded)) = term.map(str::parse::<char>) else { return Role::NotPlain };
        if !self.alphabet.contains(&folded) && self.alphabet.len() < RADIX {
            self.alphabet.push(folded);
        }
        let index = self.alphabet.iter().position(|&symbol| symbol == folded);
        index.map_or(Role::NotPlain, |index| Role::Symbol(index as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_text_has_the_trigrams_of_the_analyzer() {
        let analyzer = Analyzer::default().with_char_grams(3, 3).unwrap();
        let (mut terms, mut plain_count) = (StringTable::new(), 0);
        let chars = Vec::from_iter((0..CHAR_COUNT as u32).filter_map(char::from_u32));
        for chars in chars.chunks(RADIX / 2) {
            let mut table = TrigramTable::new(&analyzer).unwrap();
            for (c, other) in chars.iter().flat_map(|c| "i1É ЙΣبא.-\"".chars().map(move |o| (c, o)))
            {
                for text in [format!("{other}{c}"), format!("{c}{other}{c} {other}{c}{other}")] {
                    let mut numbers = Vec::new();
                    if table.try_analyze(&text, &mut terms, &mut numbers) {
                        let actual = numbers.iter().map(|&number| terms.get_string(number));
                        let expected = analyzer.terms(&text);
                        assert!(actual.eq(expected.iter().map(String::as_bytes)), "{text:?}");
                        plain_count += 1;
                    }
                }
            }
        }
        assert!(plain_count > 25_000, "plain_count={plain_count}");
    }
}
