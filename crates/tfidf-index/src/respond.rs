//! From a request to a response: the one search path of every front end.

use tfidf_core::{FieldType, QueryError, Result};
use tfidf_query::{Highlighter, PreparedQuery, Query};

use crate::{Hit, HitResponse, Index, SearchRequest, SearchResponse, SearchResults};

impl Index {
    /// The query of a request: its `q` or its `id`, with its options.
    pub fn query<'a>(&self, request: &'a SearchRequest) -> Result<Query<'a>> {
        let query = match (&request.q, &request.id) {
            (Some(text), None) => Query::text(text),
            (None, Some(id)) => Query::like(self.doc(id)?),
            _ => return Err(QueryError::Subject.into()),
        };
        Ok(query.with_options(request))
    }

    /// Runs a request.
    pub fn execute(&self, request: &SearchRequest) -> Result<SearchResponse> {
        self.respond(&self.query(request)?)
    }

    /// Runs a query, and reads what its options select of each hit.
    pub fn respond(&self, query: &Query<'_>) -> Result<SearchResponse> {
        let prepared = self.prepare_query(query)?;
        let SearchResults { hits, count, facets, correction } =
            self.collect_prepared(query, &prepared)?;
        let mut response =
            SearchResponse { hits: Vec::with_capacity(hits.len()), count, facets, correction };
        let (highlighter, mut byte_count) = (Highlighter::new(&prepared), 0);
        for (index, hit) in hits.iter().enumerate() {
            prepared.cancellation().check()?;
            let hit = self.describe_hit(hit, query.options(), &prepared, &highlighter)?;
            byte_count += hit.estimate_bytes();
            if index > 0 {
                query.response_limit().check(byte_count as u64)?;
            }
            response.hits.push(hit);
        }
        Ok(response)
    }

    fn describe_hit(
        &self,
        hit: &Hit<'_>,
        options: &SearchRequest,
        query: &PreparedQuery<'_>,
        highlighter: &Highlighter<'_>,
    ) -> Result<HitResponse> {
        let schema = self.snapshot().schema();
        let is_returned = |field_type| {
            matches!(field_type, FieldType::Stored | FieldType::Number | FieldType::Date)
        };
        let reads_fields =
            options.fields && schema.fields.iter().any(|field| is_returned(field.field_type));
        let mut response = HitResponse { score: hit.score(), ..HitResponse::default() };
        if reads_fields || schema.stores_text && (options.text || options.snippets) {
            let document = hit.document()?;
            response.id = document.id;
            response.fields = reads_fields.then(|| document.values.into_iter().collect());
            let text = document.text.as_ref().filter(|_| options.snippets);
            response.snippet = text
                .map(|text| highlighter.create_snippet(text, options.snippet_chars))
                .transpose()?;
            response.text = document.text.filter(|_| options.text);
        } else {
            response.id = hit.id()?;
        }
        if options.explain {
            response.terms = Some(tfidf_query::explain(query, hit.doc())?.terms);
        }
        Ok(response)
    }
}
