"""Data frames in and tables out, with pandas, Polars, PyArrow and DuckDB."""

from datetime import datetime, timezone

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tfidf_index import Index, InputError, match

RECORDS = [
    {"id": 10, "text": "the cat sat on a rather long mat", "tags": ["a", "b"], "year": 1987},
    {"id": 11, "text": None, "tags": None, "year": None},
    {"id": 12, "text": "the dog and the cat", "tags": ["b"], "year": 2001},
]
for day, record in enumerate(RECORDS, 1):
    record["time"] = datetime(2020, 1, day, 12, tzinfo=timezone.utc)
FIELDS = {"filter_fields": "year", "store_fields": ["tags", "year"], "date_fields": "time"}
CONVERTERS = {
    "pyarrow": lambda table: table,
    "batches": lambda table: pa.RecordBatchReader.from_batches(
        table.schema, (batch for batch in table.to_batches(max_chunksize=1))
    ),
    "pandas": lambda table: table.to_pandas(),
    "polars": pl.from_arrow,
    "duckdb": duckdb.from_arrow,
}


@pytest.fixture(params=CONVERTERS)
def to_frame(request):
    return lambda records: CONVERTERS[request.param](pa.Table.from_pylist(records))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return Index.build(tmp_path_factory.mktemp("index"), RECORDS, **FIELDS)


def test_a_named_range_index_is_a_column(tmp_path):
    frame = pd.DataFrame({"text": ["cat", "dog"]}, pd.RangeIndex(10, 12, name="id"))
    hits = Index.build(tmp_path, frame).search_table(frame)
    assert hits["id"].to_pylist() == hits["query_id"].to_pylist() == [10, 11]
    assert match(frame, frame)["b"].to_pylist() == [10, 11]


def test_a_missing_value_in_a_column_is_an_empty_document(tmp_path):
    index = Index.build(tmp_path, pd.Series(["cat", None, "dog"]))
    assert (len(index), index.search("dog")[0].id) == (3, "3")


def test_int96_timestamps_keep_years_beyond_the_range_of_nanoseconds(tmp_path):
    times = [datetime(year, 1, 2, tzinfo=timezone.utc) for year in (1500, 2020, 9999)]
    rows = [{"text": "a", "tags": ["b"], "time": time, "log": {"times": [time]}} for time in times]
    path = tmp_path / "spark.parquet"
    pq.write_table(pa.Table.from_pylist(rows), path, use_deprecated_int96_timestamps=True)
    index = Index.build(tmp_path / "index", path, date_fields=["time", "log.times"])
    expected = [{"time": [time], "log.times": [time]} for time in times]
    assert [index.document(id).fields for id in index] == expected


def test_a_frame_builds_the_index_of_its_records(to_frame, index, tmp_path):
    actual = Index.build(tmp_path, to_frame(RECORDS[:2]), **FIELDS)
    actual.add(to_frame(RECORDS[2:]))
    assert list(map(actual.document, actual)) == list(map(index.document, index))
    assert actual.search_table(["cat"]) == index.search_table(["cat"])
    assert [hit.id for hit in actual.search("cat", filter={"year": 1987})] == ["10"]


def test_a_misspelt_column_is_an_error(to_frame, tmp_path):
    with pytest.raises(InputError, match="txet"):
        Index.build(tmp_path / "index", to_frame(RECORDS), text_fields="txet")
    assert not (tmp_path / "index").exists()


def test_an_error_in_a_stream_leaves_no_index(tmp_path):
    def generate_batches():
        yield from pa.Table.from_pylist(RECORDS).to_batches()
        raise ConnectionError("the source went away")

    schema = pa.Table.from_pylist(RECORDS).schema
    with pytest.raises(InputError, match="the source went away"):
        Index.build(
            tmp_path / "index", pa.RecordBatchReader.from_batches(schema, generate_batches())
        )
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("create_column", [pd.Series, pl.Series, lambda x: pa.chunked_array([x])])
def test_a_column_is_an_iterable_of_texts(create_column, tmp_path):
    index = Index.build(tmp_path, create_column(["cat", "dog"]))
    assert [[hit.id for hit in hits] for hits in index.search_many(create_column(["dog"]))] == [
        ["2"]
    ]
    assert match(create_column(["dogs"]), create_column(["cat", "dog"]))["b"].to_pylist() == [1]


def test_a_frame_of_queries_gives_a_result_for_each_row(to_frame, index):
    queries = [{"qid": 7, "query": "cat"}, {"qid": 8, "query": None}, {"qid": 9, "query": "dog"}]
    expected = index.search_many(["cat", "", "dog"])
    assert index.search_many(to_frame(queries)) == expected
    assert index.search_table(to_frame(queries)).to_pylist() == [
        {"query_id": query["qid"], "id": int(hit.id), "score": hit.score, "rank": rank}
        for query, hits in zip(queries, expected, strict=True)
        for rank, hit in enumerate(hits, 1)
    ]


def test_search_table_identifies_queries_by_key_or_position(index):
    assert index.search_table({"q": "dog"})["query_id"].to_pylist() == ["q"]
    table = index.search_table(["dog", "cat"], offset=1)
    assert table.select(["query_id", "rank"]).to_pylist() == [{"query_id": 1, "rank": 2}]
    assert index.search_table([]).schema == table.schema


@pytest.mark.parametrize("later_id", ["x", "007"])
def test_ids_are_strings_if_one_is_not_an_integer(tmp_path, later_id):
    index = Index.build(tmp_path, pa.table({"id": pa.array([1], pa.int32()), "text": ["cat"]}))
    assert index.search_table(["cat"])["id"].type == pa.int32()
    index.add([(later_id, "cat")])
    assert index.search_table(["cat"])["id"].to_pylist() == ["1", later_id]


def test_shards_may_have_different_id_types(tmp_path):
    paths = [Index.build(tmp_path / str(id), [(id, "cat")]).paths[0] for id in (1, "x")]
    assert Index.open_shards(paths).search_table(["cat"])["id"].to_pylist() == ["1", "x"]


SHOPS = [
    {"id": 5, "name": "Acme Tools", "city": "Oslo"},
    {"id": 6, "name": "Zenith", "city": "Rome"},
]
VENDORS = [
    {"key": "v1", "label": "Zenit Ltd", "city": "Rome"},
    {"key": "v2", "label": "ACME tools inc.", "city": "Rome"},
    {"key": "v3", "label": "Acme Toys", "city": "Oslo"},
]
COLUMNS = {"text_fields": "name", "right_text_fields": "label", "right_id_field": "key"}


def list_pairs(table):
    return [(row["a"], row["b"]) for row in table.to_pylist()]


def test_match_keeps_the_types_of_ids(to_frame):
    table = match(to_frame(SHOPS), to_frame(VENDORS), **COLUMNS)
    assert table.column_names == ["a", "b", "score"]
    assert list_pairs(table) == [(5, "v2"), (6, "v1")]


def test_match_blocks_by_every_value_of_a_list():
    rows = [{"text": "acme", "tags": tags} for tags in (["a", "b"], ["a", "c"], ["a", "b"])]
    assert list_pairs(match(rows, min_score=0.5, block_field="tags")) == [(0, 2)]


def test_match_options():
    assert list_pairs(match(SHOPS, VENDORS, 2, **COLUMNS)) == [(5, "v2"), (5, "v3"), (6, "v1")]
    assert list_pairs(match(SHOPS, VENDORS, block_field="city", **COLUMNS)) == [
        (5, "v3"),
        (6, "v1"),
    ]
    assert list_pairs(match(SHOPS, VENDORS, analyzer="simple", **COLUMNS)) == [(5, "v2")]
    assert list_pairs(match(["acme", "acmes"], ["acme"], one_to_one=True)) == [(0, 0)]
    assert list_pairs(match([("x", "acme"), ("y", "acme"), ("z", "b")], min_score=0.9)) == [
        ("x", "y")
    ]
    assert len(match([], ["acme"])) == 0
    with pytest.raises(InputError, match="nmae"):
        match(SHOPS, text_fields="nmae")


def test_either_side_of_a_match_may_be_an_index(tmp_path):
    shops = Index.build(tmp_path, SHOPS, text_fields="name")
    assert match(shops, VENDORS, **COLUMNS) == match(SHOPS, VENDORS, **COLUMNS)


def test_groups(tmp_path):
    index = Index.build(tmp_path, enumerate(["gone", "red cat", "dog", "cat red"]))
    index.delete(0, erase=False)
    assert index.groups(0.9).to_pydict() == {"id": [1, 3], "group": [1, 1]}
    assert index.groups(0.9, singletons=True).to_pydict() == {"id": [1, 2, 3], "group": [1, 2, 1]}
