//! Prepares a query: compiles it and, if it asks for feedback, expands it from a first search.

mod feedback;

use tfidf_core::Result;

use crate::{Query, Searcher, feedback::Feedback, prepared::PreparedQuery};

impl<'a> PreparedQuery<'a> {
    /// Prepares `query` for any use.
    pub fn new(searcher: &'a Searcher, query: &'a Query<'_>) -> Result<Self> {
        Self::prepare(searcher, query, true)
    }

    /// Prepares `query` for matching alone, which spares an expansion the choice of its best terms.
    pub fn for_matching(searcher: &'a Searcher, query: &'a Query<'_>) -> Result<Self> {
        Self::prepare(searcher, query, false)
    }

    fn prepare(searcher: &'a Searcher, query: &'a Query<'_>, needs_scores: bool) -> Result<Self> {
        let feedback = Feedback::from_request(query.options())?;
        let mut prepared = Self::compile(searcher, query, needs_scores || feedback.is_some())?;
        if let Some(feedback) = feedback {
            feedback::apply_feedback(&mut prepared, &feedback)?;
        }
        Ok(prepared)
    }
}
