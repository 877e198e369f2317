"""Databricks SQL."""

from __future__ import annotations

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

# This view spans all of Unity Catalog, so a table of the old Hive metastore is missing, not an error.
_COLUMNS = """
SELECT c.table_catalog, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.data_type,
       t.table_type, '' AS column_kind, c.comment
FROM system.information_schema.columns c
JOIN system.information_schema.tables t
  ON t.table_catalog = c.table_catalog AND t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE c.table_schema IN ({schemas}) AND c.table_name IN ({tables})
"""
_SESSION = "SELECT current_catalog(), current_schema(), '', '', 1, '', '', '', ''"


def _start(client: Client) -> Start:
    return Start(f"databricks://{client.hook.host}", client.given("catalog"), [client.given("schema") or "default"])


DATABRICKS = Platform(
    "databricks",
    start=_start,
    catalog=CatalogQuery(_COLUMNS, _SESSION, Quoting("``", backslash_escapes=True, escaped_quote="\\'")),
    spell_setting=str.lower,
    files_on="dbfs:",
)
