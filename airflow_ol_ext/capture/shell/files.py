"""The files that a command reads and writes, and what flows through its pipes."""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext._text import TextError, read_text

UNKNOWN = "\0"
"""Stands for any text that only running the command would show. No real argument can hold it."""
MOST_BYTES = 1_000_000
"""Of all the scripts and SQL files of one command."""


class Stream(NamedTuple):
    text: Callable[[], str]
    """Asked only by a program that runs it, so that no data file is opened."""
    sources: tuple[str, ...] = ()
    """The paths and URLs whose data it carries."""
    is_verbatim: bool = False
    """It is the rows of its one source, as they are."""
    has_rows: bool = False
    """Of a database."""

    @staticmethod
    def of(text: str) -> Stream:
        return Stream(lambda: text)

    def changed(self) -> Stream:
        return self._replace(text=lambda: UNKNOWN, is_verbatim=False)


SILENT = Stream.of("")
OPAQUE = Stream.of(UNKNOWN)


def joined(streams: Iterable[Stream]) -> Stream:
    parts = [each for each in streams if each is not SILENT]
    if len(parts) < 2:
        return parts[0] if parts else SILENT
    sources = tuple(dict.fromkeys(source for each in parts for source in each.sources))
    return Stream(lambda: "".join(each.text() for each in parts), sources, False, any(each.has_rows for each in parts))


def absolute(path: str, folder: str) -> str:
    if path.startswith(UNKNOWN) or re.match(r"[\w+]+://", path):
        return path
    whole = posixpath.join(folder, path)
    return whole if UNKNOWN in whole else posixpath.normpath(whole)


def is_device(path: str) -> bool:
    return path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")


class Files:
    """Each is read once, so that it may be deleted afterwards."""

    def __init__(self) -> None:
        self.folders: set[str] = set()
        """Those that the command makes."""
        self._on_disk: dict[str, tuple[object, str]] = {}
        self._written: dict[str, Callable[[], str]] = {}
        self._room = MOST_BYTES

    def stream(self, path: str) -> Stream:
        if is_device(path):
            return SILENT if path == "/dev/null" else OPAQUE
        return Stream(self._written.get(path) or (lambda: self._read(path)), (path,), is_verbatim=True)

    def text(self, path: str) -> str:
        return self.stream(path).text()

    def settings(self, path: str) -> str:
        """Of a file that need not be there."""
        return self.text(path) if UNKNOWN in path or path in self._written or _stamp(path) else ""

    def is_script(self, path: str) -> bool:
        """Whether a program's file is for a shell."""
        if path in self._written or not _stamp(path):
            return path.endswith((".sh", ".bash"))
        try:
            with Path(path).open("rb") as file:
                start = file.readline(100)
        except OSError:
            return False
        return bool(re.match(rb"#!.*\b(?:ba|da)?sh\b", start)) or (path.endswith(".sh") and b"#!" not in start)

    def is_folder(self, path: str) -> bool:
        return path in self.folders or (UNKNOWN not in path and os.path.isdir(path))  # noqa: PTH112 - it never raises

    def matching(self, pattern: str) -> list[str]:
        folder, name = posixpath.split(pattern)
        if UNKNOWN in pattern or "*" in folder or any(each.startswith(folder) for each in self._written):
            return []
        return sorted(file.name for file in Path(folder).glob(name) if not file.name.startswith("."))

    def wrote(self, path: str, text: Callable[[], str]) -> None:
        self._written[path] = text

    def after_the_run(self) -> Files | None:
        """None if all are as they were. Nobody can tell which text was run of a file that changed meanwhile."""
        stamps = {path: _stamp(path) for path in self._on_disk}
        if all(stamps[path] in (None, before) for path, (before, _) in self._on_disk.items()):
            return None
        later = Files()
        for path, (before, text) in self._on_disk.items():
            if before:
                later._on_disk[path] = before, text if stamps[path] in (None, before) else UNKNOWN
        return later

    def _read(self, path: str) -> str:
        if path not in self._on_disk:
            stamp, text = _stamp(path), UNKNOWN
            if stamp and stamp[0] <= self._room:
                self._room -= stamp[0]
                try:
                    text = read_text(Path(path))
                except (TextError, ImportError):  # A task's virtualenv may lack the decoder.
                    text = UNKNOWN
            self._on_disk[path] = stamp, text
        return self._on_disk[path][1]


def _stamp(path: str) -> tuple[int, int] | None:
    """None for all but a regular file: reading a named pipe would take its data from the program."""
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return None
    return (found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) and not is_device(path) else None
