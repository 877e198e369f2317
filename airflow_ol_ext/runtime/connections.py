"""From the hooks and connection ids in a task's steps to databases, and from those to snapshots."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from airflow_ol_ext import settings
from airflow_ol_ext._time_limit import within
from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.databases.live import LiveCatalog, catalog_for, catalog_of, is_mock, mock_catalog
from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.databases.snapshot import Database, Snapshot, TablePath
from airflow_ol_ext.lineage.graph import TaskGraph, unread
from airflow_ol_ext.lineage.steps import (
    OWN_DATASETS,
    DbtModel,
    DescriptionError,
    File,
    Problem,
    Query,
    Receipt,
    SqlLocation,
    Step,
    Table,
    Unseen,
    explain,
    kind_of,
)
from airflow_ol_ext.runtime.deadline import Deadline
from airflow_ol_ext.sql._model import Wanted

T = TypeVar("T")

GIVEN_SNAPSHOTS: ContextVar[Callable[[Database], Snapshot] | None] = ContextVar("snapshots", default=None)
"""Where they come from if no database is to be asked, as in ``testing.lineage_of``."""

_SECONDS_TO_CLOSE = 1


class Connections:
    """One event's. Each database is logged in to at most once, until `close`."""

    def __init__(self, operator: Any, graph: TaskGraph, deadline: Deadline) -> None:
        self._is_of_mock = is_mock(operator) and not GIVEN_SNAPSHOTS.get()
        self._graph = graph
        self.deadline = deadline
        self.snapshots: dict[Database, Snapshot] = {}
        self._catalogs: dict[Database, LiveCatalog] = {}
        self._found: dict[object, Database | Problem] = {}
        self._by_conn_id: dict[str | None, set[Database]] = {}

    def bound(self, steps: Sequence[Step]) -> Iterator[Step]:
        """The steps with a database in place of each connection."""
        yield from [self._bound(step) for step in steps if not isinstance(step, Receipt)]
        for step in steps:
            if isinstance(step, Receipt):
                yield step._replace(connection=self._reached_through(step.connection))

    def look_up(self, wanted: Mapping[Database, Sequence[Wanted]]) -> bool:
        """Add to `snapshots`, and tell whether they have gained anything."""
        return any([self._look_up(database, names) for database, names in wanted.items()])  # noqa: C419

    def _look_up(self, database: Database, names: Sequence[Wanted]) -> bool:
        catalog, earlier = self._catalogs.get(database), self.snapshots.get(database)
        if not (names and catalog and settings.look_up_catalog()):
            self.snapshots.setdefault(database, Snapshot(database))
            return False
        if given := GIVEN_SNAPSHOTS.get():
            self.snapshots[database] = earlier or given(database)
            return False
        self.snapshots[database] = earlier or Snapshot(database, was_asked=True)
        lost = (
            "What the database's definitions name is not known" if earlier else "Columns are known from the SQL alone"
        )
        with self._graph.reporting(f"{lost}. ", hides=unread(database), loses_datasets=False):
            tables, routines = ([each.parts for each in names if each.is_routine == kind] for kind in (False, True))
            found = self._ask(catalog, partial(catalog.snapshot, tables, routines), share=0.7)
            for path, error in sorted(catalog.failures.items()):
                message = f"Columns of {'.'.join(path.parts)} are known from the SQL alone. {explain(error)}"
                self._graph.report(message, hides=unread(database))
            self.snapshots[database] = earlier.with_more(found) if earlier else found
            return bool(found.tables or found.routines)
        return False

    def add_stage_urls(self, snapshot: Snapshot, database: Database, stages: Collection[TablePath]) -> None:
        if settings.look_up_catalog() and not GIVEN_SNAPSHOTS.get():
            names = ", ".join(sorted("@" + ".".join(stage.parts) for stage in stages))
            with self._graph.reporting(f"{names} is named as a stage. ", hides=OWN_DATASETS, loses_datasets=False):
                catalog = self._catalogs[database]
                snapshot.stage_urls = self._ask(catalog, partial(catalog.stage_urls, stages), share=0.5)

    def correct_names(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        """Rename the provider's tables in place, so that none stays beside ours under a false name."""
        facets = [getattr((dataset.facets or {}).get("columnLineage"), "fields", {}) for dataset in outputs]
        sources = [source for fields in facets for entry in fields.values() for source in entry.inputFields]
        for datasets, ours in (([*inputs, *sources], self._graph.inputs), (outputs, self._graph.outputs)):
            spellings = {(name.namespace, name.name.lower()): name for name in ours}
            for dataset in datasets:
                given = DatasetName(dataset.namespace, dataset.name)
                names = (catalog.true_name(given) for catalog in self._catalogs.values())
                if all(given) and given not in ours and (name := next(filter(None, names), None)):
                    dataset.namespace, dataset.name = spellings.get((name.namespace, name.name.lower()), name)

    def close(self) -> None:
        for catalog in self._catalogs.values():
            _close(catalog)

    def _ask(self, catalog: LiveCatalog, question: Callable[[], T], share: float) -> T:
        try:
            return self.deadline.wait_for(f"The catalog of {catalog.database.namespace}", question, share)
        except Exception:
            _close(catalog)  # At once: the task may be allowed only one connection, and is about to need it.
            raise

    def _bound(self, part: Any) -> Any:
        if isinstance(part, Table | Query):
            return replace(part, connection=self._database(part.connection))
        if isinstance(part, File):
            return replace(part, location=self._bound(part.location))
        if isinstance(part, DbtModel | Unseen):
            return part._replace(connection=part.connection and self._database(part.connection))
        if isinstance(part, Step | SqlLocation):
            places = {name: self._bound(value) for name, value in part._asdict().items() if name != "connection"}
            own: dict[str, Any] = {"connection": self._database(part.connection)} if hasattr(part, "connection") else {}
            return part._replace(**places, **own)
        return part

    def _reached_through(self, endpoint: object) -> Database | Problem:
        """The description's connection has been read already, and each reading may be a call to a secrets backend."""
        conn_id = conn_id_of(endpoint)
        databases = self._by_conn_id.get(conn_id, set()) if conn_id else set()
        return next(iter(databases)) if len(databases) == 1 else self._database(endpoint)

    def _database(self, connection: object) -> Database | Problem:
        key = connection if isinstance(connection, str) else id(connection)
        if key not in self._found:
            try:
                given, catalog = self.deadline.wait_for("Reading the connection", partial(self._open, connection), 0.6)
            except Exception as error:
                self._found[key] = Problem(explain(error))
            else:
                if not self._catalogs.setdefault(catalog.database, catalog).has_login:
                    self._catalogs[catalog.database] = catalog
                self._found[key] = catalog.database
                conn_id = given if isinstance(given, str) else conn_id_of(given)
                self._by_conn_id.setdefault(conn_id, set()).add(catalog.database)
        return self._found[key]

    def _open(self, connection: object) -> tuple[object, LiveCatalog]:
        given = called(connection)
        try:
            return given, catalog_behind(given)
        except Exception:
            if not (self._is_of_mock and isinstance(given, str) and given):
                raise
            return given, mock_catalog(given)


def called(connection: object) -> object:
    """A built-in description gives a function, so that its SQL is still reported if there is no such connection."""
    return connection() if inspect.isroutine(connection) or isinstance(connection, partial) else connection


def catalog_behind(given: object) -> LiveCatalog:
    if isinstance(given, LiveCatalog):
        return given
    if isinstance(given, Endpoint):
        return given.catalog()
    if is_mock(given):
        return mock_catalog()
    if isinstance(given, str) and given.strip():
        return catalog_for(given)
    if hasattr(given, "get_connection") and not isinstance(given, type):
        return catalog_of(given)
    found = "empty" if isinstance(given, str) else kind_of(given)
    raise DescriptionError(f"the connection is {found}: give a connection id or a hook")


def _close(catalog: LiveCatalog) -> None:
    with suppress(Exception):
        within(_SECONDS_TO_CLOSE, catalog.close)
