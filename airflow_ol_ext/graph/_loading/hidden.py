"""The parts of runs that may have used tables which the events do not report."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from airflow_ol_ext.graph._fixes import UNREAD
from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.children import PROGRAMS
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record
from airflow_ol_ext.graph._model import NARROW, SUCCEEDED, WATCHED, Hidden, Job, Run, Unseen

_SENDS_EVENTS = re.compile(r"(?i)\bran dbt-ol\b|spark")
"""Of several programs, only these are taken to be the ones whose events came."""


def hidden_in(job: Job, attempts: list[Attempt]) -> Iterator[tuple[Hidden, Run]]:
    """Less what a program's own events have told of, and what the task's owner has declared since."""
    if not any(each.record.task.unseen for each in attempts):
        return
    told: dict[str, set[str]] = defaultdict(set)
    for attempt in attempts:
        if attempt.record.task.started_job and any(attempt.record.shape):
            told[attempt.run_id] |= {"", *_namespaces(attempt.record)}
    declared = last_declared(attempts)
    shown = {each.record.task.code for each in attempts if _has_seen_all(each.record)} - {""}
    read_all = {each.record.task.code: each.began for each in attempts if _has_read_catalog(each.record)}
    for attempt, run in zip(attempts, job.runs, strict=True):
        if attempt.record.task.scanned_file and attempt.record.task.code in shown:
            continue  # A run of the same code has shown what the scan could not read.
        is_earlier = (
            attempt.ended < declared and not attempt.record.task.scanned_file and not _is_declared(attempt.record)
        )
        programs = [each for each in attempt.record.task.unseen if each.cause in PROGRAMS]
        for unseen in attempt.record.task.unseen:
            is_answered = is_earlier and unseen.cause not in ("", "limit", *UNREAD)
            if unseen.cause in UNREAD:
                is_answered = attempt.began < read_all.get(attempt.record.task.code, -math.inf)
            is_told = unseen.cause in PROGRAMS and unseen.namespace in told.get(attempt.run_id, ())
            is_told = is_told and (len(programs) == 1 or bool(_SENDS_EVENTS.search(unseen.message)))
            if not (unseen.scope in ("step", "datasets") or is_told or is_answered):
                yield _hidden(job, unseen, attempt.record), run


def last_declared(attempts: list[Attempt]) -> float:
    answers = (each for each in attempts if _is_declared(each.record) and _has_seen_all(each.record))
    return max((each.began for each in answers), default=-math.inf)


def _is_declared(record: Record) -> bool:
    """A description is known before the task runs. Of an inlet or an outlet, no step says what is done with it."""
    task, datasets = record.task, (dataset for side in record.shape for dataset in side)
    return bool(task.declared) or any(dataset.usage.accesses is None or not task.is_python for dataset in datasets)


def _has_read_catalog(record: Record) -> bool:
    task = record.task
    is_whole = record.state == SUCCEEDED and task.has_steps and not (task.is_query or task.is_part or task.started_job)
    return is_whole and not any(each.cause in UNREAD for each in task.unseen)


def _has_seen_all(record: Record) -> bool:
    task = record.task
    is_own = not (task.is_query or task.is_part or task.started_job)
    is_whole = is_own and record.state == SUCCEEDED and task.witness == WATCHED
    return is_whole and all(each.cause in ("", *NARROW) for each in task.unseen)


def _hidden(job: Job, unseen: Unseen, record: Record) -> Hidden:
    if unseen.scope != "not said":
        words = sql_words.names_in(unseen.sql) if unseen.scope == "statement" else None
        part = Hidden(job, unseen.message, frozenset(filter(None, [unseen.namespace])), unseen.database, words)
        return part._replace(cause=unseen.cause or part.cause)
    if (sql := unseen.sql or "\n".join(record.sql)) and (unseen.sql or not record.task.is_python):
        words = sql_words.names_in(sql)
        return Hidden(job, unseen.message, frozenset() if words else _namespaces(record), words=words)
    return Hidden(job, unseen.message, frozenset())


def _namespaces(record: Record) -> frozenset[str]:
    return frozenset(dataset.name[0] for side in record.shape for dataset in side)


def hidden_in_idle(idle: list[Job], jobs: list[Job]) -> Iterator[Hidden]:
    """A task in a branch that was never taken may use any table of the databases that its DAG works in."""
    namespaces: dict[Name, set[str]] = defaultdict(set)
    for job in jobs if idle else ():
        tables = (table for step in job.steps for table in (*step.reads, step.target) if table)
        namespaces[job.namespace, job.dag or ""].update(table.namespace for table in tables)
    for job in idle:
        if used := namespaces[job.namespace, job.dag or ""]:
            yield Hidden(job, "it has not run yet", frozenset(used), cause="idle_job")
