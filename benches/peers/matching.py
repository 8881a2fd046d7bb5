"""matching.py sp_matmul_rs|sparse_dot_topn K MIN_SCORE LEFT.lines [RIGHT.lines]"""

import importlib
import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

multiply = importlib.import_module(sys.argv[1]).sp_matmul_topn
k, min_score, files = int(sys.argv[2]), float(sys.argv[3]), sys.argv[4:]
is_self_join = len(files) == 1

start = time.perf_counter()
tables = [Path(file).read_text().splitlines() for file in files]
vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
matrix = vectorizer.fit_transform([row for table in tables for row in table])
left, right = matrix[: len(tables[0])], matrix[-len(tables[-1]) :]
product = multiply(
    left, right.T.tocsr(), top_n=k + is_self_join, threshold=min_score or None, n_threads=2
)
seconds = time.perf_counter() - start
score_sum = product.data.sum(dtype=float) - is_self_join * product.diagonal().sum(dtype=float)
print(json.dumps({"seconds": seconds, "score_sum": score_sum}))
