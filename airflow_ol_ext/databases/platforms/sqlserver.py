"""Microsoft SQL Server and Azure SQL."""

from collections.abc import Sequence

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting
from airflow_ol_ext.databases.snapshot import CatalogTable, TablePath

# Before 2016, sys.columns has no is_hidden, and the name then means that of the last join.
_COLUMNS = """
SELECT c.TABLE_CATALOG, c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME, c.ORDINAL_POSITION, c.DATA_TYPE,
       CASE o.type WHEN 'V' THEN 'VIEW' ELSE '' END AS table_kind,
       (SELECT CASE WHEN is_hidden = 1 THEN 'HIDDEN' WHEN is_identity = 1 OR is_computed = 1 THEN 'GENERATED' END
        FROM {database_dot}sys.columns k WHERE k.object_id = o.object_id AND k.name = c.COLUMN_NAME) AS column_kind
FROM {database_dot}INFORMATION_SCHEMA.COLUMNS c
JOIN {database_dot}sys.schemas s ON s.name = c.TABLE_SCHEMA
JOIN {database_dot}sys.objects o ON o.schema_id = s.schema_id AND o.name = c.TABLE_NAME
CROSS JOIN (SELECT 0 AS is_hidden) older
WHERE c.TABLE_NAME IN ({tables})
"""
_QUERY = CatalogQuery(_COLUMNS, Quoting("[]", text_prefix="N"))


def _start(client: Client) -> Start:
    namespace = client.server("mssql", 1433, client.extra.get("host"))
    return Start(namespace, client.given("schema") or client.stored("schema"), ["dbo"])


def _read_catalog(client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
    # A linked server's tables are not in this server's catalog.
    return _QUERY(client, [path for path in wanted if "." not in path.database or path[0] == client.database.name])


SQL_SERVER = Platform(
    "tsql",
    start=_start,
    session=lambda client: [*client.fetch("SELECT DB_NAME() AS db, SCHEMA_NAME() AS nsp")[0], "dbo"],
    catalog=_read_catalog,
    database_attribute="schema",
    ignores_case=True,
    # pymssql's login_timeout holds for the whole process, and before 2.4.8 so does its timeout.
    time_limit="SET LOCK_TIMEOUT {milliseconds}",
)
