"""The lineage of one statement, gathered from what its actions read and write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from airflow_ol_ext.sql._core.context import Context, Doubt, Write, keep_earliest, unknown_columns
from airflow_ol_ext.sql._core.mentions import Mentions
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import DIRECT, MASKED, Origins, Step
from airflow_ol_ext.sql._model import (
    Dataset,
    Edge,
    Output,
    StatementError,
    StatementKind,
    StatementLineage,
    Unresolved,
)
from airflow_ol_ext.sql._parsing.script import (
    Statement,
)
from airflow_ol_ext.sql._parsing.statements.calls import may_run_more
from airflow_ol_ext.sql._statements.clearing import cleared_by


def _describe(step: Step) -> tuple[str, str, bool, bool]:
    """An edge's ``type``, ``subtype``, ``masking`` and ``distinct_key``."""
    subtype = {Step.DISTINCT: "GROUP_BY", Step.REDUCTION: "AGGREGATION"}.get(step, step.name.removeprefix("MASKED_"))
    return "DIRECT" if step in DIRECT else "INDIRECT", subtype, step in MASKED, step is Step.DISTINCT


_DESCRIPTIONS = {step: _describe(step) for step in Step}


class Report:
    """Gathers the lineage of one statement."""

    def __init__(self, statement: Statement, *, holds: bool = False) -> None:
        self.statement = statement
        self._holds = holds
        self.kind: StatementKind = "other"
        self.doubts: set[Doubt] = set()
        self._inputs: set[Store] = set()
        self._mentions: list[Mentions] = []
        self._missing: set[str] = set()
        self._faults: set[str] = set()
        self._since: dict[Store, int] = {}
        self._outputs: dict[Output, Output] = {}
        self._edges: list[Edge] = []
        self.result: Relation | None = None
        self.first_number = statement.number
        self.is_part = False
        """It stands in a body, and does so little that its caller is taken to have done it."""
        self._inner: list[Report] = []

    def add_notes(self, context: Context) -> frozenset[Store]:
        """Returns what was read."""
        notes = context.notes.flatten()
        read = frozenset(note for note in notes if isinstance(note, Store))
        self.doubts.update(note for note in notes if isinstance(note, Doubt))
        self._inputs |= read
        self._inner += context.inner
        self._mentions += context.more_mentions
        context.inner, context.more_mentions = [], []
        return read

    def is_idle(self, *, is_part: bool) -> bool:
        """A function's reads are its caller's."""
        has_effect = self._outputs or self._inner or self.statement.error
        return not (has_effect or (not is_part and (self._inputs or self.doubts)))

    def hand_to(self, caller: Context) -> None:
        if not self.is_part:
            caller.inner.append(self)
            return
        caller.notes.add([*self._inputs, *(self._placed(doubt) for doubt in self.doubts)])
        caller.more_mentions += self._mentions
        caller.missing |= self._missing
        caller.faults |= self._faults
        caller.note_since(self._since)

    def with_inner(self) -> Iterator[Report]:
        yield self
        for report in self._inner:
            yield from report.with_inner()

    def move_to(self, number: int) -> None:
        self.statement = self.statement._replace(number=number)
        self._edges = [edge._replace(statement=number) for edge in self._edges]

    def add_inputs(self, stores: Iterable[Store]) -> None:
        self._inputs.update(stores)

    def add_names(self, context: Context) -> None:
        self._mentions.append(context.mentions)
        self._missing |= context.missing
        self._faults |= context.faults
        keep_earliest(self._since, context.since)

    def add_result(self, rows: Relation) -> None:
        self.result = rows
        self._add_edges(None, rows, implied=False)

    def drop_result(self) -> None:
        self.result, self._edges = None, [edge for edge in self._edges if edge.target is not None]

    def add_write(self, write: Write, *, has_more: bool) -> None:
        store, rows = write.store, write.rows
        self._add_edges(store.dataset, rows, implied=write.implied)
        columns = _names(rows)
        is_whole = store.complete and columns == _names(store.relation)
        complete = is_whole or (write.whole_schema and not rows.rests)
        output = Output(
            store.dataset,
            columns,
            complete,
            tuple(write.declared_types),
            write.lifecycle,
            write.previous,
            write.if_missing,
            clears=cleared_by(write, self.statement.text) if self._holds else None,
            has_rows=write.has_rows,
            unknown_columns=has_more or bool(rows.rests),
            renamed_columns=tuple(write.renamed_columns),
            dropped_columns=tuple(write.dropped_columns),
        )
        if twin := self._outputs.get(output):
            clears = output.clears if output.clears == twin.clears else None
            output = replace(output, clears=clears, unknown_columns=output.unknown_columns or twin.unknown_columns)
        self._outputs[output] = output

    def add_turn(self, later: Report) -> None:
        """What the statement also does in a later turn of its loop."""
        later.move_to(self.statement.number)
        for inner in later._inner:
            for earlier in self._inner:
                if (earlier.statement.within, earlier.statement.text) == (inner.statement.within, inner.statement.text):
                    earlier.add_turn(inner)
        written = {(output.dataset, name) for output in self._outputs for name in (None, *output.columns)}
        edges = [edge for edge in later._edges if edge.target is None or (edge.target, edge.column) in written]
        self._edges = list(dict.fromkeys([*self._edges, *edges]))
        self._inputs |= later._inputs
        self._mentions += later._mentions
        self.doubts |= later.doubts
        keep_earliest(self._since, later._since)

    def has_outputs(self) -> bool:
        return bool(self._outputs or self.result)

    def lineage(self, origin: int) -> StatementLineage:
        statement, result = self.statement, self.result
        inputs = {store.dataset for store in self._inputs}
        fields = {field for mentions in self._mentions for field in mentions.fields()}
        tables = {store for store, _ in fields}.union(*[mentions.tables for mentions in self._mentions])
        named = {(store.dataset.parts, field): (store.dataset, field) for store, field in fields}
        return StatementLineage(
            index=statement.number,
            line=statement.line,
            kind=self.kind,
            text=statement.text,
            runs=statement.runs and not statement.heads_procedure,
            inputs=tuple(sorted(inputs)),
            outputs=tuple(self._outputs.values()),
            edges=tuple(self._edges),
            result=_names(result) if result else None,
            result_complete=bool(result and not result.rests),
            script=statement.script,
            conditional=statement.conditional,
            named=tuple([named[key] for key in sorted(named)]),
            also_named=tuple(sorted({store.dataset for store in tables} - inputs - {o.dataset for o in self._outputs})),
            read_since=self._read_since(),
            missing=tuple(sorted(self._missing)),
            faults=tuple(sorted(self._faults)),
            within=statement.within,
            origin=origin,
        )

    def _read_since(self) -> tuple[tuple[Dataset, int], ...]:
        """A table that was replaced is two stores under one name."""
        latest_first = sorted(self._since.items(), key=lambda entry: -entry[1])
        since = {store.dataset: number for store, number in latest_first if store in self._inputs}
        return tuple(sorted(entry for entry in since.items() if entry[1] < self.statement.number))

    def unresolved(self) -> list[Unresolved]:
        return [
            Unresolved(self.statement.number, self.statement.line, *self._placed(doubt))
            for doubt in sorted(self.doubts)
        ]

    def errors(self) -> list[StatementError]:
        number, line, text, _, error = self.statement[:5]
        message = self._placed(Doubt("", error or "")).message
        return [StatementError(number, line, message, may_run_more(text, error))] if error else []

    def _placed(self, doubt: Doubt) -> Doubt:
        within = self.statement.within
        return (
            doubt._replace(message=f"{doubt.message} (in {within})")
            if within and " (in " not in doubt.message
            else doubt
        )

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

    def _add_origins(self, target: Dataset | None, column: str | None, origins: Origins) -> None:
        place = (self.statement.number, self.statement.line)
        named = []
        for store, field, step in origins:
            self._inputs.add(store)
            if field is None:
                self.doubts.add(unknown_columns(store.dataset.name))
            elif step is not Step.REDUCTION or (store, field, Step.AGGREGATION) not in origins:
                named.append((store.dataset.parts, field, step, store.dataset))
        for _, field, step, source in sorted(named):
            keeps = step is Step.AGGREGATION
            self._edges.append(Edge._make((target, column, source, field, *_DESCRIPTIONS[step], *place, keeps)))


def _names(relation: Relation) -> tuple[str, ...]:
    return tuple([column.name.text for column in relation.columns if column.name])
