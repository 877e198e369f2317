"""The connections that data frames are read from and written to."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from airflow_ol_ext._libraries import LIBRARIES
from airflow_ol_ext.capture import callers, wrapping

if TYPE_CHECKING:
    from airflow_ol_ext.capture.endpoints import Endpoint

_THROUGH_CLIENTS = ("pyathena", "google")
_ENTRIES = {
    "postgres": ("postgres.POSTGRES", "postgres"),
    "postgresql": ("postgres.POSTGRES", "postgres"),
    "redshift": ("redshift.REDSHIFT", "redshift"),
    "mysql": ("mysql.MYSQL", "mysql"),
    "mssql": ("sqlserver.SQL_SERVER", "tsql"),
    "oracle": ("oracle.ORACLE", "oracle"),
    "trino": ("trino.TRINO", "trino"),
}


def note_if_unwatched(library: str, connection: Any) -> None:
    """A hook records its own SQL, whatever its driver is."""
    packages = _packages_of(connection)
    watched = {each.module.partition(".")[0] for each in LIBRARIES}.union(_THROUGH_CLIENTS)
    if packages and watched.isdisjoint(packages) and not any(callers.hooks()):
        wrapping.note_unseen(f"it gave {library} a connection of {packages[0]}, whose statements are not seen")


def _packages_of(connection: Any) -> list[str]:
    """Those that its driver may be of. The call has imported whatever this needs."""
    if isinstance(connection, str):
        with suppress(Exception):
            dialect = sys.modules["sqlalchemy.engine"].make_url(connection).get_dialect()
            return [(getattr(dialect, "import_dbapi", None) or dialect.dbapi)().__name__.partition(".")[0]]
        return []
    modules = [each.__module__ for each in type(connection).__mro__[:-1]]
    if any(module.startswith("sqlalchemy.") for module in modules):
        dialect = getattr(getattr(connection, "bind", connection), "dialect", None)
        modules = [name] if (name := getattr(getattr(dialect, "dbapi", None), "__name__", None)) else []
    return [module.partition(".")[0].lstrip("_") for module in modules if not module.startswith("airflow_ol_ext.")]


def endpoint_at(uri: str) -> Endpoint | None:
    """None for a kind of database that has no entry. No login is kept, so only a file's catalog is asked."""
    from urllib.parse import parse_qsl, unquote, urlsplit

    from airflow_ol_ext.capture.endpoints import Endpoint

    scheme, _, rest = uri.partition("://")
    if scheme == "sqlite":
        file = unquote(rest.partition("?")[0])
        return Endpoint("sqlite.SQLITE", "sqlite", host=file if file == ":memory:" else os.path.abspath(file))  # noqa: PTH100
    if (entry := _ENTRIES.get(scheme.partition("+")[0])) is None:
        return None
    url = urlsplit(uri)
    path, login = unquote(url.path.lstrip("/")) or None, unquote(url.username or "") or None
    extra = {key: value for key, value in parse_qsl(url.query) if key in ("options", "host", "port", "dbname")}
    if entry[1] == "trino":
        extra, path = {"catalog": path or ""}, None
    return Endpoint(
        *entry, host=unquote(url.hostname or "") or None, port=url.port, schema=path, login=login, extra=extra
    )
