"""Reading a catalog: with one SQL query, or part by part."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from airflow_ol_ext.databases.definitions import KINDS, Found, StoredSql, defined
from airflow_ol_ext.databases.platform import Client, Paths
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

_MISSING = re.compile("not[ _]?found|not[ _]exist|no such|cannot be found|invalid object name", re.IGNORECASE)
_LOCKED = re.compile(r"\block(?:s|ed)?\b|shared memory", re.IGNORECASE)
_SECONDS_FOR_A_PART = 0.25
_TEXTS_AT_ONCE = 500  # Oracle takes 1,000 names in a list, and PostgreSQL holds a lock on each table that they name.

Texts = Mapping[str, str | Callable[[Client, StoredSql], str | None]]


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
        return ", ".join(map(self.text, sorted(set(map(self.fold, values)))))

    def name(self, value: str) -> str:
        left, right = self.name_marks[0], self.name_marks[1]
        return left + value.replace(right, right * 2) + right


class _Among(NamedTuple):
    """Formats ``{tables:c.name}`` as a condition on ``c.name``. With None, every name meets it."""

    literals: str | None

    def __format__(self, operand: str) -> str:
        return "1 = 1" if self.literals is None else f"{operand} IN ({self.literals})" if self.literals else "1 = 0"


@dataclass
class CatalogQuery:
    """``sql`` selects a ``Row`` for each column. ``{tables:x}`` in it says that ``x`` is among the wanted names.

    So do ``routines``, ``schemas`` and ``databases``. If it has ``{database_dot}``, it is sent for each database,
    with that database's name and a dot there, and its name as a literal in ``{database}``.
    """

    sql: str
    quoting: Quoting = field(default_factory=Quoting)
    sources: str = ""
    """Goes with ``sql`` in one statement, so that plain tables cost no other. It has a row for each ``StoredSql``:
    database, schema, table or routine, name, 0, schemas with ", " between, problem, kind, and the text if at hand."""
    texts: Texts = field(default_factory=dict)
    """By kind, for what has none yet. A query selects schema, table or routine, name and text, in one row or many."""
    lists_routines_apart: bool = False
    """Where ``sources`` has only routines, and cannot share a statement."""
    writes_views_for_session: bool = False
    """Whether a view's text leaves out the schemas on the look-up's search path, and not the view's own."""
    fetch: Callable[[Client, str], Sequence[Sequence[Any]]] = Client.fetch

    def __call__(self, client: Client, wanted: Paths) -> Found:
        def read(_: Client, place: TablePath) -> Found:
            there = ([path for path in paths if path.database == place.database] for paths in wanted)
            return self._read(client, Paths(*there))

        if "{database_dot}" not in self.sql:
            return self._read(client, wanted)
        places = {TablePath(path.database, "", "") for paths in wanted for path in paths}
        return part_by_part(read, client, sorted(places))

    def _read(self, client: Client, wanted: Paths) -> Found:
        if not (wanted.tables or "{routines:" in self.sql + self.sources):
            return []
        rows, unknown = self._rows(client, wanted)
        tables = tables_from((row for row in rows if row.column_kind not in KINDS), client.database)
        sources = [_source(row, client.database) for row in rows if row.column_kind in KINDS]
        listed = {source.path for source in sources if source.kind.endswith("view")}
        views = (table.path for table in tables if table.is_view and table.path not in listed)
        session = client.database.schemas if self.writes_views_for_session else ()
        sources += [StoredSql(path, "view", schemas=session or [path.schema]) for path in views]
        if unknown and not self.lists_routines_apart:
            sources += [StoredSql(table.path, "trigger", name="*").failed(unknown) for table in tables]
        if unknown:
            sources += [StoredSql(path, "routine").failed(unknown) for path in wanted.routines]
        return defined(tables, self._with_texts(client, sources), client.database)

    def _rows(self, client: Client, wanted: Paths) -> tuple[list[Row], Exception | None]:
        """And the error, if ``sources`` failed. An older server, or one that withholds a view, still gives columns."""

        def ask(*queries: str) -> list[Row]:
            return sorted(set(map(_row, self._ask(client, "\nUNION ALL\n".join(map(str.strip, queries)), wanted))))

        if not self.sources or (self.lists_routines_apart and not wanted.routines):
            return ask(self.sql), None
        columns = ask(self.sql) if self.lists_routines_apart else []
        try:
            richer = [self.sources] if self.lists_routines_apart else [self.sql, self.sources]
            return columns + client.sparing(ask, *richer), None
        except Exception as error:
            if client.is_given_up:
                raise
            return columns if self.lists_routines_apart else ask(self.sql), error

    def _with_texts(self, client: Client, sources: Sequence[StoredSql]) -> Iterator[StoredSql]:
        lacking: dict[tuple[str, str], list[StoredSql]] = {}
        for source in sources:
            if source.text or source.problem or source.kind not in self.texts:
                yield source
            else:
                lacking.setdefault((source.kind, source.path.database), []).append(source)
        for (kind, _), some in lacking.items():
            if isinstance(ask := self.texts[kind], str):
                for start in range(0, len(some), _TEXTS_AT_ONCE):
                    yield from self._texts(client, ask, some[start : start + _TEXTS_AT_ONCE])
            else:
                yield from (source.read_by(partial(client.sparing, ask, client, source)) for source in some)

    def _texts(self, client: Client, sql: str, sources: Sequence[StoredSql]) -> list[StoredSql]:
        paths = [source.path for source in sources]
        try:
            rows = client.sparing(self._ask, client, sql, Paths(paths, paths))
        except Exception as error:
            if len(sources) == 1 or not _LOCKED.search(str(error)):
                return [source.failed(error) for source in sources]
            half = len(sources) // 2  # One locked table is to cost only the definitions that name it.
            return self._texts(client, sql, sources[:half]) + self._texts(client, sql, sources[half:])
        client.start_over()
        pieces: dict[tuple[str, ...], list[str]] = {}
        for row in rows:
            pieces.setdefault(tuple(map(text_of, row[:3])), []).extend(map(text_of, row[3:]))
        return [each._replace(text="".join(pieces.get((*each.path[1:], each.name), ()))) for each in sources]

    def _ask(self, client: Client, sql: str, wanted: Paths) -> Sequence[Sequence[Any]]:
        def among(names: list[str]) -> _Among:
            return _Among(None if "" in names else self.quoting.texts(names))

        paths = [*wanted.tables, *wanted.routines]
        database = paths[0].database if paths else ""
        statement = client.with_limit(
            sql.strip(),
            schemas=_Among(self.quoting.texts(path.schema for path in paths)),
            tables=among([path.table for path in wanted.tables]),
            routines=among([path.table for path in wanted.routines]),
            databases=among([path.database for path in paths]),
            database=self.quoting.text(database),
            database_dot=self.quoting.name(database) + "." if database else "",
        )
        return self.fetch(client, statement)


@dataclass
class CatalogRequests:
    """A catalog that is asked for each table and each routine by itself. A path with no table is a whole schema."""

    table: Callable[[Client, TablePath], Found]
    routine: Callable[[Client, TablePath], Found] | None = None
    at_once: int = 1

    def __call__(self, client: Client, wanted: Paths) -> Found:
        found = part_by_part(self.table, client, wanted.tables, self.at_once)
        failures: dict[TablePath, Exception] = {}
        if self.routine and wanted.routines:
            found += part_by_part(self.routine, client, wanted.routines, self.at_once, failures)
        return found + [StoredSql(path, "routine").failed(error).definition() for path, error in failures.items()]


def part_by_part(
    read: Callable[[Client, TablePath], Found],
    client: Client,
    parts: Sequence[TablePath],
    at_once: int = 1,
    failures: dict[TablePath, Exception] | None = None,
) -> Found:
    """A table or a database that is missing, or cannot be read, costs only itself."""

    def attempt(part: TablePath) -> Found:
        try:
            if client.is_given_up or client.seconds < _SECONDS_FOR_A_PART:  # To keep the parts that were read in time.
                raise TimeoutError("no time was left to ask")
            return read(client, part)
        except Exception as error:
            if client.is_given_up:
                raise
            if not _MISSING.search(str(error)):
                (client.failures if failures is None else failures)[part] = error
            return []

    with ThreadPoolExecutor(at_once) as pool:
        return [table for found in (pool.map if at_once > 1 else map)(attempt, parts) for table in found]


def first_column(sql: str) -> Callable[[Client], list[str]]:
    return lambda client: [text_of(row[0]) for row in client.fetch(sql)]


def text_of(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes | bytearray) else str(value or "")


def tables_from(selected: Iterable[Row], database: Database) -> list[CatalogTable]:
    rows = sorted(selected, key=lambda row: (row.table, row.database, row.schema, row.position))
    by_table = groupby(rows, lambda row: TablePath(row.database or database.name, row.schema, row.table))
    return [_table(path, list(columns)) for path, columns in by_table]


def _row(values: Sequence[Any]) -> Row:
    database, schema, table, column, _, *rest = map(text_of, values)
    return Row(database, schema, table, column, int(values[4] or 0), *rest)


def _source(row: Row, database: Database) -> StoredSql:
    schemas, problem, kind, text = row[5:]
    path = TablePath(row.database or database.name, row.schema, row.table)
    return StoredSql(path, kind, text, row.column, schemas.split(", "), problem)


def _table(path: TablePath, rows: Sequence[Row]) -> CatalogTable:
    return CatalogTable(
        path,
        columns=tuple(Column(row.column, row.type or None, row.comment or None) for row in rows),
        is_view="VIEW" in rows[0].table_kind.upper(),
        hidden=frozenset(row.column for row in rows if row.column_kind == "HIDDEN"),
        generated=frozenset(row.column for row in rows if row.column_kind == "GENERATED"),
    )
