"""The nodes of a flow as OpenLineage datasets with typed facets."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import attrs
from openlineage.client.event_v2 import InputDataset, OutputDataset
from openlineage.client.facet_v2 import (
    datasource_dataset,
    documentation_dataset,
    lifecycle_state_change_dataset,
    output_statistics_output_dataset,
    schema_dataset,
)

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.datasets.column_lineage import column_lineage_facet
from airflow_ol_ext.datasets.flow import Column, Node, Statistics


class DatasetBuilder(NamedTuple):
    disabled_facets: Collection[str]
    with_copies: bool

    def input(self, node: Node) -> InputDataset:
        counted = self._enabled(_input_statistics(node.read))
        # Only what is written has column lineage: a table that is also read must not carry it twice.
        given = {name: facet for name, facet in node.facets.items() if name not in _ONLY_ON_OUTPUTS}
        return InputDataset(
            namespace=node.name.namespace,
            name=node.name.name,
            facets=self._with_schema(node.columns | node.former_columns, self._enabled(_identity(node)) | given),
            inputFacets=counted | node.input_facets,
        )

    def output(self, node: Node) -> OutputDataset:
        facets = self._enabled(_identity(node)) | self._enabled(_lifecycle(node)) | node.facets
        if node.edges and "columnLineage" not in self.disabled_facets:
            facets["columnLineage"] = column_lineage_facet(node, with_copies=self.with_copies)
        return OutputDataset(
            namespace=node.name.namespace,
            name=node.name.name,
            facets=self._with_schema(node.columns, facets),
            outputFacets=self._enabled(_output_statistics(node.written)) | node.output_facets,
        )

    def _enabled(self, facets: Iterator[tuple[str, Any]]) -> dict[str, Any]:
        return {name: facet for name, facet in facets if name not in self.disabled_facets}

    def _with_schema(self, columns: Mapping[str, Column], facets: dict[str, Any]) -> dict[str, Any]:
        if columns and "schema" not in self.disabled_facets:
            facets["schema"] = _schema(columns.values(), facets.get("schema"))
        return facets


_ONLY_ON_OUTPUTS = frozenset({"columnLineage", "lifecycleStateChange"})


def _schema(columns: Iterable[Column], given: Any) -> Any:
    """A ready-made schema stays, with any field that an edge needs added: backends drop the edge otherwise."""
    given_fields = list(getattr(given, "fields", None) or ())
    given_names = {field.name for field in given_fields}
    added = [
        schema_dataset.SchemaDatasetFacetFields(name=column.name, type=column.type, description=column.description)
        for column in columns
        if column.name not in given_names
    ]
    if given is not None and not added:
        return given
    return schema_dataset.SchemaDatasetFacet(fields=given_fields + added, producer=PRODUCER)


def _identity(node: Node) -> Iterator[tuple[str, Any]]:
    if node.source_uri:
        source = datasource_dataset.DatasourceDatasetFacet(
            name=node.name.namespace, uri=node.source_uri, producer=PRODUCER
        )
        yield "dataSource", source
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


def _output_statistics(counted: Statistics | None) -> Iterator[tuple[str, Any]]:
    if counted:
        yield "outputStatistics", _counts(output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet, counted)


def _input_statistics(counted: Statistics | None) -> Iterator[tuple[str, Any]]:
    if counted and (facet := _newer_facet("input_statistics_input_dataset", "InputStatisticsInputDatasetFacet")):
        yield "inputStatistics", _counts(facet, counted)


def _counts(facet: Any, counted: Statistics) -> Any:
    values = {"rowCount": counted.rows, "size": counted.size, "fileCount": counted.files}
    known = attrs.fields_dict(facet)
    return facet(**{name: value for name, value in values.items() if name in known}, producer=PRODUCER)


def _newer_facet(module: str, name: str) -> Any:
    """The facet's class, or None where the installed client is too old to have it."""
    try:
        return getattr(import_module(f"openlineage.client.generated.{module}"), name)
    except ImportError:
        return None
