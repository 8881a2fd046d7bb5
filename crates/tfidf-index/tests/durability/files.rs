//! An index among other files and processes: moved, shared, replaced and locked.

use std::{fs, path::Path};

use fastrand::Rng;
use tempfile::tempdir;
use tfidf_index::{Error, Index};

use crate::{
    LOCK_FILE, assert_no_orphan_files, list_files,
    model::{Edit, Model, commit, create_builder, generate_additions, generate_deletions},
    results,
};

fn build_two_segments(directory: impl AsRef<Path>, rng: &mut Rng) -> Model {
    Model::build(
        &create_builder(),
        directory,
        &[generate_additions(rng, 0..200), generate_additions(rng, 180..230)],
    )
}

#[test]
fn a_moved_and_read_only_index_opens_and_nothing_is_written() {
    let root = tempdir().unwrap();
    let (first, moved) = (root.path().join("a/b/first"), root.path().join("moved é"));
    build_two_segments(&first, &mut Rng::with_seed(1));
    let before = results::query_directory(&first);
    fs::rename(&first, &moved).unwrap();
    fs::remove_file(moved.join(LOCK_FILE)).unwrap();

    let paths = [list_files(&moved), vec![moved.clone()]].concat();
    let metadata = || paths.iter().map(|path| fs::metadata(path).unwrap());
    let modified = || metadata().map(|file| file.modified().unwrap()).collect::<Vec<_>>();
    let (times, permissions): (_, Vec<_>) =
        (modified(), metadata().map(|m| m.permissions()).collect());
    for (path, mut permissions) in paths.iter().zip(permissions.clone()) {
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    assert_eq!(results::query_directory(&moved), before);
    Index::verify(&moved).unwrap();
    assert_eq!(modified(), times);
    assert!(!moved.join(LOCK_FILE).exists());
    paths.iter().zip(permissions).for_each(|(path, old)| fs::set_permissions(path, old).unwrap());
}

#[test]
fn other_users_may_read_an_index_as_they_may_any_new_file() {
    let root = tempdir().unwrap();
    let [index, directory, file] =
        ["index", "directory", "file"].map(|name| root.path().join(name));
    build_two_segments(&index, &mut Rng::with_seed(2));
    fs::create_dir(&directory).and_then(|()| fs::write(&file, "")).unwrap();
    let permissions = |path: &Path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(&index), permissions(&directory));
    assert_eq!(permissions(&index.join("tfidf.manifest")), permissions(&file));
    let mut read_only = permissions(&file);
    read_only.set_readonly(cfg!(unix));
    let mut data_files =
        list_files(&index).into_iter().filter(|own| !own.ends_with("tfidf.manifest"));
    assert!(data_files.all(|own| permissions(&own) == read_only));
}

#[test]
fn a_reader_keeps_its_snapshot_through_a_merge_and_a_rebuild() {
    let (rng, directory) = (&mut Rng::with_seed(3), tempdir().unwrap());
    let first = build_two_segments(&directory, rng);
    let before_merge = Index::open(&directory).unwrap();
    let edits = [generate_deletions(0..50), vec![Edit::Merge]].concat();
    commit(create_builder().open(&directory), &edits).unwrap();
    let before_rebuild = before_merge.reopen().unwrap();
    let last = Model::build(
        &create_builder().overwrite(true),
        &directory,
        &[generate_additions(rng, 0..9)],
    );

    assert!(!before_merge.is_latest().unwrap() && !before_rebuild.is_latest().unwrap());
    first.assert_matches(&before_merge, rng);
    first.apply(&edits).assert_matches(&before_rebuild, rng);
    last.assert_matches(&before_merge.reopen().unwrap(), rng);
}

#[test]
fn a_non_empty_directory_is_refused_and_overwriting_keeps_foreign_files() {
    let (rng, directory) = (&mut Rng::with_seed(4), tempdir().unwrap());
    let foreign_files =
        ["notes.txt", "tfidf-1.segment", "tfidf-000001.segment.bak", "tfidf-000002.txt"];
    let foreign_files = foreign_files.map(|name| directory.path().join(name));
    foreign_files.iter().for_each(|file| fs::write(file, "mine").unwrap());
    assert!(matches!(create_builder().create(&directory), Err(Error::NotEmpty { .. })));
    assert!(matches!(create_builder().open(&directory), Err(Error::NoIndex { .. })));
    drop(create_builder().overwrite(true).create(&directory).unwrap());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), foreign_files.len());

    for _ in 0..2 {
        let model = Model::build(
            &create_builder().overwrite(true),
            &directory,
            &[generate_additions(rng, 0..30)],
        );
        model.assert_matches(&Index::open(&directory).unwrap(), rng);
    }
    for file in foreign_files {
        assert_eq!(fs::read(&file).unwrap(), b"mine");
        fs::remove_file(file).unwrap();
    }
    assert_no_orphan_files(&directory);
    assert!(matches!(create_builder().create(&directory), Err(Error::NotEmpty { .. })));
}

#[test]
fn an_abandoned_build_leaves_no_directory() {
    let root = tempdir().unwrap();
    let mut writer = create_builder().memory(64 << 10).create(root.path().join("index")).unwrap();
    crate::model::stage_edits(&mut writer, &generate_additions(&mut Rng::with_seed(5), 0..2000))
        .unwrap();
    assert!(!list_files(root.path().join("index")).is_empty());
    drop(writer);
    assert!(list_files(&root).is_empty());
}

#[test]
fn a_second_writer_gets_a_busy_error() {
    let (rng, directory) = (&mut Rng::with_seed(6), tempdir().unwrap());
    let is_busy = |writer| matches!(writer, Err(Error::Busy { .. }));
    let first = create_builder().create(&directory);
    assert!(is_busy(create_builder().create(&directory)));
    commit(first, &generate_additions(rng, 0..5)).unwrap();

    let first = create_builder().open(&directory).unwrap();
    assert!(
        is_busy(create_builder().open(&directory))
            && is_busy(create_builder().overwrite(true).create(&directory))
    );
    assert_eq!(Index::open(&directory).unwrap().documents(), 5);
    drop(first);
    assert_eq!(
        commit(create_builder().open(&directory), &generate_deletions([0])).unwrap().documents,
        4
    );
}

#[test]
fn writers_that_race_lose_no_commit() {
    let directory = tempdir().unwrap();
    commit(create_builder().create(&directory), &[]).unwrap();
    let add = |id: usize| {
        let edits = generate_additions(&mut Rng::with_seed(id as u64), [id]);
        while let Err(error) = commit(create_builder().open(&directory), &edits) {
            assert!(matches!(error, Error::Busy { .. }), "{error}");
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|first| _ = scope.spawn(move || (first..60).step_by(4).for_each(add)));
    });
    assert_eq!(Index::open(&directory).unwrap().documents(), 60);
    assert_no_orphan_files(&directory);
}

#[test]
fn a_newer_format_is_refused_with_both_versions() {
    let directory = tempdir().unwrap();
    build_two_segments(&directory, &mut Rng::with_seed(7));
    let version = Index::open(&directory).unwrap().info().unwrap().format_version;
    let (manifest, files) = (directory.path().join("tfidf.manifest"), list_files(&directory));
    let mut bytes = fs::read(&manifest).unwrap();
    bytes[8..12].copy_from_slice(&(version + 70).to_le_bytes());
    fs::write(&manifest, bytes).unwrap();
    for refused in [Index::open(&directory).map(drop), create_builder().open(&directory).map(drop)]
    {
        let message = refused.unwrap_err().to_string();
        let names = |version| message.contains(&format!("version {version}"));
        assert!(names(version) && names(version + 70), "{message}");
    }
    drop(create_builder().overwrite(true).create(&directory).unwrap());
    assert_eq!(list_files(&directory), files);
}
