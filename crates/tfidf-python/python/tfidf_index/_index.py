"""The `Index` class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfidf_index import _frames
from tfidf_index._errors import InputError
from tfidf_index._native import DocSet, Search, Snapshot, Statistics
from tfidf_index._options import JoinOptions, check_count
from tfidf_index._types import (
    BuildOptions,
    Commit,
    DocumentOptions,
    Documents,
    Explanation,
    Export,
    Frame,
    Hits,
    Id,
    Info,
    Names,
    Pair,
    Query,
    SearchOptions,
    Snippet,
    StoredDocument,
    StrPath,
    Suggestion,
    TermScore,
)
from tfidf_index._writer import IndexWriter

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Index:
    """One commit of an index on disk.

    Threads may share it, and it pickles as its path. Its own `add`, `sync`, `delete`, `merge` and
    `adopt` move it to the commit that they make; `reopen` returns the commits of other writers.

        index = Index.build("pets.idx", [("d1", "the cat sat"), ("d2", "the dog barked")])
        for hit in index.search("cat"):
            print(hit.id, hit.score)
    """

    def __init__(self, path: StrPath) -> None:
        """Maps the latest commit of the index in a directory. Its files are read on demand."""
        self._snapshot = Snapshot([path])

    @classmethod
    def _from_snapshot(cls, snapshot: Snapshot) -> Index:
        index = cls.__new__(cls)
        index._snapshot = snapshot
        return index

    @classmethod
    def open_shards(cls, paths: Iterable[StrPath]) -> Index:
        """Opens several indexes as one, which scores as an index of all their documents would."""
        return cls._from_snapshot(Snapshot([paths] if isinstance(paths, str) else list(paths)))

    @classmethod
    def build(cls, path: StrPath, documents: Documents, **options: Unpack[BuildOptions]) -> Index:
        """Builds an index of `(id, text)` pairs, dicts, texts, a data frame or files, and opens it.

        `IndexOptions` and `DocumentOptions` describe the keywords.
        """
        index_options: Any = dict(options)
        names = DocumentOptions.__optional_keys__ & options.keys()
        document_options: Any = {name: index_options.pop(name) for name in names}
        with IndexWriter.create(path, **index_options) as writer:
            writer.add(documents, **document_options)
        return cls(path)

    def search(self, query: Query, k: int = 10, **options: Unpack[SearchOptions]) -> Hits:
        """The best `k` hits, best first. Equal scores go to the document added first.

        A query is plain text, a list of terms, or a dict from term to final query weight. Under
        BM25 the idf is part of the query weight, so a dict loses it: to boost terms, pass
        `keep_idf=True`, or write `term^2` with `syntax=True`. `SearchOptions` describes the
        keywords.
        """
        return Search(self._snapshot, options, k).find_hits(query)

    def search_many(
        self,
        queries: Iterable[Query] | Frame,
        k: int = 10,
        *,
        text_field: str | None = None,
        threads: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[Hits]:
        """The hits of each query, found on all cores. A `timeout` applies to each query.

        In a data frame, the queries are in `text_field`: by default `query`, `text` or `question`.
        """
        _, queries = _split_queries(queries, None, text_field)
        return Search(self._snapshot, options, k, True).find_hit_lists(queries, threads)

    def search_table(
        self,
        queries: Iterable[Query] | Mapping[Any, Query] | Frame,
        k: int = 10,
        *,
        id_field: str | None = None,
        text_field: str | None = None,
        threads: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> Any:
        """Like `search_many`, but returns a `pyarrow.Table` of `query_id`, `id`, `score`, `rank`.

        A query's id is its key in a dict; its `id_field` in a data frame, by default `query_id`,
        `qid` or `id`; or else its position, from 0. Ranks start at 1.
        """
        pa = _frames.import_pyarrow()
        if options.get("facet") or options.get("count"):
            raise InputError("a table has no column for facet or count; use search_many")
        if isinstance(queries, Mapping):
            query_ids, queries = pa.array(list(queries)), queries.values()
        else:
            query_ids, queries = _split_queries(queries, id_field, text_field)
        snapshot = self._snapshot
        search = Search(snapshot, options, k, True)
        hit_counts, id_buffers, scores = search.find_hit_columns(queries, threads)
        ids = _frames.build_id_array(id_buffers, snapshot.id_type)
        return _frames.build_hit_table(query_ids, hit_counts, ids, scores, options.get("offset", 0))

    def similar(self, id: Id, k: int = 10, **options: Unpack[SearchOptions]) -> Hits:
        """The `k` other documents that are nearest to this one."""
        return Search(self._snapshot, options, k).find_similar(id)

    def count(self, query: Query, **options: Unpack[SearchOptions]) -> int:
        """The number of documents that match a query."""
        return Search(self._snapshot, options).count_matches(query)

    def scores(
        self, query: Query, ids: Iterable[Id], **options: Unpack[SearchOptions]
    ) -> list[float]:
        """The score of each of these documents, as in a search; zero if it does not match."""
        return Search(self._snapshot, options).score_documents(query, ids)

    def suggest(self, text: str, k: int = 10) -> list[Suggestion]:
        """Completions and corrections of a text, as whole words."""
        return list(map(Suggestion._make, self._snapshot.find_suggestions(text, k)))

    def doc_set(self, ids: Iterable[Id]) -> DocSet:
        """Resolves ids once, for the `within` of many searches of this commit."""
        return self._snapshot.build_doc_set(ids)

    def explain(self, query: Query, id: Id, **options: Unpack[SearchOptions]) -> Explanation:
        """A document's score, term by term."""
        score, terms = Search(self._snapshot, options).explain_score(query, id)
        return Explanation(score, [TermScore._make(sum(parts, ())) for parts in terms])

    def snippet(
        self, query: Query, text: str, chars: int = 200, **options: Unpack[SearchOptions]
    ) -> Snippet:
        """The passage of a text, such as `hit.text`, that best matches a query."""
        return self.snippets(query, [text], chars, **options)[0]

    def snippets(
        self, query: Query, texts: Iterable[str], chars: int = 200, **options: Unpack[SearchOptions]
    ) -> list[Snippet]:
        """The `snippet` of each text. The query is prepared only once."""
        text_list = [texts] if isinstance(texts, str) else list(texts)
        found = Search(self._snapshot, options).find_snippets(query, text_list, chars)
        return [Snippet(*fields) for fields in found]

    def vector(
        self, id: Id, k: int | None = None, *, weighting: str | None = None
    ) -> dict[str, float]:
        """A document's terms with their weights, largest first; with `k`, only that many."""
        check_count("k", k)
        return dict(self._snapshot.get_vector(id, weighting)[:k])

    def query_vector(
        self, query: Query, k: int | None = None, **options: Unpack[SearchOptions]
    ) -> dict[str, float]:
        """The terms of a query that some document contains, with their weights, largest first."""
        check_count("k", k)
        return dict(Search(self._snapshot, options).get_query_vector(query)[:k])

    def keywords(
        self,
        ids: Id | Iterable[Id] | None = None,
        k: int = 10,
        *,
        filter: Mapping[str, Any] | Names | None = None,
    ) -> dict[str, float]:
        """The `k` distinctive words of these documents, or of those that pass `filter`."""
        if ids is not None and filter is not None:
            raise InputError("keywords takes ids or a filter, not both")
        [(_, keywords)] = Search(self._snapshot, {"filter": filter}, k).find_keywords(ids, None)
        return dict(keywords)

    def keywords_by(
        self, field: str, k: int = 10, *, filter: Mapping[str, Any] | Names | None = None
    ) -> dict[str, dict[str, float]]:
        """The `k` distinctive words of the documents with each value of a filter field."""
        lists = Search(self._snapshot, {"filter": filter}, k).find_keywords(None, field)
        return {value: dict(keywords) for value, keywords in lists}

    def pairs(
        self,
        min_score: float | None = None,
        k: int | None = None,
        *,
        weighting: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> list[Pair]:
        """Every pair at or above `min_score`, once; or with `k`, each document's nearest."""
        check_count("k", k)
        options = JoinOptions(k, min_score, weighting, threads, memory)
        return list(map(Pair._make, self._snapshot.find_pairs(options)))

    def groups(
        self,
        min_score: float,
        *,
        singletons: bool = False,
        weighting: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> Any:
        """The connected groups of near-duplicates, as a `pyarrow.Table` of `id` and `group`.

        `group` is the id of the group's first member. Documents that are in no pair are omitted,
        unless `singletons` is true.
        """
        import numpy as np

        snapshot = self._snapshot
        ids = _frames.build_id_array(snapshot.get_id_column(), snapshot.id_type)
        firsts = snapshot.find_groups(JoinOptions(None, min_score, weighting, threads, memory))
        table = _frames.import_pyarrow().table({"id": ids, "group": ids.take(firsts)})
        return table if singletons else table.filter(np.bincount(firsts)[firsts] > 1)

    def export(self, *, weighting: str | None = None) -> Export:
        """Every document's weights: a row per document in order, a column per term in order."""
        # SciPy is slow to import, and nothing else here needs it.
        from scipy.sparse import csr_matrix

        snapshot = self._snapshot
        ids, terms = snapshot.list_ids(), [term for term, _ in snapshot.list_terms()]
        matrix = csr_matrix(snapshot.export_rows(weighting), (len(ids), len(terms)))
        return Export(matrix, terms, ids)

    def document(self, id: Id) -> StoredDocument:
        """A document's stored text and fields."""
        return StoredDocument(*self._snapshot.get_document(id))

    def term_counts(self, id: Id) -> dict[str, int]:
        """A document's terms in order, with their counts."""
        return dict(self._snapshot.get_term_counts(id))

    def terms(self) -> dict[str, int]:
        """Every term in order, with the number of documents that contain it."""
        return dict(self._snapshot.list_terms())

    def postings(self, term: str) -> list[tuple[str, int]]:
        """The ids of the documents that contain a term, each with the term's count."""
        return self._snapshot.list_postings(term)

    def analyze(self, text: str) -> list[str]:
        """The terms that this index's analyzer produces from a text."""
        return self._snapshot.analyze_text(text)

    def prepare(self, weighting: str) -> None:
        """Derives the norms of a weighting that is not stored, so that no search waits for them."""
        self._snapshot.prepare_weighting(weighting)

    def statistics(self) -> Statistics:
        """The statistics of this index's own documents, whatever it has adopted."""
        return self._snapshot.get_statistics()

    def info(self) -> Info:
        """The size and settings of the index."""
        return Info(**self._snapshot.get_info())

    def verify(self) -> None:
        """Checks every checksum and invariant of the latest commit. An error names the file."""
        for path in self._snapshot.paths:
            Snapshot.verify(path)

    @property
    def paths(self) -> list[Path]:
        """The absolute path of each shard."""
        return list(map(Path, self._snapshot.paths))

    def is_latest(self) -> bool:
        """Whether no commit has been made since this one."""
        return self._snapshot.is_latest()

    def reopen(self) -> Index:
        """The latest commit, which is this same object if there has been no other."""
        return self if self.is_latest() else self._from_snapshot(self._snapshot.reopen())

    def add(self, documents: Documents, **options: Unpack[DocumentOptions]) -> Commit:
        """Adds documents, replacing those with the same ids, and commits. See `IndexWriter.add`."""
        with self._open_writer() as writer:
            writer.add(documents, **options)
            return self._reopen_after(writer.commit())

    def sync(
        self,
        inputs: StrPath | Iterable[StrPath],
        *,
        allow_empty: bool = False,
        **options: Unpack[DocumentOptions],
    ) -> Commit:
        """Makes the index equal to a fresh build of these files and directories, and commits."""
        with self._open_writer() as writer:
            return self._reopen_after(writer.sync(inputs, allow_empty=allow_empty, **options))

    def delete(
        self,
        ids: Id | Iterable[Id] | None = None,
        *,
        filter: Mapping[str, Any] | Names | None = None,
        erase: bool = True,
    ) -> Commit:
        """Deletes documents by id or by `filter`, and commits. See `IndexWriter.delete`."""
        with self._open_writer() as writer:
            writer.delete(ids, filter=filter, erase=erase)
            return self._reopen_after(writer.commit())

    def merge(self) -> Commit:
        """Rewrites the index as one segment, without deleted documents."""
        with self._open_writer() as writer:
            writer.merge()
            return self._reopen_after(writer.commit())

    def adopt(self, statistics: Statistics) -> Commit:
        """Makes the index score by the statistics of a larger corpus, as one of its shards."""
        with self._open_writer() as writer:
            writer.adopt(statistics)
            return self._reopen_after(writer.commit())

    def _open_writer(self) -> IndexWriter:
        path, *other_paths = self._snapshot.paths
        if other_paths:
            raise InputError("several shards cannot be changed as one; open the one to change")
        writer = IndexWriter(path)
        writer._native.share_segments(self._snapshot)
        return writer

    def _reopen_after(self, commit: Commit) -> Commit:
        self._snapshot = self._snapshot.reopen()
        return commit

    def __len__(self) -> int:
        return self._snapshot.document_count

    def __contains__(self, id: Id) -> bool:
        return self._snapshot.contains_id(id)

    def __iter__(self) -> Iterator[str]:
        """The documents' ids, in insertion order."""
        return iter(self._snapshot.list_ids())

    def __reduce__(self) -> tuple[Any, ...]:
        return self.open_shards, (self.paths,)

    def __repr__(self) -> str:
        return f"<Index of {len(self)} documents in {', '.join(self._snapshot.paths)}>"


def _split_queries(
    queries: Any, id_field: str | None, text_field: str | None
) -> tuple[Any, Iterable[Query]]:
    """Returns the ids of the queries, or `None` if they have none, and the queries."""
    if _frames.is_frame(queries):
        return _frames.read_queries(queries, id_field, text_field)
    if isinstance(queries, str | Mapping) or hasattr(queries, "columns"):
        raise TypeError(f"queries must be a list of queries, not a {type(queries).__name__}")
    if id_field or text_field:
        raise InputError("id_field and text_field apply only to a data frame of queries")
    return None, queries
