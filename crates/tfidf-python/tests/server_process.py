"""Runs the `tfidf` command and its server, for test_page.py and test_openapi.py."""

import contextlib
import functools
import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[3]
SAMPLE_FLAGS = [
    *["--language", "english", "--filter-field", "topic", "--store-field", "title"],
    *["--number-field", "minutes", "--date-field", "day"],
]


@functools.cache
def build_executable() -> str:
    """Builds the command, unless TFIDF_BINARY names one."""
    if executable := os.environ.get("TFIDF_BINARY"):
        return executable
    command = ["cargo", "build", "--quiet", "--package", "tfidf-cli", "--message-format", "json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    [executable] = filter(None, (message.get("executable") for message in messages))
    return str(executable)


def run_command(*arguments: object, records: Iterable[dict[str, Any]] = ()) -> list[Any]:
    """Runs `tfidf` with `records` on standard input, and returns its JSON lines."""
    stdin = "".join(json.dumps(record) + "\n" for record in records).encode()
    command = [build_executable(), "--json", *map(str, arguments)]
    return list(map(json.loads, subprocess.check_output(command, input=stdin).splitlines()))


def load_sample() -> list[dict[str, Any]]:
    """The sample documents, each with a number and a date derived from its line number."""
    lines = (ROOT / "data/sample.jsonl").read_text("utf-8").splitlines()
    return [
        {**json.loads(line), "minutes": n + 1, "day": f"2024-{n % 12 + 1:02}-15T09:30:00Z"}
        for n, line in enumerate(lines)
    ]


@contextlib.contextmanager
def start_server(index: Path, *flags: object) -> Iterator[str]:
    """Yields the URL of a server on a free loopback port. SIGTERM must then stop it cleanly."""
    command = [build_executable(), "serve", index, "--listen", "localhost:0", "--json", *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
        assert server.wait(60) == 0
