//! Keywords are whole, distinctive words.

use fastrand::Rng;
use tfidf_index::{
    CancellationToken, DocId, Document, Error, Index, IndexBuilder, JoinError, Keyword, Language,
    Matcher, Weighting,
};

use crate::{assert_close, create_index, generate_texts};

const TEXTS: [&str; 4] = [
    "Studies of the tides: 0 0 0 1 1 1 studies, and the studies of the moon",
    "the moon of the earth and the sun",
    "the price of bread and butter",
    "the bread of the bakery and the oven",
];

fn find_keywords(index: &Index, docs: impl IntoIterator<Item = u32>, k: usize) -> Vec<Keyword> {
    index
        .keywords(&Vec::from_iter(docs.into_iter().map(DocId)), k, &CancellationToken::NEVER)
        .unwrap()
}

fn list_words(keywords: &[Keyword]) -> Vec<&str> {
    keywords.iter().map(|keyword| keyword.word.as_str()).collect()
}

#[test]
fn keywords_are_whole_words_under_every_weighting_and_analyzer() {
    let stemmed = IndexBuilder::new().language(Language::English);
    let builders = [
        IndexBuilder::new().weighting(Weighting::BM25),
        IndexBuilder::new().analyzer(Matcher::default_analyzer()),
        stemmed.clone().store_text(false),
        stemmed,
    ];
    for builder in builders {
        let (index, _directory) = create_index(&builder, &TEXTS);
        let keywords = find_keywords(&index, [0], 10);
        assert_eq!(list_words(&keywords), ["studies", "tides", "moon"]);
        assert_close(keywords[0].weight, (1.0 + 3f64.ln()) * 5f64.ln());
        assert_close(keywords[2].weight, 2.5f64.ln() * (1.0 - 1.0 / 3.0));
    }
}

#[test]
fn postings_and_stored_text_give_the_same_keywords() {
    let texts = generate_texts(&mut Rng::with_seed(1), 500);
    let [stored, unstored] =
        [true, false].map(|stores| create_index(&IndexBuilder::new().store_text(stores), &texts));
    for docs in [7..8, 100..300] {
        let expected = find_keywords(&stored.0, docs.clone(), 20);
        assert!(!expected.is_empty());
        assert_eq!(find_keywords(&unstored.0, docs, 20), expected);
    }
}

#[test]
fn each_value_of_a_field_has_the_keywords_of_its_documents() {
    let directory = tempfile::tempdir().unwrap();
    let mut writer = IndexBuilder::new().filter_field("topic").create(&directory).unwrap();
    for (id, (text, topic)) in TEXTS.into_iter().zip(["space", "space", "food", "food"]).enumerate()
    {
        writer.add(Document::new(id.to_string(), text).field("topic", topic)).unwrap();
    }
    writer.commit().unwrap();
    let (index, token) = (Index::open(&directory).unwrap(), CancellationToken::new());
    let expected = [("food", 2..4), ("space", 0..2)]
        .map(|(topic, docs)| (topic.to_owned(), find_keywords(&index, docs, 1)));
    assert_eq!(list_words(&expected[0].1), ["bread"]);
    assert_eq!(index.keywords_by("topic", None, 1, &token).unwrap(), expected);
    assert!(matches!(index.keywords_by("topci", None, 1, &token), Err(Error::UnknownField { .. })));
    token.cancel();
    assert!(matches!(index.keywords_by("topic", None, 1, &token), Err(Error::Cancelled)));
}

#[test]
fn character_ngrams_without_stored_text_have_no_keywords() {
    let builder = IndexBuilder::new().analyzer(Matcher::default_analyzer()).store_text(false);
    let result =
        create_index(&builder, &TEXTS).0.keywords(&[DocId(0)], 1, &CancellationToken::NEVER);
    assert!(matches!(result, Err(Error::Join(JoinError::KeywordsWithoutText))));
}
