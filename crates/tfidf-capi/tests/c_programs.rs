//! Checks the header, and compiles and runs C programs against the library.
#![cfg(unix)]

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use serde_json::Value;
use tfidf_index::{Document, Index, IndexBuilder, Query};

const CRATE_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");
const DOCUMENTS: [(&str, &str); 3] =
    [("mat", "the cat sat on the mat"), ("nap", "a cat, a cat"), ("café", "the dog in a café")];

/// The shared and the static library. Cargo does not build them for a test.
static LIBRARIES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--package", "tfidf-capi", "--message-format", "json"]);
    let parse_message = |line| serde_json::from_str::<Value>(line).unwrap();
    let output = run_successfully(&mut cargo);
    let artifact =
        output.lines().map(parse_message).rfind(|line| line["target"]["name"] == "tfidf");
    let artifact = artifact.unwrap();
    [0, 1].map(|position| artifact["filenames"][position].as_str().unwrap().into())
});

fn run_successfully(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles `source` with the shared library, and with the static one under AddressSanitizer.
fn compile_programs(source: &str, output_directory: &Path) -> [PathBuf; 2] {
    let [shared_library, static_library] = &*LIBRARIES;
    let variants =
        [("shared", shared_library, "-O2"), ("asan", static_library, "-fsanitize=address")];
    variants.map(|(name, library, flag)| {
        let (program, mut compiler) = (output_directory.join(name), Command::new("cc"));
        compiler.current_dir(CRATE_DIRECTORY).args([source, flag, "-Iinclude"]).arg(library);
        compiler.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread", "-lm"]);
        run_successfully(compiler.arg("-o").arg(&program));
        program
    })
}

fn build_index(path: &Path, documents: &[(&str, &str)]) -> Index {
    let mut writer = IndexBuilder::new().create(path).unwrap();
    for &(id, text) in documents {
        writer.add(Document::new(id, text)).unwrap();
    }
    writer.commit().unwrap();
    Index::open(path).unwrap()
}

#[test]
fn the_header_matches_the_source() {
    let root = Path::new(CRATE_DIRECTORY);
    let builder =
        cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
    let mut expected = Vec::new();
    builder.with_src(root.join("src/lib.rs")).generate().unwrap().write(&mut expected);
    let path = root.join("include/tfidf.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    assert!(fs::read(path).unwrap() == expected, "run this test with UPDATE_HEADER=1");
}

#[test]
fn the_example_prints_the_results_of_the_rust_api() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("index");
    let index = build_index(&path, &DOCUMENTS);
    let (query, request) = ("cat café", r#"{"q": "cat", "k": 1, "count": true, "snippets": true}"#);
    let hits = index.search(&Query::text(query)).unwrap();
    let expected_hits: Vec<_> = hits.iter().map(|hit| (hit.score(), hit.id().unwrap())).collect();
    assert_eq!(expected_hits.len(), 3);
    let expected_response = index.execute(&serde_json::from_str(request).unwrap()).unwrap();

    for program in compile_programs("examples/search.c", directory.path()) {
        let output = run_successfully(Command::new(&program).arg(&path).args([query, request]));
        let (hit_lines, response) = output.trim_end().rsplit_once('\n').unwrap();
        let hits = hit_lines.lines().map(|line| line.split_once('\t').unwrap());
        let hits: Vec<_> = hits.map(|(score, id)| (score.parse().unwrap(), id.into())).collect();
        assert_eq!(hits, expected_hits);
        assert_eq!(response, serde_json::to_string(&expected_response).unwrap());
    }
}

#[test]
fn the_library_keeps_the_contract_of_the_header() {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name: &str| directory.path().join(name);
    build_index(&get_path("old"), &DOCUMENTS);
    build_index(&get_path("new"), &[("kitten", "a cat"), ("puppy", "a dog")]);
    for program in compile_programs("tests/contract.c", directory.path()) {
        let links = ["old", "new"].map(|target| {
            let link = program.with_extension(target);
            symlink(target, &link).unwrap();
            link
        });
        let output = run_successfully(Command::new(program).args(links));
        assert_eq!(output.trim_end(), env!("CARGO_PKG_VERSION"));
    }
}
