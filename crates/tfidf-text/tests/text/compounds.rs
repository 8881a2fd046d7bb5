//! Compounds, numbers, names with signs, clitics and identifiers: their terms, positions and words.

use tfidf_text::{Analyzer, Language, TokenKind, Tokenizer};

#[track_caller]
fn assert_terms(analyzer: &Analyzer, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(analyzer.terms(text).join(" "), *expected, "{text}");
    }
}

/// Each token as `term@position`, in parentheses if it is stacked.
fn format_tokens(analyzer: &Analyzer, text: &str) -> String {
    let mut tokens = Vec::new();
    analyzer.for_each_token(text, |token| {
        tokens.push(match token.kind {
            TokenKind::Primary => format!("{}@{}", token.term, token.position),
            TokenKind::Stacked => format!("({}@{})", token.term, token.position),
        });
    });
    tokens.join(" ")
}

/// Each word as its source text and its spellings.
fn format_words(analyzer: &Analyzer, text: &str) -> Vec<String> {
    let format_spelling = |spelling: &Vec<(u32, String)>| {
        Vec::from_iter(spelling.iter().map(|(offset, term)| format!("{term}@{offset}"))).join(" ")
    };
    Vec::from_iter(analyzer.split_words(text).into_iter().map(|word| {
        let spellings = Vec::from_iter(word.spellings.iter().map(format_spelling));
        format!("{}: {}", &text[word.range], spellings.join(" | "))
    }))
}

#[test]
fn a_quotation_mark_links_only_a_hebrew_acronym() {
    let cases = [("צה\"ל", "צה ל צהל"), ("צה״ל", "צהל"), ("\"אב\" a\"b", "אב a b")];
    assert_terms(&Analyzer::default(), &cases);
}

#[test]
fn names_keep_their_signs() {
    assert_terms(
        &Analyzer::default(),
        &[
            ("C++, C#, F#; C", "c++ c# f# c"),
            ("C/C++17", "c c++ 17"),
            ("Notepad++ CD4+", "notepad notepad++ cd4 cd4+"),
            ("a+b page#top 18+ #1", "a b page top 18 1"),
            ("the .NET runtime...and", "the net .net runtime and"),
        ],
    );
}

#[test]
fn numbers_are_kept_whole() {
    assert_terms(
        &Analyzer::default(),
        &[
            ("3.2.1.", "3 2 1 3.2.1"),
            ("10.0.0.1", "10 0 0 1 10.0.0.1"),
            ("1,5 10:30", "1 5 1,5 10 30 10:30"),
            ("v3.2.1", "v3 2 3.2.1 1 v3.2.1"),
            ("1.5mg", "1 1.5 5mg 1.5mg"),
            ("1,234.50", "1 234 50 1234.50"),
            ("1,00,000", "1 00 000 100000"),
            ("1'000 2\u{202F}000", "1 000 1000 2 000 2000"),
            ("½ 1/2", "1/2 1 2 1/2"),
            ("10-20 555-1234", "10 20 555 1234 5551234"),
        ],
    );
}

#[test]
fn codes_and_short_compounds_are_joined() {
    assert_terms(
        &Analyzer::default(),
        &[
            ("PS-LX350H", "ps lx350h pslx350h"),
            ("COVID‑19", "covid 19 covid19"),
            ("wi-fi U.S.A.", "wi fi wifi u s a usa"),
            ("AT&T H.264", "at t att h 264 h264"),
            ("LCS-CSL run-time", "lcs csl lcscsl run time runtime"),
            ("O’Brien", "o brien obrien"),
            ("well-known example.com", "well known example com"),
        ],
    );
}

#[test]
fn clitics_are_dropped() {
    assert_terms(
        &Analyzer::default(),
        &[
            ("Anna's dogs' they’re I'LL", "anna dogs they i"),
            ("don't WON’T", "dont wont"),
            ("the U.S.A's 1990's", "the u s a usa 1990"),
        ],
    );
    let french = Analyzer::default().with_language(Language::French);
    assert_eq!(french.terms("l'avion"), french.terms("avion"));
}

#[test]
fn only_the_code_tokenizer_splits_identifiers() {
    assert_terms(
        &Analyzer::new(Tokenizer::Code),
        &[
            ("getUserName", "get user name getusername"),
            ("self.get_user_name()", "self get user name getusername"),
            ("JsonParser", "json parser jsonparser"),
            ("parseHTTPResponse", "parse http response parsehttpresponse"),
            ("utf8Decode URLs __init__", "utf8 decode utf8decode urls init"),
        ],
    );
    assert_terms(&Analyzer::default(), &[("getUserName JsonParser", "getusername jsonparser")]);
    assert_terms(&Analyzer::new(Tokenizer::Simple), &[("C++ wi-fi 3.2 it's", "c wi fi 3 2 it s")]);
}

#[test]
fn stacked_terms_have_the_position_of_their_last_part() {
    let english = Analyzer::default().with_language(Language::English);
    assert_eq!(format_tokens(&english, "x-ray of the hand"), "x@0 ray@1 (xray@1) hand@4");
    assert_eq!(format_tokens(&english, "東京 inn"), "(東@0) 東京@1 (京@1) inn@2");
    let bigrams = english.with_ngrams(2).unwrap();
    assert_eq!(
        format_tokens(&bigrams, "x-ray film"),
        "x@0 ray@1 (x ray@1) (xray@1) film@2 (ray film@2)"
    );
}

#[test]
fn words_group_their_terms() {
    let analyzer = Analyzer::default().with_language(Language::English).with_ngrams(2).unwrap();
    assert_eq!(
        format_words(&analyzer, "The X-ray, out-of-date 1,000 東京都 猫 Anna's"),
        [
            "X-ray: x@0 ray@1 | xray@0",
            "out-of-date: out@0 date@2 | outofd@0",
            "1,000: 1000@0",
            "東京都: 東京@0 京都@1",
            "猫: 猫@0",
            "Anna: anna@0",
        ]
    );
    assert_eq!(analyzer.normalize_word("Wi-Fí’ing"), "wifiing");
}
