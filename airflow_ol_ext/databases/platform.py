"""The shape of an entry in ``platforms``: all that sets one kind of database apart."""

import math
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlsplit

from airflow_ol_ext._time_limit import seconds_left
from airflow_ol_ext.compat.connections import conn_id_of, private_copy
from airflow_ol_ext.databases.definitions import Found
from airflow_ol_ext.databases.snapshot import Database, TablePath

T = TypeVar("T")

_USUAL_SECONDS = 30
_SECONDS_TO_CANCEL = 0.3
_SECONDS_FOR_A_TEXT = 0.25


class Client:
    """A private copy of the task's hook, the Airflow connection behind it, and at most one login through them."""

    def __init__(self, hook: Any, connection: Any) -> None:
        self.hook = hook
        self.connection = connection
        self.platform: Platform
        self.database: Database
        """With what the server has said of the session. A `LiveCatalog` sets this and the platform."""
        self.is_given_up = False
        self.failures: dict[TablePath, Exception] = {}
        """Of the parts of a look-up that went on without them."""
        self._login: Any = None
        self._cursor: Any = None
        self._socket: int | None = None
        self._lock = threading.Lock()
        self._end = 0.0
        self._has_limit = False

    @property
    def seconds(self) -> float:
        """For the database's and the driver's own time-outs, so that a look-up also ends if this process does."""
        return max(self._end - time.monotonic(), 0.001)

    def with_limit(self, sql: str, **more: object) -> str:
        return sql.format(seconds=math.ceil(self.seconds), milliseconds=math.ceil(self.seconds * 1000), **more)

    @contextmanager
    def in_use(self, seconds: float | None = None) -> Iterator[None]:
        with self._lock:
            left = seconds or seconds_left()
            self._end = time.monotonic() + (_USUAL_SECONDS if left is None else left)
            try:
                yield
            finally:
                if self.is_given_up:
                    self._log_out()

    def login(self) -> Any:
        """One that fails is not tried again."""
        if self._login is None and not self.is_given_up:
            extra = dict.fromkeys(self.platform.timeouts, math.ceil(self.seconds))
            try:
                self._login = (private_copy(self.hook, self.connection, extra) if extra else self.hook).get_conn()
            except Exception:
                self.is_given_up = True
                raise
            with suppress(Exception):  # mysqlclient gives its socket only while it is idle.
                self._socket = None if self.is_given_up else os.dup(self._login.fileno())
        if self.is_given_up:
            raise TimeoutError("the look-up was given up")
        if (limit := self.platform.time_limit) and not self._has_limit:
            self._has_limit = True
            with suppress(Exception):  # It has no rows, and a server may be too old for it or forbid it.
                self.fetch(self.with_limit(limit)) if isinstance(limit, str) else limit(self)
        return self._login

    def start_over(self) -> None:
        """Ends the transaction, which may have failed or hold locks. The time limit is then set anew."""
        self._has_limit = False
        if self.platform.holds_locks:
            with suppress(Exception):
                self._login.rollback()

    def sparing(self, ask: Callable[..., T], *arguments: Any) -> T:
        """Keeps a third of the time back, so that a late definition does not cost the columns."""
        if self.seconds < _SECONDS_FOR_A_TEXT:
            raise TimeoutError("no time was left to ask")
        end, self._end = self._end, self._end - self.seconds / 3
        # A limit that takes a statement is not set again for a look-up's first query, which may be its only one.
        self._has_limit &= isinstance(self.platform.time_limit, str)
        try:
            return ask(*arguments)
        except Exception:
            self.start_over()
            raise
        finally:
            self._end, self._has_limit = end, False

    def fetch(self, sql: str) -> list[Sequence[Any]]:
        """With a bare cursor. The hook's ``get_records`` would log the query and record it as the task's lineage."""
        cursor = self._cursor = self.login().cursor()
        cursor.execute(sql)
        # A connection's extras can ask for rows as dictionaries.
        return [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]

    def close(self) -> None:
        """A driver's connection must not be closed under another thread, so a busy one is made to fail first."""
        self.is_given_up = True
        for interrupt in (self.platform.cancel, self._hang_up):
            if self._lock.locked():
                with suppress(Exception):  # Not every driver can.
                    interrupt(self._login, self._cursor)
                    if self._lock.acquire(timeout=_SECONDS_TO_CANCEL):
                        self._lock.release()
        spare, self._socket = self._socket, None
        if spare is not None:
            os.close(spare)
        if self._lock.acquire(timeout=_SECONDS_TO_CANCEL):
            self._log_out()
            self._lock.release()

    def _hang_up(self, login: Any, cursor: Any) -> None:
        if self._socket is not None:
            with socket.fromfd(self._socket, socket.AF_INET, socket.SOCK_STREAM) as copy:
                copy.shutdown(socket.SHUT_RDWR)

    def _log_out(self) -> None:
        login, self._login, self._cursor = self._login, None, None
        with suppress(Exception):
            login.close()

    @cached_property
    def extra(self) -> Mapping[str, Any]:
        return self.connection.extra_dejson if self.connection is not None else {}

    def given(self, attribute: str) -> Any:
        """What the hook was told, which beats what the connection says."""
        return getattr(self.hook, attribute, None)

    def stored(self, name: str) -> Any:
        return getattr(self.connection, name, None)

    def server(self, scheme: str, default_port: int | None = None, host: str | None = None, port: object = None) -> str:
        """The namespace of a host and port. With no host, the connection's id is all that tells servers apart."""
        # The host may hold a whole URL or connection string, with a password in it.
        host = re.split("[;?]", host or self.stored("host") or "")[0].rpartition("://")[2].rpartition("@")[2]
        host = host if host.startswith("/") else host.partition("/")[0]
        if not host or "=" in host:
            host = "localhost" if default_port else conn_id_of(self.hook) or "localhost"
        if re.fullmatch(r"[^:,]+:\d+(:\w+)?", host):
            return f"{scheme}://{host.lower()}"
        # A socket's folder, an instance or a list of hosts is spelt as in the provider.
        host, port = urlsplit("//" + quote(host, safe="")).hostname, port or self.stored("port") or default_port
        return f"{scheme}://{host}:{port}" if port else f"{scheme}://{host}"


class Start(NamedTuple):
    """Where a session starts, as far as that is known without asking."""

    namespace: str
    database: str | None = None
    schemas: Sequence[str | None] = ()


class Paths(NamedTuple):
    """A path with no table stands for all that its schema has."""

    tables: Sequence[TablePath]
    routines: Sequence[TablePath] = ()


class Platform(NamedTuple):
    dialect: str | None
    start: Callable[[Client], Start]
    """What the hook's ``get_conn`` really reaches."""
    asks_provider: bool = True
    """False where the provider's namespace is always that of ``start``, and costs more to get."""
    session: Callable[[Client], Sequence[Any]] | None = None
    """Asks for the session's database, and the schemas of its search path, where only the server knows them."""
    catalog: Callable[[Client, Paths], Found] | None = None
    schemas: Callable[[Client], Iterable[str]] | None = None
    """Lists those of the session's database."""
    hidden: Callable[[Client, Sequence[str]], Iterable[tuple[str, str]]] = lambda client, schemas: ()
    """Those of the schemas in which the server would not even list something, each with why."""
    shows_all: Callable[[Client], bool] = lambda client: False
    """Whether this user is shown every schema and table, so that one which is not listed is not there."""
    system_schemas: str = "information_schema"
    """A regular expression, in any case."""
    has_databases: bool = True
    """Whether a full name has three parts."""
    is_file: bool = False
    database_attribute: str | None = None
    """The hook's attribute that chooses a database, where a session cannot see past its own."""
    spell_setting: Callable[[str], str] = str
    """From a database's or schema's name in a connection to its name in the catalog."""
    timeouts: tuple[str, ...] = ()
    """Connection extras that give the driver a time limit, in whole seconds. None may hold for the whole process."""
    time_limit: str | Callable[[Client], object] = ""
    """A session's first statement, with ``{seconds}`` or ``{milliseconds}`` in it."""
    holds_locks: bool = False
    """Whether a look-up's locks, and its failure, last until a rollback."""
    cancel: Callable[[Any, Any], object] = lambda login, cursor: login.cancel()
    """Called from another thread than the look-up's."""
    stage_url: Callable[[Client, TablePath], str | None] | None = None
    has_login: bool = True
    spelling: str = ""
    """This and the rest are as in ``Database``."""
    ignores_case: bool = False
    home_schema: str = ""
    schema_optional: bool = False
    files_on: str | None = None
    """None for the namespace's host."""

    def without_login(self) -> "Platform":
        """Its catalog has no tables, so that nothing is guessed of them."""
        return self._replace(session=None, catalog=lambda *_: [], schemas=None, stage_url=None, has_login=False)
