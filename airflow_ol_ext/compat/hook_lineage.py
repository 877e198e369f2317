"""What common.sql's hooks tell Airflow's lineage collector."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from importlib import import_module
from types import FrameType
from typing import Any, NamedTuple

_SQL_KEY = "sql_job"
_SDK_MODULE = "airflow.sdk.lineage"
_CORE_MODULE = "airflow.lineage.hook"


class HookRecord(NamedTuple):
    hook: Any
    sql: str
    """Empty if it was given as an object."""
    rows: int | None
    cursor: object
    """Or the id of the session, where an API has one."""
    database: str | None
    schema: str | None
    cluster: Mapping[str, Any]
    lone_parameter: object
    """Where hooks put the file of a bulk load."""

    def __repr__(self) -> str:
        return f"HookRecord({type(self.hook).__name__})"


def record_being_sent(frame: FrameType | None) -> HookRecord | None:
    """Read from the recording function itself: the collector is not told of the cursor, and keeps only 200 records."""
    while frame and frame.f_code.co_name != "send_sql_hook_lineage":
        frame = frame.f_back
    if not (frame and frame.f_back):
        return None
    given, caller = frame.f_locals, frame.f_back.f_code.co_name
    callers = frame.f_back.f_locals if caller in ("run_query", "run_cli") else {}
    text, parameters = getattr(given["sql"], "text", given["sql"]), given["sql_parameters"]
    extra = given["extra"] or {}
    # AthenaHook and HiveCliHook take the schema with each call, and do not record it.
    athena = callers.get("query_context") or {}
    schema = callers.get("schema") if caller == "run_cli" else athena.get("Database")
    return HookRecord(
        given["context"],
        text if isinstance(text, str) else "",
        given["row_count"],
        extra.get("session_id") or given["cur"],
        given["default_db"] or athena.get("Catalog"),
        given["default_schema"] or schema,
        {key: extra[key] for key in ("cluster_identifier", "workgroup_name") if key in extra},
        parameters[0] if isinstance(parameters, tuple) and len(parameters) == 1 else None,
    )


def parameters_of(query_id: str) -> list[Any]:
    """The values that were bound in the query to which a warehouse gave this id."""
    values = (entry.value for entry in _entries() if entry.key == _SQL_KEY and isinstance(entry.value, Mapping))
    return [value.get("sql_parameters") for value in values if str(value.get("job_id")) == query_id]


def _entries() -> list[Any]:
    if not _collector_exists():
        return []
    collector = import_module("airflow.providers.common.compat.lineage.hook").get_hook_lineage_collector()
    if not getattr(collector, "has_collected", False):
        return []
    return list(getattr(collector.collected_assets, "extra", ()))


def _collector_exists() -> bool:
    """Making one only to find it empty imports every provider's asset handlers, which takes seconds."""
    getter = getattr(sys.modules.get(_SDK_MODULE), "get_hook_lineage_collector", None)
    if getter is not None:
        return not hasattr(getter, "cache_info") or bool(getter.cache_info().currsize)
    return getattr(sys.modules.get(_CORE_MODULE), "_hook_lineage_collector", None) is not None
