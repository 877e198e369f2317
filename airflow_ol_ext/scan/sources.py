"""A team's files: their syntax, and where in them a task's SQL stands."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.capture import callers

_MOST_PROBES = 12
_LEAST_VOTES = 2
_LARGEST_FILE = 2_000_000

Position = tuple[str, int]
"""A file and a line."""


def is_teams_module(module: ModuleType) -> bool:
    own = vars(module)
    paths = own.get("__path__", ())  # That of a namespace package is searched anew if it is asked.
    file = own.get("__file__") or next(iter(getattr(paths, "_path", paths)), None)
    return isinstance(file, str) and callers.is_teams_file(module.__name__, file)


def text_of(file: str, most_bytes: int = _LARGEST_FILE) -> str:
    """Empty for all but a regular file of text."""
    path = Path(file)
    try:
        return read_text(path) if path.is_file() and path.stat().st_size < most_bytes else ""
    except (TextError, OSError, ValueError):
        return ""


_source_of = cache(text_of)


@cache
def tree_of(file: str) -> ast.Module:
    try:
        return ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def position_of(text: str, files: Collection[str], task: Position) -> Position:
    """Where the text starts, or else where most of its lines agree that it does. Of equals, the nearest to the task."""
    whole = text.strip()
    above = text[: len(text) - len(text.lstrip())].count("\n")
    votes = Counter({(file, line - above): _LEAST_VOTES for file, line in places_of(whole, files)})
    lines = [] if votes else [(number, line.strip()) for number, line in enumerate(text.split("\n")) if line.strip()]
    for number, line in lines[:_MOST_PROBES]:
        for probe in {line[:16], line[:40]}:
            votes.update((file, at - number) for file in files for at in _lines_with(probe, file) if len(probe) > 7)
    likely = (each for each in votes if votes[each] >= _LEAST_VOTES)
    file, start = max(likely, key=lambda each: (votes[each], each[0] == task[0], -abs(each[1] - task[1])), default=task)
    return file, max(start, 1)


def places_of(text: str, files: Collection[str]) -> Iterator[Position]:
    return ((file, line) for file in files for line in _lines_with(text, file))


def _lines_with(piece: str, file: str) -> Iterator[int]:
    source, line, done = _source_of(file), 1, 0
    while (at := source.find(piece, done + bool(done))) >= 0 and piece:
        line += source.count("\n", done, at)
        yield line
        done = at or len(source)
