"""Microsoft SQL Server and Azure SQL."""

from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.platform import Client, Paths, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting, first_column

# Before 2016, sys.columns has no is_hidden, and the name then means that of the last join.
_COLUMNS = """
SELECT c.TABLE_CATALOG, c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME, c.ORDINAL_POSITION, c.DATA_TYPE,
       CASE o.type WHEN 'V' THEN 'VIEW' ELSE '' END AS table_kind,
       (SELECT CASE WHEN is_hidden = 1 THEN 'HIDDEN' WHEN is_identity = 1 OR is_computed = 1 THEN 'GENERATED' END
        FROM {database_dot}sys.columns k WHERE k.object_id = o.object_id AND k.name = c.COLUMN_NAME) AS column_kind,
       CAST(NULL AS nvarchar(max)) AS remark
FROM {database_dot}INFORMATION_SCHEMA.COLUMNS c
JOIN {database_dot}sys.schemas s ON s.name = c.TABLE_SCHEMA
JOIN {database_dot}sys.objects o ON o.schema_id = s.schema_id AND o.name = c.TABLE_NAME
CROSS JOIN (SELECT 0 AS is_hidden) older
WHERE {tables:c.TABLE_NAME} AND {schemas:c.TABLE_SCHEMA}
"""
# sys.sql_modules has the whole text, which the information schema cuts at 4,000 characters.
_SOURCES = """
SELECT COALESCE((SELECT TOP 1 TABLE_CATALOG FROM {database_dot}INFORMATION_SCHEMA.TABLES), {database}),
       s.name, o.name, x.own_name, 0, s.name + ', dbo',
       CASE WHEN x.sql_text IS NULL THEN x.problem ELSE '' END, x.kind, x.sql_text
FROM {database_dot}sys.objects o
JOIN {database_dot}sys.schemas s ON s.schema_id = o.schema_id
CROSS JOIN (SELECT 'it is encrypted or compiled, or this user lacks VIEW DEFINITION' AS reason) withheld
LEFT JOIN {database_dot}sys.sql_modules m ON m.object_id = o.object_id
LEFT JOIN {database_dot}sys.synonyms y ON y.object_id = o.object_id
CROSS APPLY (
  SELECT 'view' AS kind, N'' AS own_name, m.definition AS sql_text, withheld.reason AS problem WHERE o.type = 'V'
  UNION ALL SELECT 'routine', N'', m.definition, withheld.reason
  WHERE o.type IN ('P', 'PC', 'FN', 'FS', 'FT', 'IF', 'TF', 'AF')
  UNION ALL SELECT 'synonym', N'', 'CREATE SYNONYM ' + QUOTENAME(o.name) + ' FOR ' + y.base_object_name, withheld.reason
  WHERE o.type = 'SN'
  UNION ALL SELECT 'routine', N'', NULL, 'it is a synonym, which is not followed to a routine'
  WHERE o.type = 'SN' AND COALESCE(CAST(OBJECTPROPERTYEX(o.object_id, 'BaseType') AS char(2)), '') NOT IN ('U', 'V')
  UNION ALL SELECT 'computed', k.name, k.definition, withheld.reason
  FROM {database_dot}sys.computed_columns k WHERE k.object_id = o.object_id
  UNION ALL SELECT 'trigger', g.name, b.definition, withheld.reason
  FROM {database_dot}sys.triggers g LEFT JOIN {database_dot}sys.sql_modules b ON b.object_id = g.object_id
  WHERE g.parent_id = o.object_id AND g.is_disabled = 0) x
WHERE {schemas:s.name} AND ((x.kind <> 'routine' AND {tables:o.name}) OR (x.kind = 'routine' AND {routines:o.name}))
"""
_QUERY = CatalogQuery(_COLUMNS, Quoting("[]", text_prefix="N"), _SOURCES)


def _start(client: Client) -> Start:
    namespace = client.server("mssql", 1433, client.extra.get("host"))
    return Start(namespace, client.given("schema") or client.stored("schema"), ["dbo"])


def _read_catalog(client: Client, wanted: Paths) -> Found:
    # A linked server's tables are not in this server's catalog.
    own = ([path for path in paths if "." not in path.database or path[0] == client.database.name] for paths in wanted)
    return _QUERY(client, Paths(*own))


SQL_SERVER = Platform(
    "tsql",
    start=_start,
    session=lambda client: [*client.fetch("SELECT DB_NAME() AS db, SCHEMA_NAME() AS nsp")[0], "dbo"],
    catalog=_read_catalog,
    schemas=first_column("SELECT name FROM sys.schemas WHERE schema_id < 16384"),  # The rest are of fixed roles.
    system_schemas="information_schema|sys",
    database_attribute="schema",
    ignores_case=True,
    # pymssql's login_timeout holds for the whole process, and before 2.4.8 so does its timeout.
    # FreeTDS may cut a long text.
    time_limit="SET LOCK_TIMEOUT {milliseconds}; SET TEXTSIZE 2147483647",
)
