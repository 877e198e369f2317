"""Follows edges breadth first, passing each column once for each flow, and names what no edge could lead to."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading.builder import Loaded
from airflow_ol_ext.graph._model import GAP_REASONS, IDENTITY, Column, Edge, Flow, Table, combine


class Hop(NamedTuple):
    """One step away from the columns that were asked about."""

    origin: Column
    column: Column | None
    """Where the step arrives. `Table.whole` at table level, and None where the trail is lost."""
    flow: Flow
    """Of the whole path, between ``column`` and the column that was asked about."""
    depth: int
    edge: Edge
    previous: Hop | None

    def __repr__(self) -> str:
        return f"Hop({self.origin} to {self.column}, {self.flow})"

    def path(self) -> list[Hop]:
        """Return the shortest way here."""
        hops = [self]
        while hops[-1].previous:
            hops.append(hops[-1].previous)
        return hops[::-1]

    def to_dict(self) -> dict[str, Any]:
        edge = self.edge
        return {
            **(self.column.to_dict() if self.column else {"namespace": None, "table": None, "column": None}),
            **self.flow.to_dict(),
            "depth": self.depth,
            "via": self.origin.to_dict(),
            "jobs": sorted({run.job for run in edge.runs}),
            "edge": {
                **edge.flow.to_dict(),
                "whole_dataset": edge.target is not None and edge.target.name is None,
                "description": edge.description or None,
            },
            "gap": edge.gap and {"reason": edge.gap, "message": GAP_REASONS[edge.gap]},
        }


class Walk:
    def __init__(
        self,
        starts: Iterable[Column],
        *,
        upstream: bool,
        max_depth: int | None = None,
        follows: Callable[[Flow], bool] = lambda _: True,
    ) -> None:
        self.hops: list[Hop] = []
        self.cut_short = False
        """``max_depth`` hid something."""
        self._upstream = upstream
        self._max_depth = max_depth
        self._follows = follows
        self._passed: set[tuple[Column, Flow]] = set()
        self._taken: set[tuple[object, ...]] = set()
        self._waiting: deque[tuple[Column, Flow, Hop | None]] = deque()
        for column in starts:
            self._queue(column, IDENTITY, None)
        while self._waiting:
            self._leave(*self._waiting.popleft())

    def _queue(self, column: Column, flow: Flow, hop: Hop | None) -> None:
        if (column, flow) not in self._passed:
            self._passed.add((column, flow))
            self._waiting.append((column, flow, hop))

    def _leave(self, origin: Column, so_far: Flow, previous: Hop | None) -> None:
        depth = previous.depth + 1 if previous else 1
        for edge in self._edges(origin):
            flow = combine(edge.flow, so_far) if self._upstream else combine(so_far, edge.flow)
            if not self._follows(flow) or self._already_taken(origin, edge, flow):
                continue
            if self._max_depth is not None and depth > self._max_depth:
                self.cut_short = True
                continue
            for column in self._arrivals(edge, flow):
                hop = Hop(origin, column, flow, depth, edge, previous)
                self.hops.append(hop)
                if column:
                    self._queue(column, flow, hop)

    def _edges(self, column: Column) -> Iterator[Edge]:
        """A column has its table's edges too, and a table those of all its columns."""
        table = column.table
        for each in (column, table.whole) if column.name is not None else (table.whole, *table.columns.values()):
            yield from each.incoming if self._upstream else each.outgoing

    def _already_taken(self, origin: Column, edge: Edge, flow: Flow) -> bool:
        far_end = edge.source if self._upstream else edge.target
        # At table level, all of a job's edges between two tables are one step.
        step = (origin.table, far_end and far_end.table, id(edge.runs), edge.gap) if flow.table_level else (id(edge),)
        key = (*step, flow)
        if key in self._taken:
            return True
        self._taken.add(key)
        return False

    def _arrivals(self, edge: Edge, flow: Flow) -> Iterable[Column | None]:
        far_end = edge.source if self._upstream else edge.target
        if far_end is None:
            return (None,)
        if flow.table_level:
            return (far_end.table.whole,)
        return far_end.table.every_column() if far_end.name is None else (far_end,)


class BlindSpot(NamedTuple):
    reason: str
    """One of ``damaged_events``, ``idle_job``, ``extraction_error``, ``view`` and ``letter_case``."""
    message: str

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


def blind_spots(loaded: Loaded, starts: list[Column], hops: list[Hop], *, upstream: bool) -> list[BlindSpot]:
    touched = {column.table for column in starts} | {hop.column.table for hop in hops if hop.column}
    spots = [
        *_damage(loaded),
        *_idle_jobs(loaded, touched, upstream),
        *_twins(loaded, touched),
        *([] if upstream else _undefined_views(loaded, touched)),
        *_unread_code(loaded, hops, upstream),
    ]
    return list(dict.fromkeys(spots))


def _damage(loaded: Loaded) -> Iterator[BlindSpot]:
    if count := loaded.skipped.damaged:
        yield BlindSpot("damaged_events", f"{count:,} damaged {'event was' if count == 1 else 'events were'} skipped")


def _idle_jobs(loaded: Loaded, touched: set[Table], upstream: bool) -> Iterator[BlindSpot]:
    for job in loaded.lineage.idle_jobs:
        if tables := sorted(table.label for table in touched & (job.writes if upstream else job.reads)):
            verb = "write" if upstream else "read"
            yield BlindSpot("idle_job", f"{job.job} may {verb} {', '.join(tables)}, but {job.reason}")


def _twins(loaded: Loaded, touched: set[Table]) -> Iterator[BlindSpot]:
    spellings = defaultdict(list)
    for table in loaded.lineage.tables:
        spellings[table.namespace.casefold(), table.name.casefold()].append(table)
    for tables in spellings.values():
        if not touched.isdisjoint(tables) and not touched.issuperset(tables):
            names = " and ".join(table.label for table in tables)
            yield BlindSpot("letter_case", f"{names} differ only in letter case, and are taken for different tables")


def _undefined_views(loaded: Loaded, touched: set[Table]) -> Iterator[BlindSpot]:
    namespaces = {table.namespace for table in touched}
    for table in loaded.lineage.tables:
        if table._is_undefined_view and table.namespace in namespaces and table not in touched:
            yield BlindSpot("view", f"the view {table.label} may read any table: its definition is not in the events")


def _unread_code(loaded: Loaded, hops: list[Hop], upstream: bool) -> Iterator[BlindSpot]:
    runs_on_trail = {id(hop.edge.runs): hop.edge.runs for hop in hops}
    on_trail = {run for runs in runs_on_trail.values() for run in runs}
    for run in loaded.lineage.runs:
        if run.problems and run not in on_trail:
            verb = "write" if upstream else "read"
            yield BlindSpot("extraction_error", f"{run.job} may {verb} more than it reports: {run.problems[0]}")
