"""Sorts what the scanner found in one file into events and skipped pieces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from airflow_ol_ext.events._reading.pieces import Place, SavedEvent, Skipped
from airflow_ol_ext.events._reading.recognition import (
    is_end_of_event,
    is_event,
    is_start_of_event,
    log_message,
    wrapped_events,
)
from airflow_ol_ext.events._reading.scanner import TORN, Broken, Object, Text
from airflow_ol_ext.events._reading.split_events import Joined, Joiner, Line

_BETWEEN_EVENTS = " \t[],\ufeff\x1a\x1e"
_KEPT_OF_LINE = 10_000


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
