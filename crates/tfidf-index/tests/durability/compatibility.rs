//! Indexes that the format 1 release wrote give that release's results, and accept changes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tfidf_index::{Document, Index, IndexBuilder, Query, Statistics};

use crate::{assert_no_orphan_files, copy_directory};

const INDEXES: [&str; 3] = ["default", "stemmed", "adopted"];

fn get_fixture_path(name: &str) -> PathBuf {
    crate::get_fixture_path("format-1").join(name)
}

/// Compares the index's hits, to the bit, with the lines `weighting<TAB>query<TAB>id=score …`.
#[track_caller]
fn assert_results(directory: &Path, results_file: &str) {
    assert_no_orphan_files(directory);
    let index = Index::open(directory).unwrap();
    for line in fs::read_to_string(get_fixture_path(results_file)).unwrap().lines() {
        let [weighting, text, hits] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let expected = hits.split_whitespace().map(|hit| hit.split_once('=').unwrap());
        let expected: Vec<(String, f32)> =
            expected.map(|(id, score)| (id.to_owned(), score.parse().unwrap())).collect();
        let query = Query::text(text).weighting(weighting.parse().unwrap()).top(5);
        let hits = index.search(&query).unwrap();
        let actual: Vec<_> = hits.iter().map(|hit| (hit.id().unwrap(), hit.score())).collect();
        assert_eq!(actual, expected, "{results_file}: {text:?} under {weighting}");
    }
}

#[test]
fn format_1_indexes_give_identical_results() {
    for name in INDEXES {
        assert_results(&get_fixture_path(name), &format!("{name}.tsv"));
        assert_eq!(Index::open(get_fixture_path(name)).unwrap().info().unwrap().format_version, 1);
    }
}

#[test]
fn format_1_indexes_accept_add_delete_and_merge() {
    for (name, erase) in INDEXES.into_iter().flat_map(|name| [(name, false), (name, true)]) {
        let directory = copy_directory(get_fixture_path(name));
        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        writer.add(Document::new("d5", "running wi-fi C++ whale 東京 ёлка")).unwrap();
        writer.commit().unwrap();
        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        writer.erase(erase);
        writer.delete("d8");
        writer.commit().unwrap();
        assert_results(directory.path(), &format!("{name}-edited.tsv"));

        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        writer.merge();
        assert_eq!(writer.commit().unwrap().segments, 1);
        assert_results(directory.path(), &format!("{name}-edited.tsv"));
    }
}

#[test]
fn a_format_1_statistics_file_can_be_summed_and_adopted() {
    let statistics = Statistics::open(get_fixture_path("summed.stats")).unwrap();
    assert_eq!(statistics.documents(), 80);
    let resummed = Statistics::sum(std::slice::from_ref(&statistics)).unwrap();
    for statistics in [statistics, resummed] {
        let directory = copy_directory(get_fixture_path("adopted"));
        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        writer.adopt(&statistics).unwrap();
        writer.commit().unwrap();
        assert_results(directory.path(), "adopted.tsv");
    }
}
