"""MySQL and MariaDB."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

# Both sides of the join are filtered, or the server opens every table that it has.
# The two comments are MariaDB's time limit and MySQL's. Each server passes over the other's.
_COLUMNS = """
/*M!100102 SET STATEMENT max_statement_time = {milliseconds}e-3 FOR */ SELECT /*+ MAX_EXECUTION_TIME({milliseconds}) */
       '' AS db, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.column_type, t.table_type,
       IF(c.extra LIKE '%INVISIBLE%', 'HIDDEN', '') AS column_kind, c.column_comment
FROM information_schema.columns c
JOIN information_schema.tables t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE c.table_schema IN ({schemas}) AND c.table_name IN ({tables})
  AND t.table_schema IN ({schemas}) AND t.table_name IN ({tables})
  AND (@@lower_case_table_names > 0 OR (
    CAST(c.table_schema AS BINARY) IN ({schemas}) AND CAST(c.table_name AS BINARY) IN ({tables})
    AND CAST(c.table_schema AS BINARY) = t.table_schema AND CAST(c.table_name AS BINARY) = t.table_name))
"""


def _start(client: Client) -> Start:
    # Only mysqlclient is told of the socket, and it takes one only for this host.
    is_local = client.stored("host") in (None, "", "localhost") and "connector" not in client.extra.get("client", "")
    namespace = client.server("mysql", 3306, client.extra.get("unix_socket") if is_local else None)
    return Start(namespace, schemas=[client.given("schema") or client.stored("schema")])


_QUERY = CatalogQuery(_COLUMNS, Quoting("``", backslash_escapes=True))
MYSQL = Platform("mysql", start=_start, catalog=_QUERY, has_databases=False, ignores_case=True)
