"""Builds the lineage from the history: jobs with their runs, which of those ran today's code, and their steps."""

import math
from collections import defaultdict
from itertools import chain

from airflow_ol_ext.graph._contents import follow_views
from airflow_ol_ext.graph._flows import TABLE_LEVEL
from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.catalog import Catalog
from airflow_ol_ext.graph._loading.children import Children
from airflow_ol_ext.graph._loading.definitions import Schemas, settle
from airflow_ol_ext.graph._loading.folders import join_folders
from airflow_ol_ext.graph._loading.handovers import Handovers
from airflow_ol_ext.graph._loading.hidden import hidden_in, hidden_in_idle
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._loading.jobs import TaskLists, by_job, mark_current
from airflow_ol_ext.graph._loading.kills import lost_in
from airflow_ol_ext.graph._loading.records import Shape
from airflow_ol_ext.graph._loading.steps import Traits, steps_of, traits_of
from airflow_ol_ext.graph._model import (
    DECLARED,
    DEFINED,
    SCANNED,
    WATCHED,
    Hidden,
    Job,
    Lineage,
    Link,
    Run,
    Step,
    Table,
)
from airflow_ol_ext.graph._names import Patterns


def build(history: History, retired: Patterns) -> Lineage:
    catalog = Catalog(history.datasets())
    children = Children(list(history.attempts()))
    families = by_job(children.attempts)
    handovers = Handovers(history.task_lists)
    task_lists = TaskLists(history.task_lists, chain.from_iterable(families))
    jobs: list[Job] = []
    hidden: dict[Hidden, list[Run]] = defaultdict(list)
    for attempts in families:
        last = attempts[-1]
        dag = next((each.record.task.dag for each in reversed(attempts) if each.record.task.dag), None)
        owners = next((each.record.task.owners for each in reversed(attempts) if each.record.task.owners), ())
        exists = task_lists.has(last) and not retired.has_job(last.job[1], dag)
        job = Job(*last.job, dag, owners, exists, [_run(each, catalog) for each in attempts])
        operators = (each.record.task.operator for each in reversed(attempts))
        job.operator = next(filter(None, operators), last.record.task.operator)
        job.kind = last.record.task.definition
        mark_current(job, attempts)
        _add_steps(job, attempts, catalog)
        handovers.note(job, attempts)
        parts = list(hidden_in(job, attempts))
        for part, run in (
            *parts,
            *lost_in(job, attempts, history.task_lists.get((job.namespace, dag or ""), ()), parts),
        ):
            hidden[part].append(run)
        is_dataset = last.record.state == DECLARED and job.operator is None and not job.kind
        is_no_work = last.job in history.task_lists or is_dataset
        jobs += [job] if job.steps or not is_no_work else []
    children.tell_parents(jobs)
    steps = [*(step for job in jobs for step in job.steps), *handovers.steps()]
    join_folders(steps)
    for step in steps:
        _connect(step)
    idle = [job for job in task_lists.never_run(jobs) if not retired.has_job(job.name, job.dag)]
    mute = [job for job in task_lists.mute(jobs) if not retired.has_job(job.name, job.dag)]
    hidden |= {part: [] for part in hidden_in_idle(idle, jobs)}
    tables = catalog.tables()
    settle(tables, jobs, Schemas(history.schemas))
    for view in (table for table in tables if table.is_undefined_view):
        _stand_in_for_definition(view)
    follow_views(tables)
    return Lineage(
        tables, jobs, dict(hidden), idle, mute, history.events - history.later_events, history.skipped.damaged
    )


def _run(attempt: Attempt, catalog: Catalog) -> Run:
    record = attempt.record
    return Run(
        *attempt.job,
        None if record.state in (DECLARED, SCANNED, DEFINED) else attempt.run_id,
        record.state,
        attempt.began,
        attempt.ended,
        record.time,
        *record.batch[:3],
        record.try_number,
        record.map_index,
        record.sql,
        record.task.problems,
        tuple([(catalog.table(name), count) for name, count in record.rows if name[1]]),
        tuple([(catalog.table(on) if on and on[1] else None, test, passed) for on, test, passed in record.verdicts]),
        WATCHED if record.task.declared == "nothing" else record.task.witness,
        record.task.details,
        record.task.is_provisional,
    )


def _add_steps(job: Job, attempts: list[Attempt], catalog: Catalog) -> None:
    alike: dict[tuple[Shape, Traits], list[Run]] = defaultdict(list)
    for attempt, run in zip(attempts, job.runs, strict=True):
        if any(attempt.record.shape) or attempt.record.task.undone:
            alike[attempt.record.shape, traits_of(attempt.record)].append(run)
    for (shape, traits), runs in alike.items():
        job.steps += steps_of(shape, traits, job, runs, catalog)


def _connect(step: Step) -> None:
    for table in step.reads:
        table.readers.append(step)
    if step.target:
        step.target.writers.append(step)


def _stand_in_for_definition(view: Table) -> None:
    job = Job(view.namespace, "", exists=False)
    runs = [Run(job.namespace, job.name, None, DECLARED, -math.inf, math.inf, 0)]
    view.writers.append(Step(job, runs, [], {}, view, links=[Link(None, None, TABLE_LEVEL, "view")]))
