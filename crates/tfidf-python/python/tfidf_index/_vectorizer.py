"""scikit-learn's `TfidfVectorizer`, with its counting and weighting done in Rust."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import text

from tfidf_index import _native
from tfidf_index._token_pattern import compile_token_pattern

_DEFAULT_TOKEN_PATTERN = text.TfidfVectorizer().token_pattern


class _AnalyzerConfig(NamedTuple):
    """The analysis steps that run in Rust."""

    unit: str = "token"
    lowercase: bool = False
    strip_accents: str | None = None
    token_pattern: _native.TokenPattern | None = None
    stop_words: Sequence[Any] = ()
    ngram_range: tuple[int, int] = (1, 1)


def _iterate_in_slices(items: list[Any], length: int = 256) -> Iterator[Any]:
    """A slice touches its items in one tight loop, in which their cache misses overlap."""
    slices = (items[start : start + length] for start in range(0, len(items), length))
    return chain.from_iterable(slices)


class TfidfVectorizer(text.TfidfVectorizer):  # type: ignore[misc]
    """Converts documents to a matrix of TF-IDF features, on all cores.

    The parameters, methods and fitted attributes are those of
    `sklearn.feature_extraction.text.TfidfVectorizer`, and so are the vocabulary and the matrix.
    Terms that tie for the last columns under `max_features` are taken in sorted order.

    >>> vectorizer = TfidfVectorizer(stop_words="english")
    >>> vectorizer.fit_transform(["the cat sat", "the dog sat"]).shape
    (2, 3)
    >>> vectorizer.vocabulary_
    {'cat': 0, 'dog': 1, 'sat': 2}
    """

    vocabulary_: dict[Any, int]

    def fit(self, raw_documents: Iterable[Any], y: object = None) -> TfidfVectorizer:
        """Learns the vocabulary and idf of the documents. `y` is ignored."""
        counts, _, terms = self._fit(raw_documents)
        if terms is not None:
            self.vocabulary_ = counts.build_vocabulary(terms)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learns the vocabulary and idf, and returns a CSR matrix with a row per document."""
        return self._build_matrix(*self._fit(raw_documents))

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Returns a CSR matrix with a row per document, by the fitted vocabulary and idf."""
        if not hasattr(self, "_tfidf"):
            raise sklearn.exceptions.NotFittedError("The TF-IDF vectorizer is not fitted")
        self._check_vocabulary()
        counts = self._count_terms(raw_documents)
        return self._build_matrix(counts, counts.find_columns(self.vocabulary_))

    def _fit(
        self, raw_documents: Iterable[Any]
    ) -> tuple[_native.Counts, NDArray[np.int32], NDArray[np.uint32] | None]:
        """Learns the idf. Returns the counts, the column of each of their terms and, unless
        `vocabulary_` is fixed, the term of each column, from which the caller must build it."""
        self._check_settings()
        counts = self._count_terms(raw_documents)
        if counts.document_count == 0 and self.fixed_vocabulary_:
            raise ValueError("there are no documents to fit")
        df = counts.get_doc_freqs()
        if self.fixed_vocabulary_:
            terms, columns = None, counts.find_columns(self.vocabulary_)
        else:
            terms = self._select_terms(counts, df)
            columns = np.full(len(df), -1, dtype=np.int32)
            columns[terms] = np.arange(len(terms))

        # The inherited `idf_` property, and tools such as ONNX converters, look here.
        self._tfidf = text.TfidfTransformer(
            norm=self.norm,
            use_idf=self.use_idf,
            smooth_idf=self.smooth_idf,
            sublinear_tf=self.sublinear_tf,
        )
        self._tfidf.n_features_in_ = width = len(self.vocabulary_ if terms is None else terms)
        if self.use_idf:
            df_by_column = np.zeros(width, dtype=np.int64)
            df_by_column[columns[columns >= 0]] = df[columns >= 0]
            idf = _native.compute_idf(counts.document_count, df_by_column, self.smooth_idf)
            self._tfidf.idf_ = idf.astype(self._get_float_type(), copy=False)
        return counts, columns, terms

    def _check_settings(self) -> None:
        if not sklearn.get_config()["skip_parameter_validation"]:
            self._validate_params()
        self._check_params()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self.fixed_vocabulary_ and self.lowercase:
            letters = "".join(term for term in self.vocabulary_ if isinstance(term, str))
            if any(map(str.isupper, set(letters))):
                warnings.warn(
                    "Upper case characters found in vocabulary while 'lowercase' is True, "
                    "so no document can have those terms",
                    stacklevel=4,
                )

    def _select_terms(self, counts: _native.Counts, df: NDArray[np.int64]) -> NDArray[np.uint32]:
        """The numbers of the terms that become columns, in the columns' order."""
        terms = counts.sort_terms()
        terms = terms[df[terms] > 0]
        if len(terms) == 0:
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
        if not counts.has_only_strings():
            terms = terms[[index for _, index in sorted(counts.build_vocabulary(terms).items())]]

        min_df, max_df = (
            limit * (1 if isinstance(limit, Integral) else counts.document_count)
            for limit in (self.min_df, self.max_df)
        )
        if max_df < min_df:
            raise ValueError("max_df corresponds to < documents than min_df")
        terms = terms[((df >= min_df) & (df <= max_df))[terms]]
        if len(terms) == 0:
            raise ValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        if self.max_features is not None:
            totals = df if self.binary else counts.count_occurrences()
            terms = terms[np.sort(np.argsort(-totals[terms], kind="stable")[: self.max_features])]
        return np.asarray(terms)

    def _count_terms(self, documents: Iterable[Any]) -> _native.Counts:
        """Runs the caller's own analysis steps in Python, and all other steps in Rust."""
        if isinstance(documents, str):
            raise ValueError("Iterable over raw text documents expected, string object received.")
        if type(documents) is list:
            documents = _iterate_in_slices(documents)
        # Also checks the settings, and warns of stop words that no token can equal.
        analyze = self.build_analyzer()
        if (
            callable(self.analyzer)
            or self.ngram_range[0] < 1
            or self._overrides("build_analyzer", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams")
        ):
            return _native.Counts(map(analyze, documents), self.decode, _AnalyzerConfig())

        config = _AnalyzerConfig(self.analyzer, ngram_range=tuple(self.ngram_range))
        if self.analyzer == "word":
            config = config._replace(stop_words=list(self.get_stop_words() or ()))
            if self.tokenizer is not None or self._overrides("build_tokenizer"):
                config = config._replace(unit="token")
            elif self.token_pattern != _DEFAULT_TOKEN_PATTERN:
                pattern = compile_token_pattern(self.token_pattern)
                config = config._replace(unit="word" if pattern else "token", token_pattern=pattern)

        preprocesses_in_python = (
            config.unit == "token"
            or self.preprocessor is not None
            or callable(self.strip_accents)
            or self._overrides("build_preprocessor")
        )
        if preprocesses_in_python or self.input != "content" or self._overrides("decode"):
            documents = map(self.decode, documents)
        if preprocesses_in_python:
            documents = map(self.build_preprocessor(), documents)
        else:
            config = config._replace(lowercase=self.lowercase, strip_accents=self.strip_accents)
        if config.unit == "token":
            documents = map(self.build_tokenizer(), documents)
        return _native.Counts(documents, self.decode, config)

    def _overrides(self, *methods: str) -> bool:
        """Whether a subclass or an instance has its own version of any of these."""
        return any(
            getattr(getattr(self, name), "__func__", None) is not getattr(TfidfVectorizer, name)
            for name in methods
        )

    def _get_float_type(self) -> type[np.floating[Any]]:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    def _build_matrix(
        self,
        counts: _native.Counts,
        columns: NDArray[np.int32],
        terms: NDArray[np.uint32] | None = None,
    ) -> Any:
        """Builds the matrix and, while other threads write it, a `vocabulary_` of `terms`."""
        fitted, width = self._tfidf, len(self.vocabulary_ if terms is None else terms)
        in_range = columns.min(initial=0) >= -1 and columns.max(initial=0) < width
        if not in_range or (fitted.use_idf and len(fitted.idf_) != width):
            raise ValueError(f"vocabulary_ and idf_ must both have columns 0 to {width - 1}")
        idf = np.asarray(fitted.idf_)[columns] if fitted.use_idf else np.ones(len(columns))
        # NumPy allocates large arrays in huge pages.
        entry_count = counts.get_doc_freqs().sum(where=columns >= 0)
        data, indices = np.empty(entry_count), np.empty(entry_count, np.int32)
        weighting = (self.binary, fitted.sublinear_tf, fitted.norm)
        idf = idf.astype(np.float64, copy=False)
        indptr, vocabulary = counts.write_matrix(columns, idf, weighting, data, indices, terms)
        if vocabulary is not None:
            self.vocabulary_ = vocabulary
        data = data.astype(self._get_float_type(), copy=False)
        if not fitted.smooth_idf and fitted.norm and np.isnan(data).any():
            raise ValueError(
                "a term of the vocabulary was in no fitted document, so its idf is infinity; "
                "use smooth_idf=True"
            )
        # scikit-learn's solvers take only 32-bit indices.
        index_type = np.int32 if len(data) < 2**31 else np.int64
        uses_arrays = sklearn.get_config().get("sparse_interface") == "sparray"
        csr = sparse.csr_array if uses_arrays else sparse.csr_matrix
        return csr((data, indices, indptr.astype(index_type)), shape=(counts.document_count, width))
