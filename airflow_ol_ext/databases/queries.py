"""Reading a catalog: with one SQL query, or part by part."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from airflow_ol_ext.databases.platform import Client
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

_MISSING = re.compile("not[ _]?found|not[ _]exist|no such|cannot be found|invalid object name", re.IGNORECASE)
_SECONDS_FOR_A_PART = 0.25


class Row(NamedTuple):
    """What every catalog query selects."""

    database: str
    schema: str
    table: str
    column: str
    position: int
    type: str
    table_kind: str = ""
    """A view's has ``VIEW`` in it."""
    column_kind: str = ""
    """``HIDDEN`` or ``GENERATED``, as ``CatalogTable`` means them."""
    comment: str = ""


class Quoting(NamedTuple):
    """Drivers differ in their placeholders, and some spend round trips on them, so names go in as literals."""

    name_marks: str = '""'
    backslash_escapes: bool = False
    text_prefix: str = ""
    fold: Callable[[str], str] = str

    def text(self, value: str) -> str:
        if self.backslash_escapes:
            value = value.replace("\\", "\\\\")
        return self.text_prefix + "'" + value.replace("'", "''") + "'"

    def texts(self, values: Iterable[str]) -> str:
        return ", ".join(map(self.text, sorted(set(map(self.fold, values)) - {""}) or [""]))

    def name(self, value: str) -> str:
        left, right = self.name_marks[0], self.name_marks[1]
        return left + value.replace(right, right * 2) + right


@dataclass
class CatalogQuery:
    """``sql`` selects a ``Row`` for each column. ``{tables}`` and ``{schemas}`` in it are lists of literals.

    If it has ``{database_dot}``, it is sent for each database, with that database's name and a dot there.
    """

    sql: str
    quoting: Quoting = field(default_factory=Quoting)

    def __call__(self, client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
        def read(_: Client, place: TablePath) -> list[CatalogTable]:
            paths = [path for path in wanted if place.database in ("", path.database)]
            return tables_from(client.fetch(self.statement(client, paths)), client.database)

        if "{database_dot}" not in self.sql:
            return read(client, TablePath("", "", ""))
        return part_by_part(read, client, sorted({TablePath(path.database, "", "") for path in wanted}))

    def statement(self, client: Client, paths: Sequence[TablePath]) -> str:
        databases, schemas, tables = zip(*paths, strict=True)
        dot = self.quoting.name(databases[0]) + "." if databases[0] else ""
        texts = self.quoting.texts
        return client.with_limit(self.sql.strip(), schemas=texts(schemas), tables=texts(tables), database_dot=dot)


def part_by_part(
    read: Callable[[Client, TablePath], list[CatalogTable]],
    client: Client,
    parts: Sequence[TablePath],
    at_once: int = 1,
) -> list[CatalogTable]:
    """A table or a database that is missing, or cannot be read, costs only itself."""

    def attempt(part: TablePath) -> list[CatalogTable]:
        try:
            if client.is_given_up or client.seconds < _SECONDS_FOR_A_PART:  # To keep the parts that were read in time.
                raise TimeoutError("no time was left to ask")
            return read(client, part)
        except Exception as error:
            if client.is_given_up:
                raise
            if not _MISSING.search(str(error)):
                client.failures[part] = error
            return []

    with ThreadPoolExecutor(at_once) as pool:
        return [table for found in (pool.map if at_once > 1 else map)(attempt, parts) for table in found]


def tables_from(selected: Iterable[Sequence[Any]], database: Database) -> list[CatalogTable]:
    rows = sorted(set(map(_row, selected)), key=lambda row: (row.table, row.database, row.schema, row.position))
    by_table = groupby(rows, lambda row: TablePath(row.database or database.name, row.schema, row.table))
    return [_table(path, list(columns)) for path, columns in by_table]


def _row(values: Sequence[Any]) -> Row:
    texts = [value.decode() if isinstance(value, bytes | bytearray) else str(value or "") for value in values]
    database, schema, table, column, _, *rest = texts
    return Row(database, schema, table, column, int(values[4] or 0), *rest)


def _table(path: TablePath, rows: Sequence[Row]) -> CatalogTable:
    return CatalogTable(
        path,
        columns=tuple(Column(row.column, row.type or None, row.comment or None) for row in rows),
        is_view="VIEW" in rows[0].table_kind.upper(),
        hidden=frozenset(row.column for row in rows if row.column_kind == "HIDDEN"),
        generated=frozenset(row.column for row in rows if row.column_kind == "GENERATED"),
    )
