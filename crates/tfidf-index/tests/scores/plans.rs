//! Seeded property tests: every plan and layout agrees with the reference, and with the others to
//! the bit.

use fastrand::Rng;
use tfidf_index::{DocId, Document, Index, IndexBuilder, Query, Weighting};

use crate::{
    assert_close, corpus, create_index, hits,
    reference::{Formula, Reference, counts},
};

const TFIDF: Formula = Formula::Parts("ln", "smooth", "l2");
const BM25: Formula = Formula::Bm25(1.2, 0.75);

fn create_builder() -> IndexBuilder {
    IndexBuilder::new().weighting(Weighting::TFIDF).weighting(Weighting::BM25)
}

/// Checks one page of hits against every document's expected score.
fn check_page(actual: &[(usize, f32)], expected: &[f64], offset: usize, k: usize) {
    let mut ranked: Vec<f64> = expected.iter().copied().filter(|&score| score > 0.0).collect();
    ranked.sort_by(|a, b| b.total_cmp(a));
    assert_eq!(actual.len(), ranked.len().saturating_sub(offset).min(k));
    for (&(doc, score), &ranked_score) in actual.iter().zip(ranked.iter().skip(offset)) {
        assert_close(score, expected[doc]);
        assert_close(score, ranked_score);
    }
    assert!(actual.is_sorted_by(|a, b| a.1 > b.1 || (a.1 == b.1 && a.0 < b.0)));
}

fn check_corpus(seed: u64, document_count: usize, formula_count: usize, query_count: usize) {
    let rng = &mut Rng::with_seed(seed);
    let texts = corpus::texts(rng, document_count);
    let (index, _directory) = create_index(&create_builder(), &texts);
    let random: Vec<_> = (0..formula_count).map(|_| Formula::random(rng)).collect();
    for formula in [TFIDF, BM25].into_iter().chain(random) {
        let (reference, weighting) =
            (Reference::new(&texts, formula), formula.name().parse().unwrap());
        for _ in 0..query_count {
            let (text, excluded_word) = (corpus::query(rng), format!("w{}", rng.u8(1..30)));
            let (k, offset) = ([1, 3, 10, 100, 1000][rng.usize(..5)], [0, 0, 7][rng.usize(..3)]);
            let (all, without, filter_stride) =
                (rng.u8(..4) == 0, rng.u8(..8) == 0, [1, 1, 1, 2, 100][rng.usize(..5)]);
            let members = (0..document_count as u32).step_by(filter_stride).map(DocId);
            let set = index.doc_set(members).unwrap();
            let mut query =
                Query::text(&text).weighting(weighting).top(k).offset(offset).all_terms(all);
            if filter_stride > 1 {
                query = query.within(&set);
            }
            if without {
                query = query.without(&excluded_word);
            }

            let (mut expected, required) = (reference.scores(&text), counts(&text));
            for (doc, (score, vector)) in expected.iter_mut().zip(&reference.vectors).enumerate() {
                if doc % filter_stride != 0
                    || (without && vector.contains_key(&*excluded_word))
                    || (all && !required.keys().all(|word| vector.contains_key(word)))
                {
                    *score = 0.0;
                }
            }
            let actual = hits(&index, &query);
            check_page(&actual, &expected, offset, k);
            let matching = expected.iter().filter(|&&score| score > 0.0).count();
            assert_eq!(index.count(&query).unwrap(), matching as u64);
            let (docs, scores): (Vec<_>, Vec<_>) =
                actual.iter().map(|h| (DocId(h.0 as u32), h.1)).unzip();
            assert_eq!(index.scores(&query, &docs).unwrap(), scores);
            if let Some(&(doc, score)) = actual.first() {
                let explanation = index.explain(&query, DocId(doc as u32)).unwrap();
                assert_eq!(explanation.score, score);
                assert_close(score, explanation.terms.iter().map(|term| term.contribution).sum());
            }
        }
    }
}

#[test]
fn small_corpora_score_as_the_reference_does() {
    for seed in 0..12 {
        check_corpus(seed, [1, 2, 7, 60, 500, 3000][seed as usize % 6], 5, 10);
    }
}

#[test]
fn long_documents_score_as_the_reference_does() {
    let is_long =
        |&seed: &u64| corpus::texts(&mut Rng::with_seed(seed), 20).concat().len() > 15_000;
    check_corpus((0..).find(is_long).unwrap(), 1200, 2, 20);
}

#[test]
fn corpora_of_many_windows_score_as_the_reference_does() {
    check_corpus(100, 20_000, 1, 20);
}

#[test]
fn vectors_and_neighbours_are_the_same_with_and_without_stored_text() {
    let rng = &mut Rng::with_seed(7);
    let texts = corpus::texts(rng, 1500);
    for store in [true, false] {
        let (index, _directory) = create_index(&create_builder().store_text(store), &texts);
        for _ in 0..10 {
            let (formula, doc) = (Formula::random(rng), rng.usize(..texts.len()));
            let (reference, weighting) =
                (Reference::new(&texts, formula), formula.name().parse().unwrap());
            let vector = index.vector(DocId(doc as u32), weighting).unwrap();
            assert_eq!(vector.len(), reference.vectors[doc].len());
            assert!(vector.is_sorted_by(|a, b| a.1 >= b.1));
            vector
                .iter()
                .for_each(|(term, weight)| assert_close(*weight, reference.vectors[doc][&**term]));

            let mut expected = reference.scores(&texts[doc]);
            expected[doc] = 0.0;
            let like = Query::like(DocId(doc as u32)).weighting(weighting).top(5);
            check_page(&hits(&index, &like), &expected, 0, 5);
        }
    }
}

#[test]
fn threads_memory_and_segments_change_no_bit() {
    let rng = &mut Rng::with_seed(11);
    let texts = corpus::texts(rng, 40_000);
    let (single_segment, _directory) = create_index(&create_builder().threads(1), &texts);
    let (threaded, _directory) = create_index(&create_builder().threads(5), &texts);
    let (spilled, _directory) = create_index(&create_builder().memory(600 << 10), &texts);

    // Five commits, with extra documents among them that the last one deletes.
    let (_, directory) = create_index(&create_builder(), &texts[..0]);
    for range in [0..21_000, 21_000..21_500, 21_500..33_000, 33_000..39_990, 39_990..40_000] {
        let mut writer = create_builder().open(&directory).unwrap();
        writer.erase(false);
        for id in range.clone() {
            writer.add(Document::new(id.to_string(), &texts[id])).unwrap();
            if id % 9 == 0 {
                writer.add(Document::new(format!("extra{id}"), corpus::query(rng))).unwrap();
            }
        }
        (0..40_000)
            .filter(|_| range.end == 40_000)
            .for_each(|id| writer.delete(format!("extra{id}")));
        writer.commit().unwrap();
    }
    let segmented = Index::open(&directory).unwrap();
    assert!(segmented.info().unwrap().segments > 2 && segmented.info().unwrap().deleted > 0);
    Index::verify(&directory).unwrap();

    let random = [(); 2].map(|()| Formula::random(rng));
    for formula in [TFIDF, BM25, Formula::Pivoted(0.6)].into_iter().chain(random) {
        for _ in 0..10 {
            let query = Query::text(corpus::query(rng)).weighting(formula.name().parse().unwrap());
            let query = query.top([1, 10, 300][rng.usize(..3)]).all_terms(rng.u8(..4) == 0);
            let expected = hits(&single_segment, &query);
            for other in [&threaded, &spilled, &segmented] {
                assert_eq!(hits(other, &query), expected, "{query:?}");
            }
        }
    }
}

#[test]
fn reordered_windows_find_the_hits_of_the_exhaustive_plan() {
    let rng = &mut Rng::with_seed(3);
    let create_text = |doc: usize| {
        let common = ["a", "a b", "b c c", "a a d", "e"][rng.usize(..5)];
        let topic_count = usize::from(rng.u8(..) < 4) * (1 + doc / 50_000 % 3);
        format!(
            "{common} w{} {}",
            rng.u8(..40),
            format!("topic{} ", doc / 70_000).repeat(topic_count)
        )
    };
    let texts: Vec<String> = (0..270_000).map(create_text).collect();
    let (index, _directory) = create_index(&create_builder().store_text(false), &texts);
    for text in ["topic3", "topic2 a", "topic1 topic3 w7", "w1 w2 c", "b c", "a b c d e topic3"] {
        for weighting in [Weighting::TFIDF, Weighting::BM25] {
            for (k, all_terms) in [(10, false), (1000, false), (10, true)] {
                let query = Query::text(text).weighting(weighting).top(k).all_terms(all_terms);
                assert_eq!(
                    hits(&index, &query).len(),
                    k.min(index.count(&query).unwrap() as usize)
                );
            }
        }
    }
}

#[test]
fn a_speculative_threshold_that_is_too_high_loses_no_hit() {
    // One heavy term that no hit needs takes most of the quantized scale, so that the bounds of the
    // other terms are far above their scores.
    let rng = &mut Rng::with_seed(5);
    let create_text = |_| (0..30).map(|_| format!("w{} ", rng.u8(..60))).collect::<String>();
    let mut texts: Vec<String> = (0..3000).map(create_text).collect();
    texts.push("rare".into());
    let (index, _directory) = create_index(&create_builder(), &texts);
    for rare_weight in [1.0, 1e2, 1e3, 1e4, 1e9] {
        let terms = (0..40).map(|word| (format!("w{word}"), 1.0));
        let query = Query::weighted(terms.chain([("rare".into(), rare_weight)])).top(20);
        assert_eq!(hits(&index, &query).len(), 20);
    }
}
