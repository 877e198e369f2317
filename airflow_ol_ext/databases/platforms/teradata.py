"""Teradata."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

# The dictionary has codes for types, and none for the columns of a view.
# In ANSI mode a literal is case-specific, and makes any comparison with it so.
_COLUMNS = """
{{fn teradata_request_timeout({seconds})}}
SELECT '' AS db, c.DatabaseName, c.TableName, c.ColumnName, c.ColumnId,
       CASE TRIM(c.ColumnType)
         WHEN 'I1' THEN 'BYTEINT' WHEN 'I2' THEN 'SMALLINT' WHEN 'I' THEN 'INTEGER' WHEN 'I8' THEN 'BIGINT'
         WHEN 'D' THEN 'DECIMAL' WHEN 'N' THEN 'NUMBER' WHEN 'F' THEN 'FLOAT'
         WHEN 'CF' THEN 'CHAR' WHEN 'CV' THEN 'VARCHAR' WHEN 'CO' THEN 'CLOB' WHEN 'JN' THEN 'JSON'
         WHEN 'BF' THEN 'BYTE' WHEN 'BV' THEN 'VARBYTE' WHEN 'BO' THEN 'BLOB'
         WHEN 'DA' THEN 'DATE' WHEN 'AT' THEN 'TIME' WHEN 'TS' THEN 'TIMESTAMP'
         ELSE TRIM(c.ColumnType) END AS type_name,
       CASE t.TableKind WHEN 'V' THEN 'VIEW' ELSE '' END AS table_kind, '' AS column_kind, c.CommentString
FROM DBC.ColumnsV c
JOIN DBC.TablesV t ON t.DatabaseName = c.DatabaseName AND t.TableName = c.TableName
WHERE t.TableKind IN ('T', 'O', 'Q', 'V')
  AND UPPER(c.DatabaseName) IN ({schemas}) AND UPPER(c.TableName) IN ({tables})
"""


def _start(client: Client) -> Start:
    return Start(client.server("teradata", 1025), schemas=[client.stored("schema") or client.stored("login") or "dbc"])


_QUERY = CatalogQuery(_COLUMNS, Quoting(fold=str.upper))
TERADATA = Platform("teradata", start=_start, catalog=_QUERY, has_databases=False, ignores_case=True)
