"""Building and changing an index."""

import sqlite3
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from tfidf_index import (
    BusyError,
    DamagedError,
    DuplicateIdError,
    Index,
    IndexWriter,
    InputError,
    InputWarning,
    NoIndexError,
    NotEmptyError,
    TfidfError,
)

PETS = [("1", "the cat sat"), ("2", "the dog barked")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pets.idx"


def read_contents(index):
    return [(id, index.document(id).text) for id in index]


@pytest.mark.parametrize(
    "documents",
    [
        iter(PETS),
        [[1, "the cat sat"], (np.int64(2), np.str_("the dog barked"))],
        [text for _, text in PETS],
        [{"text": text} for _, text in PETS],
        [{"id": float(id), "text": text, "title": float("nan"), 0: 0} for id, text in PETS],
        [{"\ufeffID": id, " Contents ": text, "text": None} for id, text in PETS],
        [MappingProxyType({"_id": id, "title": "", "text": [text]}) for id, text in PETS],
    ],
)
def test_documents_come_in_any_form(path, documents):
    assert read_contents(Index.build(path, documents)) == PETS


def test_a_cursor_is_read_on_its_own_thread(path):
    rows = sqlite3.connect(":memory:").execute(
        "with recursive n(i) as (select 1 union all select i + 1 from n limit 30000) "
        "select i, 'row number' || i from n"
    )
    index = Index.build(path, rows, threads=2)
    assert list(index) == [str(number) for number in range(1, 30_001)]
    assert [hit.id for hit in index.search("number29999")] == ["29999"]


def test_fields(path):
    book = {"isbn": 7, "name": "Cats", "blurb": "On cats", "tags": ["a", "b"], "new": True}
    index = Index.build(
        path,
        [book],
        id_field="isbn",
        text_fields={"name": 3, "blurb": 1},
        language="english",
        filter_fields=["tags", "new"],
        store_fields="tags",
    )
    (hit,) = index.search("cat", filter={"tags": "b", "new": True})
    assert (hit.id, hit.text, hit.fields) == ("7", "Cats\nOn cats", {"tags": ["a", "b"]})
    assert index.term_counts(7) == {"cat": 4}


def test_own_terms(path):
    documents = [{"id": "a", "t": ["New York", "C++", "C++"]}, {"id": "b", "t": {"C++": 5}}]
    index = Index.build(path, documents, terms_field="t")
    assert index.postings("C++") == [("a", 2), ("b", 5)]
    assert [hit.id for hit in index.search(["New York"])] == ["a"]


def test_the_index_stores_its_options(path):
    Index.build(path, PETS, analyzer="whitespace", stop_words={"the"}, ngrams=2, weighting="bm25")
    index = Index(path)
    assert index.analyze("The C++ cat") == ["c++", "cat", "c++ cat"]
    info = index.info()
    assert (info.documents, info.terms, info.weightings) == (2, 6, ["bm25"])


def test_no_documents_make_a_valid_index(path):
    index = Index.build(path, [])
    assert (len(index), index.search("cat"), index.export().matrix.shape) == (0, [], (0, 0))


def test_changes_give_the_scores_of_a_fresh_build(path, tmp_path):
    index = Index.build(path, PETS)
    before, old_hits = Index(path), index.search("cat")
    added = index.add([("3", "a cat and a dog"), ("1", "the cat slept")])
    assert (added.added, added.replaced, added.documents) == (2, 1, 3)
    assert index.delete(["2", "9"]).missing == ["9"]
    fresh = Index.build(tmp_path / "fresh", [("3", "a cat and a dog"), ("1", "the cat slept")])
    assert index.search("the cat") == fresh.search("the cat")
    assert index.merge().segments == 1
    assert index.search("the cat") == fresh.search("the cat")

    assert (read_contents(before), old_hits[0].text) == (PETS, "the cat sat")
    assert read_contents(before.reopen()) == read_contents(fresh)
    assert index.reopen() is index


def test_one_id_is_not_its_characters(path):
    index = Index.build(path, [*PETS, ("12", "a bird")])
    index.delete("12")
    assert ("1" in index, 2 in index, "12" in index) == (True, True, False)


def test_a_writer_commits_all_or_nothing(path):
    Index.build(path, PETS)
    with pytest.raises(ZeroDivisionError), IndexWriter(path) as writer:
        writer.delete("1")
        with pytest.raises(BusyError):
            IndexWriter(path)
        writer.add((number, str(1 / number)) for number in [3, 0])
    with pytest.raises(TfidfError, match="open a new one"):
        writer.commit()
    assert read_contents(Index(path)) == PETS

    with IndexWriter(path) as writer:
        writer.delete("1")
        writer.add([("3", "a bird")])
        assert read_contents(Index(path)) == PETS
    assert list(Index(path)) == ["2", "3"]


@pytest.mark.parametrize(
    ("documents", "options", "error", "message"),
    [
        ([*PETS, ("1", "again")], {}, DuplicateIdError, '"1"'),
        ([*PETS, ("3", b"bytes")], {}, TypeError, "document 3: its text must be a str"),
        ([(None, "text")], {}, InputError, "document 1: None is not an id"),
        ([(1, 2, 3)], {}, TypeError, "document 1: it must be an .id, text. pair"),
        ([*PETS, "no id"], {}, InputError, "document 3: this record needs one id"),
        ([{"id": 1, "body": ""}], {}, InputError, '"body".*pass text_fields'),
        ([{"text": ""}], {"id_field": "isbn"}, InputError, 'no id field "isbn"'),
        ([("x" * 5000, "text")], {}, InputError, "limit"),
        ([{"title": "a", "body": "b"}], {"text_fields": ["title", "bdoy"]}, InputError, "bdoy"),
        ([{"text": "a", "lang": "en"}], {"filter_fields": "lnag"}, InputError, "lnag"),
        ([{"text": "a", "n": "many"}], {"number_fields": "n"}, InputError, "document 1.*many"),
        ([{"text": "a", "d": "1.2.2020"}], {"date_fields": "d"}, InputError, "date_format"),
        (PETS, {"chunk_overlap": 2}, InputError, "chunk_words"),
        (dict(PETS), {}, TypeError, "items"),
        ("corpus.jsonl", {}, TypeError, "not a str"),
        (PETS, {"language": "klingon"}, InputError, "english"),
        (PETS, {"stop_words": "english"}, InputError, "language='english'"),
        (PETS, {"text_fields": {"text": 1.5}}, InputError, "whole number"),
        (PETS, {"filter_field": "a"}, TypeError, "^unexpected keyword argument 'filter_field'"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(path, documents, options, error, message):
    with pytest.raises(error, match=message):
        Index.build(path, documents, **options)
    assert not path.exists()


def test_adding_needs_ids(path):
    index = Index.build(path, ["the cat sat"])
    with pytest.raises(InputError, match="no id"):
        index.add(["the dog barked"])


def test_directory_errors(path):
    with pytest.raises(NoIndexError):
        Index(path)
    Index.build(path, PETS)
    with pytest.raises(NotEmptyError):
        Index.build(path, PETS[:1])
    assert len(Index.build(path, PETS[:1], overwrite=True)) == 1
    with pytest.raises(OSError, match="tfidf.manifest"):
        Index.build(path / "tfidf.manifest" / "inside", PETS)


def test_damage_names_the_file(path):
    index = Index.build(path, PETS)
    index.verify()
    largest = max(path.iterdir(), key=lambda file: file.stat().st_size)
    damaged = bytearray(largest.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    largest.unlink()
    largest.write_bytes(damaged)
    with pytest.raises(DamagedError, match=largest.name):
        index.verify()


def test_nested_fields_are_selected_by_their_path(path):
    documents = [
        {"id": "a", "text": "cat", "meta": {"lang": "en"}, "image": object()},
        {"id": "b", "text": "cat", "meta": MappingProxyType({"lang": "fr"})},
    ]
    index = Index.build(path, documents, filter_fields=["meta.lang"])
    assert [hit.id for hit in index.search("cat", filter={"meta.lang": "fr"})] == ["b"]


def test_a_cyclic_value_is_an_error(path):
    cycle = []
    cycle.append(cycle)
    with pytest.raises(InputError, match="nested more than 64"):
        Index.build(path, [{"id": "a", "text": cycle}])


UUID_TEXT = "12345678-1234-5678-1234-567812345678"
NOON = datetime(2020, 1, 2, 12, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        *(
            (option, missing, None)
            for option in ("store_fields", "number_fields", "date_fields")
            for missing in (None, pd.NA, pd.NaT, np.nan, np.float32("nan"), np.datetime64("NaT"))
        ),
        ("store_fields", np.int8(7), "7"),
        ("store_fields", np.bool_(True), "true"),
        ("store_fields", np.float32(0.1), "0.1"),
        ("store_fields", 0.1 + 0.2, "0.30000000000000004"),
        ("store_fields", 1987.0, "1987"),
        ("store_fields", UUID(UUID_TEXT), UUID_TEXT),
        ("store_fields", date(2020, 1, 2), "2020-01-02"),
        ("number_fields", np.uint64(2**64 - 1), 2**64 - 1),
        ("number_fields", np.array([2.5]), 2.5),
        ("number_fields", Decimal("1.25E+1"), 12.5),
        ("number_fields", Decimal("NaN"), None),
        ("date_fields", pd.Timestamp("2020-01-02 13:00", tz="Europe/Paris"), NOON),
        ("date_fields", datetime(2020, 1, 2, 12), NOON),
        ("date_fields", np.datetime64("2020-01-02T12:00:00"), NOON),
        ("date_fields", np.datetime64("2020-01-02"), NOON - timedelta(hours=12)),
        ("date_fields", "2020-01-02T07:00-05:00", NOON),
    ],
    ids=repr,
)
def test_scalars_of_other_libraries_give_their_values(path, option, value, expected):
    documents = [{"id": "a", "text": "cat", "field": value}]
    index = Index.build(path, documents, **{option: "field"})
    assert index.document("a").fields == ({} if expected is None else {"field": [expected]})


@pytest.mark.parametrize("value", [1987, 1987.0, "1987", np.float32(1987), UUID(UUID_TEXT), NOON])
def test_a_filter_finds_the_value_that_was_indexed(path, value):
    documents = [{"id": "a", "text": "cat", "key": value}, {"id": "b", "text": "cat", "key": 0}]
    index = Index.build(path, documents, filter_fields="key")
    assert [hit.id for hit in index.search("cat", filter={"key": value})] == ["a"]


def test_add_applies_the_stored_mapping(path):
    with IndexWriter.create(path, label="v1", positions=False) as writer:
        books = [{"isbn": 1, "name": "cat", "body": "dog"}]
        writer.add(books, id_field="isbn", text_fields={"name": 3, "body": 1})
    index = Index(path)
    index.add([{"isbn": 2, "name": "bird", "body": "fish"}])
    with pytest.warns(InputWarning, match="none of these documents has the field"):
        index.add([(3, "a pair")])
    assert index.term_counts(2) == {"bird": 3, "fish": 1}
    assert index.document(3).text == "a pair"
    info = index.info()
    assert (info.text_fields, info.label) == ({"name": 3, "body": 1}, "v1")
    assert not info.has_positions


def test_a_field_that_added_documents_lack_is_a_warning(path):
    index = Index.build(path, [{"id": 1, "a": "cat", "b": "dog"}], text_fields=["a", "b"])
    with pytest.warns(InputWarning, match="bdoy") as warnings:
        index.add([{"id": 2, "a": "bird", "b": "fish"}], text_fields=["a", "bdoy"])
    assert warnings[0].filename == __file__


def test_no_documents_replace_an_index_only_with_allow_empty(path):
    Index.build(path, PETS)
    with pytest.raises(InputError, match="allow_empty=True"):
        Index.build(path, iter([]), overwrite=True)
    assert read_contents(Index(path)) == PETS
    assert len(Index.build(path, [], overwrite=True, allow_empty=True)) == 0


def test_character_grams_are_terms(path):
    index = Index.build(path, [("a", "cat")], char_grams=3)
    assert list(index.terms()) == [" ca", "at ", "cat"]


def test_delete_by_filter(path):
    documents = [{"id": number, "text": "cat", "price": number} for number in range(5)]
    index = Index.build(path, documents, number_fields="price")
    assert index.delete(filter={"price": {">=": 3}}).deleted == 2
    assert index.delete(filter="price=0", erase=False).deleted == 1
    for arguments in [{}, {"filter": {}}, {"ids": [1], "filter": "price=1"}]:
        with pytest.raises(InputError, match="either ids or a filter"):
            index.delete(**arguments)
    assert list(index) == ["1", "2"]


def test_deleted_ids_are_erased_from_the_files(path):
    index = Index.build(path, [*PETS, ("zq7secret", "xylophonist")])
    index.delete("zq7secret")
    assert not any(b"zq7secret" in file.read_bytes() for file in path.iterdir())
    assert index.info().deleted == 0


def test_chunks_follow_their_source(path):
    long_text = "One two three. Four five six. Seven eight nine."
    index = Index.build(path, [("a", long_text), ("b", long_text)], chunk_words=3)
    assert len(index) == 6
    (hit,) = index.search("five", filter={"source": "a"})
    assert (hit.id.split("#")[0], hit.text.strip()) == ("a", "Four five six.")
    index.add([("a", "Shorter now.")])
    index.delete("b")
    assert [index.document(id).text for id in index] == ["Shorter now."]


def test_files_are_built_and_synced(path, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    for name, text in [("a.md", "cat"), ("b.md", "dog"), ("c.log", "bird")]:
        (notes / name).write_text(text)
    index = Index.build(path, notes, include="*.md")
    assert list(index.terms()) == ["cat", "dog"]

    (notes / "b.md").unlink()
    (notes / "d.md").write_text("fish")
    commit = index.sync(notes)
    assert (commit.added, commit.deleted, list(index.terms())) == (1, 1, ["cat", "fish"])
    with pytest.raises(FileNotFoundError):
        index.sync(tmp_path / "missing")
    assert len(Index(path)) == 2


def test_file_options_reach_the_reader(path, tmp_path):
    file = tmp_path / "prices.dat"
    file.write_bytes("id|text|price|day\n1|café|1,5|31.12.2020\n".encode("latin-1"))
    index = Index.build(
        path,
        [file],
        format="csv",
        encoding="latin1",
        delimiter="|",
        number_fields="price",
        decimal_separator=",",
        date_fields="day",
        date_format="%d.%m.%Y",
    )
    day = datetime(2020, 12, 31, tzinfo=timezone.utc)
    assert index.document(1) == ("1", "café", {"price": [1.5], "day": [day]})
