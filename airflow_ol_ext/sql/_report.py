"""From what a statement was found to read and write, to the public result."""

from __future__ import annotations

from collections.abc import Iterable

from airflow_ol_ext.sql._core.context import Doubt, Write, unknown_columns
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.steps import DIRECT, MASKED, Step
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Origin
from airflow_ol_ext.sql._model import Dataset, Edge, Output, StatementKind, StatementLineage, Unresolved
from airflow_ol_ext.sql._parsing import Statement


def _describe(step: Step) -> tuple[str, str, bool, bool]:
    """An edge's ``type``, ``subtype``, ``masking`` and ``distinct_key``."""
    subtype = "GROUP_BY" if step is Step.DISTINCT else step.name.removeprefix("MASKED_")
    return "DIRECT" if step in DIRECT else "INDIRECT", subtype, step in MASKED, step is Step.DISTINCT


_DESCRIPTIONS = {step: _describe(step) for step in Step}


class Report:
    """Gathers the lineage of one statement."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.kind: StatementKind = "other"
        self.doubts: set[Doubt] = set()
        self._inputs: set[Store] = set()
        self._outputs: list[Output] = []
        self._edges: list[Edge] = []
        self._result: Relation | None = None

    def add_inputs(self, stores: Iterable[Store]) -> None:
        self._inputs.update(stores)

    def add_result(self, rows: Relation) -> None:
        self._result = rows
        self._add_edges(None, rows, implied=False)

    def add_write(self, write: Write) -> None:
        store, rows = write.store, write.rows
        self._add_edges(store.dataset, rows, implied=write.implied)
        columns = _names(rows)
        is_whole = store.complete and columns == _names(store.relation)
        complete = is_whole or (write.whole_schema and not rows.rests)
        types = tuple(write.declared_types)
        self._outputs.append(
            Output(store.dataset, columns, complete, types, write.lifecycle, write.previous, write.if_missing)
        )

    def lineage(self) -> StatementLineage:
        statement, result = self.statement, self._result
        return StatementLineage(
            index=statement.number,
            line=statement.line,
            kind=self.kind,
            text=statement.text,
            runs=statement.runs and not statement.heads_procedure,
            inputs=tuple(sorted({store.dataset for store in self._inputs})),
            outputs=tuple(dict.fromkeys(self._outputs)),
            edges=tuple(self._edges),
            result=_names(result) if result else None,
            result_complete=bool(result and not result.rests),
            script=statement.script,
        )

    def unresolved(self) -> list[Unresolved]:
        return [Unresolved(self.statement.number, self.statement.line, *doubt) for doubt in sorted(self.doubts)]

    def _add_edges(self, target: Dataset | None, rows: Relation, *, implied: bool) -> None:
        self._add_origins(target, None, rows.influences.flatten())
        for column in rows.columns:
            if column.name:
                self._add_origins(target, column.name.text, column.value.origins)
        for rest in rows.rests:
            self._inputs.update(store for store, _, _ in rest.value.origins)
            if not implied:
                labels = {store.dataset.name for store, field, _ in rest.value.origins if field is None}
                self.doubts |= {unknown_columns(label) for label in labels or [rest.label]}

    def _add_origins(self, target: Dataset | None, column: str | None, origins: Iterable[Origin]) -> None:
        place = (self.statement.number, self.statement.line)
        named = []
        for store, field, step in origins:
            self._inputs.add(store)
            if field is None:
                self.doubts.add(unknown_columns(store.dataset.name))
            else:
                named.append((store.dataset.parts, field, step, store.dataset))
        for _, field, step, source in sorted(named):
            self._edges.append(Edge._make((target, column, source, field, *_DESCRIPTIONS[step], *place)))


def _names(relation: Relation) -> tuple[str, ...]:
    return tuple([column.name.text for column in relation.columns if column.name])
