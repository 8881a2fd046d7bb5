//! `tfidf keywords`.

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use tfidf_index::{CancellationToken, DocId, Filter, Index, Keyword, Query, SearchRequest};

use crate::flags::IndexArgs;
use crate::output::Output;

/// Print the words that distinguish some documents from the rest
#[derive(Args)]
#[command(after_help = "\
Examples:
  tfidf keywords books.idx moby-dick
  tfidf keywords books.idx --filter 'year<1900' -k 20
  tfidf keywords books.idx --by genre")]
pub struct Keywords {
    #[command(flatten)]
    target: IndexArgs,
    /// The documents, taken together [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Keep documents by a field's value, as in topic=space or 'year<1900' (repeatable)
    #[arg(long, value_name = "CONDITION")]
    filter: Vec<Filter>,
    /// Print keywords for each value of this field
    #[arg(long, value_name = "FIELD")]
    by: Option<String>,
    /// The number of words
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
}

#[derive(Serialize)]
struct KeywordJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a str>,
    #[serde(flatten)]
    keyword: &'a Keyword,
}

impl Keywords {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let (index, token) = (self.target.open()?, &CancellationToken::NEVER);
        let docs = self.select_documents(&index)?;
        let Some(field) = &self.by else {
            return print_keywords(output, None, &index.keywords(&docs, self.k, token)?);
        };
        for (value, keywords) in index.keywords_by(field, Some(&docs), self.k, token)? {
            output.write_line(&value)?;
            print_keywords(output, Some(&value), &keywords)?;
        }
        Ok(())
    }

    fn select_documents(&self, index: &Index) -> Result<Vec<DocId>> {
        let request = SearchRequest { filter: self.filter.clone(), ..SearchRequest::default() };
        let matching = index.matches(&Query::all_documents().with_options(&request))?;
        if self.ids.is_empty() {
            return Ok(matching);
        }
        let mut docs = self.ids.iter().map(|id| index.doc(id)).collect::<Result<Vec<_>, _>>()?;
        docs.retain(|doc| matching.binary_search(doc).is_ok());
        Ok(docs)
    }
}

fn print_keywords(output: &mut Output, value: Option<&str>, keywords: &[Keyword]) -> Result<()> {
    for keyword in keywords {
        let Keyword { word, weight } = keyword;
        output
            .write_result(&KeywordJson { value, keyword }, format_args!("{weight:9.4}  {word}"))?;
    }
    Ok(())
}
