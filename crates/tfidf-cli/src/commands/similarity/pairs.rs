//! `tfidf pairs`.

use std::io::Write;

use anyhow::Result;
use clap::{ArgGroup, Args};
use tfidf_index::{DocId, Index, Pair};

use super::{JoinArgs, create_progress_bar, parse_min_score, write_beside_bar};
use crate::flags::IndexArgs;
use crate::output::{Output, Printable, push_json};

/// Print every pair of similar documents, or each document's nearest
#[derive(Args)]
#[command(group(ArgGroup::new("bound").args(["min_score", "k"]).required(true).multiple(true)))]
#[command(after_help = "\
Examples:
  tfidf pairs books.idx --min-score 0.9
  tfidf pairs books.idx -k 5 --json")]
pub struct Pairs {
    #[command(flatten)]
    target: IndexArgs,
    /// Print each pair that scores at least this, once
    #[arg(long, value_name = "S", value_parser = parse_min_score)]
    min_score: Option<f32>,
    /// Print each document's N nearest
    #[arg(short, value_name = "N")]
    k: Option<usize>,
    #[command(flatten)]
    join: JoinArgs,
}

impl Pairs {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let (index, json) = (self.target.open()?, output.json);
        let bar = create_progress_bar()?;
        let join = self.join.create_join(self.k, self.min_score, &bar);
        let (mut ids, mut lines) =
            (PrintedIds { index: &index, json, text: Vec::new(), spans: Vec::new() }, Vec::new());
        index.pairs(&join, |pairs| {
            lines.clear();
            for &Pair { a, b, score } in pairs {
                if json {
                    lines.extend(b"{\"a\":");
                    lines.extend(ids.get_id(a)?);
                    lines.extend(b",\"b\":");
                    lines.extend(ids.get_id(b)?);
                    lines.extend(b",\"score\":");
                    serde_json::to_writer(&mut lines, &score)?;
                    lines.push(b'}');
                } else {
                    lines.extend(ids.get_id(a)?);
                    lines.push(b'\t');
                    lines.extend(ids.get_id(b)?);
                    write!(lines, "\t{score:.4}")?;
                }
                lines.push(b'\n');
            }
            write_beside_bar(&bar, output, |output| Ok(output.write_raw(&lines)?))
        })
    }
}

/// A document is in many pairs, so its id is looked up and escaped only once.
struct PrintedIds<'a> {
    index: &'a Index,
    json: bool,
    text: Vec<u8>,
    /// The range of each document's id in `text`; empty until it is needed.
    spans: Vec<(usize, usize)>,
}

impl PrintedIds<'_> {
    fn get_id(&mut self, doc: DocId) -> Result<&[u8]> {
        let number = doc.0 as usize;
        self.spans.resize(self.spans.len().max(number + 1), (0, 0));
        let (start, end) = &mut self.spans[number];
        if start == end {
            let id = self.index.id(doc)?;
            *start = self.text.len();
            if self.json {
                push_json(&mut self.text, &id)?;
            } else {
                writeln!(self.text, "{}", Printable::line(&id))?;
            }
            *end = self.text.len() - "\n".len();
        }
        Ok(&self.text[*start..*end])
    }
}
