//! What happens to an index's directory. The library's tests fail every write and flip every byte.

use std::io::Write;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::*;

#[test]
fn a_moved_and_read_only_index_opens_and_is_not_written() {
    let directory = TestDirectory::with_sample();
    let (hits, files) = (directory.hits("search i moon --weighting bm25"), directory.files("i"));
    fs::rename(directory.path("i"), directory.path("moved")).unwrap();
    for name in files.keys() {
        let path = directory.path("moved").join(name);
        let mut permissions = fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    assert_eq!(directory.hits("search moved moon --weighting bm25"), hits);
    directory.run_successfully("verify moved");
    assert_eq!(directory.files("moved"), files);
}

#[cfg(unix)]
#[test]
fn another_user_can_read_what_is_written() {
    let directory = TestDirectory::new();
    let script = "umask 022 && tfidf build i data/cats.tsv && tfidf stats i --output i.stats && \
        find i i.stats ! -perm -044";
    let output = directory.shell(script);
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b""[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn rank_keeps_its_copy_of_the_text_private_and_removes_it_when_interrupted() {
    use std::os::unix::fs::PermissionsExt;
    let directory = TestDirectory::new();
    fs::create_dir(directory.path("tmp")).unwrap();
    for signal in ["INT", "TERM", "HUP"] {
        let mut command = Command::new("env");
        command.args(["--default-signal", BINARY, "rank", "dog", "-"]);
        let mut rank =
            command.env("TMPDIR", directory.path("tmp")).stdin(Stdio::piped()).spawn().unwrap();
        // This exceeds a pipe's capacity, so the directory is in use by the time this returns.
        let mut input = rank.stdin.take().unwrap();
        input.write_all("{\"text\": \"dog\"}\n".repeat(100_000).as_bytes()).unwrap();
        let scratch = fs::read_dir(directory.path("tmp")).unwrap().next().unwrap().unwrap();
        assert_eq!(scratch.metadata().unwrap().permissions().mode() & 0o077, 0);

        directory.shell(&format!("kill -{signal} {}", rank.id()));
        assert_eq!(rank.wait().unwrap().code(), Some(130));
        assert!(directory.files("tmp").is_empty());
    }
}

#[test]
fn build_refuses_a_directory_that_is_not_empty_and_overwrites_only_its_own() {
    let directory = TestDirectory::with_index(["cat"]);
    directory.save("i/thesis.txt", "precious");
    directory.save("papers/thesis.txt", "precious");
    for name in ["i", "papers"] {
        directory.assert_failure(&format!("build {name} data/cats.tsv"), &[name, "--overwrite"]);
        directory.run_successfully(&format!("build {name} data/cats.tsv --overwrite"));
        assert_eq!(directory.ids(&format!("search {name} cat")), ["d1", "d2"]);
        assert_eq!(directory.files(name)["thesis.txt"], b"precious");
    }
}

#[test]
fn a_second_writer_fails_immediately_and_a_killed_one_leaves_the_old_commit() {
    let directory = TestDirectory::with_index(["cat"]);
    let before = directory.files("i");
    let mut writer =
        directory.command("add i - --threads 1").stdin(Stdio::piped()).spawn().unwrap();
    // This exceeds a pipe's capacity, so the writer has the index by the time this returns.
    let documents: String =
        (0..100_000).map(|id| format!("{}\n", json!({"id": id, "text": "dog"}))).collect();
    writer.stdin.as_mut().unwrap().write_all(documents.as_bytes()).unwrap();
    for command in
        ["delete i 0", "merge i", "add i data/cats.tsv", "build i data/cats.tsv --overwrite"]
    {
        directory.assert_failure(command, &["busy"]);
    }
    assert_eq!(directory.ids("search i cat+dog"), ["0"]);

    writer.kill().unwrap();
    writer.wait().unwrap();
    assert_eq!(directory.ids("search i cat+dog"), ["0"]);
    directory.run_successfully("merge i");
    assert!(directory.files("i").keys().eq(before.keys()));
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_commit_or_the_new() {
    let directory = TestDirectory::with_index(["cat"]);
    directory.save_json(
        "new.jsonl",
        (0..2000).map(|id| json!({"id": id, "text": format!("cat w{id}")})),
    );
    let start = Instant::now();
    directory.run_successfully("build timed new.jsonl");
    let build_time: Duration = start.elapsed();
    for sixteenths in 0..20 {
        let command = ["add i new.jsonl", "build i new.jsonl --overwrite"][sixteenths as usize % 2];
        let mut writer = directory.command(command).stderr(Stdio::null()).spawn().unwrap();
        sleep(build_time * sixteenths / 16);
        writer.kill().unwrap();
        writer.wait().unwrap();
        directory.run_successfully("verify i");
        assert!(["1\n", "2000\n"].contains(&&*directory.run_successfully("search i cat --count")));
        directory.run_successfully("build i docs.jsonl --overwrite");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_is_refused_leaves_the_old_commit() {
    let directory = TestDirectory::with_index(["cat"]);
    let before = directory.files("i");
    let output = directory.shell("trap '' XFSZ; ulimit -f 4; tfidf add i data/sample.jsonl");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(directory.files("i"), before);
}

#[cfg(unix)]
#[test]
fn small_commits_merge_as_they_accumulate() {
    let directory = TestDirectory::with_index(["cat"]);
    let script = r#"ulimit -n 32; for id in $(seq 100); do
        echo "{\"id\": $id, \"text\": \"cat\"}" | tfidf add i - || exit; done"#;
    assert!(directory.shell(script).status.success());
    assert_eq!(directory.run_successfully("search i cat --count"), "101\n");
    assert!(directory.json("info i")[0]["segments"].as_u64().unwrap() < 30);
}

#[test]
fn corruption_gives_the_right_result_or_names_the_file() {
    let directory = TestDirectory::with_sample();
    let expected = directory.run_successfully("search i moon");
    for (name, bytes) in directory.files("i").into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        let (path, mut flipped) = (directory.path("i").join(&name), bytes.clone());
        flipped[bytes.len() / 2] ^= 4;
        fs::remove_file(&path).unwrap();
        for damaged in [Some(&flipped[..]), Some(&bytes[..bytes.len() / 2]), None] {
            damaged
                .map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))
                .unwrap();
            directory.assert_failure("verify i", &[&name]);
            let search = directory.command("search i moon").output().unwrap();
            match search.status.code() {
                Some(0) => assert_eq!(search.stdout, expected.as_bytes()),
                _ => directory.assert_failure("search i moon", &[&name]),
            }
        }
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn a_newer_format_is_named_with_both_versions() {
    let directory = TestDirectory::with_index(["cat"]);
    let supported = directory.json("info i")[0]["format_version"].to_string();
    let mut manifest = directory.files("i").remove("tfidf.manifest").unwrap();
    manifest[8..12].copy_from_slice(&99_u32.to_le_bytes());
    directory.save("i/tfidf.manifest", manifest);
    for command in ["search i cat", "merge i"] {
        directory.assert_failure(command, &["version 99", &format!("version {supported}")]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn rank_under_nohup_ignores_hangups_and_cleans_up_on_termination() {
    let directory = TestDirectory::new();
    fs::create_dir(directory.path("tmp")).unwrap();
    let mut command = Command::new("nohup");
    command.args([BINARY, "rank", "dog", "-"]).env("TMPDIR", directory.path("tmp"));
    let mut rank = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut input = rank.stdin.take().unwrap();
    for signal in ["HUP", "TERM"] {
        input.write_all("{\"text\": \"dog\"}\n".repeat(100_000).as_bytes()).unwrap();
        directory.shell(&format!("kill -{signal} {}", rank.id()));
    }
    assert_eq!(rank.wait().unwrap().code(), Some(130));
    assert!(directory.files("tmp").is_empty());
}

#[test]
fn empty_input_replaces_an_index_only_on_request() {
    let directory = TestDirectory::with_index(["cat"]);
    let before = directory.files("i");
    directory.save("images/a.png", b"\x89PNG\0");
    fs::create_dir(directory.path("empty")).unwrap();
    for input in ["-", "empty", "images"] {
        directory.assert_failure(&format!("build i {input} --overwrite"), &["--allow-empty"]);
        assert_eq!(directory.files("i"), before);
    }
    for command in ["build new images", "build i images --overwrite --allow-empty"] {
        assert_eq!(directory.json(command)[0]["documents"], 0);
    }
    directory.assert_failure("build images images --overwrite", &["index directory itself"]);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_previous_output() {
    let directory = TestDirectory::with_sample();
    directory.run_successfully("build small data/cats.tsv");
    fs::create_dir(directory.path("out")).unwrap();
    for command in ["export INDEX out", "export INDEX out/a.ciff", "stats INDEX --output out/stats"]
    {
        directory.run_successfully(&command.replace("INDEX", "small"));
        let before = directory.files("out");
        // Every limit in 512-byte blocks either fails without a change or replaces the output.
        let succeeds = |limit: &u32| {
            let command = command.replace("INDEX", "i");
            let status = directory
                .shell(&format!("trap '' XFSZ; ulimit -f {limit}; tfidf {command}"))
                .status;
            assert_eq!(directory.files("out") == before, !status.success(), "{command}");
            status.success()
        };
        assert!((1..400).step_by(9).find(succeeds).is_some_and(|limit| limit > 1));
    }
}

#[test]
fn deleted_text_is_erased_unless_that_is_turned_off() {
    for (flag, is_kept) in [("", false), (" --no-erase", true)] {
        let directory = TestDirectory::with_index(["cat", "dog", "cow", "zqxjkvwy"]);
        directory.run_successfully(&format!("delete i 3{flag}"));
        let contains_text = |bytes: &Vec<u8>| bytes.windows(8).any(|window| window == b"zqxjkvwy");
        assert_eq!(directory.files("i").values().any(contains_text), is_kept);
    }
}
