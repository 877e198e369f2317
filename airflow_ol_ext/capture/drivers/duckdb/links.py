"""What is known of each DuckDB connection and relation. They take no attributes, so it is kept beside them."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.drivers.duckdb import texts
from airflow_ol_ext.capture.endpoints import Endpoint, endpoint_of_caller
from airflow_ol_ext.capture.sessions import open_session
from airflow_ol_ext.lineage.transactions import control_in

_MEMORY = ":memory:"
_SERVICES = ("md:", "motherduck:")


class Link:
    """One connection. A cursor is a connection too, with transactions of its own."""

    def __init__(self, database: object, connect: Callable[..., Any] | None, beside: Link | None = None) -> None:
        self.target = _target(database)
        self.notes = notes = journal.current
        self.endpoint: Endpoint | None = beside.endpoint if beside else None
        if notes and not beside:
            again = connect if self.target.startswith(_SERVICES) else None
            own = Endpoint("duckdb.DUCKDB", "duckdb", host=self.target, connect=again)
            self.endpoint = endpoint_of_caller(notes, lambda: own)
        self.session = open_session(lambda: self.endpoint, is_told=False)
        if self.session and self.target == _MEMORY:
            self.session.keep_apart(beside.session if beside else None)
        self.registered: dict[str, str | None] = {}
        self._has_failed = False

    def ran(self, text: str, rows: int | None = None) -> None:
        if not self.session:
            return
        if self._has_failed and (control := control_in(text, "duckdb")):
            self._has_failed = False
            if control.does == "commit":  # After most failures it rolls back instead, and does not say so.
                self.session.lost()
        self.session.ran(text, rows, False)

    def failed(self, text: str, error: BaseException, *, in_part: bool) -> None:
        if not self.session:
            return
        is_refused = type(error).__name__ == "ConstraintException"
        self._has_failed = not is_refused
        if (control := control_in(text, "duckdb")) and control.does == "commit":
            self.session.lost()
        self.session.failed(text, False, aborted=is_refused and not in_part, in_part=in_part)


class Plan(NamedTuple):
    """What a relation's own SQL does not say."""

    link: Link
    names: dict[str, str | None]
    """A query for each variable that it reads."""
    sources: dict[str, str | None]
    """And one for each object that DuckDB has made up a name for."""
    text: str | None = None
    """In place of its SQL, where that would list its rows. It is empty for one that is made from such a relation."""

    def sql(self, relation: Any) -> str:
        if self.text == "":
            raise texts.NotFollowedError("it went on with a relation whose rows DuckDB had fetched already")
        sql = self.text or relation.sql_query()
        for source, query in self.sources.items():
            sql = sql.replace(source, f"({query})") if query else sql
        if texts.OBJECT.search(sql):
            raise texts.NotFollowedError("it gave DuckDB a Python object whose rows' origin is not known")
        return texts.with_steady_aliases(texts.with_queries(sql, self.link.registered | self.names))


links: WeakKeyDictionary[Any, Link] = WeakKeyDictionary()
plans: WeakKeyDictionary[Any, Plan] = WeakKeyDictionary()


class _Default:
    """The default connection is a new object each time, unless the task holds on to it."""

    link: Link | None = None

    def recognise(self, connection: Any) -> None:
        if self.link:
            links.setdefault(connection, self.link)
        self.link = link_of(connection)


default = _Default()


def link_of(connection: Any) -> Link:
    link = links.get(connection)
    if link is None or link.notes is not journal.current:
        link = links[connection] = Link(link.target if link else _file_of(connection), None)
    return link


def _target(database: Any) -> str:
    """Without MotherDuck's token. The task may change its folder later."""
    target = os.fsdecode(database or _MEMORY).partition("?")[0]
    is_file = not (target.startswith((_MEMORY, *_SERVICES)) or "://" in target)
    return str(Path(target).expanduser().absolute()) if is_file else target


def _file_of(connection: Any) -> object:
    """Of one that was not seen to open. It is asked through a cursor, so that its own result and transaction stay."""
    query = "SELECT path FROM duckdb_databases() WHERE NOT internal ORDER BY database_oid LIMIT 1"
    with connection.cursor() as cursor:
        return cursor.execute(query).fetchall()[0][0]
