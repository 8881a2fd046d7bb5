"""The functions that executors run.

A task may run twice, even concurrently, and may die at any point. Each attempt therefore writes to
its own directory and returns that path, and the driver uses the one that Spark accepts.
"""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from tfidf_index import Index, IndexOptions, IndexWriter, InputError, SearchOptions, Statistics
from tfidf_index._frames import build_id_array, read_rows
from tfidf_index._native import Matcher, Snapshot, TextTable
from tfidf_index._options import AnalyzerOptions, JoinOptions

Batches = Iterable[pa.RecordBatch]
_IDS_PER_BATCH = 1 << 16
_HITS_PER_BATCH = 1 << 16


def _get_context() -> TaskContext:
    context = TaskContext.get()
    assert context, "this runs only in a Spark task"
    return context


def _create_attempt_directory(staging: Path) -> Path:
    """A straggler that outlives its build finds no `staging`, and does not recreate it."""
    directory = staging / f"{_get_context().partitionId():05}-{uuid.uuid4().hex}"
    try:
        directory.mkdir()
    except FileNotFoundError:
        message = f"an executor cannot access {staging.parent}; every one must mount that path"
        raise InputError(message) from None
    # The driver may be another user, and moves the shard out of this directory.
    shutil.copymode(staging, directory)
    return directory


def _report_directory(directory: Path) -> pa.RecordBatch:
    return pa.record_batch({"directory": [str(directory)]})


def build_shard(
    staging: Path, id_col: str, text_columns: list[str], options: IndexOptions, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Indexes a partition, and writes its statistics."""
    directory, options = _create_attempt_directory(staging), {**options}
    options["threads"] = options.get("threads") or _get_context().cpus()
    with IndexWriter.create(directory / "index", **options) as writer:
        for batch in batches:
            if batch[id_col].null_count:
                raise InputError("a document's id is null; give it one, or filter it out")
            writer.add(batch, id_field=id_col, text_fields=text_columns)
    if index := Index(directory / "index"):
        (directory / "statistics").write_bytes(bytes(index.statistics()))
        yield _report_directory(directory)


def read_ids(attempt: Path) -> Iterator[pa.RecordBatch]:
    """The ids of the shard that `build_shard` wrote."""
    column = build_id_array(Snapshot([attempt / "index"]).get_id_column(), None)
    for start in range(0, len(column), _IDS_PER_BATCH):
        # Concatenating makes a compact copy, whose offsets fit the 32 bits that Spark expects.
        part = pa.concat_arrays([column.slice(start, _IDS_PER_BATCH)])
        yield pa.record_batch({"id": part.cast(pa.string())})


def sum_statistics(staging: Path, attempts: list[Path]) -> Iterator[pa.RecordBatch]:
    directory = _create_attempt_directory(staging)
    total = Statistics.sum(Statistics.open(attempt / "statistics") for attempt in attempts)
    (directory / "statistics").write_bytes(bytes(total))
    yield _report_directory(directory)


def adopt(staging: Path, total: Path, attempt: Path) -> Iterator[pa.RecordBatch]:
    """Copies a shard with hard links to its immutable files, and makes the copy adopt `total`."""
    directory = _create_attempt_directory(staging)
    shutil.copytree(
        attempt / "index",
        directory / "index",
        ignore=shutil.ignore_patterns("*.lock"),
        copy_function=lambda source, target: Path(target).hardlink_to(source),
    )
    # Renaming a directory needs write permission on it.
    shutil.copymode(staging, directory / "index")
    with IndexWriter(directory / "index", threads=_get_context().cpus()) as writer:
        writer.adopt(Statistics.open(total / "statistics"))
    yield _report_directory(directory)


def search_shards(
    shard_groups: list[list[Path]], k: int, options: SearchOptions, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Each query's best hits in the group of shards that its row names."""
    indexes: dict[int, Index] = {}
    query_count = max(1, _HITS_PER_BATCH // max(1, k))
    for batch in batches:
        for shard in batch["shard"].unique().to_pylist():
            if shard not in indexes:
                indexes[shard] = Index.open_shards(shard_groups[shard])
            rows = batch.filter(batch["shard"].to_numpy() == shard)
            for start in range(0, len(rows), query_count):
                yield from _find_hits(indexes[shard], rows.slice(start, query_count), k, options)


def _find_hits(index: Index, rows: pa.RecordBatch, k: int, options: SearchOptions) -> Batches:
    hits = index.search_table(rows["text"].to_pylist(), k, threads=_get_context().cpus(), **options)
    table = pa.table(rows).drop_columns("text").take(hits["query_id"])
    table = table.append_column("shard_rank", hits["rank"]).append_column("id", hits["id"])
    batches: Batches = table.append_column("score", hits["score"]).to_batches()
    return batches


def _read_texts(table: pa.Table) -> TextTable:
    block_field = "block" if "block" in table.column_names else None
    columns = ["text", block_field] if block_field else ["text"]
    return read_rows(table.select(columns), None, "text", block_field).texts


def count_terms(
    join: JoinOptions, analyzer: AnalyzerOptions | None, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """The number of rows in a partition, and their term statistics."""
    matcher = Matcher(join._replace(threads=_get_context().cpus()), analyzer)
    row_count, statistics = 0, Matcher.merge_statistics([])
    for batch in batches:
        row_count += len(batch)
        part = matcher.count_terms(_read_texts(pa.table(batch)))
        statistics = Matcher.merge_statistics([statistics, part])
    yield pa.record_batch({"rows": [row_count], "terms": [statistics]})


def create_match_task(
    join: JoinOptions, analyzer: AnalyzerOptions | None, statistics: bytes, is_self_join: bool
) -> Callable[[pa.Table, pa.Table], pa.Table]:
    if is_self_join and join.k is not None:
        # One of a row's best matches may be itself.
        join = join._replace(k=join.k + 1)

    def match_parts(left: pa.Table, right: pa.Table) -> pa.Table:
        matcher = Matcher(join._replace(threads=_get_context().cpus()), analyzer, False, statistics)
        right = right.sort_by("position")
        a, b, scores = matcher.find_matches(_read_texts(left), _read_texts(right))
        positions = left["position"].to_numpy()[a], right["position"].to_numpy()[b]
        columns = [left["id"].take(a), right["id"].take(b), scores, *positions]
        matches = pa.table(columns, ["a", "b", "score", "a_position", "b_position"])
        if is_self_join:
            return matches.filter((np.less if join.k is None else np.not_equal)(*positions))
        return matches

    return match_parts
