//! Spellings that writers interchange have the same terms, and distinct words do not.

use tfidf_text::{Analyzer, Language};

#[track_caller]
fn assert_same_terms(analyzer: &Analyzer, spellings: &[&str]) {
    let terms = Vec::from_iter(spellings.iter().map(|spelling| analyzer.terms(spelling)));
    let are_equal = terms.iter().all(|other| !other.is_empty() && *other == terms[0]);
    assert!(are_equal, "{analyzer}: {spellings:?} give {terms:?}");
}

#[test]
fn variants_within_a_script_are_unified() {
    for spellings in [
        &["Hawaii", "Hawaiʻi"][..],
        &["Quran", "Qurʾān"],
        &["שלום", "שָׁלוֹם"],
        &["כתב", "כָּתַ֣ב"],
        &["كتب", "كَتَبَ"],
        &["احمد", "أحمد", "ا\u{654}حمد"],
        &["كتاب", "کتاب"],
        &["علي", "علی", "على"],
        &["مدرسه", "مدرسة"],
        &["1402", "۱۴۰۲", "١٤٠٢", "१४०२", "๑๔๐๒", "𝟏𝟒𝟎𝟐"],
        &["елка", "ёлка", "Е\u{308}лка"],
        &["молоко", "молоко\u{301}"],
        &["น้ำ", "น\u{E49}\u{E4D}า", "น\u{E4D}\u{E49}า"],
        &["ນ້ຳ", "ນ\u{EC9}\u{ECD}າ"],
        &["りんご", "リンゴ", "ﾘﾝｺﾞ"],
        &["👍", "👍🏽"],
        &["❤", "❤\u{FE0F}"],
        &["km2", "km²"],
        &["error", "\x1b[31merror \x1b[0m", "\x1b[1;38;5;9merror\x1b(B\x1b[m"],
    ] {
        assert_same_terms(&Analyzer::default(), spellings);
    }
}

#[test]
fn emoji_footnote_marks_and_first_syllables_are_terms() {
    let analyzer = Analyzer::default();
    assert_eq!(analyzer.terms("lunch🍕👍👎 🇫🇷🇩🇪"), ["lunch", "🍕", "👍", "👎", "🇫🇷", "🇩🇪"]);
    assert_eq!(
        analyzer.terms("relativity¹² ³Faculty 10²"),
        ["relativity", "12", "3", "faculty", "10", "2"]
    );
    assert_eq!(analyzer.terms("책을 책"), ["책", "책을", "책"]);
}

#[test]
fn stems_do_not_depend_on_optional_diacritics() {
    for (language, spellings) in [
        (Language::French, &["sécurité", "securite", "sécurités"][..]),
        (Language::French, &["aimée", "aimees", "aimer", "aimèrent", "aime"]),
        (Language::French, &["première", "premier", "premieres"]),
        (Language::Spanish, &["información", "informacion", "informaciones"]),
        (Language::Spanish, &["comía", "comia", "comió", "comer"]),
        (Language::Spanish, &["precio", "precios"]),
        (Language::Portuguese, &["situação", "situacao", "situações", "situacoes"]),
        (Language::Portuguese, &["experiência", "experiencias"]),
        (Language::Italian, &["università", "universita"]),
        (Language::Catalan, &["informació", "informacio", "informacions"]),
        (Language::German, &["Häuser", "Hauser", "Haus"]),
        (Language::Arabic, &["أحمد", "احمد"]),
        (Language::Arabic, &["المدرسة", "مدرسة", "مدرسه"]),
        (Language::Turkish, &["IŞIKLAR", "ışıklar"]),
        (Language::Turkish, &["Ankara", "Ankara'da", "ANKARA’NIN"]),
        (Language::Ukrainian, &["м'ясо", "м’яса", "мʼясом"]),
        (Language::Persian, &["نویس", "می\u{200C}نویسم"]),
        (Language::Persian, &["کتاب", "كتاب", "کتاب\u{200C}ها"]),
    ] {
        assert_same_terms(&Analyzer::default().with_language(language), spellings);
    }
}

#[test]
fn letters_of_the_alphabet_stay_distinct() {
    for (language, word, other) in [
        (Language::Swedish, "får", "far"),
        (Language::Finnish, "sää", "saa"),
        (Language::Danish, "søn", "son"),
        (Language::Russian, "йод", "иод"),
        (Language::Ukrainian, "м'ясо", "м ясо"),
    ] {
        let analyzer = Analyzer::default().with_language(language);
        let other_terms = analyzer.terms(other);
        assert!(!other_terms.contains(&analyzer.terms(word)[0]), "{language}: {word}");
    }
    assert!(Analyzer::default().with_language(Language::Hungarian).terms("ő ők első").is_empty());
}
