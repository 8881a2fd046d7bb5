"""Measures a `tfidf` binary beside its peers, on one corpus and in one run.

Run `benches/setup` first, and keep the machine otherwise idle. Prints a line of JSON for each
comparison, and fails if the engines do not do the same work. No fast peer has cosine TF-IDF, so
only `bm25` is like for like; `tfidf` is set against the peers' BM25 too.
"""

import argparse
import itertools
import json
import re
import sys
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
    read_median_figures,
    remove_directory,
    require_close,
    run_command,
)

PEERS: dict[str, list[object]] = {
    "lucene": [*JAVA, "Peer"],
    "tantivy": [HOME / "tantivy/target/release/peer-tantivy"],
    "pisa": [PYTHON, HERE / "peers/pisa.py"],
}
VECTORS = [PYTHON, HERE / "peers/vectors.py"]
SEARCHES = ["short:10:or", "short:1000:or", "questions:10:or", "questions:50:or"]
SEARCHES += ["questions:1000:or", "passages:10:or", "passages:1000:or", "phrases:10:and"]
GROUPS = {"engine": ["build", *SEARCHES], "vectors": ["vectorizer", "pairs"]}
# How many distinct words the sampled queries of each kind have, in turn.
WORDS = {"short": (1, 2, 3), "phrases": (2, 3, 4), "questions": (5, 7, 9), "passages": (200,)}
PAIRS_DOCUMENTS = 50_000


class Comparison:
    def __init__(self, binary: Path, corpus: Path, peers: list[str], queries: Path | None) -> None:
        self.binary, self.corpus, self.peers, self.given_queries = binary, corpus, peers, queries
        self.work = HOME / f"{corpus.stem}-{corpus.stat().st_size}"
        self.work.mkdir(exist_ok=True)

    def get_peer_index(self, peer: str) -> Path:
        done = self.work / f"{peer}.done"
        if not done.exists():
            run_command(*PEERS[peer], "build", self.corpus, remove_directory(self.work / peer), 1)
            done.touch()
        return self.work / peer

    def build_index(self, name: str, *flags: str) -> float:
        directory = remove_directory(self.work / name)
        flags += ("--no-store", "--no-positions", "--analyzer=simple", "--threads=2")
        return run_command(self.binary, "build", directory, self.corpus, *flags)[1]

    def prepare_queries(self, kind: str) -> Path:
        """The file given, or else runs of words from evenly spaced documents."""
        if self.given_queries and (self.given_queries / f"{kind}.tsv").exists():
            return self.given_queries / f"{kind}.tsv"
        path = self.work / f"{kind}.tsv"
        with self.corpus.open("rb") as lines, path.open("w") as out:
            stride = max(1, sum(1 for _ in lines) // (100 if kind == "passages" else 1000))
            lines.seek(0)
            sample = itertools.islice(lines, stride // 2, None, stride)
            for number, (line, length) in enumerate(zip(sample, itertools.cycle(WORDS[kind]))):
                words = re.findall("[a-z0-9]+", json.loads(line)["text"].lower())
                words = words if kind == "passages" else words[len(words) // 2 :]
                if words:
                    out.write(f"{number}\t{' '.join(list(dict.fromkeys(words))[:length])}\n")
        return path

    def compare_build(self) -> Iterator[Figures]:
        ours, theirs = [], []
        for _ in range(3):
            ours.append(self.build_index("ours-default"))
            timed = remove_directory(self.work / "tantivy-timed")
            theirs.append(run_command(*PEERS["tantivy"], "build", self.corpus, timed, 2)[1])
        yield make_result("build", "s", min(ours), {"tantivy": min(theirs)})
        mine, lucene = map(
            measure_megabytes, (self.work / "ours-default", self.get_peer_index("lucene"))
        )
        yield make_result("size", "MB", mine, {"lucene": lucene})

    def compare_search(self, cell: str) -> Iterator[Figures]:
        kind, k, mode = cell.split(":")
        queries = self.prepare_queries(kind)
        theirs = {
            peer: read_figures(*PEERS[peer], "query", self.get_peer_index(peer), queries, k, mode)
            for peer in self.peers
        }
        for weighting in ("bm25", "tfidf"):
            flags = [self.work / "ours", queries, "-k", k, "--weighting", weighting]
            flags += ["--all"] if mode == "and" else []
            ours = read_median_figures(self.binary, "bench", *flags, "--json")
            require_close(f"hits in {cell}", ours["hits"], theirs[self.peers[0]]["hits"], 0.02)
            batch = (self.binary, "batch", *flags, "--json")
            if run_command(*batch)[0] != run_command(*batch, "--exhaustive")[0]:
                sys.exit(f"{cell} under {weighting} differs from --exhaustive")
            means = {peer: times["mean"] for peer, times in theirs.items()}
            yield make_result(cell, "us", ours["mean"], means, weighting=weighting)

    def compare_vectorizer(self) -> Iterator[Figures]:
        """Needs the Python package installed in the peers' environment."""
        theirs = read_figures(*VECTORS, "vectorize", "sklearn", self.corpus)
        ours = read_figures(*VECTORS, "vectorize", "tfidf_index", self.corpus)
        require_close("non-zero weights", ours["nnz"], theirs["nnz"], 0)
        require_close("the sum of the weights", ours["sum"], theirs["sum"], 1e-6)
        for step in ("fit_transform", "transform"):
            yield make_result(step, "s", ours[step], {"scikit-learn": theirs[step]})

    def compare_pairs(self) -> Iterator[Figures]:
        head, index = self.work / "head.jsonl", remove_directory(self.work / "ours-pairs")
        with self.corpus.open("rb") as lines:
            head.write_bytes(b"".join(itertools.islice(lines, PAIRS_DOCUMENTS)))
        run_command(self.binary, "build", index, head, "--analyzer=sklearn", "--weighting=sklearn")
        for name, flag, value in [("nearest", "-k", 10), ("duplicates", "--min-score", 0.8)]:
            theirs = read_figures(*VECTORS, f"find_{name}", head, value)
            output, seconds = run_command(
                self.binary, "pairs", index, flag, value, "--threads=2", "--json"
            )
            require_close(f"{name} pairs", output.count("\n"), theirs["pairs"], 0.02)
            yield make_result(name, "s", seconds, {"sparse_dot_topn": theirs["seconds"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of tfidf")
    parser.add_argument("--corpus", type=Path, default=HOME / "large.jsonl", help="of id and text")
    parser.add_argument(
        "--queries", type=Path, help="a directory of KIND.tsv; the rest are sampled"
    )
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    cells = [*GROUPS, *itertools.chain(*GROUPS.values())]
    parser.add_argument("--only", nargs="+", choices=cells, default=["engine"])
    args = parser.parse_args()

    comparison = Comparison(args.binary.resolve(), args.corpus, args.peers, args.queries)
    chosen = [cell for name in args.only for cell in GROUPS.get(name, [name])]
    if any(cell in SEARCHES for cell in chosen):
        comparison.build_index("ours", "--weighting=tfidf", "--weighting=bm25")
    for cell in chosen:
        if cell in SEARCHES:
            print_results(comparison.compare_search(cell))
        else:
            print_results(getattr(comparison, f"compare_{cell}")())


if __name__ == "__main__":
    main()
