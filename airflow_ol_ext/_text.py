"""Users' text, decoded as their editors save it."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

STDIN = "-"
HEAD_SIZE = 256
UNDECODABLE = "\udcff"
"""What `text_stream` puts in place of bytes that are not text. No real text holds it: it is half a surrogate pair."""

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_MARK_UNDECODABLE = "airflow_ol_ext.undecodable"


class TextError(ValueError):
    """A file that cannot be read as text. The message names the file and the cause."""


def read_text(path: str | Path) -> str:
    """Return the text of a file, or of standard input for ``-``."""
    if path == STDIN:
        return decode(sys.stdin.buffer.read(), "standard input")
    try:
        return decode(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise TextError(f"cannot read {path}: {error.strerror}") from error


def decode(data: bytes, name: str) -> str:
    """Decode UTF-8 or UTF-16, with or without a byte order mark. Every kind of line end becomes ``\\n``."""
    text = text_stream(io.BytesIO(data).read).read()
    if "\0" in text:
        raise TextError(f"{name} is not a text file")
    if UNDECODABLE in text:
        line = text.count("\n", 0, text.index(UNDECODABLE)) + 1
        raise TextError(f"{name}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8")
    return text


def text_stream(read: Callable[[int], bytes]) -> io.TextIOWrapper:
    """Decode as `decode` does, but piece by piece, and with `UNDECODABLE` in place of an error."""
    head = b""
    while len(head) < HEAD_SIZE and (more := read(HEAD_SIZE - len(head))):
        head += more
    return io.TextIOWrapper(io.BufferedReader(ByteStream(read, head)), _encoding(head), _MARK_UNDECODABLE)


class ByteStream(io.RawIOBase):
    """A stream over a ``read`` function, which first gives back the bytes that were taken to see what it holds."""

    def __init__(self, read: Callable[[int], bytes], head: bytes = b"") -> None:
        self._read = read
        self._head = head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = len(buffer)
        data, self._head = self._head[:size] or self._read(size), self._head[size:]
        buffer[: len(data)] = data
        return len(data)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # SQL and JSON are mostly ASCII, which in UTF-16 has a zero for every other byte.
    even_zeros, odd_zeros = head[0::2].count(0), head[1::2].count(0)
    if odd_zeros > 4 * even_zeros and odd_zeros > len(head) // 8:
        return "utf-16-le"
    if even_zeros > 4 * odd_zeros and even_zeros > len(head) // 8:
        return "utf-16-be"
    return "utf-8"


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return UNDECODABLE, error.end


codecs.register_error(_MARK_UNDECODABLE, _mark_undecodable)
