"""Puts together a pretty-printed event that a log has cut into one record a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.events._reading.recognition import is_event, mentions_event
from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT, TooLargeError

_LONGEST_PREFIX = 500
_COST_OF_LINE = 20


class Line(NamedTuple):
    number: int
    text: str


class Joined(NamedTuple):
    """What came of some lines: an event, a torn event, or neither."""

    lines: list[int]
    event: dict[str, Any] | None = None
    torn: bool = False


class Joiner:
    """Collects from a line that ends in ``{`` to its ``}``. Each line may have a prefix, the same but for digits."""

    def __init__(self) -> None:
        self._prefix: re.Pattern[str] | None = None
        self._lines: list[Line] = []
        self._size = 0

    def add(self, line: Line) -> Iterator[Joined]:
        text = line.text.rstrip()
        prefix = self._prefix.match(text) if self._prefix else None
        body = text[prefix.end() :] if prefix else ""
        if body.startswith((" ", "\t")) or body == "}":
            self._lines.append(Line(line.number, body))
            self._size += len(body) + _COST_OF_LINE
            if self._size > LARGEST_EVENT:
                raise TooLargeError(self._lines[0].number)
            if body == "}":
                yield from self.finish()
        elif text.endswith("{") and len(text) < _LONGEST_PREFIX:
            yield from self.finish()
            self._prefix = re.compile(re.sub(r"\d+", r"\\d+", re.escape(text[:-1])))
            self._lines, self._size = [Line(line.number, "{")], 0
        else:
            yield Joined([line.number])

    def finish(self) -> Iterator[Joined]:
        lines, self._lines, self._prefix = self._lines, [], None
        if not lines:
            return
        numbers, text = [line.number for line in lines], "\n".join(line.text for line in lines)
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            yield Joined(numbers, torn=mentions_event(text))
        else:
            yield Joined(numbers, value if is_event(value) else None)
