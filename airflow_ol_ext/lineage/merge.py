"""Taking the provider's datasets into a graph, so that all it reports stays and our edges agree with its schemas."""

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
    inputs, outputs = _named(inputs, graph.inputs, is_declared), _named(outputs, graph.outputs, is_declared)
    usual = _usual_names(inputs, graph.inputs) | _usual_names(outputs, graph.outputs) if is_copy else {}
    for dataset in inputs:
        _adopt_facets(graph.reads(usual.get(_name(dataset), _name(dataset))), dataset)
    for dataset in outputs:
        if _name(dataset) in graph.undone and _name(dataset) not in graph.outputs and not is_declared:
            continue
        node = graph.writes(usual.get(_name(dataset), _name(dataset)))
        _adopt_facets(node, dataset)
        copied = [edge._replace(source=usual.get(edge.source, edge.source)) for edge in _copied_columns(dataset)]
        if not (graph.has_run or is_declared):
            # The provider asks its operators the same way after a failure or a skip as after a success.
            node.facets.pop("lifecycleStateChange", None)
        if node.name in ours and len(outputs) > 1 and not (is_declared or copied):
            # The provider's SQL parser gives each output of a script the edges of them all.
            node.facets.pop("columnLineage", None)
        if node.edges:  # Ours will replace the provider's facet.
            node.add_edges(edge for edge in copied if edge.source not in ours and all(edge.source))
        elif usual:
            node.add_edges(copied)
    _respell(graph)


def _name(dataset: Any) -> DatasetName:
    return DatasetName(dataset.namespace, dataset.name)


def _named(datasets: Sequence[Any], ours: Collection[DatasetName], is_declared: bool) -> Sequence[Any]:
    """One that lacks a part goes if we have named that end. A declared one stays, for the exit to report."""
    whole = [each for each in datasets if all(_name(each)) and (is_declared or not has_missing_part(*_name(each)))]
    return whole if ours else datasets


def _usual_names(datasets: Sequence[Any], ours: Mapping[DatasetName, Node]) -> dict[DatasetName, DatasetName]:
    """Operators have their own ways: a host's address, a path with no first slash, a table with no database."""

    def ending(name: str, node: Node) -> str:
        return "/" + (name.lower().rpartition(".")[2].strip('"') if node.database else normpath(name).strip("/"))

    theirs = set(map(_name, datasets))
    ends = {node: ending(name.name, node) for name, node in ours.items() if name not in theirs}
    others = theirs - ours.keys()
    alike = {name: [node.name for node in ends if ends[node].endswith(ending(name.name, node))] for name in others}
    return {name: found[0] for name, found in alike.items() if len(found) == 1}


def _adopt_facets(node: Node, dataset: Any) -> None:
    given = dict(dataset.facets or {})
    if _name(dataset) != node.name and node.has_all_columns:
        given.pop("schema", None)  # It may be that of another table than the one that the task used.
    node.facets = given | node.facets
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
    for node in graph.nodes() if spellings else ():
        own = spellings.get(node.name, {})
        columns, node.columns = node.columns.values(), {}
        node.add_columns(Column(own.get(name, name), *rest) for name, *rest in columns)
        for index, edge in enumerate(node.edges):
            field = spellings.get(edge.source, {}).get(edge.field, edge.field)
            column = edge.column and own.get(edge.column, edge.column)
            shapes = edge.shapes and tuple(own.get(name, name) for name in edge.shapes)
            node.edges[index] = edge._replace(column=column, field=field, shapes=shapes)


def _other_spellings(node: Node) -> dict[str, str]:
    given = [field.name for field in getattr(node.facets.get("schema"), "fields", None) or ()]
    by_lower_case = {name.lower(): name for name in given if name not in node.columns}
    missing = set(node.columns).difference(given)
    return {name: by_lower_case[name.lower()] for name in missing if name.lower() in by_lower_case}
