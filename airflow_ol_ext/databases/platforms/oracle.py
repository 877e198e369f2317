"""Oracle. The service's name stands where a database's would."""

from __future__ import annotations

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery

_COLUMNS = """
SELECT '' AS db, c.owner, c.table_name, c.column_name, c.column_id, c.data_type,
       NVL2(v.view_name, 'VIEW', '') AS table_kind, NVL2(c.column_id, '', 'HIDDEN') AS column_kind
FROM all_tab_columns c
LEFT JOIN all_views v ON v.owner = c.owner AND v.view_name = c.table_name
WHERE c.table_name IN ({tables}) AND (c.owner IN ({schemas}) OR c.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
"""
_SESSION = "SELECT '', SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), '', '', 1, '', '', '' FROM dual"


def _start(client: Client) -> Start:
    service = client.extra.get("service_name")
    # The hook takes the connection's schema for a schema only when the extras name the service.
    schema = (service and client.stored("schema")) or client.stored("login") or ""
    return Start(client.server("oracle", 1521), service or client.extra.get("sid"), [schema.upper()])


ORACLE = Platform("oracle", start=_start, catalog=CatalogQuery(_COLUMNS, _SESSION))
