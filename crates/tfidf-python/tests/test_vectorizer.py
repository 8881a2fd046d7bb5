"""`TfidfVectorizer` against scikit-learn's."""

import io
import pickle
import random
import re
import sys
import unicodedata
from collections import UserDict
from types import MappingProxyType

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer as Reference
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tfidf_index import TfidfVectorizer
from tfidf_index._token_pattern import compile_token_pattern

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = [
    *("the", "The", "and", "of", "a", "I", "cat", "CAT", "cats", "dog", "snake_case", "42", "x²"),
    *("café", "cafe\u0301", "CAFÉ", "Straße", "İstanbul", "ALİ", "ΟΔΟΣ", "Σ", "οδός", "ﬁnance"),
    *("Acme™", "ＡＢＣ", "привет", "Привет", "東京都", "猫", "서울", "हिन्दी", "ข้าว", "مرحبا", "👍"),
    *("don't", "co\u00adop", "internationalization", "Ⱥ" * 400, "w" * 1100, "w" * 1101),
]
SEPARATORS = [*" " * 8, "", ".", ", ", "'", "\n", "\t ", "\u00a0", "\x1f", "\0", "-"]
SETTINGS = {
    "analyzer": ["char", "char_wb", "char", "char_wb", str.split],
    "binary": [True],
    "dtype": [np.float32, np.int64],
    "lowercase": [False],
    "max_df": [0.35, 0.55, 6],
    "min_df": [0.0, 0.15, 2],
    "ngram_range": [(1, 2), (2, 2), (2, 4), (5, 6), (0, 1)],
    "norm": ["l1", None],
    "preprocessor": [str.upper],
    "smooth_idf": [False],
    "stop_words": ["english", ["the", "café", "cat dog"]],
    "strip_accents": ["ascii", "unicode", str.swapcase],
    "sublinear_tf": [True],
    "token_pattern": [r"\w+", r"(\w)\w\b"],
    "tokenizer": [str.split],
    "use_idf": [False],
    "vocabulary": [["dog", "cat", "the cat", "ca", "unseen"], {"café": 1, "the": 0}],
}
RARE_SETTINGS = {"preprocessor", "token_pattern", "tokenizer", "vocabulary"}
PETS = ["the cat sat on the mat", "the dog sat", "a cat and a dog"]


def generate_texts(rng, count):
    return [
        "".join(rng.choice(WORDS) + rng.choice(SEPARATORS) for _ in range(rng.randrange(15)))
        for _ in range(count)
    ]


def assert_same_matrix(actual, reference):
    assert (type(actual), actual.shape, actual.dtype) == (
        type(reference),
        reference.shape,
        reference.dtype,
    )
    assert actual.indices.dtype == actual.indptr.dtype == np.int32
    reference.sort_indices()
    np.testing.assert_array_equal(actual.indptr, reference.indptr)
    np.testing.assert_array_equal(actual.indices, reference.indices)
    tolerance = 1e-5 if actual.dtype == np.float32 else 1e-12
    np.testing.assert_allclose(actual.data, reference.data, rtol=tolerance)


def assert_same(actual, reference, fitted, unseen):
    try:
        expected = reference.fit_transform(fitted)
    except ValueError as error:
        with pytest.raises(ValueError, match=str(error)[:16]):
            actual.fit_transform(fitted)
        return
    assert_same_matrix(actual.fit_transform(fitted), expected)
    assert actual.vocabulary_ == reference.vocabulary_
    assert actual.fixed_vocabulary_ == reference.fixed_vocabulary_
    if actual.use_idf:
        assert actual.idf_.dtype == reference.idf_.dtype
        np.testing.assert_allclose(actual.idf_, reference.idf_, rtol=1e-6)
    try:
        expected = reference.transform(unseen)
    except ValueError:
        with pytest.raises(ValueError, match="infinity"):
            actual.transform(unseen)
    else:
        assert_same_matrix(actual.transform(unseen), expected)


def assert_agree(fitted, unseen, **settings):
    assert_same(TfidfVectorizer(**settings), Reference(**settings), fitted, unseen)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("seed", range(400))
def test_random_settings_on_multilingual_text(seed):
    rng = random.Random(seed)
    settings = {
        name: rng.choice(values)
        for name, values in SETTINGS.items()
        if rng.random() < (0.1 if name in RARE_SETTINGS else 0.3)
    }
    assert_agree(generate_texts(rng, 12), generate_texts(rng, 5), **settings)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_many_batches_on_any_number_of_threads(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    rng = random.Random(1)
    documents = [f"{text} id{rng.randrange(9000)}" for text in generate_texts(rng, 12_000)]
    assert_agree(documents, documents[::-2], ngram_range=(1, 2), stop_words="english", min_df=2)


@pytest.mark.parametrize("strip_accents", [None, "unicode"])
def test_every_character(strip_accents):
    known = (chr(code) for code in range(sys.maxunicode + 1))
    known = [c for c in known if unicodedata.category(c) not in ("Cn", "Co")]
    documents = [" ".join(f"a{c}b" for c in known[start::50]) for start in range(50)]
    assert_agree(documents, documents[:1], strip_accents=strip_accents)


PATTERN_WORDS = [*WORDS, "a-b-", "1.5", "3,000.25", "#tag", "@me", "C++", "ſK", "٣٤", "a‿b", "Ⓐ"]
NATIVE_PATTERNS = [
    *(r"\w+", r"\S+", r"(?u)\b\w+\b", r"\b[a-zA-Z]{3,}\b", r"(?a)\b\w\w+\b", r"(?i)[k-s]+"),
    *(r"\b[^\d\W]+\b", r"[#@]?\w[\w']*", r"\w+(?:[-']\w+)*", r"\d+(?:[.,]\d{1,3}){0,2}|\w+"),
    *(r"\b(?!\d)\w+(?<=[a-z])", r"(?<!\S)(\w+)\W", r"\B\w{2,3}?\B", r".+?\s", r"(?s).{3}"),
    *(
        r"a|ab|abc|c",
        r"(?:c|ca)(?:t|ats?)+?s?",
        r"(\w*)s\b",
        r"(?x) \w \w  # two",
        r"\w\w+|[^\w\s]",
    ),
]
PYTHON_PATTERNS = [r"\w*", r"^\w+", r"\w+$", r"(\w)\1", r"(?i:c)at", r"(?:(a)|b)+", r"(?:a*)+b"]


@pytest.mark.parametrize("pattern", NATIVE_PATTERNS + PYTHON_PATTERNS)
def test_token_patterns_match_as_in_re(pattern):
    assert (compile_token_pattern(pattern) is not None) == (pattern in NATIVE_PATTERNS)
    rng = random.Random(3)
    documents = [
        "".join(rng.choice(PATTERN_WORDS) + rng.choice(SEPARATORS) for _ in range(rng.randrange(9)))
        for _ in range(300)
    ]
    assert_agree(documents, documents[:50], token_pattern=pattern, lowercase=False, norm=None)


def test_random_token_patterns_match_as_in_re():
    rng = random.Random(4)

    def generate_pattern(depth):
        def generate_piece():
            if rng.random() < 0.15:
                return rng.choice([r"\b", r"\B", "(?=a)", "(?<!é)"])
            atom = rng.choice(["a", "é", "[aé]"])
            if depth and rng.random() < 0.4:
                atom = f"(?:{generate_pattern(depth - 1)}|{generate_pattern(depth - 1)})"
            return atom + rng.choice(["", "", "", "?", "*", "+", "+?", "??", "{1,2}", "{2}"])

        return "".join(generate_piece() for _ in range(rng.randint(1, 3)))

    documents = ["".join(rng.choices("aaé ", k=8)) for _ in range(60)]
    patterns = [generate_pattern(2) for _ in range(80)]
    native_count = 0
    for pattern in patterns:
        if compile_token_pattern(pattern) and any(re.search(pattern, text) for text in documents):
            assert_agree(documents, documents[:1], token_pattern=pattern, norm=None)
            native_count += 1
    assert native_count > 30


def test_rows_of_every_length_are_sorted():
    rng = random.Random(5)
    words = [f"w{number}" for number in range(300)]
    documents = [" ".join(rng.sample(words, length)) for length in range(300)]
    assert_agree(documents, documents[::-1], max_df=0.5)


def test_stop_words_need_not_be_strings():
    settings = {"tokenizer": iter, "lowercase": False, "token_pattern": None, "stop_words": [3]}
    assert_agree([[1, 3, 2], [3, 3, 1]], [[3, 2]], **settings)


@pytest.mark.parametrize("mapping_type", [MappingProxyType, UserDict])
def test_the_vocabulary_may_be_any_mapping(mapping_type):
    actual, reference = TfidfVectorizer().fit(PETS), Reference().fit(PETS)
    actual.vocabulary_ = mapping_type(actual.vocabulary_)
    documents = [*PETS, "an unseen cat"]
    assert_same_matrix(actual.transform(documents), reference.transform(documents))


def test_large_counts_are_exact():
    documents = ["zz " * 70_000 + "yy " * 256 + "xx " * 255, "yy " * 300 + "ww"]
    assert_agree(documents, documents[1:], norm=None)


def test_a_short_text_against_a_large_vocabulary():
    assert_agree([f"w{number}" for number in range(200)], ["w7 w150 w7 unseen"])


def test_max_features_takes_the_most_frequent_and_breaks_ties_by_term():
    documents = ["zz zz zz yy dd", "cc bb yy", "aa"]
    assert_agree(documents, documents, max_features=2)
    assert_agree(documents, documents, max_features=1, binary=True)
    assert list(TfidfVectorizer(max_features=4).fit(documents).vocabulary_) == [
        *("aa", "bb", "yy", "zz")
    ]


@pytest.mark.parametrize("documents", [[[30, 4, 4], [100, 4]], [[("b", 1)], [("a", 2), ("b", 1)]]])
def test_tokens_need_not_be_strings(documents):
    assert_agree(documents, documents[::-1], analyzer=iter)


@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer", "build_preprocessor"])
def test_a_subclass_may_replace_a_step(method):
    def create_subclass(base):
        def build(self):
            step = getattr(base, method)(self)
            return lambda document: step(document)[1:]

        return type("Subclass", (base,), {method: build})(ngram_range=(1, 2))

    assert_same(create_subclass(TfidfVectorizer), create_subclass(Reference), PETS, PETS[:1])


def test_documents_come_in_any_form(tmp_path):
    documents = [*PETS, "café"]
    encoded = [document.encode("latin-1") for document in documents]
    paths = [tmp_path / str(number) for number in range(len(documents))]
    for path, content in zip(paths, encoded, strict=True):
        path.write_bytes(content)
    for source, given in [
        ("content", iter(documents)),
        ("content", np.array(documents)),
        ("content", encoded),
        ("file", map(io.BytesIO, encoded)),
        ("filename", list(map(str, paths))),
    ]:
        matrix = TfidfVectorizer(input=source, encoding="latin-1").fit_transform(given)
        assert_same_matrix(matrix, Reference().fit_transform(documents))


@pytest.mark.parametrize(
    ("settings", "documents", "error", "message"),
    [
        ({}, "one string", ValueError, "string object received"),
        ({}, [], ValueError, "empty vocabulary"),
        ({}, ["fine", np.nan], ValueError, "np.nan is an invalid document"),
        ({}, ["fine", None], TypeError, "a document must be a str, not NoneType"),
        ({}, [b"\xff"], UnicodeDecodeError, "utf-8"),
        ({"norm": "l3"}, PETS, ValueError, "'norm' parameter"),
        ({"ngram_range": (2, 1)}, PETS, ValueError, "ngram_range"),
        ({"tokenizer": lambda _: 1 / 0}, PETS, ZeroDivisionError, "division"),
    ],
)
def test_bad_input_is_named(settings, documents, error, message):
    with pytest.raises(error, match=message):
        TfidfVectorizer(**settings).fit(documents)


def test_fitted_attributes_can_be_set_and_changed():
    fitted = Reference().fit(PETS)
    actual = TfidfVectorizer(vocabulary=fitted.vocabulary_)
    with pytest.raises(NotFittedError):
        actual.transform(PETS)
    actual.idf_ = fitted.idf_
    assert_same_matrix(actual.transform(PETS), fitted.transform(PETS))

    actual.vocabulary_["kitten"] = actual.vocabulary_.pop("cat")
    assert_same_matrix(actual.transform(["kitten"]), fitted.transform(["cat"]))
    actual.vocabulary_["kitten"] = 1000
    with pytest.raises(ValueError, match="columns 0 to 6"):
        actual.transform(["kitten"])


def test_it_is_a_scikit_learn_estimator():
    actual, reference = TfidfVectorizer(min_df=2).fit(PETS), Reference(min_df=2).fit(PETS)
    assert clone(actual).get_params() == reference.get_params()
    assert list(actual.get_feature_names_out()) == list(reference.get_feature_names_out())
    assert list(actual.inverse_transform(actual.transform(PETS))[2]) == ["cat", "dog"]
    assert_same_matrix(
        pickle.loads(pickle.dumps(actual)).transform(PETS), reference.transform(PETS)
    )


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
def test_sparse_arrays_follow_the_configuration():
    with sklearn.config_context(sparse_interface="sparray"):
        assert_agree(PETS, PETS)


def test_a_grid_search_scores_the_same():
    documents = generate_texts(random.Random(2), 60)
    labels = ["cat" in document for document in documents]
    grid = {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)], "tfidfvectorizer__min_df": [1, 3]}
    actual, reference = (
        GridSearchCV(make_pipeline(kind(), LogisticRegression()), grid, scoring="neg_log_loss")
        .fit(documents, labels)
        .cv_results_["mean_test_score"]
        for kind in (TfidfVectorizer, Reference)
    )
    np.testing.assert_allclose(actual, reference, rtol=1e-6)
