"""Measures what filters, collapsing, boosts and segments cost, against the plain query.

    python3 benches/field_costs.py target/release/tfidf CORPUS.jsonl QUERIES.tsv...

It gives the corpus random fields. Each line of output has an option, and for each file of queries
the ratio of its mean time to that of the plain query, which is timed just before it.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import read_figures, run_command

PERCENTS = [50, 25, 12, 6, 3, 1.5, 0.7, 0.3, 0.1, 0.01]
# Decreasing, so that no commit merges them.
SEGMENT_PERCENTS = [20, 15, 12, 10, 9, 8, 7, 7, 6, 6]
BUILD_FLAGS = ["--no-store", "--no-positions", "--analyzer=simple", "--weighting=bm25"]
BUILD_FLAGS += ["--text-field=title", "--text-field=text", "--number-field=price"]
BUILD_FLAGS += [f"--filter-field={field}" for field in ("tag", "tags", "file", "serial")]


def add_fields(lines: Sequence[str]) -> list[str]:
    """`tag` has one value a document and `tags` several; a value is its percentage of documents."""
    rng, records = random.Random(1), []
    for number, line in enumerate(lines):
        record = json.loads(line)
        words = record["text"].split()
        record |= {
            "title": " ".join(words[:5]),
            "text": " ".join(words[5:]),
            "tag": str(rng.choices([*PERCENTS, 0], [*PERCENTS, 100 - sum(PERCENTS)])[0]),
            "tags": [str(percent) for percent in PERCENTS if rng.random() * 100 < percent],
            "file": f"f{number // 20}",
            "serial": f"s{rng.getrandbits(48)}",
            "price": rng.randrange(10_000) / 100,
        }
        records.append(json.dumps(record) + "\n")
    return records


def build_index(binary: Path, index: Path, records: Sequence[str], percents: Sequence[int]) -> None:
    """Builds a segment from each of `percents` of the records."""
    part, start = index.with_suffix(".jsonl"), 0
    for count in range(1, len(percents) + 1):
        end = len(records) * sum(percents[:count]) // 100
        part.write_text("".join(records[start:end]))
        run_command(binary, *(["add"] if start else ["build", *BUILD_FLAGS]), index, part)
        start = end
    part.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("queries", type=Path, nargs="+")
    args = parser.parse_args()

    def measure_ratio(queries: Path, baseline: list[object], variant: list[object]) -> float:
        """Takes each side's best of two alternating runs."""
        commands = [
            (args.binary, "bench", *side, queries, "--json") for side in (baseline, variant)
        ]
        means = [read_figures(*command)["mean"] for command in commands * 2]
        return float(min(means[1::2]) / min(means[::2]))

    def print_ratios(name: str, baseline: list[object], variant: list[object]) -> None:
        ratios = [round(measure_ratio(queries, baseline, variant), 2) for queries in args.queries]
        print(json.dumps({"option": name, "ratios": ratios}), flush=True)

    with tempfile.TemporaryDirectory() as directory:
        one, ten = Path(directory, "one"), Path(directory, "ten")
        records = add_fields(args.corpus.read_text().split("\n")[:-1])
        build_index(args.binary, one, records, [100])
        build_index(args.binary, ten, records, SEGMENT_PERCENTS)
        print_ratios("ten segments", [one], [ten])
        options = [f"--filter={f}={percent}" for f in ("tag", "tags") for percent in PERCENTS]
        options += ["--filter=price<50", "--filter=price<1", "--collapse=file", "--boost=title=4"]
        for option in options:
            print_ratios(option, [one], [one, option])
        few: list[object] = [one, "--filter=tag=0.01"]
        for option in ("--facet=serial", "--sort=serial"):
            print_ratios(f"{option} of a few matches", few, [*few, option])


if __name__ == "__main__":
    main()
