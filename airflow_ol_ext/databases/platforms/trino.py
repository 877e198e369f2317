"""Trino and Presto."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery

_QUERY = CatalogQuery("""
SELECT c.table_catalog, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.data_type, t.table_type
FROM {database_dot}information_schema.columns c
JOIN {database_dot}information_schema.tables t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE c.table_schema IN ({schemas}) AND c.table_name IN ({tables})
  AND t.table_schema IN ({schemas}) AND t.table_name IN ({tables})
""")


def _start(scheme: str, client: Client) -> Start:
    protocol = str(client.stored("host")).rpartition("://")[0] or client.extra.get("protocol")
    namespace = client.server(scheme, 443 if (scheme, protocol) == ("trino", "https") else 8080)
    return Start(namespace, client.extra.get("catalog", "hive"), [client.stored("schema")])


TRINO = Platform(
    "trino",
    start=lambda client: _start("trino", client),
    catalog=_QUERY,
    spell_setting=str.lower,
    time_limit="SET SESSION query_max_run_time = '{milliseconds}ms'",
    cancel=lambda login, cursor: cursor.cancel(),
)
PRESTO = TRINO._replace(dialect="presto", start=lambda client: _start("presto", client))
