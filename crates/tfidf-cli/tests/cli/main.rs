//! The binary, run as a user runs it.

mod commands;
#[cfg(unix)]
mod docs;
mod evaluation;
mod files;
mod input;
mod scores;
mod search;
mod similarity;
mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_tfidf");

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A working directory with a copy of `data/`. Its commands are split at spaces, and `+` stands for a
/// space within an argument.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(repository().join("data")).unwrap().map(Result::unwrap) {
            directory.save(
                &format!("data/{}", entry.file_name().display()),
                fs::read(entry.path()).unwrap(),
            );
        }
        directory
    }

    /// A directory with an index `i` of these texts, whose ids count from 0.
    fn with_index(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let directory = Self::new();
        directory.save_json(
            "docs.jsonl",
            texts
                .into_iter()
                .enumerate()
                .map(|(id, text)| json!({"id": id, "text": text.as_ref()})),
        );
        directory.run_successfully("build i docs.jsonl");
        directory
    }

    /// A directory with an index `i` of the sample.
    fn with_sample() -> Self {
        let directory = Self::new();
        directory
            .run_successfully("build i data/sample.jsonl --filter-field topic --store-field topic");
        directory
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn save_json(&self, name: &str, objects: impl IntoIterator<Item = Value>) {
        self.save(
            name,
            objects.into_iter().map(|object| format!("{object}\n")).collect::<String>(),
        );
    }

    /// The name and bytes of each file in a directory.
    fn files(&self, directory: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(directory)).unwrap().map(Result::unwrap);
        entries
            .map(|entry| (entry.file_name().display().to_string(), fs::read(entry.path()).unwrap()))
            .collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.0.path()).args(line.split(' ').map(|word| word.replace('+', " ")));
        command
    }

    /// Runs a line of shell, in which `tfidf` is the binary under test.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Output {
        let directory = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{directory}:{}", std::env::var("PATH").unwrap());
        Command::new("sh")
            .current_dir(self.0.path())
            .env("PATH", path)
            .args(["-c", script])
            .output()
            .unwrap()
    }

    /// Standard output and standard error, of a command that must exit with `status`.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line:.200}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn run_successfully(&self, line: &str) -> String {
        self.run(line, 0).0
    }

    #[track_caller]
    fn assert_failure(&self, line: &str, phrases: &[&str]) {
        let message = self.run(line, 1).1;
        assert!(
            phrases.iter().all(|phrase| message.contains(phrase)),
            "{phrases:?} in {message:?}"
        );
    }

    #[track_caller]
    fn json(&self, line: &str) -> Vec<Value> {
        self.run_successfully(&format!("--json {line}"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    fn hits(&self, line: &str) -> Vec<(String, f64)> {
        let hit =
            |hit: &Value| (hit["id"].as_str().unwrap().into(), hit["score"].as_f64().unwrap());
        self.json(line).iter().map(hit).collect()
    }

    #[track_caller]
    fn ids(&self, line: &str) -> Vec<String> {
        self.hits(line).into_iter().map(|(id, _)| id).collect()
    }
}

#[track_caller]
fn assert_near(found: impl Into<Value>, expected: f64) {
    let found = found.into().as_f64().unwrap();
    assert!((found - expected).abs() < 2e-6, "{found} is not {expected}");
}
