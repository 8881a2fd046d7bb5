"""Creates and changes indexes."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tfidf_index import _frames, _native
from tfidf_index._errors import InputError, InputWarning
from tfidf_index._options import SchemaOptions, parse_read_options, parse_schema
from tfidf_index._types import (
    Commit,
    DocumentOptions,
    Documents,
    Id,
    IndexOptions,
    Names,
    StrPath,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _issue_warnings(notes: list[str]) -> None:
    """Attributes the warnings to the nearest caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=level)


def _list_input_paths(documents: object) -> list[StrPath]:
    """The paths in `documents`, if it is a `Path` or a list of them."""
    paths: Any = documents if isinstance(documents, list | tuple) else [documents]
    return list(paths) if paths and isinstance(paths[0], os.PathLike) else []


class IndexWriter:
    """Collects changes to an index and makes them one commit. An index has one writer at a time.

    Nothing is visible until `commit`, which a `with` block calls unless it raises. After an error
    the index is unchanged, and the writer is closed.

        with IndexWriter("books.idx") as writer:
            writer.delete(["emma"])
            writer.add([("persuasion", "Sir Walter Elliot, of Kellynch Hall")])
    """

    def __init__(
        self, path: StrPath, *, threads: int | None = None, memory: int | None = None
    ) -> None:
        """Opens an existing index. `IndexOptions` describes `threads` and `memory`."""
        self._open(path, None, threads, memory)

    @classmethod
    def create(cls, path: StrPath, **options: Unpack[IndexOptions]) -> IndexWriter:
        """Starts a new index in a directory, which is created if necessary."""
        schema_options: dict[str, Any] = dict(options)
        threads, memory = schema_options.pop("threads", None), schema_options.pop("memory", None)
        writer = cls.__new__(cls)
        writer._open(path, parse_schema(**schema_options), threads, memory)
        return writer

    def _open(
        self, path: StrPath, schema: SchemaOptions | None, threads: int | None, memory: int | None
    ) -> None:
        # Absolute, in case the working directory changes before the commit.
        self._path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
        self._native = _native.Writer(self._path, schema, threads, memory)
        self._resources = threads, memory
        # The schema of a new index, until the first change.
        self._initial_schema = schema
        self._is_empty = schema is not None
        self._is_finished = False

    def add(self, documents: Documents, **options: Unpack[DocumentOptions]) -> None:
        """Adds documents, replacing the committed ones that have the same ids.

        `documents` is an iterable of `(id, text)` pairs or dicts, a data frame, or the `Path` of
        each input file or directory. It is streamed, so it need not fit in memory. The first call
        on a new index sets the stored mapping, and numbers documents that have no ids from 1.
        """
        if isinstance(documents, str | bytes | Mapping):
            raise TypeError(
                "documents must be a data frame or an iterable of (id, text) pairs or of dicts, "
                f"not a {type(documents).__name__}; for a file, pass a pathlib.Path, and for a "
                "dict of texts, its items()"
            )
        read_options = parse_read_options(**options)
        mapping, id_type = read_options.mapping, None
        add: Any
        source: Any
        paths = _list_input_paths(documents)
        if _frames.is_frame(documents):
            add, source = _native.Writer.add_stream, _frames.open_stream(documents)
            id_type = _frames.get_id_type(source, mapping.id_field)
        elif paths:
            add, source = _native.Writer.add_files, paths
        elif hasattr(type(documents), "columns"):
            raise TypeError(f"this {type(documents).__name__} does not export an Arrow stream")
        else:
            add, source = _native.Writer.add_objects, documents
            if self._initial_schema:
                id_type, source = _frames.peek_id_type(source, mapping.id_field)

        if self._initial_schema:
            mapping, inputs = mapping._replace(id_type=id_type), (paths, read_options.format)
            self._restart_with_schema(self._initial_schema._replace(mapping=mapping, inputs=inputs))
        if self._is_empty:
            read_options = read_options._replace(is_update=False)
        self._initial_schema, self._is_empty = None, False
        _issue_warnings(add(self._native, source, read_options))

    def _restart_with_schema(self, schema: SchemaOptions) -> None:
        """Replaces the schema of a new index that has no changes yet."""
        if schema != self._initial_schema:
            self._native.close()
            self._open(self._path, schema, *self._resources)

    def sync(
        self,
        inputs: StrPath | Iterable[StrPath],
        *,
        allow_empty: bool = False,
        **options: Unpack[DocumentOptions],
    ) -> Commit:
        """Makes the index equal to a fresh build of these files and directories, and commits."""
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        read_options = parse_read_options(**options)
        self._initial_schema, self._is_finished = None, True
        commit, notes = self._native.sync_files(paths, read_options, allow_empty)
        _issue_warnings(notes)
        return Commit(*commit)

    def delete(
        self,
        ids: Id | Iterable[Id] | None = None,
        *,
        filter: Mapping[str, Any] | Names | None = None,
        erase: bool = True,
    ) -> None:
        """Deletes the documents with these ids, or the committed ones that pass `filter`.

        The id of a chunked document deletes all its chunks. With `erase=False` the commit is
        faster, but the text remains in the index's files until a merge.
        """
        if filter is not None and not isinstance(filter, str | Mapping):
            filter = list(filter)
        if (ids is None) == (not filter):
            raise InputError("delete needs either ids or a filter that is not empty")
        if ids is None:
            search = _native.Search(_native.Snapshot([self._path]), {"filter": filter})
            ids = search.find_matching_ids()
        self._initial_schema = None
        self._native.delete_documents(ids, erase)

    def merge(self) -> None:
        """Makes the commit leave one segment, without deleted documents."""
        self._initial_schema = None
        self._native.merge_segments()

    def adopt(self, statistics: _native.Statistics) -> None:
        """Makes the index score by the statistics of a larger corpus, from this commit on."""
        self._initial_schema = None
        self._native.adopt_statistics(statistics)

    def commit(self) -> Commit:
        """Atomically makes the changes durable and visible, and closes the writer."""
        self._initial_schema, self._is_finished = None, True
        return Commit(*self._native.commit())

    def close(self) -> None:
        """Discards any changes that are not committed."""
        self._initial_schema, self._is_finished = None, True
        self._native.close()

    def __enter__(self) -> IndexWriter:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None and not self._is_finished:
            self.commit()
        self.close()
