"""The base of every extractor, built in or a user's."""

import logging
from collections.abc import Collection
from typing import Any, ClassVar

from airflow.providers.openlineage.extractors.base import BaseExtractor

from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, Lineage, TaskEvent
from airflow_ol_ext.operators.description import TaskLineage, recorded_steps
from airflow_ol_ext.runtime.entry import lineage_of

log = logging.getLogger("airflow_ol_ext")

_METHODS = ("describe", "describe_outcome")


class LineageExtractor(BaseExtractor):
    """Lineage for operators that you cannot change: list them in ``operators``, and write ``describe``."""

    operators: ClassVar[Any] = ()
    """One or more classes, or their names, which spare the scheduler an import. Their subclasses match too."""
    _is_built_in: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.operators = _class_names(cls.operators, cls.__name__)

    def describe(self, lineage: TaskLineage) -> None:
        """Say what ``self.operator`` is known to do before it runs. It is called for every event."""

    def describe_outcome(self, lineage: TaskLineage, task_instance: Any) -> None:
        """Add what was found during the run. It is called after ``describe``, once the task has ended in any way."""

    @classmethod
    def get_operator_classnames(cls) -> list[str]:
        if not cls.operators:
            log.warning("%s matches no task: list classes or class names in its `operators`", cls.__name__)
        return list(cls.operators)

    def _execute_extraction(self) -> Lineage:
        return self._lineage_at(TaskEvent(self.operator, EventType.START))

    def extract_on_complete(self, task_instance: Any) -> Lineage:
        return self._at_least_the_start(self._lineage_at(TaskEvent.completed(self.operator, task_instance)))

    def extract_on_failure(self, task_instance: Any) -> Lineage:
        return self._at_least_the_start(self._lineage_at(TaskEvent(self.operator, EventType.FAIL, task_instance)))

    def _at_least_the_start(self, lineage: Lineage) -> Lineage:
        """An extractor that was moved here from ``BaseExtractor`` may still build its own answer for the start."""
        builds_its_own = type(self)._execute_extraction is not LineageExtractor._execute_extraction
        if builds_its_own and not (lineage.inputs or lineage.outputs):
            return self.extract() or lineage
        return lineage

    def _lineage_at(self, event: TaskEvent) -> Lineage:
        def describe(lineage: TaskLineage) -> None:
            # Imported here, because the scheduler loads every extractor and runs none.
            from airflow_ol_ext.runtime.descriptions import built_in, compose, misspellings, recorded

            parts = [] if self._is_built_in else [built_in(event), misspellings(self, _METHODS)]
            parts.append(self.describe)
            if event.type is not EventType.START:
                parts.append(lambda lineage: self.describe_outcome(lineage, event.task_instance))
            # A mixin reports its own recording, beside the datasets that it declares.
            compose(lineage, self.operator, parts if has_mixin(self.operator) else [*parts, recorded(self.operator)])

        theirs = ProviderLineage(event, source_code_enabled=getattr(self, "source_code_enabled", True))
        return lineage_of(event, describe if self._has_more_to_say(event) else None, theirs)

    def _has_more_to_say(self, event: TaskEvent) -> bool:
        """Than the provider. A task for which there is not pays for none of our imports."""
        return True


def _class_names(listed: object, extractor: str) -> tuple[str, ...]:
    """It must not raise: an exception while the provider loads an extractor turns off all of OpenLineage."""
    names = []
    for entry in listed if isinstance(listed, Collection) and not isinstance(listed, str) else [listed]:
        if isinstance(entry, str | type):
            names.append(entry.__name__ if isinstance(entry, type) else entry.strip().rpartition(".")[2])
        else:
            log.warning("%s.operators holds %r, which is no class or class name", extractor, entry)
    return tuple(names)


def has_mixin(operator: object, *, for_sql: bool = False) -> bool:
    """It goes by the mixins' attributes, as they are a layer above this one."""
    return hasattr(type(operator), "lineage_sql_attr" if for_sql else "describe_lineage")


class RecordedExtractor(LineageExtractor):
    """Reports what a task recorded, or was seen to do, where no extractor of ours was chosen for it."""

    def _has_more_to_say(self, event: TaskEvent) -> bool:
        # Under dag.test(), later tasks of the same type come here too.
        return bool(recorded_steps(self.operator)) or journal.has_news(self.operator)
