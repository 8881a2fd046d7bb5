"""Measures `tfidf match` beside scikit-learn's character trigrams with a sparse top-n product.

Both sides have two threads and start from the files; the peer's imports are not timed. The names
are the opening words of the corpus's documents unless --names gives some, and those of the left
table are misspelt. It fails if the two sides' scores differ.
"""

import argparse
import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import (
    HERE,
    HOME,
    PYTHON,
    Figures,
    make_result,
    print_results,
    read_figures,
    require_close,
    run_command,
)

PEERS = ("sp_matmul_rs", "sparse_dot_topn")
# The tables, k and minimum score of each cell.
CELLS = {
    "best": (["left", "right"], 1, 0.0),
    "ten best": (["left", "right"], 10, 0.0),
    "duplicates": (["half"], 10, 0.8),
}
LEFT_ROWS, RIGHT_ROWS = 20_000, 300_000


def read_opening_words(corpus: Path) -> Iterator[str]:
    with corpus.open("rb") as lines:
        for number, line in enumerate(lines):
            yield " ".join(json.loads(line)["text"].split()[: 3 + number % 3])


def misspell_name(name: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 3)):
        index, letter = rng.randrange(len(name)), rng.choice("aeinorst")
        name = name[:index] + rng.choice([letter, letter + name[index], ""]) + name[index + 1 :]
    return name


def write_tables(names: Iterable[str], directory: Path) -> None:
    """A fifth of the left table has no counterpart in the right."""
    normalized = (
        " ".join(re.findall("[a-z0-9]+", name.lower())) for name in names if name.isascii()
    )
    rng, usable = random.Random(1), [name for name in dict.fromkeys(normalized) if len(name) > 7]
    chosen = rng.sample(usable, min(len(usable), RIGHT_ROWS + LEFT_ROWS // 5))
    left, right = (
        [misspell_name(name, rng) for name in chosen[:LEFT_ROWS]],
        chosen[LEFT_ROWS // 5 :],
    )
    directory.mkdir(exist_ok=True)
    for table, rows in {"left": left, "right": right, "half": right[::2]}.items():
        (directory / f"{table}.lines").write_text("".join(f"{row}\n" for row in rows))


def compare_cell(binary: Path, directory: Path, cell: str) -> Figures:
    tables, k, min_score = CELLS[cell]
    files = [directory / f"{table}.lines" for table in tables]
    theirs = {
        peer: read_figures(PYTHON, HERE / "peers/matching.py", peer, k, min_score, *files)
        for peer in PEERS
    }
    flags = ["--char-grams=3", "--weighting=sklearn", "-k", k, "--min-score", min_score]
    output, seconds = run_command(binary, "match", *files, *flags, "--threads=2", "--json")
    score_sum = sum(json.loads(line)["score"] for line in output.splitlines())
    require_close(
        f"the sum of the scores in {cell}", score_sum, theirs[PEERS[0]]["score_sum"], 1e-3
    )
    return make_result(cell, "s", seconds, {peer: theirs[peer]["seconds"] for peer in PEERS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of tfidf")
    parser.add_argument("--names", type=Path, help="a file with a name on each line")
    args = parser.parse_args()
    directory = HOME / f"matching-{args.names.stem if args.names else 'openings'}"
    if not (directory / "half.lines").exists():
        names = args.names.read_text().splitlines() if args.names else None
        write_tables(names or read_opening_words(HOME / "large.jsonl"), directory)
    print_results(compare_cell(args.binary.resolve(), directory, cell) for cell in CELLS)


if __name__ == "__main__":
    main()
