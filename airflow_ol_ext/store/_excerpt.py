"""The part of a store's history that has been read: some jobs, each with its newest runs and folds for the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import cached_property
from itertools import islice
from typing import Any

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.graph._folds import need
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._model import Fold, Job, Run
from airflow_ol_ext.store._damage import tally
from airflow_ol_ext.store._database import Transaction, listed
from airflow_ol_ext.store._index import SEVERAL, Role, day_of, key, moment
from airflow_ol_ext.store._parts import SharingReader, stored_events

_NEWEST = 2
"""How many of a job's newest runs are read at first. Each time that more are needed, it is eight times as many."""
_ALL = 2**62
_AT_ONCE = 5_000
_FROM_RUNS = "FROM w CROSS JOIN ol_ext_runs r WHERE r.job = w.job"


class Excerpt:
    def __init__(self, transaction: Transaction, as_of: datetime | None) -> None:
        self.history = History(as_of, SharingReader())
        self.history.skipped = tally(transaction)
        self.until = moment(as_of.timestamp()) if as_of else _ALL
        self.as_of = as_of
        self._transaction = transaction
        self._depths: dict[int, int] = {}
        self._read: set[int] = set()
        self._folds: dict[int, dict[int, Fold]] = {}
        """By job, and then by each of the fold's runs that was read."""
        self._asked: dict[Role, dict[int, set[int]]] = defaultdict(dict)
        if transaction.is_postgres:  # Each join is a few look-ups in an index, whatever the statistics say.
            transaction.run("; ".join(f"SET LOCAL enable_{way} = off" for way in ("hashjoin", "mergejoin", "seqscan")))

    def graph(self, retired: Iterable[str]) -> LineageGraph:
        graph = LineageGraph._of_history(self.history, self.as_of, retired)
        for job in graph._lineage.jobs:
            if folds := self._folds.get(key(job.namespace, job.name)):
                _give_folds(job, folds)
        return graph

    def jobs(self, role: Role, subjects: Iterable[int]) -> set[int]:
        known, subjects = self._asked[role], set(subjects)
        new = [(each,) for each in subjects - known.keys()]
        known |= {subject: set() for (subject,) in new}
        sql = f"SELECT k.subject, k.job FROM w CROSS JOIN ol_ext_keys k WHERE role = {role:d} AND k.subject = w.subject"
        for subject, job in self._with("subject", new, sql):
            known[subject].add(job)
        return {job for subject in subjects for job in known[subject]}

    def select(self, sql: str) -> set[int]:
        return set(self._transaction.run(sql).scalars())

    def add(self, jobs: Iterable[int], runs: int = _NEWEST) -> bool:
        """Read the jobs, with the DAGs that say whether they still exist. Return whether anything was new."""
        new: dict[int, int] = {}
        waiting = dict.fromkeys(jobs, runs)
        while waiting := {job: each for job, each in waiting.items() if each > self._depths.get(job, 0)}:
            waiting |= {job: _ALL for job in waiting if job in self._kin}
            new |= waiting
            self._depths |= waiting
            kin = {other: _ALL for job in waiting for other in self._kin.get(job, ())}
            waiting = dict.fromkeys(self.jobs(Role.NEEDED, waiting), _NEWEST) | kin
        return self._read_jobs(new)

    def unfold(self) -> bool:
        """Read further back where a fold was needed."""
        jobs = [job for job, folds in self._folds.items() if any(fold.is_needed for fold in folds.values())]
        self._depths |= {job: 8 * self._depths[job] for job in jobs}
        self._read_jobs({job: self._depths[job] for job in jobs})
        return bool(jobs)

    def need_all(self, jobs: Iterable[int], began: float = -math.inf, ended: float = math.inf) -> None:
        for job in jobs:
            need(self._folds.get(job, {}).values(), began, ended)

    def need_beside(self, runs: Iterable[Run]) -> None:
        """The other runs of their jobs in their DAG runs, which are far apart if a task was cleared."""
        rows = {(key(run.namespace, run.job), key(run.parent)) for run in runs if run.parent}
        sql = f"SELECT r.job, r.ended {_FROM_RUNS} AND r.parent IN (w.parent, {SEVERAL})"
        for job, ended in self._with("job, parent", rows, sql):
            self.need_all([job], ended / 1e6, ended / 1e6)

    def add_chosen(self, run: str | None, logical_date: date | None) -> dict[int, tuple[float, float]]:
        """Read the runs that a person may mean, of any job. Return when each job's began and ended."""
        conditions = [f"began <= {self.until}"]
        if run is not None:
            ids = listed([key(run), SEVERAL])
            conditions.append(f"(run_id = {key(run)} OR parent IN {ids} OR dag_run IN {ids})")
        if logical_date is not None:
            conditions.append(f"logical_day IN {listed([day_of(logical_date), SEVERAL])}")
        sql = f"SELECT id, job, began, ended FROM ol_ext_runs WHERE {' AND '.join(conditions)}"
        rows = self._transaction.run(sql).all()
        times: dict[int, tuple[float, float]] = {}
        for _, job, began, ended in rows:
            first, last = times.get(job, (math.inf, -math.inf))
            times[job] = min(first, began / 1e6), max(last, ended / 1e6)
        self._read_runs(row[0] for row in rows)
        self.add(times.keys() & self._kin.keys())
        return times

    @cached_property
    def _kin(self) -> dict[int, set[int]]:
        """The jobs whose runs can be understood only together, run by run. None of their runs is ever left out."""
        started = (
            "SELECT DISTINCT c.job, p.job FROM ol_ext_runs c CROSS JOIN ol_ext_runs p "
            "WHERE c.root IS NOT NULL AND p.run_id IN (c.parent, c.root)"
        )
        skipped = (
            "SELECT d.job, t.job FROM ol_ext_keys d CROSS JOIN ol_ext_keys t "
            f"WHERE d.role = {Role.SKIPPED:d} AND t.role = {Role.STOCK:d} AND t.subject = d.subject"
        )
        kin: dict[int, set[int]] = {}
        for pair in self._transaction.run(f"{started} UNION ALL {skipped}"):
            for job in pair:
                kin.setdefault(job, set()).update(pair)
        return kin

    def _read_jobs(self, depths: dict[int, int]) -> bool:
        since = dict.fromkeys(depths, -_ALL)
        for depth in set(depths.values()) - {_ALL}:
            newest = f"SELECT ended FROM ol_ext_runs WHERE job = w.job AND ended <= {self.until} ORDER BY ended DESC"
            sql = f"SELECT job, ({newest} LIMIT 1 OFFSET {depth - 1}) FROM w"
            found = self._with("job", [(job,) for job in depths if depths[job] == depth], sql)
            since |= {job: time for job, time in found if time is not None}
        # Even a DAG run that ends after `as_of` says which tasks it skipped.
        rows = [(job, time, _ALL if depths[job] == _ALL else self.until) for job, time in since.items()]
        sql = f"SELECT r.id {_FROM_RUNS} AND r.ended >= w.since AND r.began <= w.until"
        runs = [run for (run,) in self._with("job, since, until", rows, sql)]
        self._folds |= {job: {} for job in depths}
        return self._read_runs([*runs, *self._fold([each for each in since.items() if each[1] > -_ALL])])

    def _fold(self, cuts: list[tuple[int, int]]) -> list[int]:
        """Make a fold of each kind of earlier run. Return those that began or ended first or last."""
        extremes = "MIN(r.began), MAX(r.began), MIN(r.ended), MAX(r.ended)"
        sql = f"SELECT r.job, r.kind, COUNT(*), {extremes} {_FROM_RUNS} AND r.ended < w.since GROUP BY r.job, r.kind"
        kinds, since = list(self._with("job, since", cuts, sql)), dict(cuts)
        ends: dict[tuple[int, int], set[int]] = defaultdict(set)
        for column, at in (("began", 3), ("ended", 5)):
            rows = {(row[0], row[1], since[row[0]], time) for row in kinds for time in row[at : at + 2]}
            sql = f"SELECT r.job, r.kind, r.id {_FROM_RUNS} AND r.{column} = w.at AND r.kind = w.kind"
            for job, kind, run in self._with("job, kind, since, at", rows, f"{sql} AND r.ended + 0 < w.since"):
                ends[job, kind].add(run)
        for job, kind, count, began, _, _, ended in kinds:
            if left_out := count - len(ends[job, kind]):
                self._folds[job] |= dict.fromkeys(ends[job, kind], Fold(began / 1e6, ended / 1e6, left_out))
        return [run for runs in ends.values() for run in runs]

    def _read_runs(self, runs: Iterable[int]) -> bool:
        new = [run for run in dict.fromkeys(runs) if run not in self._read]
        self._read.update(new)
        for event in stored_events(self._transaction, "run", new):
            self.history.add(event)
        return bool(new)

    def _with(self, columns: str, rows: Iterable[tuple[int, ...]], sql: str) -> Iterator[Any]:
        """Run a query that joins the rows, as the table ``w``."""
        rows = iter(rows)
        while some := list(islice(rows, _AT_ONCE)):
            values = ", ".join(map(listed, some))
            yield from self._transaction.run(f"WITH w ({columns}) AS (VALUES {values}) {sql}").all()


def _give_folds(job: Job, folds: dict[int, Fold]) -> None:
    are_current: dict[Fold, dict[str | None, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for run in job.runs:
        if fold := folds.get(key((job.namespace, job.name), run.run_id)):
            run.fold, fold.first = fold, fold.first or run.run_id
            are_current[fold][run.run_id].append(run.is_current)
    for fold, by_run in are_current.items():  # What an answer from fewer jobs needed is forgotten.
        fold.is_needed = len({*map(tuple, by_run.values())}) > 1
