"""Work that one of a task's events leaves for the next, though each is made in a fork of its own.

It is kept in memory that the task shares with its forks, and never in a file: SQL may hold secrets. Whatever is not
found there is worked out again.
"""

from __future__ import annotations

import hashlib
import mmap
import struct
import zlib
from collections.abc import Iterator

CAPACITY = 4 * 2**20
"""Of address space. Only the pages that are written take memory."""

_HEADER = struct.Struct("<32sII")
"""The digest of a record's key, and the length and checksum of its content."""


class Handover:
    """Keys are told apart by their ``repr``."""

    def __init__(self, operator: object) -> None:
        self.operator = operator
        self._memory = mmap.mmap(-1, CAPACITY)

    def leave(self, key: object, content: bytes) -> None:
        start = max((place.stop for _, _, place in self._records()), default=0)
        record = _HEADER.pack(_digest(key), len(content), zlib.crc32(content)) + content
        if start + len(record) <= CAPACITY:
            self._memory[start : start + len(record)] = record

    def take(self, key: object) -> bytes | None:
        wanted = _digest(key)
        for digest, checksum, place in self._records():
            # A fork may have been killed while it wrote.
            if digest == wanted and zlib.crc32(content := self._memory[place]) == checksum:
                return content
        return None

    def _records(self) -> Iterator[tuple[bytes, int, slice]]:
        end = 0
        while (start := end + _HEADER.size) <= CAPACITY:
            digest, length, checksum = _HEADER.unpack_from(self._memory, end)
            if not length:
                return
            end = start + length
            yield digest, checksum, slice(start, end)


_current: Handover | None = None


def begin_task(operator: object) -> None:
    """Call it in the task's own process, before the first fork."""
    global _current
    _current = Handover(operator)


def handover_of(operator: object) -> Handover | None:
    """None where our listener has not seen this task start, as in a unit test."""
    return _current if _current is not None and _current.operator is operator else None


def _digest(key: object) -> bytes:
    return hashlib.sha256(ascii(key).encode()).digest()
