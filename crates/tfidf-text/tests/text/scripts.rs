//! The standard tokenizer: a query finds a document however either is written.

use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use tfidf_text::{Analyzer, MAX_TERM_BYTES, Tokenizer};

fn analyze_text(text: &str) -> Vec<String> {
    Analyzer::default().terms(text)
}

fn matches_query(document: &str, query: &str) -> bool {
    let (document, query) = (analyze_text(document), analyze_text(query));
    !query.is_empty() && query.iter().all(|term| document.contains(term))
}

#[track_caller]
fn assert_found(cases: &[(&str, &str)]) {
    for (document, query) in cases {
        assert!(
            matches_query(document, query),
            "{:?} does not contain {:?}",
            analyze_text(document),
            analyze_text(query)
        );
    }
}

fn list_letters() -> impl Iterator<Item = String> {
    ('\0'..'\u{30000}').filter(|c| c.is_alphanumeric()).map(String::from)
}

#[test]
fn case_does_not_matter() {
    assert_found(&[
        ("İstanbul", "istanbul"),
        ("DİYARBAKIR", "Diyarbakır"),
        ("Straße", "STRASSE"),
        ("STRAẞE", "strasse"),
        ("ΟΔΟΣ", "οδός"),
        ("МОСКВА", "москва"),
    ]);
    for letter in list_letters().filter(|letter| analyze_text(letter).len() == 1) {
        assert_eq!(analyze_text(&letter.to_uppercase()), analyze_text(&letter), "{letter}");
        assert_eq!(analyze_text(&letter.to_lowercase()), analyze_text(&letter), "{letter}");
    }
}

#[test]
fn composition_does_not_matter() {
    assert_found(&[("caf\u{e9}", "cafe\u{301}"), ("ｶﾞｲﾄﾞ", "ガイド")]);
    let (nfc, nfd) = (ComposingNormalizer::new_nfc(), DecomposingNormalizer::new_nfd());
    for letter in list_letters().filter(|letter| !nfd.is_normalized(letter)) {
        let text = format!("x{letter}{letter} {letter}");
        assert_eq!(
            analyze_text(&nfd.normalize(&text)),
            analyze_text(&nfc.normalize(&text)),
            "{letter}"
        );
    }
}

#[test]
fn accents_are_removed_from_latin_and_greek_only() {
    assert_found(&[
        ("café", "cafe"),
        ("Việt Nam", "viet"),
        ("Łódź", "lodz"),
        ("København", "kobenhavn"),
        ("œuvre", "oeuvre"),
        ("ἄνθρωπος", "ανθρωπος"),
    ]);
    for (document, query) in [("мой", "мои"), ("がっこう", "かっこう"), ("काम", "कम")]
    {
        assert!(!matches_query(document, query), "{document} is not {query}");
    }
}

#[test]
fn compatibility_forms_are_their_plain_list_letters() {
    assert_found(&[
        ("ﬁnance", "finance"),
        ("ＡＢＣ１２３", "abc123"),
        ("𝐁𝐨𝐥𝐝", "bold"),
        ("H₂O", "h2o"),
        ("step ⑴", "1"),
        ("\u{2F47}本", "日本"),
    ]);
    assert!(!matches_query("½", "12"));
}

#[test]
fn symbols_and_punctuation_end_words() {
    assert_found(&[
        ("Acme™ anvil", "acme"),
        ("Acme®", "acme"),
        ("what’s this", "what's (this"),
        ("what\u{2BC}s", "what's"),
        ("good👍job", "job"),
        ("one\u{A0}two\u{200B}three—four", "one two three four"),
        ("snake_case", "case"),
    ]);
    assert!(analyze_text("… — ©\u{FE0F} \u{301} \0").is_empty());
}

#[test]
fn invisible_characters_do_not_end_words() {
    for invisible in ['\u{AD}', '\u{200C}', '\u{200D}', '\u{200E}', '\u{2060}', '\u{FEFF}'] {
        assert_eq!(
            analyze_text(&format!("{invisible}co{invisible}operate{invisible}")),
            ["cooperate"]
        );
        assert_eq!(analyze_text(&format!("東{invisible}京")), analyze_text("東京"));
    }
    assert_eq!(analyze_text("كتـــاب"), ["كتاب"]);
}

#[test]
fn unspaced_scripts_give_bigrams() {
    assert_found(&[
        ("東京都に住む", "東京"),
        ("我的猫很可爱", "猫"),
        ("서울에서 만나요", "서울"),
        ("ฉันชอบกินข้าว", "ข้าว"),
        ("ฉันกลัวงูมาก", "งู"),
        ("コーヒーを飲む", "コーヒー"),
        ("ຂ້ອຍກິນເຂົ້າ", "ເຂົ້າ"),
        ("ខ្ញុំញ៉ាំបាយ", "បាយ"),
        ("新しいiPhone15を買う", "iphone15"),
    ]);
    assert_eq!(analyze_text("東京に、あ"), ["東", "東京", "京", "京に", "あ"]);
}

#[test]
fn vowel_signs_stay_in_their_words() {
    assert_eq!(analyze_text("हिन्दी भाषा"), ["हिन्दी", "भाषा"]);
    assert_eq!(analyze_text("தமிழ் மொழி"), ["தமிழ்", "மொழி"]);
    assert!(!matches_query("हिन्दी भाषा", "हाथ"));
}

#[test]
fn no_word_is_too_short_or_too_long() {
    let hash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    assert_eq!(analyze_text(&format!("plan B: {hash}")), ["plan", "b", hash]);
    for &tokenizer in Tokenizer::ALL {
        for letter in ["a", "я", "क", "𐐨"] {
            let terms = Analyzer::new(tokenizer).terms(&letter.repeat(5000));
            assert_eq!(terms, [letter.repeat(MAX_TERM_BYTES / letter.len())]);
        }
    }
}

#[test]
fn ranges_point_into_the_original_text() {
    let sources = |analyzer: Analyzer, text: &'static str| {
        let mut sources = Vec::new();
        analyzer.for_each_term(text, |_, range| sources.push(&text[range]));
        sources
    };
    assert_eq!(sources(Analyzer::default(), "«Ｃafé», 東京"), ["Ｃafé", "東", "東京", "京"]);
    assert_eq!(sources(Analyzer::new(Tokenizer::Sklearn), "ALİ VELİ"), ["ALİ", "VELİ"]);
    assert_eq!(sources(Analyzer::default().with_ngrams(2).unwrap(), "A, b"), ["A", "b", "A, b"]);
}
