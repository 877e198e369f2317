"""Microsoft SQL Server and Azure SQL."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ol_ext.databases.platform import Answer, Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting
from airflow_ol_ext.databases.snapshot import Database, TablePath

# Databases can differ in collation, which UNION ALL would refuse.
_COLUMNS = """
SELECT c.TABLE_CATALOG COLLATE DATABASE_DEFAULT AS db, c.TABLE_SCHEMA COLLATE DATABASE_DEFAULT AS nsp,
       c.TABLE_NAME COLLATE DATABASE_DEFAULT AS rel, c.COLUMN_NAME COLLATE DATABASE_DEFAULT AS col,
       c.ORDINAL_POSITION AS pos, c.DATA_TYPE COLLATE DATABASE_DEFAULT AS typ,
       CASE o.type WHEN 'V' THEN 'VIEW' ELSE '' END AS table_kind,
       CASE WHEN k.is_identity = 1 OR k.is_computed = 1 THEN 'GENERATED' ELSE '' END AS column_kind
FROM {database_dot}INFORMATION_SCHEMA.COLUMNS c
JOIN {database_dot}sys.schemas s ON s.name = c.TABLE_SCHEMA
JOIN {database_dot}sys.objects o ON o.schema_id = s.schema_id AND o.name = c.TABLE_NAME
JOIN {database_dot}sys.columns k ON k.object_id = o.object_id AND k.name = c.COLUMN_NAME
WHERE c.TABLE_NAME IN ({tables})
"""
_SEARCH_PATH = """
SELECT DB_NAME(), SCHEMA_NAME(), '', '', 1, '', '', ''
UNION ALL SELECT DB_NAME(), 'dbo', '', '', 2, '', '', ''
"""
_QUERY = CatalogQuery(_COLUMNS, _SEARCH_PATH, Quoting("[]", text_prefix="N"))


def _start(client: Client) -> Start:
    return Start(client.server("mssql", 1433), client.given("schema") or client.stored("schema"), ["dbo"])


def _read_catalog(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    # A linked server's tables are not in this server's catalog.
    here = [path for path in wanted if "." not in path.database or path.database == database.name]
    return _QUERY(client, database, here)


SQL_SERVER = Platform(
    "tsql",
    start=_start,
    catalog=_read_catalog,
    database_attribute="schema",
    ignores_case=True,
    timeouts=("login_timeout", "timeout"),
)
