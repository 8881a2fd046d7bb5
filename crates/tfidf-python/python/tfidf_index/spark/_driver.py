"""Column expressions and conversions that the driver's jobs share."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, DataType, FractionalType

from tfidf_index import _errors

_MAX_PARALLELISM = 1 << 16


def get_parallelism(spark: SparkSession) -> int:
    """Spark's default partition count. Spark Connect has no `sparkContext` to ask."""
    partitions = spark.range(_MAX_PARALLELISM).select(sql.spark_partition_id().alias("index"))
    [[last]] = partitions.agg(sql.max("index")).collect()
    return int(last) + 1


def get_type(dataframe: DataFrame, name: str) -> DataType:
    return dataframe.select(name).schema[0].dataType


def to_keyword_column(dataframe: DataFrame, name: str) -> Column:
    """Casts a column, or the elements of its arrays, to strings.

    Floats are left to the index, which spells 1987.0 as `1987`.
    """
    data_type, column = get_type(dataframe, name), dataframe[name]
    if isinstance(data_type, ArrayType):
        is_float = isinstance(data_type.elementType, FractionalType)
        return column if is_float else column.cast("array<string>")
    return column if isinstance(data_type, FractionalType) else column.cast("string")


def to_text_column(dataframe: DataFrame, *names: str) -> Column:
    """Joins columns, and the elements of arrays, with line breaks. Nulls are omitted."""
    is_array = {name: isinstance(get_type(dataframe, name), ArrayType) for name in names}
    parts = [
        dataframe[name].cast("array<string>" if is_array[name] else "string") for name in names
    ]
    return sql.concat_ws("\n", *parts)


def materialize(value: Any) -> Any:
    """Replaces iterators and dict views with lists, which every task can unpickle and read."""
    if isinstance(value, Mapping):
        return {key: materialize(element) for key, element in value.items()}
    if isinstance(value, Iterator | KeysView | ValuesView):
        return list(map(materialize, value))
    return value


@contextlib.contextmanager
def translate_errors() -> Iterator[None]:
    """Spark reports a task's exception as text. This raises one of this package's as its type."""
    try:
        yield
    except PySparkException as error:
        if found := re.search(rf"^{_errors.__name__}\.(\w+): (.*)", str(error), re.MULTILINE):
            raise getattr(_errors, found[1])(found[2]) from error
        raise
