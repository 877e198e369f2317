"""Turns the datasets of a run into edges, with a gap wherever its column lineage cannot be the whole story."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from airflow_ol_ext.graph._loading.catalog import Catalog
from airflow_ol_ext.graph._loading.records import Code, Json, Shape, lifecycle, mapping, mappings, text
from airflow_ol_ext.graph._model import (
    DIRECT,
    IDENTITY,
    INDIRECT,
    TABLE_LEVEL,
    UNKNOWN,
    UNTYPED,
    Column,
    Edge,
    Flow,
    Run,
    Table,
)

_OLDER_TYPES = {"IDENTITY": IDENTITY, "MASKED": Flow(DIRECT, "TRANSFORMATION", masking=True)}
_WHOLE_DATASET_SUBTYPES = frozenset({"JOIN", "FILTER", "GROUP_BY", "SORT"})

Sources = dict[tuple[Column, Flow], str]
"""Each source with its flow, and the description of that."""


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
    columns = _read_column_lineage(mapping(facets.get("columnLineage")), table, catalog)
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
    if any(edge.flow.type == UNKNOWN for edge in output.edges) or not _is_typed(facet):
        return "untyped", [*inputs]
    return "python" if traits.is_python else "unmapped_input", [each for each in unmapped if each is not output.table]


def _read_column_lineage(facet: Json, table: Table, catalog: Catalog) -> dict[Column, Sources]:
    """Return the sources of each column. Those of the whole dataset are under `Table.whole`, and only there."""
    columns: dict[Column, Sources] = {}
    for name, field in mapping(facet.get("fields")).items():
        described = mapping(field)
        untyped = _OLDER_TYPES.get(text(described.get("transformationType")), UNTYPED)
        sources = columns.setdefault(catalog.column(table, name), {})
        sources.update(_sources(described.get("inputFields"), untyped, catalog))
    whole = dict(_sources(facet.get("dataset"), Flow(INDIRECT), catalog)) or _shared_by_all(columns, table)
    copies = [key for key in whole if key[1].type == INDIRECT]
    for sources in columns.values():
        for key in copies:
            sources.pop(key, None)
    return {**columns, table.whole: whole}


def _is_typed(facet: Json) -> bool:
    fields = [mapping(field).get("inputFields") for field in mapping(facet.get("fields")).values()]
    return any(source.get("transformations") for each in (*fields, facet.get("dataset")) for source in mappings(each))


def _sources(input_fields: object, untyped: Flow, catalog: Catalog) -> Iterator[tuple[tuple[Column, Flow], str]]:
    for source in mappings(input_fields):
        name, field = text(source.get("name")), text(source.get("field"))
        if not name or not field:
            continue
        column = catalog.column(catalog.table(text(source.get("namespace")), name), field)
        transformations = mappings(source.get("transformations"))
        if not transformations:
            yield (column, untyped), ""
        for each in transformations:
            flow = _flow(text(each.get("type")), text(each.get("subtype")), each.get("masking") is True)
            yield (column, flow), sys.intern(text(each.get("description")))


@lru_cache(maxsize=256)
def _flow(type_name: str, subtype: str, masking: bool) -> Flow:
    if type_name.upper() == INDIRECT:
        return Flow(INDIRECT, subtype.upper() or None)
    if type_name.upper() == DIRECT:
        return Flow(DIRECT, subtype.upper() or None, masking)
    return UNTYPED


def _shared_by_all(columns: dict[Column, Sources], table: Table) -> Sources:
    """Presto has no `dataset` list: it repeats a join or a filter on every column."""
    if len(columns) < max(2, len(table.columns)):
        return {}
    counts = Counter(key for sources in columns.values() for key in sources if key[1].type == INDIRECT)
    first = next(iter(columns.values()))
    return {
        key: description
        for key, description in first.items()
        if counts[key] == len(columns) and key[1].subtype in _WHOLE_DATASET_SUBTYPES
    }


class TaskAccount:
    """What a task has said of itself. The provider repeats it in untyped child jobs, which would only blur it."""

    def __init__(self, shape: Shape, code: Code) -> None:
        outputs = {(namespace, name): mapping(facets.get("columnLineage")) for namespace, name, facets in shape[1]}
        self._outputs = set(outputs)
        self._typed = {name for name, lineage in outputs.items() if _is_typed(lineage)}
        self._analysed_sql = _words(code.sql) if self._typed and not code.problems else ""

    def covers(self, shape: Shape, code: Code) -> bool:
        """Whether a child query has nothing to add."""
        outputs = {dataset[:2] for dataset in shape[1]}
        if not (outputs or code.problems):
            return False  # Only the child shows that a table was read for no output.
        if outputs and outputs <= (self._typed if shape[0] else self._outputs):
            return True
        # Its output may be a temporary table, which the task has traced through, or one that it could not name.
        return bool(code.sql) and _words(code.sql) in self._analysed_sql


def _words(sql: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", sql.casefold())))
