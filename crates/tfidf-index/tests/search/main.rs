//! Operators, fields and expansions: worked examples, and random queries against a plain model.

mod expansion;
mod fields;
mod filters;
mod model;
mod random;
mod syntax;

use tempfile::TempDir;
use tfidf_index::{Document, Index, IndexBuilder, Query};

fn build_index<'a>(
    builder: &IndexBuilder,
    documents: impl IntoIterator<Item = Document<'a>>,
) -> (Index, TempDir) {
    let directory = TempDir::new().unwrap();
    let mut writer = builder.create(&directory).unwrap();
    documents.into_iter().for_each(|document| writer.add(document).unwrap());
    writer.commit().unwrap();
    (Index::open(&directory).unwrap(), directory)
}

/// An index in which each text is its own id.
fn index_texts(builder: &IndexBuilder, texts: &[&str]) -> (Index, TempDir) {
    build_index(builder, texts.iter().map(|&text| Document::new(text, text)))
}

/// The id and score of each hit, which must be the same on the exhaustive plan.
#[track_caller]
fn search(index: &Index, query: &Query<'_>) -> Vec<(String, f32)> {
    let [pruned, exhaustive] = [false, true].map(|exhaustive| {
        let hits = index.search(&query.clone().exhaustive(exhaustive)).unwrap();
        hits.iter().map(|hit| (hit.id().unwrap(), hit.score())).collect::<Vec<_>>()
    });
    assert_eq!(pruned, exhaustive, "the plans differ on {query:?}");
    pruned
}

#[track_caller]
fn search_ids(index: &Index, query: &Query<'_>) -> Vec<String> {
    search(index, query).into_iter().map(|(id, _)| id).collect()
}

/// The ids of all matches, in insertion order.
#[track_caller]
fn list_matches(index: &Index, query: &Query<'_>) -> Vec<String> {
    let docs = index.matches(query).unwrap();
    assert_eq!(search(index, &query.clone().top(usize::MAX)).len(), docs.len(), "{query:?}");
    assert_eq!(index.count(query).unwrap(), docs.len() as u64, "{query:?}");
    docs.into_iter().map(|doc| index.id(doc).unwrap()).collect()
}

#[track_caller]
fn get_error(index: &Index, query: &Query<'_>) -> String {
    index.collect(query).unwrap_err().to_string()
}

/// The snippet of `text`, with brackets around its matches.
fn highlight(index: &Index, query: &Query<'_>, text: &str) -> String {
    let snippet = index.snippet(query, text, 200).unwrap();
    let fragments = snippet.fragments().into_iter();
    fragments
        .map(|part| part.term.map_or(part.text.to_owned(), |_| format!("[{}]", part.text)))
        .collect()
}
