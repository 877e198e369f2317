"""Reading a catalog with one SQL query."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from airflow_ol_ext.databases.platform import Answer, Client
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath


class Row(NamedTuple):
    """What every catalog query selects. A row with no table gives a schema on the session's search path."""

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
    escaped_quote: str = "''"

    def text(self, value: str) -> str:
        if self.backslash_escapes:
            value = value.replace("\\", "\\\\")
        return self.text_prefix + "'" + value.replace("'", self.escaped_quote) + "'"

    def texts(self, values: Iterable[str]) -> str:
        return ", ".join(map(self.text, sorted(set(values) - {""}) or [""]))

    def name(self, value: str) -> str:
        left, right = self.name_marks[0], self.name_marks[1]
        return left + value.replace(right, right * 2) + right


STANDARD_QUOTING = Quoting()


class CatalogQuery:
    """``columns`` is a ``SELECT`` of ``Row``, in which ``{tables}``, ``{schemas}`` and ``{databases}`` are lists of
    literals. If it has ``{database_dot}``, it is repeated for each database, with that database's name and a dot there.

    ``session`` selects the rows of the search path. It joins the query by ``UNION ALL``, unless ``session_apart``.
    ``time_limit`` is a statement that comes first, with ``{milliseconds}`` in it.
    """

    def __init__(
        self,
        columns: str,
        session: str = "",
        quoting: Quoting = STANDARD_QUOTING,
        session_apart: bool = False,
        time_limit: str = "",
    ) -> None:
        self.columns = columns
        self.session = session
        self.quoting = quoting
        self.session_apart = session_apart
        self.time_limit = time_limit

    def __call__(self, client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
        cursor = client.cursor()
        if self.time_limit:
            cursor.execute(self.time_limit.format(milliseconds=math.ceil(client.seconds * 1000)))
        return answer_from([row for sql in self.statements(wanted) for row in fetch(cursor, sql)], database)

    def statements(self, wanted: Sequence[TablePath]) -> list[str]:
        if "{database_dot}" in self.columns:
            selects = [self._select(list(paths)) for _, paths in groupby(sorted(wanted), lambda path: path.database)]
        else:
            selects = [self._select(wanted)]
        if self.session_apart:
            return ["\nUNION ALL\n".join(selects), self.session]
        return ["\nUNION ALL\n".join(filter(None, [*selects, self.session]))]

    def _select(self, paths: Sequence[TablePath]) -> str:
        databases, schemas, tables = zip(*paths, strict=True)
        return self.columns.strip().format(
            databases=self.quoting.texts(databases),
            schemas=self.quoting.texts(schemas),
            tables=self.quoting.texts(tables),
            database_dot=self.quoting.name(databases[0]) + "." if databases[0] else "",
        )


def fetch(cursor: Any, sql: str) -> list[Sequence[Any]]:
    cursor.execute(sql)
    # A connection's extras can ask for rows as dictionaries.
    return [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]


def answer_from(selected: Iterable[Sequence[Any]], database: Database) -> Answer:
    # A database that the SQL spells in two ways answers twice.
    rows = sorted(set(map(_row, selected)), key=lambda row: (row.table, row.database, row.schema, row.position))
    session = sorted((row for row in rows if not row.table), key=lambda row: row.position)
    by_table = groupby(rows, lambda row: TablePath(row.database or database.name, row.schema, row.table))
    return Answer(
        tables=[_table(path, list(columns)) for path, columns in by_table if path.table],
        database=session[0].database if session else "",
        schemas=[row.schema for row in session if row.schema],
    )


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
