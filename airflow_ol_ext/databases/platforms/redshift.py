"""Amazon Redshift, through a driver or through the Data API."""

import re

from airflow_ol_ext.compat.connections import aws_region
from airflow_ol_ext.databases.definitions import Found, StoredSql
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.platforms.postgres import POSTGRES, libpq_settings
from airflow_ol_ext.databases.queries import CatalogQuery, CatalogRequests, Quoting, first_column
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_ENDPOINT = re.compile(r"(?P<cluster>[^.]+)\.[^.]+\.(?P<region>[^.]+)\.[^.]+\.amazonaws\.com(\.cn)?")
_COLUMNS = """
SELECT c.database_name, c.schema_name, c.table_name, c.column_name, c.ordinal_position, c.data_type,
       t.table_type, CASE WHEN LEFT(c.column_default, 10) = '"identity"' THEN 'GENERATED' ELSE '' END AS column_kind,
       c.remarks
FROM svv_all_columns c
LEFT JOIN svv_all_tables t
  ON t.database_name = c.database_name AND t.schema_name = c.schema_name AND t.table_name = c.table_name
WHERE {tables:c.table_name} AND {schemas:LOWER(c.schema_name)} AND {databases:LOWER(c.database_name)}
"""
# A function here cannot read a table. What runs on the leader node alone cannot share a statement with the rest.
_PROCEDURES = """
SELECT '', n.nspname, p.proname, oidvectortypes(p.proargtypes), 0, '', '', 'routine', ''
FROM pg_catalog.pg_proc_info p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
WHERE p.prokind = 'p' AND {schemas:n.nspname} AND {routines:p.proname}
"""
# A late-binding or a materialized view's is its whole CREATE statement.
_VIEWS = """SELECT schemaname, viewname, '' AS own_name, definition FROM pg_catalog.pg_views
WHERE {databases:LOWER(current_database())} AND {schemas:LOWER(schemaname)} AND {tables:viewname}"""


def namespace(cluster: str, region: str | None, port: object = None) -> str:
    return f"redshift://{'.'.join(filter(None, [cluster, region]))}:{port or 5439}"


def _namespace(host: str, port: object, cluster: str | None, aws_conn_id: str | None) -> str:
    """An endpoint's own region beats that of the AWS connection, which is the provider's guess."""
    if endpoint := _ENDPOINT.fullmatch(host):
        return namespace(cluster or endpoint["cluster"], endpoint["region"], port)
    return namespace(cluster, aws_region(aws_conn_id), port) if cluster else namespace(host, None, port)


def _start(client: Client) -> Start:
    """The hook passes the extras last, so they win."""
    own = {"host": client.stored("host"), "port": client.stored("port"), "database": client.stored("schema")}
    own |= client.extra
    cluster = (own.get("cluster_identifier") or own.get("serverless_work_group")) if own.get("iam") else None
    place = _namespace(own["host"] or "localhost", own["port"], cluster, client.given("aws_conn_id"))
    return Start(place, own["database"], ["public"])


def _start_as_postgres(client: Client) -> Start:
    own = libpq_settings(client)
    host = own.get("host", "localhost")
    cluster = own.get("cluster-identifier") or (None if host.replace(".", "").isdigit() else host.partition(".")[0])
    place = _namespace(host, own.get("port"), cluster, own.get("aws_conn_id", "aws_default"))
    return POSTGRES.start(client)._replace(namespace=place)


def _show_procedure(client: Client, source: StoredSql) -> str:
    name = ".".join(map(Quoting().name, source.path[1:]))
    return str(client.fetch(f"SHOW PROCEDURE {name}({source.name})")[0][0])


def _describe_table(client: Client, path: TablePath) -> Found:
    """``client.connection`` holds the arguments that tell the Data API which cluster to ask, and as whom."""
    place = {"Database": path.database, "Schema": path.schema, "Table": path.table}
    if path.database != client.database.name:  # A workgroup with the express configuration refuses this argument.
        place["ConnectedDatabase"] = client.database.name
    # The names are LIKE patterns, so columns of other tables can come too.
    columns = tuple(
        Column(column["name"], column.get("typeName"))
        for page in client.hook.conn.get_paginator("describe_table").paginate(**place, **client.connection)
        for column in page.get("ColumnList", ())
        if (column.get("schemaName", path.schema), column.get("tableName", path.table)) == path[1:]
    )
    return [CatalogTable(path, columns, is_view=None)] if columns else []


REDSHIFT = Platform(
    "redshift",
    start=_start,
    session=lambda client: [*client.fetch("SELECT current_database(), current_schema()")[0], *client.database.schemas],
    catalog=CatalogQuery(
        _COLUMNS,
        Quoting(backslash_escapes=True, fold=str.lower),
        _PROCEDURES,
        {"view": _VIEWS, "routine": _show_procedure},
        lists_routines_apart=True,
        writes_views_for_session=True,
    ),
    schemas=first_column("SELECT nspname FROM pg_catalog.pg_namespace"),
    system_schemas="information_schema|pg_.*|catalog_history",
    holds_locks=True,
    spell_setting=str.lower,
    ignores_case=True,
    time_limit=POSTGRES.time_limit,
)
REDSHIFT_AS_POSTGRES = REDSHIFT._replace(
    start=_start_as_postgres, database_attribute="database", spell_setting=str, timeouts=POSTGRES.timeouts
)
REDSHIFT_DATA_API = REDSHIFT._replace(session=None, catalog=CatalogRequests(_describe_table), schemas=None)
