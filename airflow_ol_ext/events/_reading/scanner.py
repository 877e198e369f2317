"""Finds the JSON objects in a text of any length and layout, holding little more than one of them at a time.

An array's brackets and commas are just text between objects, so an array is streamed like JSON lines.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from airflow_ol_ext._text import UNDECODABLE

TORN = "torn or invalid JSON"
CHUNK = 256 * 1024
LARGEST_EVENT = 32_000_000
"""In characters. Backends refuse far less, and decoding takes many times this much memory."""
_LINE_END_OR_OBJECT = re.compile(r'\n|\{\s*(?:"|(?P<undecided>\Z))')
_EXPORT = re.compile(r"\{[^{\[]{0,1000}\[(?=\s*\{)")
_OPENING = 80
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_decode = json.JSONDecoder().raw_decode


class TooLargeError(Exception):
    """Where such a piece ends can only be found by reading it all, so the scan ends here."""

    def __init__(self, line: int) -> None:
        self.line = line


class Text(NamedTuple):
    """What stands before an object or a line end."""

    line: int
    text: str
    ends_line: bool


class Object(NamedTuple):
    line: int
    value: dict[str, Any]


class Broken(NamedTuple):
    """The start of an object that cannot be read. Scanning goes on inside it, where a whole event may begin."""

    line: int
    reason: str
    opening: str


def scan(read: Callable[[int], str]) -> Iterator[Text | Object | Broken]:
    window = _Window(read)
    while True:
        match = _LINE_END_OR_OBJECT.search(window.text, window.at)
        if (match is None or match.lastgroup == "undecided") and window.extend():
            continue
        if match is None:
            yield Text(window.line, window.text[window.at :], ends_line=True)
            return
        if match[0] == "\n":
            yield Text(window.line, window.text[window.at : match.start()], ends_line=True)
            window.at = match.end()
            window.line += 1
        elif match.start() > window.at:
            yield Text(window.line, window.text[window.at : match.start()], ends_line=False)
            window.at = match.start()
        elif piece := window.take_object():
            yield piece


class _Window:
    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self.text = ""
        self.at = 0
        self.line = 1
        self._just_unwrapped = False

    def extend(self) -> bool:
        held = len(self.text) - self.at
        if held > LARGEST_EVENT:
            return self._unwrap()
        # Doubling keeps the cost of one huge object linear.
        more = self._read(max(CHUNK, min(held, LARGEST_EVENT + 1 - held)))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def _unwrap(self) -> bool:
        """An export such as ``{"events": [...]}`` may be of any size: step inside, and stream its array."""
        export = _EXPORT.match(self.text, self.at)
        if not export or self._just_unwrapped or re.search('"(?:in|out)puts"', export[0]):
            raise TooLargeError(self.line)
        self.at, self.line, self._just_unwrapped = export.end(), self.line + export[0].count("\n"), True
        return True

    def take_object(self) -> Object | Broken | None:
        """Read the object that starts here. None means that the window was too short, and has been extended."""
        if len(self.text) - self.at < CHUNK // 4 and self.text.find("\n", self.at) < 0:
            self.extend()  # Cheaper than failing on the half of a line that is there.
        start, line = self.at, self.line
        try:
            value, end = _decode(self.text, self.at)
        except json.JSONDecodeError as error:
            cut_off = error.pos >= len(self.text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated string")
            if cut_off and self.extend():
                return None
            self.at += 1
            return self._broken(start, line, TORN)
        except (RecursionError, ValueError):
            line_end = self.text.find("\n", self.at)
            self.at = len(self.text) if line_end < 0 else line_end
            return self._broken(start, line, "JSON that is nested too deeply or has too long a number")
        self.at, self._just_unwrapped = end, False
        if self.text.find("\n", start, end) >= 0:  # Far quicker than counting, and most events are one line.
            self.line += self.text.count("\n", start, end)
        if self.text.find(UNDECODABLE, start, end) >= 0:
            return self._broken(start, line, "not UTF-8 or UTF-16 text")
        return Object(line, value)

    def _broken(self, start: int, line: int, reason: str) -> Broken:
        return Broken(line, reason, self.text[start : start + _OPENING])
