"""A task's graph as OpenLineage datasets and facets."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import attrs
from openlineage.client.event_v2 import InputDataset, OutputDataset
from openlineage.client.facet_v2 import (
    DatasetFacet,
    datasource_dataset,
    documentation_dataset,
    lifecycle_state_change_dataset,
    schema_dataset,
    sql_job,
    symlinks_dataset,
)
from openlineage.client.facet_v2 import column_lineage_dataset as spec

from airflow_ol_ext._producer import PRODUCER, READS_FACET, UNKNOWN_TYPE, WRITES_FACET, own_facet
from airflow_ol_ext.databases.names import DatasetName, other_names
from airflow_ol_ext.databases.snapshot import Column
from airflow_ol_ext.lineage.graph import Edge, Node, Read, Statistics, TaskGraph, Write
from airflow_ol_ext.lineage.sql_text import joined
from airflow_ol_ext.lineage.steps import ANYWHERE, OWN_DATASETS, Moment, Scope
from airflow_ol_ext.protocol.typed import facet_map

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
_MOST_UNSEEN = 20
_LEAST_BYTES_AN_EDGE = 150

_ONLY_ON_OUTPUTS = frozenset({"columnLineage", "lifecycleStateChange"})


class _Role(NamedTuple):
    type: str
    subtype: str
    masking: bool


def _column_lineage_facet(node: Node, *, with_copies: bool) -> spec.ColumnLineageDatasetFacet:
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
        message = f"the lineage of {left_out:,} columns is left out: an event can carry {_MOST_EDGES:,} edges"
        graph.report(message, hides=OWN_DATASETS)


def copies_fit(graph: TaskGraph, most_bytes: int) -> bool:
    """They can run to millions, and are not worth making only for the exit to shed them."""
    count = sum(len(_copied_onto(edge, node)) for node in graph.outputs.values() for edge in set(node.edges))
    return count * _LEAST_BYTES_AN_EDGE <= most_bytes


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


def input_dataset(node: Node, numbers: Mapping[Moment, int]) -> InputDataset:
    # Only what is written has column lineage: a table that is also read must not carry it twice.
    given = {name: facet for name, facet in node.facets.items() if name not in _ONLY_ON_OUTPUTS}
    return InputDataset(
        namespace=node.name.namespace,
        name=node.name.name,
        facets=_with_schema(node.columns | node.former_columns, dict(_identity(node)) | given),
        inputFacets=dict(_statistics("input", node.read)) | node.input_facets | _reads(node, numbers),
    )


def output_dataset(node: Node, *, with_copies: bool) -> OutputDataset:
    facets = dict(_identity(node)) | dict(_lifecycle(node)) | node.facets
    if node.edges:
        facets["columnLineage"] = _column_lineage_facet(node, with_copies=with_copies)
    return OutputDataset(
        namespace=node.name.namespace,
        name=node.name.name,
        facets=_with_schema(node.columns, facets),
        outputFacets=dict(_statistics("output", node.written)) | node.output_facets | _writes(node),
    )


def _reads(node: Node, numbers: Mapping[Moment, int]) -> dict[str, Any]:
    def entry(number: int, read: Read) -> dict[str, Any]:
        since = numbers[read.since] if read.since else number
        return _entry(number, read._replace(since=None), node) | ({"since": since} if since < number else {})

    return _steps_facet(READS_FACET, node, [entry(*step) for step in node.read_steps])


def _writes(node: Node) -> dict[str, Any]:
    kept = list(dict.fromkeys(edge.column for edge in node.edges if edge.keeps_values and edge.column))
    return _steps_facet(WRITES_FACET, node, [_entry(*step, node) for step in node.write_steps], kept=kept)


def _steps_facet(name: str, node: Node, steps: list[dict[str, Any]], **more: object) -> dict[str, Any]:
    fields = {"steps": steps, "allColumns": node.has_all_columns and bool(node.columns), **more}
    facet = own_facet(name, **{key: value for key, value in fields.items() if value})
    return dict(facet_map(DatasetFacet, {name: facet})) if steps else {}


def _entry(number: int, step: Read | Write, node: Node) -> dict[str, Any]:
    """A ready-made schema has the last word on a column's letter case."""
    given = [field.name for field in getattr(node.facets.get("schema"), "fields", None) or ()]
    spellings = {name.lower(): name for name in given}

    def spelt(column: str) -> str:
        return column if column in node.columns else spellings.get(column.lower(), column)

    entry: dict[str, Any] = {"step": number}
    for key, value in step._asdict().items():
        if value and key == "renamed":
            entry[key] = [{"from": spelt(old), "to": spelt(new)} for old, new in value]
        elif value:
            entry[key] = list(map(spelt, value)) if isinstance(value, tuple) else value
    return entry


def unseen(graph: TaskGraph) -> list[dict[str, Any]]:
    """One entry for each scope, with the first message that it has. Where they are too many, the scopes widen.

    A second program is listed too: the first one's own events may answer for it alone.
    """
    numbers = graph.numbers or {}
    found = [(problem.hides, problem.message) for problem in (*graph.problems, *graph.limits) if problem.hides]
    for widening in ("", "step", "statement", "database"):
        found = [(_wider(scope) if scope.kind == widening else scope, message) for scope, message in found]
        messages: dict[tuple[tuple[str, object], ...], str] = {}
        for scope, message in found:
            fields = _scope_fields(scope, numbers)
            is_second = scope.cause in ("program", "container") and messages.get(fields, message) != message
            messages.setdefault((*fields, ("second", True)) if is_second else fields, message)
        if len(messages) <= _MOST_UNSEEN:
            break
    return [
        {"message": message, **{key: value for key, value in fields if key != "second"}}
        for fields, message in messages.items()
    ]


def undone(graph: TaskGraph) -> list[dict[str, Any]]:
    return [name._asdict() | ({"named": sorted(named)} if named else {}) for name, named in graph.undone.items()]


def _wider(scope: Scope) -> Scope:
    if scope.kind == "statement":
        return scope._replace(kind="database", sql="")
    return OWN_DATASETS if scope.kind == "step" else ANYWHERE._replace(cause=scope.cause)


def _scope_fields(scope: Scope, numbers: Mapping[Moment, int]) -> tuple[tuple[str, object], ...]:
    if scope.moment:
        return (
            (("scope", "step"), ("step", numbers[scope.moment]))
            if scope.moment in numbers
            else (("scope", "datasets"),)
        )
    fields = {"scope": scope.kind, "namespace": scope.namespace, "database": scope.database, "sql": scope.sql}
    fields["cause"] = scope.cause
    return tuple((key, value) for key, value in fields.items() if value)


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
        subtype = "MATERIALIZED_VIEW" if node.is_materialized and node.kind == "VIEW" else None
        yield "datasetType", facet(datasetType=node.kind, subType=subtype, producer=PRODUCER)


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
