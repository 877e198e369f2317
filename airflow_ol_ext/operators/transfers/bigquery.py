"""How the google provider's transfers name BigQuery's tables and fill their columns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from airflow_ol_ext.databases import bigquery_jobs
from airflow_ol_ext.operators.on_demand import make_hook, services
from airflow_ol_ext.operators.transfers.ends import System, Tables
from airflow_ol_ext.operators.transfers.values import Call, IfThere, Value, listed

# A project may be "example.com:shop", and be set off by a dot or by a colon. After "$" comes a partition.
_TABLE_ID = re.compile(r"(?:(?P<project>.+)[.:])?(?P<dataset>[^.:]+)\.(?P<table>[^.:$]+)(?:\$.*)?")


def hook(conn_id: str, chain: object) -> Any:
    return make_hook("google.cloud.hooks.bigquery.BigQueryHook", gcp_conn_id=conn_id, impersonation_chain=chain)


def _database(gcp_conn_id: str, impersonation_chain: object, project_id: str | None = None) -> object:
    return services().bigquery_catalog(hook(gcp_conn_id, impersonation_chain), project_id)


IN_HOOKS_PROJECT = System("BigQuery", Call(_database, "gcp_conn_id", "impersonation_chain"))
IN_TASKS_PROJECT = System("BigQuery", Call(_database, "gcp_conn_id", "impersonation_chain", IfThere("project_id")))


def tables(system: System, ids: Value, columns: Value | None = None) -> Tables:
    return Tables(system, Call(lambda given: given and list(map(_as_in_sql, listed(given))), ids), columns)


def _as_in_sql(table_id: str) -> str:
    found = _TABLE_ID.fullmatch(table_id)
    return ".".join(f"`{part}`" for part in found.groups() if part) if found else table_id


def schemas_names(schema_fields: Sequence[Mapping[str, Any]] | None) -> list[str]:
    return [field["name"] for field in schema_fields or ()]


def loaded_columns(
    source_format: str, schema_fields: Any, src_fmt_configs: Any, extra_config: Mapping[str, Any] | None = None
) -> object:
    """CSV by position; other formats by name, where `schema_fields` gives the names."""
    options = {**(src_fmt_configs or {}), **(extra_config or {})}
    if bigquery_jobs.loads_by_position(source_format, options):
        return "position"
    return {name: name for name in schemas_names(schema_fields)}


def lifecycle(write_disposition: str, destination_project_dataset_table: str) -> str | None:
    is_whole_table = "$" not in destination_project_dataset_table
    return "OVERWRITE" if write_disposition == "WRITE_TRUNCATE" and is_whole_table else None
