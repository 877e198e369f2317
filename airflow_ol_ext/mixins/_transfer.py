"""The mixin for an operator that copies data from one place to another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.mixins._attributes import optional, required
from airflow_ol_ext.mixins._general import LineageMixin

if TYPE_CHECKING:
    from airflow_ol_ext.operators.description import TaskLineage


class TransferLineageMixin(LineageMixin):
    """Lineage for one copy. Each of these may be a method, a property or an attribute; a method sees templates
    rendered.
    """

    lineage_source: Any = None
    """A ``Table``, a ``Query``, a ``File``, a URI or an Asset."""
    lineage_destination: Any = None
    """The same, but not a ``Query``."""
    lineage_columns: Any = None
    """``"position"``, ``"name"`` or ``{destination: source}``. Without it there are datasets, and no column edges."""

    def _lineage_parts(self) -> list[Callable[[TaskLineage], None]]:
        return [self._describe_transfer, *super()._lineage_parts()]

    def _describe_transfer(self, lineage: TaskLineage) -> None:
        from airflow_ol_ext.runtime.descriptions import attempt

        source = attempt(lineage, lambda: required(self, "lineage_source", "it must give what is copied"))
        destination = attempt(lineage, lambda: required(self, "lineage_destination", "it must give where that goes"))
        columns = attempt(lineage, lambda: optional(self, "lineage_columns"))
        if source is not None and destination is not None:
            lineage.copies(source, destination, columns=columns)
        elif source is not None:
            lineage.reads(source)
        elif destination is not None:
            lineage.writes(destination)
