"""The shape of an entry in ``platforms``: all that sets one kind of database apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.datasets.databases.address import Address, TablePath
from airflow_ol_ext.datasets.databases.catalog import LiveTable
from airflow_ol_ext.datasets.locations import location_name, server_file_name
from airflow_ol_ext.datasets.names import DatasetName

TIMEOUT_SECONDS = 5
"""Given to drivers that take one, so that a look-up which was given up on also ends."""

_THIS_MACHINE = ("", "localhost", "127.0.0.1", "::1")


class Client:
    """A private copy of the task's hook, and the Airflow connection behind it."""

    def __init__(self, hook: Any, connection: Any) -> None:
        self.hook = hook
        self.connection = connection
        self._unused: Any = None

    def connect_ahead(self) -> None:
        self._unused = self._unused or self.hook.get_conn()

    def connect(self) -> Any:
        """A connection of the driver's, which the caller closes."""
        opened, self._unused = self._unused, None
        return opened or self.hook.get_conn()

    def close_unused(self) -> None:
        if self._unused:
            self.connect().close()

    @cached_property
    def extra(self) -> Mapping[str, Any]:
        return self.connection.extra_dejson if self.connection is not None else {}

    def given(self, attribute: str) -> Any:
        """What the hook was told, which beats what the connection says."""
        return getattr(self.hook, attribute, None)

    def stored(self, name: str) -> Any:
        return getattr(self.connection, name, None)

    def server(self, scheme: str, default_port: int | None = None) -> str:
        """The namespace of a host and port. With no host, the connection's id is all that tells servers apart."""
        written = self.stored("host") or ""
        # The host may hold a whole URL or connection string, with a password in it.
        address = urlsplit("//" + re.split("[;?]", written)[0].rpartition("://")[2].rpartition("@")[2])
        host = address.netloc.lower() if "=" not in address.netloc else ""
        host = host or ("localhost" if default_port else conn_id_of(self.hook) or "localhost")
        port = self.stored("port") or default_port
        return f"{scheme}://{host}:{port}" if port and ":" not in host else f"{scheme}://{host}"


class Start(NamedTuple):
    """Where a session starts, as far as that is known without asking."""

    namespace: str
    database: str | None = None
    schemas: Sequence[str | None] = ()


class Answer(NamedTuple):
    tables: Sequence[LiveTable]
    database: str = ""
    schemas: Sequence[str] = ()


CatalogReader = Callable[[Client, Address, Sequence[TablePath]], Answer]
StageReader = Callable[[Client, TablePath], "str | None"]


def on_the_server(client: Client, path: str) -> DatasetName:
    host = (client.stored("host") or "").lower()
    is_here = host in _THIS_MACHINE or host.startswith("/")
    return location_name(path) if is_here and path.startswith("/") else server_file_name(host or "localhost", path)


def on_this_machine(client: Client, path: str) -> DatasetName:
    return location_name(path)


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
    spell_name: Callable[[str], str] = str
    """From a table's full name to its dataset's."""
    ignores_case: bool = False
    """Whether a table that the catalog returned may differ in case from the name that it was asked for."""
    home_schema: str = ""
    schema_optional: bool = False
    timeouts: Mapping[str, object] = MappingProxyType({})
    """Connection extras that the hook passes to its driver."""
    name_path: Callable[[Client, str], DatasetName] = on_the_server
    """Names a path with no scheme that SQL reads or writes."""
    stage_url: StageReader | None = None
