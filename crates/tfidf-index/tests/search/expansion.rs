//! Prefixes, typos and suggestions.

use tfidf_index::{Language, TermSource, Weighting};

use super::*;

fn suggest(index: &Index, text: &str) -> Vec<(String, u64)> {
    index.suggest(text, 2).unwrap().into_iter().map(|found| (found.text, found.count)).collect()
}

#[test]
fn a_prefix_finds_whole_words_under_stemming() {
    let texts = ["running shoes", "he runs", "runway lights", "theory", "PS-LX350H"];
    let (index, _directory) = index_texts(&IndexBuilder::new().language(Language::English), &texts);
    let complete =
        |text: &str| list_matches(&index, &Query::text(text).prefix(true).all_terms(true));
    assert_eq!(complete("runni"), ["running shoes", "he runs"]);
    assert_eq!(complete("lights RUN"), ["runway lights"]);
    assert_eq!(complete("the"), ["theory"]);
    assert_eq!(complete("shoes the"), ["running shoes"]);
    assert_eq!(complete("ps-lx3"), ["PS-LX350H"]);
    assert!(search(&index, &Query::text("runni")).is_empty());
    assert_eq!(suggest(&index, "Shoos runn"), [("shoes running".into(), 2)]);
}

#[test]
fn a_prefix_may_start_with_a_sign_and_no_short_text_fails() {
    for builder in [IndexBuilder::new(), IndexBuilder::new().language(Language::English)] {
        let (index, _directory) = index_texts(&builder, &["learn .NET now", "learn C# now"]);
        assert_eq!(list_matches(&index, &Query::text(".ne").prefix(true)), ["learn .NET now"]);
        let symbols = ["", ".", "#", "+", "-", "'", " ", "n", "a", "3", "İ", "東", "🍕"];
        for number in 0..symbols.len().pow(4) {
            let digits = (0..4).map(|digit| number / symbols.len().pow(digit) % symbols.len());
            let text: String = digits.map(|digit| symbols[digit]).collect();
            assert!(index.search(&Query::text(&text).prefix(true).typos(true)).is_ok(), "{text}");
            assert!(index.suggest(&text, 1).is_ok(), "{text}");
        }
    }
}

#[test]
fn the_typed_word_outweighs_its_completions_and_the_commonest_the_rarer() {
    let texts = ["carpet a", "cart b", "cart c", "cart d", "car e", "carbon f", "carbon g", "h"];
    let (index, _directory) = index_texts(&IndexBuilder::new(), &texts);
    for weighting in [Weighting::TFIDF, Weighting::BM25, Weighting::PIVOTED] {
        let query = Query::text("car").prefix(true).weighting(weighting);
        assert_eq!(
            search_ids(&index, &query),
            ["car e", "cart b", "cart c", "cart d", "carbon f", "carbon g", "carpet a"]
        );
        let term = &index.explain(&query, index.doc("cart b").unwrap()).unwrap().terms[0];
        assert_eq!(
            (&*term.term, term.source, term.origin.as_deref()),
            ("cart", TermSource::Prefix, Some("car"))
        );
    }
}

#[test]
fn every_term_of_an_expansion_matches_although_only_some_score() {
    let texts: Vec<_> = (100..300)
        .map(|number| {
            format!(
                "zed{}",
                "abcdefghij"
                    .chars()
                    .cycle()
                    .skip(number % 10)
                    .take(number / 10)
                    .collect::<String>()
            )
        })
        .collect();
    let (index, _directory) =
        index_texts(&IndexBuilder::new(), &texts.iter().map(String::as_str).collect::<Vec<_>>());
    for query in [Query::syntax("zed*"), Query::text("zed").prefix(true)] {
        let hits = search(&index, &query.clone().top(500));
        assert_eq!((hits.len(), hits.iter().filter(|hit| hit.1 > 0.0).count()), (200, 64));
        assert_eq!(highlight(&index, &query, &hits[199].0), format!("[{}]", hits[199].0));
    }
}

#[test]
fn typos_expand_only_unknown_words_by_their_length() {
    let texts = ["magnetic field", "yield", "cat", "form", "from", "naïve"];
    let (index, _directory) = index_texts(&IndexBuilder::new(), &texts);
    for (text, expected) in [
        ("fiedl", &["magnetic field"][..]),
        ("mganetik", &["magnetic field"]),
        ("mganetk", &[]),
        ("cot", &[]),
        ("form", &["form"]),
        ("zield", &["magnetic field", "yield"]),
        ("naïev", &["naïve"]),
    ] {
        assert_eq!(list_matches(&index, &Query::text(text).typos(true)), expected, "{text}");
    }
    let query = Query::text("The magnetc fiedl!").typos(true);
    assert_eq!(index.collect(&query).unwrap().correction.as_deref(), Some("The magnetic field!"));
    assert_eq!(index.collect(&Query::text("form").typos(true)).unwrap().correction, None);
    assert_eq!(
        list_matches(&index, &Query::text("magnetc fie").typos(true).prefix(true).all_terms(true)),
        ["magnetic field"]
    );
    assert_eq!(suggest(&index, "f"), [("field".into(), 1), ("form".into(), 1)]);
    assert_eq!(suggest(&index, "cat yeild"), [("cat yield".into(), 1)]);
}
