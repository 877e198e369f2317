"""SQLite."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from airflow_ol_ext.databases.definitions import Found, StoredSql, defined
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_MEMORY = ":memory:"
_OBJECTS = "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE type <> 'index' ORDER BY type = 'trigger'"
_COLUMNS = "SELECT name, type, hidden FROM pragma_table_xinfo(?)"


def _file(client: Client) -> Path | None:
    """The file that the hook opens, found as the hook finds it. With no hook, the host is the file."""
    if not client.given("get_uri"):
        return None if client.stored("host") == _MEMORY else Path(client.stored("host")).resolve()
    uri = urlsplit(client.hook.get_uri().replace("sqlite:///", "file:"))
    if uri.path in ("", _MEMORY) or parse_qs(uri.query).get("mode") == ["memory"]:
        return None
    return Path(unquote(uri.path)).resolve()


def _read_catalog(client: Client, wanted: Paths) -> Found:
    file, names = _file(client), {path.table.lower() for path in wanted.tables}
    if file is None or not names or not file.exists():
        return []
    tables: dict[str, CatalogTable] = {}
    sources = []
    # The hook's own connection would create the file, and could write to it.
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=client.seconds)) as connection:
        connection.execute("BEGIN")
        for kind, name, table, sql in connection.execute(_OBJECTS).fetchall():
            if table.lower() in names or ("" in names and not table.startswith("sqlite_")):
                if kind != "trigger":
                    tables[table.lower()] = _table(connection, name)
                found = tables[table.lower()]
                if kind != "table":
                    sources.append(StoredSql(found.path, kind, sql, name, ["main"]))
                elif found.generated:
                    sources.append(StoredSql(found.path, "computed", sql))
    known = [table for table in tables.values() if table.columns]
    return defined(known, sources, client.database)


def _table(connection: sqlite3.Connection, name: str) -> CatalogTable:
    rows = []
    with suppress(sqlite3.OperationalError):  # A view whose table is gone, or a virtual table whose module is.
        rows = connection.execute(_COLUMNS, [name]).fetchall()
    return CatalogTable(
        TablePath("", "main", name),
        tuple(Column(column, type_name or None) for column, type_name, _ in rows),
        hidden=frozenset(column for column, _, kind in rows if kind == 1),
        generated=frozenset(column for column, _, kind in rows if kind > 1),
    )


SQLITE = Platform(
    "sqlite",
    start=lambda client: Start(f"sqlite://{_file(client) or _MEMORY}", schemas=["main"]),
    catalog=_read_catalog,
    schemas=lambda client: ["main"],
    has_databases=False,
    is_file=True,
    ignores_case=True,
    files_on="",
)
