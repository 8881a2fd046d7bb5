"""vectors.py vectorize sklearn|tfidf_index CORPUS.jsonl
vectors.py find_nearest CORPUS.jsonl K
vectors.py find_duplicates CORPUS.jsonl MIN_SCORE"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

MODULES = {"sklearn": "sklearn.feature_extraction.text", "tfidf_index": "tfidf_index"}


def read_texts(corpus: str) -> list[str]:
    with open(corpus, "rb") as lines:
        return [json.loads(line)["text"] for line in lines]


def time_call(call: Callable[..., Any], *args: object, **options: object) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*args, **options), time.perf_counter() - start


def create_vectorizer(package: str, **options: object) -> Any:
    return importlib.import_module(MODULES[package]).TfidfVectorizer(**options)


def vectorize(package: str, corpus: str) -> dict[str, float]:
    model, documents = create_vectorizer(package), read_texts(corpus)
    matrix, fit = time_call(model.fit_transform, documents)
    _, transform = time_call(model.transform, documents[::4])
    return {"fit_transform": fit, "transform": transform, "nnz": matrix.nnz, "sum": matrix.sum()}


def join(corpus: str, **options: float) -> tuple[int, float]:
    """Each document's best matches, less itself, and the seconds that the product alone took."""
    from sparse_dot_topn import sp_matmul_topn

    matrix = create_vectorizer("sklearn", dtype=np.float32).fit_transform(read_texts(corpus))
    found, seconds = time_call(sp_matmul_topn, matrix, matrix.T.tocsr(), n_threads=2, **options)
    return found.nnz - int(np.count_nonzero(found.diagonal())), seconds


def find_nearest(corpus: str, k: str) -> dict[str, float]:
    pairs, seconds = join(corpus, top_n=int(k) + 1)
    return {"pairs": pairs, "seconds": seconds}


def find_duplicates(corpus: str, min_score: str) -> dict[str, float]:
    pairs, seconds = join(corpus, top_n=200, threshold=float(min_score))
    return {"pairs": pairs // 2, "seconds": seconds}


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
