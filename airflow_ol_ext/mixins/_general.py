"""The mixin that the others build on."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.compat.running_task import is_operator_class

if TYPE_CHECKING:
    from airflow_ol_ext.compat.task_events import Lineage, TaskEvent
    from airflow_ol_ext.operators.description import TaskLineage

_NAMES = (
    "describe_lineage",
    "lineage_columns",
    "lineage_conn_id_attr",
    "lineage_destination",
    "lineage_source",
    "lineage_sql_attr",
)

_MARK = "_ol_ext_keeps_recording"


class LineageMixin:
    """Say in ``describe_lineage`` what is known before the run, and on ``self.lineage`` what ``execute`` finds.

    List it before the operator: ``class Mine(LineageMixin, BaseOperator)``.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _require_mixin_first(cls)
        _keep_across_deferrals(cls)

    def describe_lineage(self, lineage: TaskLineage) -> None:
        """Called for every event, with templates rendered, and often in another process than ``execute``."""

    @property
    def lineage(self) -> TaskLineage:
        """What this try has recorded. COMPLETE reports it, and FAIL as much as there is by then."""
        from airflow_ol_ext.operators.recording import recording_of

        return recording_of(self)

    def get_openlineage_facets_on_start(self) -> Lineage:
        from airflow_ol_ext.compat.task_events import EventType, TaskEvent

        return self._lineage_at(TaskEvent(self, EventType.START))

    def get_openlineage_facets_on_complete(self, task_instance: Any) -> Lineage:
        from airflow_ol_ext.compat.task_events import TaskEvent

        return self._lineage_at(TaskEvent.completed(self, task_instance))

    def get_openlineage_facets_on_failure(self, task_instance: Any) -> Lineage:
        from airflow_ol_ext.compat.task_events import EventType, TaskEvent

        return self._lineage_at(TaskEvent(self, EventType.FAIL, task_instance))

    def _lineage_parts(self) -> list[Callable[[TaskLineage], None]]:
        """Each mixin adds its own, so that ``describe_lineage`` has no ``super()`` to forget."""
        return [self.describe_lineage]

    def _lineage_at(self, event: TaskEvent) -> Lineage:
        from airflow_ol_ext.compat.provider_lineage import ProviderLineage
        from airflow_ol_ext.runtime.entry import lineage_of

        def describe(lineage: TaskLineage) -> None:
            from airflow_ol_ext.mixins._deferral import restore_if_failed_early
            from airflow_ol_ext.runtime.descriptions import built_in, compose, misspellings, recorded

            providers = built_in(event, after=LineageMixin)
            compose(lineage, self, [providers, misspellings(self, _NAMES), *self._lineage_parts()])
            restore_if_failed_early(event)
            compose(lineage, self, [recorded(self)])

        return lineage_of(event, describe, ProviderLineage(event, after=LineageMixin))


def _require_mixin_first(cls: type) -> None:
    ancestry = cls.__mro__
    for earlier in ancestry[: ancestry.index(LineageMixin)]:
        if issubclass(earlier, LineageMixin) or not is_operator_class(earlier):
            continue
        if earlier.__name__ == "BaseOperator" or any(name.startswith("get_openlineage_") for name in vars(earlier)):
            bases = sorted(cls.__bases__, key=lambda base: not issubclass(base, LineageMixin))
            raise TypeError(
                f"{bases[0].__name__} must come before the operator, which would otherwise override it. "
                f"Write: class {cls.__name__}({', '.join(base.__name__ for base in bases)})"
            )


def _keep_across_deferrals(cls: Any) -> None:
    """Wrap the class's two ways in, as Airflow's own metaclass wraps ``execute``.

    Overriding ``defer`` would miss an operator that raises ``TaskDeferred``.
    """
    for name in ("execute", "resume_execution"):
        method = getattr(cls, name, None)
        if method and not hasattr(method, _MARK) and not getattr(method, "__isabstractmethod__", False):
            setattr(cls, name, _keeping(cls, name))


def _keeping(cls: Any, name: str) -> Callable[..., Any]:
    own = vars(cls).get(name)

    @wraps(getattr(cls, name))
    def method(operator: Any, *args: Any, **kwargs: Any) -> Any:
        from airflow_ol_ext.mixins._deferral import keeping_recording

        run = own.__get__(operator, type(operator)) if own else getattr(super(cls, operator), name)
        with keeping_recording(operator, resumes=name == "resume_execution"):
            return run(*args, **kwargs)

    setattr(method, _MARK, True)
    return method
