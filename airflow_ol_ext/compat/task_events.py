"""The events for which the provider asks for a task's lineage."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from airflow.providers.openlineage.extractors.base import OperatorLineage

Lineage: TypeAlias = "OperatorLineage[Any, Any]"


class EventType(Enum):
    START = "start"
    COMPLETE = "complete"
    FAIL = "fail"
    SKIPPED = "skipped"


class TaskEvent(NamedTuple):
    operator: Any
    type: EventType
    task_instance: Any = None
    """The provider gives none at the start."""

    @classmethod
    def completed(cls, operator: Any, task_instance: Any) -> TaskEvent:
        """A task that is skipped while it runs is reported as complete, and only its state tells them apart."""
        skipped = getattr(task_instance, "state", None) == "skipped"
        return cls(operator, EventType.SKIPPED if skipped else EventType.COMPLETE, task_instance)
