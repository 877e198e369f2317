"""Amazon Athena, through its driver or through its API."""

import base64
import json
import re
from typing import Any

from airflow_ol_ext.databases.definitions import Found, StoredSql, defined
from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import CatalogRequests
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath

DEFAULT_CATALOG = "AwsDataCatalog"


def namespace(region: str | None, domain: str = "amazonaws.com") -> str:
    return "awsathena://" + ".".join(filter(None, ("athena", region, domain)))


def _start(client: Client) -> Start:
    """The driver is given the extras of both of the hook's connections. It has no option ``catalog``."""
    extra = client.hook.conn.extra_dejson
    return Start(
        namespace(extra.get("region_name") or client.hook.region_name, client.extra.get("aws_domain", "amazonaws.com")),
        extra.get("catalog_name", DEFAULT_CATALOG),
        [extra.get("schema_name") or client.stored("schema") or "default"],
    )


def _service(client: Client) -> Any:
    return client.login().client if client.connection else client.hook.get_conn()


def _catalog_name(name: str) -> str:
    return re.sub(rf"^{DEFAULT_CATALOG}\b", DEFAULT_CATALOG, name, flags=re.IGNORECASE)


def _listed(client: Client, request: str, key: str, **place: str) -> list[Any]:
    pages = _service(client).get_paginator(request).paginate(CatalogName=_catalog_name(client.database.name), **place)
    return [each for page in pages for each in page.get(key, ())]


def _get_table(client: Client, path: TablePath) -> Found:
    """A query of the information schema would be billed, and wait in the workgroup's queue."""
    if not path.table:
        listed = _listed(client, "list_table_metadata", "TableMetadataList", DatabaseName=path.schema)
        return [table for each in listed for table in _table(client, path._replace(table=each["Name"]), each)]
    place = {"CatalogName": _catalog_name(path.database), "DatabaseName": path.schema, "TableName": path.table}
    return _table(client, path, _service(client).get_table_metadata(**place)["TableMetadata"])


def _table(client: Client, path: TablePath, found: Any) -> Found:
    fields = [*found.get("Columns", ()), *found.get("PartitionKeys", ())]
    columns = tuple(Column(field["Name"], field.get("Type"), field.get("Comment")) for field in fields)
    sources = [_view(client, path)] if "VIEW" in found.get("TableType", "") else []
    return defined([CatalogTable(path, columns)], sources, client.database)


def _view(client: Client, path: TablePath) -> StoredSql:
    """Glue has it, as JSON in base 64 in a comment."""
    view, region = StoredSql(path, "view"), _service(client).meta.region_name
    if _catalog_name(path.database) != DEFAULT_CATALOG:
        return view._replace(problem="it is not in this account's Glue catalog")
    try:
        session = client.login().session if client.connection else client.hook.get_session()
        table = session.client("glue", region_name=region).get_table(DatabaseName=path.schema, Name=path.table)["Table"]
        if not (encoded := re.fullmatch(r"/\* Presto View: (\S+) \*/", table.get("ViewOriginalText", ""))):
            return view._replace(problem="another engine than Athena made it")
        saved = json.loads(base64.b64decode(encoded[1]))
        return view._replace(text=saved["originalSql"], schemas=[saved.get("schema") or path.schema])
    except Exception as error:
        return view.failed(error)


ATHENA = Platform(
    "athena",
    start=_start,
    catalog=CatalogRequests(_get_table),
    schemas=lambda client: [each["Name"] for each in _listed(client, "list_databases", "DatabaseList")],
    spell_setting=str.lower,
)
ATHENA_API = ATHENA._replace(spell_setting=str, spelling="athena", ignores_case=True)
