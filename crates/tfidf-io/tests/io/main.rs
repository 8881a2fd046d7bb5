//! Every input and export format, through the public API.

mod chunks;
mod ciff;
mod directories;
mod files;
mod html;
mod json;
mod output;
mod parquet;
mod records;
mod tables;
mod trec;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tfidf_index::{FieldEntry, FieldMapping, FieldType};
use tfidf_io::{Batch, Error, Note, Options, RecordReader, Remedy, Summary};

/// A record with its parts joined by spaces, and a weight other than 1 shown as `^weight`.
#[derive(Debug, PartialEq)]
struct TestDocument {
    id: String,
    text: String,
    fields: Vec<String>,
}

fn to_documents(pairs: &[(&str, &str)]) -> Vec<TestDocument> {
    pairs
        .iter()
        .map(|&(id, text)| TestDocument { id: id.into(), text: text.into(), fields: vec![] })
        .collect()
}

fn save_file(name: &str, content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join(name);
    fs::write(&path, content).unwrap();
    (directory, path)
}

fn read_paths(
    paths: &[impl AsRef<Path>],
    options: &Options,
) -> Result<(Vec<TestDocument>, Summary), Error> {
    let reader = RecordReader::new(options.clone())?;
    let corpus = reader.read_files(paths)?;
    let (bytes_total, documents) = (corpus.bytes_total(), collect_documents(corpus)?);
    assert_eq!(Some(reader.bytes_read()), bytes_total);
    Ok((documents, reader.finish()?))
}

fn collect_documents(
    batches: impl IntoIterator<Item = Result<Batch, Error>>,
) -> Result<Vec<TestDocument>, Error> {
    let mut docs = Vec::new();
    for batch in batches {
        batch?.for_each(|record| {
            let parts = record.texts().map(|(text, weight)| match weight {
                1 => text.to_string(),
                _ => format!("{text}^{weight}"),
            });
            docs.push(TestDocument {
                id: record.id().into(),
                text: parts.collect::<Vec<_>>().join(" "),
                fields: record.fields().map(|(name, value)| format!("{name}={value}")).collect(),
            });
            Ok::<_, Error>(())
        })?;
    }
    Ok(docs)
}

fn read_with(
    name: &str,
    content: impl AsRef<[u8]>,
    options: &Options,
) -> Result<(Vec<TestDocument>, Summary), Error> {
    let (_directory, path) = save_file(name, content);
    read_paths(&[path], options)
}

#[track_caller]
fn read_file(name: &str, content: impl AsRef<[u8]>) -> Vec<TestDocument> {
    read_with(name, content, &Options::default()).unwrap().0
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, Error>, phrases: &[&str]) {
    let error = result.unwrap_err();
    let remedy = error
        .remedy()
        .map(|Remedy { option, example }| format!("{option}={}", example.unwrap_or("")));
    let message = format!("{error} {}", remedy.unwrap_or_default());
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?} in {message:?}");
}

#[track_caller]
fn assert_rejected(name: &str, content: impl AsRef<[u8]>, phrases: &[&str]) {
    assert_error(read_with(name, content, &Options::default()), phrases);
}

fn with_format(name: &str) -> Options {
    Options { format: Some(name.parse().unwrap()), ..Options::default() }
}

fn select_fields(id: Option<&str>, texts: &[&str], fields: &[&str]) -> Options {
    Options {
        mapping: FieldMapping {
            id_field: id.map(Into::into),
            text_fields: texts.iter().map(|field| field.parse().unwrap()).collect(),
            ..FieldMapping::default()
        },
        fields: (fields.iter())
            .map(|&name| FieldEntry { name: name.into(), field_type: FieldType::Stored, weight: 1 })
            .collect(),
        ..Options::default()
    }
}

fn seed_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
