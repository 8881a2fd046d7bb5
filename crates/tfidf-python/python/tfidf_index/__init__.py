"""Exact TF-IDF search over an index on disk, and a fast `TfidfVectorizer`."""

from typing import TYPE_CHECKING

from tfidf_index import _native
from tfidf_index._errors import (
    BusyError,
    CancelledError,
    DamagedError,
    DeadlineError,
    DuplicateIdError,
    InputError,
    InputWarning,
    NoIndexError,
    NotEmptyError,
    TfidfError,
    UnknownIdError,
    VersionError,
)
from tfidf_index._fusion import fuse
from tfidf_index._index import Index
from tfidf_index._matching import match
from tfidf_index._native import CancellationToken, DocSet, Hit, Statistics, Synonyms
from tfidf_index._types import (
    BuildOptions,
    Commit,
    DocumentOptions,
    Explanation,
    Export,
    Facet,
    Hits,
    IndexOptions,
    Info,
    Pair,
    SearchOptions,
    Snippet,
    StoredDocument,
    Suggestion,
    TermScore,
)
from tfidf_index._writer import IndexWriter

# Without TfidfVectorizer, so that `import *` works where scikit-learn is not installed.
__all__ = [
    "BuildOptions",
    "BusyError",
    "CancellationToken",
    "CancelledError",
    "Commit",
    "DamagedError",
    "DeadlineError",
    "DocSet",
    "DocumentOptions",
    "DuplicateIdError",
    "Explanation",
    "Export",
    "Facet",
    "Hit",
    "Hits",
    "Index",
    "IndexOptions",
    "IndexWriter",
    "Info",
    "InputError",
    "InputWarning",
    "NoIndexError",
    "NotEmptyError",
    "Pair",
    "SearchOptions",
    "Snippet",
    "Statistics",
    "StoredDocument",
    "Suggestion",
    "Synonyms",
    "TermScore",
    "TfidfError",
    "UnknownIdError",
    "VersionError",
    "fuse",
    "match",
]
__version__ = _native.VERSION

if TYPE_CHECKING:
    from tfidf_index._vectorizer import TfidfVectorizer as TfidfVectorizer
else:

    def __getattr__(name):
        # scikit-learn takes a second to import, and only this class needs it.
        if name != "TfidfVectorizer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            from tfidf_index._vectorizer import TfidfVectorizer
        except ModuleNotFoundError as error:
            message = "TfidfVectorizer needs scikit-learn: pip install 'tfidf-index[sklearn]'"
            raise ImportError(message) from error
        return TfidfVectorizer
