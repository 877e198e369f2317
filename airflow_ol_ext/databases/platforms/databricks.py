"""Databricks. Unity Catalog's API is asked, as any statement would start a stopped warehouse or cluster."""

from functools import partial
from urllib.parse import quote

from airflow_ol_ext.compat.connections import databricks_get
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath


def _start(client: Client) -> Start:
    """The hook passes the connection's extras last, so they win."""
    catalog, schema = (client.extra.get(name, client.given(name)) for name in ("catalog", "schema"))
    return Start(f"databricks://{client.hook.host or 'localhost'}", catalog, [schema or "default"])


def _session(client: Client) -> list[str | None]:
    endpoint = "2.1/unity-catalog/current-metastore-assignment"
    return [client.database.name or databricks_get(client.hook, endpoint, client.seconds).get("default_catalog_name")]


def _get_table(client: Client, path: TablePath) -> list[CatalogTable]:
    if path.database in ("", "hive_metastore"):  # That can be read only through a warehouse.
        return []
    table = databricks_get(client.hook, "2.1/unity-catalog/tables/" + quote(".".join(path), ""), client.seconds)
    fields = sorted(table.get("columns", ()), key=lambda field: field.get("position", 0))
    columns = tuple(Column(field["name"], field.get("type_name"), field.get("comment")) for field in fields)
    return [CatalogTable(path, columns, "VIEW" in table.get("table_type", ""), table.get("comment"))] if columns else []


_GET_TABLES = partial(part_by_part, _get_table, at_once=8)
DATABRICKS = Platform(
    "databricks", start=_start, session=_session, catalog=_GET_TABLES, spell_setting=str.lower, files_on="dbfs:"
)
