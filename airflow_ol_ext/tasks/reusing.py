"""What a task's last event can take over from its first: the parse always, and the catalog's answer if it must hold.

A fault in here costs only the time to work it out again.
"""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.compat.moments import Moment, TaskEvent
from airflow_ol_ext.compat.stock import runs_only_providers_code
from airflow_ol_ext.datasets.databases import LiveCatalog
from airflow_ol_ext.sql import Lineage, StatementLineage
from airflow_ol_ext.tasks.handover import handover_of

if TYPE_CHECKING:
    from airflow_ol_ext.sql._parsing import Script

_LONGEST_SQL = 100_000
"""Packing more would take too much of the first event's own time."""

# MERGE and loads are not among them: on some databases they add columns.
_ROWS_ONLY = frozenset({"select", "insert", "update", "delete"})


class Reuse:
    def __init__(self, event: TaskEvent) -> None:
        self._operator: Any = event.operator
        self._handover = handover_of(event.operator)
        self.is_first_event = event.moment is Moment.START

    def parse(self, texts: Sequence[str], dialect: str | None) -> Script:
        """In a new fork, setting up a parser costs more than the parse."""
        # A task with no SQL does not pay for sqlglot.
        from airflow_ol_ext.sql._parsing import pack, parse, unpack

        if self._handover is None or sum(map(len, texts)) > _LONGEST_SQL:
            return parse(texts, dialect)
        key = ("script", dialect, *texts)
        with suppress(Exception):
            if packed := self._handover.take(key):
                return unpack(packed)
        script = parse(texts, dialect)
        with suppress(Exception):
            if self.is_first_event and (packed := pack(script)):
                self._handover.leave(key, packed)
        return script

    def earlier_catalog(self, question: object) -> LiveCatalog | None:
        with suppress(Exception):
            if self._handover and (packed := self._handover.take(("catalog", question))):
                catalog: LiveCatalog = pickle.loads(packed)
                return catalog
        return None

    def keep_catalog(self, question: object, catalog: LiveCatalog, lineage: Lineage) -> None:
        """``lineage`` is all that the task does. The answer is kept if that cannot change it."""
        with suppress(Exception):
            if self._handover and self.is_first_event and self._leaves_tables_as_they_are(lineage, catalog):
                self._handover.leave(("catalog", question), pickle.dumps(catalog))

    def _leaves_tables_as_they_are(self, lineage: Lineage, catalog: LiveCatalog) -> bool:
        tables = (*lineage.inputs, *lineage.outputs)
        return (
            runs_only_providers_code(self._operator)
            and not (lineage.errors or lineage.unresolved)
            and all(map(_changes_rows_only, lineage.statements))
            and all(table.kind != "location" and catalog.table(table.parts) for table in tables)
        )


def _changes_rows_only(statement: StatementLineage) -> bool:
    return statement.kind in _ROWS_ONLY and not any(output.lifecycle for output in statement.outputs)
