//! An index with every section of format 2: positions, words, text fields, doc values, deletions
//! and the stale weights of a small commit.

use std::{ops::Range, path::Path};

use serde_json::json;
use tfidf_index::{
    Commit, Document, Index, IndexBuilder, IndexWriter, Language, Result, SearchRequest, Weighting,
};

const WORDS: [&str; 12] = [
    "running", "white", "whale", "of", "oceans", "tides", "moon", "wi-fi", "rising", "bread",
    "東京", "runs",
];
const DOCUMENT_COUNT: usize = 160;
const DELETED_ID: usize = 7;

/// Adds documents that depend only on arithmetic, and so on no dependency's version.
fn add_documents(writer: &mut IndexWriter, ids: Range<usize>, revision: usize) -> Result<()> {
    for id in ids {
        let n = id + revision * 1000;
        let words = (0..2 + n % 9).map(|index| WORDS[(n / 3 + index * (1 + n % 5)) % WORDS.len()]);
        let body = format!("{} rare{}", words.collect::<Vec<_>>().join(" "), id / 2);
        let document = Document::empty(format!("d{id}"))
            .field_text("title", WORDS[n % WORDS.len()])
            .field_text("body", body)
            .field("shelf", ["red", "green", "blue"][n % 3])
            .field("price", format!("{}.5", n * 37 % 100))
            .field("day", format!("2020-01-{:02}", 1 + n % 28))
            .field("note", format!("né{n}"));
        writer.add(if n.is_multiple_of(4) { document.field("shelf", "top") } else { document })?;
    }
    Ok(())
}

fn create_writer(directory: &Path) -> Result<IndexWriter> {
    let builder = IndexBuilder::new().language(Language::English).label("fixture");
    let builder = builder.text_field("title", 2).text_field("body", 1).filter_field("shelf");
    let builder = builder.number_field("price").date_field("day").store_field("note");
    let weightings = [Weighting::TFIDF, Weighting::BM25, Weighting::PIVOTED];
    weightings.into_iter().fold(builder, IndexBuilder::weighting).create(directory)
}

/// Builds the index as it is before [`commit_changes`].
pub fn build_initial(directory: &Path) {
    let mut writer = create_writer(directory).unwrap();
    add_documents(&mut writer, 0..DOCUMENT_COUNT, 0).and_then(|()| writer.commit()).unwrap();
}

/// Makes a small commit that deletes, replaces and adds.
pub fn commit_changes(builder: &IndexBuilder, directory: &Path) -> Result<Commit> {
    let mut writer = builder.open(directory)?;
    writer.erase(false);
    writer.delete(format!("d{DELETED_ID}"));
    add_documents(&mut writer, DOCUMENT_COUNT - 1..DOCUMENT_COUNT + 2, 1)?;
    writer.commit()
}

/// Builds, in one commit, the documents that are live after [`commit_changes`].
pub fn build_final(directory: &Path) {
    let mut writer = create_writer(directory).unwrap();
    add_documents(&mut writer, 0..DELETED_ID, 0).unwrap();
    add_documents(&mut writer, DELETED_ID + 1..DOCUMENT_COUNT - 1, 0).unwrap();
    add_documents(&mut writer, DOCUMENT_COUNT - 1..DOCUMENT_COUNT + 2, 1).unwrap();
    writer.commit().unwrap();
}

/// The responses to requests that together read every section.
pub fn run_requests(index: &Index) -> Vec<Result<String>> {
    let requests = [
        json!({"q": "running rare79", "explain": true, "fields": true, "text": true}),
        json!({"q": "\"white whale\" moon", "syntax": true, "weighting": "bm25", "count": true}),
        json!({"q": "+\"tides rising\"~3 -bread", "syntax": true, "weighting": "pivoted"}),
        json!({"q": "title:moon runni*", "syntax": true, "facet": ["shelf", "price"]}),
        json!({"q": "oceans", "filter": ["price>=40", "day<2020-01-20"], "sort": "price:desc"}),
        json!({"q": "東京 wifi", "collapse": "day", "k": 4}),
        json!({"q": "whale moon", "boost": ["title=5"]}),
        json!({"id": "d158", "k": 3}),
    ];
    let execute = |request: serde_json::Value| -> Result<String> {
        let request: SearchRequest = serde_json::from_value(request).unwrap();
        let response = index.execute(&request)?;
        assert!(!response.hits.is_empty(), "{request:?}");
        Ok(format!("{response:?}"))
    };
    requests.map(execute).into()
}
