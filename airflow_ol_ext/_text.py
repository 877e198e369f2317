"""Users' text, decoded as their editors save it. Libraries choose the encoding."""

import codecs
import io
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

STDIN = "-"
UNDECODABLE = "\udcff"
"""What `text_stream` puts in place of bytes that are not text. No real text holds it: it is half a surrogate pair."""

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_MARK_UNDECODABLE = "airflow_ol_ext.undecodable"
codecs.register_error(_MARK_UNDECODABLE, lambda error: (UNDECODABLE, getattr(error, "end", 0)))


class TextError(ValueError):
    """A file that cannot be read as text. The message names the file and the cause."""


def read_text(path: str | Path) -> str:
    """Return the text of a file, or of standard input for ``-``. Every kind of line end becomes ``\\n``."""
    name = "standard input" if path == STDIN else path
    try:
        data = sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes()
    except OSError as error:
        raise TextError(f"cannot read {name}: {error.strerror}") from error
    text = io.TextIOWrapper(io.BytesIO(data), _encoding(data), _MARK_UNDECODABLE).read()
    if "\0" in text or UNDECODABLE in text:
        raise TextError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252")
    return text.removeprefix("\ufeff")


def text_stream(read: Callable[[int], bytes]) -> io.TextIOWrapper:
    """Decode JSON, which is always Unicode, piece by piece, and with `UNDECODABLE` in place of an error."""
    head = b""
    while len(head) < 4 and (more := read(4)):
        head += more
    return io.TextIOWrapper(io.BufferedReader(ByteStream(read, head)), json.detect_encoding(head), _MARK_UNDECODABLE)


def _encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library says which encodings fit. Its ranking is for prose, and would misread short SQL in the usual two.
    matches = from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    fitting = [match.encoding for match in matches if "\0" not in str(match)]
    return next((name for name in (*_ENCODINGS[:2], *fitting) if name in fitting), "utf_8")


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
