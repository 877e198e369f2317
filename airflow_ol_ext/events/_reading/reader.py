"""From the paths that a user gave to their events."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext._text import STDIN, ByteStream, text_stream
from airflow_ol_ext.events._reading.pieces import Place, ReadError, SavedEvent, Skipped
from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT, TooLargeError, scan
from airflow_ol_ext.events._reading.sorter import Sorter

_GZIP_MAGIC = b"\x1f\x8b"

Progress = Callable[[int, int | None], None]
"""Called with the bytes read so far and the bytes in all, which is None when a pipe is among the files."""


class File(NamedTuple):
    path: str
    size: int | None
    """None for a pipe."""
    named: bool
    """Named by the user, as against found in a folder."""

    @property
    def label(self) -> str:
        return "<stdin>" if self.path == STDIN else self.path


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[File]:
    """List the files, with those of a folder and its subfolders in order of name. Hidden ones are left out."""
    files: dict[str, File] = {}
    for path in (os.fspath(each) for each in paths):
        try:
            for file in _files_at(path):
                files.setdefault(file.path, file)
        except OSError as error:
            raise ReadError(f"cannot read {error.filename or path}: {error.strerror}") from error
    return list(files.values())


def _files_at(path: str) -> Iterator[File]:
    if path == STDIN:
        yield File(path, None, named=True)
    elif path and Path(path).is_dir():
        yield from _files_under(Path(path), visited=set())
    else:
        size = os.stat(path).st_size  # noqa: PTH116 - Path("") would be the current folder
        yield File(path, size if Path(path).is_file() else None, named=True)


def _files_under(folder: Path, visited: set[Path]) -> Iterator[File]:
    # Links may form a loop, and Airflow's log folder has one, `latest`, to a sibling.
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield File(str(entry), entry.stat().st_size, named=False)
        elif entry.is_dir():
            yield from _files_under(entry, visited)


class Content:
    """A file's bytes, unzipped if need be. A fault ends them early and is kept, so what came before it still counts."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        head = read(len(_GZIP_MAGIC))
        if head == _GZIP_MAGIC:
            head, read = b"", gzip.GzipFile(fileobj=io.BufferedReader(ByteStream(read, head))).read1
        self._head = head
        self._read = read
        self.fault: str | None = None

    def read(self, size: int) -> bytes:
        head, self._head = self._head, b""
        try:
            return b"" if self.fault else head or self._read(size)
        except (OSError, EOFError, zlib.error) as error:
            self.fault = f"the rest of the file cannot be read: {error}"
            return b""


@contextmanager
def open_content(file: File, on_read: Callable[[int], None]) -> Iterator[Content]:
    def counted(read: Callable[[int], bytes]) -> Content:
        def read_and_count(size: int) -> bytes:
            data = read(size)
            on_read(len(data))
            return data

        return Content(read_and_count)

    if file.path == STDIN:
        yield counted(sys.stdin.buffer.read)
    else:
        with Path(file.path).open("rb") as stream:
            yield counted(stream.read)


def read_events(
    paths: Iterable[str | os.PathLike[str]], progress: Progress | None = None
) -> Iterator[SavedEvent | Skipped]:
    """Stream the events of files, folders and standard input (``-``), and the pieces that were skipped.

    A path that does not exist raises `ReadError` here, before anything is read. A file without events ends with a
    `Skipped` that has no line.
    """
    return _read_files(find_files(paths), progress)


def _read_files(files: list[File], progress: Progress | None) -> Iterator[SavedEvent | Skipped]:
    total = None if any(file.size is None for file in files) else sum(file.size or 0 for file in files)
    done = 0

    def on_read(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    for file in files:
        try:
            yield from _read_file(file, on_read)
        except OSError as error:
            if file.named:
                raise ReadError(f"cannot read {file.label}: {error.strerror}") from error
            yield Skipped(Place(file.label), f"cannot be read: {error.strerror}", damaged=True)


def _read_file(file: File, on_read: Callable[[int], None]) -> Iterator[SavedEvent | Skipped]:
    has_events = False
    with open_content(file, on_read) as content:
        try:
            for piece in Sorter(file.label).sort(scan(text_stream(content.read).read)):
                has_events = has_events or isinstance(piece, SavedEvent)
                yield piece
        except TooLargeError as error:
            reason = f"over the limit of {LARGEST_EVENT // 10**6} MB for one event; the rest of the file is not read"
            yield Skipped(Place(file.label, error.line), reason, damaged=True)
    if content.fault:
        yield Skipped(Place(file.label), content.fault, damaged=True)
    if not has_events:
        yield Skipped(Place(file.label), "no OpenLineage events in this file")
