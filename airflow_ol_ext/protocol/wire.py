"""Models as the JSON that a backend receives."""

import datetime
import json
import math
import numbers
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

_Fallback = Callable[[object], str]


class NotJsonError(TypeError):
    """A value that JSON has no form for."""

    def __init__(self, value: object) -> None:
        super().__init__()
        self.reason = f"a value of type {type(value).__qualname__} cannot be written as JSON"
        self.path: tuple[str | int, ...] = ()

    def __str__(self) -> str:
        return f"{path_text(self.path)}: {self.reason}"


def to_dict(value: object) -> Any:
    """Return an event, or any part of one, as plain data: keys sorted, arrays in order, nulls left out.

    Raises `TypeError`, with its path, for a value that JSON cannot hold.
    """
    return _plain(value, _refuse)


def to_json(value: object, pretty: bool = False) -> str:
    """Return `to_dict` as text: on one line, or indented.

    >>> to_json({"name": "orders", "fields": [2, 1], "description": None})
    '{"fields":[2,1],"name":"orders"}'
    """
    return dumps(to_dict(value), pretty)


def wire_form(value: object) -> Any:
    """`to_dict` for the events of other code, which must not be lost: like the stock client, it marks what it omits."""
    return _plain(value, lambda unknown: f"<<non-serializable: {type(unknown).__qualname__}>>")


def dumps(plain: object, pretty: bool = False) -> str:
    # ASCII, because a lone surrogate in a task's text could not be encoded as UTF-8.
    return json.dumps(plain, indent=2) if pretty else json.dumps(plain, separators=(",", ":"), check_circular=False)


def stored_form(value: object) -> bytes:
    """JSON that reads back as the same event, and is quicker to make: a dict keeps its order and its nulls."""
    try:
        return _STORING.encode(value).encode()
    except (TypeError, ValueError):  # A NaN, or a key that is no string or number.
        return dumps(wire_form(value)).encode()


def path_text(path: tuple[str | int, ...]) -> str:
    """
    >>> path_text(("outputs", 0, "facets", "my facet"))
    '$.outputs[0].facets["my facet"]'
    """
    steps = (
        f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return "$" + "".join(steps)


def _refuse(value: object) -> str:
    raise NotJsonError(value)


_ONLY_TEXT = frozenset({str})
_AS_THEY_ARE = frozenset({str, int, bool})
_FIELD_NAMES: dict[type, list[str]] = {}


def _field_names(kind: Any) -> list[str] | None:
    if hasattr(kind, "__attrs_attrs__"):
        _FIELD_NAMES[kind] = sorted(field.name for field in kind.__attrs_attrs__)
    return _FIELD_NAMES.get(kind)


def _one_level(value: object) -> Any:
    names = _FIELD_NAMES.get(type(value)) or _field_names(type(value))
    if names is None:
        return wire_form(value)
    return {name: item for name in names if (item := getattr(value, name)) is not None}


_STORING = json.JSONEncoder(separators=(",", ":"), default=_one_level, allow_nan=False, check_circular=False)


def _plain(value: Any, fallback: _Fallback) -> Any:
    kind = type(value)
    if kind is list:
        return _plain_list(value, fallback)
    if kind is dict and _ONLY_TEXT.issuperset(map(type, value)):
        return _plain_object(sorted(value), value.get, fallback)
    if kind in _AS_THEY_ARE or value is None:
        return value
    if (names := _FIELD_NAMES.get(kind) or _field_names(kind)) is not None:
        return _plain_object(names, value.__getattribute__, fallback)
    if isinstance(value, (list, tuple)):
        return _plain_list(value, fallback)
    if isinstance(value, Mapping):
        by_key = {key if type(key) is str else _key_text(key, fallback): item for key, item in value.items()}
        return _plain_object(sorted(by_key), by_key.get, fallback)
    return _plain_rarity(value, fallback)


def _plain_object(keys: list[str], value_of: Callable[[str], Any], fallback: _Fallback) -> dict[str, Any]:
    plain = {}
    try:
        for key in keys:
            item = value_of(key)
            if type(item) in _AS_THEY_ARE or (item is not None and (item := _plain(item, fallback)) is not None):
                plain[key] = item
    except NotJsonError as error:
        error.path = (key, *error.path)
        raise
    return plain


def _plain_list(items: list[Any] | tuple[Any, ...], fallback: _Fallback) -> list[Any]:
    plain = []
    for index, item in enumerate(items):
        try:
            if type(item) is str or (item := _plain(item, fallback)) is not None:
                plain.append(item)
        except NotJsonError as error:
            error.path = (index, *error.path)
            raise
    return plain


def _plain_rarity(value: object, fallback: _Fallback) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, fallback)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, (numbers.Real, Decimal)):
        return float(value) if math.isfinite(value) else None  # JSON has no NaN.
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (str, UUID, PurePath)):
        return str(value)
    if isinstance(value, (set, frozenset)):
        return sorted(_plain_list(list(value), fallback), key=str)
    return fallback(value)


def _key_text(key: object, fallback: _Fallback) -> str:
    plain = _plain(key, fallback)
    return plain if isinstance(plain, str) else dumps(plain)
