"""Validates keyword arguments, and groups them into the tuples that the native module reads."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

from tfidf_index._errors import InputError
from tfidf_index._types import Names, StrPath


def list_names(names: Names) -> list[str]:
    """Converts one name, or an iterable of names, to a list."""
    return [names] if isinstance(names, str) else list(names)


def check_count(name: str, value: int | None) -> None:
    """Raises `InputError` if the argument is negative."""
    if value is not None and value < 0:
        raise InputError(f"{name} must be 0 or more, not {value}")


def check_keywords(keywords: Iterable[str], valid_keywords: Container[str]) -> None:
    """Raises `TypeError` for the first keyword that is not valid."""
    for keyword in keywords:
        if keyword not in valid_keywords:
            raise TypeError(f"unexpected keyword argument {keyword!r}")


class AnalyzerOptions(NamedTuple):
    analyzer: str
    language: str | None
    stop_words: list[str] | None
    ngrams: int
    char_grams: tuple[int, int] | None


def parse_analyzer(
    analyzer: str = "standard",
    language: str | None = None,
    stop_words: Iterable[str] | None = None,
    ngrams: int = 1,
    char_grams: int | tuple[int, int] | None = None,
) -> AnalyzerOptions:
    if isinstance(stop_words, str):
        raise InputError(
            f"stop_words is a list of words; for a built-in one, use language={stop_words!r}"
        )
    if char_grams is not None:
        char_grams = (*char_grams,) if isinstance(char_grams, Iterable) else (char_grams,) * 2
    words = None if stop_words is None else list(stop_words)
    return AnalyzerOptions(analyzer, language, words, ngrams, char_grams)


class MappingOptions(NamedTuple):
    """The default of each field defers to the index's stored mapping."""

    id_field: str | None = None
    id_type: str | None = None
    text_fields: tuple[tuple[str, int], ...] = ()
    terms_field: str | None = None
    terms_scale: int | None = None
    chunk_words: int | None = None
    chunk_overlap: int = 0
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    gitignore: bool = False
    follow_links: bool = False


def parse_text_fields(fields: Names | Mapping[str, int] | None) -> tuple[tuple[str, int], ...]:
    if not isinstance(fields, Mapping):
        fields = dict.fromkeys(list_names(() if fields is None else fields), 1)
    if not all(weight in range(1, 256) for weight in fields.values()):
        raise InputError("the weight of a text field must be a whole number from 1 to 255")
    return tuple((name, int(weight)) for name, weight in fields.items())


class ReadOptions(NamedTuple):
    mapping: MappingOptions = MappingOptions()
    is_update: bool = True
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    escape_char: str | None = None


def parse_read_options(
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    escape_char: str | None = None,
    text_fields: Names | Mapping[str, int] | None = None,
    include: Names = (),
    exclude: Names = (),
    **mapping_options: Any,
) -> ReadOptions:
    check_keywords(mapping_options, MappingOptions._fields)
    mapping = MappingOptions(
        text_fields=parse_text_fields(text_fields),
        include=tuple(list_names(include)),
        exclude=tuple(list_names(exclude)),
        **mapping_options,
    )
    if mapping.chunk_overlap and mapping.chunk_words is None:
        raise InputError("chunk_overlap needs chunk_words")
    return ReadOptions(mapping, True, format, encoding, delimiter, escape_char)


class SchemaOptions(NamedTuple):
    analyzer: AnalyzerOptions
    mapping: MappingOptions
    inputs: tuple[list[StrPath], str | None]
    weightings: list[str]
    filter_fields: list[str]
    store_fields: list[str]
    number_fields: list[str]
    date_fields: list[str]
    store_text: bool
    positions: bool
    date_format: str | None
    decimal_separator: str | None
    label: str | None
    overwrite: bool
    allow_empty: bool


def parse_schema(
    *,
    weighting: Names = "tfidf",
    filter_fields: Names = (),
    store_fields: Names = (),
    number_fields: Names = (),
    date_fields: Names = (),
    store_text: bool = True,
    positions: bool = True,
    date_format: str | None = None,
    decimal_separator: str | None = None,
    label: str | None = None,
    overwrite: bool = False,
    allow_empty: bool = False,
    **analysis_options: Any,
) -> SchemaOptions:
    check_keywords(analysis_options, AnalyzerOptions._fields)
    return SchemaOptions(
        parse_analyzer(**analysis_options),
        MappingOptions(),
        ([], None),
        list_names(weighting),
        list_names(filter_fields),
        list_names(store_fields),
        list_names(number_fields),
        list_names(date_fields),
        store_text,
        positions,
        date_format,
        decimal_separator,
        label,
        overwrite,
        allow_empty,
    )


class JoinOptions(NamedTuple):
    k: int | None
    min_score: float | None
    weighting: str | None
    threads: int | None
    memory: int | None
