"""SQLite."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, part_by_part, tables_from
from airflow_ol_ext.databases.snapshot import CatalogTable, TablePath

_MEMORY = ":memory:"
_QUERY = CatalogQuery("""
SELECT '', 'main', m.name, c.name, c.cid, c.type, m.type,
       CASE c.hidden WHEN 0 THEN '' WHEN 1 THEN 'HIDDEN' ELSE 'GENERATED' END
FROM sqlite_master AS m, pragma_table_xinfo(m.name) AS c
WHERE m.type IN ('table', 'view') AND m.name COLLATE NOCASE IN ({tables})
""")


def _file(client: Client) -> Path | None:
    """The file that the hook opens, found as the hook finds it. With no hook, the host is the file."""
    if not client.given("get_uri"):
        return None if client.stored("host") == _MEMORY else Path(client.stored("host")).resolve()
    uri = urlsplit(client.hook.get_uri().replace("sqlite:///", "file:"))
    if uri.path in ("", _MEMORY) or parse_qs(uri.query).get("mode") == ["memory"]:
        return None
    return Path(unquote(uri.path)).resolve()


def _read_catalog(client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
    file = _file(client)
    if file is None or not file.exists():
        return []
    # The hook's own connection would create the file, and could write to it.
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=client.seconds)) as connection:

        def read(_: Client, *paths: TablePath) -> list[CatalogTable]:
            return tables_from(connection.execute(_QUERY.statement(client, paths)), client.database)

        try:
            return read(client, *wanted)
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise
            return part_by_part(read, client, wanted)  # A view whose table is gone fails any query that names it.


SQLITE = Platform(
    "sqlite",
    start=lambda client: Start(f"sqlite://{_file(client) or _MEMORY}", schemas=["main"]),
    catalog=_read_catalog,
    has_databases=False,
    is_file=True,
    ignores_case=True,
    files_on="",
)
