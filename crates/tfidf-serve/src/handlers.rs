//! The endpoints that run on a search thread.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use tfidf_index::{
    CancellationToken, Explanation, Fields, Query, SearchRequest, SearchResponse, Suggestion,
};
use utoipa::ToSchema;

use crate::{Options, error::HttpError, loaded_index::LoadedIndex, parameters::Parameters};

/// The commit and the limits of one request.
pub struct Context<'a> {
    pub loaded: &'a LoadedIndex,
    pub options: &'a Options,
    pub cancellation: CancellationToken,
}

/// The results of a search.
#[derive(Serialize, ToSchema)]
pub struct TimedSearchResponse {
    #[serde(flatten)]
    response: SearchResponse,
    /// The time on the search thread, in microseconds.
    micros: u64,
}

/// A document's score, term by term.
#[derive(Serialize, ToSchema)]
pub struct ExplainResponse {
    /// The document's id.
    id: String,
    #[serde(flatten)]
    explanation: Explanation,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GetRequest {
    /// The document's id.
    id: String,
}

/// A stored document.
#[derive(Serialize, ToSchema)]
pub struct GetResponse {
    /// Its id.
    id: String,
    /// Its text; null if the index stores none.
    text: Option<String>,
    /// Its stored, number and date fields.
    #[schema(value_type = Object)]
    fields: Fields,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SuggestRequest {
    /// The text to complete or correct.
    q: String,
    /// The maximum number of suggestions.
    k: Option<usize>,
}

/// Completions and corrections.
#[derive(Serialize, ToSchema)]
pub struct SuggestResponse {
    /// The suggestions, best first.
    suggestions: Vec<Suggestion>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AnalyzeRequest {
    /// The text to analyze.
    q: String,
}

/// The output of the index's analyzer.
#[derive(Serialize, ToSchema)]
pub struct AnalyzeResponse {
    /// The terms, in the order of the text.
    terms: Vec<String>,
}

pub fn search(context: Context, parameters: Parameters) -> Result<TimedSearchResponse, HttpError> {
    context.run_search(&context.parse_search_request(parameters, &["q"])?)
}

pub fn find_similar(
    context: Context,
    parameters: Parameters,
) -> Result<TimedSearchResponse, HttpError> {
    context.run_search(&context.parse_search_request(parameters, &["id"])?)
}

pub fn explain_score(
    context: Context,
    parameters: Parameters,
) -> Result<ExplainResponse, HttpError> {
    let mut request = context.parse_search_request(parameters, &["q", "id"])?;
    let (index, id) = (&context.loaded.index, request.id.take().unwrap_or_default());
    let explanation = index.explain(&context.create_query(&request)?, index.doc(&id)?)?;
    Ok(ExplainResponse { id, explanation })
}

pub fn get_document(context: Context, parameters: Parameters) -> Result<GetResponse, HttpError> {
    let (index, GetRequest { id }) = (&context.loaded.index, parameters.deserialize()?);
    let document = index.document(index.doc(&id)?)?;
    let fields = document.values.into_iter().collect();
    Ok(GetResponse { id, text: document.text, fields })
}

pub fn suggest_texts(
    context: Context,
    parameters: Parameters,
) -> Result<SuggestResponse, HttpError> {
    let SuggestRequest { q, k } = parameters.deserialize()?;
    let k = context.limit_count("k", k)?;
    let suggestions = context.loaded.index.suggest_with(&q, k, &context.cancellation)?;
    Ok(SuggestResponse { suggestions })
}

pub fn analyze_text(
    context: Context,
    parameters: Parameters,
) -> Result<AnalyzeResponse, HttpError> {
    let (AnalyzeRequest { q }, mut terms) = (parameters.deserialize()?, Vec::new());
    context.loaded.index.analyzer().for_each_term(&q, |term, _| terms.push(term.to_owned()));
    Ok(AnalyzeResponse { terms })
}

impl Context<'_> {
    /// Deserializes a request that has the `required` parameters, and applies the server's defaults
    /// and limits.
    fn parse_search_request(
        &self,
        parameters: Parameters,
        required: &[&str],
    ) -> Result<SearchRequest, HttpError> {
        if let Some(name) = required.iter().find(|name| parameters.get(name).is_none()) {
            return Err(HttpError::bad_request(format_args!("missing parameter `{name}`")));
        }
        let [has_k, has_facet_size] =
            ["k", "facet_size"].map(|name| parameters.get(name).is_some());
        let mut request: SearchRequest = parameters.deserialize()?;
        request.k = self.limit_count("k", has_k.then_some(request.k))?;
        request.facet_size =
            self.limit_count("facet_size", has_facet_size.then_some(request.facet_size))?;
        self.limit_count("k + offset", Some(request.k.saturating_add(request.offset)))?;
        self.limit_count("feedback_docs", request.feedback_docs)?;
        request.synonyms = request.synonyms.or_else(|| self.options.synonyms.clone());

        // Deriving another weighting takes a pass over the index, so clients cannot request one.
        let offered = &self.loaded.weightings;
        if let Some(weighting) = request.weighting.filter(|weighting| !offered.contains(weighting))
        {
            let offered: Vec<_> = offered.iter().map(ToString::to_string).collect();
            return Err(HttpError::bad_request(format_args!(
                "this server offers the weightings {offered:?}; start it with --weighting {weighting}"
            )));
        }
        Ok(request)
    }

    /// Checks a requested number of results against `max_k`, or returns the default number.
    fn limit_count(&self, name: &str, requested: Option<usize>) -> Result<usize, HttpError> {
        let max_k = self.options.max_k;
        match requested.unwrap_or(SearchRequest::DEFAULT.k.min(max_k)) {
            count if count <= max_k => Ok(count),
            count => Err(HttpError::bad_request(format_args!(
                "{name} = {count} is over this server's limit of {max_k}"
            ))),
        }
    }

    fn create_query<'r>(&self, request: &'r SearchRequest) -> Result<Query<'r>, HttpError> {
        let query = self.loaded.index.query(request)?.cancellation(self.cancellation.clone());
        // Each search thread has a response and its JSON in memory before the budget applies.
        Ok(query.max_response_bytes(self.options.max_pending as u64 / 4))
    }

    fn run_search(&self, request: &SearchRequest) -> Result<TimedSearchResponse, HttpError> {
        let start_time = Instant::now();
        let response = self.loaded.index.respond(&self.create_query(request)?)?;
        Ok(TimedSearchResponse { response, micros: start_time.elapsed().as_micros() as u64 })
    }
}
