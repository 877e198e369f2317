"""Snowflake. Its information schema needs a running warehouse, and ``SHOW`` does not."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from airflow_ol_ext.compat.connections import snowflake_account
from airflow_ol_ext.databases.definitions import Found, StoredSql, defined, quoted_name
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogRequests, Quoting, part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_TYPE_NAMES = {"FIXED": "NUMBER", "REAL": "FLOAT"}  # As the information schema, and so the provider, has them.
_MOST_ROWS = 10_000  # Beyond these, SHOW fails or leaves the rest out.
_QUOTING = Quoting(backslash_escapes=True)


def _start(client: Client) -> Start:
    def setting(name: str) -> str:
        return str(client.given(name) or client.extra.get(name) or client.extra.get(f"extra__snowflake__{name}") or "")

    host = setting("host") or ".".join(filter(None, [setting("account"), setting("region")]))
    schemas = [client.given("schema") or client.stored("schema"), "PUBLIC"]
    return Start(f"snowflake://{snowflake_account(host)}", setting("database"), schemas)


def _ask(client: Client, sql: str, parts: Sequence[str] = ()) -> list[dict[str, Any]]:
    """``parts`` are those of a name that ends the statement. At the time-out, the driver has the server abort it."""
    cursor, limit = client.login().cursor(), {} if client.given("is_odbc") else {"timeout": math.ceil(client.seconds)}
    cursor.execute(sql + ".".join(map(Quoting().name, filter(None, parts))), **limit)
    return [dict(zip((field[0] for field in cursor.description), row, strict=True)) for row in cursor.fetchall()]


def _session(client: Client) -> list[str]:
    [row] = _ask(client, 'SELECT CURRENT_DATABASE() AS "db", CURRENT_SCHEMA() AS "nsp"')
    if "DB" in row:  # The account has QUOTED_IDENTIFIERS_IGNORE_CASE.
        client.database = client.database._replace(spelling="capitals")
    return [*row.values(), "PUBLIC"]


class _Shown:
    """One look-up. What lists a schema is asked only once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._listed = cache(self._show)

    def _show(self, things: str, path: TablePath) -> list[dict[str, Any]]:
        like = " LIKE " + _QUOTING.text(path.table.replace("\\", "_")) if path.table else ""
        rows = _ask(self._client, f"SHOW {things}{like} IN SCHEMA ", path[:2])
        if len(rows) == _MOST_ROWS:
            raise OverflowError(f"Snowflake lists only {_MOST_ROWS:,} {things.lower()} of a schema")
        return rows

    def _named(self, things: str, path: TablePath) -> list[dict[str, Any]]:
        try:
            rows = self._listed(things, path._replace(table=""))
        except Exception as error:
            if not (path.table and (isinstance(error, OverflowError) or "max number of rows" in str(error))):
                raise
            rows = self._show(things, path)
        return [row for row in rows if self._is(row["name"], path)]

    def _is(self, name: str, path: TablePath) -> bool:
        return path.table in ("", name) or (self._client.database.spelling == "capitals" and name == path.table.upper())

    def tables(self, client: Client, wanted: TablePath) -> Found:
        by_table: dict[str, list[dict[str, Any]]] = {}
        for row in self._columns(wanted):
            by_table.setdefault(row["table_name"], []).append(row)
        found: Found = []
        for entry in self._named("OBJECTS", wanted) if by_table or not wanted.table else ():
            path = wanted._replace(table=wanted.table or entry["name"])
            if rows := by_table.pop(entry["name"], None):
                found += defined([_table(path, rows)], self._sources(path, entry, rows, wanted), client.database)
            else:
                found += part_by_part(self.tables, client, [] if wanted.table else [path])
        return found + [_table(wanted._replace(table=wanted.table or name), rows) for name, rows in by_table.items()]

    def _columns(self, path: TablePath) -> list[dict[str, Any]]:
        if path.table:
            return _ask(self._client, "SHOW COLUMNS IN ", path)
        with suppress(Exception):  # With too many, each table is asked for.
            return self._show("COLUMNS", path)
        return []

    def _sources(self, path: TablePath, entry: Any, columns: Sequence[Any], wanted: TablePath) -> list[StoredSql]:
        virtual = [row for row in columns if row["kind"] == "VIRTUAL_COLUMN" and "VIEW" not in entry["kind"]]
        sources = [StoredSql(path, "computed", row["expression"] or "", row["column_name"]) for row in virtual]
        is_dynamic = entry.get("is_dynamic") == "Y"
        if is_dynamic or "VIEW" in entry["kind"]:
            view = StoredSql(path, "materialized view" if is_dynamic else "view", schemas=[path.schema])
            text = partial(self._text, "DYNAMIC TABLES" if is_dynamic else "VIEWS", wanted, entry["name"])
            sources.append(view.read_by(partial(self._client.sparing, text)))
        return sources

    def _text(self, things: str, wanted: TablePath, name: str) -> str:
        """A secure view's is empty for all but its owner."""
        return next((row["text"] for row in self._listed(things, wanted) if row["name"] == name), "")

    def routines(self, client: Client, wanted: TablePath) -> Found:
        return [
            _routine(client, wanted._replace(table=row["name"]), kind, row).definition()
            for kind, things in (("FUNCTION", "USER FUNCTIONS"), ("PROCEDURE", "PROCEDURES"))
            for row in self._named(things, wanted)
            if row["is_builtin"] != "Y"
        ]


def _table(path: TablePath, rows: Sequence[Any]) -> CatalogTable:
    kinds = {row["column_name"]: (json.loads(row["data_type"])["type"], row["comment"] or None) for row in rows}
    return CatalogTable(
        path, tuple(Column(name, _TYPE_NAMES.get(kind, kind), note) for name, (kind, note) in kinds.items())
    )


def _routine(client: Client, path: TablePath, kind: str, listed: Any) -> StoredSql:
    """It is listed as ``NAME(NUMBER, DEFAULT VARCHAR) RETURN DATE``. No command shows what a default is."""
    name = quoted_name(path, client.database)
    types = re.sub(r"DEFAULT |[][]", "", listed["arguments"].removeprefix(path.table).partition(" RETURN ")[0])
    try:
        told = {row["property"]: row["value"] for row in client.sparing(_ask, client, f"DESCRIBE {kind} {name}{types}")}
    except Exception as error:
        return StoredSql(path, "routine").failed(error)
    given = filter(None, re.split(r", (?![^(]*\))", told.get("signature", "")[1:-1]))
    parameters = ", ".join(
        each + " DEFAULT NULL" * (at >= listed["min_num_arguments"]) for at, each in enumerate(given)
    )
    kind = "AGGREGATE FUNCTION" if listed.get("is_aggregate") == "Y" else kind
    start = f"CREATE {kind} {name}({parameters}) RETURNS {told.get('returns')} LANGUAGE {told.get('language')}"
    body = told.get("body") or ""
    text = body and f"{start} AS {_QUOTING.text(body) if '$$' in body + '$' else f'$${body}$$'}"
    return StoredSql(path, "routine", text, schemas=[] if told.get("execute as") == "CALLER" else [path.schema])


def _read_catalog(client: Client, wanted: Paths) -> Found:
    shown, placed = _Shown(client), ([path for path in paths if all(path[:2])] for paths in wanted)
    return CatalogRequests(shown.tables, shown.routines)(client, Paths(*placed))


def _schemas(client: Client) -> list[str]:
    if not client.database.name:
        raise ValueError("the connection names no database")
    return [row["name"] for row in _ask(client, "SHOW SCHEMAS IN DATABASE ", [client.database.name])]


def _stage_url(client: Client, stage: TablePath) -> str | None:
    """None for an internal stage."""
    urls = {row["name"]: row["url"] for row in _ask(client, "SHOW STAGES IN SCHEMA ", stage[:2])}
    return urls.get(stage.table) or None


SNOWFLAKE = Platform(
    "snowflake",
    start=_start,
    # The provider's way fetches OAuth tokens, and imports a SQLAlchemy dialect that is slow and often out of step.
    asks_provider=False,
    session=_session,
    catalog=_read_catalog,
    schemas=_schemas,
    spell_setting=lambda name: name[1:-1] if name.startswith('"') else name.upper(),
    home_schema="PUBLIC",
    files_on="",
    stage_url=_stage_url,
)
