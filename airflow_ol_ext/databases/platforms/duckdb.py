"""DuckDB and MotherDuck, through Apache's provider or Astronomer's."""

import json
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.names import location_name
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

_MEMORY = ":memory:"
_MOTHERDUCK = ("md:", "motherduck:")
_READER = "airflow_ol_ext.databases.duckdb_reader"
# Older releases have no column is_generated, so it is asked for through JSON.
_COLUMNS = """
SELECT c.database_name, c.schema_name, c.table_name, c.column_name, c.column_index, c.data_type,
       CASE WHEN v.view_name IS NULL THEN '' ELSE 'VIEW' END,
       CASE WHEN (to_json(c) ->> 'is_generated') = 'true' THEN 'GENERATED' ELSE '' END, c.comment
FROM duckdb_columns() c
LEFT JOIN duckdb_views() v ON v.view_oid = c.table_oid AND v.database_oid = c.database_oid
WHERE NOT c.internal AND {databases:lower(c.database_name)} AND {schemas:lower(c.schema_name)}
  AND {tables:lower(c.table_name)}
"""
_THERE = "{databases:lower(database_name)} AND {schemas:lower(schema_name)}"
_SOURCES = f"""
UNION ALL SELECT database_name, schema_name, view_name, '', 0, schema_name || ', main', '', 'view', sql
FROM duckdb_views() WHERE NOT internal AND {_THERE} AND {{tables:lower(view_name)}}
UNION ALL SELECT database_name, schema_name, table_name, '', 0, '', '', 'computed', sql
FROM duckdb_tables() WHERE contains(sql, 'GENERATED ALWAYS AS') AND {_THERE} AND {{tables:lower(table_name)}}
UNION ALL SELECT database_name, schema_name, function_name, '', 0, '', '', 'routine',
  'CREATE MACRO "' || replace(function_name, '"', '""') || '"('
  || COALESCE(array_to_string(['"' || replace(name, '"', '""') || '"' FOR name IN parameters], ', '), '') || ') AS '
  || CASE function_type WHEN 'table_macro' THEN 'TABLE ' ELSE '' END || macro_definition
FROM duckdb_functions()
WHERE NOT internal AND function_type LIKE '%macro' AND {_THERE} AND {{routines:lower(function_name)}}
"""
_TRIGGERS = f"""
UNION ALL SELECT database_name, schema_name, table_name, trigger_name, 0, schema_name || ', main', '', 'trigger', sql
FROM duckdb_triggers() WHERE {_THERE} AND {{tables:lower(table_name)}}
"""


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


def _fetch(client: Client, sql: str) -> Sequence[Sequence[Any]]:
    target = _target(client)
    if target.startswith(_MOTHERDUCK):
        return client.fetch(sql)
    file = Path(target).expanduser()
    if not file.is_file():
        return []
    request = {"file": str(file.resolve()), "database": client.database.name, "sql": sql}
    command, sent = [sys.executable, "-m", _READER], json.dumps(request)
    reader = subprocess.run(command, input=sent, capture_output=True, text=True, timeout=client.seconds, check=False)
    if reader.returncode:
        raise OSError(f"cannot read the catalog of {file}: {reader.stderr.strip()[-300:]}")
    return list(json.loads(reader.stdout))


def _read_catalog(client: Client, wanted: Paths) -> Found:
    """There is no second try for the columns alone: the time goes into starting the reader."""
    sources = _SOURCES if version("duckdb").startswith(("0.", "1.")) else _SOURCES + _TRIGGERS
    return CatalogQuery(_COLUMNS + sources, Quoting(fold=str.lower), fetch=_fetch)(client, wanted)


DUCKDB = Platform(
    "duckdb",
    start=_start,
    catalog=_read_catalog,
    schemas=lambda client: [row[0] for row in _fetch(client, "SELECT schema_name FROM duckdb_schemas()")],
    system_schemas="information_schema|pg_catalog",
    is_file=True,
    cancel=lambda login, cursor: cursor.interrupt(),
    ignores_case=True,
    home_schema="main",
    schema_optional=True,
    files_on="",
)
