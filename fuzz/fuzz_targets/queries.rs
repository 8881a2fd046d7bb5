//! Any text, as a query, as an option's value or as a JSON request, gives an error or the exhaustive
//! hits.

#![no_main]

use std::sync::{Arc, LazyLock};

use tempfile::TempDir;
use tfidf_index::{Boost, Document, Filter, Index, IndexBuilder, Language, Query, SearchRequest};

static INDEX: LazyLock<(Index, TempDir)> = LazyLock::new(|| {
    let directory = TempDir::new().unwrap();
    let builder =
        IndexBuilder::new().language(Language::English).text_field("t", 2).text_field("b", 1);
    let mut writer =
        builder.filter_field("k").number_field("n").date_field("d").create(&directory).unwrap();
    for (id, text) in ["a red fox", "x-ray of 東京 hens", "red red running"].into_iter().enumerate()
    {
        let document = Document::empty(id.to_string()).field_text("t", "fox").field_text("b", text);
        writer
            .add(document.field("k", text).field("n", id.to_string()).field("d", "2020-01-01"))
            .unwrap();
    }
    writer.commit().unwrap();
    (Index::open(&directory).unwrap(), directory)
});

fn check_query(flags: u8, text: &str) {
    let (index, is_set) = (&INDEX.0, |bit: u8| flags >> bit & 1 == 1);
    let (text, value) = text.split_once('\0').unwrap_or((text, text));
    let query = Query::text(text).all_terms(is_set(0)).prefix(is_set(1)).typos(is_set(2));
    let query = query.configure(|options| {
        options.syntax = is_set(3);
        (options.snippets, options.explain, options.count) = (true, true, true);
        match flags >> 4 {
            0 => options.filter.extend(value.parse::<Filter>().ok()),
            1 => options.boost.extend(value.parse::<Boost>().ok()),
            2 => options.sort = value.parse().ok(),
            3 => options.synonyms = value.parse().ok().map(Arc::new),
            _ => {}
        }
    });
    match index.respond(&query) {
        Ok(response) => {
            assert_eq!(response.count, Some(response.hits.len() as u64));
            assert_eq!(response, index.respond(&query.exhaustive(true)).unwrap());
        }
        Err(error) => assert!(is_set(3) || flags >> 4 < 4, "plain text failed: {error}"),
    }
    index.suggest(text, 3).unwrap();
}

fn check_request(json: &str) {
    let Ok(request) = serde_json::from_str(json) else { return };
    let execute = |exhaustive| {
        INDEX.0.execute(&SearchRequest { exhaustive, timeout: None, ..Clone::clone(&request) }).ok()
    };
    assert_eq!(execute(false), execute(true));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match (input, str::from_utf8(input.get(1..).unwrap_or_default())) {
        ([b'{', ..], Ok(rest)) => check_request(&format!("{{{rest}")),
        ([flags, ..], Ok(text)) => check_query(*flags, text),
        _ => {}
    }
});
