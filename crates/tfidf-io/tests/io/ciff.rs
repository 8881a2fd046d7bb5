use tfidf_index::{Document, Index, IndexBuilder};

use super::*;

/// Exports an index of more documents than one import partition, the first of them deleted.
fn export_index(directory: &Path, document_count: u32) -> (Index, PathBuf) {
    let mut writer = IndexBuilder::new().create(directory.join("exported")).unwrap();
    for number in 0..document_count {
        let text = format!("{} w{}", "moon ".repeat(number as usize % 3), number % 7);
        writer
            .add(Document::new(format!("d{number}"), if number == 2 { "" } else { &text }))
            .unwrap();
    }
    writer.delete("d0");
    writer.commit().unwrap();
    let (index, path) =
        (Index::open(directory.join("exported")).unwrap(), directory.join("a.ciff"));
    tfidf_io::write_ciff(&index, &path).unwrap();
    (index, path)
}

fn list_postings(index: &Index) -> Vec<(String, String, u32)> {
    let mut entries = Vec::new();
    let visit = |term: &str, _| {
        let postings = index.postings(term).unwrap().into_iter();
        entries.extend(postings.map(|(doc, count)| (term.into(), index.id(doc).unwrap(), count)));
    };
    index.for_each_term(visit).unwrap();
    entries
}

#[test]
fn an_export_imports_as_the_same_postings() {
    let directory = TempDir::new().unwrap();
    let (exported, path) = export_index(directory.path(), 5000);
    let mut writer = IndexBuilder::new().create(directory.path().join("imported")).unwrap();
    let reader = RecordReader::new(Options::for_new_index(&writer)).unwrap();
    assert_eq!(reader.ingest(&mut writer, reader.read_files(&[path]).unwrap()).unwrap().notes, []);
    assert_eq!(writer.commit().unwrap().documents, 4999);
    let imported = Index::open(directory.path().join("imported")).unwrap();
    assert_eq!(list_postings(&imported), list_postings(&exported));
}

#[test]
fn a_truncated_or_extended_file_is_an_error() {
    let directory = TempDir::new().unwrap();
    let bytes = fs::read(export_index(directory.path(), 5).1).unwrap();
    for len in 0..bytes.len() {
        assert_rejected("a.ciff", &bytes[..len], &["a.ciff", "bad CIFF"]);
    }
    assert_rejected("a.ciff", bytes.repeat(2), &["bytes follow"]);
}
