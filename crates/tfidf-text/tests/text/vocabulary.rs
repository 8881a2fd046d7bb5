//! `Vocabulary` against `Analyzer::for_each_token`.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tfidf_text::{Analyzer, Language, Positions, Tokenizer, Vocabulary};

fn generate_analyzers() -> impl Strategy<Value = Analyzer> {
    let language = proptest::option::of(select(Language::ALL));
    (
        select(Tokenizer::ALL),
        language,
        prop::bool::weighted(0.2),
        select(&[0, 1, 1, 1, 1, 1, 2, 3][..]),
    )
        .prop_map(|(tokenizer, language, has_stop_words, ngrams)| {
            let mut analyzer = match ngrams {
                0 => Analyzer::new(tokenizer).with_char_grams(2, 3).unwrap(),
                _ => Analyzer::new(tokenizer).with_ngrams(ngrams).unwrap(),
            };
            if has_stop_words {
                analyzer = analyzer.with_stop_words(["ab", "É"]);
            }
            language.into_iter().fold(analyzer, Analyzer::with_language)
        })
}

/// Texts with words of every length, across the edges of keys, blocks, batches and windows.
fn generate_texts() -> impl Strategy<Value = String> {
    let ascii = prop_oneof![
        6 => "[abAB_1]{1,20}[ .']?",
        6 => "[aAIsnt019]{1,3}[-_&'.,:/+# ]{1,3}|[aBs1][-'.,+]",
        1 => Just(String::from("\x1b[1;3m")),
        2 => "[\\x00-\\x7f]{1,3}",
        2 => select(&["The ", "cats ", "a ", "\n"][..]).prop_map(String::from),
    ];
    let other = prop_oneof![
        4 => ascii.clone(),
        3 => "[éÉßİΣσΑяЯ東京にกัู้한ﬁ™’²۴🍕🇫\u{e4d}า\u{301}\u{ad}\u{a0}\u{1161}]{1,6}",
        1 => any::<char>().prop_map(String::from),
    ];
    let join = |part: BoxedStrategy<String>| {
        let times = prop_oneof![200 => Just(1), 2 => 2..400usize, 1 => 4000..6000usize];
        let part = (part, times).prop_map(|(part, times)| part.repeat(times));
        prop::collection::vec(part, 0..60).prop_map(|parts| parts.concat())
    };
    prop_oneof![join(ascii.boxed()), join(other.boxed())]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn terms_and_positions_equal_the_token_stream(
        analyzer in generate_analyzers(),
        texts in prop::collection::vec(generate_texts(), 1..4),
    ) {
        let mut vocabulary = Vocabulary::new(analyzer.clone());
        let (mut numbers, mut expected) = (Vec::new(), Vec::new());
        for text in &texts {
            let (mut expected_positions, mut end) = (Vec::new(), 0);
            analyzer.for_each_token(text, |token| {
                assert!(token.range.end >= std::mem::replace(&mut end, token.range.end));
                expected.push(token.term.as_bytes().to_vec());
                expected_positions.push(token.position);
            });
            let Positions { explicit, count } = vocabulary.analyze(text, &mut numbers);
            let sequential = Vec::from_iter(0..expected_positions.len() as u32);
            prop_assert_eq!(explicit.unwrap_or(&sequential), &expected_positions);
            prop_assert!(expected_positions.is_sorted() && expected_positions.last() < Some(&count));
        }
        let found: Vec<_> = numbers.iter().map(|&number| vocabulary.term(number)).collect();
        prop_assert_eq!(&found, &expected);

        expected.sort();
        expected.dedup();
        let sorted: Vec<_> = vocabulary.sorted().iter().map(|&n| vocabulary.term(n)).collect();
        prop_assert_eq!(sorted, expected);
    }

    #[test]
    fn plain_and_other_texts_share_their_trigrams(texts in prop::collection::vec("[aB1 \n]{0,12}|[aB1 é-]{0,12}", 1..8)) {
        let analyzer = Analyzer::default().with_char_grams(3, 3).unwrap();
        let mut vocabulary = Vocabulary::new(analyzer.clone());
        for text in &texts {
            let (mut numbers, expected) = (Vec::new(), analyzer.terms(text));
            prop_assert_eq!(vocabulary.analyze(text, &mut numbers).count as usize, expected.len());
            let expected = expected.iter().map(|term| vocabulary.get(term.as_bytes()));
            prop_assert!(numbers.into_iter().map(Some).eq(expected));
        }
    }

    #[test]
    fn interning_agrees_with_a_hash_map(
        terms in prop::collection::vec(prop::collection::vec(select(&[0, 255][..]), 0..20), 0..1500),
    ) {
        let (mut vocabulary, mut model) = (Vocabulary::new(Analyzer::default()), HashMap::new());
        for term in &terms {
            prop_assert_eq!(vocabulary.get(term), model.get(term).copied());
            let next = model.len() as u32;
            prop_assert_eq!(vocabulary.intern(term), *model.entry(term).or_insert(next));
        }
        let mut expected: Vec<_> = model.into_iter().collect();
        expected.sort();
        prop_assert_eq!(vocabulary.sorted(), Vec::from_iter(expected.iter().map(|term| term.1)));
        prop_assert!(expected.iter().all(|(term, number)| vocabulary.term(*number) == *term));
    }
}

#[test]
fn an_interned_term_is_not_mistaken_for_a_word() {
    let mut vocabulary = Vocabulary::new(Analyzer::default());
    let [accented, _, plain] = ["é", "E", "e"].map(|term| vocabulary.intern(term.as_bytes()));
    let mut numbers = Vec::new();
    vocabulary.analyze("é", &mut numbers);
    vocabulary.analyze("E", &mut numbers);
    assert_eq!(numbers, [plain, plain]);
    assert_eq!(vocabulary.term(accented), "é".as_bytes());

    let hyphenated = vocabulary.intern(b"x-ray");
    vocabulary.analyze("x-ray", &mut numbers);
    assert!(!numbers.contains(&hyphenated));
}

#[test]
fn sequential_positions_are_implicit() {
    let mut vocabulary = Vocabulary::new(Analyzer::default());
    let positions = vocabulary.analyze(&"One, two. ".repeat(5000), &mut Vec::new());
    assert_eq!(positions, Positions { explicit: None, count: 10_000 });
}

#[test]
fn words_are_listed_with_their_stems() {
    let mut vocabulary = Vocabulary::new(Analyzer::default().with_language(Language::English));
    vocabulary.analyze("The Cafés run, running café RUN", &mut Vec::new());
    let expected = [("cafe", 0), ("cafes", 0), ("run", 1), ("running", 1)];
    assert_eq!(vocabulary.list_words(), expected.map(|(word, term)| (word.to_owned(), term)));
}

#[test]
fn memory_covers_the_terms() {
    let mut vocabulary = Vocabulary::new(Analyzer::default());
    for number in 0..10_000 {
        vocabulary.intern(format!("{number:0100}").as_bytes());
    }
    assert!((1_000_000..3_000_000).contains(&vocabulary.memory()));
}
