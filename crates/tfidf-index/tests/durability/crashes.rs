//! Kills a writing process at random moments, while readers open the index all the time.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use tfidf_index::Index;

use crate::{
    assert_no_orphan_files, create_child_command, get_child_directory, list_files,
    model::{Edit, Model, commit, create_builder, generate_additions, generate_edits},
};

const KILL_COUNT: usize = 30;
const ID_COUNT: usize = 300;
/// One commit in this many rebuilds the index.
const REBUILD_INTERVAL: u64 = 10;

fn is_rebuild(generation: u64) -> bool {
    generation % REBUILD_INTERVAL == 1
}

/// The edits of the commit that makes this generation. Both processes know them.
fn generate_commit_edits(generation: u64) -> Vec<Edit> {
    let rng = &mut Rng::with_seed(generation);
    if is_rebuild(generation) {
        generate_additions(rng, 0..ID_COUNT / 2)
    } else {
        generate_edits(rng, ID_COUNT)
    }
}

fn get_generation(index: &Index) -> u64 {
    index.info().unwrap().generation
}

fn write_commit(directory: &Path, generation: u64) {
    let builder = create_builder().overwrite(true).memory(256 << 10);
    let writer =
        if is_rebuild(generation) { builder.create(directory) } else { builder.open(directory) };
    commit(writer, &generate_commit_edits(generation)).unwrap();
}

/// Checks that the latest commit is complete, and returns its generation.
fn check_latest_commit(directory: &Path, rng: &mut Rng) -> u64 {
    let index = Index::open(directory).unwrap();
    let generation = get_generation(&index);
    let history = generation - (generation - 1) % REBUILD_INTERVAL..=generation;
    Model::default()
        .apply(&history.flat_map(generate_commit_edits).collect::<Vec<_>>())
        .assert_matches(&index, rng);
    generation
}

/// Returns the last generation that the writer said it had committed.
fn kill_a_writer(directory: &Path, rng: &mut Rng) -> u64 {
    let mut writer = create_child_command("a_killed_writer_leaves", directory)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut committed = lines.filter_map(|line| line.split_once("committed ")?.1.parse().ok());
    // Timing one commit puts the kill within the next few, however fast the machine is.
    committed.next().unwrap();
    let start = Instant::now();
    let last = committed.next().unwrap();
    thread::sleep((start.elapsed() + Duration::from_millis(2)).mul_f64(2.0 * rng.f64()));
    assert_eq!(writer.try_wait().unwrap(), None, "the writer failed");
    writer.kill().unwrap();
    writer.wait().unwrap();
    committed.last().unwrap_or(last)
}

#[test]
fn a_killed_writer_leaves_a_complete_commit_and_readers_see_only_those() {
    if let Some(directory) = get_child_directory() {
        // Printing fails once the parent has gone, so the child never outlives it.
        for generation in get_generation(&Index::open(&directory).unwrap()) + 1.. {
            write_commit(&directory, generation);
            println!("committed {generation}");
        }
    }
    let (directory, done) = (tempfile::tempdir().unwrap(), &AtomicBool::new(false));
    let directory = directory.path();
    write_commit(directory, 1);
    thread::scope(|scope| {
        scope.spawn(move || {
            let (rng, mut latest) = (&mut Rng::with_seed(1), 0);
            while !done.load(Relaxed) {
                let generation = check_latest_commit(directory, rng);
                assert!(generation >= latest);
                latest = generation;
                // Opening is what races with a commit's removals, so most rounds do only that.
                (0..50).for_each(|_| drop(Index::open(directory).unwrap()));
            }
        });
        let killer = scope.spawn(move || {
            let (rng, mut interrupted_write_count) = (&mut Rng::with_seed(2), 0);
            for _ in 0..KILL_COUNT {
                let acknowledged = kill_a_writer(directory, rng);
                let generation = check_latest_commit(directory, rng);
                assert!((acknowledged..=acknowledged + 1).contains(&generation));
                Index::verify(directory).unwrap();
                let files = list_files(directory).len();
                drop(create_builder().open(directory).unwrap());
                interrupted_write_count += usize::from(list_files(directory).len() < files);
                assert_no_orphan_files(directory);
            }
            interrupted_write_count
        });
        let interrupted_write_count = killer.join();
        done.store(true, Relaxed);
        assert!(interrupted_write_count.unwrap() > 0, "no kill came in the middle of a write");
    });
}
