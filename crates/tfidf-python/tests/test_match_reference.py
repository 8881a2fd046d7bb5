"""Matches against scikit-learn's character n-grams."""

import random

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer

import tfidf_index


def generate_names(rng: random.Random, row_count: int) -> list[str]:
    words = ["".join(rng.choices("abcdefgh12", k=rng.randint(1, 8))) for _ in range(400)]
    return [" ".join(rng.choices(words, k=rng.randint(1, 5))) for _ in range(row_count)]


def test_scores_are_those_of_char_wb_fitted_on_both_tables() -> None:
    names, left_count, k = generate_names(random.Random(1), 5000), 200, 5
    matrix = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(names)
    expected = (matrix[:left_count] @ matrix[left_count:].T).toarray()
    left, right = (
        pa.table({"id": range(len(texts)), "text": texts})
        for texts in (names[:left_count], names[left_count:])
    )

    matches = tfidf_index.match(left, right, k=k, weighting="sklearn")

    a, b, scores = (matches[column].to_numpy() for column in ("a", "b", "score"))
    np.testing.assert_allclose(scores, expected[a, b], rtol=1e-5)
    best_scores = -np.sort(-expected, axis=1)[:, :k]
    np.testing.assert_allclose(scores, best_scores[best_scores > 0], rtol=1e-5)
