"""The answer to `audit`."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from airflow_ol_ext.graph._model import AGGREGATION, DIRECT, INDIRECT, Column, Flow, Table, Tag
from airflow_ol_ext.graph._names import ColumnNameError
from airflow_ol_ext.graph._walk import BlindSpot, Hop, Walk

RAW, UNKNOWN, AGGREGATED, MASKED, INFLUENCE = "raw", "unknown", "aggregated", "masked", "influence"
EXPOSURES = (RAW, UNKNOWN, AGGREGATED, MASKED, INFLUENCE)
"""From the worst down. An aggregate ranks above a mask, because `max(email)` is somebody's address."""
_NO = ("false", "no", "0", "none")


class Arrival(NamedTuple):
    column: Column | None
    """`Table.whole` at table level; None for a job that reads the data and reports no output."""
    exposure: str
    hops: list[Hop]
    """The last hop of the shortest path with that exposure, from each source whose value arrives so."""

    @property
    def sources(self) -> list[Column]:
        return [hop.path()[0].origin for hop in self.hops]

    def to_dict(self) -> dict[str, Any]:
        hop = self.hops[0]
        return {
            **{key: value for key, value in hop.to_dict().items() if key in ("namespace", "table", "column", "jobs")},
            "exposure": self.exposure,
            "table_level": hop.flow.table_level,
            "sources": [source.to_dict() for source in self.sources],
            "path": [step.to_dict() for step in hop.path()],
        }


@dataclass(frozen=True)
class Audit:
    sources: list[Column]
    arrivals: list[Arrival]
    """Each column once, under the worst of its paths."""
    blind_spots: list[BlindSpot]

    def exposed(self, exposure: str) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.exposure == exposure]

    @property
    def is_complete(self) -> bool:
        return not (self.blind_spots or self.exposed(UNKNOWN))

    def to_dict(self) -> dict[str, Any]:
        return {
            "sources": [column.to_dict() for column in self.sources],
            "complete": self.is_complete,
            **{exposure: [arrival.to_dict() for arrival in self.exposed(exposure)] for exposure in EXPOSURES},
            "blind_spots": [spot.to_dict() for spot in self.blind_spots],
        }


def arrivals_from(sources: list[Column], hops_from_all: list[Hop]) -> list[Arrival]:
    # Values are followed from each source alone, to name them all. Influences fan out too widely for that.
    found: dict[object, dict[str, dict[object, Hop]]] = {}
    for source, hop in _value_hops(sources):
        found.setdefault(hop.column, {}).setdefault(_exposure(hop.flow), {}).setdefault(source, hop)
    for hop in hops_from_all:
        if not _carries_value(hop.flow):
            place = hop.column or (hop.origin.table, id(hop.edge.runs))
            found.setdefault(place, {}).setdefault(_exposure(hop.flow), {}).setdefault(None, hop)
    arrivals = []
    for by_exposure in found.values():
        worst = min(by_exposure, key=EXPOSURES.index)
        hops = list(by_exposure[worst].values())
        arrivals.append(Arrival(hops[0].column, worst, hops))
    return sorted(arrivals, key=lambda arrival: EXPOSURES.index(arrival.exposure))


def columns_matching(pattern: str, tables: list[Table]) -> list[Column]:
    """Match a glob, ignoring case, against a column's name; if it has a dot, against ``table.column`` too."""
    glob = pattern.casefold()
    found = [
        column
        for table in tables
        for name, column in table.columns.items()
        if fnmatchcase(name.casefold(), glob)
        or ("." in glob and fnmatchcase(f".{table.label}.{name}".casefold(), f"*[./]{glob}"))
        or ("." in glob and fnmatchcase(f"{table.name}.{name}".casefold(), glob))
    ]
    if not found:
        raise ColumnNameError(f"no column matches {pattern}. A pattern is a glob, such as '*email*'.")
    return found


def columns_tagged(wanted: str, tables: list[Table]) -> list[Column]:
    """``pii`` finds that key or value; ``class=pii`` finds both together. A table's tag covers all its columns."""
    found = [
        column
        for table in tables
        for column in table.every_column()
        if any(tag.column in (None, column.name) and _is_tag(tag, wanted) for tag in table.tags)
    ]
    if not found:
        known = sorted({f"{tag.key}={tag.value}" for table in tables for tag in table.tags})
        hint = "These tags are known:" if known else "No dataset in the events has a `tags` facet."
        raise ColumnNameError(f"no column has the tag {wanted}. {hint}", known)
    return found


def _is_tag(tag: Tag, wanted: str) -> bool:
    key, value, wanted = tag.key.casefold(), tag.value.casefold(), wanted.casefold()
    return wanted in (f"{key}={value}", f"{key}:{value}", value) or (wanted == key and value not in _NO)


def _value_hops(sources: list[Column]) -> Iterator[tuple[Column, Hop]]:
    for source in sources:
        yield from ((source, hop) for hop in Walk([source], upstream=False, follows=_carries_value).hops)


def _carries_value(flow: Flow) -> bool:
    return flow.type != INDIRECT and not flow.table_level


def _exposure(flow: Flow) -> str:
    if flow.type == INDIRECT:
        return INFLUENCE
    if flow.masking:
        return MASKED
    if flow.subtype == AGGREGATION:
        return AGGREGATED
    return RAW if flow.type == DIRECT else UNKNOWN
