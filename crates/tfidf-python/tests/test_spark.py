"""Builds and searches on a real Spark cluster of two executors, against a single index."""

import os
import random
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import Mock

import pyarrow as pa
import pyspark
import pytest
from pyspark.sql import SparkSession

import tfidf_index
import tfidf_index.spark as sharded
from tfidf_index import DuplicateIdError, Index, InputError, NoIndexError, NotEmptyError
from tfidf_index.spark import _build, _directory, _tasks

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

WEIGHTINGS = ["tfidf", "sklearn", "classic", "relative", "pivoted", "bm25", "bm25:k1=0.9,b=0.4"]
WORDS = ["café", "東京", "cats", "cat", *(f"w{number}" for number in range(400))]
RANDOM = random.Random(7)


def generate_text(max_word_count):
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    return " ".join(RANDOM.choices(WORDS, weights, k=RANDOM.randint(1, max_word_count)))


# Short texts tie often, and ties must break as in one index.
DOCUMENTS = [
    {
        "id": number,
        "title": None if number % 3 else generate_text(2),
        "text": None if number % 50 == 0 else generate_text(12),
        "tags": RANDOM.choice([None, [], ["a"], ["a", "b"], ["b"]]),
        "year": RANDOM.choice([None, 1999.0, 2024.0]),
        "price": RANDOM.choice([None, *range(50)]),
        "day": date(2020, 1, 1) + timedelta(RANDOM.randrange(400)),
    }
    for number in range(3000)
]
QUERIES = [generate_text(4) for _ in range(30)] + ["", "unheard"]
OPTIONS = {"language": "english", "filter_fields": ["tags", "year"], "store_fields": "tags"}
OPTIONS |= {"number_fields": "price", "date_fields": ["day"]}


@pytest.fixture(scope="module")
def java():
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report("the Spark tests need Java 17 or later, and there is no java on PATH")


@pytest.fixture(scope="module")
def spark(java):
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.executor.memory": "512m",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.task.maxFailures": "2",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", os.path.dirname(pyspark.__file__))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master("local-cluster[2,1,512]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


def create_frame(spark, rows, schema="id string, text string", partitions=2):
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, partitions), schema)


@pytest.fixture(scope="module")
def corpus(spark):
    schema = (
        "id long, title string, text string, tags array<string>, year double, price long, day date"
    )
    return create_frame(spark, DOCUMENTS, schema, partitions=3).cache()


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    return Index.build(tmp_path_factory.mktemp("single"), DOCUMENTS, **OPTIONS)


def build_shards(corpus, path):
    return sharded.build(corpus, path, text_col=["title", "text"], **OPTIONS)


@pytest.fixture(scope="module")
def built(corpus, tmp_path_factory):
    return build_shards(corpus, tmp_path_factory.mktemp("built"))


def assert_same(paths, single):
    names = ["shard-00000", "shard-00001", "shard-00002", "shards.json"]
    assert sorted(os.listdir(paths[0].parent)) == names
    together, apart = Index.open_shards(paths), [Index(path) for path in paths]
    together.verify()
    assert [together.document(id) for id in together] == [single.document(id) for id in single]
    for weighting in WEIGHTINGS:
        for query in QUERIES:
            expected = single.search(query, 20, weighting=weighting)
            assert together.search(query, 20, weighting=weighting) == expected
            hits = [hit for shard in apart for hit in shard.search(query, 20, weighting=weighting)]
            assert sorted(hits, key=lambda hit: -hit.score)[:20] == expected


def test_shards_score_as_the_single_index_under_every_weighting(built, single):
    assert_same(built, single)


@pytest.mark.parametrize(
    "options",
    [
        {"filter": {"price": {">=": 10}, "day": {"<": date(2020, 9, 1)}}, "synonyms": "w1, w9"},
        {"weighting": "pivoted", "offset": 3, "filter": {"tags": "b", "year": 1999}},
        {"sort": "price:desc", "collapse": "day", "prefix": True, "feedback": True, "offset": 1},
    ],
)
def test_search_ranks_as_the_single_index(spark, built, single, options):
    queries = create_frame(spark, [*enumerate(QUERIES), (0, QUERIES[0]), (-1, None)])
    found = sharded.search(queries, built[0].parent, 7, **options)
    assert found.columns == ["query_id", "id", "score", "rank"]
    expected = [
        (str(number), hit.id, hit.score, rank)
        for number, hits in enumerate(single.search_many(QUERIES, 7, **options))
        for rank, hit in enumerate(hits, 1 + options.get("offset", 0))
    ]
    assert len(expected) > 100
    assert sorted(map(tuple, found.collect())) == sorted(expected)


def wrap_tasks(monkeypatch, dataframe, wrapper):
    """Has every task run as `wrapper(task, batches)`."""
    original = type(dataframe).mapInArrow
    monkeypatch.setattr(
        type(dataframe),
        "mapInArrow",
        lambda self, task, schema: original(self, lambda batches: wrapper(task, batches), schema),
    )


def test_a_task_that_dies_midway_is_retried(corpus, single, tmp_path, monkeypatch):
    def die_once(batches):
        task = pyspark.TaskContext.get()
        for number, batch in enumerate(batches):
            if (task.partitionId(), task.attemptNumber(), number) == (1, 0, 6):
                [partial_segment] = tmp_path.glob("shards/_attempts-*/00001-*/index/*.segment")
                (tmp_path / "died").write_text(partial_segment.name)
                os._exit(1)
            yield batch

    # An earlier build's driver was killed, too.
    (tmp_path / "shards" / f"_attempts-{'0' * 32}").mkdir(parents=True)
    wrap_tasks(monkeypatch, corpus, lambda task, batches: task(die_once(batches)))
    assert_same(build_shards(corpus, tmp_path / "shards"), single)
    assert (tmp_path / "died").exists()


def test_tasks_that_finish_twice_count_once(corpus, single, tmp_path, monkeypatch):
    # Spark speculates only on another host, so here each task runs twice.
    def twice(task, batches):
        batches = list(batches)
        winner, _loser = list(task(batches)), list(task(batches))
        yield from winner

    wrap_tasks(monkeypatch, corpus, twice)
    # And the statistics are summed in two rounds.
    monkeypatch.setattr(_build, "_FAN_IN", 2)
    assert_same(build_shards(corpus, tmp_path), single)


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        (["a", "b", "c", "a"], DuplicateIdError, "'a' is in more than one shard"),
        (["a", "a", "b", "c"], DuplicateIdError, '"a" is given to more than one'),
        (["a", None], InputError, "id is null"),
    ],
)
def test_a_bad_id_is_an_error_that_loses_nothing(spark, built, single, ids, error, message):
    with pytest.raises(error, match=message):
        sharded.build(
            create_frame(spark, [(id, "cat") for id in ids]), built[0].parent, overwrite=True
        )
    assert_same(built, single)


def test_overwrite_replaces_only_shards_and_no_rows_make_an_empty_index(spark, built, tmp_path):
    shutil.copytree(built[0].parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(NotEmptyError):
        sharded.build(create_frame(spark, []), tmp_path)
    with pytest.raises(InputError, match="allow_empty=True"):
        sharded.build(create_frame(spark, []), tmp_path, overwrite=True)
    assert len(Index.open_shards(sharded.shards(tmp_path))) == len(DOCUMENTS)
    [path] = sharded.build(create_frame(spark, []), tmp_path, overwrite=True, allow_empty=True)
    assert len(Index(path)) == 0
    assert sorted(os.listdir(tmp_path)) == ["notes.txt", "shard-00000", "shards.json"]
    assert sharded.search(create_frame(spark, [("q", "cat")]), tmp_path).collect() == []


def test_invalid_arguments_are_refused_before_any_task_runs(spark, corpus, built, tmp_path):
    with pytest.raises(InputError, match="is a URL"):
        sharded.build(corpus, "s3://bucket/shards")
    with pytest.raises(InputError, match="okapi"):
        sharded.build(corpus, tmp_path, weighting="okapi")
    with pytest.raises(InputError, match="colour"):
        sharded.search(corpus, built[0].parent, filter={"colour": "red"})
    with pytest.raises(NoIndexError, match="no finished Spark build"):
        sharded.search(corpus, tmp_path)


def test_a_field_may_be_nested(spark, tmp_path):
    schema = "id string, text string, meta struct<lang: string>"
    rows = create_frame(spark, [("a", "cat", ("en",)), ("b", "cat", ("fr",))], schema, 1)
    index = Index.open_shards(sharded.build(rows, tmp_path, filter_fields="meta.lang"))
    assert [hit.id for hit in index.search("cat", filter={"meta.lang": "fr"})] == ["b"]


def test_options_may_be_iterators(spark, tmp_path):
    rows = [("a", "the cat"), ("b", "the cat"), ("c", "the dog")]
    [path] = sharded.build(
        create_frame(spark, rows, partitions=1), tmp_path, stop_words=iter(["the"])
    )
    assert list(Index(path).terms()) == ["cat", "dog"]
    hits = sharded.search(create_frame(spark, [("q", "cat")]), tmp_path, within=iter(["b"]))
    assert [row.id for row in hits.collect()] == ["b"]


@pytest.mark.parametrize(
    ("has_right", "options"),
    [(True, {"k": 2}), (False, {"k": 2, "block_col": "block"}), (False, {"min_score": 0.7})],
)
def test_match_equals_one_machine(spark, has_right, options):
    rows = [{"id": row["id"], "text": row["text"], "block": row["year"]} for row in DOCUMENTS[:300]]
    tables = [rows[:100], rows[100:]] if has_right else [rows]
    frames = [create_frame(spark, table, "id long, text string, block double") for table in tables]
    actual = sharded.match(*frames, rows_per_task=150, **options).collect()
    local_options = {name.replace("_col", "_field"): value for name, value in options.items()}
    expected = tfidf_index.match(*tables, text_fields="text", **local_options).to_pylist()
    assert len(expected) > 20
    assert sorted(map(tuple, actual)) == sorted(tuple(row.values()) for row in expected)


def test_spark_connect(java, tmp_path):
    program = """if True:
        import sys
        from pyspark.sql import SparkSession
        import tfidf_index.spark as sharded

        settings = {
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        spark = SparkSession.builder.remote("local[1]").config(map=settings).getOrCreate()
        rows = spark.createDataFrame([("a", "cat"), ("b", "cats")], "id string, text string")
        sharded.build(rows, sys.argv[1])
        print(sorted((row.query_id, row.id) for row in sharded.search(rows, sys.argv[1]).collect()))
        print(sorted((row.a, row.b) for row in sharded.match(rows).collect()))
        spark.stop()
    """
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-c", program, tmp_path / "shards"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert "[('a', 'a'), ('b', 'b')]\n[('a', 'b'), ('b', 'a')]" in output


def test_a_task_rejects_text_that_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(_tasks, "_get_context", lambda: Mock(partitionId=lambda: 0, cpus=lambda: 2))
    batch = pa.record_batch({"id": ["a"], "text": pa.array([b"\xff"]).view(pa.string())})
    with pytest.raises(InputError, match="UTF-8"):
        list(_tasks.build_shard(tmp_path, "id", ["text"], {}, [batch]))


def publish_build(root, ids):
    with _directory.create_staging(root, overwrite=True) as staging:
        shards = [Index.build(staging / id / "index", [(id, "cat")]).paths[0] for id in ids]
        _directory.publish(root, staging, shards)


@pytest.mark.parametrize("failing_call", range(7))
def test_a_failed_rename_leaves_the_old_build_or_the_new(tmp_path, monkeypatch, failing_call):
    publish_build(tmp_path, ["old1", "old2", "old3"])
    calls, replace = iter(range(100)), Path.replace

    def rename_or_fail(source, target):
        if next(calls) >= failing_call:
            raise PermissionError(source)
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(Path, "rename", rename_or_fail)
        patch.setattr(Path, "replace", rename_or_fail)
        publish_build(tmp_path, ["new1", "new2"])
    expected = ["new1", "new2"] if failing_call else ["old1", "old2", "old3"]
    assert list(Index.open_shards(sharded.shards(tmp_path))) == expected

    publish_build(tmp_path, ["last"])
    assert sorted(os.listdir(tmp_path)) == ["shard-00000", "shards.json"]
