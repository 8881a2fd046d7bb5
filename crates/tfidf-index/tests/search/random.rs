//! Random query trees, sorts, facets and collapsing against the model, over segments, shards and
//! deletions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use tfidf_index::{Analyzer, DocId, Tokenizer, Weighting};

use super::{model::*, *};

fn to_document(record: &Record) -> Document<'_> {
    let mut document = Document::empty(&record.id);
    document = record
        .texts
        .iter()
        .fold(document, |d, (field, words)| d.field_text(*field, words.join(" ")));
    document = record.tags.iter().fold(document, |d, tag| d.field("tag", tag));
    record.prices.iter().fold(document, |d, price| d.field("price", price.to_string()))
}

fn create_builder(title_weight: u8) -> IndexBuilder {
    let builder = IndexBuilder::new().analyzer(Analyzer::new(Tokenizer::Simple));
    builder
        .text_field("title", title_weight)
        .text_field("body", 1)
        .filter_field("tag")
        .number_field("price")
}

/// The same live records in two shards of two segments with deletions, and in one fresh index.
struct Fixture {
    records: Vec<Record>,
    sharded: Index,
    fresh: Index,
    _directories: Vec<TempDir>,
}

impl Fixture {
    fn new(rng: &mut Rng, record_count: usize, is_multivalued: bool) -> Self {
        let builder = create_builder(1 + u8::from(is_multivalued));
        let mut records: Vec<_> =
            (0..record_count).map(|id| Record::draw(rng, id, is_multivalued)).collect();
        let is_deleted = |record: &Record| record.id.ends_with('7');
        let mut directories = Vec::new();
        for shard in records.chunks(record_count * 2 / 3) {
            let (first, second) = shard.split_at(shard.len() * 9 / 10);
            let (_, directory) = build_index(&builder, first.iter().map(to_document));
            let mut writer = builder.open(&directory).unwrap();
            writer.erase(false);
            second.iter().for_each(|record| writer.add(to_document(record)).unwrap());
            shard
                .iter()
                .filter(|record| is_deleted(record))
                .for_each(|record| writer.delete(&*record.id));
            writer.commit().unwrap();
            directories.push(directory);
        }
        records.retain(|record| !is_deleted(record));
        let sharded = Index::open_shards(&directories).unwrap();
        let (fresh, directory) = build_index(&builder, records.iter().map(to_document));
        directories.push(directory);
        Self { records, sharded, fresh, _directories: directories }
    }

    fn check_query(&self, rng: &mut Rng) {
        let tree = Tree::draw(rng, 2);
        let weighting = [Weighting::TFIDF, Weighting::BM25, Weighting::CLASSIC][rng.usize(..3)];
        let query = Query::syntax(tree.to_syntax()).weighting(weighting);
        let matches: Vec<_> = (0..)
            .map(DocId)
            .zip(&self.records)
            .filter(|(_, record)| tree.matches(record))
            .collect();
        let docs: Vec<_> = matches.iter().map(|&(doc, _)| doc).collect();
        assert_eq!(self.fresh.matches(&query).unwrap(), docs, "{}", tree.to_syntax());

        // The score is that of the plain query of the words outside negations.
        let plain = tree
            .list_scoring_words()
            .map(|words| Query::text(words.join(" ")).weighting(weighting));
        let scores = self.fresh.scores(plain.as_ref().unwrap_or(&query), &docs).unwrap();
        let mut ranking: Vec<(&Record, f32)> =
            matches.iter().map(|&(_, record)| record).zip(scores).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));

        let (k, offset) = ([1, 3, 10, 100][rng.usize(..4)], [0, 0, 4][rng.usize(..3)]);
        let mut query = query.top(k).offset(offset);
        if rng.u8(..3) == 0 {
            let descending = rng.bool();
            query = query.sort("price", descending);
            let sign = if descending { -1.0 } else { 1.0 };
            let get_key = |record: &Record| {
                record.prices.iter().map(|price| sign * price + 0.0).fold(f64::INFINITY, f64::min)
            };
            ranking.sort_by(|a, b| get_key(a.0).total_cmp(&get_key(b.0)));
        }
        if rng.u8(..3) == 0 {
            query = query.collapse("tag");
            let mut seen = BTreeSet::new();
            ranking.retain(|(record, _)| {
                let is_first = !record.tags.iter().any(|tag| seen.contains(tag));
                seen.extend(record.tags.iter().filter(|_| is_first));
                is_first
            });
        }
        let page = ranking.iter().skip(offset).take(k);
        let expected: Vec<_> = page.map(|(record, score)| (record.id.clone(), *score)).collect();
        for index in [&self.fresh, &self.sharded] {
            assert_eq!(search(index, &query), expected, "{query:?}");
            assert_eq!(index.count(&query).unwrap(), docs.len() as u64, "{query:?}");
            check_facets(index, &query, matches.iter().map(|&(_, record)| record));
        }
    }
}

fn check_facets<'a>(index: &Index, query: &Query<'_>, matches: impl Iterator<Item = &'a Record>) {
    let (mut tags, mut half_prices) = (BTreeMap::<String, u64>::new(), BTreeMap::<i64, u64>::new());
    for record in matches {
        BTreeSet::from_iter(&record.tags)
            .into_iter()
            .for_each(|tag| *tags.entry(tag.clone()).or_default() += 1);
        let prices = BTreeSet::from_iter(record.prices.iter().map(|price| (price * 2.0) as i64));
        prices.into_iter().for_each(|price| *half_prices.entry(price).or_default() += 1);
    }
    let prices: Vec<_> = half_prices
        .into_iter()
        .map(|(price, count)| ((price as f64 / 2.0).to_string(), count))
        .collect();
    let facets = index.collect(&query.clone().top(0).facet("tag").facet("price")).unwrap().facets;
    let extremes =
        [&facets[1].min, &facets[1].max].map(|value| value.as_ref().map(ToString::to_string));
    assert_eq!(
        extremes,
        [prices.first(), prices.last()].map(|entry| entry.map(|entry| entry.0.clone()))
    );
    for (facet, mut expected) in facets.iter().zip([Vec::from_iter(tags), prices]) {
        expected.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        expected.truncate(10);
        let found: Vec<_> =
            facet.values.iter().map(|entry| (entry.value.to_string(), entry.count)).collect();
        assert_eq!(found, expected, "{query:?}");
    }
}

#[test]
fn random_queries_agree_with_the_model() {
    for (seed, record_count, query_count) in
        [(1, 30, 150), (2, 600, 400), (3, 700, 400), (4, 12_000, 150), (5, 9_000, 150)]
    {
        let rng = &mut Rng::with_seed(seed);
        let fixture = Fixture::new(rng, record_count, seed % 2 == 1);
        (0..query_count).for_each(|_| fixture.check_query(rng));
    }
}

/// Both corpora have stored pairs. In long documents, a posting's positions exceed a machine word.
#[test]
fn phrases_of_frequent_words_agree_with_a_scan() {
    let rng = &mut Rng::with_seed(7);
    for (document_count, max_length) in [(3000, 30), (400, 1500)] {
        let draw_text = |_| (0..rng.usize(..max_length)).map(|_| draw_word(rng)).collect();
        let texts: Vec<Vec<String>> = (0..document_count).map(draw_text).collect();
        let documents =
            texts.iter().zip(0..).map(|(words, id)| Document::new(id.to_string(), words.join(" ")));
        let builder = IndexBuilder::new().analyzer(Analyzer::new(Tokenizer::Simple));
        let (index, directory) = build_index(&builder, documents);
        Index::verify(&directory).unwrap();
        for _ in 0..60 {
            let draw_frequent =
                |_| [(); 2].map(|()| draw_word(rng)).into_iter().min_by_key(String::len);
            let mut phrase: Vec<_> = (0..4).filter_map(draw_frequent).collect();
            phrase.truncate([2, 2, 3, 4][rng.usize(..4)]);
            let contains = |words: &[String]| words.windows(phrase.len()).any(|run| run == phrase);
            let expected: Vec<_> = (0..document_count)
                .filter(|&id| contains(&texts[id]))
                .map(|id| id.to_string())
                .collect();
            let query = Query::syntax(format!("\"{}\"", phrase.join(" ")));
            assert_eq!(list_matches(&index, &query), expected, "{phrase:?}");
            assert_eq!(search(&index, &query.top(1)).len(), expected.len().min(1));
        }
    }
}

#[test]
fn a_boost_gives_the_scores_of_an_index_built_with_that_weight() {
    let rng = &mut Rng::with_seed(6);
    let fixture = Fixture::new(rng, 2000, true);
    let rebuilt: HashMap<u8, _> = [1, 2, 7]
        .map(|weight| {
            (weight, build_index(&create_builder(weight), fixture.records.iter().map(to_document)))
        })
        .into();
    for _ in 0..100 {
        let weighting = [Weighting::TFIDF, Weighting::BM25, Weighting::PIVOTED][rng.usize(..3)];
        let (query, weight) = (
            Query::syntax(Tree::draw(rng, 1).to_syntax()).weighting(weighting),
            [1, 2, 7][rng.usize(..3)],
        );
        let expected = search(&rebuilt[&weight].0, &query);
        assert_eq!(
            search(&fixture.fresh, &query.clone().boost("title", weight)),
            expected,
            "{query:?}"
        );
        assert_eq!(
            search(&fixture.sharded, &query.clone().boost("title", weight)),
            expected,
            "{query:?}"
        );
    }
}
