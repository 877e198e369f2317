"""Airflow's connections: which ones an operator or a hook names, and the hook for one."""

from __future__ import annotations

from collections.abc import Mapping
from inspect import getattr_static
from typing import Any


def conn_ids_of(operator: Any) -> set[str]:
    """Those in its attributes such as ``postgres_conn_id``; failing any, in its class's. No property is run."""
    for owners in ([operator], type(operator).__mro__):
        names = {name for owner in owners for name in vars(owner) if name.endswith("conn_id")}
        if found := {value for name in names if isinstance(value := getattr_static(operator, name), str) and value}:
            return found
    return set()


def conn_id_of(hook: Any) -> str | None:
    attribute: str = getattr(hook, "conn_name_attr", None) or "conn_id"
    conn_id: str | None = getattr(hook, attribute, None)
    return conn_id


def hook_for(conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Any:
    """The hook of a connection's type."""
    return connection_for(conn_id).get_hook(hook_params=dict(hook_params or {}))


def connection_for(conn_id: str) -> Any:
    try:
        from airflow.sdk.bases.hook import BaseHook
    except ImportError:
        from airflow.hooks.base import BaseHook  # type: ignore[no-redef,attr-defined,unused-ignore]

    return BaseHook.get_connection(conn_id)
