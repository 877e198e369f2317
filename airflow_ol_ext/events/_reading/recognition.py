"""Tells events from other JSON, and finds those that a log or an export has wrapped."""

import io
import re
from collections.abc import Iterator
from typing import Any

from airflow_ol_ext.events._reading.scanner import Broken, Object, scan

# Loose, so that an invalid event still reaches `validate`. A `parent` facet has a run and a job, but no envelope.
_ENVELOPE = frozenset({"eventTime", "eventType", "producer", "schemaURL"})
_SUBJECT = frozenset({"run", "job", "dataset", "schemaURL"})
_MESSAGE_KEYS = ("event", "message", "msg", "log", "textPayload")
_FIRST_KEYS = (*_ENVELOPE, *_SUBJECT, "inputs", "outputs", "timestamp")
_FIRST_KEY = re.compile(r'\{\s*"([^"\n]*)')
_WRAPPING_DEPTH = 3
_EVENT_KEY = re.compile(r'"event(?:Time|Type)\\*"')


def is_event(value: dict[str, Any]) -> bool:
    return not _ENVELOPE.isdisjoint(value) and not _SUBJECT.isdisjoint(value)


def mentions_event(text: str) -> bool:
    return _EVENT_KEY.search(text) is not None


def is_start_of_event(opening: str) -> bool:
    """Whether the first key, or what is left of it, is one of an event or of a log record."""
    key = _FIRST_KEY.match(opening)
    return key is None or any(each.startswith(key[1]) for each in _FIRST_KEYS)


def is_end_of_event(line: str, had_objects: bool) -> bool:
    """Whether this is what log rotation or `tail -c` leaves of an event, once its whole objects are taken out."""
    is_json = had_objects or '":' in line
    return is_json and line.rstrip().endswith("}") and line.count("}") > line.count("{")


def log_message(record: dict[str, Any]) -> str | None:
    """Return the message of a structured log record, such as a line of an Airflow 3 task log."""
    return next((record[key] for key in _MESSAGE_KEYS if isinstance(record.get(key), str)), None)


def wrapped_events(value: object, depth: int = _WRAPPING_DEPTH) -> Iterator[dict[str, Any] | Broken]:
    """Find the events in a log record's message, in ``{"events": [...]}``, and the like."""
    if isinstance(value, dict) and is_event(value):
        yield value
    elif isinstance(value, dict | list) and depth:
        for item in value.values() if isinstance(value, dict) else value:
            yield from wrapped_events(item, depth - 1)
    elif isinstance(value, str) and mentions_event(value):
        yield from _events_in_text(value, depth)


def _events_in_text(text: str, depth: int) -> Iterator[dict[str, Any] | Broken]:
    broken = None
    for piece in scan(io.StringIO(text).read):
        if isinstance(piece, Object):
            yield from wrapped_events(piece.value, depth)
        elif isinstance(piece, Broken):
            broken = broken or piece
    if broken:
        yield broken
