//! A damaged index gives the expected result or an error that names the file, and `verify` finds it.

use std::{
    fs::{self, File},
    io::{Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use fastrand::Rng;
use tempfile::{TempDir, tempdir};
use tfidf_index::{Error, Index, Result, Statistics};

use crate::{
    copy_directory, fields, list_files,
    model::{Edit, Model, commit, create_builder, generate_additions, generate_deletions},
    results,
};

/// An index with a file of every kind and stale weights, and its results while it is intact.
struct TestIndex {
    directory: TempDir,
    results: Vec<String>,
    run_queries: fn(&Index) -> Vec<Result<String>>,
}

fn run_minimal_queries(index: &Index) -> Vec<Result<String>> {
    results::run_lookups(index, "d5")
}

fn run_all_queries(index: &Index) -> Vec<Result<String>> {
    run_minimal_queries(index).into_iter().chain(results::run_scans(index)).collect()
}

impl TestIndex {
    fn new(documents: usize, run_queries: fn(&Index) -> Vec<Result<String>>) -> Self {
        let (rng, directory) = (&mut Rng::with_seed(4), tempdir().unwrap());
        Model::build(&create_builder(), &directory, &[generate_additions(rng, 0..documents)]);
        let statistics = Index::open(&directory).unwrap().statistics().unwrap();
        let mut writer = create_builder().open(&directory).unwrap();
        writer.adopt(&Statistics::sum(&[statistics.clone(), statistics]).unwrap()).unwrap();
        writer.commit().unwrap();
        commit(
            create_builder().open(&directory),
            &[generate_additions(rng, [2]), generate_deletions([1])].concat(),
        )
        .unwrap();
        assert!(!tfidf_read::read_manifest(directory.path()).unwrap().drifts.is_empty());
        Self::copy_from(directory.path(), run_queries)
    }

    fn copy_from(directory: &Path, run_queries: fn(&Index) -> Vec<Result<String>>) -> Self {
        let directory = copy_directory(directory);
        let results = run_queries(&Index::open(&directory).unwrap())
            .into_iter()
            .map(Result::unwrap)
            .collect();
        Self { directory, results, run_queries }
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
        list_files(&self.directory).into_iter().map(|file| (file.clone(), fs::read(file).unwrap()))
    }

    /// Queries the index in `directory`, which has at most `file` damaged. Returns how many
    /// queries succeeded, all with the expected result.
    #[track_caller]
    fn count_correct_results(&self, directory: &Path, file: &Path) -> usize {
        let results = Index::open(directory)
            .map_or_else(|e| vec![Err(e)], |index| (self.run_queries)(&index));
        let is_correct = |(result, expected): &(Result<String>, &String)| match result {
            Ok(result) => result == *expected || panic!("{file:?} gave {result} for {expected}"),
            Err(error) => !mentions_file(error, file) && panic!("{file:?} gave the error: {error}"),
        };
        results.into_iter().zip(&self.results).filter(is_correct).count()
    }

    #[track_caller]
    fn check_damage(&self, file: &Path) -> usize {
        let found = Index::verify(&self.directory).unwrap_err();
        assert!(mentions_file(&found, file), "for {file:?}, verify says: {found}");
        self.count_correct_results(self.directory.path(), file)
    }
}

fn mentions_file(error: &Error, file: &Path) -> bool {
    error.to_string().contains(file.file_name().unwrap().to_str().unwrap())
}

/// Runs `action` while one bit of a file is flipped.
fn run_with_flipped_bit<T>(
    file: &Path,
    bytes: &[u8],
    offset: usize,
    action: impl FnOnce() -> T,
) -> T {
    let set = |byte: u8| {
        let mut file = File::options().write(true).open(file).unwrap();
        file.seek(SeekFrom::Start(offset as u64)).and_then(|_| file.write_all(&[byte])).unwrap();
    };
    set(bytes[offset] ^ 1 << (offset % 8));
    let outcome = action();
    set(bytes[offset]);
    outcome
}

#[test]
fn a_flipped_bit_in_any_byte() {
    let test_index = TestIndex::new(12, run_all_queries);
    let kinds = test_index.files().map(|(file, _)| file.extension().unwrap().to_owned());
    assert_eq!(kinds.collect::<std::collections::HashSet<_>>().len(), 5);
    for (file, bytes) in test_index.files() {
        for offset in 0..bytes.len() {
            run_with_flipped_bit(&file, &bytes, offset, || test_index.check_damage(&file));
        }
    }
    Index::verify(&test_index.directory).unwrap();
}

#[test]
fn a_flipped_bit_in_an_index_with_positions_fields_and_drift() {
    let directory = tempdir().unwrap();
    fields::build_initial(directory.path());
    fields::commit_changes(&create_builder(), directory.path()).unwrap();
    let test_index = TestIndex::copy_from(directory.path(), fields::run_requests);
    for (file, bytes) in test_index.files() {
        // Sections start at multiples of 64 bytes, so this reaches every one.
        for offset in (0..bytes.len()).step_by(64) {
            run_with_flipped_bit(&file, &bytes, offset, || test_index.check_damage(&file));
        }
    }
}

/// The files of a small index have one checksum each. Here most of them are never read.
#[test]
fn a_flipped_bit_in_any_chunk_of_a_larger_index() {
    let (test_index, mut outcomes) = (TestIndex::new(20_000, run_minimal_queries), Vec::new());
    for (file, bytes) in test_index.files() {
        for offset in (0..bytes.len()).step_by(4099) {
            outcomes.push(run_with_flipped_bit(&file, &bytes, offset, || {
                test_index.check_damage(&file)
            }));
        }
    }
    let all = test_index.results.len();
    assert!(outcomes.contains(&all) && outcomes.iter().any(|expected| (1..all).contains(expected)));
}

#[test]
fn a_file_truncated_extended_zeroed_swapped_or_removed() {
    let test_index = TestIndex::new(12, run_all_queries);
    let files: Vec<_> = test_index.files().collect();
    for (file, bytes) in &files {
        let handle = File::options().write(true).open(file).unwrap();
        for length in (0..bytes.len()).rev() {
            handle.set_len(length as u64).unwrap();
            test_index.check_damage(file);
        }
        let others = files.iter().map(|(_, other)| other.clone()).filter(|other| other != bytes);
        for wrong in others.chain([[bytes, &[0][..]].concat(), vec![0; bytes.len()]]) {
            fs::write(file, wrong).unwrap();
            test_index.check_damage(file);
        }
        drop(handle);
        fs::remove_file(file).unwrap();
        test_index.check_damage(file);
        fs::write(file, bytes).unwrap();
    }
}

/// A merge writes fresh checksums, so it must not copy a byte that fails its old one.
#[test]
fn a_writer_never_gives_damaged_bytes_a_valid_checksum() {
    let mut test_index = TestIndex::new(3000, run_minimal_queries);
    let edits = [
        generate_additions(&mut Rng::with_seed(1), [2, 9000]),
        generate_deletions([7]),
        vec![Edit::Merge],
    ];
    let edit = |directory: &TempDir| commit(create_builder().open(directory), &edits.concat());
    let intact = copy_directory(&test_index.directory);
    edit(&intact).unwrap();
    let results = run_minimal_queries(&Index::open(&intact).unwrap());
    test_index.results = results.into_iter().map(Result::unwrap).collect();

    let mut error_count = 0;
    for (file, bytes) in test_index.files() {
        for offset in (0..bytes.len()).step_by(8191).chain([bytes.len() - 1]) {
            let copy = run_with_flipped_bit(&file, &bytes, offset, || {
                copy_directory(&test_index.directory)
            });
            let before = list_files(&copy);
            if let Err(error) = edit(&copy) {
                assert!(mentions_file(&error, &file), "for {file:?}, the writer says: {error}");
                assert_eq!(list_files(&copy), before);
                error_count += 1;
            } else {
                Index::verify(&copy).unwrap();
                assert_eq!(
                    test_index.count_correct_results(copy.path(), &file),
                    test_index.results.len()
                );
            }
        }
    }
    assert!(error_count > 0);
}

#[test]
fn a_damaged_index_can_be_overwritten() {
    let (test_index, rng) = (TestIndex::new(12, run_minimal_queries), &mut Rng::with_seed(1));
    for (file, bytes) in test_index.files() {
        let copy = run_with_flipped_bit(&file, &bytes, bytes.len() - 1, || {
            copy_directory(&test_index.directory)
        });
        let model = Model::build(
            &create_builder().overwrite(true),
            &copy,
            &[generate_additions(rng, 0..5)],
        );
        model.assert_matches(&Index::open(&copy).unwrap(), rng);
        crate::assert_no_orphan_files(&copy);
    }
}
