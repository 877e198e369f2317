"""Steps in just before the provider's listener, in the task's own process and before any fork."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pluggy import HookimplMarker

from airflow_ol_ext import __version__, capture, settings
from airflow_ol_ext._garbage import import_for_forks
from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.compat import provider, running_task
from airflow_ol_ext.extractors._base import LineageExtractor, has_mixin
from airflow_ol_ext.extractors._built_in import BuiltInExtractor, SqlExtractor
from airflow_ol_ext.extractors._routing import (
    choose_extractor,
    have_recording_reported,
    is_known_only_by_its_run,
    watch,
)
from airflow_ol_ext.operators import description, registry
from airflow_ol_ext.operators.selection import is_selected
from airflow_ol_ext.runtime.entry import exit_of, send_through_exit

_EXIT_MODULES = ("airflow_ol_ext.runtime.exit",)
_CORE_MODULES = ("airflow_ol_ext.runtime.extraction", "airflow_ol_ext.runtime.descriptions")
_SQL_MODULES = ("airflow_ol_ext.lineage.scripts", "airflow.providers.openlineage.sqlparser")

hookimpl = HookimplMarker("airflow")
log = logging.getLogger("airflow_ol_ext")


class RoutingListener:
    starting: tuple[Any, type[Any] | None] | None = None
    """A task instance that is ours and is about to run, with its extractor."""
    watched: Any = None

    @hookimpl
    def on_starting(self) -> None:
        with _never_raising():
            log.info("%s", what_is_active())

    @hookimpl(tryfirst=True)
    def on_task_instance_running(self, task_instance: Any) -> None:
        self.before_stopping()  # Under dag.test(), the task before may have deferred.
        with _never_raising():
            journal.forget()
            is_ours = _claim(task_instance)
            extractor = _route(task_instance)
            description.note_task_process()
            if is_ours:
                import_for_forks(*_EXIT_MODULES, *_modules_for(task_instance.task, extractor))
                self.starting = task_instance, extractor
                if is_known_only_by_its_run(task_instance.task, extractor, provider.listed_extractors()):
                    exit_of(task_instance.task).is_provisional = True

    @hookimpl(tryfirst=True)
    def on_task_instance_failed(self, task_instance: Any) -> None:
        """A task whose templates cannot be rendered fails without having started."""
        with _never_raising():
            capture.stop()
            _route(task_instance)
        self.on_task_instance_success(task_instance)

    @hookimpl(tryfirst=True)
    def on_task_instance_success(self, task_instance: Any) -> None:
        """One that a person marks as successful, or as skipped, has not started in this process either."""
        with _never_raising():
            capture.stop()
            is_ours, operator = _claim(task_instance), getattr(task_instance, "task", None)
            if is_ours and (journal.has_news(operator) or description.recorded_steps(operator)):
                have_recording_reported(operator)

    @hookimpl(tryfirst=True, optionalhook=True)
    def on_task_instance_skipped(self, task_instance: Any) -> None:
        self.on_task_instance_success(task_instance)

    @hookimpl(tryfirst=True)
    def before_stopping(self) -> None:
        with _never_raising():
            if notes := journal.current:
                capture.stop()
                if self.watched and journal.has_news(notes.operator):
                    from airflow_ol_ext.runtime.suspension import send_what_ran

                    send_what_ran(self.watched, notes.operator)


class CaptureListener:
    """Steps in after the provider's, so that the look-ups for START are not taken for the task's."""

    def __init__(self, routing: RoutingListener) -> None:
        self._routing = routing
        with _never_raising():
            capture.import_usual_entries()

    @hookimpl(trylast=True)
    def on_task_instance_running(self) -> None:
        starting, self._routing.starting = self._routing.starting, None
        with _never_raising():
            if starting:
                self._routing.watched, extractor = starting
                watch(starting[0].task, extractor, provider.listed_extractors())
                _pass_parent_run(starting[0])
                if journal.current:
                    wrapping.replace(*running_task.task_execution(), self._stopping_in_time, only_there=True)

    def _stopping_in_time(self, execute: Callable[..., Any]) -> Callable[..., Any]:
        """The scheduler fails a task that it has queued again while its last process is still sending an event."""

        def executing(*arguments: Any, **options: Any) -> Any:
            try:
                return execute(*arguments, **options)
            except BaseException as error:
                if running_task.gets_no_event(error):
                    self._routing.before_stopping()
                raise

        return executing


def _pass_parent_run(task_instance: Any) -> None:
    starts_one = registry.nearest(task_instance.task, ("BashOperator", "DockerOperator", "KubernetesPodOperator"))
    if starts_one and journal.current and settings.pass_parent_run() and provider.is_enabled():
        from airflow_ol_ext.capture.parent_run import hand_over

        hand_over(task_instance.task, lambda: (provider.identity_of(task_instance), provider.root_of(task_instance)))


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


def _claim(task_instance: Any) -> bool:
    """Whether the task is ours. All its events then leave by our exit, whoever gives their lineage."""
    operator = getattr(task_instance, "task", None)
    is_ours = operator is not None and bool(has_mixin(operator) or _ours(provider.listed_extractors()))
    is_ours = is_ours and is_selected(operator)
    send_through_exit(operator if is_ours else None)
    return is_ours


def _modules_for(operator: Any, extractor: type[Any] | None) -> tuple[str, ...]:
    """Those that are worth importing once, and not once in each event's fork."""
    if extractor is None:
        is_described, runs_sql = has_mixin(operator), has_mixin(operator, for_sql=True)
    else:
        # Most Python tasks run no SQL, and only their last event could have any.
        is_described = issubclass(extractor, LineageExtractor) and not registry.nearest(operator, registry.PYTHON)
        is_known = issubclass(extractor, BuiltInExtractor)
        runs_sql = issubclass(extractor, SqlExtractor) or (is_known and registry.has_sql(operator))
    if not (is_described and provider.policy_for(operator).extracts):
        return ()
    return (*_CORE_MODULES, *(_SQL_MODULES if runs_sql else ()))


@contextmanager
def _never_raising() -> Iterator[None]:
    """An exception here would stop the provider's listener from being called at all."""
    try:
        yield
    except Exception as error:
        # The error's own text may hold a secret.
        place = "".join(traceback.format_tb(error.__traceback__))
        log.warning("airflow-ol-ext could not prepare for this task: %s in\n%s", type(error).__name__, place)
