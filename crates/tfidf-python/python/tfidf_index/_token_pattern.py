"""Compiles a `token_pattern` for the backtracking machine in `src/vectorizer/pattern.rs`.

Python's `re` parses the pattern and evaluates its character classes, so the tokens are those of
`re.findall`. Anchors, backreferences, scoped flags, possessive repeats, lookarounds of several
characters, nested capturing groups and patterns that match the empty string are left to `re`.
"""

from __future__ import annotations

import functools
import importlib
import re
import sys
from typing import Any

import numpy as np

from tfidf_index import _native

_parser, _compiler = map(
    importlib.import_module,
    ("re._parser", "re._compiler") if sys.version_info >= (3, 11) else ("sre_parse", "sre_compile"),
)

_Node = tuple[Any, Any]
"""An opcode of `re`'s syntax tree, and its argument."""
_Program = list[tuple[str, int, int, int]]
_CHARACTER_OPCODES = {"ANY", "IN", "LITERAL", "NOT_LITERAL"}
_MAX_INSTRUCTION_COUNT = 1000
_MAX_CLASS_COUNT = 32


class _UnsupportedPatternError(Exception):
    """The pattern uses a construct that only `re` can match."""


def _require(condition: bool) -> None:
    if not condition:
        raise _UnsupportedPatternError


def _is_one_character(nodes: Any) -> bool:
    return len(nodes) == 1 and nodes[0][0].name in _CHARACTER_OPCODES


class _Compiler:
    def __init__(self) -> None:
        self.classes: list[_Node] = []
        self.consumed_classes: set[int] = set()

    def compile_sequence(self, nodes: Any, is_top_level: bool = False) -> _Program:
        program = [step for node in nodes for step in self._compile_node(node, is_top_level)]
        _require(len(program) <= _MAX_INSTRUCTION_COUNT)
        return program

    def _add_class(self, node: _Node) -> int:
        if node not in self.classes:
            self.classes.append(node)
        _require(len(self.classes) <= _MAX_CLASS_COUNT)
        return self.classes.index(node)

    def _compile_characters(self, node: _Node, min_count: int, max_count: int) -> _Program:
        self.consumed_classes.add(index := self._add_class(node))
        return [("repeat", index, min_count, max_count)]

    def _compile_node(self, node: _Node, is_top_level: bool) -> _Program:
        match node[0].name, node[1]:
            case name, _ if name in _CHARACTER_OPCODES:
                return self._compile_characters(node, 1, 1)
            case "AT", position if position.name in ("AT_BOUNDARY", "AT_NON_BOUNDARY"):
                word_class = self._add_class(_parser.parse(r"\w")[0])
                return [("boundary", word_class, position.name == "AT_BOUNDARY", 0)]
            case ("ASSERT" | "ASSERT_NOT") as name, (direction, body) if _is_one_character(body):
                opcode = "lookahead" if direction > 0 else "lookbehind"
                return [(opcode, self._add_class(body[0]), name == "ASSERT", 0)]
            case "SUBPATTERN", (_, 0, 0, body) if is_top_level:
                group = self.compile_sequence(body)
                return [("group_start", 0, 0, 0), *group, ("group_end", 0, 0, 0)]
            case "BRANCH", (_, alternatives):
                *preferred, program = map(self.compile_sequence, alternatives)
                for branch in reversed(preferred):
                    split, jump = ("split", 1, len(branch) + 2, 0), ("jump", len(program) + 1, 0, 0)
                    program = [split, *branch, jump, *program]
                return program
            case "MAX_REPEAT", (min_count, max_count, body) if _is_one_character(body):
                return self._compile_characters(body[0], min_count, max_count)
            case ("MAX_REPEAT" | "MIN_REPEAT") as name, (min_count, max_count, body):
                return self._compile_loop(body, min_count, max_count, name == "MAX_REPEAT")
        raise _UnsupportedPatternError

    def _compile_loop(self, body: Any, min_count: int, max_count: int, is_greedy: bool) -> _Program:
        def make_optional(program: _Program) -> _Program:
            enter, skip = 1, len(program) + 1
            return [("split", enter, skip, 0) if is_greedy else ("split", skip, enter, 0), *program]

        iteration = self.compile_sequence(body)
        is_unbounded = max_count == _parser.MAXREPEAT
        copy_count = min_count if is_unbounded else max_count
        _require(body.getwidth()[0] > 0 and copy_count * len(iteration) <= _MAX_INSTRUCTION_COUNT)
        optional: _Program = []
        if is_unbounded:
            optional = make_optional([*iteration, ("jump", -len(iteration) - 1, 0, 0)])
        for _ in range(copy_count - min_count):
            optional = make_optional(iteration + optional)
        return iteration * min_count + optional


def _evaluate_classes(classes: list[_Node], state: Any) -> list[list[tuple[int, int]]]:
    """The ranges of code points that each character class matches under the pattern's flags."""
    code_points = np.arange(sys.maxunicode + 1, dtype="<u4")
    all_characters = code_points.tobytes().decode("utf-32-le", "surrogatepass")

    def find_ranges(node: _Node) -> list[tuple[int, int]]:
        repeat = (_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, _parser.SubPattern(state, [node])))
        pattern = _compiler.compile(_parser.SubPattern(state, [repeat]))
        return [run.span() for run in pattern.finditer(all_characters)]

    return list(map(find_ranges, classes))


@functools.lru_cache(maxsize=16)
def compile_token_pattern(pattern: str) -> _native.TokenPattern | None:
    """Returns the compiled pattern, or `None` if only `re` can match it."""
    compiled = re.compile(pattern)
    tree, compiler = _parser.parse(compiled.pattern, compiled.flags), _Compiler()
    try:
        _require(tree.getwidth()[0] > 0)
        program = compiler.compile_sequence(tree, is_top_level=True)
    except _UnsupportedPatternError:
        return None
    classes = _evaluate_classes(compiler.classes, tree.state)
    first_characters = [run for index in compiler.consumed_classes for run in classes[index]]
    return _native.TokenPattern(program, classes, first_characters)
