"""The paths, process timing and result format of the comparison scripts."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("TFIDF_BENCH", Path.home() / ".cache/tfidf-bench"))
PYTHON = HOME / "venv/bin/python"
JAVA: list[object] = [
    HOME / "jdk/bin/java",
    *["--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED"],
    *["-XX:+UseParallelGC", "-Xms1g", "-Xmx4g"],
    *["-cp", f"{HOME}/lucene:{HOME}/lucene/anserini.jar"],
]


def run_command(*command: object) -> tuple[str, float]:
    """Returns the command's output and its wall-clock seconds."""
    start = time.perf_counter()
    process = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{process.stderr[-2000:]}")
    return process.stdout, time.perf_counter() - start


def read_figures(*command: object) -> Figures:
    """Runs a command, and parses the last line of its output."""
    figures: Figures = json.loads(run_command(*command)[0].strip().splitlines()[-1])
    return figures


def read_median_figures(*command: object) -> Figures:
    """The run with the median `mean`, of three. One short run can fall inside a burst of noise."""
    runs = []
    for _ in range(3):
        runs.append(read_figures(*command))
        time.sleep(2)
    return sorted(runs, key=lambda figures: figures["mean"])[1]


def remove_directory(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    return directory


def measure_megabytes(directory: Path) -> float:
    return sum(file.stat().st_size for file in directory.rglob("*") if file.is_file()) / 1e6


def require_close(name: str, ours: float, theirs: float, tolerance: float) -> None:
    """Exits unless both sides did the same work."""
    if abs(ours - theirs) > tolerance * theirs:
        sys.exit(f"{name}: ours={ours}, peer={theirs}")


def make_result(
    cell: str, unit: str, ours: float, peers: dict[str, float], **labels: str
) -> Figures:
    ratio = round(min(peers.values()) / ours, 2)
    return {"cell": cell, **labels, "ratio": ratio, "unit": unit, "ours": ours, "peers": peers}


def print_results(results: Iterable[Figures]) -> None:
    for result in results:
        print(json.dumps(result), flush=True)
