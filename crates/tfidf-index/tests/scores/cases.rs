//! Awkward corpora and queries, and the limits.

use std::time::Instant;

use tfidf_index::{DocId, Document, Error, Index, IndexBuilder, Query, Weighting};

use crate::{assert_close, create_index, hits};

const NAMED: [Weighting; 6] = [
    Weighting::TFIDF,
    Weighting::SKLEARN,
    Weighting::CLASSIC,
    Weighting::RELATIVE,
    Weighting::PIVOTED,
    Weighting::BM25,
];

fn docs(index: &Index, query: &Query<'_>) -> Vec<usize> {
    hits(index, query).into_iter().map(|(doc, _)| doc).collect()
}

#[test]
fn a_term_in_every_document_is_found_by_default() {
    for texts in [&["cat"][..], &["cat", "cat dog", "cat dog emu"]] {
        let (index, _directory) = create_index(&IndexBuilder::new(), texts);
        assert_eq!(docs(&index, &Query::text("cat")), Vec::from_iter(0..texts.len()));
    }
}

#[test]
fn empty_documents_count_and_are_never_hits() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &["", "?!", "cat"]);
    assert_eq!(index.documents(), 3);
    for weighting in NAMED {
        let query = Query::text("cat").weighting(weighting);
        assert_eq!(docs(&index, &query), [2]);
        assert_eq!(index.scores(&query, &[DocId(0), DocId(1)]).unwrap(), [0.0, 0.0]);
        assert_eq!(index.vector(DocId(1), weighting).unwrap(), []);
    }
}

#[test]
fn nothing_to_find_is_no_error() {
    for texts in [&[][..], &[""], &["cat"]] {
        let (index, directory) = create_index(&IndexBuilder::new(), texts);
        Index::verify(&directory).unwrap();
        for (text, weighting) in
            ["", "?", "unknown"].into_iter().flat_map(|t| NAMED.map(|w| (t, w)))
        {
            assert!(docs(&index, &Query::text(text).weighting(weighting)).is_empty());
        }
    }
}

#[test]
fn k_may_be_anything() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &vec!["cat"; 300]);
    let count = |k, offset| docs(&index, &Query::text("cat").top(k).offset(offset)).len();
    assert_eq!([count(0, 0), count(4_000_000_000, 0), count(usize::MAX, 295)], [0, 300, 5]);
    assert_eq!(count(10, usize::MAX), 0);
}

#[test]
fn ties_go_to_the_first_added() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &vec!["the same words"; 10_000]);
    for weighting in [Weighting::TFIDF, Weighting::BM25] {
        for (k, all) in [(1, false), (10, true), (1000, false)] {
            let query = Query::text("same words").weighting(weighting).top(k).all_terms(all);
            assert_eq!(docs(&index, &query), Vec::from_iter(0..k));
        }
    }
    assert!(hits(&index, &Query::like(DocId(0))).iter().all(|&(_, score)| score <= 1.0));
}

#[test]
fn a_huge_count_is_exact_and_is_not_pruned() {
    // The term is a column in one corpus and a list in the other.
    for one_in in [1, 20] {
        let text = |doc| if doc % one_in == 0 { "spam eggs ham" } else { "toast" };
        let mut texts: Vec<_> = (0..8000).map(|doc| text(doc).to_owned()).collect();
        texts[7000] = "spam ".repeat(100_000);
        let (index, _directory) = create_index(&IndexBuilder::new().store_text(false), &texts);
        assert_eq!(index.term_counts(DocId(7000)).unwrap(), [("spam".to_owned(), 100_000)]);
        for weighting in [Weighting::TFIDF, Weighting::SKLEARN, Weighting::BM25] {
            assert_eq!(docs(&index, &Query::text("spam").weighting(weighting).top(1)), [7000]);
        }
    }
}

#[test]
fn a_long_query_is_answered_exactly_up_to_the_limit() {
    let words = |count: usize| (0..count).map(|n| format!("w{n} ")).collect::<String>();
    let (index, _directory) =
        create_index(&IndexBuilder::new(), &[words(5000), words(5000), "x".into()]);
    assert_close(hits(&index, &Query::text(words(5000)))[0].1, 1.0);
    assert_eq!(docs(&index, &Query::text(words(65_536))), [0, 1]);
    for length in [255, 256, 5000] {
        assert_eq!(docs(&index, &Query::text(words(length)).all_terms(true)), [0, 1]);
    }
    let error = index.search(&Query::text(words(65_537))).unwrap_err();
    assert!(error.to_string().contains("limit of 65536"), "{error}");
}

#[test]
fn filters_apply_before_the_top_k_and_change_no_score() {
    let directory = tempfile::tempdir().unwrap();
    let builder = IndexBuilder::new().filter_field("tag").filter_field("half");
    let mut writer = builder.create(&directory).unwrap();
    for id in 0..5000 {
        let (text, tag) =
            if id % 500 == 499 { ("cat and much else", "low") } else { ("cat", "high") };
        let document = Document::new(id.to_string(), text).field("tag", tag);
        let document = document.field("tag", (id % 7).to_string());
        writer.add(document.field("half", (id / 2500).to_string())).unwrap();
    }
    writer.commit().unwrap();
    let (index, query) = (Index::open(&directory).unwrap(), Query::text("cat").top(3));
    let unfiltered = hits(&index, &query.clone().offset(4990));
    assert_eq!(hits(&index, &query.clone().filter("tag", "low")), unfiltered);
    assert_eq!(
        docs(&index, &query.clone().filter("tag", "low").filter("half", "1")),
        [2999, 3499, 3999]
    );
    assert_eq!(docs(&index, &query.clone().filter("tag", "2").filter("tag", "5")), [2, 5, 9]);
    assert!(docs(&index, &query.clone().filter("tag", "none")).is_empty());
    assert!(matches!(index.search(&query.filter("tga", "x")), Err(Error::UnknownField { .. })));
    assert_eq!(index.info().unwrap().terms, 4);
    assert_eq!(index.filter_values("tag", 8).unwrap(), ["0", "1", "2", "3", "4", "5", "6", "high"]);
}

#[test]
fn callers_give_their_own_terms_and_weights() {
    let directory = tempfile::tempdir().unwrap();
    let mut writer = IndexBuilder::new().create(&directory).unwrap();
    writer.add(Document::new("0", "not indexed").term_counts([("C++", 3), ("F#", 4)])).unwrap();
    writer.add(Document::empty("1").terms(["C++"])).unwrap();
    writer.add(Document::empty("2").weighted_text("title", 3).text("title body")).unwrap();
    writer.commit().unwrap();
    let index = Index::open(&directory).unwrap();
    let raw: Weighting = "tfidf:tf=raw,idf=none".parse().unwrap();
    let weighted = Query::weighted([("C++", 10.0), ("F#", 0.0)]).weighting(raw);
    assert_eq!(hits(&index, &weighted), [(1, 10.0), (0, 6.0)]);
    assert_eq!(docs(&index, &Query::terms(["F#"])), [0]);
    assert!(docs(&index, &Query::text("indexed")).is_empty());
    assert_eq!(index.term_counts(DocId(0)).unwrap(), [("C++".into(), 3), ("F#".into(), 4)]);
    assert_eq!(index.postings("title").unwrap(), [(DocId(2), 4)]);
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(index.search(&Query::weighted([("F#", weight)])), Err(Error::Query(_))));
    }
}

#[test]
fn a_search_past_its_deadline_is_an_error() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &["cat"]);
    let late = Query::text("cat").deadline(Instant::now());
    assert!(matches!(index.search(&late), Err(Error::Deadline)));
}

#[test]
fn a_search_fits_a_small_stack() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &vec!["cat"; 300]);
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let search = thread.spawn(move || docs(&index, &Query::text("cat").top(2))).unwrap();
    assert_eq!(search.join().unwrap(), [0, 1]);
}
