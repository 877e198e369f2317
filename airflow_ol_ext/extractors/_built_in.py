"""What the built-in extractors share: finding an operator's entry by its nearest known class."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from airflow_ol_ext.compat import provider
from airflow_ol_ext.extractors._base import LineageExtractor

if TYPE_CHECKING:
    from airflow_ol_ext.tasks.description import TaskLineage

Describer: TypeAlias = "Callable[[Any, TaskLineage], None]"


def class_names(operator: Any) -> list[str]:
    """The operator's class, then its ancestors. Going by name means that no provider is imported to ask."""
    return [operator.task_type, *(ancestor.__name__ for ancestor in type(operator).__mro__)]


def nearest(operator: Any, names: Collection[str]) -> str | None:
    return next((name for name in class_names(operator) if name in names), None)


class BuiltInExtractor(LineageExtractor):
    """A family of operators. Unlike a user's extractor, it gives way to an operator's own OpenLineage methods."""

    @classmethod
    def get_operator_classnames(cls) -> list[str]:
        # Naming one that the provider has an extractor for would log a warning in every process. Our plugin sends
        # those tasks here when they start.
        return [name for name in super().get_operator_classnames() if not provider.built_in_extractor(name)]

    @classmethod
    def _needs_sql_engine(cls, operator: Any) -> bool:
        """Whether it is worth importing sqlglot once before the task, and not once in each event's fork."""
        return False


class TabledExtractor(BuiltInExtractor):
    """A family that is a table of class names, each with a function that describes such an operator."""

    operators: ClassVar[Mapping[str, Describer]]

    def describe(self, lineage: TaskLineage) -> None:
        if name := nearest(self.operator, self.operators):
            self.operators[name](self.operator, lineage)
        else:
            lineage.is_incomplete(f"{type(self).__name__} does not know the operator {self.operator.task_type}")
