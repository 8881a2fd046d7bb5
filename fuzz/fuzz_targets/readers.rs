//! Any file is read as documents, or is rejected with a message.

#![no_main]

use std::{hint::black_box, path::Path};

use libfuzzer_sys::fuzz_target;
use tfidf_index::{Chunking, FieldEntry, FieldMapping, FieldType};
use tfidf_io::{Error, Options, RecordReader};

const FORMATS: [&str; 9] =
    ["json", "csv", "tsv", "plain-tsv", "trec", "ciff", "lines", "html", "text"];

fn read_documents(path: &Path, options: Options) -> Result<(), Error> {
    let reader = RecordReader::new(options)?;
    reader.read_files(&[path])?.try_for_each(|batch| {
        batch?.for_each(|record| {
            assert!(!record.id().is_empty());
            assert!(record.texts().all(|(text, weight)| !text.is_empty() && weight > 0));
            assert!(record.fields().all(|(name, _)| name == "f"));
            black_box(record.location());
            Ok::<_, Error>(())
        })
    })?;
    reader.finish().map(drop)
}

fuzz_target!(|input: &[u8]| {
    let [format, flags, bytes @ ..] = input else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let has_flag = |bit: u8| flags >> bit & 1 == 1;
    let field = FieldEntry { name: "f".into(), field_type: FieldType::Number, weight: 1 };
    let options = Options {
        format: FORMATS[usize::from(*format) % FORMATS.len()].parse().ok(),
        encoding: has_flag(0).then(|| "shift_jis".parse().unwrap()),
        escape: has_flag(1).then(|| "\\".parse().unwrap()),
        fields: has_flag(2).then_some(field).into_iter().collect(),
        is_update: has_flag(3),
        mapping: FieldMapping {
            text_fields: has_flag(4).then(|| "a.b^2".parse().unwrap()).into_iter().collect(),
            terms_field: has_flag(5).then(|| "t".into()),
            chunking: has_flag(6).then_some(Chunking { words: 4, overlap: 1 }),
            ..FieldMapping::default()
        },
        ..Options::default()
    };
    let result = read_documents(file.path(), options);
    assert!(result.err().is_none_or(|error| !error.to_string().is_empty()));
});
