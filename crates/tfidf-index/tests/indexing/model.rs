//! Random documents, and a comparison of a segment with what they should give.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
};

use fastrand::Rng;
use tfidf_index::{
    Analyzer, Document, FieldType, FieldValue, IndexBuilder, Timestamp, Tokenizer, ValueField,
};
use tfidf_read::{PositionLists, SegmentReader, ValueBoundary};

const TEXT_FIELDS: [&str; 3] = ["title", "body", "note"];
const WEIGHTS: [u8; 3] = [3, 1, 200];
/// The weight of text that has no field.
const UNNAMED_WEIGHT: u8 = 2;
const VALUE_FIELDS: [(&str, FieldType); 3] =
    [("tag", FieldType::Keyword), ("price", FieldType::Number), ("day", FieldType::Date)];

pub struct ModelDocument {
    pub id: String,
    /// Each text value's field and words.
    texts: Vec<(Option<usize>, Vec<String>)>,
    /// The values of each of [`VALUE_FIELDS`].
    values: [Vec<FieldValue>; 3],
}

pub fn create_builder() -> IndexBuilder {
    let builder = IndexBuilder::new().analyzer(Analyzer::new(Tokenizer::Simple));
    let builder = builder.filter_field("tag").number_field("price").date_field("day");
    TEXT_FIELDS
        .into_iter()
        .zip(WEIGHTS)
        .fold(builder, |b, (name, weight)| b.text_field(name, weight))
}

/// Documents with Zipfian words, so that some terms are columns and others short lists.
pub fn generate_documents(seed: u64, count: usize) -> Vec<ModelDocument> {
    let mut rng = Rng::with_seed(seed);
    let max_values = rng.usize(1..=2) * rng.usize(1..=2);
    let generate_text = |rng: &mut Rng| {
        let length = if rng.u32(..200) == 0 { rng.usize(..3000) } else { rng.usize(..12) };
        let words = (0..length).map(|_| format!("w{}", 400f64.powf(rng.f64() * rng.f64()) as u32));
        let words = words.collect();
        (rng.usize(..10).checked_sub(1).map(|field| field % 3), words)
    };
    let generate_value = |rng: &mut Rng, field: usize| match (field, rng.u8(..4)) {
        (0, _) => format!("tag é{}", rng.u32(..300)).into(),
        (1, 0) => (u64::MAX - rng.u64(..3000)).into(),
        (1, 1) => (rng.f64() * 1e3 - 500.0).into(),
        (1, _) => rng.i64(-20..20).into(),
        _ => Timestamp::from_second(rng.i64(-50..50) * 86_400).unwrap().into(),
    };
    let generate = |number: usize| ModelDocument {
        id: match number / 40 % 3 {
            0 => format!("doc-{number:03}"),
            1 => format!("{}-{number}", rng.u8(..3)),
            _ => format!("{number}.txt"),
        },
        texts: (0..rng.usize(..4)).map(|_| generate_text(&mut rng)).collect(),
        values: [0, 1, 2].map(|field| {
            (0..rng.usize(..=max_values)).map(|_| generate_value(&mut rng, field)).collect()
        }),
    };
    (0..count).map(generate).collect()
}

impl ModelDocument {
    pub fn repeat_texts(&mut self, times: usize) {
        for (_, words) in &mut self.texts {
            *words = words.iter().cycle().take(words.len() * times).cloned().collect();
        }
    }

    pub fn to_document(&self) -> Document<'_> {
        let mut document = Document::empty(&self.id);
        for (field, words) in &self.texts {
            document = match field {
                Some(field) => document.field_text(TEXT_FIELDS[*field], words.join(" ")),
                None => document.weighted_text(words.join(" "), UNNAMED_WEIGHT),
            };
        }
        for ((name, _), values) in VALUE_FIELDS.into_iter().zip(&self.values) {
            document = values.iter().fold(document, |d, value| d.field_value(name, value.clone()));
        }
        document
    }
}

/// Compares a segment without deletions with `documents`.
pub fn assert_segment_matches(segment: &SegmentReader, documents: &[&ModelDocument]) {
    assert_eq!(segment.document_count() as usize, documents.len());
    for (document, doc) in documents.iter().zip(0..) {
        assert_eq!(segment.id(doc).unwrap(), document.id);
        assert_eq!(segment.docs_with_id(&document.id).unwrap(), [doc]);
    }
    assert_terms_match(segment, documents);
    assert_boundaries_match(segment, documents);
    (0..VALUE_FIELDS.len()).for_each(|field| assert_values_match(segment, documents, field));
}

fn assert_terms_match(segment: &SegmentReader, documents: &[&ModelDocument]) {
    // For each term and document, each occurrence's position and field.
    let mut occurrences = BTreeMap::<&str, Vec<Vec<(u32, Option<usize>)>>>::new();
    for (doc, document) in documents.iter().enumerate() {
        let texts = document.texts.iter().filter(|(_, words)| !words.is_empty());
        // `None` is the unused position after each value.
        let slots = texts.flat_map(|(f, words)| words.iter().map(|w| Some((w, *f))).chain([None]));
        for ((word, field), position) in slots.zip(0..).filter_map(|(slot, p)| Some((slot?, p))) {
            let by_doc = occurrences.entry(word).or_insert_with(|| vec![vec![]; documents.len()]);
            by_doc[doc].push((position, field));
        }
    }
    assert_eq!(segment.entry().term_count as usize, occurrences.len());

    let mut docs: Vec<u32> = (0..segment.document_count()).collect();
    Rng::with_seed(0).shuffle(&mut docs[..documents.len() / 4]);
    let (mut lists, mut counts) = (PositionLists::default(), vec![0; docs.len()]);
    for (term, by_doc) in occurrences {
        let expected = || docs.iter().map(|&doc| by_doc[doc as usize].iter());
        let postings = segment.lexicon().find(term.as_bytes()).unwrap().unwrap();
        postings.cursor().lookup_frequencies(&docs, &mut counts).unwrap();
        let get_weight = |field: Option<usize>| field.map_or(UNNAMED_WEIGHT, |f| WEIGHTS[f]);
        let totals = expected().map(|found| found.map(|o| u32::from(get_weight(o.1))).sum::<u32>());
        assert!(totals.eq(counts.iter().copied()), "counts of {term}");

        segment.positions(&postings).unwrap().unwrap().read(&docs, &mut lists).unwrap();
        let positions = expected().map(|found| found.map(|o| o.0).collect::<Vec<_>>());
        assert!(positions.eq(lists.iter()), "positions of {term}");

        for field in 0..TEXT_FIELDS.len() {
            let count =
                |doc: u32| by_doc[doc as usize].iter().filter(|o| o.1 == Some(field)).count();
            let mut field_postings = Vec::new();
            if let Some(mut cursor) =
                segment.field_cursor(field, term.as_bytes(), &WEIGHTS).unwrap()
            {
                cursor.lookup_frequencies(&docs, &mut counts).unwrap();
                assert!(
                    docs.iter().zip(&counts).all(|(&doc, &found)| found as usize == count(doc))
                );
                let visit = |docs: &[u32], counts: &[u32]| {
                    field_postings.extend(docs.iter().zip(counts).map(|(&d, &c)| (d, c as usize)));
                };
                cursor.read(0..segment.document_count(), visit).unwrap();
            }
            let expected = (0..segment.document_count()).map(|doc| (doc, count(doc)));
            assert!(expected.filter(|p| p.1 > 0).eq(field_postings), "{term} in field {field}");
        }
    }
}

fn assert_boundaries_match(segment: &SegmentReader, documents: &[&ModelDocument]) {
    let (layout, mut boundaries) = (segment.text_layout().unwrap(), Vec::new());
    for (document, doc) in documents.iter().zip(0..) {
        let (mut expected, mut end) = (Vec::new(), 0);
        for (field, words) in document.texts.iter().filter(|(_, words)| !words.is_empty()) {
            end += u32::from(end > 0) + words.len() as u32;
            expected.push(ValueBoundary { end, field: *field });
        }
        let field = expected.pop().and_then(|last| last.field);
        expected.push(ValueBoundary { end: u32::MAX, field });
        layout.value_boundaries(doc, &mut boundaries).unwrap();
        assert_eq!(boundaries, expected, "document {doc}");
    }
}

fn assert_values_match(segment: &SegmentReader, documents: &[&ModelDocument], field: usize) {
    let field_type = VALUE_FIELDS[field].1;
    let values = segment.doc_values(ValueField { field_type, index: 0 }).unwrap();
    let mut is_multi_valued = false;
    for (document, doc) in documents.iter().zip(0..) {
        let expected = BTreeSet::from_iter(document.values[field].iter().cloned());
        is_multi_valued |= expected.len() > 1;
        assert_eq!(values.read_values(doc).unwrap(), Vec::from_iter(expected));
    }
    assert_eq!(values.offsets().is_some(), is_multi_valued);

    let distinct = BTreeSet::from_iter(documents.iter().flat_map(|d| &d.values[field]));
    let count = distinct.len() as u32;
    assert_eq!(values.value_count(), count);
    for (value, ordinal) in distinct.into_iter().zip(0..).step_by(7) {
        let (included, excluded) = (Bound::Included(value), Bound::Excluded(value));
        assert_eq!(values.ordinal_range(included, included).unwrap(), ordinal..ordinal + 1);
        assert_eq!(values.ordinal_range(Bound::Unbounded, excluded).unwrap(), 0..ordinal);
        assert_eq!(values.ordinal_range(excluded, Bound::Unbounded).unwrap(), ordinal + 1..count);
    }
}
