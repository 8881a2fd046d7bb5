"""Combines rankings."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from tfidf_index import _native
from tfidf_index._errors import InputError
from tfidf_index._options import check_count


def fuse(
    rankings: Iterable[Iterable[Any]],
    k: int | None = None,
    *,
    method: str = "rrf",
    weights: Sequence[float] | None = None,
    rrf_k: float = 60,
) -> list[tuple[Any, float]]:
    """Combines rankings into the best `k` pairs of `(id, score)`, best first.

    Args:
        rankings: Each is a list of hits, of ids or of `(id, score)` pairs, best first; or a dict
            of scores. An integer id equals the string of its digits.
        method: `"rrf"` for reciprocal rank fusion, or `"sum"` for min-max normalized scores.
        weights: One for each ranking.
        rrf_k: The constant that `"rrf"` adds to each rank.
    """
    check_count("k", k)
    ids: list[Hashable] = []
    keys: dict[str, int] = {}

    def convert_entry(entry: Any) -> tuple[int, float]:
        has_score = isinstance(entry, _native.Hit | tuple | list)
        if not has_score and method != "rrf":
            raise InputError(f"method={method!r} needs scores, but a ranking has only {entry!r}")
        id, score = entry if has_score else (entry, 0.0)
        if (key := keys.setdefault(str(id), len(ids))) == len(ids):
            ids.append(id)
        return key, score

    def convert_ranking(ranking: Iterable[Any]) -> list[tuple[int, float]]:
        if isinstance(ranking, str | _native.Hit):
            raise TypeError(f"rankings must be a list of lists, but it contains {ranking!r}")
        if isinstance(ranking, Mapping):
            ranking = sorted(ranking.items(), key=lambda entry: -entry[1])
        return list(map(convert_entry, ranking))

    fused = _native.fuse(list(map(convert_ranking, rankings)), weights, method, rrf_k)
    return [(ids[key], score) for key, score in fused[:k]]
