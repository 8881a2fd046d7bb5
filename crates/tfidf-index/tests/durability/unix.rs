//! Links, limits on open files, and forks. A test that limits or forks has a process of its own.

#![allow(unsafe_code)]

use std::{
    fs,
    io::{self, BufRead},
    os::unix::fs::{PermissionsExt, symlink},
    panic,
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use fastrand::Rng;
use tempfile::tempdir;
use tfidf_index::{Document, Error, Index, IndexBuilder, Query, Weighting, parallel};

use crate::{
    LOCK_FILE, assert_no_orphan_files, create_child_command, get_child_directory, list_files,
    model::{Model, commit, create_builder, generate_additions, stage_edits},
    results,
};

/// Runs `action` in a fork of this process, and waits for it to succeed.
fn run_in_fork(action: impl FnOnce()) {
    // SAFETY: the process runs only this test, and the C library keeps `malloc` usable in a fork.
    let fork = unsafe { libc::fork() };
    if fork == 0 {
        // SAFETY: it has no precondition. The signal ends a fork that hangs.
        unsafe { libc::alarm(60) };
        let failed = panic::catch_unwind(panic::AssertUnwindSafe(action)).is_err();
        // SAFETY: it has no precondition, and keeps the fork out of the test harness.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    assert_eq!(unsafe { libc::waitpid(fork, &mut status, 0) }, fork);
    assert_eq!(status, 0);
}

#[test]
fn a_reader_follows_a_repointed_link_and_a_writer_does_not() {
    let (rng, root) = (&mut Rng::with_seed(1), tempdir().unwrap());
    let [old, new, link] = ["old", "new", "link"].map(|name| root.path().join(name));
    let models = [&old, &new]
        .map(|to| Model::build(&create_builder(), to, &[generate_additions(rng, 0..40)]));
    symlink(&old, &link).unwrap();
    let (index, writer) = (Index::open(&link).unwrap(), create_builder().open(&link));
    fs::remove_file(&link).and_then(|()| symlink(&new, &link)).unwrap();
    models[1].assert_matches(&index.reopen().unwrap(), rng);

    let edits = generate_additions(rng, 30..50);
    commit(writer, &edits).unwrap();
    models[0].apply(&edits).assert_matches(&Index::open(&old).unwrap(), rng);
    models[1].assert_matches(&Index::open(&new).unwrap(), rng);
}

#[test]
fn two_thousand_small_commits_need_few_open_files() {
    let Some(directory) = get_child_directory() else {
        let directory = tempdir().unwrap();
        assert!(
            create_child_command("two_thousand_small_commits", directory.path())
                .status()
                .unwrap()
                .success()
        );
        let info = Index::open(&directory).unwrap().info().unwrap();
        return assert_eq!((info.generation, info.documents), (2001, 1500));
    };
    let limit = libc::rlimit { rlim_cur: 256, rlim_max: 256 };
    // SAFETY: `limit` outlives the call.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
    let rng = &mut Rng::with_seed(2);
    let edits = generate_additions(rng, (0..2000).map(|id| id % 1500));
    commit(create_builder().create(&directory), &[]).unwrap();
    for edit in edits.chunks(1) {
        assert!(commit(create_builder().open(&directory), edit).unwrap().segments <= 40);
    }
    Model::default().apply(&edits).assert_matches(&Index::open(&directory).unwrap(), rng);
    assert_no_orphan_files(&directory);
}

#[test]
fn a_fork_can_search_and_build_but_cannot_disturb_its_parents_writer() {
    let Some(root) = get_child_directory() else {
        let root = tempdir().unwrap();
        assert!(
            create_child_command("a_fork_can_search_and_build", root.path())
                .status()
                .unwrap()
                .success()
        );
        return ["parent", "child"]
            .into_iter()
            .for_each(|name| assert_no_orphan_files(root.path().join(name)));
    };
    let (rng, parent) = (&mut Rng::with_seed(3), root.join("parent"));
    let model = Model::build(&create_builder(), &parent, &[generate_additions(rng, 0..100)]);
    let (results, edits) = (results::query_directory(&parent), generate_additions(rng, 50..3000));
    let mut writer = create_builder().memory(64 << 10).open(&parent);
    stage_edits(writer.as_mut().unwrap(), &edits).unwrap();

    run_in_fork(|| {
        assert_eq!(results::query_directory(&parent), results);
        commit(create_builder().create(root.join("child")), &edits).unwrap();
        let inherited = std::mem::replace(&mut writer, Err(Error::WriterFailed));
        assert!(commit(inherited, &[]).is_err());
    });
    assert!(matches!(create_builder().open(&parent), Err(Error::Busy { .. })));
    commit(writer, &[]).unwrap();
    model.apply(&edits).assert_matches(&Index::open(&parent).unwrap(), rng);
}

#[test]
fn a_killed_writers_forks_do_not_keep_its_lock() {
    if let Some(directory) = get_child_directory() {
        let _writer = create_builder().open(directory).unwrap();
        // SAFETY: the process runs only this test, so no other thread holds a lock.
        if unsafe { libc::fork() } != 0 {
            println!("forked");
        }
        // Both processes exit when the test closes their standard input.
        let _ = io::stdin().read_line(&mut String::new());
        // SAFETY: it has no precondition.
        unsafe { libc::_exit(0) };
    }
    let directory = tempdir().unwrap();
    commit(create_builder().create(&directory), &[]).unwrap();
    let mut command = create_child_command("a_killed_writers_forks", directory.path());
    let mut writer = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (_stdin, stdout) = (writer.stdin.take(), io::BufReader::new(writer.stdout.take().unwrap()));
    assert!(stdout.lines().any(|line| line.unwrap().contains("forked")));
    assert!(matches!(create_builder().open(&directory), Err(Error::Busy { .. })));
    writer.kill().and_then(|()| writer.wait()).unwrap();
    assert_eq!(create_builder().open(&directory).is_ok(), cfg!(target_os = "linux"));
}

#[test]
fn a_fork_can_search_while_another_thread_of_its_parent_derives_weights() {
    let Some(directory) = get_child_directory() else {
        let directory = tempdir().unwrap();
        let edits = generate_additions(&mut Rng::with_seed(4), 0..2000);
        commit(create_builder().create(&directory), &edits).unwrap();
        return assert!(
            create_child_command("while_another_thread", directory.path())
                .status()
                .unwrap()
                .success()
        );
    };
    let (index, is_done) =
        (Index::open(directory).unwrap().with_threads(1), AtomicBool::new(false));
    let query = Query::text("w1 w2").weighting(Weighting::CLASSIC);
    thread::scope(|scope| {
        scope.spawn(|| {
            let slopes = (0..100).cycle().take_while(|_| !is_done.load(Relaxed));
            slopes.for_each(|n| {
                index.prepare(format!("pivoted:slope=0.{n}").parse().unwrap()).unwrap()
            });
        });
        (0..10).for_each(|_| run_in_fork(|| assert_eq!(index.search(&query).unwrap().len(), 10)));
        is_done.store(true, Relaxed);
    });
}

/// The number of threads that `action` starts, from the process's sequence of thread ids.
fn count_started_threads(action: impl FnOnce()) -> u64 {
    let allocate_id = || {
        let id = format!("{:?}", thread::spawn(|| ()).thread().id());
        id.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap()
    };
    let first_id = allocate_id();
    action();
    allocate_id() - first_id - 1
}

#[test]
fn a_derivation_obeys_the_thread_limit() {
    let Some(directory) = get_child_directory() else {
        let directory = tempdir().unwrap();
        let mut writer = IndexBuilder::new().create(&directory).unwrap();
        (0..20_000).for_each(|id| writer.add(Document::new(id.to_string(), "w1")).unwrap());
        writer.commit().unwrap();
        let mut child = create_child_command("obeys_the_thread_limit", directory.path());
        return assert!(child.status().unwrap().success());
    };
    for max_threads in [1, 2] {
        let index = Index::open(&directory).unwrap().with_threads(max_threads);
        let query = Query::text("w1").weighting(Weighting::SKLEARN);
        let thread_count = 1 + count_started_threads(|| drop(index.search(&query).unwrap()));
        assert_eq!(thread_count, max_threads.min(parallel::get_cpu_count()) as u64);
    }
}

#[test]
fn data_files_are_read_only_and_a_user_who_cannot_write_them_can_commit() {
    let rng = &mut Rng::with_seed(5);
    if let Some(directory) = get_child_directory() {
        // Root ignores permissions, so it becomes `nobody`; for any other user the call fails.
        // SAFETY: it has no precondition.
        unsafe { libc::setuid(65534) };
        return drop(
            commit(create_builder().open(directory), &generate_additions(rng, 5..15)).unwrap(),
        );
    }
    let directory = tempdir().unwrap();
    commit(create_builder().create(&directory), &generate_additions(rng, 0..10)).unwrap();
    for file in list_files(&directory) {
        assert_eq!(
            file.metadata().unwrap().permissions().readonly(),
            !file.ends_with("tfidf.manifest")
        );
    }
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o777)).unwrap();
    fs::set_permissions(directory.path().join(LOCK_FILE), fs::Permissions::from_mode(0o444))
        .unwrap();
    assert!(
        create_child_command("a_user_who_cannot_write", directory.path())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(Index::open(&directory).unwrap().documents(), 15);
    assert_no_orphan_files(&directory);
}
