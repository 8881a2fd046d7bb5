"""The peak resident memory of a build of documents that are larger than its budget."""

import csv
import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

BUDGET_MIB, DOCUMENT_MIB, DOCUMENT_COUNT, THREAD_COUNT = 32, 25, 3, 2

PROGRAM = f"""
import sys
from pathlib import Path
from tfidf_index import Index

def read_mib(key):
    [line] = [line for line in open("/proc/self/status") if line.startswith(key)]
    return int(line.split()[1]) // 1024

documents = Path(sys.argv[2])
if documents.suffix == ".txt":
    text = documents.read_text()
    documents = (text for _ in range({DOCUMENT_COUNT}))
Path("/proc/self/clear_refs").write_text("5")  # Resets VmHWM.
baseline = read_mib("VmRSS")
index = Index.build(sys.argv[1], documents, memory={BUDGET_MIB} << 20, threads={THREAD_COUNT})
print(read_mib("VmHWM") - baseline, index.count("w999"))
"""


@pytest.mark.parametrize("name", ["input.jsonl", "input.csv", "input", "input/0.txt"])
def test_a_build_takes_the_budget_and_one_document_for_each_thread(tmp_path, name):
    # Quotes and line breaks need escapes. The padding keeps the analysis short.
    lines = "".join(f'"w{number}"\n'.ljust(64) for number in range(1024))
    text, path = lines * (DOCUMENT_MIB * 2**20 // len(lines)), tmp_path / name
    if path.suffix == ".jsonl":
        path.write_text((json.dumps({"text": text}) + "\n") * DOCUMENT_COUNT)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate([text] * DOCUMENT_COUNT)])
    else:
        (tmp_path / "input").mkdir()
        for number in range(DOCUMENT_COUNT):
            (tmp_path / "input" / f"{number}.txt").write_text(text)

    command = [sys.executable, "-c", PROGRAM, tmp_path / "index", path]
    peak_mib, match_count = map(int, subprocess.check_output(command).split())
    assert match_count == DOCUMENT_COUNT
    assert peak_mib <= BUDGET_MIB + THREAD_COUNT * DOCUMENT_MIB
