//! Commits and durability: edits against a model, injected I/O faults, crashes and damaged files.

mod compatibility;
#[path = "../scores/corpus.rs"]
mod corpus;
mod crashes;
mod damage;
mod edits;
mod faults;
mod fields;
mod files;
mod fixture;
mod guards;
mod model;
#[path = "../scores/reference.rs"]
mod reference;
mod results;
mod small_commits;
#[cfg(unix)]
mod unix;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::TempDir;
use tfidf_index::Index;

const LOCK_FILE: &str = "tfidf.lock";
const CHILD_DIRECTORY_VARIABLE: &str = "TFIDF_TEST_DIRECTORY";

fn get_fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

/// The files of a directory but the lock, which is empty, in order.
fn list_files(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.filter(|path| !path.ends_with(LOCK_FILE)).collect();
    files.sort();
    files
}

/// Copies the files of a directory. The copies are writable.
fn copy_directory(directory: impl AsRef<Path>) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in list_files(directory) {
        fs::write(copy.path().join(file.file_name().unwrap()), fs::read(&file).unwrap()).unwrap();
    }
    copy
}

/// The directory contains a valid index, and no file that its commit does not name.
#[track_caller]
fn assert_no_orphan_files(directory: impl AsRef<Path>) {
    Index::verify(&directory).unwrap();
    let manifest = tfidf_read::read_manifest(directory.as_ref()).unwrap();
    let files = list_files(directory);
    assert_eq!(files.len(), manifest.files().count() + 1, "{files:?}");
}

/// Runs the tests whose names contain `test` in a process of their own, where [`get_child_directory`] gives `directory`.
fn create_child_command(test: &str, directory: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([test, "--nocapture"])
        .env(CHILD_DIRECTORY_VARIABLE, directory)
        .stdout(Stdio::null());
    command
}

fn get_child_directory() -> Option<PathBuf> {
    env::var_os(CHILD_DIRECTORY_VARIABLE).map(PathBuf::from)
}
