//! Which documents and schemas are accepted, and what comes back.

use tfidf_index::{
    Analyzer, Document, DocumentError, Error, FieldValue, Index, IndexBuilder, Language,
};
use tfidf_read::{PositionLists, ValueBoundary};

use crate::{build_index, open_segment};

fn read_positions(directory: &tempfile::TempDir, term: &str) -> Option<Vec<u32>> {
    let (segment, mut lists) = (open_segment(directory), PositionLists::default());
    let postings = segment.lexicon().find(term.as_bytes()).unwrap().unwrap();
    segment.positions(&postings).unwrap()?.read(&[0], &mut lists).unwrap();
    Some(lists.get(0).to_vec())
}

#[test]
fn positions_are_indexed_unless_they_are_turned_off() {
    let documents = || [Document::new("a", "to be or not to be").text("be")];
    let directory = build_index(&IndexBuilder::new(), documents());
    assert_eq!(read_positions(&directory, "be"), Some(vec![1, 5, 7]));
    let directory = build_index(&IndexBuilder::new().positions(false), documents());
    assert_eq!(read_positions(&directory, "be"), None);
}

#[test]
fn a_long_text_has_the_positions_of_its_tokens() {
    let analyzer = Analyzer::default().with_language(Language::English);
    let text = "the x-ray of a 東京 moon, and the\n".repeat(9000);
    let mut expected = Vec::new();
    analyzer.for_each_token(&text, |t| expected.extend((t.term == "moon").then_some(t.position)));
    let directory =
        build_index(&IndexBuilder::new().analyzer(analyzer), [Document::new("a", &text)]);
    assert_eq!(read_positions(&directory, "moon"), Some(expected));
    let index = Index::open(&directory).unwrap();
    assert_eq!(index.document(index.doc("a").unwrap()).unwrap().text, Some(text));
}

#[test]
fn a_value_keeps_its_field_beside_a_longer_text_without_tokens() {
    let builder = IndexBuilder::new().text_field("title", 1).text_field("body", 1);
    let document = Document::empty("a").field_text("title", "x").field_text("body", "...");
    let (segment, mut values) = (open_segment(build_index(&builder, [document])), Vec::new());
    segment.text_layout().unwrap().value_boundaries(0, &mut values).unwrap();
    assert_eq!(values, [ValueBoundary { end: u32::MAX, field: Some(0) }]);
}

#[test]
fn given_terms_have_consecutive_positions() {
    let document = Document::empty("a").terms(["x", "y"]).term_counts([("y", 9)]).terms(["y"]);
    let directory = build_index(&IndexBuilder::new(), [document]);
    assert_eq!(read_positions(&directory, "y"), Some(vec![0, 1, 2]));
}

#[test]
fn a_huge_count_takes_a_few_bytes() {
    let counts = [4_000_000_000, 254, 255, 256, 1];
    let documents = (0..500).map(|doc| {
        Document::empty(doc.to_string()).term_counts([("a", counts[doc % 5]), ("a", 1), ("a", 1)])
    });
    // At one word for each 255 occurrences, these postings would take 6 GB.
    let directory = build_index(&IndexBuilder::new(), documents);
    let (segment, mut found) = (open_segment(&directory), Vec::new());
    segment
        .lexicon()
        .postings(0)
        .unwrap()
        .read(|_, counts| found.extend_from_slice(counts))
        .unwrap();
    assert_eq!(found, counts.map(|count| count + 2).repeat(100));
}

#[test]
fn fields_come_back_typed() {
    let builder = IndexBuilder::new().text_field("title", 2).store_field("ratio").label("nightly");
    let builder = builder.number_field("price").store_field("price").filter_field("year");
    let document = Document::empty("a")
        .field_text("title", "Moon")
        .text("rock")
        .field_value("ratio", 0.1 + 0.2)
        .field("price", "$399.00")
        .field("price", "")
        .field_value("price", 0.5)
        .field_value("price", f64::NAN)
        .field("day", "31.12.2020")
        .field_value("year", 1987.0);
    let directory = build_index(&builder.date_field("day").date_format("%d.%m.%Y"), [document]);
    let index = Index::open(&directory).unwrap();
    let doc = index.doc("a").unwrap();

    let expected = [
        ("ratio", vec!["0.30000000000000004".into()]),
        ("price", vec![0.5.into(), 399.into()]),
        ("day", vec![FieldValue::parse_date("2020-12-31").unwrap()]),
    ];
    assert_eq!(index.document(doc).unwrap().values, expected.map(|(name, v)| (name.to_owned(), v)));
    assert_eq!(index.keyword_values(doc).unwrap(), [("year".into(), vec!["1987".to_owned()])]);
    let texts = index.text_values(doc).unwrap().into_iter().map(|v| (v.field, v.text, v.weight));
    assert!(texts.eq([(Some("title".into()), "Moon".into(), 2), (None, "rock".into(), 1)]));
}

#[test]
fn a_rejected_value_names_its_field_and_changes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let builder = IndexBuilder::new().number_field("price").date_field("day");
    let mut writer = builder.create(&directory).unwrap();
    let create_document = || Document::new("a", "rejected");
    for (document, expected) in [
        (create_document().field("price", "1,5"), r#""price": the value of "1,5" depends on"#),
        (create_document().field("price", "cheap"), r#""price": "cheap" is not a"#),
        (create_document().field_value("price", FieldValue::Integer((1 << 64) + 1)), "64-bit"),
        (create_document().field("day", "01/02/2020"), r#""day": "01/02/2020" is not a valid"#),
        (create_document().field_value("day", 5), r#"date field "day": 5 is a number"#),
        (create_document().field_text("title", "x"), r#"no text field named "title""#),
        (create_document().weighted_text("x", 0), "weight must be from 1 to 255"),
    ] {
        let message = writer.add(document).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    writer.add(Document::new("b", "accepted")).unwrap();
    writer.commit().unwrap();
    assert_eq!(open_segment(&directory).entry().term_count, 1);
}

#[test]
fn an_invalid_schema_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let builder = IndexBuilder::new;
    for (builder, expected) in [
        (builder().text_field("title", 0), DocumentError::ZeroWeight),
        (
            builder().date_format("dd.MM"),
            DocumentError::InvalidDateFormat { format: "dd.MM".into() },
        ),
        (
            builder().number_field("x").date_field("x"),
            DocumentError::ConflictingTypes { field: "x".into() },
        ),
    ] {
        assert!(matches!(builder.create(&directory), Err(Error::Document(e)) if e == expected));
    }
}
