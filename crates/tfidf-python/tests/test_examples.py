"""Runs the examples and the code in the manual, and checks the type stub."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def run_python(*arguments, cwd):
    result = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("classify.py", "billing: I was charged twice"),
        ("cluster.py", "3 texts about dough"),
        ("duplicates.py", "p1, p3, p6\np2, p5\n"),
        ("hybrid.py", "1. repair\n2. tyre-code\n"),
    ],
)
def test_example(example, expected, tmp_path):
    assert expected in run_python(ROOT / "examples" / example, cwd=tmp_path)


@pytest.mark.parametrize("page", ["python.md", "scikit-learn.md", "integrations.md"])
def test_manual(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert blocks
    run_python("-c", "\n".join(blocks), cwd=tmp_path)


def test_the_stub_matches_the_extension():
    run_python(
        "-m", "mypy.stubtest", "--mypy-config-file=pyproject.toml", "tfidf_index._native", cwd=ROOT
    )
