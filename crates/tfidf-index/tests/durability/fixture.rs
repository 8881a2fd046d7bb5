//! Indexes that are checked in, so that no change to the format goes unnoticed.
//!
//! A new version of the format gets a new fixture:
//! `cargo test -p tfidf-index --test durability write_fixture -- --ignored`.

use std::{fs, path::Path};

use fastrand::Rng;
use tfidf_format::manifest::VERSION;
use tfidf_index::{Index, Query, Weighting};
use tfidf_read::Snapshot;

use crate::{
    LOCK_FILE, assert_no_orphan_files, copy_directory, fields, get_fixture_path,
    model::{Doc, Edit, Model, SHELVES, commit, create_builder, generate_deletions},
};

const COLUMNS: &str = "format-1/columns";

/// A document that depends only on arithmetic, and so on no dependency's version.
fn create_addition(id: usize, revision: usize) -> Edit {
    let n = id + 1 + revision * 1000;
    let divisors = (1..=60).filter(|divisor| n.is_multiple_of(*divisor));
    let mut words: Vec<_> = divisors.map(|divisor| format!("w{divisor}")).collect();
    words.extend(vec!["w1".to_owned(); if n.is_multiple_of(50) { n / 10 } else { n % 2 }]);
    words.extend(vec!["w2".to_owned(); n % 7]);
    let shelves = SHELVES.into_iter().take(n % 4).collect();
    let note = n.is_multiple_of(3).then(|| format!("né{n}"));
    Edit::Add(Doc { id: format!("d{id}"), text: words.join(" "), shelves, note })
}

fn generate_history() -> [Vec<Edit>; 3] {
    let first = (0..600).map(|id| create_addition(id, 0)).collect();
    [
        first,
        (590..620).map(|id| create_addition(id, 1)).collect(),
        generate_deletions((0..620).step_by(13)),
    ]
}

#[test]
fn the_format_1_fixture_gives_the_results_of_a_fresh_build() {
    assert_no_orphan_files(get_fixture_path(COLUMNS));
    let (index, model) = (
        Index::open(get_fixture_path(COLUMNS)).unwrap(),
        Model::default().apply(&generate_history().concat()),
    );
    let info = index.info().unwrap();
    assert_eq!((info.documents, info.deleted, info.segments), (572, 58, 2));
    let snapshot = Snapshot::open(&get_fixture_path(COLUMNS)).unwrap();
    let frequent = snapshot.segment_set().segments[0].lexicon().find(b"w1").unwrap().unwrap();
    assert!(frequent.cursor().column().is_some());

    let rng = &mut Rng::with_seed(1);
    (0..20).for_each(|_| model.assert_matches(&index, rng));
    let fresh = tempfile::tempdir().unwrap();
    commit(create_builder().create(&fresh), &model.list_additions()).unwrap();
    let query = Query::text("w1 w2 w3 w12").weighting(Weighting::BM25);
    let ids = |index: &Index| -> Vec<_> {
        index.search(&query).unwrap().iter().map(|hit| hit.id().unwrap()).collect()
    };
    assert_eq!(ids(&index), ids(&Index::open(&fresh).unwrap()));
}

#[test]
fn the_format_1_fixture_can_be_changed() {
    let (copy, edits) =
        (copy_directory(get_fixture_path(COLUMNS)), [create_addition(1, 2), Edit::Merge]);
    commit(create_builder().open(&copy), &edits).unwrap();
    let model = Model::default().apply(&generate_history().concat()).apply(&edits);
    model.assert_matches(&Index::open(&copy).unwrap(), &mut Rng::with_seed(2));
    assert_no_orphan_files(&copy);
}

#[test]
#[ignore = "writes the fixture of a new format version"]
fn write_fixture() {
    let directory = get_fixture_path(&format!("format-{VERSION}"));
    fields::build_initial(&directory);
    fields::commit_changes(&create_builder(), &directory).unwrap();
    fs::remove_file(directory.join(LOCK_FILE)).unwrap();
}

#[test]
fn the_format_2_fixture_gives_the_results_of_a_fresh_build_before_and_after_a_merge() {
    let run_requests = |directory: &Path| -> Vec<_> {
        assert_no_orphan_files(directory);
        let responses = fields::run_requests(&Index::open(directory).unwrap());
        responses.into_iter().map(Result::unwrap).collect()
    };
    let (fixture, fresh) = (get_fixture_path("format-2"), tempfile::tempdir().unwrap());
    let manifest = tfidf_read::read_manifest(&fixture).unwrap();
    assert_eq!((manifest.version, manifest.segments.len(), manifest.drifts.len()), (2, 2, 1));
    fields::build_final(fresh.path());
    let expected = run_requests(fresh.path());
    assert_eq!(run_requests(&fixture), expected);

    let copy = copy_directory(&fixture);
    commit(create_builder().open(&copy), &[Edit::Merge]).unwrap();
    assert_eq!(run_requests(copy.path()), expected);
}
