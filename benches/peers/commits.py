"""commits.py INDEX CHANGES.jsonl: our side of the `commit` cell. The first half is a warm-up."""

import json
import sys
import time

from tfidf_index import Index


def apply_changes(index: Index, changes: list[dict[str, str]]) -> int:
    """Commits and searches for each change in turn, and returns the number of hits."""
    hit_count = 0
    for change in changes:
        index.add([change])
        hit_count += len(index.search(change["word"]))
    return hit_count


index = Index(sys.argv[1])
with open(sys.argv[2], "rb") as lines:
    changes = [json.loads(line) for line in lines]
warm_up, timed = changes[: len(changes) // 2], changes[len(changes) // 2 :]
hit_count, start = apply_changes(index, warm_up), time.perf_counter()
hit_count += apply_changes(index, timed)
print(json.dumps({"mean": (time.perf_counter() - start) * 1e6 / len(timed), "hits": hit_count}))
