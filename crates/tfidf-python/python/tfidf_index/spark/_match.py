"""Matches two tables as a grid of tasks, each of which joins one part of each table.

Every task scores by the statistics of both whole tables, so the results equal those of
`tfidf_index.match`.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.types import FloatType, LongType, StructField, StructType

from tfidf_index._native import Matcher
from tfidf_index._options import JoinOptions, check_count, list_names, parse_analyzer
from tfidf_index._types import AnalysisOptions, Names
from tfidf_index.spark import _driver, _tasks

if TYPE_CHECKING:
    from typing_extensions import Unpack


def match(
    left: DataFrame,
    right: DataFrame | None = None,
    k: int | None = None,
    *,
    min_score: float | None = None,
    id_col: str = "id",
    text_col: Names = "text",
    right_id_col: str | None = None,
    right_text_col: Names | None = None,
    block_col: str | None = None,
    weighting: str | None = None,
    rows_per_task: int = 1_000_000,
    **analysis_options: Unpack[AnalysisOptions],
) -> DataFrame:
    """Finds the best `k` rows of `right` for each row of `left`, or of `left` itself.

    Returns rows of `a` and `b`, which contain ids of the input's own type, and `score`. The
    keywords correspond to those of `tfidf_index.match`. A task holds about `rows_per_task` rows of
    each table in memory.
    """
    check_count("k", k)
    if k is None and min_score is None:
        k = 1
    join = JoinOptions(k, min_score, weighting, None, None)
    analyzer = parse_analyzer(**analysis_options) if analysis_options else None
    # Invalid options fail here, before any task starts.
    Matcher(join, analyzer)

    text_columns = list_names(text_col)
    right_columns = (right_id_col or id_col, list_names(right_text_col or text_columns))
    left_rows = _select_rows(left, id_col, text_columns, block_col)
    right_rows = left_rows if right is None else _select_rows(right, *right_columns, block_col)

    count_terms = partial(_tasks.count_terms, join, analyzer)
    with _driver.translate_errors():
        counts = [
            rows.select("text").mapInArrow(count_terms, "rows long, terms binary").collect()
            for rows in ([left_rows] if right is None else [left_rows, right_rows])
        ]
    statistics = Matcher.merge_statistics([bytes(part.terms) for side in counts for part in side])
    left_part_count, right_part_count = (
        max(1, math.ceil(sum(part.rows for part in side) / max(1, rows_per_task)))
        for side in (counts[0], counts[-1])
    )
    parallelism = _driver.get_parallelism(left.sparkSession)
    left_part_count = max(left_part_count, math.ceil(parallelism / right_part_count))

    task_count = left_part_count * right_part_count
    left_cells = _assign_cells(left_rows, left_part_count, right_part_count, is_left=True)
    right_cells = _assign_cells(right_rows, right_part_count, left_part_count, is_left=False)
    schema = StructType(
        [
            StructField("a", left_rows.schema["id"].dataType),
            StructField("b", right_rows.schema["id"].dataType),
            StructField("score", FloatType()),
            StructField("a_position", LongType()),
            StructField("b_position", LongType()),
        ]
    )
    task = _tasks.create_match_task(join, analyzer, statistics, is_self_join=right is None)
    left_groups, right_groups = (
        # An explicit count disables adaptive coalescing; the factor makes hash collisions rare.
        cells.repartition(4 * task_count, "cell").groupBy("cell")
        for cells in (left_cells, right_cells)
    )
    matches = left_groups.cogroup(right_groups).applyInArrow(task, schema)
    if k is not None and (right is None or right_part_count > 1):
        window = Window.partitionBy("a_position").orderBy(sql.desc("score"), "b_position")
        matches = matches.withColumn("rank", sql.row_number().over(window)).where(f"rank <= {k}")
    return matches.select("a", "b", "score")


def _select_rows(
    dataframe: DataFrame, id_col: str, text_columns: list[str], block_col: str | None
) -> DataFrame:
    columns = {
        "id": dataframe[id_col],
        "text": _driver.to_text_column(dataframe, *text_columns),
        # Increases in the order of the rows, which decides ties.
        "position": sql.monotonically_increasing_id(),
    }
    if block_col is not None:
        columns["block"] = _driver.to_keyword_column(dataframe, block_col)
    return dataframe.select([column.alias(name) for name, column in columns.items()])


def _assign_cells(rows: DataFrame, part_count: int, other_count: int, is_left: bool) -> DataFrame:
    """Copies each row to the grid cells that pair its part with a part of the other table."""
    part = sql.pmod(sql.xxhash64("position"), sql.lit(part_count))
    other_part = sql.explode(sql.sequence(sql.lit(0), sql.lit(other_count - 1)))
    rows = rows.withColumn("other_part", other_part)
    cell = part * other_count + rows["other_part"]
    if not is_left:
        cell = rows["other_part"] * part_count + part
    cells = rows.withColumn("cell", cell).drop("other_part")
    # New aliases: if both sides of a cogroup share attributes, Spark prunes those of the right.
    return cells.toDF(*cells.columns)
