"""What the provider would report for a task without us.

A registered extractor replaces the operator's own methods, and any dataset that it returns silences hook lineage,
inlets and outlets. To lose none of them, we ask for each of them the way the provider does.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from airflow.providers.openlineage.extractors.base import OperatorLineage

from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.running_task import is_operator_class, is_task_instance
from airflow_ol_ext.compat.task_events import EventType, Lineage, TaskEvent

START = "get_openlineage_facets_on_start"
COMPLETE = "get_openlineage_facets_on_complete"
FAILURE = "get_openlineage_facets_on_failure"

_PROVIDERS = ("airflow.providers.", "cosmos.")
_COMMON_SQL = "airflow.providers.common.sql.operators.sql"
_METHODS_TRIED = {
    EventType.START: (START,),
    EventType.COMPLETE: (COMPLETE, START),
    EventType.SKIPPED: (COMPLETE, START),
    EventType.FAIL: (FAILURE, COMPLETE, START),
}


def has_users_methods(operator_class: type, ancestry: tuple[type, ...] = ()) -> bool:
    """Whether the class has OpenLineage methods that no provider wrote: a team's own, or one of our mixins'."""
    owners = (_owner(ancestry or operator_class.__mro__, name) for name in (START, COMPLETE, FAILURE))
    return any(owner and not owner.__module__.startswith(_PROVIDERS) for owner in owners)


def provider_modules(operator_class: type) -> frozenset[str]:
    """Those in which providers define the class and its ancestors."""
    return frozenset(each.__module__ for each in operator_class.__mro__ if each.__module__.startswith(_PROVIDERS))


def has_providers_methods(operator_class: type) -> bool:
    owners = (each for each in operator_class.__mro__ if vars(each).keys() & {START, COMPLETE})
    return any(owner.__module__.startswith(_PROVIDERS) for owner in owners)


class ProviderLineage:
    """``after`` is a mixin of the operator: only the methods that it overrides count as the provider's."""

    def __init__(self, event: TaskEvent, *, after: type | None = None, source_code_enabled: bool = True) -> None:
        ancestry = type(event.operator).__mro__
        self._ancestry = ancestry[ancestry.index(after) + 1 :] if after else ancestry
        self.is_users = has_users_methods(type(event.operator), self._ancestry)
        self._event = event
        self._source_code_enabled = source_code_enabled
        self._answer: Lineage | None = None

    def parses_sql(self) -> bool:
        """Whether it would parse the task's SQL and ask the catalog, in a step that ours can stand in for."""
        owner = _owner(self._ancestry, START)
        if owner is None or owner.__module__ != _COMMON_SQL:
            return False
        namer = _owner(type(self._event.operator.get_db_hook()).__mro__, "get_openlineage_database_info")
        return namer is not None and namer.__name__ != "DbApiHook"

    def lineage(self, parsed: Lineage | None = None) -> Lineage:
        """The operator is asked only once, even if it raises or is late: some send child events from here.

        ``parsed`` stands in for the provider's parse, and the operator adds its query ids and check results to it.
        """
        if self._answer is None:
            self._answer = _whole(parsed)
            self._answer = _whole(self._ask(parsed))
        return self._answer

    def hook_lineage(self) -> Lineage:
        """The files that hooks recorded. Call it once an event: it sends a child event for each SQL statement."""
        if self._event.type is EventType.START or not provider.policy_for(self._event.operator).reads_hooks:
            return OperatorLineage()
        try:
            found = _call_with_known(
                provider.extractor_manager().get_hook_lineage,
                task_instance=self._event.task_instance,
                task_instance_state="failed" if self._event.type is EventType.FAIL else "success",
            )
        except Exception:
            if is_task_instance(self._event.task_instance):
                raise
            return OperatorLineage()  # A unit test's stand-in has no run id to give to child events.
        return OperatorLineage(*found) if isinstance(found, tuple) else _whole(found)

    def inlets_and_outlets(self) -> Lineage:
        declared: Lineage = OperatorLineage()
        _call_with_known(
            provider.extractor_manager().extract_inlets_and_outlets,
            task_metadata=declared,
            task=self._event.operator,
            task_instance=self._event.task_instance,
        )
        return declared

    def _ask(self, parsed: Lineage | None) -> Any:
        if extractor_class := provider.built_in_extractor(self._event.operator.task_type):
            extractor = extractor_class(self._event.operator)
            extractor.source_code_enabled = self._source_code_enabled
            return extractor.extract()
        if not (self._method(START) or self._method(COMPLETE)):
            return OperatorLineage(run_facets=_unknown_source(self._event.operator))
        return self._call_operator(parsed)

    def _call_operator(self, parsed: Lineage | None) -> Any:
        # The complete method calls the start method through `self`, so it runs on a copy whose start we choose.
        operator = self._event.operator
        twin = object.__new__(type(operator))
        own_start = self._method(START) or (lambda _: None)
        vars(twin).update(vars(operator), **{START: lambda: parsed or own_start(twin)})
        for name in _METHODS_TRIED[self._event.type]:
            if name != START and (method := self._method(name)):
                return method(twin, self._event.task_instance)
        return getattr(twin, START)()

    def _method(self, name: str) -> Callable[..., Any] | None:
        owner = _owner(self._ancestry, name)
        return getattr(owner, name) if owner else None


def _owner(ancestry: tuple[type, ...], method: str) -> type | None:
    return next((ancestor for ancestor in ancestry if method in vars(ancestor)), None)


def _whole(lineage: Any) -> Lineage:
    """Operators may return ``None``, for the whole or for any part."""
    if lineage is None:
        return OperatorLineage()
    return OperatorLineage(
        inputs=list(lineage.inputs or ()),
        outputs=list(lineage.outputs or ()),
        run_facets=dict(lineage.run_facets or {}),
        job_facets=dict(lineage.job_facets or {}),
    )


def _unknown_source(operator: Any) -> dict[str, Any]:
    from airflow.providers.openlineage.utils.utils import get_unknown_source_attribute_run_facet

    return dict(get_unknown_source_attribute_run_facet(task=operator)) if is_operator_class(type(operator)) else {}


def _call_with_known(function: Callable[..., Any], **arguments: object) -> Any:
    """Older providers take fewer arguments."""
    known = inspect.signature(function).parameters
    return function(**{name: value for name, value in arguments.items() if name in known})
