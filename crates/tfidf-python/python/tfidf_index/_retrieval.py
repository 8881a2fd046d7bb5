"""The form in which retrieval frameworks receive a hit."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from tfidf_index._errors import InputError
from tfidf_index._native import Hit


def read_passage(hit: Hit) -> tuple[str, dict[str, Any]]:
    """A hit's text, and its fields as JSON values. A field with one value is not a list."""
    document = hit.to_dict()
    if document["text"] is None:
        raise InputError("a retriever returns text, but the index was built with store_text=False")
    fields = {}
    for name, values in document["fields"].items():
        values = [value.isoformat() if isinstance(value, datetime) else value for value in values]
        fields[name] = values[0] if len(values) == 1 else values
    return document["text"], fields
