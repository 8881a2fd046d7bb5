"""PISA, through its Python binding, whose overhead is in the times.

pisa.py build CORPUS.jsonl INDEX THREADS
pisa.py query INDEX QUERIES.tsv K or|and
"""

import gc
import json
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyterrier_pisa
from pyterrier_pisa import _pisathon

PASSES = 5
words = re.compile(r"[^\W_]+").findall


def open_index(directory: str) -> Any:
    """Writes the compressed index and its block maxima, if they are missing."""
    context = _pisathon.RetrievalContext()
    options = {"block_size": 64, "quantize": 0, "bm25_k1": 1.2, "bm25_b": 0.75}
    _pisathon.prepare_index(context, directory, "block_simdbp", "bm25", "", **options)
    return context


def documents(corpus: str) -> Iterator[dict[str, str]]:
    with open(corpus, "rb") as lines:
        for record in map(json.loads, lines):
            text = " ".join(words(record["text"].lower()))
            yield {"docno": str(record["id"]).replace(" ", "_"), "text": text}


def build(corpus: str, directory: str, threads: str) -> dict[str, float]:
    options = {"text_field": "text", "stemmer": "none", "stops": "none", "threads": int(threads)}
    pyterrier_pisa.PisaIndex(directory, **options).index(documents(corpus))
    open_index(directory)
    return {}


def query(directory: str, path: str, depth: str, mode: str) -> dict[str, float]:
    context, k = open_index(directory), int(depth)
    algorithm = "ranked_and" if mode == "and" else "block_max_maxscore"
    names = np.empty(k, object)
    outputs = (np.empty(k, "i4"), names, np.empty(k, "i4"), np.empty(k, "f4"))
    with open(path, encoding="utf-8") as lines:
        queries = [line.split("\t", 1)[1] for line in lines if "\t" in line]

    gc.disable()
    best, hits = np.full(len(queries), np.inf), 0
    for _ in range(1 + PASSES):
        hits = 0
        for index, text in enumerate(queries):
            start = time.perf_counter()
            # PISA's own query tokeniser differs from the other engines'.
            terms = [(0, dict.fromkeys(words(text.lower()), 1.0))]
            found = _pisathon.retrieve(context, algorithm, terms, k, 1, 1, 0, *outputs)
            best[index] = min(best[index], (time.perf_counter() - start) * 1e6)
            names[:found] = None  # The binding overwrites slots without releasing them.
            hits += found
    return {"mean": float(best.mean()), "hits": hits}


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    print(json.dumps(build(*arguments) if command == "build" else query(*arguments)))
