"""From what a description calls a connection to its session. Each database gets one session an event."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

from airflow_ol_ext.compat.moments import TaskEvent
from airflow_ol_ext.datasets.databases import Database, database_for, open_database
from airflow_ol_ext.datasets.flow import Flow
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.mocks import is_mock, mock_database
from airflow_ol_ext.tasks.places import kind_of
from airflow_ol_ext.tasks.problems import DescriptionError
from airflow_ol_ext.tasks.reusing import Reuse
from airflow_ol_ext.tasks.session import Session

STAND_IN: ContextVar[Callable[[Database], Database] | None] = ContextVar("stand_in", default=None)
"""Set by the test helpers, to answer for a database's catalog."""


class Connections:
    def __init__(self, flow: Flow, event: TaskEvent, deadline: Deadline) -> None:
        self._is_of_mock = is_mock(event.operator)
        self._reuse = Reuse(event)
        self._flow = flow
        self._deadline = deadline
        self._by_database: dict[tuple[object, ...], Session] = {}
        self._by_connection: dict[object, Session | Exception] = {}

    def session(self, connection: object) -> Session:
        """``connection`` is a connection id, a hook, a ``Database``, or a function that returns one of them."""
        key = connection if isinstance(connection, str) else id(connection)
        if key not in self._by_connection:
            try:
                self._by_connection[key] = self._open(connection)
            except Exception as error:
                self._by_connection[key] = error
        found = self._by_connection[key]
        if isinstance(found, Exception):
            raise found
        return found

    def _open(self, connection: object) -> Session:
        reach = partial(self._reach, connection)
        given, database = self._deadline.part(0.6).wait_for("Reading the connection", reach)
        new = Session(database, self._flow, self._deadline, self._reuse)
        session = self._by_database.setdefault(database.identity, new)
        session.reached_through.append(given)
        return session

    def _reach(self, connection: object) -> tuple[object, Database]:
        given, stand_in = called(connection), STAND_IN.get()
        try:
            database = database_of(given)
        except Exception:
            if stand_in or not (self._is_of_mock and isinstance(given, str) and given):
                raise
            database = mock_database(given)
        return given, stand_in(database) if stand_in else database


def called(connection: object) -> object:
    return connection() if inspect.isroutine(connection) or isinstance(connection, partial) else connection


def database_of(given: object) -> Database:
    if isinstance(given, Database):
        return given
    if is_mock(given):
        return mock_database()
    if isinstance(given, str) and given.strip():
        return database_for(given)
    if hasattr(given, "get_connection") and not isinstance(given, type):
        return open_database(given)
    found = "empty" if isinstance(given, str) else kind_of(given)
    raise DescriptionError(f"the connection is {found}: give a connection id or a hook")
