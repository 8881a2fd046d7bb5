//! `sync`, chunks, and the ids of files.

use std::time::{Duration, SystemTime};

use crate::*;

/// Saves a file with an old modification time, as only such a file's metadata is cached.
fn save_old(directory: &TestDirectory, name: &str, content: &str) {
    directory.save(name, content);
    let file = fs::File::options().write(true).open(directory.path(name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
}

/// The numbers of added, replaced and deleted documents.
#[track_caller]
fn count_changes(directory: &TestDirectory, command: &str) -> [u64; 3] {
    let commit = &directory.json(command)[0];
    ["added", "replaced", "deleted"].map(|key| commit[key].as_u64().unwrap())
}

fn dump_sorted(directory: &TestDirectory, index: &str) -> Vec<Value> {
    let mut documents = directory.json(&format!("dump {index}"));
    documents.sort_by_key(|document| document["id"].to_string());
    documents
}

#[test]
fn sync_indexes_only_changes_and_equals_a_fresh_build() {
    for flags in
        ["--exclude *.log", "--exclude *.log --no-store", "--exclude *.log --chunk-words 9"]
    {
        let directory = TestDirectory::new();
        for name in ["same.md", "edited.md", "removed.md", "skipped.log"] {
            save_old(&directory, &format!("docs/{name}"), "moon");
        }
        save_old(&directory, "docs/image.png", "\0");
        directory.run_successfully(&format!("build i docs {flags}"));
        let before = directory.files("i");
        assert_eq!(count_changes(&directory, "sync i docs"), [0, 0, 0]);
        assert!(directory.files("i") == before);

        save_old(&directory, "docs/edited.md", "tides");
        directory.save("docs/sub/new.md", "sun");
        fs::remove_file(directory.path("docs/removed.md")).unwrap();
        assert_eq!(count_changes(&directory, "sync i docs"), [2, 1, 1]);
        assert_eq!(count_changes(&directory, "sync i docs"), [0, 0, 0]);
        directory.run_successfully(&format!("build fresh docs {flags}"));
        assert_eq!(dump_sorted(&directory, "i"), dump_sorted(&directory, "fresh"));
    }
}

#[test]
fn sync_notices_changes_that_another_command_made() {
    let directory = TestDirectory::new();
    save_old(&directory, "docs/a.md", "moon");
    save_old(&directory, "docs/b.md", "sun");
    directory.run_successfully("sync i docs");
    let id = Path::new("docs").join("a.md");
    directory.save_json("other.jsonl", [json!({"id": id, "text": "other"})]);
    directory.run_successfully("add i other.jsonl");
    assert_eq!(count_changes(&directory, "sync i docs"), [1, 1, 0]);
}

#[test]
fn sync_compares_every_field_of_a_record() {
    let directory = TestDirectory::new();
    let save =
        |rows: &str| directory.save("a.csv", format!("id,text,kind,url,price\nz,x,k,u,$1\n{rows}"));
    save("a,x,k,u,1\nb,x,k,u,1\nc,x,k,u,1\nd,x,k,u,1\n");
    directory.run_successfully(
        "build i a.csv --filter-field kind --store-field url --number-field price",
    );
    for rows in [
        "a,y,k,u,1\nb,x,K,u,1\nc,x,k,,1\nd,x,k,u,2\n",
        "a,x,k,u,1\nb,x,k,u,1\nc,x,k,u,1\nd,x,k,u,1\n",
    ] {
        save(rows);
        assert_eq!(count_changes(&directory, "sync i a.csv"), [4, 4, 0]);
    }
    save("z,x,k,u,1\n");
    directory.assert_failure("sync i a.csv", &["\"z\"", "unique"]);
}

#[test]
fn sync_does_not_delete_because_an_input_is_missing() {
    let directory = TestDirectory::new();
    directory.save("docs/a.md", "moon");
    directory.save("volume/b.md", "sun");
    directory.run_successfully("build i docs volume");
    fs::remove_file(directory.path("volume/b.md")).unwrap();
    directory.assert_failure("sync i docs missing", &["missing"]);
    directory.save("empty", "");
    directory.save("blank", " \n");
    for inputs in ["docs volume", "-", "empty", "blank"] {
        directory.assert_failure(&format!("sync i {inputs}"), &["--allow-empty"]);
    }
    assert_eq!(count_changes(&directory, "sync i docs volume --allow-empty"), [0, 0, 1]);
}

#[cfg(unix)]
#[test]
fn ids_do_not_depend_on_the_working_directory() {
    for (input, prefix) in [("notes", "notes/"), ("./notes/", "notes/"), ("$PWD/notes", "/")] {
        let directory = TestDirectory::new();
        directory.save("notes/sub/a.md", "moon");
        directory.save("notes/b.md", "moon");
        let script = format!(
            "tfidf build i {input} && tfidf dump i > before && tfidf add i $PWD/notes notes/sub && \
             cd notes && tfidf add ../i b.md && cd sub && tfidf add ../../i . && \
             tfidf sync ../../i .. --json"
        );
        let commit: Value = serde_json::from_slice(&directory.shell(&script).stdout).unwrap();
        assert_eq!([&commit["added"], &commit["deleted"], &commit["documents"]], [0, 0, 2]);
        assert!(directory.ids("search i moon").iter().all(|id| id.starts_with(prefix)));
    }
}

#[test]
fn replacing_or_deleting_a_source_applies_to_all_its_chunks() {
    let directory = TestDirectory::new();
    directory.save("a.tsv", "a\tX one. X two. X three.\na#b\tX four. X five.\n");
    directory.run_successfully("build i a.tsv --chunk-words 2");
    let fields = json!({"source": ["a"], "offset": [7]});
    assert_eq!(directory.json("get i a#2")[0]["fields"], fields);
    assert_eq!(directory.ids("search i x --collapse source"), ["a#1", "a#b#1"]);

    directory.save("a.tsv", "a\tX six.\n");
    directory.assert_failure("add i a.tsv --chunk-words 3", &["chunk sizes"]);
    directory.run_successfully("add i a.tsv");
    assert_eq!(directory.ids("search i x"), ["a#b#1", "a#b#2", "a#1"]);
    assert_eq!(directory.json("delete i a#b")[0]["missing"], json!([]));
    assert_eq!(directory.ids("search i x"), ["a#1"]);
}
