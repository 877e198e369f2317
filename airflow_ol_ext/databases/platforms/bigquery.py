"""BigQuery."""

from collections.abc import Sequence

from airflow_ol_ext.databases.platform import Client, Platform, Start
from airflow_ol_ext.databases.queries import part_by_part
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, TablePath


def _get_tables(client: Client, wanted: Sequence[TablePath]) -> list[CatalogTable]:
    """One request a table: these are free, and a query of INFORMATION_SCHEMA is billed."""
    service = client.hook.get_client(project_id=client.database.name or None)

    def get(_: Client, path: TablePath) -> list[CatalogTable]:
        table = service.get_table(".".join(path), timeout=client.seconds, retry=None)
        columns = tuple(Column(field.name, field.field_type, field.description) for field in table.schema)
        return [CatalogTable(path, columns, "VIEW" in (table.table_type or ""), table.description)] if columns else []

    real = [path for path in wanted if all(path) and "*" not in path.table and "INFORMATION_SCHEMA" not in str(path)]
    return part_by_part(get, client, real, at_once=8)


BIGQUERY = Platform(
    "bigquery", start=lambda client: Start("bigquery", client.hook.project_id), catalog=_get_tables, spelling="bigquery"
)
