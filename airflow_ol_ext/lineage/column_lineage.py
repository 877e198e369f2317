"""An output's edges as a ``columnLineage`` facet."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from openlineage.client.facet_v2 import column_lineage_dataset as spec

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.lineage.graph import Edge, Node, TaskGraph

_DESCRIPTIONS = {
    "IDENTITY": "Copied unchanged",
    "TRANSFORMATION": "Used in an expression",
    "AGGREGATION": "Aggregated",
    "CONDITIONAL": "Tested in a condition",
    "WINDOW": "Partitions or orders a window",
    "SORT": "Orders the rows",
    "JOIN": "Matches rows in a join",
    "FILTER": "Filters the rows",
    "GROUP_BY": "Groups the rows",
}
_STRONGEST_FIRST = ("AGGREGATION", "TRANSFORMATION", "IDENTITY")
_MOST_NOTES = 5
_SUMMARY_LENGTH = 255  # The width of the column in which Marquez stores it.
_MOST_EDGES = 20_000


class _Role(NamedTuple):
    type: str
    subtype: str
    masking: bool


def column_lineage_facet(node: Node, *, with_copies: bool) -> spec.ColumnLineageDatasetFacet:
    by_column = _edges_by_column(node, with_copies)
    whole_dataset = by_column.pop(None, [])
    return spec.ColumnLineageDatasetFacet(
        fields={name: _column_entry(by_column[name]) for name in node.columns if name in by_column},
        dataset=_input_fields(whole_dataset),
        producer=PRODUCER,
    )


def limit_edges(graph: TaskGraph) -> None:
    """Turning more into JSON could take longer than the provider allows, and the whole event would be lost."""
    if sum(len(node.edges) for node in graph.outputs.values()) <= _MOST_EDGES:
        return
    room, left_out = _MOST_EDGES, 0
    for node in graph.outputs.values():
        by_column, node.edges = _edges_by_column(node, with_copies=False), []
        for edges in by_column.values():
            fits = len(edges) <= room
            node.edges += edges if fits else ()
            room, left_out = room - len(edges) * fits, left_out + (not fits)
    if left_out:
        graph.report(f"the lineage of {left_out:,} columns is left out: an event can carry {_MOST_EDGES:,} edges")


def count_copies(graph: TaskGraph) -> int:
    return sum(len(_copied_onto(edge, node)) for node in graph.outputs.values() for edge in set(node.edges))


def summary_of(roles: Collection[tuple[str, str, str, bool]]) -> dict[str, str]:
    """A column's type and description, for backends that do not read ``transformations``.

    >>> summary_of([("INDIRECT", "FILTER", "status", False), ("DIRECT", "AGGREGATION", "price", False)])
    {'transformationType': 'AGGREGATION', 'transformationDescription': 'AGGREGATION: price; FILTER: status'}
    """
    direct = {(subtype, masking) for kind, subtype, _, masking in roles if kind == "DIRECT"}
    strongest = (subtype for subtype in _STRONGEST_FIRST if direct & {(subtype, False), (subtype, True)})
    overall = "MASKED" if direct and all(masking for _, masking in direct) else next(strongest, "INDIRECT")
    fields: dict[str, dict[str, None]] = defaultdict(dict)
    for _, subtype, field, _ in sorted(roles):
        fields[subtype][field] = None
    text = "; ".join(f"{subtype}: {', '.join(names)}" for subtype, names in fields.items())
    shortened = text if len(text) <= _SUMMARY_LENGTH else text[: _SUMMARY_LENGTH - 3] + "..."
    return {"transformationType": overall, "transformationDescription": shortened}


def _edges_by_column(node: Node, with_copies: bool) -> dict[str | None, list[Edge]]:
    by_column: dict[str | None, list[Edge]] = defaultdict(list)
    for edge in dict.fromkeys(node.edges):
        by_column[edge.column].append(edge)
        if with_copies:
            for column in _copied_onto(edge, node):
                by_column[column].append(edge)
    return by_column


def _copied_onto(edge: Edge, node: Node) -> tuple[str, ...]:
    if edge.column is not None:
        return ()
    return tuple(node.columns) if edge.shapes is None else edge.shapes


def _column_entry(edges: list[Edge]) -> spec.Fields:
    summary = summary_of([(edge.type, edge.subtype, edge.field, edge.masking) for edge in edges])
    return spec.Fields(inputFields=_input_fields(edges), **summary)


def _input_fields(edges: Iterable[Edge]) -> list[spec.InputField]:
    """One entry for each source field, with all its roles. The fields whose value flows come first."""
    notes: dict[tuple[DatasetName, str], dict[_Role, list[str]]] = defaultdict(lambda: defaultdict(list))
    for edge in sorted(edges, key=lambda edge: (edge.type, edge.source, edge.field, edge.subtype, edge.masking)):
        notes[edge.source, edge.field][_Role(edge.type, edge.subtype, edge.masking)].append(edge.note)
    return [
        spec.InputField(
            namespace=source.namespace,
            name=source.name,
            field=field,
            transformations=[_transformation(role, role_notes) for role, role_notes in roles.items()],
        )
        for (source, field), roles in notes.items()
    ]


def _transformation(role: _Role, notes: list[str]) -> spec.Transformation:
    description = _DESCRIPTIONS.get(role.subtype, role.subtype)
    if role.masking:
        description += ", and masked"
    if distinct := [note for note in dict.fromkeys(notes) if note]:
        more = ", and more" if len(distinct) > _MOST_NOTES else ""
        description += f" ({', '.join(distinct[:_MOST_NOTES])}{more})"
    return spec.Transformation(type=role.type, subtype=role.subtype, description=description, masking=role.masking)
