"""Amazon Athena, through its driver or through its API."""

import re
from functools import partial

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import part_by_part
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


def _get_table(client: Client, path: TablePath) -> list[CatalogTable]:
    """A query of the information schema would be billed, and wait in the workgroup's queue."""
    service = client.login().client if client.connection else client.hook.get_conn()
    catalog = re.sub(rf"^{DEFAULT_CATALOG}\b", DEFAULT_CATALOG, path.database, flags=re.IGNORECASE)
    answer = service.get_table_metadata(CatalogName=catalog, DatabaseName=path.schema, TableName=path.table)
    found = answer["TableMetadata"]
    fields = [*found.get("Columns", ()), *found.get("PartitionKeys", ())]
    columns = tuple(Column(field["Name"], field.get("Type"), field.get("Comment")) for field in fields)
    return [CatalogTable(path, columns, "VIEW" in found.get("TableType", ""))]


ATHENA = Platform("athena", start=_start, catalog=partial(part_by_part, _get_table), spell_setting=str.lower)
ATHENA_API = ATHENA._replace(spell_setting=str, spelling="athena", ignores_case=True)
