"""Follows edges breadth first, a level at a time. Which runs lead on from a column is left to a `Course`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from airflow_ol_ext.graph._contents import Joined, Visits
from airflow_ol_ext.graph._flows import IDENTITY, INDIRECT, USE, Flow, combine
from airflow_ol_ext.graph._model import SUCCEEDED, Column, Edge, Run, Step

MOST_SOURCES = 10
"""How many of the columns that were asked about are told apart on one path."""


@dataclass(eq=False, slots=True)
class Hop:
    """One step away from the columns that were asked about."""

    origin: Column
    column: Column | None
    """Where the step arrives. `Table.whole` if no column is known there, and None if no table is."""
    flow: Flow
    """Of the whole path, between ``column`` and the column that was asked about."""
    depth: int
    edge: Edge
    previous: Hop | None
    bits: int
    """Which of the step's runs are on the path."""
    start: Column
    """The column that was asked about, on the shortest path."""
    source: Column | None = None
    """The same, where the walk keeps the paths from different columns apart."""

    def __repr__(self) -> str:
        return f"Hop({self.origin} to {self.column}, {self.flow})"

    @property
    def runs(self) -> list[Run]:
        """Oldest first."""
        return [run for _, run in self.edge.step.runs_in(self.bits)][::-1]

    @property
    def run(self) -> Run:
        """The newest that succeeded, or else the newest."""
        step = self.edge.step
        succeeded = (run for _, run in step.runs_in(self.bits) if run.state == SUCCEEDED)
        return next(succeeded, step.runs[self.bits.bit_length() - 1])

    @property
    def gap(self) -> str | None:
        """Why the path is known only at table level."""
        hop = self
        while hop.flow.table_level and not hop.edge.gap and hop.previous:
            hop = hop.previous
        return hop.edge.gap

    def path(self, most: int | None = None) -> list[Hop]:
        """Return the shortest way here, or its last ``most`` hops."""
        hops = [self]
        while hops[-1].previous and len(hops) != most:
            hops.append(hops[-1].previous)
        return hops[::-1]


class Course(Protocol):
    upstream: bool

    def first(self, column: Column) -> Visits:
        """The steps to take from a column that was asked about."""

    def onward(self, column: Column, arrived: Visits) -> Joined:
        """The steps to take from a column that others have led to."""

    def allows(self, edge: Edge) -> bool: ...

    def columns_of(self, whole: Column) -> list[Column]:
        """Those that an influence on all of a table's rows reaches."""


class _Place(NamedTuple):
    column: Column
    flow: Flow
    source: Column | None


_Arrivals = dict[Step, tuple[int, Hop]]


class Walk:
    def __init__(
        self,
        starts: list[Column],
        course: Course,
        *,
        max_depth: int | None = None,
        follows: Callable[[Flow], bool] = lambda _: True,
        names_sources: bool = False,
    ) -> None:
        self.hops: list[Hop] = []
        self.cut_short = False
        """``max_depth`` hid something."""
        self._course = course
        self._upstream = course.upstream
        self._max_depth = max_depth
        self._follows = follows
        self._taken: dict[tuple[object, ...], list[Hop]] = {}
        self._passed: dict[tuple[object, ...], int] = {}
        self._sources: dict[tuple[Column, Flow], set[Column]] = {}
        self._next: dict[_Place, _Arrivals] = {}
        for column in starts:
            place = _Place(column, IDENTITY, column if names_sources else None)
            for step, bits in course.first(column).items():
                self._take(place, step, bits, None)
        while self._next:
            level, self._next = self._next, {}
            for place, arrivals in level.items():
                joined = course.onward(place.column, {step: bits for step, (bits, _) in arrivals.items()})
                for step, (bits, via) in joined.items():
                    self._take(place, step, bits, arrivals[via][1])

    def _take(self, place: _Place, step: Step, bits: int, previous: Hop | None) -> None:
        for edge in self._edges(place, step, bits):
            flow = combine(edge.flow, place.flow) if self._upstream else combine(place.flow, edge.flow)
            if not (self._follows(flow) and self._course.allows(edge)):
                continue
            source = place.source if flow.type not in (INDIRECT, USE) and not flow.table_level else None
            key = (*self._key(place.column, edge, flow), flow, source)
            hops, depth = self._taken.get(key), previous.depth + 1 if previous else 1
            if hops is None and self._max_depth is not None and depth > self._max_depth:
                self.cut_short = True
                continue
            if hops is None:
                origin, ends = place.column, self._ends(place.column, edge, flow)
                start = previous.start if previous else origin
                hops = self._taken[key] = [
                    Hop(origin, end, flow, depth, edge, previous, 0, start, source) for end in ends
                ]
                self.hops += hops
            if hops and (new := bits & ~hops[0].bits):
                for hop in hops:
                    hop.bits |= new
                    self._queue(hop.column, hop, new)
                if not self._upstream and edge.target and edge.target.name is None and step.write.does != "update":
                    self._queue(edge.target, hops[0], new)

    def _queue(self, column: Column | None, hop: Hop, bits: int) -> None:
        if column is None:
            return
        source = hop.source
        if source:
            named = self._sources.setdefault((column, hop.flow), set())
            named.update([source] if len(named) < MOST_SOURCES else [])
            source = source if source in named else None
        arrivals = self._next.setdefault(_Place(column, hop.flow, source), {})
        earlier, first = arrivals.get(hop.edge.step, (0, hop))
        arrivals[hop.edge.step] = earlier | bits, first

    def _edges(self, place: _Place, step: Step, bits: int) -> Iterable[Edge]:
        """A column has its table's edges too, and a table those of all its columns."""
        column, table = place.column, place.column.table
        by_near_end = step.edges_into if self._upstream else step.edges_from
        if column.name is None and (place.flow.table_level or not table.columns):
            return (edge for end, edges in by_near_end.items() if end and end.table is table for edge in edges)
        own, shared = by_near_end.get(column, ()), by_near_end.get(table.whole, ())
        if column.name is None:  # Only its rows are affected.
            return (edge for edge in shared if edge.gap == "rows_only")
        if not shared:
            return own
        if not self._upstream:
            return (*own, *(edge for edge in shared if edge.gap != "rows_only"))
        # A thousand columns may share a thousand edges, which are worth passing only once.
        passed = self._passed.get((step, place.flow), 0)
        if bits & ~passed and _shapes(step, column):
            self._passed[step, place.flow] = passed | bits
            return (*own, *shared)
        return own

    def _key(self, origin: Column, edge: Edge, flow: Flow) -> tuple[object, ...]:
        """Equal for edges that make one hop."""
        far_end = edge.source if self._upstream else edge.target
        if flow.table_level:
            return origin.table, far_end and self._at_table_level(origin, edge, far_end), edge.step, edge.gap
        return (edge.step,) if far_end and far_end.name is None and not self._upstream else (id(edge),)

    def _ends(self, origin: Column, edge: Edge, flow: Flow) -> Iterable[Column | None]:
        far_end = edge.source if self._upstream else edge.target
        if far_end is None:
            return (None,)
        if flow.table_level:
            return (self._at_table_level(origin, edge, far_end),)
        if far_end.name is None:
            return [column for column in self._course.columns_of(far_end) if _shapes(edge.step, column)]
        return (far_end,)

    def _at_table_level(self, origin: Column, edge: Edge, far_end: Column) -> Column:
        """Upstream of a step that fetched some columns, only those can have flowed, and only what they came from."""
        return far_end if self._upstream and (edge.gap or origin.name is not None) else far_end.table.whole


def _shapes(step: Step, column: Column) -> bool:
    return not step.sets_only_some or column in step.written
