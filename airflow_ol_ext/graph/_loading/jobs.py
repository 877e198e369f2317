"""Which runs belong to one job, whether that job still exists, and which of them ran the code that it has now."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import TypeVar

from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.history import Attempt
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record, TaskList
from airflow_ol_ext.graph._model import SUCCEEDED, Hidden, Job
from airflow_ol_ext.graph._names import without_date

_Item = TypeVar("_Item")
_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5}_\w{5}")


def by_job(attempts: Iterable[Attempt]) -> list[list[Attempt]]:
    """Each job's runs, oldest first. A child query counts as a run of its task, unless it only repeats the task."""
    attempts = list(attempts)
    parents = {each.record.batch.parent for each in attempts if each.record.task.is_query}
    tasks: dict[str, list[_TaskAccount]] = defaultdict(list)
    for attempt in (each for each in attempts if each.run_id in parents):
        tasks[attempt.run_id].append(_TaskAccount(attempt))
    families: dict[Name, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        record = attempt.record
        if not record.task.is_query:
            families[_family(attempt)].append(attempt)
        elif not (task := _nearest(tasks[record.batch.parent], record.time)):
            families[record.task.parent_job].append(attempt._replace(job=record.task.parent_job))
        elif not task.covers(record):
            families[task.attempt.job].append(task.adopt(record))
    return [sorted(families[name], key=lambda each: (each.began, each.ended, each.run_id)) for name in sorted(families)]


def _family(attempt: Attempt) -> Name:
    """Presto and Trino name a job after its query, which runs once. Repeats are told by their tables."""
    if not _QUERY_ID.fullmatch(attempt.job[1]):
        return attempt.job
    return attempt.job[0], repr([sorted(without_date(each.name[1]) for each in side) for side in attempt.record.shape])


class _TaskAccount:
    """What a task has said of itself. The provider repeats it in untyped child jobs, which would only blur it."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        record = attempt.record
        self._outputs = {output.name for output in record.shape.outputs}
        self._typed = {output.name for output in record.shape.outputs if output.usage.is_typed}
        is_analysed = record.task.has_steps or (self._typed and not record.task.problems)
        self._analysed_sql = sql_words.spelt_out("\n".join(record.sql)) if is_analysed else ""

    def covers(self, child: Record) -> bool:
        own, outputs = self.attempt.record, {output.name for output in child.shape.outputs}
        if outputs and outputs <= (self._typed if child.shape.inputs else self._outputs):
            return True
        if not (outputs or child.task.problems or own.task.has_steps):
            return False  # Only the child shows that a table was read for no output.
        # Its output may be a temporary table, which the task has traced through, or one that it could not name.
        return bool(child.sql) and sql_words.spelt_out("\n".join(child.sql)) in self._analysed_sql

    def adopt(self, child: Record) -> Attempt:
        """Its events are sent when the task ends, so their times do not say when it ran."""
        own = self.attempt.record
        task = child.task._replace(code=own.task.code, dag=own.task.dag, owners=own.task.owners)
        task = task._replace(parent_job=own.task.parent_job)
        record = own._replace(shape=child.shape, task=task, sql=child.sql, rows=child.rows, verdicts=())
        return self.attempt._replace(record=record._replace(state=child.state))


def _nearest(tasks: list[_TaskAccount], time: float) -> _TaskAccount | None:
    return min(tasks, key=lambda task: abs(task.attempt.ended - time), default=None)


def mark_current(job: Job, attempts: list[Attempt]) -> None:
    """A run counts unless it is known that its code has been replaced."""
    if not job.exists:
        return
    telling = [each.record for each in attempts if each.record.task.code and _shows_its_code(each.record)]
    newest = _newest(telling, lambda record: record.batch.dag_version)
    codes = {record.task.code for record in newest}
    replaced = {_tables(record) for record in telling if record.task.code in codes and record.state == SUCCEEDED}
    latest = attempts[-1].record
    for attempt, run in zip(attempts, job.runs, strict=True):
        record = attempt.record
        if record.task.code:
            run.is_current = not codes or record.task.code in codes or record.time > newest[0].time
        else:
            is_older = bool(replaced) and record.time < newest[0].time
            run.is_current = not (is_older and any(_tables(record) <= each for each in replaced))
            is_beside = record is latest or (record.batch.parent and record.batch.parent == latest.batch.parent)
            run.may_be_edited = not is_beside


def _newest(in_order: list[_Item], dag_version: Callable[[_Item], int]) -> list[_Item]:
    """The last, and the last of the highest version: an old DAG run that is cleared may run the one that it had."""
    return [*in_order[-1:], *sorted(in_order, key=dag_version)[-1:]]


def _shows_its_code(record: Record) -> bool:
    """A Python task that ended early has reported only a part of what it would do."""
    return record.state == SUCCEEDED or (record.task.has_steps and not record.task.is_python and any(record.shape))


def _tables(record: Record) -> frozenset[str]:
    return frozenset(without_date(dataset.name[1]).casefold() for side in record.shape for dataset in side)


class TaskLists:
    """The tasks of each DAG, as the run that began last has them."""

    def __init__(self, said: Mapping[Name, set[TaskList]], attempts: Iterable[Attempt]) -> None:
        first_task: dict[str, float] = {}
        for attempt in attempts:
            run_id = attempt.record.batch.parent
            first_task[run_id] = min(first_task.get(run_id, attempt.began), attempt.began)
        self._latest: dict[Name, tuple[float, frozenset[str]]] = {}
        self._reporting: dict[Name, frozenset[str]] = {}
        for dag, lists in said.items():
            starts = {each.run_id: each.time for each in sorted(lists, key=attrgetter("time")) if each.is_start}
            began = {each: starts.get(each.run_id) or first_task.get(each.run_id, each.time) for each in lists}
            ordered = sorted(lists, key=lambda each: (began[each], each.run_id))
            newest = {each.run_id: began[each] for each in _newest(ordered, attrgetter("dag_version"))}
            names = frozenset().union(*(each.names for each in lists if each.time >= newest.get(each.run_id, math.inf)))
            self._latest[dag] = min(newest.values()), frozenset(f"{dag[1]}.{name}" for name in names)
            self._reporting[dag] = names & frozenset().union(*(each.reporting for each in lists))

    def has(self, last: Attempt) -> bool:
        """False for a task that is gone, and for a job that such a task had started."""
        task = last.record.task
        namespace, name = last.job if last.record.map_index is not None else task.parent_job
        dags = [task.dag] if task.dag else [name[:at] for at, character in enumerate(name) if character == "."]
        known = [self._latest[namespace, dag] for dag in dags if (namespace, dag) in self._latest]
        if not known or not name.startswith(f"{dags[0]}."):
            return True
        return any(name in names or last.began >= time for time, names in known)

    def never_run(self, jobs: list[Job]) -> Iterator[Hidden]:
        """A task in a branch that was never taken may use any table of the databases that its DAG works in."""
        seen = {(job.namespace, job.name) for job in jobs}
        namespaces: dict[Name, set[str]] = defaultdict(set)
        for job in jobs:
            tables = (table for step in job.steps for table in (*step.reads, step.target) if table)
            namespaces[job.namespace, job.dag or ""].update(table.namespace for table in tables)
        for (namespace, dag), names in sorted(self._reporting.items()):
            for name in sorted(names) if namespaces[namespace, dag] else ():
                if (namespace, f"{dag}.{name}") not in seen:
                    job = Job(namespace, f"{dag}.{name}", dag)
                    yield Hidden(job, "it has not run yet", frozenset(namespaces[namespace, dag]))
