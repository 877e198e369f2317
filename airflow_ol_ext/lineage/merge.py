"""Taking the provider's datasets into a graph, so that all it reports stays and our edges agree with its schemas."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from posixpath import normpath
from typing import Any

from airflow_ol_ext.databases.names import DatasetName, has_missing_part
from airflow_ol_ext.databases.snapshot import Column
from airflow_ol_ext.lineage.graph import Edge, Node, TaskGraph


def adopt(
    graph: TaskGraph, inputs: Sequence[Any], outputs: Sequence[Any], *, is_declared: bool = False, is_copy: bool = False
) -> None:
    """``is_declared`` is for inlets and outlets, which a person wrote. With ``is_copy``, they are ends that we know."""
    ours = {node.name for node in graph.nodes()}
    read, written = (
        {_name(each): each for each in datasets if is_declared or not known or _is_whole(_name(each))}
        for datasets, known in ((inputs, graph.inputs), (outputs, graph.outputs))
    )
    usual = _usual_names(read, graph.inputs) | _usual_names(written, graph.outputs) if is_copy else {}
    for name, dataset in read.items():
        _adopt_facets(graph.reads(usual.get(name, name)), dataset)
    for name, dataset in written.items():
        node = graph.writes(usual.get(name, name))
        _adopt_facets(node, dataset)
        copied = [edge._replace(source=usual.get(edge.source, edge.source)) for edge in _copied_columns(dataset)]
        if not (graph.has_run or is_declared):
            # The provider asks its operators the same way after a failure or a skip as after a success.
            node.facets.pop("lifecycleStateChange", None)
        if node.name in ours and len(written) > 1 and not (is_declared or copied):
            # The provider's SQL parser gives each output of a script the edges of them all.
            node.facets.pop("columnLineage", None)
        if node.edges:  # Ours will replace the provider's facet.
            node.add_edges(edge for edge in copied if edge.source not in ours and _is_whole(edge.source))
        elif usual:
            node.add_edges(copied)
    _respell(graph)


def _name(dataset: Any) -> DatasetName:
    return DatasetName(dataset.namespace, dataset.name)


def _is_whole(name: DatasetName) -> bool:
    """One that is not goes if we have named that end ourselves. An empty part makes the whole event invalid."""
    return all(name) and not has_missing_part(*name)


def _usual_names(theirs: Collection[DatasetName], ours: Mapping[DatasetName, Node]) -> dict[DatasetName, DatasetName]:
    """Operators have their own ways: a host's address, a path with no first slash, a table with no database."""

    def ending(name: str, node: Node) -> str:
        return "/" + (name.lower().rpartition(".")[2].strip('"') if node.database else normpath(name).strip("/"))

    endings = {node: ending(name.name, node) for name, node in ours.items() if name not in theirs}
    alike = {
        name: [node.name for node, end in endings.items() if end.endswith(ending(name.name, node))]
        for name in theirs
        if name not in ours
    }
    return {name: found[0] for name, found in alike.items() if len(found) == 1}


def _adopt_facets(node: Node, dataset: Any) -> None:
    node.facets = dict(dataset.facets or {}) | node.facets
    node.input_facets = dict(getattr(dataset, "inputFacets", None) or {}) | node.input_facets
    node.output_facets = dict(getattr(dataset, "outputFacets", None) or {}) | node.output_facets


def _copied_columns(dataset: Any) -> Iterator[Edge]:
    """The provider's transfers mark their edges IDENTITY. Its SQL parser's have no type, and are not trusted."""
    facet = (dataset.facets or {}).get("columnLineage")
    for column, entry in getattr(facet, "fields", {}).items():
        if entry.transformationType == "IDENTITY":
            yield from (Edge(column, _name(each), each.field) for each in entry.inputFields)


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
