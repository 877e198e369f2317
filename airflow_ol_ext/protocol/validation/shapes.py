"""A small vocabulary for saying what JSON must look like. A shape is a function that reports what is amiss."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from airflow_ol_ext.protocol.validation.faults import Findings, Path, quoted
from airflow_ol_ext.protocol.validation.formats import is_time, is_uri, is_uuid

Shape = Callable[[Any, Path, Findings], None]

_JSON_TYPES = (
    (type(None), "null"),
    (bool, "a boolean"),
    ((int, float), "a number"),
    (str, "a string"),
    (list, "an array"),
    (dict, "an object"),
)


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
