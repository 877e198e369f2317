"""The checks that failed on the rows which a hop read or wrote."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from airflow_ol_ext.graph._contents import NOW
from airflow_ol_ext.graph._folds import folds_on, need
from airflow_ol_ext.graph._model import FAILED, SUCCEEDED, Run, Step, Table


class FailedCheck(NamedTuple):
    table: Table
    run: Run
    names: tuple[str, ...]
    """Of its tests that failed, where its event has them."""

    def __str__(self) -> str:
        return f"{self.run.job} failed on {self.table.label}" + (f" ({', '.join(self.names)})" if self.names else "")

    def to_dict(self) -> dict[str, Any]:
        place = {"namespace": self.table.namespace, "table": self.table.name}
        return {**place, "job": self.run.job, "run_id": self.run.run_id, "tests": list(self.names)}


class Checks:
    def __init__(self) -> None:
        self._of_table = cache(checks_and_writes)
        self._folds = cache(lambda table: folds_on((*table.readers, *table.writers)))

    def around(self, step: Step, run: Run) -> list[FailedCheck]:
        tables = dict.fromkeys(table for table in (*step.reads, step.target) if table)
        return [check for table in tables for check in self._failed(table, run, has_written=table is step.target)]

    def _failed(self, table: Table, run: Run, *, has_written: bool) -> Iterator[FailedCheck]:
        """Between the same two writes, each check counts by its last run: in the same DAG run, if it had one there."""
        checks, writes = self._of_table(table)
        at = bisect_right(writes, run.ended if has_written else run.began)
        began, ended = writes[at - 1] if at else -NOW, writes[at] if at < len(writes) else NOW
        need(self._folds(table) if checks else (), began, ended)
        near = checks[bisect_left(checks, began, key=_began) : bisect_left(checks, ended, key=_began)]
        last = {
            each.job: each for each in sorted(near, key=lambda each: bool(run.parent) and each.parent == run.parent)
        }
        return filter(None, (_failure(table, each) for each in last.values()))


def _began(run: Run) -> float:
    return run.began


def checks_and_writes(table: Table) -> tuple[list[Run], list[float]]:
    """A check is a run that gives verdicts or only reads. There are none to look through if none ever failed."""
    checks = {
        run
        for step in (*table.readers, *table.writers)
        for run in step.runs
        if run.state in (SUCCEEDED, FAILED) and (run.verdicts or not any(each.target for each in step.siblings))
    }
    if not any(_failure(table, run) for run in checks):
        return [], []
    writes = {run.began for step in table.writers if step.fills for run in step.runs if run.state == SUCCEEDED}
    return sorted(checks, key=lambda run: (run.began, run.job, run.run_id)), sorted(writes)


def _failure(table: Table, run: Run) -> FailedCheck | None:
    names = tuple(name for checked, name, passed in run.verdicts if checked in (None, table) and not passed)
    return FailedCheck(table, run, names) if names or (run.state == FAILED and not run.verdicts) else None
