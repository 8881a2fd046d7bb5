"""Searching, against dense matrices from scikit-learn."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer as Reference

from tfidf_index import (
    DeadlineError,
    Index,
    InputError,
    Statistics,
    UnknownIdError,
)

_rng = random.Random(1)
WORDS = [f"w{number}" for number in range(60)]
TEXTS = [
    " ".join(_rng.choices(WORDS, [1 / rank for rank in range(1, 61)], k=_rng.randrange(1, 25)))
    for _ in range(150)
]
IDS = [f"d{number}" for number in range(len(TEXTS))]
DOCUMENTS = [{"id": IDS[n], "text": TEXTS[n], "shelf": n % 3} for n in range(len(TEXTS))]
QUERY = "w1 w5 w5 w9"

MODEL = Reference(sublinear_tf=True).fit(TEXTS)
MATRIX = MODEL.transform(TEXTS).toarray()
TERMS = list(MODEL.get_feature_names_out())
SCORES = MATRIX @ MODEL.transform([QUERY]).toarray()[0]


@pytest.fixture(scope="module", params=[True, False], ids=["stored", "not stored"])
def index(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("index")
    return Index.build(path, DOCUMENTS, filter_fields="shelf", store_text=request.param)


def approx_positive(names, values):
    """The names with a value above zero, to be compared with a dict."""
    return pytest.approx({n: v for n, v in zip(names, values, strict=True) if v > 0}, rel=1e-5)


def test_hits_are_the_cosines_best_first(index):
    hits = index.search(QUERY, k=4_000_000_000)
    assert dict(hits) == approx_positive(IDS, SCORES)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert index.count(QUERY) == len(hits)
    assert index.search(QUERY) == hits[:10] == index.search(QUERY, exhaustive=True)
    assert index.search(QUERY, 3, offset=2) == hits[2:5]
    assert index.search(QUERY, k=0) == index.search("") == index.search("unknown") == []


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ({"all_terms": True}, lambda n: set(QUERY.split()) <= set(TEXTS[n].split())),
        ({"without": "W2, w3"}, lambda n: not {"w2", "w3"} & set(TEXTS[n].split())),
        ({"filter": {"shelf": 1}}, lambda n: n % 3 == 1),
        ({"filter": {"shelf": ["0", np.int64(2)]}}, lambda n: n % 3 != 1),
        ({"filter": {"shelf": []}}, lambda n: False),
        ({"filter": {"shelf": None}}, lambda n: False),
        ({"within": [*IDS[:40], "gone"]}, lambda n: n < 40),
        ({"within": []}, lambda n: False),
        ({"within": None, "filter": None, "timeout": float("inf")}, lambda n: True),
    ],
)
def test_restrictions_change_no_score(index, options, passes):
    expected = [score * passes(number) for number, score in enumerate(SCORES)]
    assert dict(index.search(QUERY, 1000, **options)) == approx_positive(IDS, expected)
    assert index.scores(QUERY, IDS, **options) == pytest.approx(expected, rel=1e-5)
    assert index.count(QUERY, **options) == np.count_nonzero(expected)


def test_a_doc_set_equals_its_ids(index):
    within = index.doc_set(IDS[::2])
    assert index.search(QUERY, within=within) == index.search(QUERY, within=IDS[::2])


def test_queries_of_terms_and_of_weights(index):
    assert index.search(QUERY.split()) == index.search(QUERY)
    expected = 2 * MATRIX[:, TERMS.index("w3")] + 0.5 * MATRIX[:, TERMS.index("w7")]
    assert dict(index.search({"w3": 2, "w7": 0.5}, 1000)) == approx_positive(IDS, expected)


def test_another_weighting_needs_no_rebuild(index):
    model = Reference().fit(TEXTS)
    expected = (model.transform(TEXTS) @ model.transform([QUERY]).T).toarray().ravel()
    index.prepare("sklearn")
    assert dict(index.search(QUERY, 1000, weighting="sklearn")) == approx_positive(IDS, expected)
    exported = index.export(weighting="sklearn").matrix
    assert abs(exported - model.transform(TEXTS)).max() < 1e-6


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_search_many_keeps_the_order(index, threads):
    queries = TEXTS * 6
    expected = [index.search(query, 3, weighting="bm25") for query in queries]
    assert index.search_many(iter(queries), 3, threads=threads, weighting="bm25") == expected


def test_vectors_and_export(index):
    matrix, terms, ids = index.export()
    assert (terms, ids) == (TERMS, IDS)
    np.testing.assert_allclose(matrix.toarray(), MATRIX, rtol=1e-5)
    assert index.vector("d3") == approx_positive(TERMS, MATRIX[3]) == index.query_vector(TEXTS[3])
    assert list(index.vector("d3", k=1).values()) == pytest.approx([MATRIX[3].max()])


def test_explain_sums_to_the_score(index):
    best = index.search(QUERY)[0]
    score, terms = index.explain(QUERY, best.id)
    assert score == best.score == pytest.approx(sum(term.contribution for term in terms))
    for term in terms:
        assert term.count == index.term_counts(best.id)[term.term]
        assert term.df == index.terms()[term.term] == len(index.postings(term.term))
        assert term.idf == pytest.approx(MODEL.idf_[TERMS.index(term.term)])
        assert term.contribution == pytest.approx(
            term.query_weight * term.tf * term.idf / term.norm
        )


def test_similar_and_pairs_equal_brute_force(index):
    cosines = MATRIX @ MATRIX.T
    np.fill_diagonal(cosines, 0)
    assert dict(index.similar("d7", 1000)) == approx_positive(IDS, cosines[7])

    expected = {(IDS[a], IDS[b]): cosines[a, b] for a, b in np.argwhere(np.triu(cosines) >= 0.6)}
    assert len(expected) > 10
    assert {(a, b): score for a, b, score in index.pairs(0.6)} == pytest.approx(expected, rel=1e-5)

    nearest = {pair.a: pair.score for pair in index.pairs(k=1)}
    assert nearest == approx_positive(IDS, cosines.max(axis=1))


def test_a_snippet_counts_characters(tmp_path):
    index = Index.build(tmp_path, ["Ça, c’est un café très fort"])
    snippet = index.snippet("CAFE fort", index.search("cafe")[0].text)
    assert [snippet.text[start:end] for start, end in snippet.matches] == ["café", "fort"]
    first, second = index.snippets("CAFE fort", iter([snippet.text, "été fort"]))
    assert (first, second.matches) == (snippet, [(4, 8)])


def test_shards_score_as_one_index(index, tmp_path):
    shards = [
        Index.build(tmp_path / name, part, filter_fields="shelf")
        for name, part in [("a", DOCUMENTS[:50]), ("b", DOCUMENTS[50:])]
    ]
    together = Index.open_shards(tmp_path / name for name in "ab")
    assert together.search(QUERY) == index.search(QUERY)
    with pytest.raises(InputError, match="several shards"):
        together.merge()

    (tmp_path / "stats").write_bytes(bytes(Statistics.sum(s.statistics() for s in shards)))
    statistics = Statistics.open(tmp_path / "stats")
    assert (statistics.documents, statistics.terms) == MATRIX.shape
    shards[0].adopt(statistics)
    assert shards[0].search(QUERY) == index.search(QUERY, within=IDS[:50])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda index: index.search(None), TypeError, "a query must be a str"),
        (lambda index: index.search(b"w1"), TypeError, "a query must be a str"),
        (lambda index: index.search("w1", k=-1), InputError, "k must be 0 or more"),
        (lambda index: index.search("w1", top=3), TypeError, "keyword argument 'top'"),
        (lambda index: index.search("w1", text=True), TypeError, "keyword argument 'text'"),
        (lambda index: index.search("w1", prefix="yes"), TypeError, "prefix: .*boolean"),
        (lambda index: index.search("w1", filter="shelf"), InputError, "filter: .*FIELD=VALUE"),
        (lambda index: index.search("w1", timeout=-1), InputError, "timeout must be 0 or more"),
        (lambda index: index.search("w1", weighting="okapi"), InputError, "one of tfidf"),
        (lambda index: index.search("w1", filter={"room": 1}), InputError, "shelf"),
        (lambda index: index.search({"w1": -1.0}), InputError, "weight"),
        (lambda index: index.search("w1", timeout=0), DeadlineError, "deadline"),
        (lambda index: index.search_many("w1"), TypeError, "a list of queries"),
        (lambda index: index.similar("gone"), UnknownIdError, '^the index has no .* "gone"'),
        (lambda index: index.scores("w1", ["gone"]), KeyError, "gone"),
        (lambda index: index.vector("d1", k=-1), InputError, "k must be 0 or more"),
        (lambda index: index.pairs(), InputError, "min_score, k or both"),
    ],
)
def test_invalid_arguments_are_named(index, call, error, message):
    with pytest.raises(error, match=message):
        call(index)
