//! Positions, field counts, doc values and words survive threads, spills, deletions and merges.

use std::fs;

use tfidf_index::{Document, FieldType, FieldValue, Index, IndexBuilder, Language, ValueField};
use tfidf_read::Snapshot;

use crate::{build_index, model::*, open_segment};

#[test]
fn a_built_segment_matches_the_model() {
    for (seed, count) in [1, 15, 16, 65, 129, 256, 700, 3000].into_iter().enumerate() {
        let documents = generate_documents(seed as u64, count);
        let builder = create_builder();
        let directory = build_index(&builder, documents.iter().map(ModelDocument::to_document));
        assert_segment_matches(&open_segment(&directory), &Vec::from_iter(&documents));
    }
}

#[test]
fn documents_that_are_inverted_in_chunks_match_the_model() {
    let mut documents = generate_documents(10, 12);
    documents.iter_mut().step_by(2).for_each(|document| document.repeat_texts(9000));
    let directory =
        build_index(&create_builder(), documents.iter().map(ModelDocument::to_document));
    assert_segment_matches(&open_segment(&directory), &Vec::from_iter(&documents));
}

#[test]
fn threads_and_spills_do_not_change_the_segment() {
    let documents = generate_documents(20, 2500);
    let builder = create_builder().language(Language::English).store_text(false);
    let fingerprints = [(1, 1 << 30), (3, 1 << 30), (1, 300_000)].map(|(threads, memory)| {
        let directory = tempfile::tempdir().unwrap();
        let mut writer =
            builder.clone().threads(threads).memory(memory).create(&directory).unwrap();
        let batches =
            documents.chunks(37).map(|batch| batch.iter().map(ModelDocument::to_document));
        writer.add_batches(batches.map(|batch| Ok(Vec::from_iter(batch)))).unwrap();
        writer.commit().unwrap();
        open_segment(&directory).entry().file.fingerprint
    });
    assert_eq!(fingerprints, [fingerprints[0]; 3]);
}

#[test]
fn a_merged_segment_matches_the_model() {
    for (seed, deletion_interval) in [(30, 2), (31, 7), (32, 1500)] {
        let documents = generate_documents(seed, 2000);
        let builder = create_builder();
        let directory = build_index(&builder, documents[..1300].iter().map(|d| d.to_document()));
        let mut writer = builder.open(&directory).unwrap();
        documents[1300..].iter().for_each(|document| writer.add(document.to_document()).unwrap());
        documents
            .iter()
            .step_by(deletion_interval)
            .for_each(|document| writer.delete(&document.id));
        writer.merge();
        writer.commit().unwrap();
        let live = documents.iter().enumerate().filter(|(doc, _)| doc % deletion_interval != 0);
        assert_segment_matches(&open_segment(&directory), &Vec::from_iter(live.map(|(_, d)| d)));
    }
}

#[test]
fn more_than_65_535_values_get_wide_ordinals() {
    let prices = (0..66_000u32).map(|doc| (doc, doc * 7919 % 66_000));
    let documents =
        prices.clone().map(|(doc, p)| Document::empty(doc.to_string()).field_value("p", p));
    let directory = build_index(&IndexBuilder::new().number_field("p"), documents);
    let segment = open_segment(&directory);
    let values =
        segment.doc_values(ValueField { field_type: FieldType::Number, index: 0 }).unwrap();
    assert!(prices.into_iter().all(|(doc, price)| values.ordinals().get(doc as usize) == price));
}

#[test]
fn a_stemmed_segment_maps_its_words_to_their_terms() {
    let builder = IndexBuilder::new().language(Language::English);
    let documents = [Document::new("a", "Running the runs"), Document::new("b", "apples zebra")];
    let directory = build_index(&builder, documents);
    let mut writer = builder.open(&directory).unwrap();
    writer.add(Document::new("c", "Zebras run")).unwrap();
    writer.delete("b");
    writer.merge();
    writer.commit().unwrap();

    let segment = open_segment(&directory);
    let words = segment.words().unwrap().unwrap().stream().into_str_vec().unwrap();
    let read_term = |ordinal| String::from_utf8(segment.term(ordinal).unwrap()).unwrap();
    let pairs = words.into_iter().map(|(word, ordinal)| format!("{word}:{}", read_term(ordinal)));
    assert_eq!(Vec::from_iter(pairs), ["run:run", "running:run", "runs:run", "zebras:zebra"]);
}

#[test]
fn format_1_keywords_have_the_same_values_before_and_after_a_merge() {
    let directory = tempfile::tempdir().unwrap();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/stemmed");
    for entry in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), directory.path().join(entry.file_name())).unwrap();
    }
    let read_keywords = || {
        let snapshot = Snapshot::open(directory.path()).unwrap();
        let mut keywords: Vec<Vec<FieldValue>> = Vec::new();
        for segment in &snapshot.segment_set().segments {
            let values =
                segment.doc_values(ValueField { field_type: FieldType::Keyword, index: 0 });
            let (values, live) = (values.unwrap(), segment.live().unwrap());
            keywords.extend(live.docs().map(|doc| values.read_values(doc).unwrap()));
        }
        keywords
    };
    let mut expected = read_keywords();
    assert!(expected.iter().any(|values| !values.is_empty()));

    let field = Index::open(&directory).unwrap().filter_fields().remove(0);
    let mut writer = IndexBuilder::new().open(&directory).unwrap();
    writer.add(Document::new("added", "running").field(field, "new")).unwrap();
    writer.merge();
    writer.commit().unwrap();
    expected.push(vec!["new".into()]);
    assert_eq!(read_keywords(), expected);

    let segment = open_segment(&directory);
    assert!(segment.positions(&segment.lexicon().postings(0).unwrap()).unwrap().is_none());
    assert!(segment.words().unwrap().is_none());
}
