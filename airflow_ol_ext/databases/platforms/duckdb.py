"""DuckDB and MotherDuck, through Apache's provider or Astronomer's."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from airflow_ol_ext.databases.names import location_name
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, tables_from
from airflow_ol_ext.databases.snapshot import CatalogTable, TablePath

_MEMORY = ":memory:"
_MOTHERDUCK = ("md:", "motherduck:")
_READER = "airflow_ol_ext.databases.duckdb_reader"
# Older releases have no column is_generated, so it is asked for through JSON.
_QUERY = CatalogQuery("""
SELECT c.database_name, c.schema_name, c.table_name, c.column_name, c.column_index, c.data_type,
       CASE WHEN v.view_name IS NULL THEN '' ELSE 'VIEW' END,
       CASE WHEN (to_json(c) ->> 'is_generated') = 'true' THEN 'GENERATED' ELSE '' END, c.comment
FROM duckdb_columns() c
LEFT JOIN duckdb_views() v ON v.view_oid = c.table_oid AND v.database_oid = c.database_oid
WHERE NOT c.internal AND list_contains([lower(name) FOR name IN [{tables}]], lower(c.table_name))
""")


def _target(client: Client) -> str:
    """What the hook passes to ``duckdb.connect``, without any token."""
    if get_database := client.given("get_database"):
        target = str(get_database())
    elif client.stored("password"):
        target = f"md:{client.stored('schema') or ''}"
    else:
        target = client.stored("host") or _MEMORY
    return target.partition("?")[0]


def _start(client: Client) -> Start:
    target = _target(client)
    if target.startswith(_MEMORY):
        return Start(f"duckdb://{_MEMORY}", "memory", ["main"])
    if target.startswith(_MOTHERDUCK):
        return Start(f"duckdb://{target}", target.partition(":")[2] or "my_db", ["main"])
    file = "/".join(location_name(target)) if "://" in target else Path(target).expanduser().resolve()
    return Start(f"duckdb://{file}", _database_in(target), ["main"])


def _database_in(file: str) -> str:
    name = Path(file).name.lstrip(".").partition(".")[0]
    return f"{name}_db" if name in ("main", "temp", "system") else name


def _read_catalog(client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
    target = _target(client)
    if target.startswith(_MOTHERDUCK):
        return _QUERY(client, wanted)
    file = Path(target).expanduser()
    if not file.is_file():
        return []
    request = {"file": str(file.resolve()), "database": client.database.name, "sql": _QUERY.statement(client, wanted)}
    command, sent = [sys.executable, "-m", _READER], json.dumps(request)
    reader = subprocess.run(command, input=sent, capture_output=True, text=True, timeout=client.seconds, check=False)
    if reader.returncode:
        raise OSError(f"cannot read the catalog of {file}: {reader.stderr.strip()[-300:]}")
    return tables_from(json.loads(reader.stdout), client.database)


DUCKDB = Platform(
    "duckdb",
    start=_start,
    catalog=_read_catalog,
    is_file=True,
    cancel=lambda login, cursor: cursor.interrupt(),
    ignores_case=True,
    home_schema="main",
    schema_optional=True,
    files_on="",
)
