//! Runs the commands that the manual shows.
//!
//! Each page starts in a directory that contains only `data/`. In a `console` block, a line that starts
//! with `$ ` and calls `tfidf` is run by the shell, and must succeed. Any lines below it must be
//! what it prints, with a last line of `...` standing for the rest.

use super::*;

/// Each command of a page, with the lines shown below it.
fn parse_examples(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut examples: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| !line.trim_start().starts_with("```")) {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push((command.into(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    command.extend(["\n", line])
                }
                (None, Some((_, shown))) => shown.push(line.trim_end()),
                (None, None) => panic!("a console block starts with a command, not {line:?}"),
            }
        }
    }
    // A server never ends.
    examples.retain(|(command, _)| {
        (command.starts_with("tfidf ") || command.contains("| tfidf "))
            && !command.contains("tfidf serve")
    });
    examples
}

#[test]
fn the_manuals_commands_print_what_it_shows() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain([repository().join("README.md")]);
    let (mut commands, mut wrong) = (0, Vec::new());
    for path in pages.filter(|path| path.is_file() && path.extension() == Some("md".as_ref())) {
        let (directory, page) = (TestDirectory::new(), fs::read_to_string(&path).unwrap());
        for (command, shown) in parse_examples(&page) {
            let output = directory.shell(&format!("exec 2>&1\n{command}"));
            let text = String::from_utf8(output.stdout).unwrap();
            let printed: Vec<_> = text.lines().map(str::trim_end).collect();
            let agrees = match &shown[..] {
                [] => true,
                [start @ .., "..."] => printed.starts_with(start),
                all => printed == all,
            };
            commands += 1;
            if !(output.status.success() && agrees) {
                wrong.push(format!("{}\n$ {command}\n{text}", path.display()));
            }
        }
    }
    assert!(commands > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
