"""Taking the provider's datasets into a graph, so that all it reports stays and our edges agree with its schemas."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Column
from airflow_ol_ext.lineage.graph import Edge, Node, TaskGraph


def adopt(graph: TaskGraph, inputs: Sequence[Any], outputs: Sequence[Any], *, is_declared: bool = False) -> None:
    """``is_declared`` is for a task's inlets and outlets, whose facets a person wrote."""
    ours = {node.name for node in graph.nodes()}
    inputs, outputs = _without_nameless(inputs, graph.inputs), _without_nameless(outputs, graph.outputs)
    for dataset in inputs:
        _adopt_facets(graph.reads(DatasetName(dataset.namespace, dataset.name)), dataset)
    for dataset in outputs:
        node = graph.writes(DatasetName(dataset.namespace, dataset.name))
        _adopt_facets(node, dataset)
        if not (graph.has_run or is_declared):
            # The provider asks its operators the same way after a failure or a skip as after a success.
            node.facets.pop("lifecycleStateChange", None)
        if node.name in ours and len(outputs) > 1 and not (is_declared or any(_copied_columns(dataset))):
            # The provider's SQL parser gives each output of a script the edges of them all.
            node.facets.pop("columnLineage", None)
        if node.edges:  # Ours will replace the provider's facet.
            node.add_edges(edge for edge in _copied_columns(dataset) if edge.source not in ours and all(edge.source))
    _respell(graph)


def _without_nameless(datasets: Sequence[Any], ours: Collection[DatasetName]) -> Sequence[Any]:
    """An empty namespace or name makes the whole event invalid. It goes if we have named that end ourselves."""
    return [dataset for dataset in datasets if not ours or (dataset.namespace and dataset.name)]


def _adopt_facets(node: Node, dataset: Any) -> None:
    node.facets = dict(dataset.facets or {}) | node.facets
    node.input_facets = dict(getattr(dataset, "inputFacets", None) or {}) | node.input_facets
    node.output_facets = dict(getattr(dataset, "outputFacets", None) or {}) | node.output_facets


def _copied_columns(dataset: Any) -> Iterator[Edge]:
    """The provider's transfers mark their edges IDENTITY. Its SQL parser's have no type, and are not trusted."""
    facet = (dataset.facets or {}).get("columnLineage")
    for column, entry in getattr(facet, "fields", {}).items():
        if entry.transformationType == "IDENTITY":
            yield from (Edge(column, DatasetName(each.namespace, each.name), each.field) for each in entry.inputFields)


def _respell(graph: TaskGraph) -> None:
    """Without a catalog our columns are spelt as in the SQL, and Marquez drops an edge whose letter case differs."""
    spellings = {node.name: changes for node in graph.nodes() if (changes := _other_spellings(node))}
    if not spellings:
        return
    for node in graph.nodes():
        own = spellings.get(node.name, {})
        columns, node.columns = node.columns.values(), {}
        node.add_columns(Column(own.get(name, name), *rest) for name, *rest in columns)
        node.edges = [_respelt(edge, own, spellings.get(edge.source, {})) for edge in node.edges]


def _other_spellings(node: Node) -> dict[str, str]:
    given = [field.name for field in getattr(node.facets.get("schema"), "fields", None) or ()]
    by_lower_case = {name.lower(): name for name in given if name not in node.columns}
    missing = set(node.columns).difference(given)
    return {name: by_lower_case[name.lower()] for name in missing if name.lower() in by_lower_case}


def _respelt(edge: Edge, columns: dict[str, str], fields: dict[str, str]) -> Edge:
    return edge._replace(
        column=edge.column and columns.get(edge.column, edge.column),
        field=fields.get(edge.field, edge.field),
        shapes=edge.shapes and tuple(columns.get(name, name) for name in edge.shapes),
    )
