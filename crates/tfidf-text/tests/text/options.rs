//! Tokenizers, languages, stop words, n-grams, and analyzer descriptions.

use tfidf_text::{Analyzer, Error, Language, Tokenizer};

fn create_analyzer(language: Language) -> Analyzer {
    Analyzer::default().with_language(language)
}

#[test]
fn whitespace_keeps_everything_else() {
    let terms = Analyzer::new(Tokenizer::Whitespace).terms(" C++\tCafé,\u{3000}東京都\r\n");
    assert_eq!(terms, ["c++", "café,", "東京都"]);
}

/// The expected terms are those of scikit-learn's `build_analyzer()`.
#[test]
fn sklearn_lowers_the_text_before_it_splits() {
    let terms = |text| Analyzer::new(Tokenizer::Sklearn).terms(text);
    assert_eq!(terms("A snake_case Café, é 42 x²"), ["snake_case", "café", "42", "x²"]);
    assert_eq!(terms("İstanbul ALİM"), ["stanbul", "ali"]);
    assert_eq!(terms("ΟΔΟΣ ΟΔΟΣ.ΑΒ"), ["οδος", "οδοσ", "αβ"]);
}

#[test]
fn inflections_share_a_term() {
    for (language, words) in [
        (Language::English, "Connections connected"),
        (Language::English, "résumé resumes"),
        (Language::French, "continué continuées CONTINUER"),
        (Language::German, "Häuser Haus"),
        (Language::Greek, "άνθρωπος ΑΝΘΡΩΠΟΙ"),
        (Language::Portuguese, "informação informações"),
        (Language::Russian, "ёлками елка"),
        (Language::Russian, "новый новой"),
        (Language::Spanish, "información informaciones"),
        (Language::Swedish, "flickorna flicka"),
        (Language::Turkish, "KİTAPLAR kitabı"),
    ] {
        let mut terms = create_analyzer(language).terms(words);
        assert_eq!(terms.len(), words.split(' ').count());
        terms.dedup();
        assert_eq!(terms.len(), 1, "{language}: {terms:?}");
    }
}

#[test]
fn every_language_drops_its_stop_words() {
    for &language in Language::ALL {
        let analyzer = create_analyzer(language);
        for word in language.stop_words() {
            let word = &word.replace('õ', if language == Language::Hungarian { "ő" } else { "õ" });
            if Analyzer::default().terms(word).len() == 1 {
                assert_eq!(analyzer.terms(word), [""; 0], "{language}: {word}");
            }
        }
    }
    assert_eq!(create_analyzer(Language::English).stop_words().count(), 33);
    assert_eq!(create_analyzer(Language::French).terms("mais maïs").len(), 1);
}

#[test]
fn custom_stop_words_replace_the_languages_in_either_order() {
    let before = Analyzer::default().with_stop_words(["cats"]).with_language(Language::English);
    assert_eq!(before, create_analyzer(Language::English).with_stop_words(["cats"]));
    assert_eq!(before.terms("the cats, a cat"), ["the", "a", "cat"]);
    assert_eq!(create_analyzer(Language::English).with_stop_words([""; 0]).terms("the"), ["the"]);
}

#[test]
fn custom_stop_words_are_read_like_text() {
    let analyzer = Analyzer::default().with_stop_words(["\u{FEFF}Café\r", "", "Don't", "我们"]);
    assert_eq!(analyzer.terms("CAFE café don’t stop 我们"), ["stop", "我", "们"]);
}

#[test]
fn ngrams_join_the_words_that_remain() {
    let terms = create_analyzer(Language::English).with_ngrams(3).unwrap().terms("w, xs of y z");
    assert_eq!(terms, ["w", "xs", "w xs", "y", "xs y", "w xs y", "z", "y z", "xs y z"]);
    for n in [0, 9, usize::MAX] {
        assert_eq!(Analyzer::default().with_ngrams(n), Err(Error::Ngrams(n)));
    }
}

/// The expected terms are those of scikit-learn's `CountVectorizer(analyzer="char_wb")`.
#[test]
fn char_grams_equal_scikit_learns() {
    let analyzer = Analyzer::new(Tokenizer::Whitespace).with_char_grams(3, 4).unwrap();
    assert_eq!(
        analyzer.terms("A Né-e"),
        [" a ", " né", "né-", "é-e", "-e ", " né-", "né-e", "é-e "]
    );
    for (min, max) in [(0, 3), (4, 3), (3, 17)] {
        assert_eq!(
            Analyzer::default().with_char_grams(min, max),
            Err(Error::CharGrams { min, max })
        );
    }
    assert_eq!(analyzer.with_ngrams(2), Err(Error::MixedNgrams { word_count: 2 }));
}

#[test]
fn names_parse() {
    for &language in Language::ALL {
        assert_eq!(language.to_string().to_uppercase().parse(), Ok(language));
    }
    assert_eq!("de".parse(), Ok(Language::German));
    assert!("porter".parse::<Language>().unwrap_err().to_string().contains("english, esperanto"));
    assert!("icu".parse::<Tokenizer>().unwrap_err().to_string().contains("standard, simple"));
}

#[test]
fn descriptions_round_trip() {
    for &tokenizer in Tokenizer::ALL {
        let plain = Analyzer::new(tokenizer);
        let german = plain.clone().with_language(Language::German);
        for analyzer in [
            plain.clone().with_char_grams(2, 4).unwrap().with_stop_words(["a"]),
            plain.with_ngrams(2).unwrap(),
            german.clone().with_stop_words([""; 0]),
            german.clone().with_stop_words(["Über all", "a=b", "ﷺ", "stop-words"]),
            german,
        ] {
            assert_eq!(Analyzer::from_description(&analyzer.describe()), Ok(analyzer));
        }
    }
}

#[test]
fn invalid_descriptions_are_rejected() {
    let newer = Analyzer::from_description("v7 anything");
    assert_eq!(newer, Err(Error::Version { found: 7, supported: 2 }));
    for description in ["", "v1", "v1 standard language=none ngrams=1 more"] {
        assert!(matches!(Analyzer::from_description(description), Err(Error::Description(_))));
    }
}
