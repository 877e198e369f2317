"""One operator's lineage, in this process and with no Airflow database."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

from airflow.providers.openlineage.extractors.base import BaseExtractor, OperatorLineage

from airflow_ol_ext.compat import hook_lineage, provider, running_task
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, Lineage, TaskEvent
from airflow_ol_ext.databases.live import is_mock
from airflow_ol_ext.extractors._base import LineageExtractor, RecordedExtractor
from airflow_ol_ext.extractors._built_in import AutoExtractor
from airflow_ol_ext.extractors._routing import choose_extractor
from airflow_ol_ext.mixins import LineageMixin
from airflow_ol_ext.operators.recording import recorded_steps
from airflow_ol_ext.operators.selection import is_selected
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.entry import exit_of
from airflow_ol_ext.testing._fakes import Connections, Schemas, fake_connections, fake_schemas
from airflow_ol_ext.testing._reported import At, ReportedLineage, event_type_at

_STATES = {"START": "running", "COMPLETE": "success", "FAIL": "failed"}


def lineage_of(
    operator: Any,
    at: At = "complete",
    *,
    extractor: type[BaseExtractor] | None = None,
    connections: Connections | None = None,
    schemas: Schemas | None = None,
    context: Mapping[str, Any] | None = None,
    execute: bool = False,
    allow_errors: bool = False,
) -> ReportedLineage:
    """What the operator's START, COMPLETE or FAIL event would say. Raises ``LineageError`` if it has a fault.

    :param operator: an operator, what calling a ``@task`` function returns, or a mock with an ``extractor``.
    :param extractor: yours, as if it were in ``[openlineage] extractors``. ``AutoExtractor`` always is.
    :param connections: by connection id, a URI or a dictionary of fields. ``AIRFLOW_CONN_*`` counts too.
    :param schemas: ``{connection id: {table: columns}}``. No catalog is asked, unless it is ``"live"``.
    :param context: render the templates with these values. Its ``ti`` stands for the task instance.
    :param execute: really run the operator first. For ``at="failure"`` it must raise.
    :param allow_errors: return the faults in ``errors`` instead of raising them.
    """
    __tracebackhide__ = True
    event_type = event_type_at(at)
    if execute and event_type == "START":
        raise ValueError('nothing has run at "start": leave out execute=True')
    task = _own_copy(operator, extractor)
    task_instance = (context or {}).get("ti") or _task_instance(task, _STATES[event_type])
    values = {"task": task, "ti": task_instance, "task_instance": task_instance, "params": {}, **(context or {})}
    import_module("airflow_ol_ext.lineage.scripts")  # As on a worker, before the event's deadline starts.
    hook_lineage.begin_task(task_instance)  # What an earlier test ran through hooks is not this task's.

    with fake_connections(connections or {}), fake_schemas(schemas or {}):
        if context is not None and _is_operator(task):
            task.resolve_template_files()
            task.render_template_fields(values if "params" in context else values | {"params": task.params})
        if execute:
            _execute(task, values, must_fail=event_type == "FAIL")
        found = _ask(_extractor_for(task, extractor), task, event_type, task_instance)
    lineage = ReportedLineage(_as_event(found))
    if not allow_errors:
        lineage.assert_no_errors()
    return lineage


def _is_operator(candidate: object) -> bool:
    return running_task.is_operator_class(type(candidate))


def _own_copy(given: Any, extractor: type[BaseExtractor] | None) -> Any:
    """As Airflow runs a copy, so that one call leaves nothing behind for the next."""
    operator = given if is_mock(given) or _is_operator(given) else getattr(given, "operator", given)
    if _is_operator(operator):
        return copy.copy(operator)
    if extractor and is_mock(operator):
        return operator
    if extractor and isinstance(operator, SimpleNamespace):
        known = {"dag_id": "dag", "task_id": "task", "task_type": "SimpleNamespace", "inlets": [], "outlets": []}
        return SimpleNamespace(**known | vars(operator))
    raise TypeError(
        f"expected an operator, or a mock together with extractor=, and got a {type(operator).__name__}"
        + (": make one instance, with the arguments of one index" if hasattr(operator, "partial_kwargs") else "")
    )


def _task_instance(task: Any, state: str) -> Any:
    task_instance = MagicMock(task=task, dag_id=task.dag_id, task_id=task.task_id, map_index=-1, try_number=1)
    task_instance.state = state
    task_instance.xcom_pull.return_value = None
    return task_instance


def _execute(task: Any, context: dict[str, Any], *, must_fail: bool) -> None:
    __tracebackhide__ = True
    task_instance = context["ti"]
    task_instance.task = task
    try:
        running_task.execute_in_context(task, context)
    except BaseException as error:
        if running_task.is_suspension(error):
            raise AssertionError("the task deferred: test a deferral with the run_dag fixture") from None
        if not (must_fail and isinstance(error, Exception)):
            raise
    else:
        if must_fail:
            raise AssertionError('execute() did not raise, so there would be no event at "failure"')


def _extractor_for(task: Any, given: type[BaseExtractor] | None) -> type[Any] | None:
    if given and not _is_operator(task):
        return given
    chosen = choose_extractor(task, [*filter(None, [given]), *provider.listed_extractors(), AutoExtractor])
    if given and chosen is not given and given is not AutoExtractor:
        raise AssertionError(
            f"Airflow would not use {given.__name__} for a {task.task_type}: it lists "
            f"{', '.join(given.get_operator_classnames()) or 'no operator'}, "
            "and gives way to a subclass's own OpenLineage methods"
        )
    is_reported = issubclass(chosen, LineageExtractor) if chosen else isinstance(task, LineageMixin)
    return RecordedExtractor if recorded_steps(task) and not is_reported else chosen


def _ask(extractor: type[Any] | None, task: Any, event_type: str, task_instance: Any) -> Lineage:
    """As the provider does, except that an exception reaches the test."""
    kind = {"START": EventType.START, "COMPLETE": EventType.COMPLETE, "FAIL": EventType.FAIL}[event_type]
    theirs = ProviderLineage(TaskEvent(task, kind, None if kind is EventType.START else task_instance))
    found: Lineage | None
    if extractor is None:
        found = theirs.lineage()
    elif kind is EventType.START:
        found = extractor(task).extract()
    elif kind is EventType.FAIL:
        found = extractor(task).extract_on_failure(task_instance)
    else:
        found = extractor(task).extract_on_complete(task_instance)
    found = found or OperatorLineage()
    if not (found.inputs or found.outputs):
        declared = theirs.inlets_and_outlets()
        found.inputs, found.outputs = declared.inputs, declared.outputs
    return exit_of(task).answer(found) if is_selected(task) else found


def _as_event(lineage: Lineage) -> dict[str, Any]:
    return {
        "inputs": wire_form(lineage.inputs or []),
        "outputs": wire_form(lineage.outputs or []),
        "run": {"facets": wire_form(lineage.run_facets or {})},
        "job": {"facets": wire_form(lineage.job_facets or {})},
    }
