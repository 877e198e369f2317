"""One operator's lineage, in this process: real hooks and real names, with no server and no Airflow database."""

from __future__ import annotations

import copy
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias
from unittest.mock import MagicMock

from airflow.providers.openlineage.extractors.base import BaseExtractor, OperatorLineage

from airflow_ol_ext import capture
from airflow_ol_ext._environment import connection_variables
from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat import provider, running_task
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, Lineage, TaskEvent
from airflow_ol_ext.databases.live import catalog_for, is_mock
from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot
from airflow_ol_ext.extractors._base import LineageExtractor, RecordedExtractor
from airflow_ol_ext.extractors._built_in import AutoExtractor
from airflow_ol_ext.extractors._routing import choose_extractor, watch
from airflow_ol_ext.mixins import LineageMixin
from airflow_ol_ext.operators.description import recorded_steps
from airflow_ol_ext.operators.selection import is_selected
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.runtime.connections import GIVEN_SNAPSHOTS
from airflow_ol_ext.runtime.entry import exit_of
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.testing._reported import At, ReportedLineage, event_type_at

Connections: TypeAlias = Mapping[str, str | Mapping[str, Any]]
Columns: TypeAlias = Sequence[str] | Mapping[str, str]
Schemas: TypeAlias = Mapping[str, Mapping[str, Columns]] | Literal["live"]

_STATES = {"START": "running", "COMPLETE": "success", "FAIL": "failed"}


@contextmanager
def _fake_connections(connections: Connections) -> Iterator[None]:
    """Airflow reads ``AIRFLOW_CONN_*`` before its own database."""
    variables = connection_variables(connections)
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        for conn_id in connections:
            with suppress(Exception):  # Only to import its provider now: the event's deadline is not for that.
                catalog_for(conn_id)
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)


@contextmanager
def _fake_schemas(schemas: Schemas) -> Iterator[None]:
    """Tables belong to a server, so two connections to one server see the same tables."""
    tables: dict[str, list[CatalogTable]] = defaultdict(list)
    for conn_id, described in _by_connection(schemas).items():
        database = catalog_for(conn_id).database
        tables[database.namespace] += (_table(database, name, columns) for name, columns in described.items())

    def snapshot_of(database: Database) -> Snapshot:
        return Snapshot(database._replace(ignores_case=True), tables[database.namespace])

    token = GIVEN_SNAPSHOTS.set(None if schemas == "live" else snapshot_of)
    try:
        yield
    finally:
        GIVEN_SNAPSHOTS.reset(token)


def _by_connection(schemas: Schemas) -> Mapping[str, Mapping[str, Columns]]:
    if schemas == "live":
        return {}
    if isinstance(schemas, Mapping) and all(map(_is_mapping_of_tables, schemas.values())):
        return schemas
    raise TypeError('schemas must be {connection id: {table: [column, ...]}}, or "live"')


def _is_mapping_of_tables(tables: object) -> bool:
    return isinstance(tables, Mapping) and not any(isinstance(columns, str) for columns in tables.values())


def _table(database: Database, name: str, columns: Columns) -> CatalogTable:
    path = database.paths(database.name_parts(name))[0]
    types = columns if isinstance(columns, Mapping) else {}
    return CatalogTable(path, tuple(Column(_spelt(column, database), types.get(column)) for column in columns))


def _spelt(column: str, database: Database) -> str:
    """As ``CREATE TABLE`` would store it: Snowflake makes ``id`` into ``ID``, and keeps ``"id"``."""
    is_quoted = column.startswith('"') and column.endswith('"')
    return quirks_of(database.dialect).columns.spell(column[1:-1] if is_quoted else column, is_quoted)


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

    with _fake_connections(connections or {}), _fake_schemas(schemas or {}):
        if context is not None and _is_operator(task):
            task.resolve_template_files()
            task.render_template_fields(values if "params" in context else values | {"params": task.params})
        if execute:
            with _watching(task, extractor):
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


@contextmanager
def _watching(task: Any, given: type[BaseExtractor] | None) -> Iterator[None]:
    if _is_operator(task):
        watch(task, _extractor_for(task, given), [AutoExtractor])
    try:
        yield
    finally:
        capture.stop()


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
    return RecordedExtractor if (recorded_steps(task) or journal.has_news(task)) and not is_reported else chosen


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
