//! What a search returns.

use std::fmt;

use tfidf_core::{DocId, Result};
use tfidf_query::Scored;

use crate::{Index, StoredDocument};

/// A document that a search found. Its id and text are read only if they are asked for.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub(crate) index: &'a Index,
    pub(crate) scored: Scored,
}

impl Hit<'_> {
    /// The score. It is zero only for a match that an operator or an expansion admits.
    pub fn score(&self) -> f32 {
        self.scored.score
    }

    /// The document's number in this snapshot.
    pub fn doc(&self) -> DocId {
        self.scored.doc
    }

    /// The document's id.
    pub fn id(&self) -> Result<String> {
        self.index.id(self.doc())
    }

    /// The document's stored text and fields.
    pub fn document(&self) -> Result<StoredDocument> {
        self.index.document(self.doc())
    }
}

impl fmt::Debug for Hit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hit").field("doc", &self.doc()).field("score", &self.score()).finish()
    }
}
