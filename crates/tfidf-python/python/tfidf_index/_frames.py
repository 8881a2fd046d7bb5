"""Reads data frames through the Arrow C stream interface, and builds the tables of results."""

from __future__ import annotations

import importlib
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from tfidf_index._native import ArrowStream, TextTable
from tfidf_index._options import MappingOptions, parse_text_fields
from tfidf_index._types import Names

ID_COLUMNS = ("id", "_id", "docid")
QUERY_ID_COLUMNS = ("query_id", "qid", *ID_COLUMNS)
_QUERY_TEXT_COLUMNS = ("query", "text", "question")


def import_pyarrow() -> Any:
    try:
        return importlib.import_module("pyarrow")
    except ModuleNotFoundError as error:
        raise ImportError("tables need PyArrow: pip install 'tfidf-index[arrow]'") from error


def is_frame(value: object) -> bool:
    """Whether `value` is a table. A column, such as a `Series`, also exports an Arrow stream."""
    kind = type(value)
    is_column = hasattr(kind, "dtype") or hasattr(kind, "num_chunks")
    return hasattr(kind, "__arrow_c_stream__") and not is_column


def _materialize_index(frame: Any) -> Any:
    """Makes a named pandas `RangeIndex` a column, as Arrow exports it only as metadata."""
    if not hasattr(type(frame), "reset_index") or type(frame.index).__name__ != "RangeIndex":
        return frame
    return frame if frame.index.name in (None, *frame.columns) else frame.reset_index()


def open_stream(frame: Any) -> ArrowStream:
    return ArrowStream(_materialize_index(frame).__arrow_c_stream__())


def find_column(names: Iterable[Any], candidates: Iterable[str]) -> str | None:
    """The first of `candidates` that is among `names`, ignoring case and surrounding spaces."""
    names = [name for name in names if isinstance(name, str)]
    for candidate in candidates:
        matches = [name for name in names if name.strip().lower() == candidate.strip().lower()]
        if matches:
            return candidate if candidate in matches else matches[0]
    return None


def get_id_type(stream: ArrowStream, id_field: str | None) -> str | None:
    """PyArrow's name for the type of the id column, if that is an integer type."""
    types = dict(stream.columns)
    id_type = types.get(find_column(types, [id_field] if id_field else ID_COLUMNS) or "", "")
    return id_type.lower() if re.fullmatch(r"U?Int\d+", id_type) else None


def peek_id_type(documents: Iterable[Any], id_field: str | None) -> tuple[str | None, Any]:
    """Returns `"int64"` if the first document's id is an integer, and all the documents."""
    documents = iter(documents)
    head, id = list(itertools.islice(documents, 1)), None
    match head:
        case [Mapping() as record]:
            id = record.get(find_column(record, [id_field] if id_field else ID_COLUMNS))
        case [(id, _)]:
            pass
    return "int64" if isinstance(id, Integral) else None, itertools.chain(head, documents)


def build_id_array(buffers: tuple[Any, Any], id_type: str | None) -> Any:
    """Wraps the offsets and bytes of ids, and restores `id_type` if every id is such an integer."""
    pa = import_pyarrow()
    ids = pa.LargeStringArray.from_buffers(len(buffers[0]) - 1, *map(pa.py_buffer, buffers))
    if id_type is not None:
        try:
            integers = ids.cast(id_type)
        except pa.ArrowInvalid:
            pass
        else:
            # An id such as "007" parses, but is not an integer's digits.
            if integers.cast(ids.type).equals(ids):
                return integers
    return ids.cast(pa.string()) if len(buffers[1]) < 2**31 else ids


def to_arrow_table(rows: Any) -> Any:
    """Converts a frame, or an iterable of texts, `(id, text)` pairs or dicts, to a table."""
    pa = import_pyarrow()
    if is_frame(rows):
        return pa.table(_materialize_index(rows))
    if isinstance(rows, str | bytes | Mapping):
        raise TypeError(f"expected a data frame or a list of rows, not a {type(rows).__name__}")
    if hasattr(rows, "__arrow_c_stream__"):
        return pa.table({"text": pa.chunked_array(rows)})
    match rows := list(rows):
        case [Mapping(), *_]:
            return pa.Table.from_struct_array(pa.array(rows, from_pandas=True))
        case [(_, _), *_]:
            ids, texts = (pa.array(column, from_pandas=True) for column in zip(*rows, strict=True))
            return pa.table({"id": ids, "text": texts})
    return pa.table({"text": pa.array(rows, pa.large_string(), from_pandas=True)})


class Rows(NamedTuple):
    """The rows of a table: an Arrow array of their ids, and their texts."""

    ids: Any
    texts: TextTable


def read_rows(
    table: Any,
    id_field: str | None,
    text_fields: Names | Mapping[str, int] | None,
    block_field: str | None = None,
    id_columns: Sequence[str] = ID_COLUMNS,
) -> Rows:
    """Reads a PyArrow table. Without an id column, a row's id is its position, from 0."""
    import numpy as np

    id_field = id_field or find_column(table.column_names, id_columns)
    # PyArrow stores an unnamed pandas index as `__index_level_0__`.
    other_columns = [
        name
        for name in table.column_names
        if name not in (id_field, block_field) and not name.startswith("__index_level_")
    ]
    if text_fields is None and len(other_columns) == 1:
        text_fields = other_columns
    mapping = MappingOptions(id_field, text_fields=parse_text_fields(text_fields))
    texts = TextTable.from_stream(open_stream(table), mapping, block_field)
    if id_field is None:
        return Rows(import_pyarrow().array(np.arange(len(table))), texts)
    ids = table[find_column(table.column_names, [id_field])]
    # `take` has no kernel for string views.
    return Rows(ids.cast("large_string") if ids.type == "string_view" else ids, texts)


def read_queries(frame: Any, id_field: str | None, text_field: str | None) -> tuple[Any, list[Any]]:
    """Returns the ids and the texts of a frame of queries."""
    table = to_arrow_table(frame)
    text_field = text_field or find_column(table.column_names, _QUERY_TEXT_COLUMNS)
    rows = read_rows(table, id_field, text_field, id_columns=QUERY_ID_COLUMNS)
    return rows.ids, rows.texts.list_texts()


def build_hit_table(query_ids: Any, hit_counts: Any, ids: Any, scores: Any, offset: int) -> Any:
    """A row for each hit. `query_ids` is `None` for queries that are identified by position."""
    import numpy as np

    positions = np.repeat(np.arange(len(hit_counts)), hit_counts)
    starts = np.repeat(np.cumsum(hit_counts) - hit_counts, hit_counts)
    ranks = np.arange(len(scores)) - starts + (offset + 1 if len(scores) else 0)
    query_column = positions if query_ids is None else query_ids.take(positions)
    columns = {"query_id": query_column, "id": ids, "score": scores, "rank": ranks}
    return import_pyarrow().table(columns)
