"""The shape of an entry in ``platforms``: all that sets one kind of database apart."""

from __future__ import annotations

import math
import re
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from airflow_ol_ext._time_limit import seconds_left
from airflow_ol_ext.compat.connections import conn_id_of, private_copy
from airflow_ol_ext.databases.snapshot import CatalogTable, Database, TablePath

_USUAL_SECONDS = 30
_SECONDS_TO_CANCEL = 0.3


class Client:
    """A private copy of the task's hook, the Airflow connection behind it, and at most one login through them."""

    def __init__(self, hook: Any, connection: Any) -> None:
        self.hook = hook
        self.connection = connection
        self._login: Any = None
        self._cursor: Any = None
        self._lock = threading.Lock()
        self._is_given_up = False

    @property
    def seconds(self) -> float:
        """For the database's and the driver's own time-outs, so that a look-up also ends if this process does."""
        left = seconds_left()
        return _USUAL_SECONDS if left is None else max(left, 0.001)

    @contextmanager
    def in_use(self, platform: Platform) -> Iterator[None]:
        with self._lock:
            if platform.timeouts and self._login is None:
                extra = dict.fromkeys(platform.timeouts, math.ceil(self.seconds))
                self.hook = private_copy(self.hook, self.connection, extra)
            try:
                yield
            finally:
                if self._is_given_up:
                    self.log_out()

    def cursor(self) -> Any:
        """A bare one. The hook's own ``get_records`` would log the query and record it as the task's lineage."""
        if self._login is None and not self._is_given_up:
            self._login = self.hook.get_conn()
        if self._is_given_up:
            raise TimeoutError("the look-up was given up")
        self._cursor = self._login.cursor()
        return self._cursor

    def close(self) -> None:
        """A driver's connection must not be closed under another thread, so a busy one is made to fail first."""
        self._is_given_up = True
        login, cursor = self._login, self._cursor
        for interrupt in (lambda: login.cancel(), lambda: cursor.cancel(), lambda: _hang_up(login)):
            if self._lock.locked():
                with suppress(Exception):  # Each driver has at most some of these.
                    interrupt()
                    if self._lock.acquire(timeout=_SECONDS_TO_CANCEL):
                        self._lock.release()
        if self._lock.acquire(timeout=_SECONDS_TO_CANCEL):
            self.log_out()
            self._lock.release()

    def log_out(self) -> None:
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

    def host(self) -> str:
        return str(self.stored("host") or "localhost").lower()

    def server(self, scheme: str, default_port: int | None = None) -> str:
        """The namespace of a host and port. With no host, the connection's id is all that tells servers apart."""
        written = self.stored("host") or ""
        # The host may hold a whole URL or connection string, with a password in it.
        address = urlsplit("//" + re.split("[;?]", written)[0].rpartition("://")[2].rpartition("@")[2])
        host = address.netloc.lower() if "=" not in address.netloc else ""
        host = host or ("localhost" if default_port else conn_id_of(self.hook) or "localhost")
        port = self.stored("port") or default_port
        return f"{scheme}://{host}:{port}" if port and ":" not in host else f"{scheme}://{host}"


def _hang_up(login: Any) -> None:
    with socket.fromfd(login.fileno(), socket.AF_INET, socket.SOCK_STREAM) as copy:
        copy.shutdown(socket.SHUT_RDWR)


class Start(NamedTuple):
    """Where a session starts, as far as that is known without asking."""

    namespace: str
    database: str | None = None
    schemas: Sequence[str | None] = ()


class Answer(NamedTuple):
    tables: Sequence[CatalogTable]
    database: str = ""
    schemas: Sequence[str] = ()


CatalogReader = Callable[[Client, Database, Sequence[TablePath]], Answer]
StageReader = Callable[[Client, TablePath], "str | None"]


class Platform(NamedTuple):
    dialect: str | None
    start: Callable[[Client], Start]
    """The hook's ``get_openlineage_database_info`` overrules the namespace and database, where it has them."""
    asks_provider: bool = True
    """False where ``start`` gives the same names at less cost. A subclass that names itself is still asked."""
    catalog: CatalogReader | None = None
    has_databases: bool = True
    """Whether a full name has three parts."""
    is_file: bool = False
    database_attribute: str | None = None
    """The hook's attribute that chooses a database, where a session cannot see past its own."""
    spell_setting: Callable[[str], str] = str
    """From a database's or schema's name in a connection to its name in the catalog."""
    timeouts: tuple[str, ...] = ()
    """The connection extras that give its driver a time limit, in whole seconds."""
    stage_url: StageReader | None = None
    spelling: str = ""
    """This and the rest are as in ``Database``."""
    ignores_case: bool = False
    home_schema: str = ""
    schema_optional: bool = False
    files_on: str | None = None
    """None for the connection's host."""
