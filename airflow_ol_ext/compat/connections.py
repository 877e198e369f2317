"""Airflow's connections and hooks: which ones a task names, and copies of a hook that share no state with it."""

import copy
import json
from collections.abc import Mapping
from importlib import import_module
from inspect import getattr_static
from typing import Any

_CACHED_CONNECTION = "_connection"
_PLACE_ATTRIBUTES = ("database", "schema", "catalog", "options", "account", "project_id", "region_name", "host")


def conn_ids_of(operator: Any) -> set[str]:
    """Those in its attributes such as ``postgres_conn_id``; failing any, in its class's. No property is run."""
    for owners in ([operator], type(operator).__mro__):
        names = {name for owner in owners for name in vars(owner) if name.endswith("conn_id")}
        if found := {value for name in names if isinstance(value := getattr_static(operator, name), str) and value}:
            return found
    return set()


def conn_id_of(hook: Any) -> str | None:
    conn_id: str | None = getattr(hook, str(getattr(hook, "conn_name_attr", None) or "conn_id"), None)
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


def snowflake_account(host: str) -> str:
    """By the provider's own rule, which has changed between its releases: ``xy1.eu-west-1`` gains ``.aws``."""
    return str(import_module("airflow.providers.snowflake.utils.openlineage").fix_account_name(host.lower()))


def aws_region(hook: Any) -> str | None:
    """Of a hook or a connection's id, or else of boto's variables and files. No credentials are looked for."""
    if not hasattr(hook, "region_name"):
        hook = import_module("airflow.providers.amazon.aws.hooks.base_aws").AwsBaseHook(aws_conn_id=hook)
    region: str | None = hook.region_name or import_module("boto3").Session().region_name
    return region


def databricks_get(hook: Any, endpoint: str, seconds: float) -> Any:
    """One attempt at a request to the REST API, with the hook's credentials."""
    twin = copy.copy(hook)
    twin.timeout_seconds, twin.retry_args = seconds, {"stop": lambda _: True, "reraise": True}
    twin.databricks_conn = copy.copy(hook.databricks_conn)
    if twin.databricks_conn.schema != "http":  # The API takes this field for the URL's scheme, and SQL ignores it.
        twin.databricks_conn.schema = "https"
    return twin._do_api_call(("GET", endpoint))


def private_copy(hook: Any, connection: Any, extra: Mapping[str, object] | None = None) -> Any:
    """A copy of ``hook`` that uses its own copy of ``connection``, with ``extra`` laid over its extras."""
    twin = copy.copy(hook)
    if connection is None:
        return twin
    own = copy.deepcopy(connection)
    if extra:
        own.extra = json.dumps({**connection.extra_dejson, **extra})
    if _CACHED_CONNECTION in vars(twin):
        setattr(twin, _CACHED_CONNECTION, own)
    # Hooks fetch their connection anew for each use, and each fetch is a call to a secrets backend.
    own_id, fetch = conn_id_of(hook), hook.get_connection
    twin.get_connection = lambda conn_id: own if conn_id == own_id else fetch(conn_id)
    return twin


def place_of(hook: Any) -> str:
    """Differs wherever the hook would send SQL to another database or schema."""
    own = vars(hook)
    stored = [
        getattr(own.get(_CACHED_CONNECTION), field, None) for field in ("host", "port", "schema", "login", "extra")
    ]
    return repr([conn_id_of(hook), *map(own.get, _PLACE_ATTRIBUTES), *stored])


def frozen_copy(hook: Any) -> Any:
    """One that stays in the place where the hook is now."""
    twin = copy.copy(hook)
    if vars(twin).get(_CACHED_CONNECTION) is not None:
        # On Airflow 2 it is an ORM object, whose shallow copy breaks once the original is gone.
        setattr(twin, _CACHED_CONNECTION, copy.deepcopy(vars(twin)[_CACHED_CONNECTION]))
    return twin
