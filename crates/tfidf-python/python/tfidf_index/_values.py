"""Conversions of Python values, which the native module calls for types that are not built in."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

from tfidf_index._native import Synonyms

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def normalize(value: Any) -> tuple[str, object]:
    """Returns a kind and a value of a built-in type, for `Value::normalize` in `src/value.rs`."""
    # A value cannot come from a library that has not been imported.
    numpy, pandas, pyarrow = map(sys.modules.get, ("numpy", "pandas", "pyarrow"))
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return "builtin", None
    if pyarrow and isinstance(value, pyarrow.Scalar):
        return "builtin", value.as_py()
    if numpy and isinstance(value, numpy.datetime64):
        return _normalize_datetime64(numpy, value)
    if numpy and isinstance(value, numpy.floating):
        # The shortest decimal form, so that float32(0.1) equals 0.1.
        return "builtin", float(str(value))
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return "builtin", list(value) if value.ndim else value.item()

    match value:
        case datetime():
            return "instant", value.isoformat() + ("Z" if value.utcoffset() is None else "")
        case date():
            return "day", value.isoformat()
        case Decimal():
            return ("decimal", f"{value:f}") if value.is_finite() else ("builtin", None)
        case UUID() | os.PathLike() | time():
            return "builtin", str(value)
        case Enum():
            return "builtin", value.value
        case Mapping():
            return "builtin", dict(value)
        case bytes() | bytearray():
            return "unsupported", None
        case Iterable():
            return "builtin", list(value)
    if hasattr(value, "__index__"):
        return "builtin", value.__index__()
    if hasattr(value, "__len__") and hasattr(value, "__getitem__"):
        return "builtin", list(value)
    return "unsupported", None


def _normalize_datetime64(numpy: Any, value: Any) -> tuple[str, object]:
    if numpy.isnat(value):
        return "builtin", None
    if numpy.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D"):
        return "day", numpy.datetime_as_string(value, "D")
    return "instant", numpy.datetime_as_string(value, timezone="UTC")


def to_datetime(microseconds: int) -> datetime:
    """Converts microseconds since the Unix epoch to a `datetime` in UTC."""
    return _EPOCH + timedelta(microseconds=microseconds)


def load_synonyms(synonyms: Synonyms | str | os.PathLike[str]) -> Synonyms:
    """A `str` contains rules if it has a `,` or a `=>`, and is otherwise a path."""
    if isinstance(synonyms, Synonyms):
        return synonyms
    if isinstance(synonyms, str) and ("," in synonyms or "=>" in synonyms or not synonyms):
        return Synonyms(synonyms)
    return Synonyms(Path(synonyms).read_text("utf-8-sig"))
