//! Under default settings, a writer loses no index and leaks no deleted text.

use std::{
    fs, io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use fastrand::Rng;
use tempfile::tempdir;
use tfidf_index::{
    CancellationToken, Document, Error, Index, IndexBuilder, IndexError, IoOperation, Query,
    Statistics, Weighting,
};

use crate::{
    assert_no_orphan_files, copy_directory, list_files,
    model::{Model, commit, create_builder, generate_additions},
    results,
};

fn build_index(directory: impl AsRef<Path>, ids: std::ops::Range<usize>) -> Model {
    let edits = generate_additions(&mut Rng::with_seed(ids.start as u64), ids);
    Model::build(&create_builder(), directory, &[edits])
}

#[test]
fn an_empty_build_replaces_an_index_only_if_allowed() {
    let (directory, builder) = (tempdir().unwrap(), create_builder().overwrite(true));
    // Neither a new index nor an empty one has anything to lose.
    (0..2).for_each(|_| assert_eq!(commit(builder.create(&directory), &[]).unwrap().documents, 0));
    commit(builder.open(&directory), &generate_additions(&mut Rng::with_seed(1), 0..5)).unwrap();
    let files = list_files(&directory);
    let result = commit(builder.create(&directory), &[]);
    assert!(matches!(result, Err(Error::Index(IndexError::EmptyOverwrite { .. }))));
    let mut writer = builder.create(&directory).unwrap();
    writer.add(Document::new("failed download", "\n")).unwrap();
    assert!(matches!(writer.commit(), Err(Error::Index(IndexError::EmptyOverwrite { .. }))));
    assert_eq!(list_files(&directory), files);
    assert_eq!(commit(builder.allow_empty(true).create(&directory), &[]).unwrap().documents, 0);
    assert_no_orphan_files(&directory);
}

#[test]
fn an_index_that_has_lost_its_manifest_keeps_its_files() {
    let (directory, backup) = (tempdir().unwrap(), tempdir().unwrap());
    build_index(&directory, 0..20);
    let [manifest, moved] = [&directory, &backup].map(|d| d.path().join("tfidf.manifest"));
    fs::rename(&manifest, &moved).unwrap();
    assert!(matches!(create_builder().create(&directory), Err(Error::NotEmpty { .. })));
    assert!(matches!(create_builder().open(&directory), Err(Error::NoIndex { .. })));
    assert!(commit(create_builder().overwrite(true).create(&directory), &[]).is_err());
    fs::rename(&moved, &manifest).unwrap();
    assert_no_orphan_files(&directory);
}

#[test]
fn the_files_of_a_crashed_first_build_do_not_block_the_next() {
    let (directory, crashed) = (tempdir().unwrap(), Arc::new(std::sync::OnceLock::new()));
    let (path, copy) = (directory.path().to_owned(), Arc::clone(&crashed));
    let builder = create_builder().io_hook(move |operation| {
        if operation == IoOperation::Rename {
            copy.get_or_init(|| copy_directory(&path));
        }
        Ok(())
    });
    commit(builder.create(&directory), &generate_additions(&mut Rng::with_seed(2), 0..9)).unwrap();
    let crashed = crashed.get().unwrap();
    assert!(matches!(Index::open(crashed), Err(Error::NoIndex { .. })));
    build_index(crashed, 0..4);
    assert_no_orphan_files(crashed);
}

#[test]
fn a_delete_erases_deleted_and_replaced_documents_from_every_file() {
    // Text without repetition is stored verbatim in its compressed block.
    const SECRETS: [&str; 2] = ["qzjxkvbwpfgy", "mhuclrdtoisn"];
    let directory = tempdir().unwrap();
    let find_secrets = || {
        let contents: Vec<_> =
            list_files(&directory).iter().map(|f| fs::read(f).unwrap()).collect();
        let contents = String::from_utf8_lossy(&contents.concat()).into_owned();
        SECRETS.map(|secret| contents.contains(secret))
    };
    let mut writer = IndexBuilder::new().create(&directory).unwrap();
    (0..400).for_each(|id| writer.add(Document::new(id.to_string(), "filler")).unwrap());
    writer.add(Document::new("replaced", SECRETS[0])).unwrap();
    writer.commit().unwrap();
    let mut writer = IndexBuilder::new().open(&directory).unwrap();
    writer.add(Document::new("replaced", "public")).unwrap();
    writer.add(Document::new("deleted", SECRETS[1])).unwrap();
    writer.commit().unwrap();

    for (erase, expected) in [(Some(false), [true; 2]), (None, [false; 2])] {
        let mut writer = IndexBuilder::new().open(&directory).unwrap();
        erase.into_iter().for_each(|erase| writer.erase(erase));
        writer.delete("deleted");
        assert_eq!(writer.commit().unwrap().documents, 401);
        assert_eq!(find_secrets(), expected, "erase={erase:?}");
        assert_no_orphan_files(&directory);
    }
}

#[test]
fn two_indexes_have_no_data_file_name_in_common() {
    let [served, other] = [0..30, 1..31].map(|ids| {
        let directory = tempdir().unwrap();
        build_index(&directory, ids);
        directory
    });
    let index = Index::open(&served).unwrap();
    let expected = results::query_directory(&other);
    for file in list_files(&other) {
        let target = served.path().join(file.file_name().unwrap());
        assert_eq!(target.exists(), target.ends_with("tfidf.manifest"));
        fs::copy(file, target).unwrap();
    }
    index.verify_checksums().unwrap();
    assert!(index.reopen().unwrap().find("d30").unwrap().is_some());
    assert_eq!(results::query_directory(&served), expected);
}

#[test]
fn shards_that_share_an_id_are_refused() {
    let shards = [tempdir().unwrap(), tempdir().unwrap()];
    build_index(&shards[0], 0..10);
    build_index(&shards[1], 9..20);
    let result = Index::open_shards(&shards);
    assert!(
        matches!(result, Err(Error::Index(IndexError::DuplicateShardId { id, .. })) if id == "d9")
    );

    let mut writer = create_builder().open(&shards[0]).unwrap();
    writer.erase(false);
    writer.delete("d9");
    writer.commit().unwrap();
    assert_eq!(Index::open_shards(&shards).unwrap().documents(), 20);
}

#[test]
fn large_shards_that_share_an_id_never_return_it_twice() {
    let shards = [tempdir().unwrap(), tempdir().unwrap()];
    for (shard, ids) in shards.iter().zip([0..66_000, 0..0]) {
        let mut writer = IndexBuilder::new().create(shard).unwrap();
        ids.for_each(|id: u32| writer.add(Document::empty(id.to_string())).unwrap());
        writer.add(Document::new("twice", "whale")).unwrap();
        writer.commit().unwrap();
    }
    let statistics = shards.each_ref().map(|s| Index::open(s).unwrap().statistics().unwrap());
    for shard in &shards {
        let mut writer = IndexBuilder::new().open(shard).unwrap();
        writer.adopt(&Statistics::sum(&statistics).unwrap()).unwrap();
        writer.commit().unwrap();
    }
    let error = Index::open_shards(&shards).unwrap().search(&Query::text("whale")).unwrap_err();
    assert!(
        matches!(error, Error::Index(IndexError::DuplicateShardId { id, .. }) if id == "twice")
    );
}

#[test]
fn a_file_system_that_cannot_sync_directories_is_usable() {
    // A new index syncs its directory before any file, and a commit syncs it after the rename.
    let (directory, state) = (tempdir().unwrap(), AtomicUsize::new(0));
    let builder = create_builder().io_hook(move |operation| match operation {
        IoOperation::Rename => {
            state.store(0, Relaxed);
            Ok(())
        }
        IoOperation::Sync if state.fetch_add(1, Relaxed) == 0 => {
            Err(io::ErrorKind::InvalidInput.into())
        }
        _ => Ok(()),
    });
    commit(builder.create(&directory), &generate_additions(&mut Rng::with_seed(3), 0..5)).unwrap();
    assert_no_orphan_files(&directory);
}

#[test]
fn one_id_can_be_deleted_and_added_many_times_in_one_writer() {
    let directory = tempdir().unwrap();
    let mut writer = IndexBuilder::new().create(&directory).unwrap();
    for version in 0..50_000 {
        writer.delete("id");
        writer.add(Document::new("id", format!("v{version}"))).unwrap();
    }
    let commit = writer.commit().unwrap();
    assert_eq!((commit.documents, commit.deleted, commit.missing), (1, 49_999, vec!["id".into()]));
    assert_eq!(Index::open(&directory).unwrap().count(&Query::text("v49999")).unwrap(), 1);
}

#[test]
fn cancellation_at_any_operation_before_the_rename_leaves_the_index_unchanged() {
    let directory = tempdir().unwrap();
    build_index(&directory, 0..40);
    let (files, edits) =
        (list_files(&directory), generate_additions(&mut Rng::with_seed(4), 30..50));
    for operation_index in 0.. {
        let (token, count) = (CancellationToken::new(), AtomicUsize::new(0));
        let builder = create_builder().cancellation(token.clone()).io_hook(move |_| {
            if count.fetch_add(1, Relaxed) == operation_index {
                token.cancel();
            }
            Ok(())
        });
        match commit(builder.open(&directory), &edits) {
            Ok(commit) => return assert!(commit.documents == 50 && operation_index > 10),
            Err(error) => assert!(matches!(error, Error::Cancelled), "{error}"),
        }
        assert_eq!(list_files(&directory), files);
    }
}

#[test]
fn a_cancelled_derivation_can_be_repeated() {
    let (directory, token) = (tempdir().unwrap(), CancellationToken::new());
    build_index(&directory, 0..40);
    let index = Index::open(&directory).unwrap().with_threads(1);
    token.cancel();
    assert!(matches!(index.prepare_with(Weighting::CLASSIC, None, &token), Err(Error::Cancelled)));
    index.prepare(Weighting::CLASSIC).unwrap();
    assert!(index.prepare_with(Weighting::CLASSIC, None, &token).is_ok());
}
