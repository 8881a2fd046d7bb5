"""Makes the two corpora that check the engine on text of other shapes.

other_shapes.py sources DIRECTORY OUT.jsonl      each C file under DIRECTORY is a document
other_shapes.py lines IN.jsonl OUT.jsonl      each short sentence of a corpus is a document
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SENTENCE_END = re.compile(r"(?<=[.?!;:]) ")
SHORT = range(3, 15)  # words


def sources(directory: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(directory.rglob("*.c")):
        if path.is_file():
            yield str(path.relative_to(directory)), path.read_text("utf-8", "replace")


def lines(corpus: Path) -> Iterator[tuple[str, str]]:
    with corpus.open("rb") as records:
        texts = (json.loads(record)["text"] for record in records)
        sentences = (sentence for text in texts for sentence in SENTENCE_END.split(text))
        short = (sentence for sentence in sentences if len(sentence.split()) in SHORT)
        yield from ((str(number), sentence) for number, sentence in enumerate(short))


def main() -> None:
    shape, source, target = sys.argv[1:]
    with open(target, "w", encoding="utf-8") as out:
        for name, text in {"sources": sources, "lines": lines}[shape](Path(source)):
            out.write(json.dumps({"id": name, "text": text}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
