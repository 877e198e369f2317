"""Copies of a task's hook that share no state with it. Hooks keep that state in private attributes."""

from __future__ import annotations

import copy
import json
from collections.abc import Mapping
from typing import Any

from airflow_ol_ext.compat.connections import conn_id_of

_CACHED_CONNECTION = "_connection"
# DatabricksSqlHook hands out one open session again and again; closing it would close the task's.
_OPEN_SESSION = "_sql_conn"


def connection_of(hook: Any) -> Any:
    """The Airflow connection that ``hook`` uses, without caching it there; None if the hook names none."""
    cached = vars(hook).get(_CACHED_CONNECTION)
    if cached is not None:
        return cached
    # HiveCliHook keeps its connection, and not the id.
    if hasattr(vars(hook).get("conn"), "extra_dejson"):
        return hook.conn
    conn_id = conn_id_of(hook)
    return hook.get_connection(conn_id) if conn_id else None


def spark_master(hook: Any) -> str | None:
    """The master that a ``SparkSqlHook`` settled on, from its arguments or its connection."""
    master: str | None = vars(hook).get("_master")
    return master


def private_copy(hook: Any, connection: Any, extra: Mapping[str, object] | None = None) -> Any:
    """A copy of ``hook`` that uses its own copy of ``connection``, with ``extra`` laid over its extras."""
    twin = copy.copy(hook)
    if _OPEN_SESSION in vars(twin):
        setattr(twin, _OPEN_SESSION, None)
    if connection is None:
        return twin
    own = copy.deepcopy(connection)
    if extra:
        own.extra = json.dumps({**connection.extra_dejson, **extra})
    if _CACHED_CONNECTION in vars(twin):
        setattr(twin, _CACHED_CONNECTION, own)
    # Hooks fetch their connection anew for each use, and each fetch is a call to a secrets backend.
    twin.get_connection = lambda conn_id: own if conn_id == conn_id_of(hook) else hook.get_connection(conn_id)
    return twin
