"""What one event says of one dataset. A job repeats most of it on every run, so each distinct part is held once."""

import marshal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from airflow_ol_ext.graph._flows import DIRECT, IDENTITY, INDIRECT, UNKNOWN, UNTYPED, Flow
from airflow_ol_ext.graph._loading.plain import Json, Name, mapping, mappings, name_of, number, text, texts
from airflow_ol_ext.graph._model import Access, Field, Tag, Wire

_Part = TypeVar("_Part")

_OLDER_TYPES = {"IDENTITY": IDENTITY, "MASKED": Flow(DIRECT, "TRANSFORMATION", masking=True)}
_WHOLE_DATASET_SUBTYPES = frozenset({"JOIN", "FILTER", "GROUP_BY", "SORT"})
_FACETS = ("schema", "tags", "datasetType", "symlinks", "columnLineage", "lineage", "lifecycleStateChange")
_REMEMBERED = 50_000


@dataclass(eq=False, slots=True)
class Description:
    """What a dataset is. None stands for a facet that the event does not have."""

    fields: tuple[Field, ...] | None
    has_all_columns: bool
    tags: tuple[Tag, ...] | None
    is_view: bool | None
    is_materialized: bool
    links: tuple[Name, ...]


@dataclass(eq=False, slots=True)
class Usage:
    """What a run did with a dataset. It names no other, so that the tables of different days share one."""

    wires: tuple[Wire, ...]
    fields: tuple[tuple[str, ...], ...]
    """Those that the wires take from each source."""
    columns: tuple[str, ...]
    """Those that its column lineage lists."""
    is_typed: bool
    is_explicit: bool
    """A `lineage` facet lists all its sources."""
    lifecycle: str
    accesses: tuple[Access, ...] | None
    """From our own facets."""
    kept: tuple[str, ...]


class Dataset(NamedTuple):
    name: Name
    description: Description
    usage: Usage
    sources: tuple[Name, ...]
    """What the wires' numbers stand for. A job, as a source, has no name."""
    previous: Name | None


class DatasetReader:
    def __init__(self) -> None:
        self._read_before: dict[int, tuple[Description, Usage, tuple[Name, ...], Name | None]] = {}
        self._parts: dict[object, Any] = {}

    def read(self, described: Json, *, is_output: bool) -> Dataset:
        side, name = ("outputFacets", "olExtWrites") if is_output else ("inputFacets", "olExtReads")
        facets, own = mapping(described.get("facets")), mapping(described.get(side)).get(name)
        # `marshal` tells equal facets apart several times faster than they can be read. Version 2 ignores identity.
        key = hash(marshal.dumps((is_output, own, *map(facets.get, _FACETS)), 2))
        if key not in self._read_before:
            if len(self._read_before) == _REMEMBERED:
                self._read_before.clear()
            self._read_before[key] = self._read(facets, mapping(own), is_output)
        return Dataset(name_of(described), *self._read_before[key])

    def shared(self, value: _Part) -> _Part:
        found: _Part = self._parts.setdefault(value, value)
        return found

    def _read(
        self, facets: Json, own: Json, is_output: bool
    ) -> tuple[Description, Usage, tuple[Name, ...], Name | None]:
        is_whole = own.get("allColumns") is True or (is_output and not own)
        description = self._description(is_whole, *map(facets.get, _FACETS[:4]))
        columns, explicit, change = map(facets.get, _FACETS[4:]) if is_output else (None, None, None)
        lifecycle, previous = text(mapping(change).get("lifecycleStateChange")), mapping(change, "previousIdentifier")
        usage, sources = self._usage(columns, explicit, lifecycle, own, len(description.fields or ()))
        return description, usage, sources, name_of(previous) if text(previous.get("name")) else None

    def _one(self, kind: Callable[..., _Part], *fields: object) -> _Part:
        if (kind, fields) not in self._parts:
            self._parts[kind, fields] = kind(*fields)
        found: _Part = self._parts[kind, fields]
        return found

    def _description(self, is_whole: bool, schema: object, tags: object, kind: object, links: object) -> Description:
        fields = tuple(
            self.shared(
                Field(each["name"], text(each.get("type")).replace("unknown", ""), text(each.get("description")))
            )
            for each in mappings(mapping(schema).get("fields"))
            if text(each.get("name"))
        )
        tagged = tuple(
            Tag(text(tag.get("key")), str(tag.get("value", "")), text(tag.get("field")) or None)
            for tag in mappings(mapping(tags).get("tags"))
        )
        kinds = [text(mapping(kind).get(key)).upper() for key in ("datasetType", "subType")]
        is_materialized = "MATERIALIZED" in kinds[1]
        is_view = kinds[0] == "VIEW" and not is_materialized if kind else None
        others = tuple(name for name in map(name_of, mappings(mapping(links).get("identifiers"))) if name[1])
        return self._one(
            Description,
            fields or None,
            is_whole and bool(fields),
            tagged if tags else None,
            is_view,
            is_materialized,
            others,
        )

    def _usage(
        self, columns: object, explicit: object, lifecycle: str, own: Json, width: int
    ) -> tuple[Usage, tuple[Name, ...]]:
        sources: dict[Name, int] = {}
        by_column = _wires_by_column(mapping(columns), mapping(explicit), sources)
        is_typed = any(key[2].type != UNKNOWN for each in by_column.values() for key in each)
        wires = tuple(map(self.shared, _without_copies(by_column, width)))
        fields: list[dict[str, None]] = [{} for _ in sources]
        for wire in wires:
            if wire.field:
                fields[wire.source][wire.field] = None
        accesses = tuple(map(_access, mappings(own["steps"]))) if "steps" in own else None
        listed = tuple(sys.intern(column) for column in by_column if column)
        parts = (wires, tuple(map(tuple, fields)), listed, is_typed, isinstance(explicit, dict), lifecycle, accesses)
        return self._one(Usage, *parts, texts(own.get("kept"))), tuple(map(self.shared, sources))


_Sources = dict[tuple[int, str, Flow], str]
"""Each source's number, field and flow, with the description of that."""


def _wires_by_column(columns: Json, explicit: Json, numbers: dict[Name, int]) -> dict[str | None, _Sources]:
    found: dict[str | None, _Sources] = {None: {}}
    for facet, in_field, in_whole in ((columns, "inputFields", "dataset"), (explicit, "inputs", "inputs")):
        for name, field in mapping(facet.get("fields")).items():
            untyped = _OLDER_TYPES.get(text(mapping(field).get("transformationType")), UNTYPED)
            _add_sources(found.setdefault(name, {}), mapping(field).get(in_field), untyped, numbers)
        _add_sources(found[None], facet.get(in_whole), Flow(INDIRECT), numbers)
    return found


def _add_sources(found: _Sources, inputs: object, untyped: Flow, numbers: dict[Name, int]) -> None:
    for source in mappings(inputs):
        name = ("", "") if source.get("type") == "JOB" else name_of(source)
        position, field = numbers.setdefault(name, len(numbers)), text(name[1] and source.get("field"))
        transformations = mappings(source.get("transformations")) if field else ()
        if not transformations:
            found[position, field, untyped if field else UNTYPED] = ""
        for each in transformations:
            flow = _flow(text(each.get("type")), text(each.get("subtype")), each.get("masking") is True)
            found[position, field, flow] = text(each.get("description"))


@lru_cache(maxsize=256)
def _flow(type_name: str, subtype: str, masking: bool) -> Flow:
    if type_name.upper() == INDIRECT:
        return Flow(INDIRECT, subtype.upper() or None)
    if type_name.upper() == DIRECT:
        return Flow(DIRECT, subtype.upper() or None, masking)
    return UNTYPED


def _without_copies(by_column: dict[str | None, _Sources], width: int) -> Iterator[Wire]:
    """An influence on the whole dataset is given once, though an event may repeat it on every column."""
    whole = by_column.pop(None) or _shared_by_all(by_column, width)
    for column, sources in by_column.items():
        for key, description in sources.items():
            if key not in whole or key[2].type != INDIRECT:
                yield Wire(column, *key, description)
    # A `lineage` facet may list a source both as a whole and by its fields.
    by_field = {source for sources in (*by_column.values(), whole) for source, field, _ in sources if field}
    yield from (Wire(None, *key, description) for key, description in whole.items() if key[1] or key[0] not in by_field)


def _shared_by_all(by_column: dict[str | None, _Sources], width: int) -> _Sources:
    """Presto has no `dataset` list: it only repeats a join or a filter on every column."""
    if len(by_column) < max(2, width):
        return {}
    counts = Counter(key for each in by_column.values() for key in each if key[2].subtype in _WHOLE_DATASET_SUBTYPES)
    first = next(iter(by_column.values()))
    return {key: description for key, description in first.items() if counts[key] == len(by_column)}


def _access(step: Json) -> Access:
    position, since = number(step.get("step")) or 0, number(step.get("since"))
    return Access(
        step=position,
        since=position if since is None else since,
        does="drop" if step.get("gone") is True else text(step.get("does")),
        columns=texts(step.get("columns")) + texts(step.get("unnamed")),
        named=texts(step.get("named")),
        unknown=step.get("unknown") is True,
        returned=texts(step.get("returned")),
        idle=step.get("idle") is True,
        clears=text(step.get("clears")),
        renamed=tuple((text(each.get("from")), text(each.get("to"))) for each in mappings(step.get("renamed"))),
        dropped=texts(step.get("dropped")),
    )
