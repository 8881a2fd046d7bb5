"""Each search option reaches the engine through every search method."""

import pickle
import threading
from datetime import date, datetime, timezone

import numpy as np
import pytest

from tfidf_index import CancellationToken, CancelledError, Facet, Index, InputError, Synonyms, fuse

PRODUCTS = [
    {"id": id, "title": title, "text": text, "brand": brand, "price": price, "day": day}
    for id, title, text, brand, price, day in [
        ("a", "red kettle", "boils water quickly", "acme", 20, date(2020, 1, 1)),
        ("b", "teapot", "a kettle in red enamel", "acme", 9.5, date(2021, 6, 1)),
        ("c", "steel kettle", "boils water quietly", "zenith", 35, date(2022, 1, 1)),
        ("d", "toaster", "browns bread quickly", "zenith", None, None),
    ]
]
FIELDS = {"filter_fields": "brand", "number_fields": "price", "date_fields": "day"}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return Index.build(tmp_path_factory.mktemp("index"), PRODUCTS, **FIELDS)


@pytest.mark.parametrize(
    ("query", "options", "expected_ids"),
    [
        ('"red kettle"', {}, "abc"),
        ('"red kettle"', {"syntax": True}, "a"),
        ("title:kettle -steel", {"syntax": True}, "a"),
        ("toas", {"prefix": True}, "d"),
        ("taoster", {"typos": np.bool_(True)}, "d"),
        ("grill", {"synonyms": "grill, toaster"}, "d"),
        ("grill", {"synonyms": Synonyms("grill => teapot")}, "b"),
        ("toaster", {"feedback": True, "feedback_terms": 10}, "ad"),
        ("teapot", {"relevant": "d"}, "abd"),
        ("kettle", {"exclude": {"a", "b"}}, "c"),
        ("kettle", {"filter": "price>=20"}, "ac"),
        ("kettle", {"filter": ["price>=20", "brand!=acme"]}, "c"),
        ("kettle", {"filter": {"price": {">": 9.5, "<": np.int64(35)}}}, "a"),
        ("kettle", {"filter": {"day": {">=": date(2021, 6, 1)}}}, "bc"),
        ("kettle", {"filter": {"day": datetime(2020, 1, 1)}}, "a"),
        ("kettle", {"filter": {"brand": ["zenith", None]}}, "c"),
    ],
)
def test_an_option_selects_the_same_hits_in_every_method(index, query, options, expected_ids):
    hits = index.search(query, **options)
    assert "".join(sorted(hit.id for hit in hits)) == expected_ids
    assert index.search_many([query], **options) == [hits]
    table = index.search_table([query], **options).to_pydict()
    assert list(zip(table["id"], table["score"], strict=True)) == list(map(tuple, hits))
    assert index.count(query, **options) == len(hits)
    assert index.scores(query, [hit.id for hit in hits], **options) == [hit.score for hit in hits]
    assert index.explain(query, hits[0].id, **options).score == hits[0].score


def test_sort_and_collapse(index):
    assert [hit.id for hit in index.search("kettle toaster", sort="price:desc")] == list("cabd")
    assert [hit.id for hit in index.search("kettle", sort="price", collapse="brand")] == ["b", "c"]
    assert [hit.id for hit in index.similar("a", sort="day:desc")] == list("cbd")


def test_facets_count_all_the_matches(index):
    hits = index.search("kettle", k=1, facet=["brand", "price"], facet_size=2)
    assert (len(hits), hits.total) == (1, 3)
    assert hits.facets == {
        "brand": Facet({"acme": 2, "zenith": 1}, None, None),
        "price": Facet({9.5: 1, 20: 1}, 9.5, 35),
    }
    assert pickle.loads(pickle.dumps(hits)).facets == hits.facets
    assert index.search("kettle", k=0, count=True).total == 3
    assert (index.search("kettle").total, index.search("kettle").facets) == (None, {})
    with pytest.raises(InputError, match="use search_many"):
        index.search_table(["kettle"], facet="brand")


def test_boost_gives_the_scores_of_a_weighted_build(index, tmp_path):
    weighted = Index.build(tmp_path, PRODUCTS, text_fields={"title": 4, "text": 1})
    assert index.search("red kettle", boost={"title": 4}) == weighted.search("red kettle")


def test_a_dict_query_keeps_idf_only_on_request(index):
    def get_scores(query, **options):
        return np.array(index.scores(query, list("abcd"), weighting="bm25", **options))

    boosted = get_scores({"kettle": 2, "toaster": 1}, keep_idf=True)
    assert boosted == pytest.approx(2 * get_scores("kettle") + get_scores("toaster"))
    assert boosted == pytest.approx(get_scores("kettle^2 toaster", syntax=True))
    assert index.query_vector({"kettle": 2}, weighting="bm25") == {"kettle": 2}


def test_synonyms_are_read_from_a_file(index, tmp_path):
    file = tmp_path / "synonyms.txt"
    file.write_text("grill, toaster\n")
    for synonyms in [file, str(file), pickle.loads(pickle.dumps(Synonyms(file.read_text())))]:
        assert [hit.id for hit in index.search("grill", synonyms=synonyms)] == ["d"]
    with pytest.raises(FileNotFoundError):
        index.search("grill", synonyms=str(tmp_path / "missing.txt"))


def test_typos_are_reported(index):
    assert index.search("taoster", typos=True).correction == "toaster"
    [term] = index.explain("taoster", "d", typos=True).terms
    assert (term.term, term.source, term.origin) == ("toaster", "typo", "taoster")
    assert index.snippet("taoster", "a toaster", typos=True).matches == [(2, 9)]
    assert index.suggest("qui") == [("quickly", 2), ("quietly", 1)]


def test_a_hit_converts_to_a_dict(index):
    [hit] = index.search("teapot")
    fields = {"price": [9.5], "day": [datetime(2021, 6, 1, tzinfo=timezone.utc)]}
    text = "teapot\na kettle in red enamel"
    assert hit.to_dict() == {"id": "b", "score": hit.score, "text": text, "fields": fields}
    assert pickle.loads(pickle.dumps(hit)).to_dict() == {"id": "b", "score": hit.score}


def test_a_token_cancels_searches_from_another_thread(index):
    token = CancellationToken()
    assert index.search("kettle", cancellation=token) == index.search("kettle")
    threading.Timer(0.05, token.cancel).start()
    with pytest.raises(CancelledError):
        index.search_many(iter(lambda: "kettle", None), k=1, cancellation=token)
    with pytest.raises(CancelledError):
        index.search("kettle", cancellation=token)


def test_keywords(index):
    assert set(index.keywords("d", k=3)) == {"toaster", "browns", "bread"}
    assert index.keywords(filter={"brand": "acme"}) == index.keywords(["a", "b"])
    assert index.keywords_by("brand")["zenith"] == index.keywords(["c", "d"])


def test_fuse_accepts_hits_ids_pairs_and_dicts(index):
    hits = index.search("teapot")
    fused = fuse([hits, ["a", "b"], [("c", 0.9), ("b", 0.1)], {"b": 0.2, "a": 0.7}])
    assert [id for id, _ in fused] == ["b", "a", "c"]
    assert [score for _, score in fused] == pytest.approx([1 / 61 + 3 / 62, 2 / 61, 1 / 61])
    assert fuse([[7, 8], ["8"]], k=1, rrf_k=0) == [(8, 1.5)]
    rankings = [{"a": 10, "b": 5, "c": 0}, {"b": 0.9, "c": 0.1}]
    assert fuse(rankings, method="sum", weights=[1, 2]) == [("b", 2.5), ("a", 1), ("c", 0)]
    with pytest.raises(InputError, match="needs scores"):
        fuse([["a"]], method="sum")
    with pytest.raises(TypeError, match="list of lists"):
        fuse(hits)
