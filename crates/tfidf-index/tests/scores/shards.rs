//! Shards score as the single index does.

use fastrand::Rng;
use tempfile::TempDir;
use tfidf_index::{Document, Error, Index, IndexBuilder, Language, Query, Statistics};

use crate::{assert_close, corpus, create_index, hits, reference::Formula};

fn shard(texts: &[String], ids: std::ops::Range<usize>) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let mut writer = IndexBuilder::new().create(&directory).unwrap();
    ids.for_each(|id| writer.add(Document::new(id.to_string(), &texts[id])).unwrap());
    writer.commit().unwrap();
    directory
}

fn adopt(directory: &TempDir, statistics: &Statistics) -> Result<(), Error> {
    let mut writer = IndexBuilder::new().open(directory)?;
    writer.adopt(statistics)?;
    writer.commit().map(drop)
}

#[test]
fn shards_return_the_single_index_hits_together_and_apart() {
    let rng = &mut Rng::with_seed(3);
    let texts = corpus::texts(rng, 6000);
    let (single, _directory) = create_index(&IndexBuilder::new(), &texts);
    let directories = [0..3500, 3500..3500, 3500..3520, 3520..6000].map(|ids| shard(&texts, ids));
    let unadopted = Index::open_shards(&directories).unwrap();
    let parts = directories.each_ref().map(|f| Index::open(f).unwrap().statistics().unwrap());
    let sum = Statistics::sum(&parts).unwrap();
    let sum = Statistics::from_bytes(sum.as_bytes().unwrap().to_vec()).unwrap();
    directories.iter().for_each(|directory| adopt(directory, &sum).unwrap());
    directories.iter().for_each(|directory| Index::verify(directory).unwrap());
    let adopted = Index::open_shards(&directories).unwrap();
    let apart = directories.each_ref().map(|directory| Index::open(directory).unwrap());

    for round in 0..60 {
        let mut query = Query::text(corpus::query(rng)).top(20).all_terms(round % 5 == 0);
        if round % 3 > 0 {
            query = query.weighting(Formula::random(rng).name().parse().unwrap());
        }
        let expected = hits(&single, &query);
        assert_eq!(hits(&unadopted, &query), expected);
        assert_eq!(hits(&adopted, &query), expected);
        let mut merged: Vec<_> = apart.iter().flat_map(|shard| hits(shard, &query)).collect();
        merged.sort_by(|a, b| b.1.total_cmp(&a.1));
        merged.truncate(20);
        assert_eq!(merged, expected);
    }
}

#[test]
fn adopted_statistics_outlast_an_add_which_touches_no_old_file() {
    let (index, directory) = create_index(&IndexBuilder::new(), &["a b", "a c", "a", "d"]);
    adopt(&directory, &index.statistics().unwrap()).unwrap();
    let names = || -> Vec<_> {
        directory.path().read_dir().unwrap().map(|f| f.unwrap().file_name()).collect()
    };
    let (files, before) = (names(), hits(&index, &Query::text("b")));

    let mut writer = IndexBuilder::new().open(&directory).unwrap();
    writer.add(Document::new("4", "new")).unwrap();
    writer.add(Document::new("5", "new a")).unwrap();
    writer.commit().unwrap();
    let index = index.reopen().unwrap();
    assert!(files.iter().all(|file| names().contains(file)));
    assert_eq!(hits(&index, &Query::text("b")), before);
    // N stays 4, the df of "a" stays 3, and a term that the statistics lack has a df of 1.
    let (new, a) = ((5.0f64 / 2.0).ln() + 1.0, (5.0f64 / 4.0).ln() + 1.0);
    assert_close(hits(&index, &Query::text("new"))[1].1, new / new.hypot(a));
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    let (plain, plain_directory) = create_index(&IndexBuilder::new(), &["cats"]);
    let (other, other_directory) = create_index(&IndexBuilder::new(), &["dogs"]);
    let (stemmed, stemmed_directory) =
        create_index(&IndexBuilder::new().language(Language::English), &["cats"]);
    let refused = |result: Result<(), Error>| matches!(result, Err(Error::Index(_)));
    let statistics = [plain, stemmed].map(|index| index.statistics().unwrap());
    assert!(refused(Statistics::sum(&statistics).map(drop)));
    assert!(refused(adopt(&plain_directory, &statistics[1])));
    assert!(refused(Index::open_shards([&plain_directory, &stemmed_directory]).map(drop)));
    assert!(refused(Index::open_shards([&plain_directory, &plain_directory]).map(drop)));
    adopt(&other_directory, &other.statistics().unwrap()).unwrap();
    assert!(refused(Index::open_shards([&plain_directory, &other_directory]).map(drop)));
}
