//! Results on standard output and messages on standard error.
//!
//! Documents, ids, terms and file names are other people's text, and a control character in one
//! could drive the terminal. All output goes through this module, which escapes them.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::Range;

use clap::ColorChoice;
use serde::Serialize;
use tfidf_index::Snippet;

/// Shows text with its control characters spelled out, as in `\u{1b}`.
pub struct Printable<'a> {
    text: &'a str,
    kept: &'static [char],
}

impl<'a> Printable<'a> {
    pub fn line(text: &'a str) -> Self {
        Self { text, kept: &[] }
    }

    /// Keeps line breaks and tabs.
    pub fn lines(text: &'a str) -> Self {
        Self { text, kept: &['\n', '\t'] }
    }
}

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = 0;
        for (at, control) in
            self.text.match_indices(|c: char| c.is_control() && !self.kept.contains(&c))
        {
            write!(f, "{}{}", &self.text[start..at], control.escape_default())?;
            start = at + control.len();
        }
        f.write_str(&self.text[start..])
    }
}

/// Turns each run of white space into one space.
fn collapse_whitespace(text: &str) -> String {
    let mut chars: Vec<_> = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    chars.dedup_by(|next, kept| *next == ' ' && *kept == ' ');
    chars.into_iter().collect()
}

/// Writes a line to standard error. A failure to write is ignored.
pub fn print_diagnostic(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", Printable::line(&message.to_string()));
}

/// `1 document`, `2 documents`.
pub fn format_count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Appends one line of JSON.
pub fn push_json(lines: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    let start = lines.len();
    serde_json::to_writer(&mut *lines, value)?;
    // JSON lets DEL and the C1 controls, which start with these bytes, go unescaped.
    if lines[start..].iter().fold(false, |found, byte| found | matches!(byte, 0x7f | 0xc2)) {
        for c in String::from_utf8_lossy(&lines.split_off(start)).chars() {
            if c.is_control() {
                write!(lines, "\\u{:04x}", u32::from(c))?;
            } else {
                write!(lines, "{c}")?;
            }
        }
    }
    lines.push(b'\n');
    Ok(())
}

pub struct Output {
    stdout: BufWriter<Stdout>,
    /// Whether results are JSON Lines.
    pub json: bool,
    marks: bool,
    line: Vec<u8>,
}

impl Output {
    pub fn new(json: bool, color: ColorChoice) -> Self {
        let is_enabled = || std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let marks = match color {
            ColorChoice::Auto => io::stdout().is_terminal() && is_enabled(),
            choice => choice == ColorChoice::Always,
        };
        Self {
            stdout: BufWriter::with_capacity(1 << 16, io::stdout()),
            json,
            marks,
            line: Vec::new(),
        }
    }

    /// Prints one result: `value` under `--json`, and otherwise `line`.
    pub fn write_result(&mut self, value: &impl Serialize, line: impl Display) -> io::Result<()> {
        if !self.json {
            return self.write_line(line);
        }
        self.line.clear();
        push_json(&mut self.line, value)?;
        self.stdout.write_all(&self.line)
    }

    /// Prints a human-readable line, which `--json` leaves out.
    pub fn write_line(&mut self, line: impl Display) -> io::Result<()> {
        self.write_text(Printable::line(&line.to_string()))
    }

    /// As [`Output::line`], for text that keeps its line breaks and tabs.
    pub fn write_lines(&mut self, text: &str) -> io::Result<()> {
        self.write_text(Printable::lines(&text.replace("\r\n", "\n")))
    }

    /// As [`Output::line`], with the matches marked and white space collapsed.
    pub fn write_snippet(&mut self, indent: &str, snippet: &Snippet) -> io::Result<()> {
        let Snippet { text, matches, cut_before, cut_after, .. } = snippet;
        let (on, off) = if self.marks { ("\x1b[1;31m", "\x1b[0m") } else { ("", "") };
        let plain =
            |range: Range<usize>| Printable::line(&collapse_whitespace(&text[range])).to_string();
        let (mut line, mut start) = (String::new(), 0);
        for found in matches {
            line.extend([&plain(start..found.start), on, &plain(found.clone()), off]);
            start = found.end;
        }
        line += &plain(start..text.len());
        let [before, after] = [cut_before, cut_after].map(|&cut| if cut { "…" } else { "" });
        self.write_text(format_args!("{indent}{before}{line}{after}"))
    }

    fn write_text(&mut self, printable: impl Display) -> io::Result<()> {
        if self.json { Ok(()) } else { writeln!(self.stdout, "{printable}") }
    }

    /// Says what a command that has no results did: as a message, or under `--json` as `value`.
    pub fn write_summary(
        &mut self,
        value: &impl Serialize,
        message: impl Display,
    ) -> io::Result<()> {
        if self.json {
            return self.write_result(value, "");
        }
        print_diagnostic(message);
        Ok(())
    }

    /// Prints lines that were made printable elsewhere, such as on a worker thread.
    pub fn write_raw(&mut self, lines: &[u8]) -> io::Result<()> {
        self.stdout.write_all(lines)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
