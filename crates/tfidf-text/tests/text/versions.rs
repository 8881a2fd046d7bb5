//! The terms of a released analyzer version never change.
//!
//! The version 1 fixtures and digests are the output of `tfidf analyze` in the release that
//! introduced that version. The digests also detect a change in the Unicode data or the stemmers.

use tfidf_text::{Analyzer, Language, Tokenizer};

const TEXTS: &str = include_str!("fixtures/texts.txt");

/// The 32-bit FNV-1a hash of the terms, each followed by a line feed.
fn compute_digest(analyzer: &Analyzer, text: &str) -> String {
    let mut hash = 0x811c_9dc5_u32;
    analyzer.for_each_term(text, |term, _| {
        for byte in term.bytes().chain([b'\n']) {
            hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    });
    format!("{hash:08x}")
}

/// Each character up to `last`, inside a word and alone.
fn concatenate_characters(last: char) -> String {
    ('\u{1}'..=last).flat_map(|c| ['a', c, 'b', ' ', c, ' ']).collect()
}

fn parse_analyzer(version: u32, tokenizer: &str) -> Analyzer {
    Analyzer::from_description(&format!("v{version} {tokenizer} language=none ngrams=1")).unwrap()
}

#[test]
fn version_1_gives_its_released_terms() {
    let expected_lines = include_str!("fixtures/version-1-terms.txt").lines();
    for analyzer in [parse_analyzer(1, "standard"), Analyzer::new(Tokenizer::Simple)] {
        let lines = TEXTS.lines().map(|text| analyzer.terms(text).join(" "));
        assert_eq!(Vec::from_iter(lines), Vec::from_iter(expected_lines.clone()));
    }
    for line in include_str!("fixtures/version-1-digests.txt").lines() {
        let (expected, description) = line.split_once(' ').unwrap();
        let analyzer = Analyzer::from_description(description).unwrap();
        assert_eq!(compute_digest(&analyzer, TEXTS), expected, "{description}");
        assert_eq!(analyzer.describe(), description);
    }
}

/// The last two digests have the pinned case mappings. The release took them from its compiler.
#[test]
fn version_1_treats_every_character_as_released() {
    let text = concatenate_characters('\u{1FFFF}');
    let digests = ["standard", "whitespace", "sklearn"]
        .map(|tokenizer| compute_digest(&parse_analyzer(1, tokenizer), &text));
    assert_eq!(digests, ["8ba1fd88", "516f523a", "86259933"]);
}

#[test]
fn version_2_is_pinned() {
    let all_characters = concatenate_characters(char::MAX);
    assert_eq!(compute_digest(&parse_analyzer(2, "standard"), &all_characters), "dbb7eb67");
    assert_eq!(compute_digest(&parse_analyzer(2, "code"), TEXTS), "63bdd3d8");

    let stem_texts =
        |&language| parse_analyzer(2, "standard").with_language(language).terms(TEXTS).join(" ");
    let stems = Vec::from_iter(Language::ALL.iter().map(stem_texts)).join(" ");
    assert_eq!(compute_digest(&parse_analyzer(2, "whitespace"), &stems), "9a896fb7");
}
