"""Matches the rows of tables by the similarity of their text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tfidf_index import _frames
from tfidf_index._errors import InputError
from tfidf_index._index import Index
from tfidf_index._native import Matcher, TextTable
from tfidf_index._options import JoinOptions, check_count, parse_analyzer
from tfidf_index._types import AnalysisOptions, Document, Frame, Names

if TYPE_CHECKING:
    from typing_extensions import Unpack


def match(
    left: Frame | Index | Iterable[Document],
    right: Frame | Index | Iterable[Document] | None = None,
    k: int | None = None,
    *,
    min_score: float | None = None,
    one_to_one: bool = False,
    text_fields: Names | Mapping[str, int] | None = None,
    right_text_fields: Names | Mapping[str, int] | None = None,
    id_field: str | None = None,
    right_id_field: str | None = None,
    block_field: str | None = None,
    weighting: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    **analysis_options: Unpack[AnalysisOptions],
) -> Any:
    """Finds the best `k` rows of `right` for each row of `left`, or of `left` itself.

    Returns a `pyarrow.Table` with the columns `a` and `b`, which contain ids of the input's own
    type, and `score`. The id of a row that has none is its position, from 0.

    Args:
        k: The default is 1, or every pair if there is a `min_score`.
        one_to_one: Uses each row at most once, and takes the best pairs first.
        text_fields: The columns to compare. `right_text_fields` overrides it for `right`.
        block_field: A column in which two rows must be equal to match.
        analysis_options: Replace the default terms, which are character trigrams.
    """
    check_count("k", k)
    if k is None and min_score is None:
        k = 1
    analyzer = parse_analyzer(**analysis_options) if analysis_options else None
    matcher = Matcher(JoinOptions(k, min_score, weighting, threads, memory), analyzer, one_to_one)

    left_rows = _read_side(left, id_field, text_fields, block_field)
    if right is None:
        if right_text_fields or right_id_field:
            raise InputError("right_text_fields and right_id_field need a right table")
        right_rows, right_texts = left_rows, None
    else:
        right_fields = (right_id_field or id_field, right_text_fields or text_fields)
        right_rows = _read_side(right, *right_fields, block_field)
        right_texts = right_rows.texts
    a, b, scores = matcher.find_matches(left_rows.texts, right_texts)
    columns = {"a": left_rows.ids.take(a), "b": right_rows.ids.take(b), "score": scores}
    return _frames.import_pyarrow().table(columns)


def _read_side(
    side: Any,
    id_field: str | None,
    text_fields: Names | Mapping[str, int] | None,
    block_field: str | None,
) -> _frames.Rows:
    if isinstance(side, Index):
        snapshot = side._snapshot
        ids = _frames.build_id_array(snapshot.get_id_column(), snapshot.id_type)
        return _frames.Rows(ids, TextTable.from_index(snapshot, block_field))
    if not _frames.is_frame(side) and not isinstance(side, str | bytes | Mapping):
        side = side if hasattr(side, "__arrow_c_stream__") else list(side)
        if not (isinstance(side, list) and side and isinstance(side[0], Mapping)):
            # Texts and pairs have no column names.
            id_field = text_fields = None
    return _frames.read_rows(_frames.to_arrow_table(side), id_field, text_fields, block_field)
