"""Measures the cost of a feature as a ratio to a baseline, each as the best of alternating runs.

Run it with a Python that has this package, PyArrow and scikit-learn.
"""

import argparse
import itertools
import json
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow.json
import pyarrow.parquet
from compare_matching import misspell_name
from harness import HOME, Figures, measure_megabytes, print_results
from sklearn.feature_extraction import text

import tfidf_index

Call = Callable[[], object]


def make_ratio(cell: str, unit: str, measured: float, baseline: float) -> Figures:
    ratio = round(measured / baseline, 3)
    return {"cell": cell, "ratio": ratio, "unit": unit, "measured": measured, "baseline": baseline}


class Benchmark:
    def __init__(self, binary: Path, corpus: Path, directory: Path, repeat_count: int) -> None:
        self.binary, self.corpus = binary, corpus
        self.directory, self.repeat_count = directory, repeat_count

    def compare_calls(self, cell: str, measured: Call, baseline: Call) -> Figures:
        best_seconds = [float("inf")] * 2
        for _, (index, call) in itertools.product(
            range(self.repeat_count), enumerate([measured, baseline])
        ):
            start = time.perf_counter()
            call()
            best_seconds[index] = min(best_seconds[index], time.perf_counter() - start)
        return make_ratio(cell, "s", *best_seconds)

    def create_command(self, *arguments: object) -> Call:
        command = [self.binary, *map(str, arguments)]
        output = subprocess.DEVNULL
        return partial(subprocess.run, command, cwd=self.directory, stdout=output, check=True)

    def read_texts(self, step: int) -> Iterator[str]:
        with self.corpus.open("rb") as lines:
            for line in itertools.islice(lines, 0, None, step):
                yield json.loads(line)["text"]

    def write_lines(self, name: str, texts: list[str]) -> str:
        lines = (" ".join(text.split()) + "\n" for text in texts)
        (self.directory / f"{name}.lines").write_text("".join(lines), "utf-8")
        return f"{name}.lines"

    def measure_analyzer(self) -> Iterator[Figures]:
        """A build with `standard`, against one with `simple`."""
        names = ["standard", "simple"]
        flags = [self.corpus, "--no-store", "--overwrite", "--analyzer"]
        yield self.compare_calls(
            "analyzer", *(self.create_command("build", name, *flags, name) for name in names)
        )
        sizes = (measure_megabytes(self.directory / name) for name in names)
        yield make_ratio("analyzer", "MB", *sizes)

    def measure_frame(self) -> Iterator[Figures]:
        """A build from a table in memory, against the command on the table's Parquet file."""
        path = self.directory / "corpus.parquet"
        pyarrow.parquet.write_table(pyarrow.json.read_json(self.corpus), path)
        table, index_path = pyarrow.parquet.read_table(path), self.directory / "frame"
        build_index = partial(tfidf_index.Index.build, index_path, table, overwrite=True)
        command = self.create_command("build", "command", path, "--overwrite")
        yield self.compare_calls("frame", build_index, command)

    def measure_table(self) -> Iterator[Figures]:
        """`search_table` at k = 1000, against `batch`. Both open the index."""
        self.create_command("build", "command", self.corpus, "--overwrite")()
        path = self.directory / "python"
        tfidf_index.Index.build(path, self.corpus, overwrite=True)
        queries = [" ".join(re.findall(r"\w+", text)[:6]) for text in self.read_texts(500)]
        rows = (f"{number}\t{query}\n" for number, query in enumerate(queries) if query)
        (self.directory / "queries.tsv").write_text("".join(rows), "utf-8")
        yield self.compare_calls(
            "table",
            lambda: tfidf_index.Index(path).search_table(queries, k=1000),
            self.create_command("batch", "command", "queries.tsv", "-k", 1000),
        )

    def measure_pattern(self) -> Iterator[Figures]:
        """scikit-learn's `fit_transform` with a custom `token_pattern`, against ours."""
        texts = list(self.read_texts(20))
        for pattern in [r"\w+", r"(?u)\b[a-z][\w-]+\b"]:
            vectorizers = (m.TfidfVectorizer(token_pattern=pattern) for m in (text, tfidf_index))
            calls = (partial(vectorizer.fit_transform, texts) for vectorizer in vectorizers)
            yield self.compare_calls(f"pattern {pattern}", *calls)

    def measure_groups(self) -> Iterator[Figures]:
        """`groups` on 300,000 documents, half of them copies of one text, against 150,000."""
        texts = list(self.read_texts(7))
        for cell, suffix in {"copies": "", "near-copies": " id{}"}.items():
            commands = []
            for count in (150_000, 75_000):
                copies = [texts[100] + suffix.format(number) for number in range(count)]
                path = self.write_lines("copies", texts[:count] + copies)
                self.create_command("build", count, path, "--overwrite")()
                commands.append(self.create_command("groups", count, "--min-score", 0.9))
            yield self.compare_calls(f"groups of {cell}", *commands)

    def measure_match(self) -> Iterator[Figures]:
        """The best of a million names for each of a million, against 100,000 for 100,000."""
        openings = (re.findall("[a-z0-9]+", text[:250].lower()) for text in self.read_texts(1))
        phrases = (" ".join(words[start : start + 4]) for words in openings for start in (0, 6))
        rng, names = random.Random(1), [name for name in dict.fromkeys(phrases) if len(name) > 7]
        commands = []
        for count in (1_000_000, 100_000):
            chosen = rng.sample(names, count + count // 5)
            left = [misspell_name(name, rng) for name in chosen[:count]]
            paths = (
                self.write_lines(f"a{count}", left),
                self.write_lines(f"b{count}", chosen[-count:]),
            )
            commands.append(self.create_command("match", *paths))
        yield self.compare_calls("match", *commands)


def main() -> None:
    cells = [name.removeprefix("measure_") for name in vars(Benchmark) if "measure_" in name]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of tfidf")
    parser.add_argument("--corpus", type=Path, default=HOME / "large.jsonl")
    parser.add_argument("--only", nargs="+", choices=cells, default=cells)
    parser.add_argument("--repeat", type=int, default=3, help="the number of runs of each side")
    args = parser.parse_args()
    for cell in args.only:
        with tempfile.TemporaryDirectory(dir=HOME) as directory:
            paths = args.binary.resolve(), args.corpus.resolve(), Path(directory)
            print_results(getattr(Benchmark(*paths, args.repeat), f"measure_{cell}")())


if __name__ == "__main__":
    main()
