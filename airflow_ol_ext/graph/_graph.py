"""The questions."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.events._reading import Place, ReadError, SavedEvent, Skipped, SkipTally, read_events
from airflow_ol_ext.graph._audit import Audit, audit_of, columns_commented, columns_matching, columns_tagged
from airflow_ol_ext.graph._blind_spots import BlindSpots
from airflow_ol_ext.graph._contents import NOW, Contents
from airflow_ol_ext.graph._courses import Code, Past
from airflow_ol_ext.graph._coverage import Coverage, coverage_of
from airflow_ol_ext.graph._failures import Failure, failures_of, failures_on_other_days
from airflow_ol_ext.graph._flows import INDIRECT, NEEDED, READ
from airflow_ol_ext.graph._freshness import Freshness, Limits, Newest, freshness_of, newest_of_each_family
from airflow_ol_ext.graph._listing import Lister, Listing
from airflow_ol_ext.graph._loading.builder import build
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._model import Column, Edge
from airflow_ol_ext.graph._names import Asked, Names, Patterns
from airflow_ol_ext.graph._runs import chosen_runs
from airflow_ol_ext.graph._times import aware, format_time, from_seconds
from airflow_ol_ext.graph._trail import Trail
from airflow_ol_ext.graph._walk import Hop, Walk

_Path = str | os.PathLike[str]
MAX_HOPS = 1_000_000


class LineageGraph:
    """The lineage of saved OpenLineage events. Make one with `load` or `from_events`.

    A column is written ``table.column``, with as much of the table's name as makes it unique. A table, a pattern or a
    job stands for all its columns. Any other name raises `ColumnNameError`, as does a ``run`` or ``logical_date`` that
    did not touch the table.
    """

    def __init__(self, pieces: Iterable[SavedEvent | Skipped], as_of: datetime | None, retired: Iterable[str]) -> None:
        history = History(as_of and aware(as_of))
        with collector_paused():
            history.add_all(pieces)
        self._build(history, as_of, retired)

    @classmethod
    def _of_history(cls, history: History, as_of: datetime | None, retired: Iterable[str]) -> LineageGraph:
        graph = cls.__new__(cls)
        graph._build(history, as_of, retired)
        return graph

    def _build(self, history: History, as_of: datetime | None, retired: Iterable[str]) -> None:
        self._as_of = as_of and aware(as_of)
        with collector_paused():
            self._lineage = build(history, Patterns(retired))
            self._names = Names(self._lineage.tables, self._lineage.jobs)
        self._events = history.events
        self._contents = Contents()
        self._blind_spots = BlindSpots(self._lineage)
        self.skipped: SkipTally = history.skipped
        """What was not read: see its ``damaged``, ``summary()`` and ``to_dict()``."""

    @classmethod
    def load(
        cls,
        *paths: _Path,
        as_of: datetime | None = None,
        retired: Iterable[str] = (),
        progress: Callable[[int, int | None], None] | None = None,
    ) -> LineageGraph:
        """Read files, folders and ``-``. ``progress`` is given the bytes read and the bytes in all.

        ``retired`` names the jobs and DAGs that no longer exist, though no event says so.
        Raises `ReadError` if a path cannot be read, or if there are no events to answer from.
        """
        graph = cls(read_events(paths, progress), as_of, retired)
        if not graph._events:
            where = ", ".join("standard input" if path == "-" else os.fspath(path) for path in paths)
            raise ReadError(f"no OpenLineage events in {where}", graph.skipped.summary())
        if as_of and not graph._lineage.events:
            raise ReadError(f"all {graph._events:,} events are from after {format_time(aware(as_of))}")
        return graph

    @classmethod
    def from_events(
        cls, events: Iterable[Mapping[str, Any] | str], *, as_of: datetime | None = None, retired: Iterable[str] = ()
    ) -> LineageGraph:
        """Take events as JSON text, or as the mappings that `json.loads` makes of it."""
        return cls(
            (SavedEvent(_plain(event), Place("event", number)) for number, event in enumerate(events, 1)),
            as_of,
            retired,
        )

    def trace(
        self,
        column: Asked,
        *,
        direct_only: bool = False,
        depth: int | None = None,
        run: str | None = None,
        logical_date: date | None = None,
    ) -> Trail:
        """Return where the column's present values came from, or those that a run wrote."""
        starts = self._names.find(column)
        course = Past(self._contents, upstream=True, runs=chosen_runs(self._lineage.jobs, starts, run, logical_date))
        trail = self._trail(starts, course, direct_only, depth)
        return (
            trail if trail.hops or course.runs else replace(trail, notes=list(dict.fromkeys(self._emptyings(starts))))
        )

    def impact(
        self,
        column: Asked,
        *,
        direct_only: bool = False,
        depth: int | None = None,
        run: str | None = None,
        logical_date: date | None = None,
    ) -> Trail:
        """Return what a change to the column would break, or where a run's values went."""
        columns = self._names.find(column)
        starts = [*columns, *self._names.whole_tables(column)]  # Some jobs need a table and none of its columns.
        runs = chosen_runs(self._lineage.jobs, starts, run, logical_date)
        code, asked = Code(self._contents), self._names.job(column)
        course = Past(self._contents, upstream=False, runs=runs) if runs else code
        trail = replace(self._trail(starts, course, direct_only, depth), columns=columns)
        if runs:
            return trail
        with collector_paused():
            failures, on_trail = failures_of(starts, code), {hop.edge.step.job for hop in trail.hops}
            known = on_trail | {each.job for each in failures}
            failures += failures_on_other_days(self._names.on_other_days(columns), code, known)
        failures = [each for each in failures if each.job is not asked and (each.job in on_trail or not direct_only)]
        needs = [_as_hop(each) for each in failures if each.job not in on_trail]
        return replace(trail, hops=[*needs, *trail.hops], failures=failures)

    def freshness(
        self,
        column: Asked,
        *,
        max_age: timedelta | None = None,
        max_lag: timedelta = timedelta(),
        exempt: Iterable[str] = (),
        exempt_outside: bool = False,
        now: datetime | None = None,
        run: str | None = None,
        logical_date: date | None = None,
    ) -> Freshness:
        """Return how old the data behind a column is. ``now`` defaults to the run's end, ``as_of``, or the clock."""
        starts = self._names.find(column)
        runs = chosen_runs(self._lineage.jobs, starts, run, logical_date)
        course = Newest(self._contents, runs)
        starts = [each for each in starts if course.first(each)] or starts if runs else newest_of_each_family(starts)
        then = from_seconds(max(each.seconds for each in runs)) if runs else self._as_of
        limits = Limits(
            aware(now or then or datetime.now(timezone.utc)), max_age, max_lag, Patterns(exempt), exempt_outside
        )
        course.sightings.clear()
        return freshness_of(self._trail(starts, course, False, None), course, limits)

    def audit(
        self,
        *columns: Asked,
        patterns: Iterable[str] = (),
        tags: Iterable[str] = (),
        comments: Iterable[str] = (),
        approved: Iterable[str] = (),
        run: str | None = None,
        logical_date: date | None = None,
    ) -> Audit:
        """Return where the data of sensitive columns is now, or where a run took it, and in what form."""
        tables = self._lineage.tables
        groups = [
            *(self._names.find(column, with_former=True) for column in columns),
            *(columns_matching(pattern, tables) for pattern in _strings(patterns)),
            *(columns_tagged(tag, tables) for tag in _strings(tags)),
            *(columns_commented(word, tables) for word in _strings(comments)),
        ]
        if not groups:
            raise ValueError("give at least one column, pattern, tag or comment")
        sources = list(dict.fromkeys(column for group in groups for column in group))
        course = Past(self._contents, upstream=False, runs=chosen_runs(self._lineage.jobs, sources, run, logical_date))
        with collector_paused():
            return audit_of(sources, course, Patterns(approved), self._blind_spots)

    def listing(self, kind: str, pattern: str = "*", *, unused: bool = False) -> Listing:
        """Return the ``tables``, ``columns``, ``jobs`` or ``edges``, each as a row."""
        with collector_paused():
            return Lister(self._lineage, self._contents, self._blind_spots).listing(kind, pattern, unused=unused)

    def coverage(self, pattern: str = "*") -> Coverage:
        """Return how much is known of each Airflow task, or of those whose name or DAG matches."""
        return coverage_of(self._lineage, Patterns([pattern]), list(self._blind_spots.damage()))

    def write_report(
        self, path: _Path, *, title: str = "Lineage", column: str | None = None, max_hops: int = MAX_HOPS
    ) -> bool:
        """Write one HTML page that works offline, and opens on ``column``. Return whether it holds every trail."""
        from airflow_ol_ext.web.report import Report

        with collector_paused():
            report = Report(self, column, max_hops)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(report.html(title).encode())
        return report.has_every_trail

    def _trail(self, starts: list[Column], course: Past | Code, direct_only: bool, depth: int | None) -> Trail:
        if depth is not None and depth < 1:
            raise ValueError(f"depth must be at least 1, not {depth}")
        with collector_paused():
            walk = Walk(
                starts,
                course,
                max_depth=depth,
                follows=lambda flow: not direct_only or (flow.type != INDIRECT and flow != READ),
            )
            spots = self._blind_spots.around(starts, walk.hops, course)
        is_past = isinstance(course, Past)
        return Trail(starts, course.upstream, walk.hops, spots, walk.cut_short, direct_only, is_past=is_past)

    def _emptyings(self, columns: list[Column]) -> Iterator[str]:
        for column in columns:
            timeline = self._contents.of(column)
            if (clear := timeline.last_clear(NOW)) and not any(span.step.fills for span in timeline.held()):
                when = format_time(from_seconds(clear.run.seconds))
                what = column.table.label if clear.step.write.clears == "rows" else column
                yield f"{what} holds nothing since {clear.run.job} ran at {when}."


def _as_hop(failure: Failure) -> Hop:
    """So that a trail has no hops only if nothing is affected."""
    column = failure.column
    return Hop(
        column, None, NEEDED, 1, Edge(column, None, NEEDED, failure.step, failure.reason), None, failure.bits, column
    )


def _plain(event: Mapping[str, Any] | str) -> dict[str, Any]:
    """A round trip through JSON leaves only its own types, as if the event had been saved."""
    plain = json.loads(event if isinstance(event, str) else json.dumps(dict(event), default=str))
    return plain if isinstance(plain, dict) else {}


def _strings(values: Iterable[str]) -> Iterable[str]:
    return [values] if isinstance(values, str) else values
