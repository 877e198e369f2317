"""Holds the records until all events are in, as any later event may change which run is current.

They go to a temporary SQLite database, which spills to disk and leaves no file behind. What many runs share is stored
once, under its hash. `marshal` is used for its speed, and only ever reads what this process wrote.
"""

import marshal
import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading import records

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE records (family TEXT, entry BLOB);
    CREATE TABLE codes (code BLOB);
    CREATE TABLE parts (key INTEGER PRIMARY KEY, part BLOB);
"""
_REMEMBERED_KEYS = 50_000
_BATCH = 500

# Among events of one instant, the later in this list has the last word.
_ORDER = {
    state: rank
    for rank, state in enumerate(
        (records.DECLARED, records.UNDER_WAY, records.SUCCEEDED, records.SKIPPED, records.FAILED)
    )
}


class Entry(NamedTuple):
    record: records.Record
    shape: int | None
    """A key for `History.part`."""
    code: int | None
    """A key for `History.code`."""


class History:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._kept: set[int] = set()
        self._unwritten: list[tuple[str, bytes]] = []
        # SQL often holds a date, so it is appended, which is quicker than filing it under a hash.
        self._keep_code = lru_cache(maxsize=64)(self._append_code)

    def add(self, digest: records.Digest) -> None:
        family, record, shape, code = digest
        shape_key = self.keep(marshal.dumps(shape)) if shape else None
        entry = (tuple(record), shape_key, self._keep_code(code) if code else None)
        self._unwritten.append((repr(family), marshal.dumps(entry)))
        if len(self._unwritten) == _BATCH:
            self._write()

    def keep(self, part: bytes | str) -> int:
        """Store a text, or something marshalled, and return its key, which is its `hash`."""
        key = hash(part)
        if key not in self._kept:
            if len(self._kept) == _REMEMBERED_KEYS:
                self._kept.clear()
            self._kept.add(key)
            data = marshal.dumps(part) if isinstance(part, str) else part
            self._database.execute("INSERT OR IGNORE INTO parts VALUES (?, ?)", (key, data))
        return key

    def kept_lately(self, key: int) -> bool:
        return key in self._kept

    def families(self) -> Iterator[list[Entry]]:
        self._write()
        rows = self._database.execute("SELECT family, entry FROM records ORDER BY family")
        for _, family in groupby(rows, key=itemgetter(0)):
            # One job's records are in memory together. Most of their fields repeat, and are held once.
            shared: dict[object, Any] = {}
            yield [
                Entry(records.Record._make(map(shared.setdefault, record, record)), shape, code)
                for record, shape, code in (marshal.loads(row[1]) for row in family)
            ]

    def part(self, key: int) -> Any:
        return self._fetch("SELECT part FROM parts WHERE key = ?", key)

    def code(self, key: int) -> records.Code:
        return records.Code._make(self._fetch("SELECT code FROM codes WHERE rowid = ?", key))

    def close(self) -> None:
        self._database.close()

    def _append_code(self, code: records.Code) -> int | None:
        return self._database.execute("INSERT INTO codes VALUES (?)", (marshal.dumps(tuple(code)),)).lastrowid

    def _write(self) -> None:
        self._database.executemany("INSERT INTO records VALUES (?, ?)", self._unwritten)
        self._unwritten.clear()

    def _fetch(self, query: str, key: int) -> Any:
        row = self._database.execute(query, (key,)).fetchone()
        return marshal.loads(row[0]) if row else None


class Attempt(NamedTuple):
    """One run, from all of its events."""

    state: str
    last: records.Record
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
    def written(self) -> list[records.Name]:
        return [name for entry in self.entries for name in entry.record.written]


def attempts_of(entries: list[Entry]) -> list[Attempt]:
    """Return the runs, oldest first, in the same order whatever the order of the entries."""
    skipped_in = {entry.record.parent for entry in entries if entry.record.state == records.SKIPPED_BY_DAG}
    by_run: dict[tuple[records.Name, str], list[Entry]] = defaultdict(list)
    for entry in sorted((entry for entry in entries if entry.record.state != records.SKIPPED_BY_DAG), key=_entry_order):
        by_run[entry.record.job, entry.record.run_id].append(entry)
    return sorted((_attempt(run, skipped_in) for run in by_run.values()), key=lambda attempt: attempt.order)


def current(attempts: list[Attempt]) -> list[Attempt]:
    """Return the latest successful run, with its mapped siblings and the queries that they reported."""
    runs = _latest_batch([attempt for attempt in attempts if not attempt.last.is_query])
    queries = [attempt for attempt in attempts if attempt.last.is_query and attempt.state == records.SUCCEEDED]
    parents = {run.last.run_id for run in runs} or {query.last.parent for query in queries[-1:]}
    return runs + [query for query in queries if query.last.parent in parents]


def _entry_order(entry: Entry) -> tuple[float, int, bool]:
    return entry.record.time, _ORDER[entry.record.state], entry.shape is not None


def _attempt(entries: list[Entry], skipped_in: set[str]) -> Attempt:
    last, batch, parent, map_index = entries[0], "", "", None
    for entry in entries:
        record = entry.record
        if record.state != records.UNDER_WAY or last.record.state == records.UNDER_WAY:
            last = entry
        batch, parent = record.batch or batch, record.parent or parent
        map_index = map_index if record.map_index is None else record.map_index
    state = last.record.state
    # A DAG run gives one state for all instances of a mapped task, so it says nothing sure about any of them.
    if state == records.SUCCEEDED and parent in skipped_in and map_index in (None, -1):
        state = records.SKIPPED
    # A run's events add up, but in Airflow START is a forecast, which the end event replaces.
    if map_index is not None and last.shape is not None:
        entries = [last]
    return Attempt(state, last.record, entries, batch, map_index)


def _latest_batch(attempts: list[Attempt]) -> list[Attempt]:
    successes = [attempt for attempt in attempts if attempt.state == records.SUCCEEDED]
    if not successes:
        return [attempt for attempt in attempts if attempt.state == records.DECLARED][-1:]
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
