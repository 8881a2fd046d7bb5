"""Measures how small commits scale, and what they cost readers. It needs the Python package.

    python3 benches/small_commits.py target/release/tfidf CORPUS.jsonl QUERIES.tsv [--weighting W]

It builds indexes of the corpus and of a tenth of it, with default options, and replaces 1,000
documents in each, one a commit. Each line of output has two times in ms, and their ratio.
"""

import argparse
import functools
import itertools
import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import run_command
from serve import start_server

from tfidf_index import Index

COMMIT_COUNT = 1000
SAMPLE_COUNT = 100
SEARCH_PASSES = 10
SERVED_COMMIT_COUNT = 10


def compare_calls(
    name: str, calls: Mapping[str, Callable[[Any], object]], arguments: Sequence[Any]
) -> None:
    """Prints the mean times of two calls, which alternate so that noise affects both alike."""
    seconds = dict.fromkeys(calls, 0.0)
    for argument, (label, call) in itertools.product(arguments, calls.items()):
        start_time = time.perf_counter()
        call(argument)
        seconds[label] += time.perf_counter() - start_time
    means = ", ".join(f"{label} {s / len(arguments) * 1e3:.3f}" for label, s in seconds.items())
    first, second = seconds.values()
    print(f"{name}: {means}; ratio {first / second:.2f}", flush=True)


def replace_document(index: Index, document: dict[str, str]) -> None:
    """Commits a new version of `document`, reopens, and finds it."""
    word = f"fresh{time.monotonic_ns()}x"
    index.add([{**document, "text": f"{document['text']} {word}"}])
    assert len(index.search(word)) == 1


def run_queries(index: Index, queries: Iterable[str]) -> None:
    for query in queries:
        index.search(query)


def measure_reload_delays(binary: Path, index: Index) -> list[float]:
    """The seconds from the end of each commit until a server returns its document."""
    delays = []
    with start_server([str(binary)], index.paths[0]) as server:
        for number in range(SERVED_COMMIT_COUNT):
            # Varies the phase against the server's polling.
            time.sleep(number * 0.07)
            index.add([{"id": "served", "text": f"served{number}x"}])
            start_time = time.perf_counter()
            while not json.loads(server.send_request(f"/search?q=served{number}x")[1])["hits"]:
                time.sleep(0.002)
            delays.append(time.perf_counter() - start_time)
    return delays


def run_benchmark(args: argparse.Namespace, directory: Path) -> None:
    with args.corpus.open("rb") as lines:
        tenth = list(itertools.islice(lines, 0, None, 10))
    (directory / "tenth.jsonl").write_bytes(b"".join(tenth))
    documents = [json.loads(line) for line in tenth[:: len(tenth) // COMMIT_COUNT][:COMMIT_COUNT]]
    queries = [line.split("\t", 1)[1] for line in args.queries.read_text("utf-8").splitlines()]
    sizes = {}
    for name, corpus in [("whole", args.corpus), ("tenth", directory / "tenth.jsonl")]:
        run_command(args.tfidf, "build", directory / name, corpus, "--weighting", args.weighting)
        sizes[name] = Index(directory / name)
    # Data files are immutable, and a commit replaces the manifest, so links make a copy.
    shutil.copytree(directory / "whole", directory / "fresh", copy_function=os.link)

    def compare_indexes(
        name: str, indexes: dict[str, Index], call: Callable[..., object], arguments: Sequence[Any]
    ) -> None:
        calls = {label: functools.partial(call, index) for label, index in indexes.items()}
        compare_calls(name, calls, arguments)

    def run_search_process(index: Index, query: str) -> None:
        run_command(args.tfidf, "search", index.paths[0], "--", query)

    compare_indexes("commit", sizes, replace_document, documents)
    ages = {"changed": sizes["whole"], "fresh": Index(directory / "fresh")}
    compare_indexes("search process", ages, run_search_process, queries[:SAMPLE_COUNT])
    compare_indexes("all queries, first pass", ages, run_queries, [queries])
    compare_indexes("all queries, second pass", ages, run_queries, [queries])
    compare_indexes("all queries, later passes", ages, run_queries, [queries] * SEARCH_PASSES)

    ids = [json.loads(line)["id"] for line in tenth[1 :: len(tenth) // SAMPLE_COUNT]]
    compare_indexes("vector", sizes, Index.vector, ids)
    compare_indexes("similar", sizes, Index.similar, ids)
    compare_indexes("delete", sizes, functools.partial(Index.delete, erase=False), ids)

    delays = [delay * 1e3 for delay in measure_reload_delays(args.tfidf, sizes["whole"])]
    print(
        f"serve shows a commit: median {statistics.median(delays):.0f}, maximum {max(delays):.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for argument_name in ["tfidf", "corpus", "queries"]:
        parser.add_argument(argument_name, type=Path)
    parser.add_argument("--weighting", default="tfidf")
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(parser.parse_args(), Path(temporary_directory))
