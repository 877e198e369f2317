"""What Astronomer Cosmos keeps on an operator after it has run dbt."""

from typing import Any

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.lineage.steps import DbtModel, Step
from airflow_ol_ext.operators.selection import are_connections_selected


def models_built(operator: Any) -> list[Step]:
    """Cosmos keeps an event for each node that succeeded, and never sends it. Only those name a model's tables."""
    events = getattr(operator, "openlineage_events_completes", None)
    # There is no connection where the profile is a file of the team's own.
    connection = getattr(getattr(getattr(operator, "profile_config", None), "profile_mapping", None), "conn_id", None)
    if not events or (connection and not are_connections_selected(connection)):
        return []
    models: list[Step] = []
    for event in events:
        facets = event.job.facets or {}
        is_python = str(getattr(facets.get("dbt_node"), "original_file_path", "")).endswith(".py")
        if "sql" in facets and len(event.outputs or ()) == 1 and not is_python:
            output = event.outputs[0]
            dialect = getattr(facets["sql"], "dialect", None) or output.namespace.partition(":")[0]
            inputs = tuple(map(_name, event.inputs or ()))
            models.append(DbtModel(connection, facets["sql"].query, dialect, _name(output), inputs, _edges(output)))
    return models


def _name(dataset: Any) -> DatasetName:
    return DatasetName(dataset.namespace, dataset.name)


def _edges(output: Any) -> frozenset[tuple[str, DatasetName]]:
    columns = getattr((output.facets or {}).get("columnLineage"), "fields", None) or {}
    return frozenset((column, _name(source)) for column, entry in columns.items() for source in entry.inputFields)
