//! The query syntax, by example.

use tfidf_index::{Language, Weighting};

use super::*;

const TEXTS: [&str; 6] = ["red fox", "fox red", "red big fox", "red hen", "blue hen", "blue fox"];

#[test]
fn and_binds_tighter_than_or() {
    let (index, _directory) = index_texts(&IndexBuilder::new(), &TEXTS);
    for (query, expected) in [
        ("big OR blue AND hen", &["red big fox", "blue hen"][..]),
        ("(big OR blue) AND hen", &["blue hen"]),
        ("big || blue && hen", &["red big fox", "blue hen"]),
        ("hen AND NOT red", &["blue hen"]),
        ("hen NOT red", &["blue hen"]),
        ("hen !red", &["blue hen"]),
        ("+hen red", &["red hen", "blue hen"]),
        ("* -red", &["blue hen", "blue fox"]),
        ("*:* -fox -red", &["blue hen"]),
        ("-red", &[]),
        ("big - and", &["red big fox"]),
        ("“red fox”", &["red fox"]),
        ("\"red fox\"~1", &["red fox", "red big fox"]),
        ("\"red fox\"~2", &["red fox", "fox red", "red big fox"]),
        ("\"red red\"~9", &[]),
        ("B?G", &["red big fox"]),
        ("\\(big\\)", &["red big fox"]),
        ("", &[]),
    ] {
        assert_eq!(list_matches(&index, &Query::syntax(query)), expected, "{query}");
    }
    let query = Query::syntax("blue hen OR big").all_terms(true);
    assert_eq!(list_matches(&index, &query), ["red big fox", "blue hen"]);
}

#[test]
fn a_syntax_error_names_its_column_and_plain_text_has_none() {
    let (index, _directory) = index_texts(&IndexBuilder::new(), &TEXTS);
    for (query, column) in [
        ("é \"red", 3),
        ("red (fox", 5),
        ("red)", 4),
        ("red AND", 8),
        ("OR red", 1),
        ("red~3", 5),
        ("red^x", 5),
        ("p:[1 2]", 6),
        ("red\\", 4),
    ] {
        let message = get_error(&index, &Query::syntax(query));
        assert!(message.contains(&format!("column {column}:")), "{query}: {message}");
        assert!(
            !search(&index, &Query::text(format!("{query} red")).prefix(true).typos(true))
                .is_empty()
        );
    }
    assert!(get_error(&index, &Query::syntax("colour:red")).contains("\"colour\""));
    assert!(get_error(&index, &Query::syntax("[a TO b]")).contains("number or date field"));
}

#[test]
fn a_query_past_a_limit_is_refused() {
    let (index, _directory) = index_texts(&IndexBuilder::new(), &TEXTS);
    let nest = |depth| format!("{}big{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(search_ids(&index, &Query::syntax(nest(64))), ["red big fox"]);
    for (query, limit) in [
        (nest(65), 64),
        (nest(100_000), 64),
        ("a ".repeat(1025), 1024),
        ("a* ".repeat(129), 128),
        ("a?".repeat(64), 127),
        ("a".repeat(65) + "~1", 64),
    ] {
        assert!(get_error(&index, &Query::syntax(query)).ends_with(&format!("limit of {limit}")));
    }
}

#[test]
fn a_dropped_stop_word_leaves_a_gap_in_a_phrase() {
    let texts = ["king of Spain", "king Spain", "kings in Spain", "king of all Spain"];
    let (index, _directory) = index_texts(&IndexBuilder::new().language(Language::English), &texts);
    assert_eq!(list_matches(&index, &Query::syntax("\"the king of Spain\"")), [texts[0], texts[2]]);
    assert_eq!(list_matches(&index, &Query::syntax("the AND all")), [texts[3]]);
}

#[test]
fn a_gap_in_a_phrase_does_not_span_two_values() {
    let documents = [Document::new("two", "moon").text("sea"), Document::new("one", "moon of sea")];
    let (index, _directory) =
        build_index(&IndexBuilder::new().language(Language::English), documents);
    assert_eq!(list_matches(&index, &Query::syntax("\"moon of sea\"")), ["one"]);
}

#[test]
fn a_phrase_needs_positions() {
    let (index, _directory) = index_texts(&IndexBuilder::new().positions(false), &TEXTS);
    assert!(get_error(&index, &Query::syntax("\"red fox\"")).contains("needs positions"));
    assert_eq!(list_matches(&index, &Query::syntax("\"big\"")), ["red big fox"]);
}

#[test]
fn a_boost_multiplies_the_query_weight_and_keeps_the_idf() {
    let (index, _directory) = index_texts(&IndexBuilder::new(), &TEXTS);
    for weighting in [Weighting::BM25, Weighting::TFIDF] {
        let get_vector =
            |query: Query<'_>| index.query_vector(&query.weighting(weighting)).unwrap();
        let (plain, boosted) =
            (get_vector(Query::text("big red")), get_vector(Query::syntax("(big^4)^0.5 red")));
        assert!((boosted[0].1 / boosted[1].1 - 2.0 * plain[0].1 / plain[1].1).abs() < 1e-12);
        assert_eq!(boosted, get_vector(Query::boosted([("big", 2.0), ("red", 1.0)])));
        assert_eq!((boosted[0].1.hypot(boosted[1].1) - 1.0).abs() < 1e-12, weighting.is_cosine());
    }
}

#[test]
fn a_compound_is_one_word_for_all_and_without() {
    let texts = ["x-ray pie", "ray pie", "xray pie", "東京 hotel", "京都 hotel", "white whale"];
    for builder in [IndexBuilder::new(), IndexBuilder::new().positions(false)] {
        let (index, _directory) = index_texts(&builder, &texts);
        assert_eq!(list_matches(&index, &Query::text("pie").without("x-ray")), ["ray pie"]);
        assert_eq!(list_matches(&index, &Query::text("hotel").without("東京")), ["京都 hotel"]);
        assert_eq!(
            list_matches(&index, &Query::text("x-ray pie").all_terms(true)),
            ["x-ray pie", "xray pie"]
        );
    }
    let bigrams = tfidf_index::Analyzer::default().with_ngrams(2).unwrap();
    let (index, _directory) = index_texts(&IndexBuilder::new().analyzer(bigrams), &texts);
    assert_eq!(list_matches(&index, &Query::text("whale white").all_terms(true)), ["white whale"]);
}

#[test]
fn snippets_mark_phrases_where_they_occur_and_no_negated_word() {
    let (index, _directory) = index_texts(&IndexBuilder::new(), &TEXTS);
    let text = "a red hen, a red fox and a blue fox";
    assert_eq!(
        highlight(&index, &Query::syntax("\"red fox\" -hen"), text),
        "a red hen, a [red] [fox] and a blue fox"
    );
    assert_eq!(
        highlight(&index, &Query::syntax("\"red fox\" fox bl*"), text),
        "a red hen, a [red] [fox] and a [blue] [fox]"
    );
}
