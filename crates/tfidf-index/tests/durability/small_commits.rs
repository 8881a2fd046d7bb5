//! After small commits, which keep stale weights, hits and scores equal a fresh build's to the bit.
//!
//! Each history runs `Index::verify`, which checks the recorded bound for every live document.

use std::{ops::Range, path::Path};

use fastrand::Rng;
use tempfile::{TempDir, tempdir};
use tfidf_format::manifest::Manifest;
use tfidf_index::{Document, Index, IndexBuilder, Query, Weighting};

use crate::{
    assert_no_orphan_files, list_files,
    model::{Doc, Edit, Model, commit, create_builder, generate_deletions},
    reference::Formula,
    results,
};

const WEIGHTINGS: [&str; 9] = [
    "tfidf",
    "bm25",
    "pivoted",
    "classic",
    "sklearn",
    "relative",
    "tfidf:tf=binary,idf=unsmoothed,norm=l1",
    "tfidf:idf=none",
    "bm25:k1=2,b=1",
];

fn generate_text(rng: &mut Rng, max_length: usize) -> String {
    let length = rng.usize(..=max_length);
    let words = (0..length).map(|_| format!("w{}", 3000f64.powf(rng.f64()) as u32));
    words.collect::<Vec<_>>().join(" ")
}

fn create_addition(id: usize, text: String) -> Edit {
    let shelves = if id.is_multiple_of(2) { vec!["red"] } else { Vec::new() };
    Edit::Add(Doc { id: format!("d{id}"), text, shelves, note: None })
}

fn generate_short_additions(rng: &mut Rng, ids: Range<usize>) -> Vec<Edit> {
    ids.map(|id| create_addition(id, generate_text(rng, 8))).collect()
}

fn read_manifest(directory: impl AsRef<Path>) -> Manifest {
    tfidf_read::read_manifest(directory.as_ref()).unwrap()
}

/// An index with its model, and counts of what its commits did.
struct History {
    directory: TempDir,
    weightings: Vec<Weighting>,
    model: Model,
    /// A reader that is only ever reopened.
    reader: Index,
    stale_count: usize,
    exact_count: usize,
    max_outlier_count: usize,
}

impl History {
    fn new(builder: IndexBuilder, weightings: &[&str], edits: Vec<Edit>) -> Self {
        let weightings: Vec<Weighting> = weightings.iter().map(|w| w.parse().unwrap()).collect();
        let builder = weightings.iter().copied().fold(builder, IndexBuilder::weighting);
        let directory = tempdir().unwrap();
        let model = Model::build(&builder, &directory, &[edits]);
        let reader = Index::open(&directory).unwrap();
        Self {
            directory,
            weightings,
            model,
            reader,
            stale_count: 0,
            exact_count: 0,
            max_outlier_count: 0,
        }
    }

    fn commit(&mut self, edits: &[Edit]) {
        let mut writer = create_builder().open(&self.directory).unwrap();
        if self.reader.generation().is_multiple_of(2) {
            self.reader.share_segments(&mut writer);
        }
        commit(Ok(writer), edits).unwrap();
        self.model = self.model.apply(edits);
        self.reader = self.reader.reopen().unwrap();
        let drifts = read_manifest(&self.directory).drifts;
        *if drifts.is_empty() { &mut self.exact_count } else { &mut self.stale_count } += 1;
        let outlier_count = drifts.values().map(|drift| drift.outliers.len()).sum();
        self.max_outlier_count = self.max_outlier_count.max(outlier_count);
    }

    /// Compares new and long-lived readers with a fresh build, on `text` and on random queries.
    #[track_caller]
    fn assert_equals_fresh_build(&self, rng: &mut Rng, text: &str) {
        assert_no_orphan_files(&self.directory);
        let fresh_directory = tempdir().unwrap();
        let builder = create_builder().store_text(self.reader.stores_text());
        commit(builder.create(&fresh_directory), &self.model.list_additions()).unwrap();
        let fresh = Index::open(&fresh_directory).unwrap();
        let id = rng.choice(&self.model.0).map(|doc| &doc.id);
        for &weighting in &self.weightings {
            for text in [text.to_owned(), generate_text(rng, 1), generate_text(rng, 6)] {
                let query =
                    Query::text(text).weighting(weighting).top([1, 3, 10, 60][rng.usize(..4)]);
                let query = match rng.u8(..6) {
                    0 => query.filter("shelf", "red"),
                    1 => query.all_terms(true),
                    _ => query,
                };
                let run_queries = |index: &Index| {
                    let doc = id.map(|id| index.doc(id).unwrap());
                    let get_details = |doc| {
                        let like = Query::like(doc).weighting(weighting).top(2);
                        let similar = results::format_hits(index, &like).unwrap();
                        let scores = index.scores(&query, &[doc]).unwrap();
                        let vector = index.vector(doc, weighting).unwrap();
                        (similar, scores, vector, index.explain(&query, doc).unwrap())
                    };
                    (results::format_hits(index, &query).unwrap(), doc.map(get_details))
                };
                let expected = run_queries(&fresh);
                assert_eq!(
                    run_queries(&Index::open(&self.directory).unwrap()),
                    expected,
                    "{query:?}"
                );
                assert_eq!(run_queries(&self.reader), expected, "{query:?}");
            }
        }
    }
}

#[test]
fn a_rare_word_grows_common() {
    grow_rare_word(&["tfidf", "sklearn"], 12);
    grow_rare_word(&["classic"], 8);
}

fn grow_rare_word(weightings: &[&str], min_stale_count: usize) {
    let rng = &mut Rng::with_seed(1);
    let mut edits = generate_short_additions(rng, 0..2000);
    // As the idf of "rare" falls, the other term of these documents overtakes many competitors.
    edits.extend(
        (2000..2004).map(|id| create_addition(id, format!("rare rare rare w{}", id - 1999))),
    );
    edits.extend((2004..2030).map(|id| create_addition(id, format!("only{id} w{}", id % 4 + 1))));
    let mut history = History::new(create_builder(), weightings, edits);
    for first in (3000..3160).step_by(10) {
        let texts = (first..first + 10).map(|id| create_addition(id, format!("rare new{id}")));
        history.commit(&texts.collect::<Vec<_>>());
        history.assert_equals_fresh_build(rng, &format!("w{}", first / 10 % 4 + 1));
    }
    assert!(
        history.stale_count >= min_stale_count
            && history.exact_count >= 1
            && history.max_outlier_count >= 4
    );
}

#[test]
fn an_idf_falls_to_zero_and_rises_again() {
    for name in ["classic", "tfidf:idf=offset", "tfidf:idf=ln,norm=l1"] {
        let rng = &mut Rng::with_seed(12);
        // Documents 0 to 79 do not have "usual", and every tenth of the others has nothing else.
        let create_document = |rng: &mut Rng, id: usize, has_word: bool| {
            let text = generate_text(rng, if id.is_multiple_of(10) { 0 } else { 4 });
            create_addition(id, if has_word { format!("usual {text}") } else { text })
        };
        let edits = (0..400).map(|id| create_document(rng, id, id >= 80)).collect();
        let mut history = History::new(create_builder(), &[name], edits);
        for step in 0..90 {
            history.commit(&match step {
                ..80 if step % 2 == 0 => generate_deletions([step]),
                _ => vec![create_document(rng, step, step < 80)],
            });
            assert_no_orphan_files(&history.directory);
            if step % 6 == 0 || (78..82).contains(&step) {
                history.assert_equals_fresh_build(rng, "usual w1");
            }
        }
        let History { stale_count, exact_count, .. } = history;
        assert!(stale_count >= 30 && exact_count >= 10, "{stale_count}, {exact_count}");
    }
}

#[test]
fn a_corpus_doubles_and_halves() {
    let rng = &mut Rng::with_seed(2);
    let mut history =
        History::new(create_builder(), &WEIGHTINGS[..3], generate_short_additions(rng, 0..320));
    for step in 0..160 {
        let first = step % 80 * 4;
        history.commit(&match step {
            ..80 => generate_short_additions(rng, 320 + first..324 + first),
            _ => generate_deletions(first..first + 4),
        });
        if step % 3 == 0 {
            history.assert_equals_fresh_build(rng, "w1 w2");
        }
    }
    assert!(
        history.stale_count > 2 * history.exact_count && history.exact_count >= 10,
        "{}, {}",
        history.stale_count,
        history.exact_count
    );
}

#[test]
fn random_small_commits_under_every_kind_of_weighting() {
    for (seed, document_count) in (3..).zip([1, 17, 40, 900]) {
        let rng = &mut Rng::with_seed(seed);
        let edits = generate_short_additions(rng, 0..document_count);
        let mut history = History::new(create_builder(), &WEIGHTINGS, edits);
        for step in 0..30 {
            let id = rng.usize(..document_count + 3);
            let text = generate_text(rng, if step % 5 == 0 { 40 } else { 6 });
            history.commit(&match rng.u8(..8) {
                0 => vec![create_addition(id, text.clone()), Edit::Delete(format!("d{id}"))],
                1 | 2 => generate_deletions([id]),
                _ => vec![create_addition(id, text.clone())],
            });
            if step % 3 == 0 {
                history.assert_equals_fresh_build(rng, &text);
            }
        }
        assert!(document_count < 900 || history.stale_count >= 25, "{}", history.stale_count);
    }
}

#[test]
fn any_stored_formula_stays_exact() {
    let rng = &mut Rng::with_seed(8);
    for _ in 0..24 {
        let (name, builder) =
            (Formula::random(rng).name(), create_builder().store_text(rng.u8(..4) > 0));
        let mut history = History::new(builder, &[&name], generate_short_additions(rng, 0..200));
        history
            .commit(&[generate_short_additions(rng, 197..202), generate_deletions([5])].concat());
        history.assert_equals_fresh_build(rng, "w1 w3");
    }
}

#[test]
fn a_long_lived_reader_stays_exact_when_it_switches_to_derived_weights() {
    let rng = &mut Rng::with_seed(9);
    let mut history =
        History::new(create_builder(), &WEIGHTINGS[..3], generate_short_additions(rng, 0..3000));
    history.commit(&generate_short_additions(rng, 2990..3020));
    assert_eq!(history.stale_count, 1);
    // Returning every hit exceeds the rescoring budget in the middle of a search.
    (0..10).for_each(|_| history.model.assert_matches(&history.reader, rng));
    history.assert_equals_fresh_build(rng, "w1");
    history.reader.prepare(Weighting::BM25).unwrap();
    history.assert_equals_fresh_build(rng, "w1");
}

#[test]
fn a_small_commit_rewrites_no_existing_segment_or_weights_and_a_merge_ends_the_drift() {
    let rng = &mut Rng::with_seed(10);
    let mut history =
        History::new(create_builder(), &WEIGHTINGS[..3], generate_short_additions(rng, 0..4000));
    let original_files = list_files(&history.directory);
    for id in 0..50 {
        history.commit(&generate_short_additions(rng, id * 70..id * 70 + 1));
        assert!(read_manifest(&history.directory).segments.len() <= 4);
    }
    assert!(original_files.iter().all(|file| file.exists()));
    history.commit(&[Edit::Merge]);
    assert_eq!((history.stale_count, history.exact_count), (50, 1));
}

#[test]
fn documents_whose_terms_were_supplied_stay_exact() {
    let (edited, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    let create_document = |id: usize| {
        let document = Document::new(format!("d{id}"), format!("w{} w{}", id % 7, id % 31));
        if id % 10 == 9 { document.terms(["w1".to_owned(), format!("w{id}")]) } else { document }
    };
    for (directory, commits) in [(&edited, &[0..100, 100..101][..]), (&fresh, &[0..101, 0..0][..])]
    {
        for ids in commits {
            let builder = IndexBuilder::new();
            let mut writer =
                builder.open(directory).or_else(|_| builder.create(directory)).unwrap();
            ids.clone().for_each(|id| writer.add(create_document(id)).unwrap());
            writer.commit().unwrap();
        }
    }
    assert!(!read_manifest(&edited).drifts.is_empty());
    let query = Query::text("w1 w9 w2").top(30);
    let [actual, expected] = [edited, fresh]
        .map(|directory| results::format_hits(&Index::open(&directory).unwrap(), &query).unwrap());
    assert_eq!(actual, expected);
}

#[test]
fn a_shard_with_adopted_statistics_keeps_its_weights_through_deletions() {
    let rng = &mut Rng::with_seed(11);
    let mut history =
        History::new(create_builder(), &WEIGHTINGS[..3], generate_short_additions(rng, 0..300));
    let mut writer = create_builder().open(&history.directory).unwrap();
    writer.adopt(&history.reader.statistics().unwrap()).unwrap();
    writer.commit().unwrap();
    history.commit(&[generate_short_additions(rng, 298..303), generate_deletions(0..6)].concat());
    assert_no_orphan_files(&history.directory);
    let stale_results = results::query_directory(&history.directory);
    history.commit(&[Edit::Merge]);
    assert_eq!((history.stale_count, history.exact_count), (1, 1));
    assert_eq!(stale_results, results::query_directory(&history.directory));
}
