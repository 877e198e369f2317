"""Trino and Presto."""

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogQuery, Quoting

_COLUMNS = """
SELECT c.table_catalog, c.table_schema, c.table_name, c.column_name, c.ordinal_position, c.data_type, t.table_type,
       '' AS column_kind, '' AS remark
FROM {database_dot}information_schema.columns c
JOIN {database_dot}information_schema.tables t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
WHERE {schemas:c.table_schema} AND {tables:c.table_name}
  AND {schemas:t.table_schema} AND {tables:t.table_name}
"""
# The information schema calls these tables.
_MATERIALIZED_VIEWS = """
SELECT catalog_name, schema_name, name, '', 0, schema_name, '', 'materialized view', definition
FROM system.metadata.materialized_views WHERE {databases:catalog_name} AND {schemas:schema_name} AND {tables:name}
"""
_VIEWS = """SELECT table_schema, table_name, '' AS own_name, view_definition
FROM {database_dot}information_schema.views WHERE {schemas:table_schema} AND {tables:table_name}"""
_QUERY = CatalogQuery(_COLUMNS, sources=_MATERIALIZED_VIEWS, texts={"view": _VIEWS})


def _schemas(client: Client) -> list[str]:
    return [row[0] for row in client.fetch(f"SHOW SCHEMAS FROM {Quoting().name(client.database.name)}")]


def _start(scheme: str, client: Client) -> Start:
    protocol = str(client.stored("host")).rpartition("://")[0] or client.extra.get("protocol")
    namespace = client.server(scheme, 443 if (scheme, protocol) == ("trino", "https") else 8080)
    return Start(namespace, client.extra.get("catalog", "hive"), [client.stored("schema")])


TRINO = Platform(
    "trino",
    start=lambda client: _start("trino", client),
    catalog=_QUERY,
    schemas=_schemas,
    spell_setting=str.lower,
    time_limit="SET SESSION query_max_run_time = '{milliseconds}ms'",
    cancel=lambda login, cursor: cursor.cancel(),
)
PRESTO = TRINO._replace(
    dialect="presto", start=lambda client: _start("presto", client), catalog=CatalogQuery(_COLUMNS, texts=_QUERY.texts)
)
