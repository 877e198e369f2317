"""The built-in extractors: one for each family of operators, and one for them all."""

from typing import Any

from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.task_events import EventType, TaskEvent
from airflow_ol_ext.extractors._base import LineageExtractor
from airflow_ol_ext.operators import registry, sql
from airflow_ol_ext.operators.description import TaskLineage, add_steps, recorded_steps


class BuiltInExtractor(LineageExtractor):
    """Unlike a user's extractor, it gives way to an operator's own OpenLineage methods."""

    _is_built_in = True

    def describe(self, lineage: TaskLineage) -> None:
        registry.describe(self.operator, lineage)

    def describe_outcome(self, lineage: TaskLineage, task_instance: Any) -> None:
        add_steps(lineage, registry.outcome(self.operator))

    @classmethod
    def get_operator_classnames(cls) -> list[str]:
        # Naming one that the provider has an extractor for would log a warning in every process. Our plugin sends
        # those tasks here when they start.
        return [name for name in super().get_operator_classnames() if not provider.built_in_extractor(name)]

    def _has_more_to_say(self, event: TaskEvent) -> bool:
        try:
            if not is_built_in(type(self)) or registry.nearest(self.operator, registry.ALL) not in registry.PYTHON:
                return True
            has_ended = event.type is not EventType.START
            outcome = event.type is EventType.SKIPPED or (has_ended and self._has_outcome())
            return bool(outcome or recorded_steps(self.operator))
        except Exception:
            return True  # The same fault comes up, and is reported, when the task is described.

    def _has_outcome(self) -> bool:
        return journal.has_news(self.operator) or bool(registry.outcome(self.operator))


class SqlExtractor(BuiltInExtractor):
    """Typed column lineage for every operator that runs SQL, and for its subclasses."""

    operators = tuple(registry.SQL)

    def describe(self, lineage: TaskLineage) -> None:
        """A subclass may list any operator that has ``sql`` and a connection."""
        name = registry.nearest(self.operator, registry.SQL)
        (registry.SQL[name] if name else sql.runs_its_sql)(self.operator, lineage)


class TransferExtractor(BuiltInExtractor):
    """Both ends of every transfer operator and of its subclasses, with column edges where they are certain."""

    operators = tuple(registry.TRANSFERS)

    def describe(self, lineage: TaskLineage) -> None:
        if registry.nearest(self.operator, registry.TRANSFERS):
            registry.describe(self.operator, lineage)
        else:
            lineage.is_incomplete(f"{type(self).__name__} does not know the operator {self.operator.task_type}")


class PythonTaskExtractor(BuiltInExtractor):
    """Typed column lineage for the SQL that a Python task ran, and for Cosmos's dbt models."""

    operators = registry.PYTHON

    def describe(self, lineage: TaskLineage) -> None:
        """Nothing is known before the run. A subclass may list any operator."""


class AutoExtractor(BuiltInExtractor):
    """``SqlExtractor``, ``TransferExtractor`` and ``PythonTaskExtractor`` together, and what any other task does."""

    operators = registry.ALL


def is_built_in(extractor: type[Any]) -> bool:
    """False for a team's subclass of one."""
    return issubclass(extractor, BuiltInExtractor) and extractor.__module__ == __name__
