//! Snippets: which passage is chosen, and what is marked in it.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use fastrand::Rng;
use tfidf_index::{Analyzer, Index, IndexBuilder, Language, Query, SearchRequest, Snippet};

use crate::create_index;

/// A snippet with its matches in brackets, and a dot where it is cut.
fn format_snippet(index: &Index, query: &str, text: &str, chars: usize) -> String {
    let Snippet { mut text, matches, cut_before, cut_after, .. } =
        index.snippet(&Query::text(query), text, chars).unwrap();
    for range in matches.iter().rev() {
        text.insert(range.end, ']');
        text.insert(range.start, '[');
    }
    format!("{}{text}{}", if cut_before { "·" } else { "" }, if cut_after { "·" } else { "" })
}

#[test]
fn the_passage_has_the_most_distinct_terms_and_the_rarest() {
    let (index, _directory) =
        create_index(&IndexBuilder::new(), &["the cat", "the dog", "the", "the ox"]);
    let gap = " and so on and so forth without end ";
    let text = ["cat cat cat cat", "the the the", "a Cat, a dog", "an ox"].join(gap);
    assert_eq!(format_snippet(&index, "the dog cat", &text, 24), "·a [Cat], a [dog] and so on·");
    assert_eq!(format_snippet(&index, "the ox", &text, 20), "·without end an [ox]");
    assert_eq!(format_snippet(&index, "zebra", &text, 13), "cat cat cat·");
    assert_eq!(format_snippet(&index, "cat", "\n the cat \n", 100), "the [cat]");
    assert_eq!(format_snippet(&index, "cat", "concatenate", 6), "concat·");
    assert_eq!(format_snippet(&index, "cat", "category", 3), "cat·");
    assert_eq!(format_snippet(&index, "category", "a category", 3), "·[cat]·");
    assert_eq!(format_snippet(&index, "cat", "", 10), "");
    let huge = format!("{}ox dog{}", "the cat ".repeat(200_000), " the cat".repeat(200_000));
    assert_eq!(format_snippet(&index, "the ox dog", &huge, 14), "·[the] cat [ox] [dog]·");
}

#[test]
fn matches_follow_the_analyzer_in_any_script() {
    let (index, _directory) = create_index(&IndexBuilder::new(), &["x"]);
    assert_eq!(
        format_snippet(&index, "istanbul STRASSE", "İstanbul Straße", 15),
        "[İstanbul] [Straße]"
    );
    assert_eq!(
        format_snippet(&index, "東京都", "私は長い間ずっと東京都に住んでいます", 9),
        "·っと[東京都]に住んで·"
    );
    let analyzer = Analyzer::default().with_language(Language::English).with_ngrams(2).unwrap();
    let (index, _directory) = create_index(&IndexBuilder::new().analyzer(analyzer), &["x"]);
    let text = "Skye is far. Many isles are near. The Isle of Skye is large.";
    assert_eq!(format_snippet(&index, "isles skye", text, 25), "·The [Isle of Skye] is·");
}

#[test]
fn any_snippet_is_a_short_piece_of_the_text_and_shows_a_match_if_there_is_one() {
    let pieces =
        ["cat", "é", "İ", "猫", "東京", "ข้าว", "ﬁ", "™", "\u{301}", " ", " ", "\n", ",", "😀"];
    let rng = &mut Rng::with_seed(1);
    for ngrams in [1, 3] {
        let analyzer = Analyzer::default().with_ngrams(ngrams).unwrap();
        let (index, _directory) =
            create_index(&IndexBuilder::new().analyzer(analyzer.clone()), &["cat"]);
        for _ in 0..3000 {
            let [query, text]: [String; 2] = [4, 80]
                .map(|most| (0..rng.usize(..most)).map(|_| rng.choice(pieces).unwrap()).collect());
            let chars = if rng.u8(..) < 4 { usize::MAX } else { rng.usize(..40) };
            let snippet = index.snippet(&Query::text(&query), &text, chars).unwrap();
            assert!(text.contains(&snippet.text) && snippet.text.chars().count() <= chars);
            assert!(snippet.matches.is_sorted_by(|a, b| a.end < b.start));
            assert!(snippet.matches.iter().all(|range| !snippet.text[range.clone()].is_empty()));
            let query_terms = analyzer.terms(&query);
            let matches = analyzer.terms(&text).iter().any(|term| query_terms.contains(term));
            assert_eq!(!snippet.matches.is_empty(), matches && chars > 0, "{query:?} in {text:?}");
        }
    }
}

thread_local! {
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Counts the bytes that each thread allocates: a measure of work that does not depend on timing.
struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[allow(unsafe_code)]
// SAFETY: both methods pass their arguments to `System`, and the counter does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().wrapping_add(layout.size()));
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System.alloc` with this `layout`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn count_allocated_bytes<T>(action: impl FnOnce() -> T) -> usize {
    ALLOCATED_BYTES.set(0);
    drop(action());
    ALLOCATED_BYTES.get()
}

#[test]
fn the_cost_of_a_snippet_does_not_grow_with_the_query() {
    // Each text has one of the first 1,000 terms, so both queries give the same 1,000 snippets.
    let join_terms =
        |terms: std::ops::Range<usize>| String::from_iter(terms.map(|n| format!("w{n} ")));
    let mut texts = Vec::from_iter((0..1000).map(|number| format!("before w{number} after")));
    texts.push(join_terms(1000..5000));
    let (index, _directory) = create_index(&IndexBuilder::new(), &texts);
    let [short, long] = [1000, 5000].map(|term_count| {
        let q = Some(join_terms(0..term_count));
        let request =
            SearchRequest { q, k: 1000, without: vec!["w4999".into()], ..Default::default() };
        let with_snippets = SearchRequest { snippets: true, ..request.clone() };
        let hits = index.execute(&with_snippets).unwrap().hits;
        assert_eq!(
            hits.iter().filter(|hit| hit.snippet.as_ref().unwrap().matches.len() == 1).count(),
            1000
        );
        let respond = |request| count_allocated_bytes(|| index.execute(request).unwrap());
        let query = index.query(&request).unwrap();
        let highlight =
            |count| count_allocated_bytes(|| index.snippets(&query, &texts[..count], 200).unwrap());
        [respond(&with_snippets) - respond(&request), highlight(1000) - highlight(0)]
    });
    assert!(
        short.iter().zip(long).all(|(short, long)| long < short + short / 10),
        "{short:?}, {long:?}"
    );
}
