"""BigQuery."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from airflow_ol_ext.databases.platform import Answer, Client, Platform, Start
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, TablePath

_NOT_FOUND = 404
_REQUESTS_AT_ONCE = 8


def _get_tables(client: Client, database: Database, wanted: Sequence[TablePath]) -> Answer:
    """One request a table: these are free, and a query of INFORMATION_SCHEMA is billed."""
    service = client.hook.get_client(project_id=database.name or None)
    real = [path for path in wanted if all(path) and "*" not in path.table and "INFORMATION_SCHEMA" not in str(path)]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return Answer([table for table in pool.map(partial(_get_table, service, client.seconds), real) if table])


def _get_table(service: Any, seconds: float, path: TablePath) -> CatalogTable | None:
    try:
        table = service.get_table(".".join(path), timeout=seconds, retry=None)
    except Exception as error:
        if getattr(error, "code", None) == _NOT_FOUND:
            return None
        raise
    columns = tuple(Column(field.name, field.field_type, field.description) for field in table.schema)
    return CatalogTable(path, columns, "VIEW" in (table.table_type or ""), table.description) if columns else None


BIGQUERY = Platform(
    "bigquery",
    start=lambda client: Start("bigquery", client.hook.project_id),
    catalog=_get_tables,
    spelling="bigquery",
)
