//! Fails the Nth step that changes the disk, for every N, as SQLite's tests do.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use tempfile::{TempDir, tempdir};
use tfidf_index::{Error, Index, IndexBuilder, IoOperation, Result};

use crate::{
    assert_no_orphan_files, copy_directory, fields, list_files,
    model::{
        Edit, Model, commit, create_builder, generate_additions, generate_deletions, stage_edits,
    },
    results,
};

/// Each step that was attempted, and whether it succeeded.
type Log = Arc<Mutex<Vec<(IoOperation, bool)>>>;

fn create_faulty_builder(
    fails: impl Fn(usize) -> bool + Send + Sync + 'static,
) -> (IndexBuilder, Log) {
    let log = Log::default();
    let steps = Arc::clone(&log);
    let io_hook = move |step| {
        let mut steps = steps.lock().unwrap();
        let passes = !fails(steps.len());
        steps.push((step, passes));
        if passes { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    };
    (create_builder().io_hook(io_hook), log)
}

/// An index of two segments, one with deletions.
fn create_existing_index() -> TempDir {
    let (rng, directory) = (&mut Rng::with_seed(1), tempdir().unwrap());
    Model::build(
        &create_builder(),
        &directory,
        &[generate_additions(rng, 0..60), generate_additions(rng, 50..80)],
    );
    directory
}

/// Runs `change` on copies of `start`: without faults, then with each step failing, once and persistently.
/// Returns the steps of the run without faults.
fn fail_each_step(
    start: &TempDir,
    change: impl Fn(IndexBuilder, &Path) -> Result<()>,
) -> Vec<IoOperation> {
    let (finished, (fault_free, log)) = (copy_directory(start), create_faulty_builder(|_| false));
    change(fault_free, finished.path()).unwrap();
    let steps: Vec<_> = log.lock().unwrap().iter().map(|&(step, _)| step).collect();
    assert_ordered_for_a_power_cut(&steps, start.path(), finished.path());
    let state = |directory: &TempDir| {
        let info = Index::open(directory).and_then(|index| index.info());
        (info.ok(), results::query_directory(directory))
    };
    let (old, new) = (state(start), state(&finished));

    for (n, is_persistent) in (0..steps.len()).flat_map(|n| [(n, false), (n, true)]) {
        let (faulty, log) =
            create_faulty_builder(move |step| step == n || is_persistent && step > n);
        let directory = copy_directory(start);
        let (outcome, log) = (change(faulty, directory.path()), log.lock().unwrap());
        let (failed, _) = *log.iter().find(|(_, passed)| !passed).unwrap();
        match outcome {
            Ok(()) => assert_eq!(failed, IoOperation::Remove, "step {n} failed without an error"),
            Err(Error::Io { path, cause }) => {
                assert_eq!(cause.kind(), io::ErrorKind::StorageFull);
                let real = directory.path().canonicalize().unwrap();
                assert!(path.starts_with(&real) || real.starts_with(&path), "{path:?}");
            }
            Err(other) => panic!("step {n}: {other}"),
        }
        let renamed = log.contains(&(IoOperation::Rename, true));
        assert!(state(&directory) == *if renamed { &new } else { &old }, "step {n}, {failed:?}");
        if !renamed {
            if !is_persistent {
                assert_eq!(
                    list_files(&directory).len(),
                    list_files(start).len(),
                    "step {n} left files"
                );
            }
            change(create_builder(), directory.path()).unwrap();
            assert!(state(&directory).1 == new.1, "after step {n}");
        } else {
            create_builder().open(&directory).unwrap().commit().unwrap();
        }
        assert_no_orphan_files(&directory);
    }
    steps
}

/// Each new file and then the directory are synced before the rename, and the directory again before any
/// old file is removed.
fn assert_ordered_for_a_power_cut(steps: &[IoOperation], start: &Path, finished: &Path) {
    use IoOperation::{Remove, Rename, Sync};
    let [before, after] = steps.split(|&step| step == Rename).collect::<Vec<_>>()[..] else {
        panic!("a commit is one rename: {steps:?}");
    };
    let is_new = |file: &&std::path::PathBuf| !start.join(file.file_name().unwrap()).exists();
    let new_files = list_files(finished).iter().filter(is_new).count();
    assert!(before.iter().filter(|&&step| step == Sync).count() >= new_files + 2, "{steps:?}");
    assert!(before.ends_with(&[Sync, Sync]) && !before.contains(&Remove), "{steps:?}");
    assert!(after[0] == Sync && after[1..].iter().all(|&step| step == Remove), "{steps:?}");
}

fn fail_each_step_of_edits(edits: &[Edit]) {
    fail_each_step(&create_existing_index(), |builder, directory| {
        commit(builder.open(directory), edits).map(drop)
    });
}

#[test]
fn a_build_with_and_without_spills() {
    let edits = generate_additions(&mut Rng::with_seed(2), 0..500);
    let [plain, spilling] = [1 << 30, 32 << 10].map(|memory| {
        let steps = fail_each_step(&tempdir().unwrap(), |builder, directory| {
            commit(builder.memory(memory).create(directory), &edits).map(drop)
        });
        steps.into_iter().filter(|&step| step == IoOperation::Create).count()
    });
    assert!(spilling >= plain + 2, "{spilling} files against {plain}: nothing spilled");
}

#[test]
fn a_build_over_an_index() {
    let edits = generate_additions(&mut Rng::with_seed(3), 70..100);
    fail_each_step(&create_existing_index(), |builder, directory| {
        commit(builder.overwrite(true).create(directory), &edits).map(drop)
    });
}

#[test]
fn an_add_that_replaces() {
    fail_each_step_of_edits(&generate_additions(&mut Rng::with_seed(4), (0..100).step_by(7)));
}

#[test]
fn an_add_that_triggers_a_merge() {
    fail_each_step_of_edits(&generate_additions(&mut Rng::with_seed(5), 100..500));
}

#[test]
fn a_delete() {
    fail_each_step_of_edits(&generate_deletions([3, 4, 70]));
}

#[test]
fn a_delete_that_erases() {
    fail_each_step_of_edits(&[generate_deletions([3, 70]), vec![Edit::Erase]].concat());
}

#[test]
fn a_small_commit() {
    let start = tempdir().unwrap();
    fields::build_initial(start.path());
    let steps = fail_each_step(&start, |builder, directory| {
        fields::commit_changes(&builder, directory)?;
        assert!(!tfidf_read::read_manifest(directory)?.drifts.is_empty());
        Ok(())
    });
    // The segment, its three weights files, the deletions, the manifest, and the directory twice.
    assert_eq!(steps.iter().filter(|&&step| step == IoOperation::Sync).count(), 8);
}

#[test]
fn a_merge() {
    fail_each_step_of_edits(&[Edit::Merge]);
}

#[test]
fn an_adoption() {
    let start = create_existing_index();
    let own = Index::open(&start).unwrap().statistics().unwrap();
    let doubled = tfidf_index::Statistics::sum(&[own.clone(), own]).unwrap();
    fail_each_step(&start, |builder, directory| {
        let mut writer = builder.open(directory)?;
        writer.adopt(&doubled)?;
        writer.commit().map(drop)
    });
}

#[test]
fn a_writer_that_has_lost_documents_cannot_commit() {
    let (directory, (faulty, _)) =
        (create_existing_index(), create_faulty_builder(|step| step == 3));
    let before = results::query_directory(&directory);
    let mut writer = faulty.memory(64 << 10).open(&directory).unwrap();
    let staged = stage_edits(&mut writer, &generate_additions(&mut Rng::with_seed(6), 0..5000));
    assert!(matches!(staged, Err(Error::Io { .. })));
    assert!(matches!(writer.commit(), Err(Error::WriterFailed)));
    assert_eq!(results::query_directory(&directory), before);
}
