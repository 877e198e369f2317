"""Styled lines and trees of them. All text passes through `printable` here, on its way out."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from airflow_ol_ext._terminal import printable

PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA = "", "1", "2", "31", "32", "33", "34", "35"
_DEEPEST_INDENT = 40
_WIDEST_ALIGNED = 64
_MAY_BE_WIDE = re.compile("[^\0-\u10ff├└│─]")
_ASCII_BRANCHES = str.maketrans("├└│─", "|`|-")

Cell = tuple[str, str]
"""Text and its style."""
Line = list[Cell]


@dataclass
class Node:
    cells: Line
    children: list[Node] = field(default_factory=list)


def heading(title: str, explanation: str = "") -> list[Line]:
    return [[], [(title, BOLD), (explanation, DIM)]]


def tree(roots: list[Node]) -> list[Line]:
    """Draw the branches, and line up the cells that follow the names."""
    rows = list(_rows(roots))
    widths: dict[int, int] = {}
    for row in rows:
        for index, (text, _) in enumerate(row[:-1]):
            if (width := _width(text)) <= _WIDEST_ALIGNED:
                widths[index] = max(widths.get(index, 0), width)
    return [
        [(text + " " * (widths.get(index, 0) - _width(text)), style) for index, (text, style) in enumerate(row)]
        for row in rows
    ]


def render(lines: Iterable[Line], *, colour: bool, ascii_only: bool = False) -> Iterator[str]:
    for line in lines:
        cells = [(printable(text), style) for text, style in line if text]
        shown = "  ".join(f"\x1b[{style}m{text}\x1b[0m" if colour and style else text for text, style in cells).rstrip()
        yield shown.translate(_ASCII_BRANCHES) if ascii_only else shown


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in _MAY_BE_WIDE.findall(text))


def _rows(roots: list[Node]) -> Iterator[Line]:
    waiting = [(root, "", "") for root in reversed(roots)]
    while waiting:
        node, branch, indent = waiting.pop()
        (name, style), *rest = node.cells
        yield [(branch + name, style), *rest]
        indent = indent[-3 * _DEEPEST_INDENT :]
        for position, child in enumerate(reversed(node.children)):
            fork, stem = ("├─ ", "│  ") if position else ("└─ ", "   ")
            waiting.append((child, indent + fork, indent + stem))
