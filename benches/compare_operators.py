"""Measures operators, fields and small commits beside Lucene, tantivy and SeekStorm, in one run.

Every index has positions, a keyword `group` and a number `price`, which are derived from each
document's id. Queries are sampled from the corpus, in the syntax that all the engines read. The
peers' queries are parsed before the clock starts. SeekStorm runs the cells that it wins, on the
text alone. The `commit` cell needs the Python package installed in $TFIDF_BENCH/venv.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from harness import (
    HERE,
    HOME,
    JAVA,
    PYTHON,
    Figures,
    make_result,
    measure_megabytes,
    print_results,
    read_figures,
    remove_directory,
    require_close,
    run_command,
)

PEERS: dict[str, list[object]] = {
    "lucene": [*JAVA, "Full"],
    "tantivy": [HOME / "tantivy/target/release/full"],
}
SEEKSTORM = HOME / "seekstorm/target/release/peer-seekstorm"
SEEKSTORM_CELLS = {"phrase:top", "phrase:count", "union:count"}
MODE_FLAGS = {
    "top": [],
    "count": ["--count"],
    "facet": ["--facet=group"],
    "sort": ["--sort=price:desc"],
}
SEARCHES = ["phrase:top", "phrase:count", "near:top", "mixed:top", "union:count"]
SEARCHES += ["intersection:count", "prefix:count", "fuzzy:count", "range:top"]
SEARCHES += ["union:facet", "union:sort"]
WEIGHTINGS = ("bm25", "tfidf")
PRICE_COUNT, QUERY_COUNT, CHANGE_COUNT = 1_000_000, 300, 400


def add_fields(document: Figures) -> Figures:
    rng = random.Random(zlib.crc32(str(document["id"]).encode()))
    return {
        **document,
        "group": f"g{int(1000 ** rng.random())}",
        "price": rng.randrange(PRICE_COUNT),
    }


def make_query(kind: str, words: list[str], number: int) -> str:
    """A query of one kind from some consecutive words of a document. `number` varies its form."""
    a, b, c, d = words[:4]
    longest = max(words, key=lambda word: word.isalpha() * len(word))
    variant, low = number % 3, number * 7919 % (PRICE_COUNT // 2)
    high = low + PRICE_COUNT // (2, 20, 1000)[variant]
    mixed = [f"+{a} {b} {c}", f"+{a} +{b} -{words[-1]}"]
    mixed += [f"+({a} {b}) +({c} {d})", f'+"{a} {b}" {c} {d}']
    return {
        "phrase": '"' + " ".join(words[: 2 + variant]) + '"',
        "near": f'"{a} {c}"~{(1, 3, 8)[variant]}' if a != c else f'"{a} {b}"',
        "mixed": mixed[number % 4],
        "union": " ".join(dict.fromkeys([longest, *words[:variant]])),
        "intersection": " ".join(f"+{word}" for word in dict.fromkeys(words[: 2 + variant])),
        "prefix": f"{longest[: 3 + variant]}*",
        "fuzzy": f"{longest[:2]}{longest[3:]}~{1 + number % 2}",
        "range": f"+({longest} {a} {b}) +price:[{low} TO {high}]",
    }[kind]


def write_inputs(corpus: Path, directory: Path) -> None:
    """Writes the corpus with its fields, the queries, and the documents that commits replace."""
    with corpus.open("rb") as lines, (directory / "corpus.jsonl").open("w") as output:
        output.writelines(json.dumps(add_fields(json.loads(line))) + "\n" for line in lines)
    with (directory / "corpus.jsonl").open("rb") as lines:
        stride = max(1, sum(1 for _ in lines) // (3 * QUERY_COUNT))
        lines.seek(0)
        documents = [json.loads(line) for line in itertools.islice(lines, 0, None, stride)]
    runs = [re.findall("[a-z0-9]+", d["text"].lower()) for d in documents if d["text"].isascii()]
    runs = [words[len(words) // 2 :][:8] for words in runs if len(words) >= 16]
    runs = [words for words in runs if any(word.isalpha() and len(word) > 5 for word in words)]
    runs = random.Random(1).sample(runs, min(QUERY_COUNT, len(runs)))
    for kind in {cell.split(":")[0] for cell in SEARCHES}:
        queries = (f"{n}\t{make_query(kind, words, n)}\n" for n, words in enumerate(runs))
        (directory / f"{kind}.tsv").write_text("".join(queries))
    with (directory / "changes.jsonl").open("w") as output:
        for number, document in enumerate(documents[:CHANGE_COUNT]):
            word = f"fresh{number}x"
            print(
                json.dumps({**document, "text": f"{document['text']} {word}", "word": word}),
                file=output,
            )


class Comparison:
    def __init__(self, binary: Path, corpus: Path) -> None:
        self.binary = binary
        self.work = HOME / f"{corpus.stem}-{corpus.stat().st_size}-full"
        self.corpus, self.timed = self.work / "corpus.jsonl", self.work / "timed"
        if not (self.work / "done").exists():
            remove_directory(self.work).mkdir()
            write_inputs(corpus, self.work)
            for peer, command in PEERS.items():
                run_command(*command, "build", self.corpus, self.work / peer, 1)
            (self.work / "done").touch()

    def build_index(self, directory: Path, *flags: str) -> float:
        flags += (
            "--analyzer=simple",
            "--filter-field=group",
            "--number-field=price",
            "--threads=2",
        )
        return run_command(self.binary, "build", remove_directory(directory), self.corpus, *flags)[
            1
        ]

    def compare_build(self) -> Iterator[Figures]:
        ours, theirs = [], []
        for _ in range(3):
            theirs.append(
                run_command(
                    *PEERS["tantivy"], "build", self.corpus, remove_directory(self.timed), 2
                )[1]
            )
            ours.append(self.build_index(self.timed, "--no-store"))
        yield make_result("build", "s", min(ours), {"tantivy": min(theirs)})
        yield make_result(
            "size",
            "MB",
            measure_megabytes(self.timed),
            {"lucene": measure_megabytes(self.work / "lucene")},
        )

    def compare_search(self, cell: str) -> Iterator[Figures]:
        kind, mode = cell.split(":")
        queries, peers = self.work / f"{kind}.tsv", dict(PEERS)
        if cell in SEEKSTORM_CELLS:
            peers["seekstorm"] = [SEEKSTORM]
            if not (self.work / "seekstorm.done").exists():
                run_command(
                    SEEKSTORM, "build", self.corpus, remove_directory(self.work / "seekstorm")
                )
                (self.work / "seekstorm.done").touch()
        theirs = {
            peer: read_figures(*command, "query", self.work / peer, queries, mode)
            for peer, command in peers.items()
        }
        for weighting in WEIGHTINGS:
            flags = ["--syntax", f"--weighting={weighting}", *MODE_FLAGS[mode], "--json"]
            ours = read_figures(self.binary, "bench", self.work / "ours", queries, *flags)
            yield compare_means(cell, weighting, ours, theirs)

    def compare_commit(self) -> Iterator[Figures]:
        """Replaces one document, makes that durable, reopens the index and finds the document."""
        changes, theirs = self.work / "changes.jsonl", {}
        for peer, command in PEERS.items():
            shutil.copytree(self.work / peer, remove_directory(self.timed))
            theirs[peer] = read_figures(*command, "commit", self.timed, changes)
        for weighting in WEIGHTINGS:
            self.build_index(self.timed, f"--weighting={weighting}")
            ours = read_figures(PYTHON, HERE / "peers/commits.py", self.timed, changes)
            yield compare_means("commit", weighting, ours, theirs)


def compare_means(cell: str, weighting: str, ours: Figures, theirs: dict[str, Figures]) -> Figures:
    require_close(f"hits in {cell}", ours["hits"], theirs["lucene"]["hits"], 0.02)
    means = {peer: figures["mean"] for peer, figures in theirs.items()}
    return make_result(cell, "us", ours["mean"], means, weighting=weighting)


def main() -> None:
    cells = ["build", *SEARCHES, "commit"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of tfidf")
    parser.add_argument("--corpus", type=Path, default=HOME / "large.jsonl", help="of id and text")
    parser.add_argument("--only", nargs="+", choices=cells, default=cells)
    args = parser.parse_args()

    comparison = Comparison(args.binary.resolve(), args.corpus)
    if any(cell in SEARCHES for cell in args.only):
        comparison.build_index(
            comparison.work / "ours", "--no-store", "--weighting=tfidf", "--weighting=bm25"
        )
    for cell in args.only:
        if cell in SEARCHES:
            print_results(comparison.compare_search(cell))
        else:
            print_results(getattr(comparison, f"compare_{cell}")())


if __name__ == "__main__":
    main()
