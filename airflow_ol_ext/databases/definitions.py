"""From what a catalog says of views, triggers, routines and generated columns to whole definitions."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from airflow_ol_ext.databases.snapshot import CatalogTable, Database, TablePath
from airflow_ol_ext.sql._catalog import Definition

Found = list[CatalogTable | Definition]
"""Tables, and routines."""

KINDS = ("view", "materialized view", "synonym", "partition", "routine", "trigger", "computed", "unlisted")
"""The last has no SQL: it says that the table's triggers, if any, are not shown to this user."""
_NO_TEXT = "this user may not read its text"
_CREATE = r"(?is)(?:\s|--[^\n]*\n|/\*(?:(?!\*/).)*\*/)*(?:CREATE|REPLACE|ALTER)\b"
_MATERIALIZED = r"(?:\s+\w+){0,4}?\s+(?:MATERIALIZED\s+VIEW|DYNAMIC\s+(?:ICEBERG\s+)?TABLE)\b"
_TOKEN = r"""(?s)--[^\n]*|/\*.*?\*/|(?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|(?<![\w\])])\[[^\]]*]|[\w$]+|\S"""
_BACKTICK_DIALECTS = ("bigquery", "databricks", "hive", "mysql")


class StoredSql(NamedTuple):
    """The SQL behind one thing. A view's may be its query alone, and a generated column's is its expression."""

    path: TablePath
    """For a trigger or a generated column, its table's."""
    kind: str
    """One of ``KINDS``."""
    text: str = ""
    name: str = ""
    """A trigger's or a generated column's; with none, ``text`` is the CREATE TABLE that has the generated columns.
    For a routine, whatever tells its overloads apart."""
    schemas: Sequence[str] = ()
    problem: str = ""

    def failed(self, error: Exception) -> "StoredSql":
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        return self._replace(text="", problem=f"the look-up failed: {cause}")

    def read_by(self, read: Callable[[], str | None]) -> "StoredSql":
        try:
            return self._replace(text=read() or "")
        except Exception as error:
            return self.failed(error)

    def definition(self) -> Definition:
        # A generated column with no expression is, like such a trigger, something unknown that a write sets off.
        kind: Any = "trigger" if self.kind == "computed" else self.kind
        parts = (*self.path.parts, self.name) if kind == "trigger" else self.path.parts
        if self.problem or not self.text.strip():
            return Definition(parts, kind, problem=self.problem or _NO_TEXT)
        return Definition(parts, kind, self.text.strip(), schemas=tuple(dict.fromkeys(filter(None, self.schemas))))


def defined(tables: Iterable[CatalogTable], sources: Iterable[StoredSql], database: Database) -> Found:
    """The tables with their definitions, and then the routines."""
    by_path = {table.path: table for table in tables}
    routines = []
    for source in sorted(sources, key=lambda each: each.kind == "unlisted"):
        if source.kind == "routine":
            routines.append(source.definition())
        elif source.path in by_path or source.kind.endswith(("view", "synonym")):
            table = by_path.get(source.path) or CatalogTable(source.path, ())
            by_path[source.path] = _with(source, table, database)
    return [*by_path.values(), *routines]


def quoted_name(parts: Iterable[str], database: Database) -> str:
    mark = "`" if database.dialect in _BACKTICK_DIALECTS else '"'
    return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)


def _with(source: StoredSql, table: CatalogTable, database: Database) -> CatalogTable:
    if source.kind == "unlisted":
        is_shown = any(not each.sql.startswith("CREATE RULE") for each in table.triggers)  # Through a role, perhaps
        return table._replace(hides_triggers=not (table.is_view or is_shown))
    if source.kind == "computed" and not source.name:
        return table._replace(computed=tuple(_generated_columns(source.text)))
    if source.kind == "computed" and source.text:
        return table._replace(computed=(*table.computed, (source.name, source.text)))
    if source.kind in ("trigger", "computed"):
        return table._replace(triggers=(*table.triggers, source.definition()))
    if source.kind.endswith("view"):
        return table._replace(is_view=True, definition=_whole_view(source, table, database).definition())
    return table._replace(definition=source.definition())


def _whole_view(source: StoredSql, table: CatalogTable, database: Database) -> StoredSql:
    if re.match(_CREATE + _MATERIALIZED, source.text):
        return source._replace(kind="materialized view")
    if not source.text.strip() or re.match(_CREATE, source.text):
        return source
    columns = ", ".join(quoted_name([column.name], database) for column in table.columns)
    name = quoted_name(table.parts[-2:], database) + (f" ({columns})" if columns else "")
    return source._replace(text=f"CREATE {source.kind.upper()} {name} AS\n{source.text.strip().rstrip(';')}")


def _generated_columns(create_table: str) -> Iterator[tuple[str, str]]:
    """``CREATE TABLE t (a, b AS (a * 2))`` has ``("b", "a * 2")``."""
    depth, name, previous, start = 0, "", "", 0
    for found in re.finditer(_TOKEN, create_table):
        if (token := found[0]).startswith(("--", "/*")):
            continue
        if depth == 1 and previous in ("(", ","):
            name = token[1:-1].replace(token[-1] * 2, token[-1]) if token[0] in "'\"`[" else token
        if depth == 1 and (previous.upper(), token) == ("AS", "("):
            start = found.end()
        depth, previous = depth + (token == "(") - (token == ")"), token
        if start and depth == 1:
            yield name, create_table[start : found.start()]
            start = 0
