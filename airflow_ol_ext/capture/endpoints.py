"""Where a driver's connection leads, in the terms of an Airflow connection, so that a table has but one name."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.capture import callers
from airflow_ol_ext.compat import metadata_database
from airflow_ol_ext.compat.connections import conn_id_of, frozen_copy, place_of

if TYPE_CHECKING:
    from airflow_ol_ext.capture.journal import Journal
    from airflow_ol_ext.databases.live import LiveCatalog

_CONNECTING = ("get_conn", "_get_conn", "_create_conn")


class Endpoint:
    """``entry`` is one of ``databases.platforms``, and the fields are those that its ``start`` reads of a connection.

    ``given`` holds what it reads of a hook. ``connect`` logs in as the task did, with the entry's ``timeouts`` as
    further arguments; without it, a server's catalog is not asked.
    """

    def __init__(
        self,
        entry: str,
        dialect: str | None,
        *,
        host: str | None = None,
        port: object = None,
        schema: str | None = None,
        login: str | None = None,
        extra: Mapping[str, Any] | None = None,
        given: Mapping[str, Any] | None = None,
        connect: Callable[..., Any] | None = None,
    ) -> None:
        self.entry = entry
        self.dialect = dialect
        self.fields = {"host": host, "port": port, "schema": schema, "login": login}
        self.extra = dict(extra or {})
        self.given = dict(given or {})
        self.connect = connect
        self.conn_id: str | None = None
        self.opener: Callable[[], LiveCatalog] | None = None
        """Where a hook knows better."""
        self._statements: dict[tuple[str | None, bool], dict[str, Any]] = {}

    def __repr__(self) -> str:
        return f"Endpoint({self.entry})"

    def __getstate__(self) -> dict[str, Any]:
        """From a child process. No password goes with it: a catalog is then asked only through Airflow's connection."""
        given = {name: partial(_same, each()) if callable(each) else each for name, each in self.given.items()}
        opener = self.opener and partial(_catalog_at, self.opener().database, self.entry, self.conn_id)
        return vars(self) | {"given": given, "opener": opener, "connect": None, "_statements": {}}

    def key(self) -> str:
        return repr([self.entry, self.fields, self.extra, self.given])

    def statements_under(self, path: str | None, is_described: bool) -> dict[str, Any]:
        """By text and by shape. ``path`` is the statement that last chose a schema."""
        return self._statements.setdefault((path, is_described), {})

    def catalog(self) -> LiveCatalog:
        from airflow_ol_ext.databases.live import LiveCatalog
        from airflow_ol_ext.databases.platform import Client
        from airflow_ol_ext.databases.platforms import load

        if self.opener:
            return self.opener()
        platform = load(self.entry)
        if not (self.connect or platform.is_file):
            platform = platform.without_login()
        connection = SimpleNamespace(**self.fields, extra="{}", extra_dejson=self.extra)
        client = Client(_Hook(self, connection, platform.timeouts), connection)
        return LiveCatalog(platform, client, platform.start(client))


class _Hook:
    """What a ``Client`` needs of one."""

    def __init__(self, endpoint: Endpoint, connection: object, timeouts: tuple[str, ...]) -> None:
        vars(self).update(endpoint.given)
        self.conn_id = None
        self.get_connection: Callable[[object], Any] = lambda conn_id: connection
        self._connect: Any = endpoint.connect
        self._timeouts = timeouts

    def get_conn(self) -> Any:
        extra = json.loads(self.get_connection(None).extra)
        return self._connect(**{name: extra[name] for name in self._timeouts if name in extra})


def endpoint_of_caller(notes: Journal, describe: Callable[[], Endpoint | None]) -> Endpoint | None:
    """None for Airflow's own use of its metadata database."""
    if hook := _connecting_hook():
        return endpoint_of_hook(notes, hook)
    endpoint = describe()
    if endpoint is None or _is_airflows_own(endpoint):
        return None
    return endpoint if endpoint.conn_id else notes.endpoints.setdefault(endpoint.key(), endpoint)


def endpoint_of_hook(notes: Journal, hook: Any, *details: Any, catalog: Callable[..., Any] | None = None) -> Endpoint:
    """``catalog(hook, *details)`` gives its ``LiveCatalog``. The hook may be pointed elsewhere later."""
    key = repr([type(hook), place_of(hook), details])
    if key not in notes.endpoints:
        from airflow_ol_ext.databases.platforms import DIALECT_BY_ENTRY, entry_of

        entry, frozen = entry_of(hook) or "unknown.UNKNOWN", frozen_copy(hook)
        endpoint = Endpoint(entry, DIALECT_BY_ENTRY.get(entry, entry.partition(".")[0]))
        endpoint.conn_id = conn_id_of(hook)
        endpoint.opener = lambda: (catalog or _catalog_of)(frozen, *details)
        notes.endpoints.setdefault(key, endpoint)
    return notes.endpoints[key]


def _same(value: object) -> object:
    return value


def _catalog_at(*place: Any) -> LiveCatalog:
    from airflow_ol_ext.databases.live import catalog_at

    return catalog_at(*place)


def _catalog_of(hook: Any) -> LiveCatalog:
    from airflow_ol_ext.databases.live import catalog_of

    return catalog_of(hook)


def _connecting_hook() -> Any:
    """Only a provider's own method is sure to connect where its hook is known to."""
    for frame in callers.frames():
        if callers.is_teams(frame):
            break
        if frame.f_code.co_name.startswith(_CONNECTING) and callers.module_of(frame).startswith("airflow.providers."):
            from airflow_ol_ext.databases.platforms import entry_of

            hook = frame.f_locals.get("self")
            return hook if entry_of(hook) else None
    return None


def _is_airflows_own(endpoint: Endpoint) -> bool:
    """A team may keep its tables in that database too, and reach them through a connection of its own."""
    if "airflow.settings" not in sys.modules:
        return False
    if any(metadata_database.is_at_work_in(frame) for frame in callers.frames()):
        return True
    is_there = metadata_database.is_at(endpoint.fields["host"], endpoint.fields["schema"])
    return is_there and not (any(map(callers.is_teams, callers.frames())) or any(callers.hooks()))
