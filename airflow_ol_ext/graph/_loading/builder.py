"""Builds the lineage from the history: first what is known of each table, then the current runs' edges."""

import math
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import datetime
from itertools import filterfalse
from typing import NamedTuple

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.events._reading import Decode, SavedEvent, Skipped, SkipTally
from airflow_ol_ext.graph._loading import records
from airflow_ol_ext.graph._loading.catalog import Catalog, Descriptions
from airflow_ol_ext.graph._loading.edges import TaskAccount, Traits, edges_of
from airflow_ol_ext.graph._loading.history import Attempt, Entry, History, attempts_of, current
from airflow_ol_ext.graph._loading.skimming import Skimmer, expanded
from airflow_ol_ext.graph._model import TABLE_LEVEL, Edge, IdleJob, Lineage, Run, Table, Write
from airflow_ol_ext.graph._times import from_seconds

# Tables that a job no longer uses can still be asked about, but a file a day must not grow the graph without end.
_PAST_SHAPES = 10


class Builder:
    def __init__(self, history: History) -> None:
        self._history = history
        self._shape_times: dict[int, float] = {}
        self._current: list[Attempt] = []
        self._idle: list[tuple[records.Record, str]] = []
        self._writes: dict[records.Name, tuple[float, str]] = {}

    def build(self) -> Lineage:
        for entries in self._history.families():
            self._add_family(entries)
        catalog = Catalog(self._descriptions(), lambda facet: expanded(facet, self._history))
        runs = self._link(catalog)
        for name, (time, job) in self._writes.items():
            if table := catalog.find(name):
                write = Write(from_seconds(time), job)
                table.last_write = max(table.last_write or write, write)
        tables = catalog.tables()
        for table in tables:
            if table.is_view and not _has_sources(table):
                table.whole.incoming[:] = [Edge(None, table.whole, TABLE_LEVEL, [], gap="view")]
        return Lineage(tables, runs, [_idle_job(record, reason, catalog) for record, reason in self._idle])

    def _add_family(self, entries: list[Entry]) -> None:
        attempts = attempts_of(entries)
        latest = self._without_repeated_queries(current(attempts))
        with_tables = [attempt for attempt in latest if attempt.shapes]
        self._current += [attempt for attempt in latest if attempt.shapes or self._code_of(attempt).problems]
        successes = [attempt for attempt in attempts if attempt.state == records.SUCCEEDED]
        for attempt in successes:
            write = (attempt.last.time, attempt.last.job[1])
            for name in attempt.written:
                self._writes[name] = max(self._writes.get(name, write), write)
        naming_tables = [entry for attempt in attempts for entry in attempt.entries if entry.shape is not None]
        self._note_shapes(naming_tables, with_tables)
        if naming_tables and not with_tables:
            reason = "its latest run reports no tables" if successes else "it has no successful run"
            self._idle.append((naming_tables[-1].record, reason))

    def _note_shapes(self, entries: list[Entry], in_use: list[Attempt]) -> None:
        times = {entry.shape: entry.record.time for entry in entries if entry.shape is not None}
        recent = sorted(times, key=times.__getitem__)[-_PAST_SHAPES:]
        for shape in (*recent, *(shape for attempt in in_use for shape in attempt.shapes)):
            self._shape_times[shape] = max(self._shape_times.get(shape, times[shape]), times[shape])

    def _without_repeated_queries(self, attempts: list[Attempt]) -> list[Attempt]:
        tasks = {attempt.last.run_id: attempt for attempt in attempts if not attempt.last.is_query}
        queries = [attempt for attempt in attempts if attempt.last.is_query]
        accounts = {
            run_id: TaskAccount(*self._shape_and_code(tasks[run_id]))
            for run_id in tasks.keys() & {query.last.parent for query in queries}
        }

        def is_repeat(query: Attempt) -> bool:
            account = accounts.get(query.last.parent)
            return account is not None and account.covers(*self._shape_and_code(query))

        return [*tasks.values(), *filterfalse(is_repeat, queries)]

    def _shape_and_code(self, attempt: Attempt) -> tuple[records.Shape, records.Code]:
        return self._shape(attempt.shapes), self._code_of(attempt)

    def _descriptions(self) -> Descriptions:
        descriptions = Descriptions()
        for key, time in self._shape_times.items():
            inputs, outputs = self._history.part(key)
            for dataset in (*outputs, *inputs):
                descriptions.add(dataset, time)
        return descriptions

    def _link(self, catalog: Catalog) -> list[Run]:
        alike: dict[tuple[tuple[int, ...], Traits], list[Run]] = {}
        for attempt in self._current:
            code = self._code_of(attempt)
            traits = Traits(bool(code.problems), code.is_python, bool(code.sql), attempt.state == records.DECLARED)
            alike.setdefault((attempt.shapes, traits), []).append(_run(attempt, code, catalog))
        for (shapes, traits), runs in alike.items():
            shape = self._shape(shapes)
            for edge in edges_of(shape, traits, runs, catalog):
                if edge.source:
                    edge.source.outgoing.append(edge)
                if edge.target:
                    edge.target.incoming.append(edge)
            for namespace, name, _ in shape[1]:
                catalog.table(namespace, name).writers += [run for run in runs if run.time or run.sql]
        return [run for runs in alike.values() for run in runs]

    def _shape(self, keys: tuple[int, ...]) -> records.Shape:
        shapes: list[records.Shape] = [self._history.part(key) for key in keys]
        outputs = _merged(shape[1] for shape in shapes)
        for _, _, facets in outputs:
            facets["columnLineage"] = expanded(facets.get("columnLineage"), self._history)
        return _merged(shape[0] for shape in shapes), outputs

    def _code_of(self, attempt: Attempt) -> records.Code:
        codes = [self._history.code(entry.code) for entry in attempt.entries if entry.code is not None]
        sql = next((code.sql for code in reversed(codes) if code.sql), "")
        problems = tuple(dict.fromkeys(problem for code in codes for problem in code.problems))
        return records.Code(sql, problems, any(code.is_python for code in codes))


def _merged(lists: Iterable[list[records.Dataset]]) -> list[records.Dataset]:
    merged: dict[records.Name, records.Json] = {}
    for datasets in lists:
        for namespace, name, facets in datasets:
            merged.setdefault((namespace, name), {}).update(facets)
    return [(namespace, name, facets) for (namespace, name), facets in merged.items()]


def _run(attempt: Attempt, code: records.Code, catalog: Catalog) -> Run:
    record, ran = attempt.last, attempt.state != records.DECLARED
    counts = (count for entry in attempt.entries for count in entry.record.rows)
    rows = {table: count for namespace, name, count in counts if (table := catalog.find((namespace, name)))}
    run_id, time = (record.run_id, from_seconds(record.time)) if ran else (None, None)
    return Run(*record.job, run_id, time, sys.intern(code.sql) or None, code.problems, rows)


def _has_sources(table: Table) -> bool:
    return any(edge.source for column in (table.whole, *table.columns.values()) for edge in column.incoming)


def _idle_job(record: records.Record, reason: str, catalog: Catalog) -> IdleJob:
    reads, writes = (frozenset(catalog.table(*name) for name in names) for names in (record.read, record.written))
    return IdleJob(record.job[1], reason, reads, writes)


class Loaded(NamedTuple):
    lineage: Lineage
    events: int
    later_events: int
    """How many of the events came after ``as_of``, and were left out."""
    skipped: SkipTally


def load(read: Callable[[Decode], Iterable[SavedEvent | Skipped]], as_of: datetime | None) -> Loaded:
    until = as_of.timestamp() if as_of else math.inf
    skipped, events, later_events = SkipTally(), 0, 0
    with closing(History()) as history:
        for piece in read(Skimmer(history).decode):
            if isinstance(piece, Skipped):
                skipped.add(piece)
                continue
            try:
                event = records.digest(piece.event)
            except records.UnusableEventError as error:
                skipped.add(Skipped(piece.place, str(error), damaged=True))
                continue
            events += 1
            if event.record.time <= until:
                history.add(event)
            else:
                later_events += 1
            if event.shape is None:
                # Even from after `as_of`: this is news about earlier runs.
                for skip in records.skipped_tasks(piece.event, event.record):
                    history.add(skip)
        with collector_paused():
            return Loaded(Builder(history).build(), events, later_events, skipped)
