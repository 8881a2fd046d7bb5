"""Draws the output of `compare.py` as an SVG: chart.py < results.jsonl > speed.svg"""

import json
import math
import sys
from collections.abc import Iterator
from html import escape

KINDS = {
    "short": "short queries",
    "questions": "questions",
    "passages": "a passage as the query",
    "phrases": "every term required",
}
SERIES = {"bm25": ("BM25", "#2563eb"), "tfidf": ("cosine TF-IDF", "#f59e0b")}
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 252, 50, 66, 36, 13


def draw_text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def draw_chart(ratios: dict[str, dict[str, float]]) -> Iterator[str]:
    longest = math.ceil(max(ratio for cell in ratios.values() for ratio in cell.values()))
    scale, bottom = (WIDTH - LEFT - RIGHT) / longest, TOP + ROW * len(ratios)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}"'
    yield ' font-family="sans-serif" font-size="13" fill="#1f2937">'
    yield '<rect width="100%" height="100%" rx="8" fill="#fff"/>'
    title = "Search speed, in multiples of the fastest of Lucene, tantivy and PISA (BM25)"
    yield draw_text(16, 24, title, 'font-weight="bold"')
    for index, (name, colour) in enumerate(SERIES.values()):
        yield f'<rect x="{LEFT + index * 80}" y="38" width="12" height="12" fill="{colour}"/>'
        yield draw_text(LEFT + index * 80 + 17, 49, name)
    for row, (cell, by_weighting) in enumerate(ratios.items()):
        kind, k, _ = cell.split(":")
        top = TOP + row * ROW
        yield draw_text(LEFT - 10, top + BAR + 4, f"{KINDS[kind]}, k = {k}", 'text-anchor="end"')
        for index, (weighting, (_, colour)) in enumerate(SERIES.items()):
            y, length = top + index * (BAR + 1), by_weighting[weighting] * scale
            yield f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
            yield draw_text(
                LEFT + length + 5, y + 11, f"{by_weighting[weighting]:.1f}×", 'font-size="11"'
            )
    yield f'<path d="M{LEFT + scale:.0f} {TOP - 6}V{bottom}" stroke="#111" stroke-dasharray="3"/>'
    yield draw_text(
        LEFT + scale, bottom + 16, "fastest peer", 'text-anchor="middle" font-size="11"'
    )
    yield "</svg>"


def main() -> None:
    ratios: dict[str, dict[str, float]] = {}
    for line in map(json.loads, sys.stdin):
        if "weighting" in line:
            ratios.setdefault(line["cell"], {})[line["weighting"]] = line["ratio"]
    sys.stdout.buffer.write("\n".join([*draw_chart(ratios), ""]).encode())


if __name__ == "__main__":
    main()
