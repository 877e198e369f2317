"""Styled lines and trees of them. All text passes through `printable` here, on its way out.

rich draws the branches and is never given a user's text, which it would wrap or read as markup.
"""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len
from rich.console import Console, NewLine
from rich.style import Style
from rich.tree import Tree

from airflow_ol_ext._terminal import printable

PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA = "", "bold", "dim", "red", "green", "yellow", "blue", "magenta"
_DEEPEST = 30
_WIDEST_ALIGNED = 64
_ASCII_BRANCHES = str.maketrans("├└│─", "|`|-")

Cell = tuple[str, str]
"""Text and its style."""
Line = list[Cell]


@dataclass
class Node:
    cells: Line
    children: list[Node] = field(default_factory=list)


class _Tree(Tree):
    TREE_GUIDES = [("   ", "│  ", "├─ ", "└─ ")]  # noqa: RUF012 - rich's own attribute


def heading(title: str, explanation: str = "") -> list[Line]:
    return [[], [(title, BOLD), (explanation, DIM)]]


def tree(roots: list[Node]) -> list[Line]:
    """Draw the branches, and line up the cells that follow the names."""
    rows = [[(text, style, _width(text)) for text, style in row] for row in _rows(roots)]
    widths: dict[int, int] = {}
    for row in rows:
        for index, (_, _, width) in enumerate(row[:-1]):
            if widths.get(index, 0) < width <= _WIDEST_ALIGNED:
                widths[index] = width
    return [
        [(text + " " * (widths.get(index, 0) - width), style) for index, (text, style, width) in enumerate(row)]
        for row in rows
    ]


def render(lines: Iterable[Line], *, colour: bool, ascii_only: bool = False) -> Iterator[str]:
    for line in lines:
        cells = [(printable(text), style) for text, style in line if text]
        shown = "  ".join(
            Style.parse(style or "none").render(text) if colour else text for text, style in cells
        ).rstrip()
        yield shown.translate(_ASCII_BRANCHES) if ascii_only else shown


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _rows(roots: list[Node]) -> Iterator[Line]:
    waiting = deque(roots)
    while waiting:
        path, rows = [(0, waiting.popleft())], []
        while path:
            depth, node = path.pop()
            if depth == _DEEPEST and node.children:  # It goes on as a tree of its own, to stay on the screen.
                waiting.append(Node(node.cells[:1], node.children))
                node = Node([*node.cells, ("(continued below)", DIM)])
            rows.append((depth, node.cells))
            path.extend((depth + 1, child) for child in reversed(node.children))
        # Drawing is slow, and in a run of siblings only the last has another branch than the first.
        runs = [list(run) for _, run in groupby(rows, key=itemgetter(0))]
        branches = iter(_branches(tuple(depth for run in runs for depth, _ in run[:2])))
        for run in runs:
            drawn = [next(branches)] * (len(run) - 1) if len(run) > 1 else []
            for branch, (_, ((name, style), *rest)) in zip([*drawn, next(branches)], run, strict=True):
                yield [(branch + name, style), *rest]


@lru_cache
def _branches(depths: tuple[int, ...]) -> list[str]:
    """What stands before each row of a tree, given the rows' depths."""
    path: list[Tree] = [_Tree("", hide_root=True)]
    for depth in depths:
        path[depth + 1 :] = [path[depth].add(NewLine())]
    console = Console(file=io.StringIO(), width=10 * _DEEPEST, legacy_windows=False)
    return "".join(segment.text for segment in console.render(path[0])).split("\n")
