//! The commands that look at one document or text.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;
use tfidf_index::{Fields, Index, Query, TermScore};

use crate::flags::{AnalyzerArgs, EncodingArgs, IndexArgs, QueryArgs, WeightingArgs};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    Get(Get),
    Explain(Explain),
    Vector(Vector),
    Analyze(Analyze),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Get(command) => command.run(output),
            Self::Explain(command) => command.run(output),
            Self::Vector(command) => command.run(output),
            Self::Analyze(command) => command.run(output),
        }
    }
}

pub fn print_fields(output: &mut Output, indent: &str, fields: &Fields) -> io::Result<()> {
    for (name, values) in fields {
        output.write_line(format_args!(
            "{indent}{name}: {}",
            values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        ))?;
    }
    Ok(())
}

/// Print a document's stored text and fields
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf get books.idx moby-dick")]
pub struct Get {
    #[command(flatten)]
    index: IndexArgs,
    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: String,
}

impl Get {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let index = self.index.open()?;
        let document = index.document(index.doc(&self.id)?)?;
        let (id, text, fields) = (document.id, document.text, Fields::from_iter(document.values));
        output.write_result(
            &json!({ "id": id, "text": text, "fields": fields }),
            format_args!("id: {id}"),
        )?;
        print_fields(output, "", &fields)?;
        if let Some(text) = text {
            output.write_lines(&format!("\n{}", text.trim_end()))?;
        }
        Ok(())
    }
}

/// Show how one document's score comes about, term by term
#[derive(Args)]
#[command(after_help = "\
A term's weight in the document is tf × idf / norm, or tf / norm under pivoted and bm25, where the
query carries the idf. It contributes that times its weight in the query.

Examples:
  tfidf explain books.idx \"white whale\" moby-dick")]
pub struct Explain {
    #[command(flatten)]
    index: IndexArgs,
    /// Plain text, unless --syntax is given; put -- before one that starts with a hyphen
    #[arg(allow_negative_numbers = true)]
    query: String,
    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: String,
    #[command(flatten)]
    weighting: WeightingArgs,
    #[command(flatten)]
    options: QueryArgs,
}

impl Explain {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let index = self.index.open()?;
        let request = self.options.to_request(self.weighting.weighting)?;
        let query = Query::text(&self.query).with_options(&request);
        let explanation = index.explain(&query, index.doc(&self.id)?)?;
        output.write_line(
            "contribution   query  weight  count        df       tf      idf      norm  term",
        )?;
        for part in &explanation.terms {
            let TermScore {
                term,
                count,
                df,
                tf,
                idf,
                norm,
                weight,
                query_weight,
                contribution,
                ..
            } = part;
            let reason = match (&part.origin, json!(part.source).as_str()) {
                (Some(origin), Some(source)) => format!("  ({source}: {origin})"),
                (None, Some(source)) if !part.source.is_query() => format!("  ({source})"),
                _ => String::new(),
            };
            let line = format!(
                "{contribution:12.4} {query_weight:7.4} {weight:7.4} {count:6} {df:9} {tf:8.4} \
                 {idf:8.4} {norm:9.4}  {term}{reason}"
            );
            output.write_result(part, line)?;
        }
        Ok(output.write_line(format_args!("{:12.4}  in all", explanation.score))?)
    }
}

/// Print a document's or a text's weights, heaviest first
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf vector books.idx moby-dick -k 10
  tfidf vector books.idx --text \"a white whale\" --json")]
pub struct Vector {
    #[command(flatten)]
    index: IndexArgs,
    /// The document's id
    #[arg(required_unless_present = "text", allow_negative_numbers = true)]
    id: Option<String>,
    /// Weight this text as a query, instead of a document
    #[arg(long, conflicts_with = "id", allow_hyphen_values = true)]
    text: Option<String>,
    /// Print only the N heaviest terms: the keywords
    #[arg(short, value_name = "N")]
    k: Option<usize>,
    #[command(flatten)]
    weighting: WeightingArgs,
}

impl Vector {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let index = self.index.open()?;
        let weighting = self.weighting.resolve_weighting(&index);
        let vector = match self.id {
            Some(id) => index.vector(index.doc(&id)?, weighting)?,
            None => index
                .query_vector(&Query::text(self.text.unwrap_or_default()).weighting(weighting))?,
        };
        for (term, weight) in vector.iter().take(self.k.unwrap_or(usize::MAX)) {
            output.write_result(
                &json!({ "term": term, "weight": weight }),
                format_args!("{weight:9.6}  {term}"),
            )?;
        }
        Ok(())
    }
}

/// Print the terms of a text, one a line
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf analyze \"The cafés are closing\" --language english
  tfidf analyze \"Moby-Dick\" --index books.idx")]
pub struct Analyze {
    /// The text
    #[arg(allow_negative_numbers = true)]
    text: String,
    /// Use the analyzer of this index
    #[arg(long, conflicts_with = "AnalyzerArgs")]
    index: Option<PathBuf>,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    decoding: EncodingArgs,
}

impl Analyze {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let analyzer = match self.index {
            Some(path) => Index::open(path)?.analyzer().clone(),
            None => self.analysis.analyzer(self.decoding.encoding)?,
        };
        for term in analyzer.terms(&self.text) {
            output.write_result(&json!({ "term": term }), &term)?;
        }
        Ok(())
    }
}
