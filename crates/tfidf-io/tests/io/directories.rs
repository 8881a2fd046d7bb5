use std::sync::Arc;

use arrow_array::StringArray;
use tfidf_index::FileSelection;
use tfidf_io::SkipReason::{self, Binary, ExternalLink, Hidden};

use super::*;

fn create_tree(files: &[(&str, &[u8])]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    directory
}

/// The ids relative to `root`, and the notes.
fn list_ids(root: &Path, files: FileSelection) -> (Vec<String>, Vec<Note>) {
    let options =
        Options { mapping: FieldMapping { files, ..Default::default() }, ..Default::default() };
    let (documents, summary) = read_paths(&[root], &options).unwrap();
    let prefix_len = root.as_os_str().len() + 1;
    let ids = documents
        .iter()
        .map(|document| document.id[prefix_len..].replace(std::path::MAIN_SEPARATOR, "/"));
    (ids.collect(), summary.notes)
}

fn skipped(counts: &[(SkipReason, u64)]) -> Vec<Note> {
    vec![Note::Skipped(counts.into())]
}

#[test]
fn the_files_of_another_index_are_skipped() {
    let tree = create_tree(&[
        ("index/notes.md", b"text"),
        ("index/tfidf.lock", b""),
        ("index/tfidf.manifest", b"\x02"),
        ("index/tfidf.sync", b"\xff\xfe\xfd"),
        ("tfidf.md", b"text"),
    ]);
    let (ids, notes) = list_ids(tree.path(), FileSelection::default());
    assert_eq!(ids, ["index/notes.md", "tfidf.md"]);
    assert_eq!(notes, skipped(&[(Binary, 3)]));
}

#[test]
fn a_directory_is_walked_in_order_and_skipped_entries_are_counted() {
    let tree = create_tree(&[
        ("z.md", b"last"),
        ("b/rows.csv", b"id,text\nr,row"),
        ("b/_SUCCESS", b""),
        ("_a.txt.xz", &liblzma::encode_all(&b"first"[..], 0).unwrap()),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0"),
        (".git/config", b"hidden"),
        ("index/notes", b"excluded"),
    ]);
    let path = |name| tree.path().join(name).display().to_string();
    let options =
        Options { index_directory: Some(path("b/../index").into()), ..Options::default() };
    let (read, summary) = read_paths(&[tree.path(), &tree.path().join("b")], &options).unwrap();
    assert_eq!(
        read,
        to_documents(&[(&path("_a.txt.xz"), "first"), ("r", "row"), (&path("z.md"), "last")])
    );
    assert_eq!(summary.notes, skipped(&[(Binary, 1), (Hidden, 2)]));

    assert_error(read_paths(&[path("logo.png")], &options), &["logo.png", "not a text file"]);
    assert_eq!(read_paths(&[path(".git/config")], &options).unwrap().0[0].text, "hidden");
    assert_error(read_paths(&[path("missing.csv")], &options), &["missing.csv"]);
    assert_error(read_paths(&[path("index")], &options), &["index directory itself"]);
}

#[test]
fn globs_and_gitignore_select_files() {
    let names = ["a.md", "b.txt", "build/c.md", "guide/d.md", "guide/e.txt"];
    let tree = create_tree(&names.map(|name| (name, &b"text"[..])));
    fs::write(tree.path().join(".gitignore"), "build/\n").unwrap();
    let select = |include: &[&str], exclude: &[&str], gitignore| {
        let [include, exclude] =
            [include, exclude].map(|globs| globs.iter().map(|&g| g.into()).collect());
        list_ids(tree.path(), FileSelection { include, exclude, gitignore, follow_links: false })
    };
    assert_eq!(select(&[], &[], false).0, names);
    assert_eq!(select(&["*.md"], &[], true).0, ["a.md", "guide/d.md"]);
    assert_eq!(select(&["guide/"], &["*.txt"], false).0, ["guide/d.md"]);
    assert_eq!(select(&["**/*.md"], &["guide/**", "build"], false).0, ["a.md"]);
    assert_eq!(select(&["*.md", "*.mkd"], &[], false).1[0], Note::UnmatchedGlob("*.mkd".into()));
}

#[test]
fn partition_directories_are_fields_and_dataset_metadata_is_skipped() {
    let batch = records::create_batch([("text", Arc::new(StringArray::from(vec!["row"])))]);
    let part = records::to_parquet(&batch, None);
    let tree = create_tree(&[
        ("year=2020/city=New%20York/part-0.parquet", &part),
        ("year=2020/city=New%20York/_committed_12", b"{}"),
        ("year=2021/city=__HIVE_DEFAULT_PARTITION__/part-0.parquet", &part),
        ("_temporary/0/part-1.parquet", &part),
        ("_started_12", b""),
    ]);
    let documents =
        read_paths(&[tree.path()], &select_fields(None, &[], &["year", "city"])).unwrap().0;
    let fields: Vec<_> = documents.iter().map(|document| document.fields.join(",")).collect();
    assert_eq!(fields, ["year=2020,city=New York", "year=2021"]);
}

#[cfg(unix)]
#[test]
fn each_file_is_read_once_and_external_links_only_on_request() {
    let names = ["in/a/1", "in/b/2", "in/.data/3", "secret/key"];
    let tree = create_tree(&names.map(|name| (name, &b"text"[..])));
    for (link, target) in [
        ("a/to-b", "../b"),
        ("b/to-a", "../a"),
        ("0-alias", "a/1"),
        ("mounted", ".data/3"),
        ("root", "."),
        ("loop", "loop"),
        ("broken", "missing"),
        ("ssh", "../secret"),
        ("ssh-key", "../secret/key"),
    ] {
        std::os::unix::fs::symlink(target, tree.path().join("in").join(link)).unwrap();
    }
    let list = |follow_links| {
        list_ids(&tree.path().join("in"), FileSelection { follow_links, ..Default::default() })
    };
    let (ids, notes) = list(false);
    assert_eq!(ids, ["a/1", "b/2", "mounted"]);
    assert_eq!(notes, skipped(&[(Binary, 2), (Hidden, 1), (ExternalLink, 2)]));
    assert_eq!(list(true).0, ["a/1", "b/2", "mounted", "ssh/key"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_have_distinct_ids() {
    use std::os::unix::ffi::OsStrExt;
    let tree = create_tree(&[]);
    for name in [b"caf\xe8.txt", b"caf\xe9.txt"] {
        fs::write(tree.path().join(std::ffi::OsStr::from_bytes(name)), "text").unwrap();
    }
    assert_eq!(list_ids(tree.path(), FileSelection::default()).0, ["caf\\xe8.txt", "caf\\xe9.txt"]);
}
