//! The commands that answer one query.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;
use tfidf_index::{
    Comparison, Facet, FacetCount, Fields, Filter, HitResponse, Index, Query, SearchRequest,
};

use super::index::Source;
use super::inspect::print_fields;
use crate::flags::{AggregationArgs, IndexArgs, SearchArgs, WeightingArgs, iter_ranks};
use crate::output::{Output, print_diagnostic};
use crate::scratch::create_private_directory;

const SNIPPET_CHARS: usize = 150;
/// Aligns a hit's fields and snippet with its score.
const INDENT: &str = "     ";

#[derive(Subcommand)]
pub enum Command {
    Rank(Rank),
    Search(Search),
    Similar(Similar),
    Suggest(Suggest),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Rank(command) => command.run(output),
            Self::Search(command) => command.run(output),
            Self::Similar(command) => command.run(output),
            Self::Suggest(command) => command.run(output),
        }
    }
}

/// Rank the documents of some files, keeping no index
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf rank \"moon and tides\" notes/
  tfidf rank \"late delivery\" reviews.csv --text-field comment --language english -k 5")]
pub struct Rank {
    /// Plain text, unless --syntax is given; put -- before one that starts with a hyphen
    #[arg(allow_negative_numbers = true)]
    query: String,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    listing: ListingArgs,
}

impl Rank {
    fn run(self, output: &mut Output) -> Result<()> {
        let (request, directory) = (self.listing.to_request()?, create_private_directory()?);
        self.source.build(directory.path(), |builder| {
            // A field that is also declared as a number or a date is searched as that.
            let names = request
                .filter
                .iter()
                .map(|filter| &filter.field)
                .chain(&request.facet)
                .chain(&request.collapse);
            let builder = builder.weighting(request.weighting.unwrap_or_default());
            names.fold(builder, |builder, name| builder.filter_field(name))
        })?;
        let index =
            Index::open(&directory)?.with_threads(self.source.resources.threads.get_thread_count());
        print_results(output, &index, &Query::text(&self.query).with_options(&request))
    }
}

/// Print the best hits of a query, with snippets where text is stored
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf search books.idx \"white whale\"
  tfidf search books.idx \"white wha\" --prefix --typos --filter genre=novel --weighting bm25 --json
  tfidf search books.idx '\"white whale\" AND NOT title:abridged' --syntax
  tfidf search books.idx '*' --syntax --filter 'year>=1850' --sort price:desc --facet genre")]
pub struct Search {
    #[command(flatten)]
    index: IndexArgs,
    /// Plain text, unless --syntax is given; put -- before one that starts with a hyphen
    #[arg(allow_negative_numbers = true)]
    query: String,
    #[command(flatten)]
    listing: ListingArgs,
}

impl Search {
    fn run(self, output: &mut Output) -> Result<()> {
        let request = self.listing.to_request()?;
        print_results(output, &self.index.open()?, &Query::text(&self.query).with_options(&request))
    }
}

/// Print the documents nearest to one of the index's own
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf similar books.idx moby-dick -k 5")]
pub struct Similar {
    #[command(flatten)]
    index: IndexArgs,
    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: String,
    #[command(flatten)]
    listing: ListingArgs,
}

impl Similar {
    fn run(self, output: &mut Output) -> Result<()> {
        let (request, index) = (self.listing.to_request()?, self.index.open()?);
        print_results(output, &index, &Query::like(index.doc(&self.id)?).with_options(&request))
    }
}

/// Complete and correct a text with the index's words
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf suggest books.idx \"whiet wha\"")]
pub struct Suggest {
    #[command(flatten)]
    index: IndexArgs,
    /// The text so far
    #[arg(allow_negative_numbers = true)]
    text: String,
    /// The maximum number of suggestions
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
}

impl Suggest {
    fn run(self, output: &mut Output) -> Result<()> {
        for suggestion in self.index.open()?.suggest(&self.text, self.k)? {
            output.write_result(
                &suggestion,
                format_args!("{:7}  {}", suggestion.count, suggestion.text),
            )?;
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Searching")]
struct ListingArgs {
    /// The maximum number of hits
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
    #[command(flatten)]
    weighting: WeightingArgs,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    aggregation: AggregationArgs,
}

impl ListingArgs {
    fn to_request(&self) -> Result<SearchRequest> {
        let request = self.search.to_request(self.k, self.weighting.weighting)?;
        Ok(self.aggregation.apply_to(SearchRequest {
            snippets: true,
            snippet_chars: SNIPPET_CHARS,
            ..request
        }))
    }
}

#[derive(Serialize)]
struct HitRow<'a> {
    id: &'a str,
    score: f32,
    rank: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<&'a str>,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    fields: &'a Fields,
}

fn print_results(output: &mut Output, index: &Index, query: &Query<'_>) -> Result<()> {
    let response = index.respond(query)?;
    if let Some(correction) = &response.correction {
        print_diagnostic(format_args!("note: also searched for {correction:?}"));
    }
    if response.count.unwrap_or(response.hits.len() as u64) == 0 {
        report_unmatched_filters(index, &query.options().filter)?;
    }
    if let Some(count) = response.count.filter(|_| query.options().count) {
        output.write_result(&json!({ "count": count }), count)?;
    }
    for (hit, rank) in response.hits.into_iter().zip(iter_ranks(query.options())) {
        let HitResponse { id, score, fields, snippet, .. } = hit;
        let fields = &fields.unwrap_or_default();
        let row = HitRow {
            id: &id,
            score,
            rank,
            snippet: snippet.as_ref().map(|snippet| &*snippet.text),
            fields,
        };
        output.write_result(&row, format_args!("{rank:3}  {score:.4}  {id}"))?;
        print_fields(output, INDENT, fields)?;
        if let Some(snippet) = &snippet {
            output.write_snippet(INDENT, snippet)?;
        }
    }
    response.facets.iter().try_for_each(|facet| print_facet(output, facet))
}

/// Prints a note for each `FIELD=VALUE` that no document has, as the value may be misspelt.
fn report_unmatched_filters(index: &Index, filters: &[Filter]) -> Result<()> {
    for filter in filters.iter().filter(|filter| filter.comparison == Comparison::Equal) {
        let query = Query::syntax("*").configure(|options| options.filter = vec![filter.clone()]);
        if index.count(&query)? == 0 {
            let (field, values) = (&filter.field, filter.values.join(", "));
            print_diagnostic(format_args!("note: no document has {field}={values}"));
        }
    }
    Ok(())
}

fn print_facet(output: &mut Output, Facet { field, values, min, max, .. }: &Facet) -> Result<()> {
    match min.as_ref().zip(max.as_ref()) {
        Some((min, max)) => output.write_result(
            &json!({ "facet": field, "min": min, "max": max }),
            format_args!("{field}: from {min} to {max}"),
        )?,
        None => output.write_line(format_args!("{field}:"))?,
    }
    for FacetCount { value, count } in values {
        output.write_result(
            &json!({ "facet": field, "value": value, "count": count }),
            format_args!("{count:7}  {value}"),
        )?;
    }
    Ok(())
}
