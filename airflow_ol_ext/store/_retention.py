"""Removes old runs that others stand in for.

A job keeps the first and the last run of each kind, and so every edge. That is not enough for a path, whose runs must
have met: a table may still hold what one run, long ago, copied from a staging table. So each path that leads to rows
which are still there, or to a recent run, keeps one chain of runs, with the emptying that came before each read.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._contents import Timeline
from airflow_ol_ext.graph._model import Step, Table
from airflow_ol_ext.store._database import Database, Transaction, listed
from airflow_ol_ext.store._graph import whole_graph
from airflow_ol_ext.store._index import key, moment, note_change

_AT_ONCE = 200
_RUNS = "SELECT id, run_id, job, kind, began, ended, parent, root FROM ol_ext_runs"


def prune(database: Database, before: float) -> int:
    with database.reading() as transaction:
        graph, rows = whole_graph(transaction, None, []), transaction.run(_RUNS).all()
        kinds: dict[int, set[int]] = defaultdict(set)
        for run, kind in transaction.run("SELECT run, kind FROM ol_ext_events"):
            kinds[run].add(kind)
    ends = _first_and_last(rows, kinds) | {row.id for row in rows if row.ended >= moment(before)}
    kept = _Chains(graph, _family(rows, kinds), before).keep({row.run_id for row in rows if row.id in ends} - {key("")})
    spare, count = [row for row in rows if row.id not in ends and row.run_id not in kept], 0
    for start in range(0, len(spare), _AT_ONCE):
        with database.writing(alone=True) as transaction:  # No writer may be counting on a part that goes.
            count += _remove(transaction, spare[start : start + _AT_ONCE])
    return count


def _first_and_last(rows: list[Any], kinds: dict[int, set[int]]) -> set[int]:
    """A run that questions never fold has its own id for a kind. It is like those whose events are like its own."""
    alike = defaultdict(list)
    for row in rows:
        alike[row.job, row.kind if row.kind != row.id else frozenset(kinds[row.id])].append(row)
    orders = (lambda row: (row.began, row.id), lambda row: (row.ended, row.id))
    return {pick(group, key=order).id for group in alike.values() for pick in (min, max) for order in orders}


def _family(rows: list[Any], kinds: dict[int, set[int]]) -> dict[int, set[int]]:
    """For each run id, those that stay with it: its ancestors, and the programs that it started."""
    family: dict[int, set[int]] = defaultdict(set)
    unstarted = {row.run_id for row in rows if len(kinds[row.id]) == 1}  # Such a DAG run began with its first task.
    for row in sorted(rows, key=lambda row: row.began):
        family[row.run_id].update(filter(None, (row.parent, row.root)))
        if row.root is not None or row.parent in unstarted:
            family[row.parent or row.root].add(row.run_id)
            unstarted.discard(row.parent)
    return family


def _remove(transaction: Transaction, rows: list[Any]) -> int:
    unchanged = set(rows).intersection(transaction.run(f"{_RUNS} WHERE id IN {listed(row.id for row in rows)}"))
    ids = listed(row.id for row in unchanged)
    used = transaction.run(f"SELECT datasets, details FROM ol_ext_events WHERE run IN {ids}").all()
    transaction.run(f"DELETE FROM ol_ext_events WHERE run IN {ids}")
    transaction.run(f"DELETE FROM ol_ext_runs WHERE id IN {ids}")
    unused = "NOT EXISTS (SELECT 1 FROM ol_ext_events WHERE {} = ol_ext_parts.id)".format
    parts = f"id IN {listed({each for row in used for each in row})} AND {unused('datasets')} AND {unused('details')}"
    transaction.run(f"DELETE FROM ol_ext_parts WHERE {parts}")
    note_change(transaction)
    return len(unchanged)


class _Chains:
    """As in the graph, a set of a step's runs is a number with one bit for each."""

    def __init__(self, graph: LineageGraph, family: dict[int, set[int]], before: float) -> None:
        contents, lineage = graph._contents, graph._lineage
        self._timelines = cache(lambda table: {contents.of(each) for each in (table.whole, *table.columns.values())})
        steps = [step for job in lineage.jobs for step in job.steps]
        self._old = {step: sum(1 << at for at, run in enumerate(step.runs) if run.ended < before) for step in steps}
        self._paths: dict[Step, set[int]] = {step: {self._old[step]} for step in steps}
        """For each path that ends in the step, those of its old runs that are on it."""
        self._family = family
        self._kept = dict.fromkeys(steps, 0)
        self._waiting: list[tuple[Step, int]] = []
        self._places: dict[int, list[tuple[Step, int]]] = defaultdict(list)
        for step in (step for step in steps if not step.is_view):  # A view's runs stand for its readers'.
            for at, run in enumerate(step.runs):
                self._places[key(run.run_id)] += [(step, 1 << at)] if run.run_id and run.ended < before else []

    def keep(self, run_ids: set[int]) -> set[int]:
        """Return these, and all the others that must stay."""
        self._follow_paths()
        for step, old in self._old.items():
            held = (each for each in self._paths[step] if not step.target or self._is_held(step, step.target, each))
            self._waiting += [(step, (1 << len(step.runs)) - 1 - old), *((step, _newest(each)) for each in held)]
        kept: set[int] = set()
        while run_ids or self._waiting:
            if run_ids:
                kept.add(run_id := run_ids.pop())
                run_ids |= self._family[run_id] - kept
                self._waiting += self._places[run_id]
            else:
                run_ids = set(self._take(*self._waiting.pop())) - kept
        return kept

    def _is_held(self, step: Step, table: Table, bits: int) -> bool:
        return any(timeline.still_held(step, bits) for timeline in self._timelines(table))

    def _follow_paths(self) -> None:
        """A job that reads its own table is passed only once, or each of its runs would make a path of its own."""
        waiting = [(step, old, False) for step, old in self._old.items()]
        while waiting:
            writer, bits, has_looped = waiting.pop()
            for timeline in self._timelines(writer.target) if writer.target and bits else ():
                for reader, (seen, _) in timeline.readers_seeing({writer: bits}).items():
                    is_loop = reader.job is writer.job and reader.target is writer.target
                    seen &= self._old[reader]
                    if seen not in self._paths[reader] and not (is_loop and has_looped):
                        self._paths[reader].add(seen)
                        waiting.append((reader, seen, is_loop))

    def _take(self, step: Step, bits: int) -> Iterator[int]:
        """Keep some runs of a step, and what they read. Give their ids."""
        new = bits & ~self._kept.get(step, -1)
        if not new:
            return
        self._kept[step] |= new
        for at, run in step.runs_in(new):
            yield from (key(each.run_id) for each in (run, step.reading_run(at)) if each.run_id)
        for timeline in (timeline for table in step.reads for timeline in self._timelines(table)):
            self._keep_seen(timeline, step, new)

    def _keep_seen(self, timeline: Timeline, reader: Step, bits: int) -> None:
        for at, _ in () if timeline.is_shielded(reader) else reader.runs_in(bits):
            if clear := timeline.last_clear(reader.reading_run(at).began):
                self._waiting.append((clear.step, 1 << clear.position))
        # The newest of some old writes lasts longest, so one serves all the recent readers.
        old = bits & self._old[reader]
        for some in filter(None, [bits - old, *(1 << at for at, _ in reader.runs_in(old))]):
            for writer, (seen, _) in timeline.writes_seen_by({reader: some}).items():
                for path in filter(None, (seen & each for each in self._paths.get(writer, ()))):
                    if not (some & old and path & self._kept[writer] & ~(some if writer is reader else 0)):
                        self._waiting.append((writer, path & -path if some & old else _newest(path)))


def _newest(bits: int) -> int:
    return 1 << bits.bit_length() >> 1
