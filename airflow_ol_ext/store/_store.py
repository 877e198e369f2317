"""The store."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from airflow_ol_ext import settings
from airflow_ol_ext.events._reading import Skipped
from airflow_ol_ext.graph._loading.datasets import DatasetReader
from airflow_ol_ext.graph._loading.records import UnusableEventError
from airflow_ol_ext.graph._times import aware
from airflow_ol_ext.protocol.wire import stored_form
from airflow_ol_ext.store import _index
from airflow_ol_ext.store._damage import Damage, damaged_pieces
from airflow_ol_ext.store._database import Database
from airflow_ol_ext.store._graph import StoredGraph
from airflow_ol_ext.store._parts import every_event
from airflow_ol_ext.store._retention import prune


def default_url() -> str:
    return settings.store() or str(Path(os.environ.get("AIRFLOW_HOME", "~/airflow"), "ol_ext_store.db"))


class Store:
    """``url`` is SQLAlchemy's for SQLite or PostgreSQL, or a file's path. Nothing is opened until it is used.

    Threads and forks may share one. Whatever is wrong with the database is raised as `StoreError`.
    """

    def __init__(self, url: str | os.PathLike[str] | None = None) -> None:
        self._database = Database(default_url() if url is None else os.fspath(url))
        self.label = self._database.label
        """Where it is, without any credentials."""

    def __repr__(self) -> str:
        return f"Store({self.label!r})"

    def add(self, events: Iterable[object]) -> int:
        """Store events: models, mappings or JSON text. Return how many were new. With none, it only makes the store.

        All that are sound are stored. Then `ValueError` is raised if any has no job's name or no time.
        """
        faults: list[tuple[int, str]] = []
        count = self.add_saved(enumerate(map(_plain, events), 1), lambda number, why: faults.append((number, why)))
        if faults:
            raise UnusableEventError(f"event {faults[0][0]} was not stored: it is {faults[0][1]}")
        return count

    def add_saved(self, events: Iterable[tuple[Any, object]], on_fault: Callable[[Any, str], None]) -> int:
        count, events = 0, iter(events)
        while True:
            reader, entries, batch = DatasetReader(), [], list(islice(events, _index.BATCH))
            for place, event in batch:
                try:
                    if not isinstance(event, dict):
                        raise UnusableEventError("not a JSON object")
                    entries.append(_index.entry_of(event, reader))
                except UnusableEventError as error:
                    on_fault(place, str(error))
                except RecursionError:
                    on_fault(place, "an event that is nested too deeply")
            with self._database.writing() as transaction:
                count += _index.write(transaction, entries)
            if len(batch) < _index.BATCH:
                return count

    def add_damage(self, damage: Damage) -> None:
        with self._database.writing() as transaction:
            damage.write(transaction)

    def damage(self) -> list[Skipped]:
        """Where `load` met damaged events, which are a blind spot of every answer."""
        with self._database.reading() as transaction:
            return damaged_pieces(transaction)

    def forget_damage(self) -> int:
        """Return how many damaged events it knew of."""
        count = len(self.damage())
        with self._database.writing() as transaction:
            transaction.run("DELETE FROM ol_ext_damage")
            _index.note_change(transaction)
        return count

    def revision(self) -> int:
        """A number that grows whenever events are added or removed. It costs one small query."""
        with self._database.reading() as transaction:
            return int(transaction.run("SELECT COALESCE(SUM(total), 0) FROM ol_ext_changes").scalar())

    def graph(self, *, as_of: datetime | None = None, retired: Iterable[str] = ()) -> StoredGraph:
        """Return a `LineageGraph` that answers as it would from a file of the stored events."""
        return StoredGraph(self._database, as_of, retired)

    def events(self) -> Iterator[dict[str, Any]]:
        """Every event as it was sent, oldest first. They share objects, so copy one before changing it."""
        with self._database.reading() as transaction:
            yield from every_event(transaction)

    def prune(self, before: datetime) -> int:
        """Remove the runs that ended before then, but for those that an edge or a path rests on. Return how many."""
        return prune(self._database, aware(before).timestamp())

    def close(self) -> None:
        self._database.close()


def _plain(event: object) -> object:
    return json.loads(event if isinstance(event, str | bytes) else stored_form(event))
