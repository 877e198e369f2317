"""Amazon Athena, through its driver or through its API."""

from __future__ import annotations

import re
from collections.abc import Sequence

from airflow_ol_ext.databases.platform import Answer, Client, Start
from airflow_ol_ext.databases.platforms.trino import TRINO
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

DEFAULT_CATALOG = "AwsDataCatalog"


def namespace(region: str | None, domain: str = "amazonaws.com") -> str:
    return "awsathena://" + ".".join(filter(None, ("athena", region, domain)))


def _start(client: Client) -> Start:
    region = client.hook.region_name or client.extra.get("region_name")
    return Start(
        namespace(region, client.extra.get("aws_domain", "amazonaws.com")),
        client.extra.get("catalog", DEFAULT_CATALOG),
        [client.stored("schema") or "default"],
    )


def _get_tables(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    service = client.hook.get_conn()
    tables = []
    for path in wanted:
        try:
            found = service.get_table_metadata(
                CatalogName=_catalog_as_in_the_api(path.database), DatabaseName=path.schema, TableName=path.table
            )["TableMetadata"]
        except service.exceptions.MetadataException as error:
            if not re.search("not ?found", str(error), re.IGNORECASE):
                raise
            continue
        fields = [*found.get("Columns", ()), *found.get("PartitionKeys", ())]
        columns = tuple(Column(field["Name"], field.get("Type"), field.get("Comment")) for field in fields)
        tables.append(CatalogTable(path, columns, "VIEW" in found.get("TableType", "")))
    return Answer(tables)


def _catalog_as_in_the_api(name: str) -> str:
    return re.sub(rf"^{DEFAULT_CATALOG}\b", DEFAULT_CATALOG, name, flags=re.IGNORECASE)


ATHENA = TRINO._replace(dialect="athena", start=_start)
ATHENA_API = ATHENA._replace(catalog=_get_tables, spell_setting=str, spelling="athena", ignores_case=True)
