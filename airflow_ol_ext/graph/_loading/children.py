"""The runs that a task started: the provider's child queries, and those of dbt, Spark and other programs."""

from collections import defaultdict
from functools import cached_property

from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.attempts import Attempt, as_part_of
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record
from airflow_ol_ext.graph._model import NARROW, UNDONE, WATCHED, Job

PROGRAMS = ("program", "container")
"""The causes of unseen work that may send events of its own."""


class Children:
    """A query counts as a run of its task unless it only repeats that. So does a program's, if the task names one."""

    def __init__(self, attempts: list[Attempt]) -> None:
        self.attempts: list[Attempt] = []
        self._started: dict[Name, set[Name]] = defaultdict(set)
        ancestors = {run_id for each in attempts for run_id in (each.record.batch.parent, each.record.batch.root)}
        self._runs: dict[str, list[_TaskAccount]] = defaultdict(list)
        for attempt in attempts:
            if attempt.run_id and attempt.run_id in ancestors and attempt.record.state != UNDONE:
                self._runs[attempt.run_id].append(_TaskAccount(attempt))
        self._starting = {each.job for each in attempts for part in each.record.task.unseen if part.cause in PROGRAMS}
        for attempt in attempts:
            (self._add_query if attempt.record.task.is_query else self._add)(attempt)

    def tell_parents(self, jobs: list[Job]) -> None:
        by_name = {(job.namespace, job.name): job for job in jobs}
        for name in self._started.keys() & by_name.keys():
            job = by_name[name]
            job.children = [by_name[child] for child in sorted(self._started[name]) if child in by_name]
            job.runs_programs = bool(job.children) or name in self._starting

    def _add_query(self, child: Attempt) -> None:
        record = child.record
        accounts = self._runs.get(record.batch.parent, [])
        if not (task := _nearest(accounts, record.time)):
            self.attempts.append(child._replace(job=record.task.parent_job))
        elif not any(each.covers(record) for each in accounts if each is task or each.attempt.record.task.is_part):
            # Its events are sent when the task ends, so their times do not say when it ran.
            own = task.attempt.record
            self.attempts.append(task.attempt._replace(record=as_part_of(own, record)._replace(time=own.time)))

    def _add(self, attempt: Attempt) -> None:
        record = attempt.record
        task = self._task_above(record) if record.task.operator is None else None
        if task:
            self._started[task.job].add(attempt.job)
        if not task or task.job not in self._starting:
            self.attempts.append(attempt)
        elif any(record.shape) or record.task.unseen:
            record = as_part_of(task.record, record._replace(task=record.task._replace(started_job=attempt.job[1])))
            self.attempts.append(Attempt(task.job, task.run_id, attempt.began, attempt.ended, record))

    def _task_above(self, record: Record) -> Attempt | None:
        passed = set()
        while run_id := next((each for each in (record.batch.parent, record.batch.root) if each in self._runs), None):
            parent = _nearest(self._runs[run_id], record.time)
            if not parent or run_id in passed:
                break
            if parent.attempt.record.task.operator is not None:
                return parent.attempt
            passed.add(run_id)
            record = parent.attempt.record
        return None


class _TaskAccount:
    """What a task has said of itself. The provider repeats it in untyped child jobs, which would only blur it."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt

    def covers(self, child: Record) -> bool:
        own, outputs = self.attempt.record, {output.name for output in child.shape.outputs}
        is_watched = own.task.witness == WATCHED and own.task.step_count > 0
        if is_watched and all(each.cause in NARROW for each in own.task.unseen):
            return True
        known = self._typed if child.shape.inputs and not is_watched else self._outputs
        if outputs and outputs <= known.union(name for name, _ in own.task.undone):
            return True
        if not (outputs or child.task.problems or own.task.has_steps):
            return False  # Only the child shows that a table was read for no output.
        # Its output may be a temporary table, which the task has traced through, or one that it could not name.
        return bool(child.sql) and sql_words.spelt_out("\n".join(child.sql)) in self._analysed_sql

    @property
    def _outputs(self) -> set[Name]:
        return {output.name for output in self.attempt.record.shape.outputs}

    @property
    def _typed(self) -> set[Name]:
        return {output.name for output in self.attempt.record.shape.outputs if output.usage.is_typed}

    @cached_property
    def _analysed_sql(self) -> str:
        record = self.attempt.record
        is_analysed = record.task.has_steps or (self._typed and not record.task.problems)
        return sql_words.spelt_out("\n".join(record.sql)) if is_analysed else ""


def _nearest(tasks: list[_TaskAccount], time: float) -> _TaskAccount | None:
    """Two trials of one date have the same run id."""
    return min(tasks, key=lambda task: max(task.attempt.began - time, time - task.attempt.ended), default=None)
