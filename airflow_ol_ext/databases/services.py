"""Databases that operators reach through an API or a command line, and not through a ``DbApiHook``."""

from collections.abc import Mapping
from typing import Any

from airflow_ol_ext.compat.connections import aws_region, connection_for, private_copy
from airflow_ol_ext.databases.live import LiveCatalog, catalog_of
from airflow_ol_ext.databases.platform import Client, Start
from airflow_ol_ext.databases.platforms import athena, redshift
from airflow_ol_ext.databases.platforms.bigquery import BIGQUERY
from airflow_ol_ext.databases.platforms.databricks import DATABRICKS
from airflow_ol_ext.databases.platforms.unknown import UNKNOWN


def bigquery_catalog(
    hook: Any, project: str | None = None, dataset: str | None = None, datasets_project: str | None = None
) -> LiveCatalog:
    """``hook`` is a ``BigQueryHook``. Its own project is asked for only if none is given, as that takes credentials."""
    client = _client(hook)
    catalog = LiveCatalog(BIGQUERY, client, Start("bigquery", project or client.hook.project_id, [dataset]))
    catalog.database = client.database = catalog.database._replace(schema_database=datasets_project or "")
    return catalog


def athena_catalog(hook: Any, catalog: str | None = None, database: str | None = None) -> LiveCatalog:
    """``hook`` is an ``AthenaHook``."""
    client = _client(hook)
    start = Start(athena.namespace(aws_region(client.hook)), catalog or athena.DEFAULT_CATALOG, [database or "default"])
    live = LiveCatalog(athena.ATHENA_API, client, start)
    live.providers_start = start._replace(namespace=athena.namespace(str(client.hook.region_name)))
    return live


def redshift_data_catalog(
    hook: Any,
    database: str | None,
    *,
    cluster_identifier: str | None = None,
    workgroup_name: str | None = None,
    db_user: str | None = None,
    secret_arn: str | None = None,
) -> LiveCatalog:
    """``hook`` is a ``RedshiftDataHook``."""
    cluster = cluster_identifier or workgroup_name
    if not cluster:
        raise ValueError("neither a cluster_identifier nor a workgroup_name says which Redshift this is")
    access = {
        "ClusterIdentifier": cluster_identifier,
        "WorkgroupName": workgroup_name,
        "DbUser": db_user,
        "SecretArn": secret_arn,
    }
    client = Client(private_copy(hook, None), {name: value for name, value in access.items() if value})
    # A workgroup may be given as arn:aws:redshift-serverless:region:account:workgroup/id.
    region = cluster.split(":")[3] if cluster.startswith("arn:") else aws_region(client.hook)
    start = Start(redshift.namespace(cluster.rpartition("/")[2], region), database, ["public"])
    return LiveCatalog(redshift.REDSHIFT_DATA_API, client, start)


def databricks_catalog(hook: Any, catalog: str | None = None, schema: str | None = None) -> LiveCatalog:
    """``hook`` is a ``DatabricksHook``."""
    client = _client(hook)
    start = Start(DATABRICKS.start(client).namespace, catalog, [schema or "default"])
    return LiveCatalog(DATABRICKS, client, start)


def cassandra_catalog(conn_id: str) -> LiveCatalog:
    """Named from the connection alone: making Cassandra's hook already resolves the cluster's hosts."""
    client = Client(None, connection_for(conn_id))
    first_host = (client.stored("host") or "localhost").partition(",")[0].strip()
    start = Start(f"cassandra://{first_host}:{client.stored('port') or 9042}", schemas=[client.stored("schema")])
    return LiveCatalog(UNKNOWN, client, start)


def dynamodb_catalog(hook: Any) -> LiveCatalog:
    """``hook`` is a ``DynamoDBHook``."""
    client = _client(hook)
    return LiveCatalog(UNKNOWN, client, Start("://".join(filter(None, ["dynamodb", aws_region(client.hook)]))))


def catalog_of_record(hook: Any, database: str | None, schema: str | None, cluster: Mapping[str, Any]) -> LiveCatalog:
    """From what a hook recorded beside a statement."""
    kinds = {ancestor.__name__ for ancestor in type(hook).__mro__}
    if "BigQueryHook" in kinds:
        return bigquery_catalog(hook, None, schema, database)
    if "AthenaHook" in kinds:
        return athena_catalog(hook, database, schema)
    if "DatabricksHook" in kinds:
        return databricks_catalog(hook, database, schema)
    if "RedshiftDataHook" in kinds:
        return redshift_data_catalog(hook, database, **cluster)
    if "SpannerHook" in kinds:
        raise ValueError("SpannerHook does not record which database its SQL ran in")
    return catalog_of(hook, database=database, schema=schema)


def _client(hook: Any) -> Client:
    return Client(private_copy(hook, None), None)
