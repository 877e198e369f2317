"""A task's graph as OpenLineage datasets and facets."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import attrs
from openlineage.client.event_v2 import InputDataset, OutputDataset
from openlineage.client.facet_v2 import (
    datasource_dataset,
    documentation_dataset,
    lifecycle_state_change_dataset,
    schema_dataset,
    sql_job,
    symlinks_dataset,
)

from airflow_ol_ext._producer import PRODUCER, UNKNOWN_TYPE
from airflow_ol_ext.databases.names import other_names
from airflow_ol_ext.databases.snapshot import Column
from airflow_ol_ext.lineage.column_lineage import column_lineage_facet
from airflow_ol_ext.lineage.graph import Node, Statistics, TaskGraph
from airflow_ol_ext.lineage.sql_text import joined

_ONLY_ON_OUTPUTS = frozenset({"columnLineage", "lifecycleStateChange"})


def input_dataset(node: Node) -> InputDataset:
    # Only what is written has column lineage: a table that is also read must not carry it twice.
    given = {name: facet for name, facet in node.facets.items() if name not in _ONLY_ON_OUTPUTS}
    return InputDataset(
        namespace=node.name.namespace,
        name=node.name.name,
        facets=_with_schema(node.columns | node.former_columns, dict(_identity(node)) | given),
        inputFacets=dict(_statistics("input", node.read)) | node.input_facets,
    )


def output_dataset(node: Node, *, with_copies: bool) -> OutputDataset:
    facets = dict(_identity(node)) | dict(_lifecycle(node)) | node.facets
    if node.edges:
        facets["columnLineage"] = column_lineage_facet(node, with_copies=with_copies)
    return OutputDataset(
        namespace=node.name.namespace,
        name=node.name.name,
        facets=_with_schema(node.columns, facets),
        outputFacets=dict(_statistics("output", node.written)) | node.output_facets,
    )


def job_facets(graph: TaskGraph) -> dict[str, Any]:
    given = graph.job_facets.get("sql")
    if not (graph.sql or given):
        return dict(graph.job_facets)
    dialect = next(iter(graph.dialects)) if len(graph.dialects) == 1 else None
    has_dialect = "dialect" in attrs.fields_dict(sql_job.SQLJobFacet)  # Older clients have none.
    named: dict[str, Any] = {"dialect": dialect or getattr(given, "dialect", None)} if has_dialect else {}
    query = joined(graph.sql or [graph.job_facets["sql"].query])
    return graph.job_facets | {"sql": sql_job.SQLJobFacet(query=query, producer=PRODUCER, **named)}


def _with_schema(columns: Mapping[str, Column], facets: dict[str, Any]) -> dict[str, Any]:
    """A ready-made schema stays, with any field that an edge needs added: backends drop the edge otherwise."""
    given = list(getattr(facets.get("schema"), "fields", None) or ())
    given_names = {field.name for field in given}
    added = [
        schema_dataset.SchemaDatasetFacetFields(name=name, type=kind or UNKNOWN_TYPE, description=description)
        for name, kind, description in columns.values()
        if name not in given_names
    ]
    return facets | {"schema": schema_dataset.SchemaDatasetFacet(given + added, producer=PRODUCER)} if added else facets


def _identity(node: Node) -> Iterator[tuple[str, Any]]:
    namespace, name = node.name
    if node.database and (uri := node.database.uri):
        yield "dataSource", datasource_dataset.DatasourceDatasetFacet(name=namespace, uri=uri, producer=PRODUCER)
    others: list[tuple[str, str]] = [*other_names(namespace, name)] if node.database or node.kind else []
    others += [(node.database.other_namespace, name)] if node.database and node.database.other_namespace else []
    # DataHub would put a Hive table in the dataset's place if the type were TABLE.
    if links := [symlinks_dataset.Identifier(*other, "ALIAS") for other in dict.fromkeys(others) if other != node.name]:
        yield "symlinks", symlinks_dataset.SymlinksDatasetFacet(identifiers=links, producer=PRODUCER)
    if node.description:
        text = documentation_dataset.DocumentationDatasetFacet(description=node.description, producer=PRODUCER)
        yield "documentation", text
    if node.kind and (facet := _newer_facet("dataset_type_dataset", "DatasetTypeDatasetFacet")):
        yield "datasetType", facet(datasetType=node.kind, producer=PRODUCER)


def _lifecycle(node: Node) -> Iterator[tuple[str, Any]]:
    spec = lifecycle_state_change_dataset
    if node.lifecycle:
        previous = node.previous_name and spec.PreviousIdentifier(**node.previous_name._asdict())
        change = spec.LifecycleStateChangeDatasetFacet(
            lifecycleStateChange=spec.LifecycleStateChange(node.lifecycle),
            previousIdentifier=previous or None,
            producer=PRODUCER,
        )
        yield "lifecycleStateChange", change


def _statistics(side: str, counted: Statistics | None) -> Iterator[tuple[str, Any]]:
    module, name = f"{side}_statistics_{side}_dataset", f"{side.title()}Statistics{side.title()}DatasetFacet"
    if counted and (facet := _newer_facet(module, name)):
        values = {"rowCount": counted.rows, "size": counted.size, "fileCount": counted.files}
        known = {key: values[key] for key in attrs.fields_dict(facet) if key in values}
        yield f"{side}Statistics", facet(**known, producer=PRODUCER)


def _newer_facet(module: str, name: str) -> Any:
    """The facet's class, or None where the installed client is too old to have it."""
    try:
        return getattr(import_module(f"openlineage.client.generated.{module}"), name)
    except ImportError:
        return None
