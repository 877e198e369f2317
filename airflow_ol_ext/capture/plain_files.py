"""The files that a team's code opens by itself. Which of them are data is a guess, so none becomes a dataset."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping

_MOST_FILES = 1_000
_NO_DATA = (
    r"(?i)^/(?:dev|etc|proc|run|sys|var/run)/|/\.[^/]+$"
    r"|\.(?:pyc?|sql|hql|sh|j2|jinja2?|ya?ml|toml|ini|cfg|conf|env|pem|key|crt|p8|log|lock|pid|md)$"
)
_OPEN_FOR_OTHERS = frozenset(
    {"gzip", "pathlib", "pathlib._abc", "pathlib._local", "codecs", "shutil", __name__, wrapping.__name__}
)


def wrap(module: ModuleType) -> None:
    wrapping.replace(module, "open", _Open, only_there=True)
    wrapping.after(Path, "open", _note)


class _Open:
    """Unlike a function, and like the real one, it does not become a method in a class that keeps it."""

    def __init__(self, original: Any) -> None:
        self._call = wrapping.reporting_to(_note, None, original)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, ("io:open",)


def _note(file: Any, /, *_: object, **__: object) -> None:
    frame: Any = sys._getframe()
    while frame and callers.module_of(frame) in _OPEN_FOR_OTHERS:
        frame = frame.f_back
    # Airflow's script for a virtualenv opens its own files, outside the team's function.
    if frame and callers.is_teams(frame) and frame.f_code.co_name != "<module>" and (notes := journal.watched()):
        name = getattr(file, "name", None)
        if isinstance(name, str | os.PathLike) and not re.search(_NO_DATA, path := os.path.abspath(name)):  # noqa: PTH100
            notes.entry(__name__, lambda: _Opened(notes)).add(path, file.writable())


class _Opened:
    def __init__(self, notes: journal.Journal) -> None:
        self._notes = notes
        self._files: dict[tuple[str, bool], bool] = {}
        """By path and whether it is written: whether it may prove to be scratch."""

    def add(self, path: str, writes: bool) -> None:
        from airflow_ol_ext.capture.clients import scratch
        from airflow_ol_ext.databases.names import location_name

        if len(self._files) < _MOST_FILES and (path, writes) not in self._files:
            name = location_name(path)
            self._files[path, writes] = scratch.is_temporary(name) and scratch.is_new(name, self._notes)

    def steps(self) -> Iterator[Any]:
        """Not for those that a client, a frame or SQL has been seen to use in the same way."""
        from airflow_ol_ext.capture.clients.moves import Moves
        from airflow_ol_ext.databases.names import LOCAL
        from airflow_ol_ext.lineage.steps import Unseen

        entries = [entry for entry, _ in self._notes.entries]
        moves = [entry for entry in entries if isinstance(entry, Moves)]
        sql = "\n".join({getattr(getattr(entry, "statement", None), "text", "") for entry in entries})
        if len(self._files) == _MOST_FILES or not all(
            (is_scratch and not os.path.lexists(path))
            or path in sql
            or any(each.has(LOCAL, path, writes) for each in moves)
            for (path, writes), is_scratch in self._files.items()
        ):
            yield Unseen("it used open() on local files, which are not followed", "file", namespace=LOCAL)
