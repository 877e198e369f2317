"""SQLite."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from airflow_ol_ext.databases.platform import Answer, Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, answer_from, fetch
from airflow_ol_ext.databases.snapshot import Database, TablePath

_MEMORY = ":memory:"
_COLUMNS = """
SELECT '', 'main', m.name, c.name, c.cid, c.type, m.type,
       CASE c.hidden WHEN 0 THEN '' WHEN 1 THEN 'HIDDEN' ELSE 'GENERATED' END
FROM sqlite_master AS m, pragma_table_xinfo(m.name) AS c
WHERE m.type IN ('table', 'view') AND m.name COLLATE NOCASE IN ({tables})
"""


def _file(client: Client) -> Path | None:
    """The file that the hook opens, found as the hook finds it."""
    uri = urlsplit(client.hook.get_uri().replace("sqlite:///", "file:"))
    if uri.path in ("", _MEMORY) or parse_qs(uri.query).get("mode") == ["memory"]:
        return None
    return Path(unquote(uri.path)).resolve()


def _read_catalog(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    file = _file(client)
    if file is None or not file.exists():
        return Answer([])
    # The hook's own connection would create the file, and could write to it.
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=client.seconds)) as connection:
        try:
            rows = _columns_of(connection, wanted)
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise
            rows = [row for path in wanted for row in _columns_if_readable(connection, path)]
    return answer_from(rows, database)


def _columns_of(connection: sqlite3.Connection, wanted: Sequence[TablePath]) -> list[Sequence[Any]]:
    (sql,) = CatalogQuery(_COLUMNS).statements(wanted)
    return fetch(connection.cursor(), sql)


def _columns_if_readable(connection: sqlite3.Connection, path: TablePath) -> list[Sequence[Any]]:
    """A view whose table is gone has no columns, and fails any query that asks for them."""
    try:
        return _columns_of(connection, [path])
    except sqlite3.OperationalError as error:
        if "no such" not in str(error):
            raise
        return []


SQLITE = Platform(
    "sqlite",
    start=lambda client: Start(f"sqlite://{_file(client) or _MEMORY}", schemas=["main"]),
    catalog=_read_catalog,
    has_databases=False,
    is_file=True,
    ignores_case=True,
    files_on="",
)
