"""What a table held at any time: every write since it was last emptied or replaced.

A run reads and writes at some moment between its start and its end, so a write is gone only if an emptying surely came
after it and surely before the reader. Within one run, the order of the steps decides.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from airflow_ol_ext.graph._folds import folds_in, folds_on, need
from airflow_ol_ext.graph._model import (
    DECLARED,
    SKIPPED,
    SUCCEEDED,
    UNDONE,
    WITHOUT_EFFECT,
    Column,
    Fold,
    Run,
    Step,
    Table,
)

NOW = math.inf

Visits = dict[Step, int]
"""Steps, each with some of its runs."""
Joined = dict[Step, tuple[int, Step]]
"""The same, each with one of the steps that led to it."""


class Span(NamedTuple):
    began: float
    ended: float
    run: Run
    step: Step
    position: int


class _Spans:
    """Finds those that overlap any of some others, in time that follows how many are near."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = sorted(spans, key=itemgetter(0))
        self._starts = [span.began for span in self.spans]
        self._reach = list(accumulate((span.ended for span in self.spans), max))

    def during(self, began: float, ended: float) -> list[Span]:
        near = self.spans[bisect_left(self._reach, began) : bisect_right(self._starts, ended)]
        return [span for span in near if span.ended >= began]

    def join(self, others: list[Span], found: Joined) -> None:
        """A run is not joined to itself."""
        if not (others and self.spans):
            return
        others.sort(key=itemgetter(0))
        starts, longest = [span.began for span in others], list(_two_longest(others))
        for span in self.during(starts[0], longest[-1][0].ended):
            if count := bisect_right(starts, span.ended):
                first, second = longest[count - 1]
                other = second if first.run is span.run else first
                if other and other.ended >= span.began:
                    bits, via = found.get(span.step, (0, other.step))
                    found[span.step] = bits | 1 << span.position, via


def _two_longest(spans: list[Span]) -> Iterator[tuple[Span, Span | None]]:
    """Among those so far, the one that ends last, and the one that does so of any other run."""
    first, second = spans[0], None
    for span in spans:
        if span.ended > first.ended:
            first, second = span, second if span.run is first.run else first
        elif span.run is not first.run and (second is None or span.ended > second.ended):
            second = span
        yield first, second


class Timeline:
    """The writes and reads of a table, or of one column whose values some step replaces, drops or renames."""

    def __init__(self, table: Table, column: Column | None = None) -> None:
        self._table = table
        clearing = [step for step in table.writers if step.write.clears == "rows" or column in replaced_by(step)]
        self._clearing: dict[int, list[int]] = {}
        for step in clearing:
            self._clearing.setdefault(id(step.siblings), []).extend([step.write.step] * step.is_in_order)
        self.clears = sorted(
            (span for step in clearing for span in _spans(step) if _has_cleared(span)), key=itemgetter(0)
        )
        self._clear_starts = [span.began for span in self.clears]
        self._first_end = [*reversed(list(accumulate((span.ended for span in reversed(self.clears)), min))), NOW]
        self._joined: dict[object, Joined] = {}
        self._clear_folds = folds_in(span.run for span in self.clears)

    def held(self, began: float = NOW, ended: float = NOW) -> list[Span]:
        self._need_writes_seen([(began, ended, False)])
        return self._lasting.during(began, ended)

    def still_held(self, step: Step, bits: int) -> int:
        return sum(1 << span.position for span in self._lives(step, bits) if span.ended == NOW)

    def last_clear(self, before: float) -> Span | None:
        need(self._clear_folds, before, before)
        earlier = (self.clears[at] for at in range(bisect_left(self._clear_starts, before) - 1, -1, -1))
        return next((span for span in earlier if span.ended < before), None)

    def writes_seen_by(self, readers: Visits) -> Joined:
        key = (True, *readers.items())
        if key not in self._joined:
            found: Joined = {}
            self._need_between_clears(readers)
            spans = ((span, self.is_shielded(each[0])) for each in readers.items() for span in _reads(*each))
            self._need_writes_seen((span.began, span.ended, is_shielded) for span, is_shielded in spans)
            for is_shielded, writes in ((False, "_lasting"), (True, "_running")):
                chosen = [each for each in readers.items() if self.is_shielded(each[0]) == is_shielded]
                if chosen:
                    getattr(self, writes).join([span for each in chosen for span in _reads(*each)], found)
            for reader, bits in readers.items():
                for writer in reader.siblings:
                    if self.sees_in_run(reader, writer):
                        found[writer] = found.get(writer, (0,))[0] | bits, reader
            self._joined[key] = found
        return self._joined[key]

    def readers_seeing(self, writers: Visits) -> Joined:
        key = (False, *writers.items())
        if key not in self._joined:
            self._need_between_clears(writers)
            self._need_reads_seeing(writers)
            self._joined[key] = self._readers_seeing(writers)
        return self._joined[key]

    def readers_surely_seeing(self, writers: list[Step]) -> Joined:
        """Only those that no folded run could have kept from it. Where others matter, call `need_more`."""
        since = max((fold.ended for fold in self._clear_folds), default=-NOW)
        runs = {run for step in writers for run in step.runs if run.ended >= since} if self._clear_folds else None
        return self._readers_seeing(ran(writers, runs))

    def need_more(self, runs: Iterable[Run]) -> None:
        if self._clearing:
            need(self._clear_folds | folds_in(runs))

    def _readers_seeing(self, writers: Visits) -> Joined:
        found: Joined = {}
        self._open_reads.join([span for each in writers.items() for span in self._lives(*each)], found)
        if self._shielded_reads.spans:
            self._shielded_reads.join([span for each in writers.items() for span in _spans(*each)], found)
        for writer, bits in writers.items():
            for reader in writer.siblings:
                if self.sees_in_run(reader, writer):
                    found[reader] = found.get(reader, (0,))[0] | bits, writer
        return found

    def _need_between_clears(self, visits: Visits) -> None:
        """A fold's first and last run meet all that the others do, unless the table was emptied meanwhile."""
        if self._clearing and (self._write_folds or self._read_folds):
            folds = folds_in(run for step, bits in visits.items() for _, run in step.runs_in(bits))
            for run in self._clearings if folds else ():
                need(folds, (run.fold or run).began, (run.fold or run).ended)

    def _need_writes_seen(self, reads: Iterable[tuple[float, float, bool]]) -> None:
        """A fold is not needed if some read surely saw all of it, or each surely saw none."""
        if not (self._write_folds and (reads := list(reads))):
            return
        clears = [clear.began if (clear := self.last_clear(began)) else -NOW for began, _, _ in reads]
        for fold in self._write_folds:
            seen = [(read, clear) for read, clear in zip(reads, clears, strict=True) if clear <= fold.ended]
            if not any(clear <= fold.began and fold.ended < began and not shut for (began, _, shut), clear in seen):
                fold.is_needed |= any(fold.began <= ended for (_, ended, _), _ in seen)

    def _need_reads_seeing(self, writers: Visits) -> None:
        if self._read_folds or self._clear_folds:
            lives = [span for each in writers.items() for span in self._lives(*each)]
            for span in lives:
                need(self._clear_folds, span.run.ended, span.run.ended)
            for fold in self._read_folds:
                if not any(span.run.ended < fold.began and fold.ended <= span.ended for span in lives):
                    fold.is_needed |= any(span.began <= fold.ended and fold.began <= span.ended for span in lives)

    @cached_property
    def _clearings(self) -> list[Run]:
        """Whether they succeeded or not."""
        return [run for step in self._table.writers if id(step.siblings) in self._clearing for run in step.runs]

    @cached_property
    def _write_folds(self) -> set[Fold]:
        return folds_on(self._table.writers)

    @cached_property
    def _read_folds(self) -> set[Fold]:
        return folds_on(self._table.readers)

    def sees_in_run(self, reader: Step, writer: Step) -> bool:
        read = reader.reads.get(self._table)
        if read is None or writer.target is not self._table or (writer is reader and reader.is_in_order):
            return False
        if reader.fetches or writer.write.does == UNDONE:
            return False
        if not (reader.is_in_order and writer.is_in_order):
            return True
        written = writer.write.step
        return written < read.step and not any(written < each < read.since for each in self._own_clears(reader))

    def is_shielded(self, reader: Step) -> bool:
        """Its own run has emptied the table before, so it sees no earlier run's rows."""
        return reader.is_in_order and any(each < reader.reads[self._table].since for each in self._own_clears(reader))

    def is_cleared_in_run(self, writer: Step) -> bool:
        return writer.is_in_order and any(each > writer.write.step for each in self._own_clears(writer))

    def _own_clears(self, step: Step) -> list[int]:
        return self._clearing.get(id(step.siblings), [])

    def _lives(self, step: Step, bits: int = -1) -> Iterator[Span]:
        """Each write, until it is surely gone."""
        is_cleared = self.is_cleared_in_run(step)
        for span in _spans(step, bits):
            if step.is_view or (is_cleared and span.run.state == SUCCEEDED):
                yield span
            else:
                yield Span(span.began, self._first_end[bisect_right(self._clear_starts, span.ended)], *span[2:])

    @cached_property
    def _lasting(self) -> _Spans:
        return _Spans(span for step in self._table.writers for span in self._lives(step))

    @cached_property
    def _running(self) -> _Spans:
        return _Spans(span for step in self._table.writers for span in _spans(step))

    @cached_property
    def _open_reads(self) -> _Spans:
        return _Spans(span for step in self._table.readers if not self.is_shielded(step) for span in _reads(step))

    @cached_property
    def _shielded_reads(self) -> _Spans:
        return _Spans(span for step in self._table.readers if self.is_shielded(step) for span in _reads(step))


def _spans(step: Step, bits: int = -1) -> Iterator[Span]:
    if step.write.does == UNDONE:
        return
    for position, run in enumerate(step.runs) if bits < 0 else step.runs_in(bits):
        if run.state not in WITHOUT_EFFECT and (not step.fetches or step.fetches[position]):
            yield Span(run.began, run.ended, run, step, position)


def _reads(step: Step, bits: int = -1) -> Iterator[Span]:
    """Values that were handed on were read while the earlier task ran."""
    if not step.fetches:
        return _spans(step, bits)
    fetches = ((span, step.reading_run(span.position)) for span in _spans(step, bits))
    return (Span(fetch.began, fetch.ended, *span[2:]) for span, fetch in fetches)


def _has_cleared(span: Span) -> bool:
    return span.run.state == SUCCEEDED and not span.step.is_view


def replaced_by(step: Step) -> set[Column]:
    write = step.write
    names = [*(write.columns if write.clears == "columns" else ()), *write.dropped, *sum(write.renamed, ())]
    return set(map(step.target.column, names)) if step.target else set()


def ran(steps: Iterable[Step], runs: set[Run] | None = None) -> Visits:
    """The steps with their runs that were not skipped, or with those among ``runs``."""
    found = {
        step: sum(1 << span.position for span in _spans(step) if runs is None or span.run in runs) for step in steps
    }
    return {step: bits for step, bits in found.items() if bits}


def visits_of(spans: Iterable[Span]) -> Visits:
    found: Visits = {}
    for span in spans:
        found[span.step] = found.get(span.step, 0) | 1 << span.position
    return found


class Contents:
    """Each column's timeline, made when it is first needed."""

    def __init__(self) -> None:
        self._replaced: dict[Table, set[Column]] = {}
        self._timelines: dict[Column, Timeline] = {}

    def tables(self) -> Iterable[Table]:
        """Those whose contents some question has looked at."""
        return self._replaced.keys()

    def of(self, column: Column) -> Timeline:
        table = column.table
        if table not in self._replaced:
            self._replaced[table] = set().union(*map(replaced_by, table.writers))
        key = column if column in self._replaced[table] else table.whole
        if key not in self._timelines:
            self._timelines[key] = Timeline(table, key)
        return self._timelines[key]


def follow_views(tables: list[Table]) -> None:
    views = dict.fromkeys(table for table in tables if table.definitions)
    readers_first = TopologicalSorter({view: [step.target for step in view.readers] for view in views})
    with suppress(CycleError):
        views = dict.fromkeys(table for table in readers_first.static_order() if table and table in views)
    for view in views:
        for step, runs in _runs_of_definitions(view).items():
            step.set_apart(runs)
            step.is_view = True


def _runs_of_definitions(view: Table) -> dict[Step, list[Run]]:
    """A view shows what its tables hold when it is read. So its definition gets a run for each read, and for now."""
    timeline, definitions = Timeline(view), view.definitions
    # The run that made it stays, as if skipped, for `impact`.
    found = {step: [replace(run, state=SKIPPED) for run in step.runs if run.is_current][-1:] for step in definitions}
    for began, ended in sorted({span[:2] for step in view.readers for span in _reads(step)} | {(NOW, NOW)}):
        held = [span for span in timeline.held(began, ended) if span.step in found and began <= view.defined_until]
        # Where no event says that a definition replaced another, the newest is the one.
        made = (span.began for span in held if span.run.state in (SUCCEEDED, DECLARED) and span.run.ended < began)
        newest = max(made, default=-NOW)
        for step, span in {span.step: span for span in held if span.run.ended >= newest}.items():
            # A view that is still there needs its tables, whatever has become of the task that made it.
            is_current = span.run.is_current or began == NOW
            found[step].append(replace(span.run, began=began, ended=ended, is_current=is_current))
    return found
