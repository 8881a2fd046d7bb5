//! Tokens have valid ranges and positions, and `Vocabulary` agrees with the token stream.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_text::{Analyzer, Language, MAX_TERM_BYTES, Tokenizer, Vocabulary, parse_stop_words};

fuzz_target!(|input: &[u8]| {
    let [tokenizer, language, options, text @ ..] = input else { return };
    let text = &*String::from_utf8_lossy(text);
    if let Ok(described) = Analyzer::from_description(text) {
        assert_eq!(Analyzer::from_description(&described.describe()).unwrap(), described);
    }
    let tokenizer = Tokenizer::ALL[usize::from(*tokenizer) % Tokenizer::ALL.len()];
    let version = if options & 8 > 0 { 1 } else { 2 };
    let description = format!("v{version} {tokenizer} language=none ngrams=1");
    let mut analyzer = Analyzer::from_description(&description).unwrap();
    if let Some(&language) = Language::ALL.get(usize::from(language % 64)) {
        analyzer = analyzer.with_language(language);
    }
    if options & 4 > 0 {
        analyzer = analyzer.with_stop_words(parse_stop_words(text).skip(1).take(3));
    }
    let analyzer = match options % 4 {
        0 => analyzer.with_char_grams(2, 3).unwrap(),
        word_count => analyzer.with_ngrams(word_count.into()).unwrap(),
    };
    assert_eq!(Analyzer::from_description(&analyzer.describe()).unwrap(), analyzer);

    let (mut terms, mut positions, mut end) = (Vec::new(), Vec::new(), 0);
    analyzer.for_each_token(text, |token| {
        assert!((1..=MAX_TERM_BYTES).contains(&token.term.len()));
        assert!(token.range.end >= std::mem::replace(&mut end, token.range.end));
        assert!(!text[token.range].is_empty());
        terms.push(token.term.to_owned());
        positions.push(token.position);
    });
    assert!(positions.is_sorted());
    for word in analyzer.split_words(text) {
        assert!(!text[word.range].is_empty());
        assert!(word.spellings.iter().all(|spelling| spelling[0].0 == 0));
    }

    let (mut vocabulary, mut numbers) = (Vocabulary::new(analyzer), Vec::new());
    let sequential = Vec::from_iter(0..terms.len() as u32);
    assert_eq!(vocabulary.analyze(text, &mut numbers).explicit.unwrap_or(&sequential), positions);
    assert!(numbers.iter().map(|&n| vocabulary.term(n)).eq(terms.iter().map(String::as_bytes)));
});
