"""Sorts what the scanner found in one file into events, those that a log or an export wrapped, and skipped pieces."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.events._reading.pieces import Place, SavedEvent, Skipped
from airflow_ol_ext.events._reading.scanner import LARGEST_EVENT, TORN, Broken, Object, Text, TooLargeError, scan

# Loose, so that an invalid event still reaches `validate`. A `parent` facet has a run and a job, but no envelope.
_ENVELOPE = frozenset({"eventTime", "eventType", "producer", "schemaURL"})
_SUBJECT = frozenset({"run", "job", "dataset", "schemaURL"})
_MESSAGE_KEYS = ("event", "message", "msg", "log", "textPayload")
_FIRST_KEYS = (*_ENVELOPE, *_SUBJECT, "inputs", "outputs", "timestamp")
_FIRST_KEY = re.compile(r'\{\s*"([^"\n]*)')
_WRAPPING_DEPTH = 3
_EVENT_KEY = re.compile(r'"event(?:Time|Type)\\*"')

_BETWEEN_EVENTS = " \t[],\ufeff\x1a\x1e"
_KEPT_OF_LINE = 10_000

_LONGEST_PREFIX = 500
_COST_OF_LINE = 20


def _is_event(value: dict[str, Any]) -> bool:
    return not _ENVELOPE.isdisjoint(value) and not _SUBJECT.isdisjoint(value)


def _mentions_event(text: str) -> bool:
    return _EVENT_KEY.search(text) is not None


def _is_start_of_event(opening: str) -> bool:
    """Whether the first key, or what is left of it, is one of an event or of a log record."""
    key = _FIRST_KEY.match(opening)
    return key is None or any(each.startswith(key[1]) for each in _FIRST_KEYS)


def _is_end_of_event(line: str, had_objects: bool) -> bool:
    """Whether this is what log rotation or `tail -c` leaves of an event, once its whole objects are taken out."""
    is_json = had_objects or '":' in line
    return is_json and line.rstrip().endswith("}") and line.count("}") > line.count("{")


def log_message(record: dict[str, Any]) -> str | None:
    """Return the message of a structured log record, such as a line of an Airflow 3 task log."""
    return next((record[key] for key in _MESSAGE_KEYS if isinstance(record.get(key), str)), None)


def _wrapped_events(value: object, depth: int = _WRAPPING_DEPTH) -> Iterator[dict[str, Any] | Broken]:
    """Find the events in a log record's message, in ``{"events": [...]}``, and the like."""
    if isinstance(value, dict) and _is_event(value):
        yield value
    elif isinstance(value, dict | list) and depth:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _wrapped_events(item, depth - 1)
    elif isinstance(value, str) and _mentions_event(value):
        yield from _events_in_text(value, depth)


def _events_in_text(text: str, depth: int) -> Iterator[dict[str, Any] | Broken]:
    broken = None
    for piece in scan(io.StringIO(text).read):
        if isinstance(piece, Object):
            yield from _wrapped_events(piece.value, depth)
        elif isinstance(piece, Broken):
            broken = broken or piece
    if broken:
        yield broken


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
            elif _is_event(piece.value):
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
        elif _is_end_of_event(self._line_text, had_objects=self._foreign_json_at is not None):
            yield Skipped(Place(self._file, line), TORN, damaged=True)
        else:
            yield from self._joined(self._joiner.add(Line(line, self._line_text)))

    def _broken(self, piece: Broken) -> Iterator[Skipped]:
        if not self._in_torn_object(piece.line):
            if self._line_text.strip(_BETWEEN_EVENTS) and not _is_start_of_event(piece.opening):
                self._line_text += "{"  # Other text that only looks like JSON.
                return
            self._torn = _TornObject(piece.line, _indent(self._line_text))
            yield Skipped(Place(self._file, piece.line), piece.reason, damaged=True)
        self._line_is_accounted_for = True

    def _other_object(self, piece: Object) -> Iterator[SavedEvent | Skipped]:
        place = Place(self._file, piece.line)
        found = list(_wrapped_events(piece.value))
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
            yield Joined(numbers, torn=_mentions_event(text))
        else:
            yield Joined(numbers, value if _is_event(value) else None)
