"""Sorts what the scanner found in one file into events and skipped pieces."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.events._reading.pieces import Place, SavedEvent, Skipped
from airflow_ol_ext.events._reading.recognition import (
    is_end_of_event,
    is_event,
    is_start_of_event,
    log_message,
    mentions_event,
    wrapped_events,
)
from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT, TORN, Broken, Object, Text, TooLargeError

_BETWEEN_EVENTS = " \t[],\ufeff\x1a\x1e"
_KEPT_OF_LINE = 10_000

_LONGEST_PREFIX = 500
_COST_OF_LINE = 20


class Sorter:
    """Accounts for each line once: it is blank, has an event, or is skipped. A torn event is one piece."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._joiner = Joiner()
        self._line_text = ""  # Without its objects.
        self._line_is_accounted_for = False
        self._foreign_json_at: int | None = None
        self._torn: _TornObject | None = None

    def sort(self, pieces: Iterable[Text | Object | Broken]) -> Iterator[SavedEvent | Skipped]:
        for piece in pieces:
            if isinstance(piece, Text):
                yield from self._text(piece)
            elif isinstance(piece, Broken):
                yield from self._broken(piece)
            elif is_event(piece.value):
                self._line_is_accounted_for, self._torn = True, None
                yield SavedEvent(piece.value, Place(self._file, piece.line))
            elif not self._in_torn_object(piece.line):
                yield from self._other_object(piece)
        yield from self._joined(self._joiner.finish())

    def _text(self, piece: Text) -> Iterator[SavedEvent | Skipped]:
        if not self._line_is_accounted_for:
            self._line_text = self._line_text[:_KEPT_OF_LINE] + piece.text
            if piece.ends_line:
                yield from self._line_without_event(piece.line)
        if piece.ends_line:
            self._line_text, self._line_is_accounted_for, self._foreign_json_at = "", False, None

    def _line_without_event(self, line: int) -> Iterator[SavedEvent | Skipped]:
        if not self._line_text.strip(_BETWEEN_EVENTS):
            if self._foreign_json_at:
                yield Skipped(Place(self._file, self._foreign_json_at), "JSON, but not an OpenLineage event")
        elif self._in_torn_object(line):
            return
        elif is_end_of_event(self._line_text, had_objects=self._foreign_json_at is not None):
            yield Skipped(Place(self._file, line), TORN, damaged=True)
        else:
            yield from self._joined(self._joiner.add(Line(line, self._line_text)))

    def _broken(self, piece: Broken) -> Iterator[Skipped]:
        if not self._in_torn_object(piece.line):
            if self._line_text.strip(_BETWEEN_EVENTS) and not is_start_of_event(piece.opening):
                self._line_text += "{"  # Other text that only looks like JSON.
                return
            self._torn = _TornObject(piece.line, _indent(self._line_text))
            yield Skipped(Place(self._file, piece.line), piece.reason, damaged=True)
        self._line_is_accounted_for = True

    def _other_object(self, piece: Object) -> Iterator[SavedEvent | Skipped]:
        place = Place(self._file, piece.line)
        found = list(wrapped_events(piece.value))
        for item in found:
            yield Skipped(place, item.reason, damaged=True) if isinstance(item, Broken) else SavedEvent(item, place)
        if found:
            self._line_is_accounted_for = True
        elif (message := log_message(piece.value)) is not None:
            self._line_is_accounted_for = True
            yield from self._joined(self._joiner.add(Line(piece.line, message)))
        else:
            self._foreign_json_at = self._foreign_json_at or piece.line

    def _joined(self, results: Iterable[Joined]) -> Iterator[SavedEvent | Skipped]:
        for lines, event, torn in results:
            if event is not None:
                yield SavedEvent(event, Place(self._file, lines[0]))
            elif torn:
                yield Skipped(Place(self._file, lines[0]), TORN, damaged=True)
            else:
                yield from (Skipped(Place(self._file, line), "not an OpenLineage event") for line in lines)

    def _in_torn_object(self, line: int) -> bool:
        if self._torn and not self._torn.reaches(line, self._line_text):
            self._torn = None
        return self._torn is not None


class _TornObject:
    """Covers the rest of its line and, if it was pretty-printed, the deeper lines below and its closing brace."""

    def __init__(self, line: int, indent: int) -> None:
        self._last_line = line
        self._indent = indent

    def reaches(self, line: int, line_text: str) -> bool:
        if _indent(line_text) > self._indent or line_text.strip() in ("}", "},"):
            self._last_line = line
        return line == self._last_line


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


class Line(NamedTuple):
    number: int
    text: str


class Joined(NamedTuple):
    """What came of some lines: an event, a torn event, or neither."""

    lines: list[int]
    event: dict[str, Any] | None = None
    torn: bool = False


class Joiner:
    """Joins a pretty-printed event that a log cut into lines. Each may have a prefix, the same but for digits."""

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
