"""Teradata."""

from collections.abc import Sequence
from typing import Any

from airflow_ol_ext.databases.definitions import StoredSql
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, first_column

# The dictionary has codes for types, and none for the columns of a view.
# In ANSI mode a literal is case-specific, and makes any comparison with it so.
# The first part of a union sets the width of each column.
_COLUMNS = """
SELECT '' AS db, c.DatabaseName, c.TableName, c.ColumnName, c.ColumnId,
       CAST(CASE TRIM(c.ColumnType)
         WHEN 'I1' THEN 'BYTEINT' WHEN 'I2' THEN 'SMALLINT' WHEN 'I' THEN 'INTEGER' WHEN 'I8' THEN 'BIGINT'
         WHEN 'D' THEN 'DECIMAL' WHEN 'N' THEN 'NUMBER' WHEN 'F' THEN 'FLOAT'
         WHEN 'CF' THEN 'CHAR' WHEN 'CV' THEN 'VARCHAR' WHEN 'CO' THEN 'CLOB' WHEN 'JN' THEN 'JSON'
         WHEN 'BF' THEN 'BYTE' WHEN 'BV' THEN 'VARBYTE' WHEN 'BO' THEN 'BLOB'
         WHEN 'DA' THEN 'DATE' WHEN 'AT' THEN 'TIME' WHEN 'TS' THEN 'TIMESTAMP'
         ELSE TRIM(c.ColumnType) END AS VARCHAR(128)) AS type_name,
       CASE t.TableKind WHEN 'V' THEN 'VIEW' ELSE '' END AS table_kind, CAST('' AS VARCHAR(20)) AS column_kind,
       c.CommentString
FROM DBC.ColumnsV c
JOIN DBC.TablesV t ON t.DatabaseName = c.DatabaseName AND t.TableName = c.TableName
WHERE t.TableKind IN ('T', 'O', 'Q', 'V')
  AND {schemas:UPPER(c.DatabaseName)} AND {tables:UPPER(c.TableName)}
"""
_SOURCES = """
SELECT '', SubjectTableDataBaseName, TableName, TriggerName, 0, DatabaseName, '', 'trigger', '' FROM DBC.TriggersV
WHERE EnabledFlag = 'Y' AND {schemas:UPPER(SubjectTableDataBaseName)} AND {tables:UPPER(TableName)}
UNION ALL SELECT '', DatabaseName, TableName, CASE TableKind WHEN 'M' THEN 'MACRO' ELSE 'PROCEDURE' END, 0,
       DatabaseName, '', 'routine', '' FROM DBC.TablesV
WHERE TableKind IN ('M', 'P', 'E') AND {schemas:UPPER(DatabaseName)} AND {routines:UPPER(TableName)}
"""


def _fetch(client: Client, sql: str) -> list[Sequence[Any]]:
    limit = "" if client.given("is_odbc") else client.with_limit("{{fn teradata_request_timeout({seconds})}}")
    return client.fetch(limit + sql)


def _show(client: Client, source: StoredSql) -> str:
    """The dictionary cuts a text at 12,500 characters. SHOW gives all of it, in rows of that length."""
    parts = (source.schemas[0], source.name) if source.kind == "trigger" else source.path.parts
    kind = source.name if source.kind == "routine" else source.kind.upper()
    rows = _fetch(client, f"SHOW {kind} {'.'.join(map(Quoting().name, parts))}")
    return "".join(row[0] for row in rows).replace("\r", "\n")


def _start(client: Client) -> Start:
    return Start(client.server("teradata", 1025), schemas=[client.stored("schema") or client.stored("login") or "dbc"])


_TEXTS = dict.fromkeys(("view", "trigger", "routine"), _show)
TERADATA = Platform(
    "teradata",
    start=_start,
    catalog=CatalogQuery(_COLUMNS, Quoting(fold=str.upper), _SOURCES, _TEXTS, fetch=_fetch),
    schemas=first_column("SELECT DatabaseName FROM DBC.DatabasesV"),
    system_schemas="dbc|dbcmngr|sqlj|tdwm|tdmaps|tdqcd|tdstats|td_sys.*|td_server_db"
    "|sys(_calendar|admin|bar|jdbc|lib|spatial|temfe|udtlib|uif|xml)",
    has_databases=False,
    ignores_case=True,
)
