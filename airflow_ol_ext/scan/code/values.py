"""The values of code that is being read. Constants are themselves, and what only a run would give is a stand-in."""

from __future__ import annotations

import ast
import datetime
import io
import re
import string
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import PurePath
from types import FunctionType
from typing import Any, NamedTuple

import jinja2

from airflow_ol_ext.capture import callers
from airflow_ol_ext.scan.sources import tree_of
from airflow_ol_ext.scan.stand_ins import UNKNOWN, Unknown, is_marked
from airflow_ol_ext.scan.templates import Facts, Lookup

CONTAINERS = (list, tuple, set, frozenset, dict)
_PLAIN = (
    *(str, bytes, int, float, type(None), slice, Enum, PurePath, io.StringIO, re.Pattern, re.Match, Facts, Lookup),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, string.Template, jinja2.Template),
)

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass
class Scope:
    names: ChainMap[str, Any]
    """Its own, those of the functions around it, and its module's."""
    results: list[Any] = field(default_factory=list)
    """All that it may return."""
    yielded: list[Any] = field(default_factory=list)
    receiver: tuple[Any, ...] = ()
    """For ``super()``, the method's class and its first argument."""


@dataclass(eq=False)
class Closure:
    node: Function
    names: list[MutableMapping[str, Any]]
    defaults: Mapping[str, Any]
    is_context_manager: bool = False

    def __call__(self) -> None:
        """Only so that ``staticmethod`` and ``partial`` take it."""


class Method(NamedTuple):
    """A function with the object that it was got from, or a library's method by its name."""

    receiver: Any
    name: str
    function: Any = None
    owner: type | None = None


class Super(NamedTuple):
    owner: type
    receiver: Any


class OneOf(Unknown):
    """A text that is one of some, by a condition that is not known."""

    options: list[str]


def either(values: list[Any]) -> Any:
    """What a name holds after branches. An object that only some of them made is taken to be there."""
    distinct = [each for at, each in enumerate(values) if not any(_is_same(each, other) for other in values[:at])]
    objects = [each for each in distinct if each is not None]
    if len(distinct) == 1 or (len(objects) == 1 and not is_plain(objects[0])):
        return (objects or distinct)[0]
    if not all(type(each) is str or isinstance(each, OneOf) for each in objects):
        return UNKNOWN
    choice = OneOf()
    choice.options = [text for each in objects for text in getattr(each, "options", [each])]
    return choice


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (type(one) is type(other) and type(one) in (str, int, bool) and one == other)


def is_plain(value: Any) -> bool:
    """Whether Python can work on it with no code of a team's, and no effect."""
    if isinstance(value, CONTAINERS):
        return all(map(is_plain, (*value, *value.values()) if isinstance(value, dict) else value))
    return isinstance(value, _PLAIN)


def as_plain(value: Any) -> Any:
    if type(value) in CONTAINERS:
        is_dict = isinstance(value, dict)
        return {key: as_plain(each) for key, each in value.items()} if is_dict else type(value)(map(as_plain, value))
    return value if is_plain(value) else UNKNOWN


def truth(value: Any) -> bool | None:
    if isinstance(value, Unknown | Lookup):
        return None
    return bool(value) if isinstance(value, (*CONTAINERS, *_PLAIN)) else True


def keeping_marks(result: Any, *given: Any) -> Any:
    return UNKNOWN if is_marked(given) and not is_marked(result) else result


def closure_of(function: Any) -> Closure | None:
    """None unless it is a team's function. A library's decorator around it is passed over."""
    is_context_manager = False
    while isinstance(function, FunctionType) or type(function).__name__ == "_lru_cache_wrapper":
        code = getattr(function, "__code__", None)
        if code and callers.is_teams_file(str(function.__globals__.get("__name__")), code.co_filename):
            break
        is_context_manager |= bool(code and code.co_filename.endswith("contextlib.py"))
        function = getattr(function, "__wrapped__", None)
    if not isinstance(function, FunctionType):
        return function if isinstance(function, Closure) else None
    code = function.__code__
    nodes = _functions_in(code.co_filename).get((code.co_firstlineno, code.co_name), [])
    if len(nodes) != 1:
        return None
    cells: dict[str, Any] = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            cells[name] = cell.cell_contents
    defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False))
    return Closure(
        nodes[0], [cells, function.__globals__], defaults | (function.__kwdefaults__ or {}), is_context_manager
    )


@cache
def _functions_in(file: str) -> dict[tuple[int, str], list[Function]]:
    found: dict[tuple[int, str], list[Function]] = {}
    for node in ast.walk(tree_of(file)):
        if isinstance(node, Function):
            line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found.setdefault((line, getattr(node, "name", "<lambda>")), []).append(node)
    return found
