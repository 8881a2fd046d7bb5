//! Exit codes, pipes, and what may reach a terminal.

use std::process::Stdio;

use super::*;

#[test]
fn wrong_usage_exits_with_2_and_an_error_with_1() {
    let directory = TestDirectory::with_index(["cat"]);
    for command in [
        "frobnicate",
        "search i",
        "search i --jsno",
        "search i cat -k many",
        "search i cat --weighting bm26",
        "search i cat --filter topic",
        "search i cat --deadline 50",
        "build new docs.jsonl --language klingon",
        "build new docs.jsonl --ngrams 0",
        "build new docs.jsonl --memory lots",
        "delete i",
        "vector i",
        "pairs i",
        "pairs i --min-score NaN",
        "analyze cat --index i --language english",
    ] {
        assert_eq!(directory.run(command, 2).0, "");
    }
    directory.assert_failure("search nowhere cat", &["nowhere"]);
    directory.assert_failure("get i nobody", &["\"nobody\""]);
    directory.assert_failure("search i cat --deadline 0ms", &["deadline"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let directory = TestDirectory::with_sample();
    for command in
        ["search i the", "batch i data/queries.tsv", "pairs i -k 3", "completions bash", "--help"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            directory.command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn results_that_cannot_be_written_are_an_error() {
    let output = TestDirectory::with_sample().shell("tfidf search i moon > /dev/full");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const ODD: &str = "a\u{1b}]0;x\u{7}\u{9b}2J\u{7f}\u{8}";
    let directory = TestDirectory::new();
    let document = |id: &str| json!({"id": id, "text": format!("cat {ODD}\rz"), ODD: ODD});
    directory.save_json("odd.jsonl", [document(ODD), document("b")]);
    directory.save("q.tsv", format!("{ODD}\tcat"));
    for (command, status) in [
        ("build i odd.jsonl --overwrite --analyzer whitespace --store-field ODD", 0),
        ("search i cat+ODD", 0),
        ("similar i b", 0),
        ("get i ODD", 0),
        ("vector i ODD", 0),
        ("explain i ODD b", 0),
        ("analyze ODD --index i", 0),
        ("info i", 0),
        ("pairs i -k 1", 0),
        ("search ODD cat", 1),
        ("rank cat odd.jsonl --text-field body", 1),
        ("search i cat -k ODD", 2),
    ] {
        for flags in ["", " --json"] {
            let (stdout, stderr) = directory.run(&(command.replace("ODD", ODD) + flags), status);
            let printed = stdout + &stderr;
            assert!(
                !printed.is_empty()
                    && !printed.contains(|c: char| c.is_control() && !"\n\t".contains(c)),
                "{printed:?}"
            );
        }
    }
    directory.assert_failure("batch i q.tsv", &["TREC run"]);
    assert!(
        !directory
            .run_successfully("batch i q.tsv --json")
            .contains(['\u{1b}', '\u{9b}', '\u{7f}'])
    );
    assert_eq!(directory.ids("search i cat"), [ODD, "b"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let directory = TestDirectory::new();
    let (help, completions) =
        (directory.run_successfully("--help"), directory.run_successfully("completions bash"));
    let listed = help.lines().take_while(|line| *line != "Options:");
    let names: Vec<_> =
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"rank") && names.contains(&"completions"));
    for name in names {
        let help = directory.run_successfully(&format!("{name} --help"));
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("tfidf {name} ")));
        assert!(completions.contains(&format!("tfidf,{name})")));
    }
}

#[test]
fn a_snippet_is_the_best_passage_on_one_line_marked_only_when_asked() {
    let directory = TestDirectory::with_index([format!(
        "{0}the White\r\n\twhale rose{0}",
        " waves ".repeat(100)
    )]);
    let plain = directory.run_successfully("search i white+whale");
    let [_, snippet] = plain.lines().collect::<Vec<_>>()[..] else { panic!("{plain}") };
    assert!(snippet.starts_with("     …waves") && snippet.ends_with("waves…"), "{snippet}");
    let marked =
        plain.replace("White whale", "\u{1b}[1;31mWhite\u{1b}[0m \u{1b}[1;31mwhale\u{1b}[0m");
    assert_ne!(marked, plain);
    assert_eq!(directory.run_successfully("search i white+whale --color always"), marked);
}
