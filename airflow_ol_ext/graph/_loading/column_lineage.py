"""Reads one `columnLineage` facet."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from airflow_ol_ext.graph._loading.catalog import Catalog
from airflow_ol_ext.graph._loading.records import Code, Json, Shape, mapping, mappings, text
from airflow_ol_ext.graph._model import DIRECT, IDENTITY, INDIRECT, UNTYPED, Column, Flow, Table

_OLDER_TYPES = {"IDENTITY": IDENTITY, "MASKED": Flow(DIRECT, "TRANSFORMATION", masking=True)}
_WHOLE_DATASET_SUBTYPES = frozenset({"JOIN", "FILTER", "GROUP_BY", "SORT"})

Sources = dict[tuple[Column, Flow], str]
"""Each source with its flow, and the description of that."""


def read_column_lineage(facet: Json, table: Table, catalog: Catalog) -> dict[Column, Sources]:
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


def is_typed(facet: Json) -> bool:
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
        self._typed = {name for name, lineage in outputs.items() if is_typed(lineage)}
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
