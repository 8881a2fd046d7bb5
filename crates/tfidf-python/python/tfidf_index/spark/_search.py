"""Searches each shard in its own tasks, and merges the hits in a shuffle."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from tfidf_index import Index, SearchOptions
from tfidf_index._types import StrPath
from tfidf_index._values import load_synonyms
from tfidf_index.spark import _directory, _driver, _tasks

if TYPE_CHECKING:
    from typing_extensions import Unpack

# With any of these options, the hits in one shard depend on the contents of the others.
_CROSS_SHARD_OPTIONS = (
    *("syntax", "prefix", "typos", "feedback", "relevant"),
    *("sort", "collapse", "boost"),
)


def _is_enabled(option: object) -> bool:
    return option is not None and option is not False


def search(
    queries: DataFrame,
    path: StrPath,
    k: int = 10,
    id_col: str = "id",
    text_col: str = "text",
    **options: Unpack[SearchOptions],
) -> DataFrame:
    """The best `k` hits of each query, as rows of `query_id`, `id`, `score` and `rank` (from 1).

    The keywords are those of `Index.search`. Each task searches a few shards, so that no executor
    needs the whole index in memory. With `syntax`, `prefix`, `typos`, `feedback`, `relevant`,
    `sort`, `collapse` or `boost`, each task searches all the shards for some of the queries.
    """
    # Resolved, so that all the tasks use one build even if a symbolic link changes.
    paths = _directory.shards(_directory.to_local_path(path).resolve())
    options, spark = _driver.materialize(options), queries.sparkSession
    if synonyms := options.get("synonyms"):
        options["synonyms"] = load_synonyms(synonyms)
    is_cross_shard = any(_is_enabled(options.get(name)) for name in _CROSS_SHARD_OPTIONS)
    shard_groups = [paths] if is_cross_shard else [[path] for path in paths]
    # Invalid options fail here, before any task starts.
    Index.open_shards(shard_groups[0]).search_table([""], k, **options)
    offset = options.pop("offset", 0)

    query_id = queries[id_col].cast("string").alias("query_id")
    texts = _driver.to_text_column(queries, text_col).alias("text")
    distinct = queries.select(query_id, texts).distinct()
    # The hash distinguishes two queries that have the same id.
    distinct = distinct.withColumn("query", sql.xxhash64("query_id", "text"))
    pairs = distinct.crossJoin(sql.broadcast(spark.range(len(shard_groups)).toDF("shard")))
    task_count = max(len(shard_groups), _driver.get_parallelism(spark))
    hits = pairs.repartitionByRange(task_count, "shard", "query").mapInArrow(
        partial(_tasks.search_shards, shard_groups, k + offset, options),
        "query_id string, query long, shard long, shard_rank long, id string, score float",
    )
    # Equal scores go to the earlier document, as in one index.
    order = [sql.asc("shard"), sql.asc("shard_rank")]
    order = order if is_cross_shard else [sql.desc("score"), *order]
    rank = sql.row_number().over(Window.partitionBy("query_id", "query").orderBy(*order))
    ranked = hits.select("query_id", "id", "score", rank.alias("rank"))
    return ranked.where(ranked["rank"] <= k + offset).where(ranked["rank"] > offset)
