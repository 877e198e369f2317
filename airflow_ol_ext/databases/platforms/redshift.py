"""Amazon Redshift, through a driver or through the Data API."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ol_ext.databases.platform import Answer, Client, Platform, Start
from airflow_ol_ext.databases.platforms.postgres import POSTGRES, TIME_LIMIT
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

PORT = 5439

_COLUMNS = """
SELECT c.database_name, c.schema_name, c.table_name, c.column_name, c.ordinal_position, c.data_type,
       t.table_type, CASE WHEN LEFT(c.column_default, 10) = '"identity"' THEN 'GENERATED' ELSE '' END AS column_kind,
       c.remarks
FROM svv_all_columns c
LEFT JOIN svv_all_tables t
  ON t.database_name = c.database_name AND t.schema_name = c.schema_name AND t.table_name = c.table_name
WHERE c.table_name IN ({tables})
"""
# These functions run on the leader node alone, and so cannot share a statement with system views.
_SESSION = "SELECT current_database() AS db, current_schema() AS nsp, '' AS rel, '' AS col, 1 AS pos, '' AS typ"
_QUERY = CatalogQuery(_COLUMNS, _SESSION, Quoting(backslash_escapes=True), session_apart=True, time_limit=TIME_LIMIT)


def _read_catalog(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    answer = _QUERY(client, database, wanted)
    return answer._replace(schemas=[*answer.schemas, *database.schemas])


def _describe_tables(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    """``client.connection`` holds the arguments that tell the Data API which cluster to ask, and as whom."""
    pages = client.hook.conn.get_paginator("describe_table")
    tables = []
    for path in wanted:
        # Both names are LIKE patterns, so columns of other tables can come too.
        place = {"ConnectedDatabase": database.name, "Database": path.database, "Schema": path.schema}
        described = pages.paginate(Table=path.table, **place, **client.connection)
        columns = tuple(
            Column(column["name"], column.get("typeName"))
            for page in described
            for column in page.get("ColumnList", ())
            if (column.get("schemaName", path.schema), column.get("tableName", path.table)) == path[1:]
        )
        if columns:
            tables.append(CatalogTable(path, columns))
    return Answer(tables)


REDSHIFT = Platform(
    "redshift",
    start=lambda client: Start(client.server("redshift", PORT), client.stored("schema"), ["public"]),
    catalog=_read_catalog,
    spell_setting=str.lower,
    ignores_case=True,
)
REDSHIFT_AS_POSTGRES = POSTGRES._replace(dialect="redshift", catalog=_read_catalog, ignores_case=True)
REDSHIFT_DATA_API = REDSHIFT._replace(catalog=_describe_tables)
