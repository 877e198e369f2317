"""What hooks told Airflow's lineage collector while the task ran.

The collector lives as long as the process. It keeps one entry for each distinct statement, in the order of their first
runs, counts the repeats, and stops recording when it is full.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from airflow_ol_ext.compat.connections import frozen_copy, place_of

_SQL_KEY = "sql_job"
_RECORDER = "airflow.providers.common.sql.hooks.lineage"
_SDK_MODULE = "airflow.sdk.lineage"
_CORE_MODULE = "airflow.lineage.hook"
_FIXED_CAPACITY = 200  # Before the Task SDK made it a setting.


class HookStatement(NamedTuple):
    """SQL that a hook ran."""

    hook: Any
    sql: str
    """Empty if it was given as an object, as psycopg's ``Composed``, whose text would hold its values."""
    times_run: int = 1
    row_count: int | None = None
    database: str | None = None
    schema: str | None = None
    details: Mapping[str, Any] | None = None
    """What only this kind of hook says, as Redshift's cluster."""
    lone_parameter: str | None = None
    """Where hooks put the file of a bulk load. It may be any bound value, so it is never to be shown as it is."""
    is_in_order: bool = True
    """False if an earlier task ran the same through the same hook: its place in the list is then that task's."""

    def __repr__(self) -> str:
        return f"HookStatement({type(self.hook).__name__}, run {self.times_run} times)"


class _Beginning(NamedTuple):
    task: tuple[object, ...]
    entries: dict[int, Any]
    """By the id of each one's value. Holding the entry keeps that id from being used again."""


_beginning = _Beginning((), {})


def begin_task(task_instance: Any = None, *, is_ours: bool = True) -> None:
    """Set aside what is already there: ``dag.test()`` runs every task in one process, and a DAG file may run SQL."""
    global _beginning
    if is_ours:
        _record_hooks_as_they_are()
    _beginning = _Beginning(_identity(task_instance), {id(entry.value): entry for entry in _entries()})


def begin_task_if_new(task_instance: Any) -> None:
    """For a task that failed, perhaps before it started."""
    if _identity(task_instance) != _beginning.task:
        begin_task(task_instance, is_ours=False)


def statements_run() -> list[HookStatement]:
    """This task's, in order of first run. Empty where the providers are too old to record SQL."""
    recorded = (entry for entry in _entries() if entry.key == _SQL_KEY and isinstance(entry.value, Mapping))
    statements = (_statement(entry) for entry in recorded if entry.value.get("sql") is not None)
    return [statement for statement in statements if statement.times_run and not statement.sql.isspace()]


def reached_capacity() -> int | None:
    """The number of entries at which the collector stopped recording, if it has."""
    capacity: int = getattr(sys.modules.get(_SDK_MODULE), "MAX_COLLECTED_EXTRA", _FIXED_CAPACITY)
    return capacity if 0 < capacity <= len(_entries()) else None


def parameters_of(query_id: str) -> list[Any]:
    """The values that were bound in the query to which a warehouse gave this id."""
    values = (entry.value for entry in _entries() if entry.key == _SQL_KEY and isinstance(entry.value, Mapping))
    return [value.get("sql_parameters") for value in values if str(value.get("job_id")) == query_id]


def hooks_record_sql() -> bool:
    try:
        return find_spec(_RECORDER) is not None
    except ImportError:
        return False


def _record_hooks_as_they_are() -> None:
    """The collector keeps the hook itself, so one whose ``database`` is changed would move all its earlier calls."""
    recorder: Any = import_module(_RECORDER) if hooks_record_sql() else None
    if recorder and not isinstance(recorder.get_hook_lineage_collector, _Collector):
        recorder.get_hook_lineage_collector = _Collector(recorder.get_hook_lineage_collector)


class _Collector:
    """Hands the real one a copy of the hook: the same copy, for as long as the hook points at the same place."""

    def __init__(self, get_real: Callable[[], Any]) -> None:
        self._get_real = get_real
        self._copies: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()

    def __call__(self) -> _Collector:
        return self

    def add_extra(self, context: Any, **entry: Any) -> None:
        with suppress(Exception):
            copies, place = self._copies.setdefault(context, {}), place_of(context)
            if place not in copies:
                copies[place] = frozen_copy(context)
            context = copies[place]
        self._get_real().add_extra(context=context, **entry)


def _identity(task_instance: Any) -> tuple[object, ...]:
    return tuple(getattr(task_instance, name, None) for name in ("dag_id", "task_id", "run_id", "map_index"))


def _statement(entry: Any) -> HookStatement:
    earlier = _beginning.entries.get(id(entry.value))
    text = getattr(entry.value["sql"], "text", entry.value["sql"])  # SQLAlchemy's text() wraps a string.
    parameters = entry.value.get("sql_parameters")
    is_lone = isinstance(parameters, tuple) and len(parameters) == 1
    return HookStatement(
        hook=entry.context,
        sql=text if isinstance(text, str) else "",
        times_run=entry.count - (earlier.count if earlier else 0),
        row_count=entry.value.get("row_count"),
        database=entry.value.get("default_db"),
        schema=entry.value.get("default_schema"),
        details=entry.value.get("extra"),
        lone_parameter=str(parameters[0]) if is_lone else None,
        is_in_order=earlier is None,
    )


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
