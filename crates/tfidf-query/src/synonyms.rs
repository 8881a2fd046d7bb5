//! Query-time synonyms, in Solr's format.
//!
//! The rules and the query go through the index's analyzer, so they match under case folding and
//! stemming. Stop words are kept for this, or a rule for "vitamin A" would apply to every vitamin.
//! As in Solr, the longest match at the leftmost word wins, and matches do not overlap.

use std::{
    collections::HashMap,
    fmt,
    ops::Range,
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Deserializer, de};
use tfidf_core::{QueryError, Result};
use tfidf_text::{Analyzer, Word};

/// Bounds the length of a match, and with it the time to find all matches.
const MAX_ENTRY_BYTES: usize = 256;

/// Synonym rules, parsed from Solr's format.
///
/// ```
/// # use tfidf_query::request::Synonyms;
/// let synonyms: Synonyms = "couch, sofa, divan\nusa, u.s. => united states".parse()?;
/// # Ok::<(), tfidf_core::QueryError>(())
/// ```
pub struct Synonyms {
    rules: Vec<Rule>,
    /// The rules under the most recently used analyzer.
    cache: Mutex<Option<Arc<RuleTrie>>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Rule {
    inputs: Vec<String>,
    /// The right side of `=>`. Without one, the inputs are equivalent.
    replacements: Option<Vec<String>>,
}

/// Words of a query to which some rule applies.
#[derive(Debug, PartialEq)]
pub(crate) struct SynonymMatch<'a> {
    /// Their bytes in the query.
    pub range: Range<usize>,
    /// The distinct texts, of one or more words, that stand for them.
    pub alternatives: Vec<&'a str>,
    /// Whether the words themselves remain in the query.
    pub keeps_original: bool,
}

/// The inputs of all rules, as a trie over their terms. Node 0 is the root.
struct RuleTrie {
    index_analyzer: Analyzer,
    /// `index_analyzer` without stop words.
    analyzer: Analyzer,
    nodes: Vec<TrieNode>,
}

#[derive(Default)]
struct TrieNode {
    children: HashMap<String, usize>,
    /// The indexes of the rules that have an input ending here.
    rules: Vec<usize>,
}

impl Synonyms {
    /// Calls `visit` with each match in `text`, from left to right.
    pub(crate) fn for_each_match(
        &self,
        analyzer: &Analyzer,
        text: &str,
        mut visit: impl FnMut(SynonymMatch<'_>) -> Result<()>,
    ) -> Result<()> {
        let trie = self.get_trie(analyzer);
        let words = trie.analyzer.split_words(text);
        let mut rest = &words[..];
        while let [first, ..] = rest {
            let Some((word_count, node)) = trie.find_longest_match(rest) else {
                rest = &rest[1..];
                continue;
            };
            let rules = trie.nodes[node].rules.iter().map(|&index| &self.rules[index]);
            let outputs = rules.flat_map(|rule| rule.replacements.as_ref().unwrap_or(&rule.inputs));
            let mut alternatives = Vec::from_iter(outputs.map(String::as_str));
            alternatives.sort_unstable();
            alternatives.dedup();
            // An output that analyzes to the matched words is the original, not an alternative.
            let output_count = alternatives.len();
            alternatives.retain(|output| {
                let words = trie.analyzer.split_words(output);
                SPELLINGS
                    .iter()
                    .all(|&spelling| trie.follow_words(0, &words, spelling) != Some(node))
            });
            let keeps_original = alternatives.len() < output_count;
            let range = first.range.start..rest[word_count - 1].range.end;
            visit(SynonymMatch { range, alternatives, keeps_original })?;
            rest = &rest[word_count..];
        }
        Ok(())
    }

    fn get_trie(&self, analyzer: &Analyzer) -> Arc<RuleTrie> {
        let lock_cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = lock_cache().clone();
        cached.filter(|trie| trie.index_analyzer == *analyzer).unwrap_or_else(|| {
            let trie = Arc::new(RuleTrie::new(&self.rules, analyzer));
            lock_cache().insert(trie).clone()
        })
    }
}

/// How to read the compounds of a text: "wi-fi" matches both "wi fi" and "wifi".
#[derive(Clone, Copy)]
enum Spelling {
    Parts,
    Joined,
}

const SPELLINGS: [Spelling; 2] = [Spelling::Parts, Spelling::Joined];

impl Spelling {
    fn iter_terms(self, words: &[Word]) -> impl Iterator<Item = &String> {
        let spellings = words.iter().filter_map(move |word| match self {
            Self::Parts => word.spellings.first(),
            Self::Joined => word.spellings.last(),
        });
        spellings.flatten().map(|(_, term)| term)
    }
}

impl RuleTrie {
    fn new(rules: &[Rule], index_analyzer: &Analyzer) -> Self {
        let analyzer = index_analyzer.clone().with_stop_words([""; 0]);
        let mut nodes = vec![TrieNode::default()];
        for (index, rule) in rules.iter().enumerate() {
            for words in rule.inputs.iter().map(|input| analyzer.split_words(input)) {
                for spelling in SPELLINGS {
                    let node = spelling.iter_terms(&words).fold(0, |node, term| {
                        let next_node = nodes.len();
                        let child = *nodes[node].children.entry(term.clone()).or_insert(next_node);
                        nodes.extend((child == next_node).then(TrieNode::default));
                        child
                    });
                    if nodes[node].rules.last() != Some(&index) {
                        nodes[node].rules.push(index);
                    }
                }
            }
        }
        Self { index_analyzer: index_analyzer.clone(), analyzer, nodes }
    }

    /// The node that the terms of `words` lead to from `node`.
    fn follow_words(&self, node: usize, words: &[Word], spelling: Spelling) -> Option<usize> {
        spelling
            .iter_terms(words)
            .try_fold(node, |node, term| self.nodes[node].children.get(term).copied())
    }

    /// The word count and the node of the longest input that starts `words`.
    fn find_longest_match(&self, words: &[Word]) -> Option<(usize, usize)> {
        let prefixes = SPELLINGS.into_iter().flat_map(|spelling| {
            (1..).zip(words.chunks(1).scan(0, move |node, word| {
                *node = self.follow_words(*node, word, spelling)?;
                Some(*node)
            }))
        });
        let matches = prefixes.filter(|&(_, node)| !self.nodes[node].rules.is_empty());
        matches.max_by_key(|&(word_count, _)| word_count)
    }
}

impl FromStr for Synonyms {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let lines = (1..).zip(text.trim_start_matches('\u{FEFF}').lines().map(str::trim));
        let rules = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(|(number, line)| {
            parse_rule(line).ok_or_else(|| {
                let expected = format!(
                    "`a, b` or `a, b => c, d` on line {number}, with at most {MAX_ENTRY_BYTES} bytes between commas"
                );
                QueryError::option("synonym rule", line, expected)
            })
        });
        Ok(Self { rules: rules.collect::<Result<_, _>>()?, cache: Mutex::default() })
    }
}

/// Parses one line, in which a backslash escapes the next character.
fn parse_rule(line: &str) -> Option<Rule> {
    let (mut sides, mut entry) = (vec![Vec::new()], String::new());
    let mut chars = line.chars().peekable();
    loop {
        let c = chars.next();
        let is_arrow = c == Some('=') && chars.next_if_eq(&'>').is_some();
        match c {
            Some('\\') => entry.extend(chars.next()),
            Some(c) if c != ',' && !is_arrow => entry.push(c),
            _ if entry.len() > MAX_ENTRY_BYTES => return None,
            _ => {
                let text = std::mem::take(&mut entry).trim().to_owned();
                sides.last_mut()?.extend(Some(text).filter(|text| !text.is_empty()));
                sides.extend(is_arrow.then(Vec::new));
                if c.is_none() {
                    break;
                }
            }
        }
    }
    let is_valid = sides.len() == 1 || sides.len() == 2 && !sides.iter().any(Vec::is_empty);
    let mut sides = sides.into_iter();
    is_valid.then_some(Rule { inputs: sides.next()?, replacements: sides.next() })
}

impl<'de> Deserialize<'de> for Synonyms {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl PartialEq for Synonyms {
    fn eq(&self, other: &Self) -> bool {
        self.rules == other.rules
    }
}

impl fmt::Debug for Synonyms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Synonyms").field(&self.rules).finish()
    }
}

#[cfg(test)]
mod tests {
    use tfidf_text::Language;

    use super::*;

    /// Each match as `words+alternatives`, or as `words>alternatives` if they replace the words.
    fn format_matches(synonyms: &Synonyms, analyzer: &Analyzer, text: &str) -> Vec<String> {
        let mut matches = Vec::new();
        let format_match =
            |SynonymMatch { range, alternatives, keeps_original }: SynonymMatch<'_>| {
                let operator = if keeps_original { '+' } else { '>' };
                matches.push(format!("{}{operator}{}", &text[range], alternatives.join("|")));
                Ok(())
            };
        synonyms.for_each_match(analyzer, text, format_match).unwrap();
        matches
    }

    #[test]
    fn the_longest_analyzed_match_applies() {
        let rules = "\u{FEFF}# comment\r\ncouch, sofa,\r\n\nsofa => divan\nnew, fresh\nNew York, NYC\n\
                     vitamin A, retinol\nwi-fi, wlan\nteh => the\ntv => tv, television\n1\\,000, thousand";
        let synonyms: Synonyms = rules.parse().unwrap();
        let english = Analyzer::default().with_language(Language::English);
        for (text, expected) in [
            ("red Sofas", &["Sofas+couch|divan"][..]),
            ("new york new nyc", &["new york+NYC", "new+fresh", "nyc+New York"]),
            ("vitamin C, vitamin a", &["vitamin a+retinol"]),
            ("wifi or wi fi", &["wifi+wlan", "wi fi+wlan"]),
            ("teh tv television", &["teh>the", "tv+television"]),
            ("1000", &["1000+thousand"]),
        ] {
            assert_eq!(format_matches(&synonyms, &english, text), expected);
        }
        assert!(format_matches(&synonyms, &Analyzer::default(), "red Sofas").is_empty());
    }

    #[test]
    fn an_invalid_rule_names_its_line() {
        for rule in ["a => b => c", "=> b", "a =>", &"a ".repeat(200)] {
            let error = format!("x, y\n{rule}").parse::<Synonyms>().unwrap_err();
            assert!(error.to_string().contains("line 2"), "{error}");
        }
    }
}
