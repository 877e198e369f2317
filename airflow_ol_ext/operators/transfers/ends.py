"""The three kinds of end that a transfer has."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, takewhile
from typing import Any, NamedTuple, TypeAlias

from airflow_ol_ext.databases.names import without_query
from airflow_ol_ext.lineage.steps import File, Query, Table, is_unrendered
from airflow_ol_ext.operators.transfers.values import IfThere, TransferError, Value, attributes_in, listed, value_of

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
