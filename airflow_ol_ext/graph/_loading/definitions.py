"""What a database keeps as SQL. An event for it says that it was seen at some time, and not that anything ran."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace

from airflow_ol_ext.graph._contents import ran
from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.attempts import Attempt
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record
from airflow_ol_ext.graph._model import (
    CREATING,
    DECLARED,
    DEFINED,
    DOWN,
    GENERATED,
    MATERIALIZED,
    PARTITION,
    ROUTINES,
    SUCCEEDED,
    SYNONYM,
    UP,
    VIEW,
    Job,
    Run,
    Step,
    Table,
)


def schema_of(name: str, kind: str = "") -> str:
    """The job that lists a table or a definition.

    >>> schema_of("shop.public.orders"), schema_of("shop.public.orders.audit", "trigger"), schema_of("orders")
    ('shop.public', 'shop.public', 'main')
    """
    return ".".join(name.split(".")[: -2 if kind in (*ROUTINES, GENERATED) else -1]) or "main"


def database_of(schema: str) -> str:
    """The job that lists a schema.

    >>> database_of("shop.public"), database_of("shop")
    ('shop.*', '*')
    """
    return ".".join([*schema.split(".")[:-1], "*"])


def sightings_of(job: Name, records: list[Record]) -> Iterator[Attempt]:
    """The first and the last of each version of a view, which is all that a store keeps. Of the rest, the newest."""
    if len({record.time for record in records}) < len(set(records)):
        records.sort(key=repr)
    records.sort(key=lambda record: record.time)
    kind, readable = records[-1].task.definition, [each for each in records if each.state == DECLARED or each.sql]
    kept = readable[-1:]
    if kind == VIEW:
        views = [each for each in readable if each.task.definition == VIEW]
        ends = ({(each.shape, each.task): each for each in order} for order in (views[::-1], views))
        kept = [record for by_version in ends for record in by_version.values()]
    for record in dict.fromkeys([*kept, records[-1]]):
        if record.task.definition == kind:
            yield Attempt(job, "", record.time, record.time, record)


class Schemas:
    """What `catalog` found in each."""

    def __init__(self, said: Mapping[Name, list[Record]]) -> None:
        self._said = said
        self._newest = {name: max(each, key=lambda one: (one.time, len(one.listed))) for name, each in said.items()}

    def lacking_since(self, namespace: str, name: str, kind: str = "") -> float:
        schema = schema_of(name, kind)
        listings = ((schema, name.removeprefix(f"{schema}.")), (database_of(schema), schema))
        said = ((self._newest.get((namespace, job)), entry) for job, entry in listings)
        return max((each.time for each, entry in said if each and entry not in each.listed), default=-math.inf)

    def read_whole_at(self, table: Table) -> float:
        said = self._said.get((table.namespace, schema_of(table.name)), ())
        return max((each.time for each in said if each.task.is_whole_database), default=-math.inf)


def settle(tables: list[Table], jobs: list[Job], schemas: Schemas) -> None:
    """Say when each definition held, and which hold now."""
    for job in (job for job in jobs if job.kind):
        job.exists = job.exists and schemas.lacking_since(job.namespace, job.name, job.kind) <= job.runs[-1].seconds
        # If the newest could not be read, the one before it may still hold.
        for run in job.runs[-1 if job.runs[-1].state == DECLARED else -2 :]:
            run.is_current = job.exists
        _set_side_effects_apart(job)
    for table in tables:
        table.catalogued = schemas.read_whole_at(table)
        for job in dict.fromkeys(step.job for step in table.writers if _is_its_definition(step)):
            _place_in_time(table, job)
        if table.is_view and any(
            sql_words.materializes(step.runs[-1].sql or "", table.name) for step in _makers(table)
        ):
            table.is_view, table.is_materialized = False, True
        if table.is_materialized and all(step.could_define for step in table.writers if step.fills):
            _keep_reading(table)
        if table.definitions:
            _end_if_lacking(table, schemas)
    for step in [step for table in tables if table.parent for step in table.writers if not _is_its_definition(step)]:
        _write_to_parents(step)


def _is_its_definition(step: Step) -> bool:
    table, job = step.target, step.job
    if not (table and job.kind) or job.kind in ROUTINES:
        return False
    return job.kind == GENERATED or (job.namespace, job.name) in ((table.namespace, table.name), *table.aliases)


def _makers(table: Table) -> list[Step]:
    return [step for step in table.writers if not step.job.kind]


def _set_side_effects_apart(job: Job) -> None:
    """A function that a view calls may write, and then it is the view's reader that has written."""
    for step in (step for step in job.steps if job.kind not in ROUTINES and step.target):
        if not _is_its_definition(step):
            step.set_apart([replace(run, state=DEFINED) for run in step.runs])


def _place_in_time(table: Table, job: Job) -> None:
    runs, steps = [run for run in job.runs if run.state == DECLARED], list(filter(_is_its_definition, job.steps))
    if not runs:
        return
    remaking = (step for step in _makers(table) if step.write.clears and step.write.does in (*CREATING, "drop"))
    changes = sorted(run.ended for step in remaking for run in step.runs if run.state == SUCCEEDED)
    last = runs[-1]
    last.is_current = last.is_current and not (changes and changes[-1] > last.seconds)
    if last.is_current and job.kind in (VIEW, SYNONYM, MATERIALIZED):
        table.is_view, table.is_materialized = job.kind != MATERIALIZED, job.kind == MATERIALIZED
    if job.kind == VIEW:
        _date_back(runs, changes)
    elif job.kind in (MATERIALIZED, GENERATED) and (not last.is_current or tasks_show(table, steps)):
        last.state = DEFINED  # Otherwise the database is taken to keep the values up to date by itself.
    else:
        last.began, last.ended = -math.inf, math.inf if last.is_current else last.seconds
    for step in (step for step in steps if step.fills and job.kind != GENERATED):
        step.write = step.write._replace(does="create")  # Under a rewritten name, it was sent as an insert.
        if job.kind == PARTITION:
            step.crossing, table.parent = DOWN, next(iter(step.reads), None)


def _date_back(sightings: list[Run], changes: list[float]) -> None:
    """A reader tells of a view once it has read it. So what it saw has held since the last sign of anything else."""
    since = -math.inf
    for run in sightings:
        since = max([since, *changes[: bisect_right(changes, run.seconds)][-1:]])
        run.began = run.ended = math.nextafter(since, math.inf)
        since = run.seconds


def _wiring(step: Step) -> set[tuple[object, ...]]:
    return {(wire.column, step.sources[wire.source], wire.field) for wire in step.wires}


def tasks_show(table: Table, definition: list[Step]) -> bool:
    """Whether some runs have the same edges."""
    shown = [_wiring(step) for step in ran(_makers(table))]
    return all(any(_wiring(step) <= each for each in shown) for step in definition)


def _keep_reading(view: Table) -> None:
    """A materialized view that no task refreshes may be brought up to date by its database, at any time."""
    for step in (step for step in _makers(view) if step.reads):
        step.set_apart([*step.runs[:-1], replace(step.runs[-1], ended=math.inf, is_current=True)])


def _end_if_lacking(view: Table, schemas: Schemas) -> None:
    """Whoever made it."""
    runs = (run for step in (*view.readers, *view.writers) for run in step.runs)
    seen = [run.seconds for run in runs if run.state in (SUCCEEDED, DECLARED)]
    lacking = schemas.lacking_since(view.namespace, view.name)
    view.defined_until = lacking if lacking > max(seen, default=-math.inf) else math.inf


def _write_to_parents(step: Step) -> None:
    """Our own events have the write to the parent already."""
    for parent in step.target.parents() if step.target and (step.fills or step.write.does == "delete") else ():
        twins = [each for each in step.siblings if each.target is parent and _wiring(each) == _wiring(step)]
        if not twins:
            write = step.write._replace(does="insert" if step.write.does == "create" else step.write.does, clears="")
            twins = [replace(step, target=parent, write=write)]
            for steps in (step.siblings, step.job.steps, parent.writers, *(table.readers for table in step.reads)):
                steps += twins
        twins[0].crossing = UP
