use proptest::prelude::*;
use serde_json::json;
use tfidf_index::Chunking;

use super::*;

fn read_chunks(name: &str, content: &str, words: u32, overlap: u32) -> Vec<TestDocument> {
    let mut options = select_fields(None, &[], &["source", "heading", "offset"]);
    options.mapping.chunking = Some(Chunking { words, overlap });
    read_with(name, content, &options).unwrap().0
}

fn get_field<'a>(chunk: &'a TestDocument, name: &str) -> &'a str {
    let mut fields = chunk.fields.iter().filter_map(|field| field.split_once('='));
    fields.find(|(key, _)| *key == name).map_or("", |(_, value)| value)
}

fn list_sections(chunks: &[TestDocument]) -> Vec<(&str, &str)> {
    chunks.iter().map(|chunk| (get_field(chunk, "heading"), &*chunk.text)).collect()
}

#[test]
fn chunks_end_at_headings_then_paragraphs_then_sentences() {
    let markdown = "Intro.\n\n# C#\n\na b c\n\nOne two three four. Five six e.g. seven eight nine.\n\n\
        Setup\n-----\n```sh\n# comment\n```\n";
    let expected = [
        ("", "Intro."),
        ("C#", "# C#\n\na b c"),
        ("C#", "One two three four."),
        ("C#", "Five six e.g. seven eight nine."),
        ("Setup", "Setup\n-----\n```sh\n# comment\n```"),
    ];
    assert_eq!(list_sections(&read_chunks("a.md", markdown, 8, 0)), expected);
    assert_eq!(read_chunks("a.md", markdown, 100, 0).len(), 1);
    assert!(
        read_chunks("a.py", markdown, 8, 0)
            .iter()
            .all(|chunk| get_field(chunk, "heading").is_empty())
    );
}

#[test]
fn html_headings_start_chunks_and_each_chunk_has_the_title() {
    let html = "<title>T</title><h1>One</h1>a b<h2><i>Two</i> </h2>c d";
    let expected = [("One", "T One\n\na b"), ("Two", "T Two\n\nc d")];
    assert_eq!(list_sections(&read_chunks("a.html", html, 4, 0)), expected);
}

#[test]
fn text_without_spaces_is_split_between_characters() {
    let chunks = read_chunks("a.txt", "東京は大きい。京都は古い。", 8, 0);
    assert_eq!(list_sections(&chunks), [("", "東京は大きい。"), ("", "京都は古い。")]);
}

proptest! {
    #![proptest_config(seed_cases(300))]

    #[test]
    fn chunks_are_bounded_slices_that_cover_their_source(
        text in "(é| |a |B\\. |\n|\n\n|\n# |===\n){0,60}",
        (words, overlap) in (1..9_u32).prop_flat_map(|words| (Just(words), 0..words)),
    ) {
        let chunks = read_chunks("a.json", &json!({"id": "d", "text": text}).to_string(), words, overlap);
        let chars: Vec<char> = text.chars().collect();
        let mut covered = 0;
        for (chunk, number) in chunks.iter().zip(1..) {
            prop_assert_eq!((&chunk.id, get_field(chunk, "source")), (&format!("d#{number}"), "d"));
            let start: usize = get_field(chunk, "offset").parse().unwrap();
            let end = start + chunk.text.chars().count();
            prop_assert_eq!(&String::from_iter(&chars[start..end]), &chunk.text);
            prop_assert!(chunk.text.split_whitespace().count() <= words as usize);
            let repeated = String::from_iter(&chars[start.min(covered)..covered]);
            prop_assert!(repeated.split_whitespace().count() <= overlap as usize);
            prop_assert!(chars[covered.min(start)..start].iter().all(|c| c.is_whitespace()));
            covered = end;
        }
        prop_assert!(!chunks.is_empty() && chars[covered..].iter().all(|c| c.is_whitespace()));
    }
}
