"""Turns the datasets of a run into edges, with a gap wherever its column lineage cannot be the whole story."""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_ol_ext.graph._loading.catalog import Catalog
from airflow_ol_ext.graph._loading.column_lineage import is_typed, read_column_lineage
from airflow_ol_ext.graph._loading.records import Json, Shape, lifecycle, mapping
from airflow_ol_ext.graph._model import TABLE_LEVEL, UNKNOWN, Edge, Run, Table


class Traits(NamedTuple):
    """What, beside its datasets, decides a run's gaps."""

    has_problems: bool
    is_python: bool
    has_sql: bool
    declared: bool


class _Output(NamedTuple):
    table: Table
    facets: Json
    edges: list[Edge]


def edges_of(shape: Shape, traits: Traits, runs: list[Run], catalog: Catalog) -> Iterator[Edge]:
    outputs = [_output(catalog.table(namespace, name), facets, runs, catalog) for namespace, name, facets in shape[1]]
    mapped = {edge.source.table: None for output in outputs for edge in output.edges if edge.source}
    inputs = list({catalog.table(namespace, name): None for namespace, name, _ in shape[0]} | mapped)
    unmapped = [table for table in inputs if table not in mapped]
    filled = [output for output in outputs if lifecycle(output.facets) != "DROP"]
    for output in filled:
        yield from output.edges
        reason, sources = _gap(output, inputs, unmapped, traits)
        for source in sources:
            yield Edge(source.whole if source else None, output.table.whole, TABLE_LEVEL, runs, gap=reason)
    if not filled:
        yield from (Edge(table.whole, None, TABLE_LEVEL, runs, gap="no_outputs") for table in inputs)


def _output(table: Table, facets: Json, runs: list[Run], catalog: Catalog) -> _Output:
    columns = read_column_lineage(mapping(facets.get("columnLineage")), table, catalog)
    edges = [
        Edge(source, target, flow, runs, description)
        for target, sources in columns.items()
        for (source, flow), description in sources.items()
    ]
    return _Output(table, facets, edges)


def _gap(output: _Output, inputs: list[Table], unmapped: list[Table], traits: Traits) -> tuple[str, list[Table | None]]:
    """Return why, and from which inputs, data may reach the output by ways that its edges do not show."""
    if traits.has_problems:
        return "extraction_error", [*inputs] or [None]
    if not inputs:
        from_literals = (traits.has_sql or traits.declared) and not traits.is_python
        return "no_inputs", [] if from_literals else [None]
    if not output.edges:
        only_reshaped = lifecycle(output.facets) in ("TRUNCATE", "ALTER") and not traits.is_python
        return "python" if traits.is_python else "no_column_lineage", [*(unmapped if only_reshaped else inputs)]
    facet = mapping(output.facets.get("columnLineage"))
    if any(edge.flow.type == UNKNOWN for edge in output.edges) or not is_typed(facet):
        return "untyped", [*inputs]
    return "python" if traits.is_python else "unmapped_input", [each for each in unmapped if each is not output.table]
