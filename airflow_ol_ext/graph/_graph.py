"""The questions."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.events._reading import Place, ReadError, SavedEvent, SkipTally, read_events
from airflow_ol_ext.graph._audit import Audit, arrivals_from, columns_matching, columns_tagged
from airflow_ol_ext.graph._freshness import Freshness, freshness_of
from airflow_ol_ext.graph._loading.builder import Loaded, load
from airflow_ol_ext.graph._model import INDIRECT
from airflow_ol_ext.graph._names import Names
from airflow_ol_ext.graph._report.page import write_page
from airflow_ol_ext.graph._times import aware, format_time
from airflow_ol_ext.graph._trail import Trail
from airflow_ol_ext.graph._walk import Walk, blind_spots

_Path = str | os.PathLike[str]


class LineageGraph:
    """The current lineage of saved OpenLineage events. Make one with `load` or `from_events`.

    A column is written ``table.column``, with as much of the table's name as makes it unique. A table alone means all
    its columns. Any other name raises `ColumnNameError`.
    """

    def __init__(self, loaded: Loaded, as_of: datetime | None) -> None:
        self._loaded = loaded
        self._as_of = as_of
        self._names = Names(loaded.lineage.tables)

    @classmethod
    def load(
        cls,
        *paths: _Path,
        as_of: datetime | None = None,
        progress: Callable[[int, int | None], None] | None = None,
    ) -> LineageGraph:
        """Read files, folders and ``-``. ``progress`` is given the bytes read and the bytes in all.

        Raises `ReadError` if a path cannot be read, or if there are no events to answer from.
        """
        as_of = as_of and aware(as_of)
        loaded = load(lambda decode: read_events(paths, progress, decode), as_of)
        if not loaded.events:
            where = ", ".join("standard input" if path == "-" else os.fspath(path) for path in paths)
            raise ReadError(f"no OpenLineage events in {where}", loaded.skipped.summary())
        if as_of and loaded.later_events == loaded.events:
            raise ReadError(f"all {loaded.events:,} events are from after {format_time(as_of)}")
        return cls(loaded, as_of)

    @classmethod
    def from_events(cls, events: Iterable[Mapping[str, Any] | str], *, as_of: datetime | None = None) -> LineageGraph:
        """Take events as JSON text, or as the mappings that `json.loads` makes of it."""
        as_of = as_of and aware(as_of)
        pieces = (SavedEvent(_plain(event), Place("event", number)) for number, event in enumerate(events, 1))
        return cls(load(lambda _: pieces, as_of), as_of)

    @property
    def skipped(self) -> SkipTally:
        """What was not read: see its ``damaged``, ``summary()`` and ``to_dict()``."""
        return self._loaded.skipped

    def trace(self, column: str, *, direct_only: bool = False, depth: int | None = None) -> Trail:
        """Return everything upstream. ``direct_only`` drops only the paths that are known to be indirect."""
        return self._trail(column, direct_only, depth, upstream=True)

    def impact(self, column: str, *, direct_only: bool = False, depth: int | None = None) -> Trail:
        """Return everything downstream. ``direct_only`` drops only the paths that are known to be indirect."""
        return self._trail(column, direct_only, depth, upstream=False)

    def freshness(self, column: str, *, max_age: timedelta | None = None, now: datetime | None = None) -> Freshness:
        """Return when each upstream table was last written. ``now`` defaults to ``as_of``, or else to the clock."""
        return freshness_of(self.trace(column), aware(now or self._as_of or datetime.now(timezone.utc)), max_age)

    def audit(self, *columns: str, patterns: Iterable[str] = (), tags: Iterable[str] = ()) -> Audit:
        """Return where the data of sensitive columns arrives, and in what form."""
        tables = self._loaded.lineage.tables
        groups = [
            *map(self._names.find, columns),
            *(columns_matching(pattern, tables) for pattern in _strings(patterns)),
            *(columns_tagged(tag, tables) for tag in _strings(tags)),
        ]
        if not groups:
            raise ValueError("give at least one column, pattern or tag")
        sources = list(dict.fromkeys(column for group in groups for column in group))
        with collector_paused():
            hops = Walk(sources, upstream=False).hops
            return Audit(
                sources, arrivals_from(sources, hops), blind_spots(self._loaded, sources, hops, upstream=False)
            )

    def write_report(self, path: _Path, *, title: str = "Lineage", column: str | None = None) -> None:
        """Write one HTML page that works offline. It opens on ``column``, if that is given."""
        start = None
        if column is not None:
            found = self._names.find(column)
            start = found[0] if len(found) == 1 else found[0].table.whole
        with collector_paused():
            write_page(Path(path), self._loaded, title, start, self._as_of)

    def _trail(self, column: str, direct_only: bool, depth: int | None, *, upstream: bool) -> Trail:
        if depth is not None and depth < 1:
            raise ValueError(f"depth must be at least 1, not {depth}")
        starts = self._names.find(column)
        with collector_paused():
            walk = Walk(
                starts,
                upstream=upstream,
                max_depth=depth,
                follows=lambda flow: not direct_only or flow.type != INDIRECT,
            )
        spots = blind_spots(self._loaded, starts, walk.hops, upstream=upstream)
        return Trail(starts, upstream, walk.hops, spots, walk.cut_short, direct_only)


def _plain(event: Mapping[str, Any] | str) -> dict[str, Any]:
    """A round trip through JSON leaves only its own types, as if the event had been saved."""
    plain = json.loads(event if isinstance(event, str) else json.dumps(dict(event), default=str))
    return plain if isinstance(plain, dict) else {}


def _strings(values: Iterable[str]) -> Iterable[str]:
    return [values] if isinstance(values, str) else values
