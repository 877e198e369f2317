"""Works out, from all the records of one job, which runs succeeded and which of those are current."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from airflow_ol_ext.graph._loading.history import Entry
from airflow_ol_ext.graph._loading.records import (
    DECLARED,
    FAILED,
    SKIPPED,
    SKIPPED_BY_DAG,
    SUCCEEDED,
    UNDER_WAY,
    Name,
    Record,
)

# Among events of one instant, the later in this list has the last word.
_ORDER = {state: rank for rank, state in enumerate((DECLARED, UNDER_WAY, SUCCEEDED, SKIPPED, FAILED))}


class Attempt(NamedTuple):
    """One run, from all of its events."""

    state: str
    last: Record
    """The event that settled the state."""
    entries: list[Entry]
    """Those that describe the run, oldest first."""
    batch: str
    map_index: int | None

    @property
    def order(self) -> tuple[float, str]:
        return self.last.time, self.last.run_id

    @property
    def shapes(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(entry.shape for entry in self.entries if entry.shape is not None))

    @property
    def written(self) -> list[Name]:
        return [name for entry in self.entries for name in entry.record.written]


def attempts_of(entries: list[Entry]) -> list[Attempt]:
    """Return the runs, oldest first, in the same order whatever the order of the entries."""
    skipped_in = {entry.record.parent for entry in entries if entry.record.state == SKIPPED_BY_DAG}
    by_run: dict[tuple[Name, str], list[Entry]] = defaultdict(list)
    for entry in sorted((entry for entry in entries if entry.record.state != SKIPPED_BY_DAG), key=_entry_order):
        by_run[entry.record.job, entry.record.run_id].append(entry)
    return sorted((_attempt(run, skipped_in) for run in by_run.values()), key=lambda attempt: attempt.order)


def current(attempts: list[Attempt]) -> list[Attempt]:
    """Return the latest successful run, with its mapped siblings and the queries that they reported."""
    runs = _latest_batch([attempt for attempt in attempts if not attempt.last.is_query])
    queries = [attempt for attempt in attempts if attempt.last.is_query and attempt.state == SUCCEEDED]
    parents = {run.last.run_id for run in runs} or {query.last.parent for query in queries[-1:]}
    return runs + [query for query in queries if query.last.parent in parents]


def _entry_order(entry: Entry) -> tuple[float, int, bool]:
    return entry.record.time, _ORDER[entry.record.state], entry.shape is not None


def _attempt(entries: list[Entry], skipped_in: set[str]) -> Attempt:
    last, batch, parent, map_index = entries[0], "", "", None
    for entry in entries:
        record = entry.record
        if record.state != UNDER_WAY or last.record.state == UNDER_WAY:
            last = entry
        batch, parent = record.batch or batch, record.parent or parent
        map_index = map_index if record.map_index is None else record.map_index
    state = last.record.state
    # A DAG run gives one state for all instances of a mapped task, so it says nothing sure about any of them.
    if state == SUCCEEDED and parent in skipped_in and map_index in (None, -1):
        state = SKIPPED
    # A run's events add up, but in Airflow START is a forecast, which the end event replaces.
    if map_index is not None and last.shape is not None:
        entries = [last]
    return Attempt(state, last.record, entries, batch, map_index)


def _latest_batch(attempts: list[Attempt]) -> list[Attempt]:
    successes = [attempt for attempt in attempts if attempt.state == SUCCEEDED]
    if not successes:
        return [attempt for attempt in attempts if attempt.state == DECLARED][-1:]
    latest = successes[-1]
    if latest.map_index == -1 or (latest.map_index is None and not latest.batch):
        return [latest]
    # An instance that failed in the latest batch, or is still running, keeps the edges of its own last success.
    chosen = {_instance(attempt): attempt for attempt in successes}
    chosen.update((_instance(attempt), attempt) for attempt in successes if attempt.batch == latest.batch)
    instances = {_instance(attempt) for attempt in attempts if attempt.batch == latest.batch}
    return [attempt for instance, attempt in chosen.items() if instance in instances]


def _instance(attempt: Attempt) -> Hashable:
    """Without a map index, runs under one parent are told apart by the tables that they name."""
    if attempt.map_index is not None:
        return attempt.map_index
    return frozenset(name for entry in attempt.entries for name in (*entry.record.read, *entry.record.written))
