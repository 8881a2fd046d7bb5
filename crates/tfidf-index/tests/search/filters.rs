//! Filters of every selectivity and kind, against the unfiltered ranking, in a corpus large enough
//! for the planner to use each of its methods.

use fastrand::Rng;
use tfidf_index::{Comparison, DocId, Weighting};

use super::*;

const DOCUMENT_COUNT: u32 = 140_000;

/// Each level has half as many documents as the one before.
fn get_level(doc: u32) -> u32 {
    (doc.wrapping_mul(0x9e37_79b9) >> 12).leading_zeros() - 12
}

/// Needs two bytes an ordinal.
fn get_bucket(doc: u32) -> u32 {
    doc * 7 % 1000
}

/// Long documents score lowest, so this filter drops the best hits of every query.
fn is_long(doc: u32) -> bool {
    doc.is_multiple_of(9)
}

fn create_document(rng: &mut Rng, doc: u32) -> Document<'static> {
    let mut text = String::from(["a", "a b", "b c c", "a a d", "e"][rng.usize(..5)]);
    text += &format!(" w{} r{}", rng.u8(..40), rng.u16(..900));
    text += &" pad".repeat(if is_long(doc) { 12 } else { 0 });
    Document::new(doc.to_string(), text)
        .field("level", get_level(doc).to_string())
        .field("levels", get_level(doc).to_string())
        .field("levels", get_level(!doc).to_string())
        .field("is_long", is_long(doc).to_string())
        .field("bucket", get_bucket(doc).to_string())
        .field("serial", doc.to_string())
}

#[test]
fn a_filter_keeps_the_passing_hits_of_the_unfiltered_ranking() {
    let rng = &mut Rng::with_seed(11);
    let builder = IndexBuilder::new().store_text(false).positions(false);
    let builder = builder.filter_field("level").filter_field("levels").filter_field("is_long");
    let builder = builder.number_field("bucket").number_field("serial");
    let (index, _directory) =
        build_index(&builder, (0..DOCUMENT_COUNT).map(|doc| create_document(rng, doc)));
    let fifths = index.doc_set((0..DOCUMENT_COUNT).step_by(5).map(DocId)).unwrap();

    let texts = ["r7", "r1 r2 w3", "r5 a", "w1 w2 c", "b c", "a b c d e r3 w4 w5"];
    for (text, weighting) in texts.into_iter().zip([Weighting::TFIDF, Weighting::BM25].repeat(3)) {
        for all_terms in [false, true] {
            let query = Query::text(text).weighting(weighting).all_terms(all_terms);
            let ranking = index.search(&query.clone().top(usize::MAX).exhaustive(true)).unwrap();
            let check = |filtered: Query<'_>, passes: &dyn Fn(u32) -> bool| {
                for k in [10, 1000] {
                    let hits = index.search(&filtered.clone().top(k)).unwrap();
                    let expected = ranking.iter().filter(|hit| passes(hit.doc().0)).take(k);
                    let get_key = |hit: &tfidf_index::Hit<'_>| (hit.doc(), hit.score());
                    assert!(hits.iter().map(get_key).eq(expected.map(get_key)), "{filtered:?} {k}");
                }
            };
            let filter = |field, value: u32| query.clone().filter(field, value.to_string());
            let below = |field, value| query.clone().compare(field, Comparison::Less, value);
            for level in [0, 3, 6, 9, 13, 99] {
                let has_level = |doc| get_level(doc) == level;
                check(filter("level", level), &has_level);
                check(filter("levels", level), &|doc| has_level(doc) || has_level(!doc));
                check(filter("level", level).filter("level", "5"), &|doc| {
                    has_level(doc) || get_level(doc) == 5
                });
                check(filter("level", level).within(&fifths), &|doc| {
                    has_level(doc) && doc.is_multiple_of(5)
                });
            }
            for limit in [1, 30, 700] {
                check(below("bucket", limit), &|doc| get_bucket(doc) < limit);
                check(below("serial", limit * 100), &|doc| doc < limit * 100);
            }
            check(query.clone().filter("is_long", "true"), &is_long);
        }
    }
}
