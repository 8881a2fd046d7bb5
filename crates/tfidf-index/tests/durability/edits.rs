//! After any edits, an index gives the results of a fresh build of its live documents.

use fastrand::Rng;
use tempfile::tempdir;
use tfidf_index::{Document, Error, Index, IndexBuilder, Query, Weighting, limits};

use crate::{
    assert_no_orphan_files, corpus,
    model::{
        Model, commit, create_builder, generate_additions, generate_deletions, generate_edits,
        stage_edits,
    },
    reference::Formula,
    results,
};

#[test]
fn any_history_equals_a_fresh_build_of_the_live_documents() {
    let (mut max_segment_count, mut max_deleted_count) = (0, 0);
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let ids = [6, 60, 400, 2500][seed as usize % 4];
        let stored = [Weighting::TFIDF, Weighting::PIVOTED, Weighting::BM25];
        let builder = stored.into_iter().fold(create_builder(), IndexBuilder::weighting);
        let (builder, directory) = (builder.store_text(seed % 3 > 0), tempdir().unwrap());
        let mut model = Model::build(&builder, &directory, &[generate_additions(rng, 0..ids / 2)]);
        let mut index = Index::open(&directory).unwrap();
        for _ in 0..20 {
            let edits = generate_edits(rng, ids);
            let builder = builder.clone().memory(if rng.bool() { 1 << 30 } else { 96 << 10 });
            if rng.u8(..8) == 0 {
                stage_edits(&mut builder.open(&directory).unwrap(), &edits).unwrap();
                assert!(index.is_latest().unwrap());
            } else {
                let done = commit(builder.open(&directory), &edits).unwrap();
                model.assert_matches(&index, rng);
                let before = model.0.len() as u64;
                (model, index) = (model.apply(&edits), index.reopen().unwrap());
                assert_eq!(done.documents, model.0.len() as u64);
                assert_eq!(done.documents, before + done.added - done.replaced - done.deleted);
            }
            assert_no_orphan_files(&directory);
            model.assert_matches(&index, rng);

            let fresh_directory = tempdir().unwrap();
            commit(builder.memory(1 << 30).create(&fresh_directory), &model.list_additions())
                .unwrap();
            assert_eq!(
                results::query_directory(&directory),
                results::query_directory(&fresh_directory)
            );
            let fresh = Index::open(&fresh_directory).unwrap();
            for weighting in stored.into_iter().chain(Formula::random(rng).name().parse()) {
                let query = Query::text(corpus::query(rng)).weighting(weighting);
                let [edited, fresh] =
                    [&index, &fresh].map(|i| results::format_hits(i, &query).unwrap());
                assert_eq!(edited, fresh, "seed {seed}: {query:?}");
            }
            let info = index.info().unwrap();
            max_segment_count = max_segment_count.max(info.segments);
            max_deleted_count = max_deleted_count.max(info.deleted);
        }
    }
    assert!(
        max_segment_count >= 5 && max_deleted_count >= 200,
        "{max_segment_count}, {max_deleted_count}"
    );
}

#[test]
fn within_one_writer_the_last_edit_of_an_id_applies() {
    let rng = &mut Rng::with_seed(1);
    for (script, existing_count) in ["ad", "da", "ada", "dad", "adda"].into_iter().flat_map(both) {
        let directory = tempdir().unwrap();
        let model = Model::build(
            &create_builder(),
            &directory,
            &[generate_additions(rng, 0..3 + existing_count)],
        );
        let edit = |letter| {
            if letter == 'a' { generate_additions(rng, [3]) } else { generate_deletions([3]) }
        };
        let edits: Vec<_> = script.chars().flat_map(edit).collect();
        commit(create_builder().open(&directory), &edits).unwrap();
        let index = Index::open(&directory).unwrap();
        assert_eq!(index.find("d3").unwrap().is_some(), script.ends_with('a'), "{script}");
        model.apply(&edits).assert_matches(&index, rng);
        assert_no_orphan_files(&directory);
    }

    fn both(script: &str) -> [(&str, usize); 2] {
        [(script, 0), (script, 1)]
    }
}

#[test]
fn a_commit_counts_what_it_did_and_a_merge_leaves_one_clean_segment() {
    let (rng, directory) = (&mut Rng::with_seed(2), tempdir().unwrap());
    Model::build(&create_builder(), &directory, &[generate_additions(rng, 0..20)]);
    let edits = [generate_additions(rng, 18..23), generate_deletions([0, 99, 1, 1, 99])].concat();
    let done = commit(create_builder().open(&directory), &edits).unwrap();
    assert_eq!((done.added, done.replaced, done.deleted, done.documents), (5, 2, 2, 21));
    assert_eq!((done.segments, &done.missing[..]), (2, &["d99".to_owned()][..]));

    let mut writer = create_builder().open(&directory).unwrap();
    writer.merge();
    writer.commit().unwrap();
    let info = Index::open(&directory).unwrap().info().unwrap();
    assert_eq!((info.documents, info.deleted, info.segments), (21, 0, 1));
    assert_eq!(
        commit(create_builder().open(&directory), &generate_deletions(0..23)).unwrap().segments,
        0
    );
    assert_no_orphan_files(&directory);
}

#[test]
fn an_id_given_twice_fails_the_commit_and_changes_nothing() {
    let (rng, directory) = (&mut Rng::with_seed(3), tempdir().unwrap());
    Model::build(&create_builder(), &directory, &[generate_additions(rng, 0..20)]);
    let before = results::query_directory(&directory);
    let edits = [generate_deletions([4]), generate_additions(rng, (10..900).chain([15]))].concat();
    let refused = commit(create_builder().memory(256 << 10).open(&directory), &edits);
    assert!(matches!(refused, Err(Error::DuplicateId { id }) if id == "d15"));
    assert_eq!(results::query_directory(&directory), before);
    assert_no_orphan_files(&directory);
}

#[test]
fn a_document_past_a_limit_is_refused_and_the_writer_continues() {
    let directory = tempdir().unwrap();
    let mut writer = create_builder().create(&directory).unwrap();
    let long = |limit: limits::Limit, over: u64| "x".repeat((limit.maximum + over) as usize);
    for (limit, document) in [
        (limits::ID_BYTES, Document::new(long(limits::ID_BYTES, 1), "a")),
        (limits::FILTER_BYTES, Document::empty("1").field("shelf", long(limits::FILTER_BYTES, 1))),
        (limits::DOCUMENT_BYTES, Document::new("2", long(limits::DOCUMENT_BYTES, 1))),
        (limits::DOCUMENT_TERMS, Document::empty("3").term_counts([("a", u32::MAX), ("b", 1)])),
    ] {
        let refused = writer.add(document);
        assert!(matches!(refused, Err(Error::Limit { limit: l, .. }) if l == limit), "{limit:?}");
    }
    let (id, shelf) = (long(limits::ID_BYTES, 0), long(limits::FILTER_BYTES, 0));
    writer.add(Document::new(&id, "a").field("shelf", &shelf)).unwrap();
    writer.add(Document::empty("").term_counts([("a", u32::MAX - 1), ("", 1)])).unwrap();
    assert_eq!(writer.commit().unwrap().documents, 2);
    assert_no_orphan_files(&directory);
    let index = Index::open(&directory).unwrap();
    let hits = index.search(&Query::text("a").filter("shelf", &shelf)).unwrap();
    assert!(hits.iter().map(|hit| hit.id().unwrap()).eq([id]));
    let counts = index.term_counts(index.doc("").unwrap()).unwrap();
    assert_eq!(counts, [(String::new(), 1), ("a".into(), u32::MAX - 1)]);
}
