"""The argument and result types of the public functions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict

from tfidf_index._native import CancellationToken, DocSet, Hit, Synonyms


class Frame(Protocol):
    """A table that exports an Arrow stream, such as one of pandas, Polars, PyArrow or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


StrPath: TypeAlias = str | os.PathLike[str]
Id: TypeAlias = str | int
"""Ids are strings. An integer is converted to its digits."""
Document: TypeAlias = tuple[Id, str | None] | Mapping[str, Any] | str
"""An `(id, text)` pair, a dict, or a text, which is numbered from 1."""
Documents: TypeAlias = Iterable[Document] | Frame | os.PathLike[str] | list[os.PathLike[str]]
"""An iterable of documents, a data frame, or the `Path` of each input file or directory."""
Query: TypeAlias = str | Mapping[str, float] | Iterable[str]
"""A text; or terms that are not analyzed, with their weights or once per occurrence."""
FieldValue: TypeAlias = str | int | float | datetime
Names: TypeAlias = str | Iterable[str]


class SearchOptions(TypedDict, total=False):
    """The keywords of all the search methods."""

    offset: int
    """The number of best hits to skip."""
    weighting: str | None
    """The formula, such as `"bm25"`. The default is the first that the index was built with."""
    syntax: bool
    """Parses the query as Lucene's syntax: phrases, operators, wildcards, fields and `term^2`."""
    all_terms: bool
    """Requires every word of the query."""
    prefix: bool
    """Treats the last word as a prefix."""
    typos: bool
    """Expands a word that no document contains to the terms within one or two edits."""
    synonyms: Synonyms | StrPath | None
    """Rules in Solr's format, or the path of a file of them."""
    feedback: bool
    """Expands the query with terms from its best hits."""
    feedback_docs: int | None
    feedback_terms: int | None
    feedback_weight: float | None
    relevant: Id | Iterable[Id] | None
    """The documents that feedback reads, instead of the best hits."""
    boost: Mapping[str, int] | Names | None
    """Weights of text fields, as `{"title": 4}`."""
    keep_idf: bool
    """Makes the values of a dict query multiply the usual query weights, not replace them."""
    without: Names | None
    """Words that a hit may not contain."""
    filter: Mapping[str, Any] | Names | None
    """Conditions on fields, as `{"topic": ["a", "b"], "price": {">=": 10}}` or `"price>=10"`."""
    within: DocSet | Iterable[Id] | None
    """The only documents that may be hits."""
    exclude: Id | Iterable[Id] | None
    """Documents that may not be hits."""
    sort: str | None
    """Orders the hits by a field, as `"price"` or `"price:desc"`."""
    collapse: str | None
    """Keeps only the first hit for each value of this field."""
    count: bool
    """Sets `Hits.total`."""
    facet: Names | None
    """The fields whose values are counted over all the matches, in `Hits.facets`."""
    facet_size: int
    exhaustive: bool
    """Scores every posting, which gives the same hits more slowly."""
    timeout: float | None
    """The seconds after which a search raises `DeadlineError`."""
    cancellation: CancellationToken | None


class FileOptions(TypedDict, total=False):
    """The keywords that describe input files. By default each is detected."""

    format: str | None
    encoding: str | None
    delimiter: str | None
    escape_char: str | None


class DocumentOptions(FileOptions, total=False):
    """The keywords that map records to documents. By default the index's stored mapping applies."""

    id_field: str | None
    """In a new index the default is `id`, `_id` or `docid`."""
    text_fields: Names | Mapping[str, int] | None
    """Names, or names with integer weights. The default is `title`, then `text` or `contents`."""
    terms_field: str | None
    """A field with the document's own terms, as a list or with weights."""
    terms_scale: int | None
    """The factor that converts the weights of `terms_field` to integer counts."""
    chunk_words: int | None
    """Splits each document into chunks of at most this many words, with ids `ID#n`."""
    chunk_overlap: int
    include: Names
    """Glob patterns that select the files of a directory."""
    exclude: Names
    gitignore: bool
    follow_links: bool


class AnalysisOptions(TypedDict, total=False):
    """The keywords that define how text becomes terms."""

    analyzer: str
    """`"standard"`, `"simple"`, `"code"`, `"whitespace"` or `"sklearn"`."""
    language: str | None
    """Stems the words of this language, and drops its stop words."""
    stop_words: Iterable[str] | None
    """The words to drop, instead of the language's."""
    ngrams: int
    """The maximum number of words in a term."""
    char_grams: int | tuple[int, int] | None
    """Makes the terms character n-grams of this size, or of this range of sizes."""


class IndexOptions(AnalysisOptions, total=False):
    """The keywords of `IndexWriter.create`."""

    weighting: Names
    """The formulas whose norms are stored. The first is the default of searches."""
    store_text: bool
    positions: bool
    """Whether to store term positions, which phrase queries need."""
    filter_fields: Names
    """Keyword fields, to filter, facet, sort and collapse by."""
    store_fields: Names
    """Fields that are returned in `Hit.fields`."""
    number_fields: Names
    date_fields: Names
    date_format: str | None
    """The `strptime` format of dates that are strings. The default is ISO 8601."""
    decimal_separator: str | None
    """`"."` or `","`, for numbers that are strings."""
    label: str | None
    overwrite: bool
    """Whether the commit may atomically replace an existing index."""
    allow_empty: bool
    """Whether an index with no documents, or no terms, may replace one that has some."""
    threads: int | None
    memory: int | None
    """The bytes to buffer before spilling to disk. The default is 1 GiB."""


class BuildOptions(IndexOptions, DocumentOptions, total=False):
    """The keywords of `Index.build`."""


class Facet(NamedTuple):
    """A field's most frequent values among the matches; for numbers and dates, also its range."""

    counts: dict[FieldValue, int]
    min: FieldValue | None
    max: FieldValue | None


class Hits(list[Hit]):
    """A list of hits, with the aggregates that the search options requested."""

    total: int | None = None
    """The number of matches, with `count` or `facet`."""
    facets: Mapping[str, Facet] = MappingProxyType({})
    correction: str | None = None
    """The query with its misspelt words replaced, with `typos`."""


class Suggestion(NamedTuple):
    """A completed and corrected text, and the number of documents that contain its last word."""

    text: str
    count: int  # type: ignore[assignment]


class Commit(NamedTuple):
    """The result of a commit. `added` includes `replaced`; `missing` ids had no document."""

    added: int
    replaced: int
    deleted: int
    missing: list[str]
    documents: int
    segments: int


class StoredDocument(NamedTuple):
    """A document's stored values. `text` is `None` if the index stores no text."""

    id: str
    text: str | None
    fields: dict[str, list[FieldValue]]


class TermScore(NamedTuple):
    """One term's part of a score: `contribution = query_weight * weight`."""

    term: str
    count: int  # type: ignore[assignment]
    df: int
    tf: float
    idf: float
    norm: float
    weight: float
    query_weight: float
    contribution: float
    source: str
    """`query`, `prefix`, `typo`, `wildcard`, `synonym` or `feedback`."""
    origin: str | None
    """The query word that the term was expanded from."""


class Explanation(NamedTuple):
    """A score and the terms that it is the sum of, the largest first."""

    score: float
    terms: list[TermScore]


class Snippet(NamedTuple):
    """A passage, the slices of it that match, and whether text was left out at either end."""

    text: str
    matches: list[tuple[int, int]]
    cut_before: bool
    cut_after: bool


class Pair(NamedTuple):
    """Two documents' ids and their similarity."""

    a: str
    b: str
    score: float


class Export(NamedTuple):
    """A SciPy CSR matrix of `float32` weights, the term of each column and the id of each row."""

    matrix: Any
    terms: list[str]
    ids: list[str]


class Info(NamedTuple):
    """The size and settings of an index."""

    documents: int
    deleted: int
    terms: int
    postings: int
    segments: int
    bytes: int
    generation: int
    format_version: int
    adopted_documents: int | None
    analyzer: str
    weightings: list[str]
    stores_text: bool
    filter_fields: list[str]
    stored_fields: list[str]
    text_fields: dict[str, int]
    number_fields: list[str]
    date_fields: list[str]
    has_positions: bool
    label: str | None
