//! Documents and query trees that are matched by brute force. It shares no code with the engine.

use fastrand::Rng;

#[derive(Clone)]
pub struct Record {
    pub id: String,
    /// Each value of a text field, as the field's name and its words.
    pub texts: Vec<(&'static str, Vec<String>)>,
    pub tags: Vec<String>,
    /// In halves, so that integers and floats mix.
    pub prices: Vec<f64>,
}

/// A word of the letters `a` to `d`. Short words are much more frequent than long ones.
pub fn draw_word(rng: &mut Rng) -> String {
    let mut rank = 3000f64.powf(rng.f64()) as u32;
    let mut word = String::new();
    while rank > 0 {
        word.push(char::from(b'a' + (rank % 4) as u8));
        rank /= 4;
    }
    word
}

fn draw_tag(rng: &mut Rng) -> String {
    format!("t{}", 60f64.powf(rng.f64()) as u32)
}

fn draw_price(rng: &mut Rng) -> f64 {
    f64::from(rng.i32(-50..1500)) / 2.0
}

impl Record {
    pub fn draw(rng: &mut Rng, id: usize, is_multivalued: bool) -> Self {
        let fields: &[_] = if is_multivalued { &["title", "body", "body"] } else { &["body"] };
        let max_values = 1 + usize::from(is_multivalued);
        Self {
            id: id.to_string(),
            texts: fields
                .iter()
                .map(|&field| (field, (0..rng.usize(..14)).map(|_| draw_word(rng)).collect()))
                .collect(),
            tags: (0..rng.usize(..=8).min(max_values)).map(|_| draw_tag(rng)).collect(),
            prices: (0..rng.usize(..=8).min(max_values)).map(|_| draw_price(rng)).collect(),
        }
    }
}

pub enum Tree {
    All,
    /// Words in sequence, with a slop, perhaps in one field.
    Phrase(Vec<String>, usize, Option<&'static str>),
    Wildcard(String),
    Fuzzy(String, usize),
    Tag(String),
    /// From the first price, to just below the second.
    Price(f64, f64),
    /// Clauses with the sign `+`, `-` or none.
    Boolean(Vec<(&'static str, Tree)>),
}

impl Tree {
    pub fn draw(rng: &mut Rng, depth: usize) -> Self {
        let field = [None, None, None, Some("title"), Some("body")][rng.usize(..5)];
        match rng.usize(..if depth == 0 { 20 } else { 40 }) {
            0 => Self::All,
            1 => Self::Wildcard(draw_word(rng) + ["*", "?", "*b", "?c*"][rng.usize(..4)]),
            2 => Self::Fuzzy(draw_word(rng) + "ab", rng.usize(..3)),
            3 => Self::Tag(draw_tag(rng)),
            4 | 5 => {
                let low = draw_price(rng);
                Self::Price(low, low + [0.5, 20.0, 500.0][rng.usize(..3)])
            }
            6..12 => Self::Phrase(
                (0..rng.usize(2..4)).map(|_| draw_word(rng)).collect(),
                [0, 0, 1, 3, 9][rng.usize(..5)],
                field,
            ),
            12..20 => Self::Phrase(vec![draw_word(rng)], 0, field),
            _ => Self::Boolean(
                (0..rng.usize(1..5))
                    .map(|_| {
                        (["", "", "", "+", "+", "-"][rng.usize(..6)], Self::draw(rng, depth - 1))
                    })
                    .collect(),
            ),
        }
    }

    pub fn to_syntax(&self) -> String {
        match self {
            Self::All => "*".into(),
            Self::Phrase(words, slop, field) => {
                let field = field.map_or(String::new(), |field| format!("{field}:"));
                if words.len() == 1 {
                    format!("{field}{}", words[0])
                } else {
                    format!("{field}\"{}\"~{slop}", words.join(" "))
                }
            }
            Self::Wildcard(pattern) => pattern.clone(),
            Self::Fuzzy(word, edits) => format!("{word}~{edits}"),
            Self::Tag(tag) => format!("tag:{tag}"),
            Self::Price(low, high) => format!("price:[{low} TO {high}}}"),
            Self::Boolean(clauses) => {
                let clauses: Vec<_> = clauses
                    .iter()
                    .map(|(sign, tree)| format!("{sign}{}", tree.to_syntax()))
                    .collect();
                format!("({})", clauses.join(" "))
            }
        }
    }

    /// The words outside negations; `None` if an expansion scores too.
    pub fn list_scoring_words(&self) -> Option<Vec<String>> {
        match self {
            Self::Phrase(words, ..) => Some(words.clone()),
            Self::Wildcard(_) | Self::Fuzzy(..) => None,
            Self::Boolean(clauses) => {
                let positive = clauses.iter().filter(|(sign, _)| *sign != "-");
                positive
                    .map(|(_, tree)| tree.list_scoring_words())
                    .collect::<Option<Vec<_>>>()
                    .map(|lists| lists.concat())
            }
            _ => Some(Vec::new()),
        }
    }

    pub fn matches(&self, record: &Record) -> bool {
        let mut all_words = record.texts.iter().flat_map(|(_, words)| words);
        match self {
            Self::All => true,
            Self::Phrase(phrase, slop, field) => record.texts.iter().any(|(name, words)| {
                field.is_none_or(|field| field == *name)
                    && has_phrase(words, phrase, *slop, &mut Vec::new())
            }),
            Self::Wildcard(pattern) => {
                all_words.any(|word| matches_wildcard(pattern.as_bytes(), word.as_bytes()))
            }
            Self::Fuzzy(target, edits) => {
                all_words.any(|word| is_within_edits(target.as_bytes(), word.as_bytes(), *edits))
            }
            Self::Tag(tag) => record.tags.contains(tag),
            Self::Price(low, high) => {
                record.prices.iter().any(|price| (low..high).contains(&price))
            }
            Self::Boolean(clauses) => {
                let outcomes = |sign| {
                    clauses
                        .iter()
                        .filter(move |clause| clause.0 == sign)
                        .map(|clause| clause.1.matches(record))
                };
                let is_included = if outcomes("+").next().is_some() {
                    outcomes("+").all(|m| m)
                } else {
                    outcomes("").any(|m| m)
                };
                is_included && !outcomes("-").any(|m| m)
            }
        }
    }
}

/// Tries every assignment of distinct positions to the words of `phrase` after those `chosen`.
fn has_phrase(words: &[String], phrase: &[String], slop: usize, chosen: &mut Vec<usize>) -> bool {
    let Some(next) = phrase.get(chosen.len()) else {
        let differences =
            || chosen.iter().enumerate().map(|(offset, position)| position + phrase.len() - offset);
        return differences().max().unwrap() - differences().min().unwrap() <= slop;
    };
    (0..words.len()).filter(|&position| words[position] == *next).any(|position| {
        if chosen.contains(&position) {
            return false;
        }
        chosen.push(position);
        let is_match = has_phrase(words, phrase, slop, chosen);
        chosen.pop();
        is_match
    })
}

fn matches_wildcard(pattern: &[u8], word: &[u8]) -> bool {
    match (pattern, word) {
        ([b'*', rest @ ..], _) => {
            (0..=word.len()).any(|skipped| matches_wildcard(rest, &word[skipped..]))
        }
        ([symbol, rest @ ..], [letter, tail @ ..]) => {
            (*symbol == b'?' || symbol == letter) && matches_wildcard(rest, tail)
        }
        _ => pattern.is_empty() && word.is_empty(),
    }
}

/// The optimal string alignment distance, by its recursive definition.
fn is_within_edits(a: &[u8], b: &[u8], edits: usize) -> bool {
    match (a, b) {
        ([], rest) | (rest, []) => rest.len() <= edits,
        ([x, a @ ..], [y, b @ ..]) if x == y => is_within_edits(a, b, edits),
        _ if edits == 0 => false,
        _ => {
            let is_transposed = a.get(1) == b.first() && b.get(1) == a.first();
            let skips = [(0, 1), (1, 0), (1, 1)].into_iter().chain(is_transposed.then_some((2, 2)));
            skips.into_iter().any(|(i, j)| is_within_edits(&a[i..], &b[j..], edits - 1))
        }
    }
}
