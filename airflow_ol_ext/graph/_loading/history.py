"""Holds the records until all events are in, as any later event may change which run is current.

They go to a temporary SQLite database, which spills to disk and leaves no file behind. What many runs share is stored
once, under its hash. `marshal` is used for its speed, and only ever reads what this process wrote.
"""

import marshal
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading.records import Code, Digest, Record

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE records (family TEXT, entry BLOB);
    CREATE TABLE codes (code BLOB);
    CREATE TABLE parts (key INTEGER PRIMARY KEY, part BLOB);
"""
_REMEMBERED_KEYS = 50_000
_BATCH = 500


class Entry(NamedTuple):
    record: Record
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

    def add(self, digest: Digest) -> None:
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
                Entry(Record._make(map(shared.setdefault, record, record)), shape, code)
                for record, shape, code in (marshal.loads(row[1]) for row in family)
            ]

    def part(self, key: int) -> Any:
        return self._fetch("SELECT part FROM parts WHERE key = ?", key)

    def code(self, key: int) -> Code:
        return Code._make(self._fetch("SELECT code FROM codes WHERE rowid = ?", key))

    def close(self) -> None:
        self._database.close()

    def _append_code(self, code: Code) -> int | None:
        return self._database.execute("INSERT INTO codes VALUES (?)", (marshal.dumps(tuple(code)),)).lastrowid

    def _write(self) -> None:
        self._database.executemany("INSERT INTO records VALUES (?, ?)", self._unwritten)
        self._unwritten.clear()

    def _fetch(self, query: str, key: int) -> Any:
        row = self._database.execute(query, (key,)).fetchone()
        return marshal.loads(row[0]) if row else None
