"""Steps in just before the provider's listener, in the task's own process and before any fork."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pluggy import HookimplMarker

from airflow_ol_ext import __version__, settings
from airflow_ol_ext._garbage import import_for_forks
from airflow_ol_ext.compat import hook_lineage, provider
from airflow_ol_ext.extractors._base import LineageExtractor, has_mixin
from airflow_ol_ext.extractors._built_in import BuiltInExtractor
from airflow_ol_ext.extractors._python import is_python_task
from airflow_ol_ext.extractors._routing import choose_extractor
from airflow_ol_ext.tasks import handover, recording

_CORE_MODULES = (
    "airflow_ol_ext.tasks.entry",
    "airflow_ol_ext.tasks.extraction",
    "airflow_ol_ext.extractors._composing",
)
_SQL_MODULES = (
    "airflow_ol_ext.sql._resolve",
    "airflow.providers.openlineage.sqlparser",
)

hookimpl = HookimplMarker("airflow")
log = logging.getLogger("airflow_ol_ext")


class RoutingListener:
    @hookimpl
    def on_starting(self) -> None:
        with _never_raising():
            log.info("%s", what_is_active())

    @hookimpl(tryfirst=True)
    def on_task_instance_running(self, task_instance: Any) -> None:
        with _never_raising():
            extractor = _route(task_instance)
            hook_lineage.begin_task(task_instance)
            recording.note_task_process()
            _prepare_for_forks(task_instance.task, extractor)

    @hookimpl(tryfirst=True)
    def on_task_instance_failed(self, task_instance: Any) -> None:
        """A task whose templates cannot be rendered fails without having started."""
        with _never_raising():
            _route(task_instance)
            hook_lineage.begin_task_if_new(task_instance)


def what_is_active() -> str:
    extractors = ", ".join(extractor.__name__ for extractor in _ours(provider.listed_extractors()))
    for setting in settings.ALL:
        setting()  # Names a bad value now, and not in the middle of some task's log.
    return (
        f"airflow-ol-ext {__version__}: extractors: {extractors or 'none in [openlineage] extractors'}; "
        f"[ol_ext] settings: {', '.join(settings.changed()) or 'defaults'}"
    )


def _route(task_instance: Any) -> type[Any] | None:
    operator = getattr(task_instance, "task", None)
    listed = provider.listed_extractors()
    if operator is None or not _ours(listed):
        return None
    extractor = choose_extractor(operator, listed)
    provider.set_extractor(operator.task_type, extractor)
    return extractor


def _ours(extractors: list[type[Any]]) -> list[type[Any]]:
    return [extractor for extractor in extractors if issubclass(extractor, LineageExtractor)]


def _prepare_for_forks(operator: Any, extractor: type[Any] | None) -> None:
    """What is done here is done once, and not once in each event's fork."""
    if extractor is None:
        is_ours, runs_sql = has_mixin(operator), has_mixin(operator, for_sql=True)
    else:
        # Most Python tasks run no SQL, and only their last event could have any.
        is_ours = issubclass(extractor, LineageExtractor) and not is_python_task(operator)
        runs_sql = issubclass(extractor, BuiltInExtractor) and extractor._needs_sql_engine(operator)
    if is_ours and provider.policy_for(operator).extracts:
        import_for_forks(*_CORE_MODULES, *(_SQL_MODULES if runs_sql else ()))
        handover.begin_task(operator)


@contextmanager
def _never_raising() -> Iterator[None]:
    """An exception here would stop the provider's listener from being called at all."""
    try:
        yield
    except Exception:
        log.warning("airflow-ol-ext could not prepare for this task; the provider goes on without it", exc_info=True)
