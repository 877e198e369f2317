"""The answer to `freshness`."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from airflow_ol_ext.graph._model import Flow, Table
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.graph._trail import Trail

FRESH, STALE, UNKNOWN, WRITTEN, VIEW = "fresh", "stale", "unknown", "written", "view"


class TableAge(NamedTuple):
    table: Table
    status: str
    """``fresh`` or ``stale`` (``written`` without a limit); ``unknown``; or ``view``, as old as what it reads."""
    age: timedelta | None
    flows: list[Flow]
    """How the table bears on the columns that were asked about."""

    def to_dict(self) -> dict[str, Any]:
        write = self.table.last_write if self.age is not None else None
        return {
            "namespace": self.table.namespace,
            "table": self.table.name,
            "status": self.status,
            "last_write": iso(write.time if write else None),
            "job": write.job if write else None,
            "age_seconds": None if self.age is None else self.age.total_seconds(),
            "roles": [flow.to_dict() for flow in self.flows],
        }


@dataclass(frozen=True)
class Freshness:
    trail: Trail
    now: datetime
    max_age: timedelta | None
    own: TableAge
    """The table that was asked about."""
    upstream: list[TableAge]
    """Unknown ones first, then from the oldest to the newest."""

    @property
    def stalest(self) -> TableAge | None:
        """The oldest upstream with a known write. An unknown one may be older."""
        return next((each for each in self.upstream if each.age is not None), None)

    @property
    def status(self) -> str:
        """The worst of all, the table's own included."""
        statuses = {each.status for each in (self.own, *self.upstream)}
        return next((status for status in (STALE, UNKNOWN, FRESH, WRITTEN) if status in statuses), UNKNOWN)

    def to_dict(self) -> dict[str, Any]:
        return {
            "columns": [column.to_dict() for column in self.trail.columns],
            "now": iso(self.now),
            "max_age_seconds": None if self.max_age is None else self.max_age.total_seconds(),
            "status": self.status,
            "own": self.own.to_dict(),
            "stalest": self.stalest.to_dict() if self.stalest else None,
            "upstream": [each.to_dict() for each in self.upstream],
            "complete": self.trail.is_complete,
            "gaps": [hop.to_dict() for hop in self.trail.table_level if hop.edge.gap],
            "blind_spots": [spot.to_dict() for spot in self.trail.blind_spots],
        }


def freshness_of(trail: Trail, now: datetime, max_age: timedelta | None) -> Freshness:
    own = trail.columns[0].table
    flows: dict[Table, dict[Flow, None]] = {}
    for hop in trail.hops:
        if hop.column and hop.column.table is not own:
            flows.setdefault(hop.column.table, {})[hop.flow] = None
    upstream = [_table_age(table, list(roles), now, max_age) for table, roles in flows.items()]
    upstream.sort(key=lambda each: (each.status != UNKNOWN, each.age is None, -(each.age or timedelta())))
    return Freshness(trail, now, max_age, _table_age(own, [], now, max_age), upstream)


def _table_age(table: Table, flows: list[Flow], now: datetime, max_age: timedelta | None) -> TableAge:
    if table.is_view:
        return TableAge(table, UNKNOWN if table._is_undefined_view else VIEW, None, flows)
    if table.last_write is None:
        return TableAge(table, UNKNOWN, None, flows)
    age = now - table.last_write.time
    return TableAge(table, WRITTEN if max_age is None else STALE if age > max_age else FRESH, age, flows)
