"""A small vocabulary for saying what JSON must look like. A shape is a function that reports each fault."""

import calendar
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from airflow_ol_ext.protocol.wire import path_text
from airflow_ol_ext.secrets import scrub_text

Path = tuple[str | int, ...]
_LONGEST_SHOWN = 100


@dataclass(frozen=True)
class Fault:
    path: str
    """Where it is, as in ``$.outputs[0].name``."""
    message: str
    severity: Literal["error", "warning"] = "error"
    """An error makes the event invalid. A warning is about something valid that a backend will ignore."""

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class InvalidEventError(ValueError):
    """An event breaks the OpenLineage spec. ``faults`` lists where."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = list(faults)

    def __str__(self) -> str:
        return "invalid OpenLineage event: " + "; ".join(map(str, self.faults))


class Findings:
    def __init__(self) -> None:
        self.faults: list[Fault] = []

    def error(self, path: Path, message: str) -> None:
        self.faults.append(Fault(path_text(path), message))

    def warning(self, path: Path, message: str) -> None:
        self.faults.append(Fault(path_text(path), message, "warning"))


def quoted(text: str) -> str:
    """A value from the event, fit to be shown in a log."""
    text = scrub_text(text)
    return json.dumps(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...", ensure_ascii=False)


_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_TIME = re.compile(
    r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)",
    re.ASCII | re.IGNORECASE,
)
_PLAIN = r"\w.~!$&'()*+,;=%-"
_URI = re.compile(
    rf"[a-z][a-z0-9+.-]*:"
    rf"(?://(?:[:{_PLAIN}]*@)?(?:\[[\w:.]+\]|[{_PLAIN}]*)(?::\d*)?(?![^/?#])|(?!//))"
    rf"[/?:@{_PLAIN}]*(?:#[/?:@{_PLAIN}]*)?",
    re.ASCII | re.IGNORECASE,
)
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")

Shape = Callable[[Any, Path, Findings], None]

_JSON_TYPES = (
    (type(None), "null"),
    (bool, "a boolean"),
    ((int, float), "a number"),
    (str, "a string"),
    (list, "an array"),
    (dict, "an object"),
)


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def is_time(text: str) -> bool:
    """RFC 3339: a date, a time and a zone."""
    match = _TIME.fullmatch(text)
    if not match:
        return False
    year, month, day = map(int, match.groups())
    return year > 0 and 1 <= day <= calendar.monthrange(year, month)[1]


def is_uri(text: str) -> bool:
    """RFC 3986, with a scheme."""
    return bool(_URI.fullmatch(text)) and not _BAD_ESCAPE.search(text)


def wrong_type(value: object, wanted: str, path: Path, findings: Findings) -> None:
    found = next((name for types, name in _JSON_TYPES if isinstance(value, types)), type(value).__name__)
    findings.error(path, f"must be {wanted}, not {found}")


def text(accepts: Callable[[str], object] | None = None, complaint: str = "") -> Shape:
    def check(value: Any, path: Path, findings: Findings) -> None:
        if not isinstance(value, str):
            wrong_type(value, "a string", path, findings)
        elif accepts and not accepts(value):
            findings.error(path, complaint.format(quoted(value)))

    return check


def one_of(*choices: str) -> Shape:
    return text(choices.__contains__, "{} is not one of " + ", ".join(choices))


def number(whole: bool = False, least: float = -math.inf) -> Shape:
    def check(value: Any, path: Path, findings: Findings) -> None:
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            wrong_type(value, "a whole number" if whole else "a number", path, findings)
        elif isinstance(value, float) and not (value.is_integer() if whole else math.isfinite(value)):
            findings.error(path, f"must be a {'whole' if whole else 'finite'} number, not {value}")
        elif value < least:
            findings.error(path, f"must be {least} or more, not {value}")

    return check


def boolean(value: Any, path: Path, findings: Findings) -> None:
    if not isinstance(value, bool):
        wrong_type(value, "true or false", path, findings)


def array(item_shape: Shape) -> Shape:
    def check(value: Any, path: Path, findings: Findings) -> None:
        if not isinstance(value, list):
            wrong_type(value, "an array", path, findings)
            return
        for index, item in enumerate(value):
            item_shape(item, (*path, index), findings)

    return check


def mapping(item_shape: Shape) -> Shape:
    """An object whose keys are data."""

    def check(value: Any, path: Path, findings: Findings) -> None:
        if not isinstance(value, dict):
            wrong_type(value, "an object", path, findings)
            return
        for key, item in value.items():
            item_shape(item, (*path, key), findings)

    return check


def record(required: Mapping[str, Shape] | None = None, /, **optional: Shape) -> Shape:
    """An object with these fields. As the spec has it, further fields are allowed."""
    needed = required or {}
    fields = {**needed, **optional}

    def check(value: Any, path: Path, findings: Findings) -> None:
        if not isinstance(value, dict):
            wrong_type(value, "an object", path, findings)
            return
        for key, shape in fields.items():
            if key in value:
                shape(value[key], (*path, key), findings)
            elif key in needed:
                findings.error((*path, key), "is missing")

    return check


def closed_record(required: Mapping[str, Shape], /, **optional: Shape) -> Shape:
    check_known = record(required, **optional)

    def check(value: Any, path: Path, findings: Findings) -> None:
        check_known(value, path, findings)
        for key in value if isinstance(value, dict) else ():
            if key not in required and key not in optional:
                findings.error((*path, key), "is not allowed here")

    return check


def by_type(**shapes: Shape) -> Shape:
    """An object whose ``type`` field says which shape it has."""
    check_type = record({"type": one_of(*shapes)})

    def check(value: Any, path: Path, findings: Findings) -> None:
        chosen = value.get("type") if isinstance(value, dict) else None
        (shapes.get(chosen, check_type) if isinstance(chosen, str) else check_type)(value, path, findings)

    return check


def later(shape: Callable[[], Shape]) -> Shape:
    """For a shape that contains itself."""
    return lambda value, path, findings: shape()(value, path, findings)


TEXT = text()
NAME = text(str.strip, "must not be empty")
UUID = text(is_uuid, "{} is not a UUID")
TIME = text(is_time, "{} is not a time such as 2026-01-02T03:04:05.000Z, with its zone")
URI = text(is_uri, "{} is not an absolute URI")
NUMBER = number()
COUNT = number(whole=True, least=0)
OBJECT = record()
