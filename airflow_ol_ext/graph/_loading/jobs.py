"""Which runs belong to one job, whether that job still exists, and which of them ran the code that it has now."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import TypeVar

from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record, TaskList
from airflow_ol_ext.graph._model import SUCCEEDED, Job
from airflow_ol_ext.graph._names import without_date

_Item = TypeVar("_Item")
_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5}_\w{5}")


def by_job(attempts: Iterable[Attempt]) -> list[list[Attempt]]:
    """Each job's runs, oldest first."""
    families: dict[Name, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        families[_family(attempt)].append(attempt)
    return [sorted(families[name], key=_order) for name in sorted(families)]


def _order(attempt: Attempt) -> tuple[object, ...]:
    """A task's queries all have its times and its id. The order in which their events came must not decide."""
    record, task = attempt.record, attempt.record.task
    is_child = task.is_query or task.started_job
    child = (task.started_job, record.sql, [each.name for side in record.shape for each in side]) if is_child else ()
    return attempt.began, attempt.ended, attempt.run_id, child


def _family(attempt: Attempt) -> Name:
    """Presto and Trino name a job after its query, which runs once. Repeats are told by their tables."""
    if not _QUERY_ID.fullmatch(attempt.job[1]):
        return attempt.job
    return attempt.job[0], repr([sorted(without_date(each.name[1]) for each in side) for side in attempt.record.shape])


def mark_current(job: Job, attempts: list[Attempt]) -> None:
    """A run counts unless it is known that its code has been replaced."""
    if not job.exists or job.kind:
        return
    telling = [each.record for each in attempts if each.record.task.code and _shows_its_code(each.record)]
    newest = _newest(telling, lambda record: record.batch.dag_version)
    codes = {record.task.code for record in newest}
    replaced = {_tables(record) for record in telling if record.task.code in codes and record.state == SUCCEEDED}
    latest = attempts[-1].record
    last_started = next((each.record.batch for each in reversed(attempts) if each.record.task.started_job), None)
    for attempt, run in zip(attempts, job.runs, strict=True):
        record = attempt.record
        if record.task.scanned_file:
            run.is_current = True
        elif record.task.code:
            run.is_current = not codes or record.task.code in codes or record.time > newest[0].time
        else:
            is_older = bool(replaced) and record.time < newest[0].time
            run.is_current = not (is_older and any(_tables(record) <= each for each in replaced))
            is_beside = record is latest or (record.batch.parent and record.batch.parent == latest.batch.parent)
            run.may_be_edited = not is_beside
        if record.task.started_job:  # The task's hash does not cover the models or the script that it runs.
            run.may_be_edited = record.batch != last_started


def _newest(in_order: list[_Item], dag_version: Callable[[_Item], int]) -> list[_Item]:
    """The last, and the last of the highest version: an old DAG run that is cleared may run the one that it had."""
    return [*in_order[-1:], *sorted(in_order, key=dag_version)[-1:]]


def _shows_its_code(record: Record) -> bool:
    """A Python task that ended early has reported only a part of what it would do."""
    task = record.task
    if task.is_part or task.started_job:
        return False
    return (
        record.state == SUCCEEDED
        or bool(task.scanned_file)
        or (task.has_steps and not task.is_python and any(record.shape))
    )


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
        self._mute: dict[Name, frozenset[str]] = {}
        for dag, lists in said.items():
            starts = {each.run_id: each.time for each in sorted(lists, key=attrgetter("time")) if each.is_start}
            began = {each: starts.get(each.run_id) or first_task.get(each.run_id, each.time) for each in lists}
            ordered = sorted(lists, key=lambda each: (began[each], each.run_id))
            newest = {each.run_id: began[each] for each in _newest(ordered, attrgetter("dag_version"))}
            names = frozenset().union(*(each.names for each in lists if each.time >= newest.get(each.run_id, math.inf)))
            self._latest[dag] = min(newest.values()), frozenset(f"{dag[1]}.{name}" for name in names)
            self._reporting[dag] = names & frozenset().union(*(each.reporting for each in lists))
            self._mute[dag] = names & frozenset().union(*(each.mute for each in lists)) - self._reporting[dag]

    def has(self, last: Attempt) -> bool:
        """False for a task that is gone, and for a job that such a task had started."""
        task = last.record.task
        namespace, name = last.job if last.record.map_index is not None else task.parent_job
        dags = [task.dag] if task.dag else [name[:at] for at, character in enumerate(name) if character == "."]
        known = [self._latest[namespace, dag] for dag in dags if (namespace, dag) in self._latest]
        if not known or not name.startswith(f"{dags[0]}."):
            return True
        return any(name in names or last.began >= time for time, names in known)

    def never_run(self, jobs: list[Job]) -> Iterator[Job]:
        return _not_among(jobs, self._reporting)

    def mute(self, jobs: list[Job]) -> Iterator[Job]:
        return _not_among(jobs, self._mute)


def _not_among(jobs: list[Job], tasks: Mapping[Name, frozenset[str]]) -> Iterator[Job]:
    seen = {(job.namespace, job.name) for job in jobs}
    for (namespace, dag), ids in sorted(tasks.items()):
        names = (f"{dag}.{each}" for each in sorted(ids))
        yield from (Job(namespace, name, dag, operator="") for name in names if (namespace, name) not in seen)
