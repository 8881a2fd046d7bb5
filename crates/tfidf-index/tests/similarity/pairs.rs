//! Rows against the reference's vectors, and joins against brute force.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use tempfile::TempDir;
use tfidf_index::{
    CancellationToken, DocId, Document, Error, Index, IndexBuilder, Join, Query, Weighting,
};

use crate::{
    assert_close, corpus, create_index, generate_texts,
    reference::{Formula, Reference},
};

const TFIDF: Formula = Formula::Parts("ln", "smooth", "l2");

/// The same live documents as [`create_index`] has, but with no stored text, in two shards of several
/// segments, among documents that have been deleted.
fn create_fragmented_index(texts: &[String]) -> (Index, Vec<TempDir>) {
    let numbered: Vec<_> = texts.iter().enumerate().collect();
    let shard = |documents: &[(usize, &String)]| {
        let directory = tempfile::tempdir().unwrap();
        IndexBuilder::new().store_text(false).create(&directory).unwrap().commit().unwrap();
        for part in documents.chunks(documents.len() * 2 / 5 + 1) {
            let mut writer = IndexBuilder::new().open(&directory).unwrap();
            for (id, text) in part {
                writer.add(Document::new(id.to_string(), *text)).unwrap();
                if id % 9 == 0 {
                    writer.add(Document::new(format!("x{id}"), format!("{text} gone"))).unwrap();
                }
            }
            writer.commit().unwrap();
        }
        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        writer.erase(false);
        for (id, _) in documents.iter().filter(|(id, _)| id % 9 == 0) {
            writer.delete(format!("x{id}"));
        }
        writer.commit().unwrap();
        directory
    };
    let directories: Vec<_> = numbered.chunks(texts.len() * 2 / 3).map(shard).collect();
    let index = Index::open_shards(&directories).unwrap();
    assert!(index.info().is_ok_and(|info| info.deleted > 0 && info.segments > 2));
    (index, directories)
}

/// A memory budget that divides `texts` into a few blocks.
fn get_small_budget(texts: &[String]) -> usize {
    texts.iter().map(|text| 10 * (text.split(' ').count() + 3)).sum()
}

/// The pairs of a join, by their documents' positions.
fn find_pairs(index: &Index, join: &Join) -> Vec<(usize, usize, f32)> {
    let (mut positions, mut found) = (HashMap::new(), Vec::new());
    index.for_each_document(|doc, id| _ = positions.insert(doc, id.parse().unwrap())).unwrap();
    let joined = index.pairs(join, |pairs| {
        found.extend(pairs.iter().map(|pair| (positions[&pair.a], positions[&pair.b], pair.score)));
        Ok::<_, Error>(())
    });
    joined.map(|()| found).unwrap()
}

#[test]
fn rows_are_the_reference_vectors() {
    let rng = &mut Rng::with_seed(1);
    let texts = generate_texts(rng, 7000);
    let ((compact, _directory), (fragmented, _directories)) =
        (create_index(&IndexBuilder::new(), &texts), create_fragmented_index(&texts));
    for round in 0..8 {
        let (index, formula) = ([&compact, &fragmented][round % 2], Formula::random(rng));
        let reference = Reference::new(&texts, formula);
        let (mut terms, mut rows) = (Vec::new(), 0);
        index.for_each_term(|term, _| terms.push(term.to_owned())).unwrap();
        let result =
            index.for_each_row(formula.name().parse().unwrap(), |doc, columns, weights| {
                let expected = &reference.vectors[rows];
                assert_eq!(index.id(doc)?, rows.to_string());
                let named = columns.iter().map(|&column| terms[column as usize].as_str());
                assert!(named.eq(expected.keys().copied()));
                weights.iter().zip(expected.values()).for_each(|(&a, &b)| assert_close(a, b));
                rows += 1;
                Ok::<_, Error>(())
            });
        assert_eq!(result.map(|()| rows).unwrap(), texts.len());
    }
}

/// Every pair's dot product under the reference, by the later document and then the earlier.
fn compute_dot_products(texts: &[String], formula: Formula) -> Vec<Vec<f64>> {
    let reference = Reference::new(texts, formula);
    let mut postings = HashMap::<&str, Vec<(usize, f64)>>::new();
    let mut dots: Vec<_> = (0..texts.len()).map(|b| vec![0.0; b]).collect();
    for (b, vector) in reference.vectors.iter().enumerate() {
        for (&word, &weight) in vector {
            let postings = postings.entry(word).or_default();
            postings.iter().for_each(|&(a, other)| dots[b][a] += weight * other);
            postings.push((b, weight));
        }
    }
    dots
}

#[test]
fn pairs_at_a_threshold_are_those_of_brute_force() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let texts = generate_texts(rng, if seed < 3 { 2500 } else { 300 });
        let symmetric = |formula: &Formula| matches!(formula, Formula::Parts(..));
        let random = std::iter::repeat_with(|| Formula::random(rng)).find(symmetric).unwrap();
        let formula = if seed < 3 { TFIDF } else { random };
        let (dots, (index, _directories)) =
            (compute_dot_products(&texts, formula), create_fragmented_index(&texts));
        for min_score in [1.0, 0.95, 0.8, 0.6, if seed < 3 { 0.4 } else { 0.0 }] {
            let join = Join::at_least(min_score).weighting(formula.name().parse().unwrap());
            let found = find_pairs(&index, &join.clone().threads(1));
            assert!(found.is_sorted_by(|x, y| (x.0, x.1) < (y.0, y.1)));
            for &(a, b, score) in &found {
                assert!(score >= min_score && score > 0.0);
                assert_close(score, dots[b][a]);
            }
            let reaches_threshold =
                |dot: f64| dot > 0.0 && dot >= f64::from(min_score) * (1.0 - 1e-9);
            for (b, dots) in dots.iter().enumerate() {
                for a in (0..b).filter(|&a| reaches_threshold(dots[a])) {
                    let is_found = found.binary_search_by_key(&(a, b), |x| (x.0, x.1)).is_ok();
                    assert!(is_found, "{a} and {b} score {} under {formula:?}", dots[a]);
                }
            }
            let join = join.memory(get_small_budget(&texts));
            let mut in_blocks = find_pairs(&index, &join.clone().threads(3));
            assert_eq!(in_blocks, find_pairs(&index, &join.threads(1)));
            in_blocks.sort_by_key(|x| (x.0, x.1));
            assert_eq!(in_blocks, found);
        }
    }
}

#[test]
fn the_nearest_are_the_hits_of_a_search_for_each_document() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let texts = generate_texts(rng, if seed < 2 { 1000 } else { 150 });
        let k = [10, 3, 1, 4_000_000_000][seed as usize % 4];
        let formula = if seed == 0 { TFIDF } else { Formula::random(rng) };
        let weighting: Weighting = formula.name().parse().unwrap();
        let (compact, _directory) = create_index(&IndexBuilder::new(), &texts);
        let of_document = |a: usize| {
            let query = Query::like(DocId(a as u32)).weighting(weighting).top(k);
            let hits = compact.search(&query).unwrap().into_iter();
            hits.map(move |hit| (a, hit.doc().0 as usize, hit.score()))
        };
        let mut expected: Vec<_> = (0..texts.len()).flat_map(of_document).collect();

        let (join, (fragmented, _directories)) =
            (Join::nearest(k).weighting(weighting), create_fragmented_index(&texts));
        let in_blocks = join.clone().memory(get_small_budget(&texts)).threads(3);
        assert_eq!(find_pairs(&compact, &join.clone().threads(1)), expected, "{formula:?}");
        assert_eq!(find_pairs(&fragmented, &in_blocks), expected, "{formula:?}");
        expected.retain(|pair| pair.2 >= 0.9037);
        for join in [join, in_blocks] {
            let found = find_pairs(&compact, &join.min_score(0.9037));
            assert!(found.iter().map(|x| (x.0, x.1)).eq(expected.iter().map(|x| (x.0, x.1))));
        }
    }
}

#[test]
fn identical_documents_are_a_pair_at_a_cosine_of_one() {
    let rng = &mut Rng::with_seed(5);
    let text = |own| format!("{} own{own}", corpus::query(rng));
    let texts: Vec<_> = (0..400).map(text).flat_map(|text| [text.clone(), text]).collect();
    let (index, _directory) = create_index(&IndexBuilder::new(), &texts);
    for weighting in [Weighting::TFIDF, Weighting::SKLEARN, Weighting::CLASSIC] {
        let expected: Vec<_> = (0..400).map(|i| (2 * i, 2 * i + 1, 1.0)).collect();
        assert_eq!(find_pairs(&index, &Join::at_least(1.0).weighting(weighting)), expected);
        let expected: Vec<_> = (0..800).map(|a| (a, a ^ 1, 1.0)).collect();
        assert_eq!(
            find_pairs(&index, &Join::nearest(3).min_score(1.0).weighting(weighting)),
            expected
        );
    }
}

#[test]
fn among_many_copies_every_pair_is_found_and_the_first_are_the_nearest() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &["the same words"; 1700]);
    assert_eq!(find_pairs(&index, &Join::at_least(1.0)).len(), 1700 * 1699 / 2);
    let firsts = (0..1700).flat_map(|a| (0..).filter(move |&b| b != a).take(2));
    assert!(find_pairs(&index, &Join::nearest(2)).iter().map(|pair| pair.1).eq(firsts));
}

#[test]
fn joins_without_pairs_are_empty_and_invalid_options_are_errors() {
    for texts in [&[][..], &["alone"], &["", "!"], &["a", "b"]] {
        let (index, _directory) = create_index(&IndexBuilder::new(), texts);
        for join in [Join::at_least(0.0), Join::at_least(0.5).memory(0), Join::nearest(2)] {
            assert_eq!(find_pairs(&index, &join), []);
        }
    }
    let (index, _directory) = create_index(&IndexBuilder::new(), &["a", "a"]);
    assert_eq!(find_pairs(&index, &Join::nearest(0)), []);
    assert_eq!(find_pairs(&index, &Join::at_least(1.5)), []);
    let asymmetric =
        [Weighting::BM25, Weighting::PIVOTED].map(|w| Join::at_least(0.5).weighting(w));
    for join in asymmetric.into_iter().chain([-0.1, f32::NAN, f32::INFINITY].map(Join::at_least)) {
        assert!(matches!(index.pairs(&join, |_| Ok(())), Err(Error::Join(_))));
    }
    let stopped = index.pairs(&Join::at_least(0.5), |_| Err(Error::Deadline));
    assert!(matches!(stopped, Err(Error::Deadline)));
}

#[test]
fn groups_are_the_connected_components_of_the_pairs() {
    for (seed, weighting) in [(1, Weighting::TFIDF), (2, Weighting::RELATIVE)] {
        let texts = generate_texts(&mut Rng::with_seed(seed), 900);
        let (index, _directories) = create_fragmented_index(&texts);
        let join = Join::at_least(0.6).weighting(weighting);
        let pairs = find_pairs(&index, &join);
        let expected =
            crate::label_components(texts.len(), pairs.iter().map(|pair| (pair.0, pair.1)));
        assert!(expected.iter().enumerate().any(|(row, &group)| row != group));
        for join in [join.clone(), join.memory(200_000)] {
            let groups = index.groups(&join).unwrap();
            let get_position = |doc| index.id(doc).unwrap().parse::<usize>().unwrap();
            assert!(groups.iter().map(|&(doc, _)| get_position(doc)).eq(0..texts.len()));
            assert!(
                groups.iter().map(|&(_, group)| get_position(group)).eq(expected.iter().copied())
            );
        }
    }
}

#[test]
fn thirty_thousand_copies_have_one_neighbour_each_and_form_one_group() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &vec!["the same words"; 30_000]);
    let expected: Vec<_> = (0..30_000).map(|a| (a, usize::from(a == 0), 1.0)).collect();
    assert_eq!(find_pairs(&index, &Join::nearest(1).min_score(0.9)), expected);
    assert!(
        index.groups(&Join::at_least(0.9)).unwrap().iter().all(|&(_, group)| group == DocId(0))
    );
}

#[test]
fn large_groups_join_through_single_pairs() {
    // Two rows of a cluster have a cosine of 0.9. Each of the later rows is similar to one whole
    // cluster, and to one row that is similar to another cluster.
    let (cluster_count, cluster_len) = (7, 150);
    let list_words = |cluster: usize, count: usize| {
        (0..count).map(|word| format!("c{cluster}w{word} ")).collect::<String>()
    };
    let mut texts = Vec::new();
    for row in 0..cluster_count * cluster_len {
        texts.push(format!("{} u{}", list_words(row % cluster_count, 9), row));
    }
    for (a, b) in [(0, 1), (1, 2), (2, 6), (3, 5)] {
        texts.push(list_words(a, 9) + &list_words(b, 5));
        texts.push(list_words(b, 9) + &list_words(a, 5));
    }
    texts.extend_from_within(texts.len() - 100..);
    let (index, _directory) = create_index(&IndexBuilder::new(), &texts);
    for (weighting, min_score) in [("tfidf:idf=none", 0.7), ("tfidf:idf=none,norm=none", 8.5)] {
        let join = Join::at_least(min_score).weighting(weighting.parse().unwrap());
        let edges = find_pairs(&index, &join).into_iter().map(|pair| (pair.0, pair.1));
        let expected = crate::label_components(texts.len(), edges);
        assert_eq!(expected[..cluster_count], [0, 0, 0, 3, 4, 3, 0]);
        for join in [join.clone(), join.memory(300_000)] {
            let groups = index.groups(&join).unwrap();
            assert!(groups.iter().map(|&(_, group)| group.0 as usize).eq(expected.iter().copied()));
        }
    }
}

#[test]
fn progress_ascends_to_its_total_and_cancellation_stops_a_join() {
    let texts = generate_texts(&mut Rng::with_seed(3), 600);
    let (index, _directory) = create_index(&IndexBuilder::new(), &texts);
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&reports);
    let join = Join::nearest(2).memory(100_000);
    find_pairs(
        &index,
        &join.clone().on_progress(move |done, total| sink.lock().unwrap().push((done, total))),
    );
    let reports = reports.lock().unwrap();
    assert!(reports.is_sorted() && reports.last().is_some_and(|(done, total)| done == total));

    let token = CancellationToken::new();
    let result = index.pairs(&join.cancellation(token.clone()), |_| {
        token.cancel();
        Ok(())
    });
    assert!(matches!(result, Err(Error::Cancelled)));
}
