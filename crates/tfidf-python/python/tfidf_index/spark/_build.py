"""Builds a shard from each partition."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from tfidf_index import DuplicateIdError, Index, IndexOptions, InputError
from tfidf_index._options import list_names
from tfidf_index._types import Names, StrPath
from tfidf_index.spark import _directory, _driver, _tasks

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The number of sets of statistics that one task sums.
_FAN_IN = 16


def build(
    dataframe: DataFrame,
    path: StrPath,
    id_col: str = "id",
    text_col: Names = "text",
    **options: Unpack[IndexOptions],
) -> list[Path]:
    """Builds a shard from each partition that has rows, and returns their paths in that order.

    The shards score as one index of all the rows would. `text_col` may name several columns, and
    the keywords are those of `IndexWriter.create`, where fields name columns too. An id that two
    rows have raises `DuplicateIdError`. If a task fails permanently, the directory is unchanged.
    """
    root, spark = _directory.to_local_path(path), dataframe.sparkSession
    options, text_columns = _driver.materialize(options), list_names(text_col)
    columns = _select_fields(dataframe, id_col, text_columns, options)
    # `mapInArrow` cannot resolve a column whose name has a dot, as that of a nested field does.
    names = list(columns)
    rows = dataframe.select([columns[name].alias(f"c{index}") for index, name in enumerate(names)])

    staging_context = _directory.create_staging(root, options.get("overwrite", False))
    with staging_context as staging, _driver.translate_errors():
        # Invalid options fail here, before any task starts. With no rows, this is the only shard.
        shards = Index.build(staging / "empty", [], **options).paths

        def build_shard(batches: _tasks.Batches) -> Iterator[Any]:
            renamed = (batch.rename_columns(names) for batch in batches)
            return _tasks.build_shard(staging, id_col, text_columns, options, renamed)

        if attempts := _collect_directories(rows.mapInArrow(build_shard, "directory string")):
            _check_ids(spark, attempts)
            adopt = partial(_tasks.adopt, staging, _sum_statistics(spark, staging, attempts))
            adopted = _collect_directories(_map_items(spark, attempts, adopt))
            shards = [directory / "index" for directory in adopted]
        elif not options.get("allow_empty") and _has_documents(root):
            raise InputError(
                f"the dataframe has no rows, and would replace the build in {root} with an empty "
                "one; pass allow_empty=True"
            )
        _directory.publish(root, staging, shards)
    return _directory.shards(root)


def _select_fields(
    dataframe: DataFrame, id_col: str, text_columns: list[str], options: IndexOptions
) -> dict[str, Column]:
    keyword_names = [
        id_col,
        *text_columns,
        *list_names(options.get("filter_fields", ())),
        *list_names(options.get("store_fields", ())),
    ]
    columns = {name: _driver.to_keyword_column(dataframe, name) for name in keyword_names}
    for names in (options.get("number_fields", ()), options.get("date_fields", ())):
        columns |= {name: dataframe[name] for name in list_names(names)}
    return columns


def _has_documents(root: Path) -> bool:
    return any(len(Index(shard)) for shard in _directory.list_published_shards(root))


def _map_items(
    spark: SparkSession,
    items: Sequence[Any],
    task: Callable[[Any], _tasks.Batches],
    schema: str = "directory string",
) -> DataFrame:
    """The rows that one task for each item yields."""

    def run_tasks(batches: _tasks.Batches) -> Iterator[Any]:
        for batch in batches:
            for index in batch["id"].to_pylist():
                yield from task(items[index])

    return spark.range(len(items), numPartitions=len(items)).mapInArrow(run_tasks, schema)


def _collect_directories(results: DataFrame) -> list[Path]:
    """Runs the tasks, and returns the directory of each one's successful attempt, in order."""
    return [Path(row.directory) for row in results.collect()]


def _sum_statistics(spark: SparkSession, staging: Path, parts: list[Path]) -> Path:
    while len(parts) > 1:
        groups = [parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN)]
        sums = _map_items(spark, groups, partial(_tasks.sum_statistics, staging))
        parts = _collect_directories(sums)
    return parts[0]


def _check_ids(spark: SparkSession, attempts: list[Path]) -> None:
    """Each shard has checked its own ids. A shuffle finds those that are in two shards."""
    if len(attempts) == 1:
        return
    counts = _map_items(spark, attempts, _tasks.read_ids, "id string").groupBy("id").count()
    [[id]] = counts.where("count > 1").agg(sql.min("id")).collect()
    if id is not None:
        raise DuplicateIdError(f"the id {id!r} is in more than one shard; ids must be unique")
