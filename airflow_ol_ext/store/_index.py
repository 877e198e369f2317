"""What is derived from events as they are stored, so that a question can find the few that it needs.

A *run* is the events of one job with one run id, and those of its child queries. Runs are of one *kind* if the graph
can tell them apart only by their times, ids and row counts. *Keys* lead from a table, or another subject, to jobs.
Every name is held as a hash, so a collision can only make a question read more.

A change to what is derived needs a new format, whose migration calls `reindex`. A test holds it to that.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime, timezone
from enum import IntEnum
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.builder import build
from airflow_ol_ext.graph._loading.datasets import DatasetReader
from airflow_ol_ext.graph._loading.definitions import database_of, schema_of
from airflow_ol_ext.graph._loading.folders import folders_of
from airflow_ol_ext.graph._loading.handovers import may_give
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._loading.kills import shows_all
from airflow_ol_ext.graph._loading.plain import Json, Name
from airflow_ol_ext.graph._loading.records import Record, job_and_run, record_of, task_list
from airflow_ol_ext.graph._loading.steps import traits_of
from airflow_ol_ext.graph._model import DECLARED, KILLED, ROUTINES, SUCCEEDED, UNFINISHED, Lineage, Table
from airflow_ol_ext.graph._names import Patterns, endings_of, without_date
from airflow_ol_ext.graph._times import aware, parse_time
from airflow_ol_ext.store._database import Transaction, listed
from airflow_ol_ext.store._parts import Split, split, stored_events

BATCH = 500
"""How many events are indexed together."""
SEVERAL = 0
"""In a run's row, where its events differ: two trials of one date have the same run id."""
_MOST_EVENTS = 200
"""A run with more is like no other."""
_KEYS_AT_ONCE = 5_000
_DIGITS = re.compile(r"\d+")


class Role(IntEnum):
    """What a key says of its job, and in brackets its subject."""

    KIND = 0
    """An event of this kind has been indexed (the kind)."""
    NAMED = 1
    """It is so named, or it mentions a table that is (each ending of the name, without its date)."""
    UNDER = 2
    """It mentions a file in this folder (the folder)."""
    CHECKS = 3
    """It may be a check (the table, or nothing if the event names none)."""
    VIEW = 4
    """It says that this is a view (the view)."""
    DEFINES = 5
    """It has surely defined this (the view)."""
    HIDES = 6
    """It may use tables that it does not report (a word of their names, a namespace, or nothing for any)."""
    TASK = 7
    """It is a task (the DAG)."""
    GIVES = 8
    """It fetches values that it may hand to another task (the DAG)."""
    EXPECTS = 9
    """It is a DAG, with a task that sends events (the task)."""
    SKIPPED = 10
    """It is a DAG, and has skipped a task (the task's name)."""
    STOCK = 11
    """Its own events do not show when it is skipped (its name)."""
    NEEDED = 12
    """It may say, as a DAG or a schema does, whether another job still exists (that job)."""
    BEGINS = 13
    """It has begun a run of which only the end says what it did (the job with its code)."""
    SHOWS = 14
    """It has ended such a run well (the same)."""


class Entry(NamedTuple):
    """An event that is ready to be stored."""

    event: Json
    split: Split
    record: Record
    kind: int
    """Below 0 if it cannot make its run like another: that of a query, a stream, a program that a task started, or a
    START that needs its end."""
    run: dict[str, Any]
    reader: DatasetReader
    """It has read the event's datasets already."""


def key(*words: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(words).encode()).digest()[:8], "big") >> 1


def name_key(name: str) -> int:
    return key(without_date(name.casefold()))


def names_of(table: Table) -> list[Name]:
    return [(table.namespace, table.name), *table.aliases]


def moment(seconds: float) -> int:
    return round(seconds * 1e6)


def day_of(time: date) -> int:
    return (aware(time).astimezone(timezone.utc) if isinstance(time, datetime) else time).toordinal()


def entry_of(event: Json, reader: DatasetReader) -> Entry:
    """Raises `UnusableEventError` for one that the graph could not take either."""
    (job, run_id), record, parts = job_and_run(event), record_of(event, reader), split(event)
    task, batch = record.task, record.batch
    is_nested = task.operator is None and not task.is_query and bool(run_id and (batch.parent or batch.root))
    is_foldable = not (task.is_query or task.is_stream or is_nested)
    owner, run_id = (task.parent_job, batch.parent) if task.is_query else (job, run_id)
    run = {
        "id": key(owner, run_id or parts.id),
        "run_id": key(run_id),
        "job": key(*owner),
        "moment": moment(record.time),
        "is_own": int(is_foldable and (record.state != DECLARED or task.operator is not None)),
        "parent": key(batch.parent) if batch.parent and not task.is_query else None,
        "root": key(batch.root or batch.parent) if is_nested else None,
        "dag_run": key(batch.dag_run) if batch.dag_run else None,
        "logical_day": None,
    }
    with suppress(ValueError, OverflowError):
        run["logical_day"] = day_of(parse_time(batch.logical_date)) if batch.logical_date else None
    kind = key(job, json.dumps([*_likeness(event, record, reader)], default=_plain, check_circular=False))
    return Entry(event, parts, record, kind if is_foldable and not task.is_provisional else -kind, run, reader)


def _likeness(event: Json, record: Record, reader: DatasetReader) -> Iterator[object]:
    task, sql = record.task, "\n".join(record.sql)
    # The provider prints each list of neighbours from a set, in an order that differs by process.
    yield task._replace(neighbours=tuple(["".join(sorted(each.split("'"))) for each in task.neighbours]))
    yield record.state, record.verdicts, record.batch.dag_version, bool(record.batch.parent)
    yield record.map_index if record.map_index is None else record.map_index < 0
    yield record.shape, [name for name, _ in record.rows]
    yield sql if task.unseen and not task.has_steps else _DIGITS.sub("0", sql_words.spelt_out(sql))
    yield traits_of(record)
    if tasks := task_list(event, record, reader):
        yield tasks._replace(time=0, run_id="")


def _plain(value: Any) -> list[object]:
    """JSON is several times quicker to make than a `repr`, and does not change with a class's name."""
    return (
        sorted(value, key=ascii)
        if isinstance(value, frozenset)
        else [getattr(value, each.name) for each in fields(value)]
    )


def write(transaction: Transaction, entries: list[Entry]) -> int:
    """Return how many were new. Each table's rows are written in order, so that writers never deadlock."""
    by_id = {entry.split.id: entry for entry in entries}
    parts = {digest: body for entry in entries for digest, body in entry.split.parts.items()}
    kinds = listed({entry.kind for entry in entries})
    known = transaction.run(
        f"SELECT id FROM ol_ext_events WHERE id IN {listed(by_id)} "
        f"UNION ALL SELECT id FROM ol_ext_parts WHERE id IN {listed(parts)} UNION ALL "
        f"SELECT CAST(subject AS TEXT) FROM ol_ext_keys WHERE role = 0 AND subject IN {kinds}"
    )
    known = set(known.scalars())
    entries = [by_id[each] for each in sorted(by_id.keys() - known)]
    rows = [{"id": digest, "body": parts[digest]} for digest in sorted(parts.keys() - known)]
    transaction.each("INSERT INTO ol_ext_parts (id, body) VALUES (:id, :body) ON CONFLICT DO NOTHING", rows)
    transaction.each(
        "INSERT INTO ol_ext_events (id, body, datasets, details, run, moment, kind) "
        "VALUES (:id, :body, :datasets, :details, :run, :moment, :kind) ON CONFLICT DO NOTHING",
        [_event_row(entry) for entry in entries],
    )
    if entries:
        _index(transaction, entries, known)
    return len(entries)


def reindex(transaction: Transaction) -> None:
    for table in ("ol_ext_runs", "ol_ext_keys"):
        transaction.run(f"DELETE FROM {table}")
    ids = transaction.run("SELECT id FROM ol_ext_events ORDER BY id").scalars().all()
    for start in range(0, len(ids), BATCH):
        reader, events = DatasetReader(), stored_events(transaction, "id", ids[start : start + BATCH])
        batch = [entry_of(event, reader) for event in events]
        sql = "UPDATE ol_ext_events SET run = :run, moment = :moment, kind = :kind WHERE id = :id"
        transaction.each(sql, [_event_row(entry) for entry in batch])
        _index(transaction, batch, set())
    transaction.flush()


def note_change(transaction: Transaction, slot: int = 0) -> None:
    """Writers count in different rows, so that they seldom wait for each other's commits."""
    sql = "INSERT INTO ol_ext_changes AS c VALUES (:slot, 1) ON CONFLICT (slot) DO UPDATE SET total = c.total + 1"
    transaction.each(sql, [{"slot": slot % 64}])


def _event_row(entry: Entry) -> dict[str, Any]:
    return entry.split._asdict() | {"run": entry.run["id"], "moment": entry.run["moment"], "kind": entry.kind}


_MERGED = [
    *(
        f"{name} = CASE WHEN excluded.{name} {sign} r.{name} THEN excluded.{name} ELSE r.{name} END"
        for name, sign in (("began", "<"), ("ended", ">"), ("is_own", ">"))
    ),
    *(
        f"{name} = CASE WHEN excluded.{name} <> r.{name} THEN {SEVERAL} ELSE COALESCE(r.{name}, excluded.{name}) END"
        for name in ("parent", "root", "dag_run", "logical_day")
    ),
]
_ADD_TO_RUN = f"""
    INSERT INTO ol_ext_runs AS r (id, run_id, job, kind, began, ended, is_own, parent, root, dag_run, logical_day)
    VALUES (:id, :run_id, :job, 0, :moment, :moment, :is_own, :parent, :root, :dag_run, :logical_day)
    ON CONFLICT (id) DO UPDATE SET {", ".join(_MERGED)}"""


def _add_keys(transaction: Transaction, entries: list[Entry], known_kinds: set[str]) -> None:
    by_kind = {entry.kind: entry for entry in entries if str(entry.kind) not in known_kinds}
    keys = {each for entry in by_kind.values() for each in _keys(entry)}
    values = [listed((int(role), subject, job)) for role, subject, job in sorted(keys)]
    for start in range(0, len(values), _KEYS_AT_ONCE):
        some = ", ".join(values[start : start + _KEYS_AT_ONCE])
        transaction.run(f"INSERT INTO ol_ext_keys VALUES {some} ON CONFLICT DO NOTHING")


def _index(transaction: Transaction, entries: list[Entry], known_kinds: set[str]) -> None:
    _add_keys(transaction, entries, known_kinds)
    runs = sorted((entry.run for entry in entries), key=lambda run: run["id"])
    transaction.each(_ADD_TO_RUN, runs)  # This locks them, so each writer sees the events of those before it.
    stories: dict[int, list[tuple[int, int]]] = defaultdict(list)
    is_short = f"(SELECT id FROM ol_ext_events WHERE run = r.id LIMIT 1 OFFSET {_MOST_EVENTS}) IS NULL"
    short = f"SELECT id FROM ol_ext_runs r WHERE id IN {listed({run['id'] for run in runs})} AND {is_short}"
    for run, time, kind in transaction.run(f"SELECT run, moment, kind FROM ol_ext_events WHERE run IN ({short})"):
        stories[run].append((time, kind))
    rows = [{"id": run, "kind": _kind_of(stories[run]) or run} for run in dict.fromkeys(run["id"] for run in runs)]
    transaction.each("UPDATE ol_ext_runs SET kind = :kind WHERE id = :id", rows)
    note_change(transaction, runs[0]["id"])


def _kind_of(story: list[tuple[int, int]]) -> int | None:
    places = {time: place for place, time in enumerate(sorted({time for time, _ in story}))}
    return key(sorted({(places[time], kind) for time, kind in story})) if any(kind > 0 for _, kind in story) else None


def _keys(entry: Entry) -> Iterator[tuple[Role, int, int]]:
    """Most come from the graph of this one event."""
    history, task, job = History(reader=entry.reader), entry.record.task, entry.run["job"]
    history.add(entry.event)
    lineage = build(history, Patterns([]))
    namespace, name = task.parent_job if task.is_query else job_and_run(entry.event)[0]
    yield Role.KIND, entry.kind, job
    yield from ((role, subject, job) for role, subject in _subjects(lineage, entry.record))
    names = {name, *(each.name for each in lineage.jobs), job_and_run(entry.event)[0][1]}
    yield from ((Role.NAMED, name_key(end), job) for each in names for end in endings_of(Table(namespace, each)))
    if task.is_provisional or shows_all(entry.record):
        yield Role.BEGINS if task.is_provisional else Role.SHOWS, key(job, task.code), job
    if task.dag:
        roles = (Role.TASK, Role.GIVES) if may_give(entry.record) else (Role.TASK,)
        yield from ((role, key(namespace, task.dag), job) for role in roles)
    for space, its in ((namespace, name), task.parent_job):
        dags = {task.dag, *(its[:at] for at, character in enumerate(its) if character == ".")}
        yield from ((Role.NEEDED, job, key(space, dag)) for dag in dags if dag)
    schemas = {(table.namespace, schema_of(table.name)) for table in lineage.tables if not table.is_file}
    schemas |= {(namespace, schema_of(name, task.definition))} if task.definition else set()
    schemas |= {(space, database_of(schema)) for space, schema in schemas}
    yield from ((Role.NEEDED, job, key(*schema)) for schema in schemas)
    if task.scanned_file:  # That a file could not be scanned holds only until a later scan finds its DAGs.
        file = key(namespace, task.scanned_file, "file")
        yield (Role.NEEDED, file, job) if task.dag or history.task_lists else (Role.NEEDED, job, file)
    for tasks in (each for lists in history.task_lists.values() for each in lists):
        yield from ((Role.EXPECTS, key(namespace, f"{name}.{each}"), job) for each in tasks.reporting)
        yield from ((Role.SKIPPED, key(f"{name}.{each}"), job) for each in tasks.skipped)
    if (
        entry.record.may_hide_skip
        and not task.is_query
        and (entry.record.state != UNFINISHED or any(entry.record.shape))
    ):
        yield Role.STOCK, key(name), job


def _subjects(lineage: Lineage, record: Record) -> Iterator[tuple[Role, int]]:
    is_sure = record.state in (SUCCEEDED, DECLARED) and not (record.task.is_query or record.task.unseen)
    is_check = record.verdicts or not any(table.writers for table in lineage.tables)
    views = {dataset.name for side in record.shape for dataset in side if dataset.description.is_view}
    for table in lineage.tables:
        yield from ((Role.NAMED, name_key(ending)) for ending in endings_of(table))
        yield from ((Role.UNDER, key(*folder)) for folder in (folders_of(table) if table.is_file else ()))
        if table.has_unknown_server:
            yield from ((Role.HIDES, key(word)) for word in sql_words.words_in(table.name.rpartition(".")[2]))
        is_view = table.is_view or not views.isdisjoint(names_of(table))
        is_defined = is_sure and any(step.could_define and step.job.kind not in ROUTINES for step in table.writers)
        for role, applies in ((Role.CHECKS, is_check), (Role.VIEW, is_view), (Role.DEFINES, is_defined)):
            yield from ((role, key(*name)) for name in names_of(table) if applies)
    if record.verdicts and not lineage.tables:
        yield Role.CHECKS, key()
    for part in (part for part in lineage.hidden if part.cause != KILLED):
        subjects = [key(each) for each in part.words or part.namespaces]
        yield from ((Role.HIDES, subject) for subject in subjects or [key()])
