"""Work that a service is handed, and whose end the task may or may not see."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from airflow_ol_ext.capture import callers, journal
from airflow_ol_ext.capture.clients.moves import Move, moves_of
from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.sessions import Session
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.lineage.sql_text import key_of
from airflow_ol_ext.lineage.steps import Query, RunSql, Sent, Step

_MOST_AWAITED = 200
"""Of more jobs than this that run at once, the oldest is no longer waited for."""


class _Job(NamedTuple):
    endpoint: Endpoint
    session: Session
    texts: Sequence[str]


class Jobs:
    """A statement takes its place in the journal when it is seen to end."""

    def __init__(self, notes: journal.Journal) -> None:
        self._notes = notes
        self._awaited: dict[Hashable, _Job | None] = {}
        self._sessions: dict[tuple[Endpoint, str], Session] = {}
        self._queries: dict[tuple[Endpoint, str], Query] = {}

    def endpoint(self, entry: str, catalog: str, client: Any, *place: Any, **more: Any) -> Endpoint:
        """``catalog`` is the function in ``databases.services`` that takes the client, as a hook, and the place."""
        conn_id = next((conn_id_of(hook) for hook, _ in callers.hooks()), None)
        key = repr([entry, conn_id, client.region_name, place, more])
        if key not in self._notes.endpoints:
            endpoint = Endpoint(entry, entry.partition(".")[0])
            endpoint.conn_id, endpoint.opener = conn_id, partial(_catalog, catalog, client, *place, **more)
            self._notes.endpoints.setdefault(key, endpoint)
        return self._notes.endpoints[key]

    def endpoint_of_session(self, session_id: str | None) -> Endpoint | None:
        return next((endpoint for endpoint, known in list(self._sessions) if known == session_id), None)

    def sent(self, job: Hashable, endpoint: Endpoint, texts: Sequence[str], session_id: str | None = None) -> None:
        with self._notes.drain():
            session = Session(self._notes, endpoint, is_told=False)
            session = self._sessions.setdefault((endpoint, session_id), session) if session_id else session
            self._await(job, _Job(endpoint, session, texts))

    def query(self, endpoint: Endpoint, text: str) -> Query | None:
        """One for all the texts that differ only in their values. None past the journal's limits."""
        key = endpoint, key_of(text, endpoint.dialect)
        with self._notes.drain():
            if key not in self._queries and self._notes.has_room(endpoint, len(text)):
                self._queries[key] = Query(endpoint, (text,))
            return self._queries.get(key)

    def started(self, job: Hashable, moves: Sequence[Move]) -> None:
        with self._notes.drain():
            self._await(job, None)
            moves_of(self._notes).expect(job, moves)

    def ended(self, job: Hashable, *, has_failed: bool | None, rows: int | None = None) -> None:
        """``has_failed`` is None where that is not known. A job that the task did not start is passed over."""
        with self._notes.drain():
            if job not in self._awaited:
                return
            if (found := self._awaited.pop(job)) is None:
                moves_of(self._notes).settle(job, has_failed=bool(has_failed))
                return
            for text in found.texts:
                if has_failed is False:
                    found.session.ran(text, rows, False)
                else:
                    found.session.failed(text, False, in_part=has_failed is None)

    def _await(self, job: Hashable, found: _Job | None) -> None:
        self._notes.hook_types.update(type(hook) for hook, _ in callers.hooks())
        self._awaited[job] = found
        if len(self._awaited) > _MOST_AWAITED:
            self.ended(next(iter(self._awaited)), has_failed=None)

    def steps(self) -> Iterator[Step]:
        """Of the statements whose end was not seen."""
        for job in filter(None, list(self._awaited.values())):
            yield from (RunSql(job.endpoint, text, Sent(0, "not known", 0, None, False)) for text in job.texts)


def jobs() -> Jobs:
    notes: Any = journal.current
    return journal.entry(__name__, lambda: Jobs(notes))


def _catalog(name: str, *place: Any, **more: Any) -> Any:
    from airflow_ol_ext.databases import services

    return getattr(services, name)(*place, **more)


class AsHook:
    """The task's own client, for a catalog look-up after the task's end."""

    def __init__(self, client: Any, region_name: str | None = None) -> None:
        self.region_name = region_name
        self.project_id = None
        self._client = client

    def get_conn(self, project_id: object = None) -> Any:
        """A fork must not speak on the task's sockets. A client that is closed opens new ones when it is next used."""
        if inspect.iscoroutinefunction(self._client.close):
            raise TypeError("an asynchronous client cannot be asked")
        self._client.close()
        return self._client

    get_client = get_conn
    conn = property(get_conn)
