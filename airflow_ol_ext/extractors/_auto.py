"""Every built-in extractor in one line of configuration."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from airflow_ol_ext.extractors._built_in import BuiltInExtractor, nearest
from airflow_ol_ext.extractors._python import PythonTaskExtractor, only_stock
from airflow_ol_ext.extractors._sql import SqlExtractor
from airflow_ol_ext.extractors._transfers import TransferExtractor

if TYPE_CHECKING:
    from airflow_ol_ext.compat.moments import Lineage, TaskEvent
    from airflow_ol_ext.tasks.description import TaskLineage

_FAMILIES: tuple[type[BuiltInExtractor], ...] = (SqlExtractor, TransferExtractor, PythonTaskExtractor)


class AutoExtractor(BuiltInExtractor):
    """``SqlExtractor``, ``TransferExtractor`` and ``PythonTaskExtractor`` together."""

    operators: ClassVar[dict[str, type[BuiltInExtractor]]] = {
        name: family for family in _FAMILIES for name in family.operators
    }

    def describe(self, lineage: TaskLineage) -> None:
        self._family_of(self.operator)(self.operator).describe(lineage)

    def describe_outcome(self, lineage: TaskLineage, task_instance: Any) -> None:
        self._family_of(self.operator)(self.operator).describe_outcome(lineage, task_instance)

    def _lineage_at(self, event: TaskEvent) -> Lineage:
        is_python = type(self) is AutoExtractor and self._family_of(self.operator) is PythonTaskExtractor
        return (is_python and only_stock(self, event)) or super()._lineage_at(event)

    @classmethod
    def _needs_sql_engine(cls, operator: Any) -> bool:
        return cls._family_of(operator)._needs_sql_engine(operator)

    @classmethod
    def _family_of(cls, operator: Any) -> type[BuiltInExtractor]:
        name = nearest(operator, cls.operators)
        return cls.operators[name] if name else BuiltInExtractor
