"""The answer to `audit`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from airflow_ol_ext.graph._blind_spots import BlindSpot, BlindSpots
from airflow_ol_ext.graph._courses import Past
from airflow_ol_ext.graph._flows import DIRECT, INDIRECT, KEPT, MAY_BE_KEPT, NOT_SAID, READ, Flow
from airflow_ol_ext.graph._model import Column, Table, Tag
from airflow_ol_ext.graph._names import ColumnNameError, Patterns
from airflow_ol_ext.graph._trail import HopDetails
from airflow_ol_ext.graph._walk import Hop, Walk

RAW, UNKNOWN, AGGREGATED, MASKED, INFLUENCE = "raw", "unknown", "aggregated", "masked", "influence"
APPROVED = "approved"
EXPOSURES = (RAW, UNKNOWN, AGGREGATED, MASKED, INFLUENCE, APPROVED)
"""From the worst down. An aggregate ranks above a mask, because the sum of one salary is that salary."""
_NO = ("false", "no", "0", "none")
_LONGEST_PATH = 10


class Arrival(NamedTuple):
    column: Column | None
    """`Table.whole` at table level; None for a job that fetches the data and reports no output."""
    exposure: str
    hops: list[Hop]
    """The last hop of the shortest path with that exposure, from each source whose value arrives so."""

    @property
    def sources(self) -> list[Column]:
        return [hop.source for hop in self.hops if hop.source] or [self.hops[0].start]

    @property
    def has_more_sources(self) -> bool:
        return 0 < sum(hop.source is None for hop in self.hops) < len(self.hops)

    def to_dict(self, details: HopDetails) -> dict[str, Any]:
        path = [details.to_dict(hop) for hop in self.hops[0].path(_LONGEST_PATH)]
        return {
            **{
                key: path[-1][key] for key in ("namespace", "table", "column", "jobs", "table_level", "from_failed_run")
            },
            "exposure": self.exposure,
            "sources": [source.to_dict() for source in self.sources],
            "more_sources": self.has_more_sources,
            "path": path,
            "path_length": self.hops[0].depth,
        }


@dataclass(frozen=True)
class Audit:
    sources: list[Column]
    arrivals: list[Arrival]
    """Each column once, under the worst of its paths."""
    blind_spots: list[BlindSpot]
    details: HopDetails = field(default_factory=HopDetails, repr=False)

    def exposed(self, exposure: str) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.exposure == exposure]

    @property
    def is_complete(self) -> bool:
        return not (self.blind_spots or self.exposed(UNKNOWN))

    def to_dict(self) -> dict[str, Any]:
        return {key: list(value) if isinstance(value, map) else value for key, value in self.lazy_dict().items()}

    def lazy_dict(self) -> dict[str, Any]:
        return {
            "sources": [column.to_dict() for column in self.sources],
            "complete": self.is_complete,
            **{name: map(lambda each: each.to_dict(self.details), self.exposed(name)) for name in EXPOSURES},  # noqa: C417
            "blind_spots": [spot.to_dict() for spot in self.blind_spots],
        }


def audit_of(sources: list[Column], course: Past, approved: Patterns, blind_spots: BlindSpots) -> Audit:
    hops = Walk(sources, course, follows=lambda flow: flow != READ, names_sources=True).hops
    found: dict[object, dict[str, dict[object, Hop]]] = {}
    for hop in hops:
        if _is_still_there(hop, course):
            place = hop.column or (hop.origin.table, hop.edge.step.job)
            found.setdefault(place, {}).setdefault(_exposure(hop.flow), {}).setdefault(hop.source, hop)
    arrivals = []
    for by_exposure in found.values():
        worst = min(by_exposure, key=EXPOSURES.index)
        last = list(by_exposure[worst].values())
        arrivals.append(Arrival(last[0].column, APPROVED if _is_approved(last[0], approved) else worst, last))
    arrivals.sort(key=lambda arrival: EXPOSURES.index(arrival.exposure))
    # What is masked, or only an influence, cannot turn raw again in a blind spot.
    exposing = [hop for hop in hops if _exposure(hop.flow) in (RAW, UNKNOWN)]
    spots = [*blind_spots.around(sources, exposing, course), *dict.fromkeys(_unnamed_aggregates(hops))]
    return Audit(sources, arrivals, spots)


def _is_still_there(hop: Hop, course: Past) -> bool:
    if hop.column is None or course.runs is not None:
        return True
    timeline = course.contents.of(hop.column)
    is_dropped = hop.column.is_gone and hop.flow.type == INDIRECT
    return bool(timeline.still_held(hop.edge.step, hop.bits)) and not is_dropped


def _is_approved(hop: Hop, approved: Patterns) -> bool:
    return approved.has_column(hop.column) if hop.column else approved.has_name(hop.edge.step.job.name)


def _unnamed_aggregates(hops: list[Hop]) -> Iterator[BlindSpot]:
    for hop in hops:
        if hop.edge.flow.values == hop.flow.values == NOT_SAID and not hop.flow.masking:
            what = f"{hop.edge.step.job.name} aggregates {hop.origin}"
            yield BlindSpot("aggregate", f"{what}, and its events do not say whether values survive, as in max()")


def _exposure(flow: Flow) -> str:
    if flow.type == INDIRECT:
        return INFLUENCE
    if flow.masking:
        return MASKED
    if flow.values not in (KEPT, MAY_BE_KEPT):
        return AGGREGATED
    return RAW if flow.type == DIRECT and flow.values == KEPT else UNKNOWN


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


def columns_commented(word: str, tables: list[Table]) -> list[Column]:
    has_word = re.compile(rf"(?<!\w){re.escape(word.strip())}(?!\w)", re.IGNORECASE).search
    found = [table.column(each.name) for table in tables for each in table.fields if has_word(each.comment)]
    if not (found and word.strip()):
        any_comment = any(each.comment for table in tables for each in table.fields)
        raise ColumnNameError(
            f"no column's comment has the word {word}." + " The events have no comments." * (not any_comment)
        )
    return found


def columns_tagged(wanted: str, tables: list[Table]) -> list[Column]:
    """``pii`` finds that key or value; ``class=pii`` finds both together. A table's tag covers all its columns."""
    tagged = ((table, tag) for table in tables for tag in table.tags if _is_tag(tag, wanted))
    found = {
        each for table, tag in tagged for each in ([table.column(tag.column)] if tag.column else table.every_column())
    }
    if not found:
        known = sorted({f"{tag.key}={tag.value}" for table in tables for tag in table.tags})
        hint = "These tags are known:" if known else "No dataset in the events has a `tags` facet."
        raise ColumnNameError(f"no column has the tag {wanted}. {hint}", known)
    return [column for table in tables if table.tags for column in table.every_column() if column in found]


def _is_tag(tag: Tag, wanted: str) -> bool:
    key, value, wanted = tag.key.casefold(), tag.value.casefold(), wanted.casefold()
    return wanted in (f"{key}={value}", f"{key}:{value}", value) or (wanted == key and value not in _NO)
