"""Reads every file in turn."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator

from airflow_ol_ext._text import text_stream
from airflow_ol_ext.events._reading.files import File, find_files, open_content
from airflow_ol_ext.events._reading.pieces import Place, ReadError, SavedEvent, Skipped
from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT, Decode, TooLargeError, decode_object, scan
from airflow_ol_ext.events._reading.sorter import Sorter

Progress = Callable[[int, int | None], None]
"""Called with the bytes read so far and the bytes in all, which is None when a pipe is among the files."""


def read_events(
    paths: Iterable[str | os.PathLike[str]], progress: Progress | None = None, decode: Decode = decode_object
) -> Iterator[SavedEvent | Skipped]:
    """Stream the events of files, folders and standard input (``-``), and the pieces that were skipped.

    A path that does not exist raises `ReadError` here, before anything is read. A file without events ends with a
    `Skipped` that has no line.
    """
    return _read_files(find_files(paths), progress, decode)


def _read_files(files: list[File], progress: Progress | None, decode: Decode) -> Iterator[SavedEvent | Skipped]:
    total = None if any(file.size is None for file in files) else sum(file.size or 0 for file in files)
    done = 0

    def on_read(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    for file in files:
        try:
            yield from _read_file(file, on_read, decode)
        except OSError as error:
            if file.named:
                raise ReadError(f"cannot read {file.label}: {error.strerror}") from error
            yield Skipped(Place(file.label), f"cannot be read: {error.strerror}", damaged=True)


def _read_file(file: File, on_read: Callable[[int], None], decode: Decode) -> Iterator[SavedEvent | Skipped]:
    has_events = False
    with open_content(file, on_read) as content:
        try:
            for piece in Sorter(file.label).sort(scan(text_stream(content.read).read, decode)):
                has_events = has_events or isinstance(piece, SavedEvent)
                yield piece
        except TooLargeError as error:
            reason = f"over the limit of {LARGEST_EVENT // 10**6} MB for one event; the rest of the file is not read"
            yield Skipped(Place(file.label, error.line), reason, damaged=True)
    if content.fault:
        yield Skipped(Place(file.label), content.fault, damaged=True)
    if not has_events:
        yield Skipped(Place(file.label), "no OpenLineage events in this file")
