"""An entry: which of an operator's attributes give the source, the destination and the columns.

All that an entry reads is named, so that a test can hold it against the real class.
"""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import groupby, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from airflow_ol_ext.databases.names import without_query
from airflow_ol_ext.lineage.steps import DescriptionError, File, Query, Table, explain, is_unrendered

if TYPE_CHECKING:
    from airflow_ol_ext.operators.description import TaskLineage

MOST_FILES = 100

_URL_ROOT = re.compile(r"(?:\w+://[^/]*)?")


class System(NamedTuple):
    """A database, or a store of files."""

    label: str
    opener: Value
    """Gives a database's connection; or for a store, a function from a path to its location."""


class Reading:
    """One operator, while its entry is read."""

    def __init__(self, operator: Any, report: Callable[[str], None]) -> None:
        self.operator = operator
        self.report = report
        self._connections: dict[System, object] = {}

    def __call__(self, value: Value | None) -> Any:
        return value_of(self.operator, value)

    def connection(self, system: System) -> object:
        """A function, so that the connection is opened under its own deadline, and fails by itself."""
        return self._connections.setdefault(system, partial(self._open, system))

    def _open(self, system: System) -> object:
        from airflow_ol_ext.databases.live import is_mock, mock_catalog

        try:
            return self(system.opener)
        except Exception:
            if not is_mock(self.operator):
                raise
            return mock_catalog()


class Rows(NamedTuple):
    """The result of a query, or of each of several."""

    system: System
    sql: Value

    def places(self, read: Reading) -> list[Query]:
        return [Query(read.connection(self.system), sql) for sql in _some(read, self.sql)]


class Tables(NamedTuple):
    system: System
    name: Value
    columns: Value | None = None

    def places(self, read: Reading) -> list[Table]:
        columns = read(self.columns)
        columns = columns.split(",") if isinstance(columns, str) else tuple(columns or ()) or None
        return [Table(read.connection(self.system), name, columns=columns) for name in _some(read, self.name)]


class Files(NamedTuple):
    system: System
    path: Value

    def places(self, read: Reading) -> list[File]:
        paths = sorted(set(self.paths(read)))
        if len(paths) > MOST_FILES:
            read.report(f"{len(paths)} files are more than {MOST_FILES}, so the folder that holds them is reported")
            paths = list(_common_folders(paths))
        locate = read(self.system.opener)
        return [File(locate(path)) for path in paths]

    def paths(self, read: Reading) -> list[str]:
        paths = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in _some(read, self.path)]
        for path in paths:
            if not isinstance(path, str):
                raise TransferError(f"{_named(self.path)} holds a value of type {type(path).__name__}, not a path")
            if is_unrendered(path):
                raise TransferError(f"{_named(self.path)} is a template that was not rendered: {without_query(path)}")
        return paths


End: TypeAlias = Rows | Tables | Files


def _some(read: Reading, value: Value) -> list[Any]:
    given = read(value)
    if given is None:
        raise TransferError(f"{_named(value)} is None")
    if not listed(given):
        raise TransferError(f"{_named(value)} is an empty list")
    return listed(given)


def _named(value: Value) -> str:
    names = dict.fromkeys(attributes_in(value))
    return " or ".join([name for name in names if not isinstance(name, IfThere)] or names)


def _common_folders(paths: list[str]) -> Iterator[str]:
    for root, group in groupby(paths, lambda path: _URL_ROOT.findall(path)[0]):
        levels = zip(*(path.split("/")[:-1] for path in group), strict=False)
        shared = takewhile(lambda level: len(set(level)) == 1, levels)
        yield "".join(f"{level[0]}/" for level in shared) or root


class Call:
    """``function``, applied to other values."""

    def __init__(self, function: Callable[..., Any], *arguments: Value) -> None:
        self.function = function
        self.arguments = arguments


class IfThere(str):
    """The name of an attribute that some releases of the operator lack. Its value is None in those."""


Value: TypeAlias = str | Callable[..., Any] | Call
"""An attribute's name, or a function whose parameters are named after attributes, or a ``Call``.

A parameter with a default is like ``IfThere``.
"""


class TransferError(DescriptionError):
    """One end of a transfer cannot be named. The message is for the DAG's author."""


def value_of(operator: Any, value: Value | None) -> Any:
    if value is None or (isinstance(value, IfThere) and not _has(operator, value)):
        return None
    if isinstance(value, Call):
        return value.function(*(value_of(operator, argument) for argument in value.arguments))
    if isinstance(value, str):
        if not _has(operator, value):
            raise TransferError(f"{operator.task_type} has no attribute {value}")
        return getattr(operator, value)
    wanted = [name for name in attributes_in(value) if not isinstance(name, IfThere) or _has(operator, name)]
    return value(**{str(name): value_of(operator, name) for name in wanted})


def _has(operator: Any, attribute: str) -> bool:
    """``hasattr`` would run a property, and is always true of a mock."""
    return inspect.getattr_static(operator, attribute, inspect.Parameter.empty) is not inspect.Parameter.empty


def attributes_in(value: Value) -> list[str]:
    if isinstance(value, Call):
        return [name for argument in value.arguments for name in attributes_in(argument)]
    if isinstance(value, str):
        return [value]
    parameters = inspect.signature(value).parameters.values()
    return [each.name if each.default is each.empty else IfThere(each.name) for each in parameters]


def listed(value: Any) -> list[Any]:
    """Many attributes take one item or several."""
    return list(value) if isinstance(value, list | tuple | set) else [value]


def or_root(attribute: str) -> Value:
    """For a prefix, where None means everything."""
    return Call(lambda prefix: prefix or "", attribute)


def by_position() -> str:
    """By position."""
    return "position"


def by_name() -> str:
    """By name."""
    return "name"


@dataclass(frozen=True)
class Transfer:
    source: End
    destination: Tables | Files
    match: Value | None = None
    """How the destination's columns are filled; None where that is unknown. The manual quotes its docstring."""
    _: KW_ONLY
    also_runs: tuple[Value, ...] = ()
    """SQL that runs on the destination's connection."""
    lifecycle: Value | None = None
    rows: Value | None = None
    when: Value | None = None
    """If this is false, the task moves nothing in this way."""

    @property
    def cases(self) -> tuple[Transfer, ...]:
        return (self,)

    def __call__(self, operator: Any, lineage: TaskLineage) -> None:
        read = Reading(operator, lineage.is_incomplete)
        if self.when is not None and not read(self.when):
            return
        sources: list[Any] = []
        destinations: list[Any] = []
        match = None
        # Each end is said as soon as it is known: naming the next one may fail, or wait on a connection.
        with _reporting(lineage, "destination"):
            destinations = self.destination.places(read)
            for place in destinations:
                lineage.writes(place)
            for sql in filter(None, map(read, self.also_runs)):
                lineage.runs_sql(read.connection(self.destination.system), sql)
            for place in destinations if self.lifecycle or self.rows else ():
                lineage.writes(place, lifecycle=read(self.lifecycle), rows=read(self.rows))
        with _reporting(lineage, "source"):
            sources = self.source.places(read)
            paths = self.source.paths(read) if isinstance(self.source, Files) else []
            # The query of `orders?select=*&key=...` is no pattern, and may hold a secret.
            if patterns := [path for path in map(without_query, paths) if "*" in path]:
                read.report(f"{patterns[0]} is a pattern, so its folder is reported and not the files that it matches")
        with _reporting(lineage, "columns"):
            match = read(self.match)
        for source in sources:
            if match is None or not destinations:
                lineage.reads(source)
            for place in destinations if match is not None else ():
                lineage.copies(source, place, columns=match)


class OneOf:
    """An operator that moves data in several ways, each with its ``when``."""

    def __init__(self, *cases: Transfer) -> None:
        self.cases = cases

    def __call__(self, operator: Any, lineage: TaskLineage) -> None:
        for case in self.cases:
            case(operator, lineage)


@contextmanager
def _reporting(lineage: TaskLineage, part: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lineage.is_incomplete(f"the transfer's {part} cannot be told in full: {explain(error)}")
