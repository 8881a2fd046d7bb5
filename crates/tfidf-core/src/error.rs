//! The one error type of building, reading and searching an index.

mod document;
mod index;
mod join;
mod query;

use std::{
    io,
    path::{Path, PathBuf},
};

pub use self::{document::*, index::*, join::*, query::*};
use crate::limits::Limit;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong with an index.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields contain")]
pub enum Error {
    /// The operating system refused to read or write a file.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A file is not as it was written.
    #[error("{} is damaged ({problem}); restore it from a copy, or build the index again", path.display())]
    Damaged { path: PathBuf, problem: String },
    /// There is no manifest at the path.
    #[error("{} contains no index (it has no tfidf.manifest); check the path, or build one there", path.display())]
    NoIndex { path: PathBuf },
    /// The index is in another version of the format.
    #[error("{} has format version {found}, and this program reads version {supported}; upgrade it", path.display())]
    Version { path: PathBuf, found: u32, supported: u32 },
    /// The index needs a feature, analyzer or weighting that this release does not support.
    #[error("{} needs a newer program: {need}", path.display())]
    Unsupported { path: PathBuf, need: String },
    /// A new index was requested in a directory that is not empty.
    #[error("{} is not empty; choose another directory, or ask to overwrite the index in it", path.display())]
    NotEmpty { path: PathBuf },
    /// Another writer has the index open.
    #[error("{} is busy: another writer has it open; try again when that has finished", path.display())]
    Busy { path: PathBuf },
    /// A writer was used after it had lost documents to an error.
    #[error("an earlier error stopped this writer; the index is unchanged, so open a new one")]
    WriterFailed,
    /// One commit adds an id twice.
    #[error("the id {id:?} is given to more than one document; ids must be unique")]
    DuplicateId { id: String },
    /// No live document has this id.
    #[error("the index has no document with the id {id:?}")]
    UnknownId { id: String },
    /// A document's number belongs to no live document of this snapshot.
    #[error("the index has no document number {number}; numbers are valid in one snapshot only")]
    UnknownDocument { number: u32 },
    /// A field was not declared when the index was built.
    #[error("the index has no {role} named {name:?}; it was built with {known:?}")]
    UnknownField { role: &'static str, name: String, known: Vec<String> },
    /// Input is past a stated limit.
    #[error("{found} {} is over the limit of {}", limit.name, limit.maximum)]
    Limit { limit: Limit, found: u64 },
    /// A document or a schema is invalid.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// Indexes or statistics are incompatible, or a commit is refused.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// A join's parameters are invalid.
    #[error(transparent)]
    Join(#[from] JoinError),
    /// A query is invalid.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// A [`CancellationToken`](crate::CancellationToken) was cancelled.
    #[error("the operation was cancelled")]
    Cancelled,
    /// An operation reached its deadline.
    #[error("the operation reached its deadline; allow more time, or shorten the query")]
    Deadline,
}

impl Error {
    /// Names the file of an I/O error: `file.sync_all().map_err(Error::io(path))`.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    /// Reports what is wrong with a file.
    #[cold]
    pub fn damaged(path: &Path, problem: impl Into<String>) -> Self {
        Self::Damaged { path: path.to_owned(), problem: problem.into() }
    }
}
