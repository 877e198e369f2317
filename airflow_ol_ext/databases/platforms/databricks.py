"""Databricks. Unity Catalog's API is asked, as any statement would start a stopped warehouse or cluster."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from airflow_ol_ext.compat.connections import databricks_get
from airflow_ol_ext.databases.definitions import Found, StoredSql, defined, quoted_name
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogRequests
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

_VIEW_KINDS = {"VIEW": "view", "METRIC_VIEW": "view", "MATERIALIZED_VIEW": "materialized view"}


def _start(client: Client) -> Start:
    """The hook passes the connection's extras last, so they win."""
    catalog, schema = (client.extra.get(name, client.given(name)) for name in ("catalog", "schema"))
    return Start(f"databricks://{client.hook.host or 'localhost'}", catalog, [schema or "default"])


def _ask(client: Client, endpoint: str) -> Any:
    return databricks_get(client.hook, "2.1/unity-catalog/" + endpoint, client.seconds)


def _listed(client: Client, things: str, **place: str) -> Iterator[Any]:
    page: dict[str, Any] = {"catalog_name": client.database.name, **place, "max_results": 0}
    while page.get("page_token", True):
        answer = _ask(client, f"{things}?{urlencode(page)}")
        yield from answer.get(things, ())
        page["page_token"] = answer.get("next_page_token")


def _each(client: Client, things: str, path: TablePath) -> list[tuple[TablePath, Any]]:
    if path.database in ("", "hive_metastore"):  # That can be read only through a warehouse.
        return []
    if path.table:
        return [(path, _ask(client, f"{things}/{quote('.'.join(path), '')}"))]
    return [(path._replace(table=each["name"]), each) for each in _listed(client, things, schema_name=path.schema)]


def _get_tables(client: Client, wanted: TablePath) -> Found:
    tables, sources = [], []
    for path, table in _each(client, "tables", wanted):
        fields = sorted(table.get("columns", ()), key=lambda field: field.get("position", 0))
        columns = tuple(Column(field["name"], field.get("type_name"), field.get("comment")) for field in fields)
        tables += [CatalogTable(path, columns, False, table.get("comment"))] if columns else []
        if kind := _VIEW_KINDS.get(table.get("table_type")):
            made_in = table.get("properties", {}).get("view.catalogAndNamespace.part.1", path.schema)
            sources.append(StoredSql(path, kind, table.get("view_definition") or "", schemas=[made_in]))
        for field in fields:
            if text := json.loads(field.get("type_json") or "{}").get("metadata", {}).get("delta.generationExpression"):
                sources.append(StoredSql(path, "computed", text, field["name"]))
    return defined(tables, sources, client.database)


def _get_functions(client: Client, wanted: TablePath) -> Found:
    return [_function(path, each, client).definition() for path, each in _each(client, "functions", wanted)]


def _function(path: TablePath, function: Any, client: Client) -> StoredSql:
    if function.get("routine_body") != "SQL":
        return StoredSql(path, "routine", problem=f"it is written in {function.get('external_language') or 'no SQL'}")
    parameters = ", ".join(
        f"`{each['name']}` {each['type_text']}"
        + (f" DEFAULT {given}" if (given := each.get("parameter_default")) else "")
        for each in function.get("input_params", {}).get("parameters", ())
    )
    start, body = f"{quoted_name(path, client.database)}({parameters})", function.get("routine_definition")
    returns = ("TABLE " if function.get("data_type") == "TABLE_TYPE" else "") + function.get("full_data_type", "")
    text = f"FUNCTION {start} RETURNS {returns} RETURN" if returns else f"PROCEDURE {start} LANGUAGE SQL AS"
    return StoredSql(path, "routine", f"CREATE {text}\n{body}" if body else "", schemas=[path.schema])


DATABRICKS = Platform(
    "databricks",
    start=_start,
    session=lambda client: [
        client.database.name or _ask(client, "current-metastore-assignment").get("default_catalog_name")
    ],
    catalog=CatalogRequests(_get_tables, _get_functions, at_once=8),
    schemas=lambda client: [schema["name"] for schema in _listed(client, "schemas")],
    spell_setting=str.lower,
    files_on="dbfs:",
)
