"""From a parsed script to its lineage."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from traceback import format_tb
from typing import Any

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._catalog import Catalog, Defaults, KnownTable
from airflow_ol_ext.sql._core.context import Context, Doubt, Write, keep_earliest, unknown_columns
from airflow_ol_ext.sql._core.mentions import Mentions
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import DIRECT, MASKED, Origins, Step
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._model import (
    Dataset,
    Edge,
    Lineage,
    Output,
    StatementError,
    StatementKind,
    StatementLineage,
    Unresolved,
)
from airflow_ol_ext.sql._parsing.room import need_room
from airflow_ol_ext.sql._parsing.script import (
    Action,
    Assign,
    Load,
    Mention,
    MoveRows,
    Read,
    Rename,
    Script,
    Statement,
    Swap,
    Unknown,
)
from airflow_ol_ext.sql._parsing.statements.calls import may_run_more
from airflow_ol_ext.sql._queries.query import query, with_ctes
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._statements import maintenance
from airflow_ol_ext.sql._statements.assignments import assign
from airflow_ol_ext.sql._statements.clearing import cleared_by, in_doubt
from airflow_ol_ext.sql._statements.create import create, select_into_table
from airflow_ol_ext.sql._statements.insert import insert, multi_table_insert
from airflow_ol_ext.sql._statements.lifetimes import passing_actions, select_into
from airflow_ol_ext.sql._statements.update import delete, merge_into, update
from airflow_ol_ext.sql._statements.writing import fill

log = logging.getLogger(__name__)

_CHANGES: dict[type, tuple[StatementKind, Callable[[exp.Expr, Scope], Relation]]] = {
    exp.Insert: ("insert", insert),
    exp.MultitableInserts: ("insert", multi_table_insert),
    exp.Update: ("update", update),
    exp.Delete: ("delete", delete),
    exp.Merge: ("merge", merge_into),
}
"""These may also stand where a query does, and give the rows of their RETURNING."""

_OTHERS: dict[type, tuple[StatementKind, Callable[[Any, Scope], object]]] = {
    exp.Create: ("create", create),
    exp.Drop: ("drop", maintenance.drop),
    exp.TruncateTable: ("truncate", maintenance.truncate),
    exp.Alter: ("alter", maintenance.alter),
    Rename: ("alter", maintenance.rename),
    Swap: ("alter", maintenance.swap),
    MoveRows: ("alter", maintenance.move_rows),
    Load: ("copy", maintenance.load),
    Assign: ("other", assign),
    Read: ("other", lambda action, scope: value_of(action.query, scope)),
    Mention: ("other", maintenance.mention),
    Unknown: ("other", lambda action, scope: scope.context.doubt(action.reference, action.message, hides_tables=True)),
}


def resolve(
    script: Script,
    catalog: Catalog | None = None,
    defaults: Defaults | None = None,
    *,
    only_running: bool = False,
    guess_targets: bool = True,
) -> Lineage:
    """A statement that cannot be resolved is an error in the result, and costs nothing else.

    ``only_running`` leaves out the bodies of the procedures that the script defines. With ``guess_targets``,
    ``INSERT INTO t SELECT a FROM s`` is taken to write ``t.a`` where the columns of ``t`` are not known.
    """
    found: list[StatementLineage] = []
    unresolved: list[Unresolved] = []
    errors: list[StatementError] = []
    for timeline in _timelines([statement for statement in script.statements if statement.runs or not only_running]):
        session = Session(script.dialect, catalog, defaults or Defaults(), script.resembles)
        session.guesses_targets = guess_targets
        for report, error in _follow(timeline, session):
            found.append(report.lineage())
            unresolved += report.unresolved()
            errors += [_error(report.statement, error)] if error else []
    found.sort(key=lambda statement: statement.index)
    return Lineage(tuple(found), tuple(sorted(unresolved)), tuple(sorted(errors)))


def _error(statement: Statement, message: str) -> StatementError:
    return StatementError(statement.number, statement.line, message, may_run_more(statement.text, message))


def tables_made(script: Script) -> list[KnownTable]:
    """The tables that a script of CREATE and ALTER statements leaves behind, where all their columns are known."""
    session = Session(script.dialect, None, Defaults(), script.resembles)
    _follow([statement for statement in script.statements if statement.runs], session)
    return [store.as_known() for store in session.made() if store.complete]


def _follow(timeline: Sequence[Statement], session: Session) -> list[tuple[Report, str | None]]:
    session.passing = passing_actions(timeline, session)
    doubted = in_doubt(timeline)
    return [_attempt(statement, session, holds=statement.number not in doubted) for statement in timeline]


def _timelines(statements: Sequence[Statement]) -> Iterator[list[Statement]]:
    """A procedure's body runs at some other time, so what it makes and drops is kept apart from the script's."""
    yield [statement for statement in statements if statement.runs]
    for runs, body in groupby(statements, key=lambda statement: statement.runs):
        if not runs:
            yield list(body)


def _attempt(statement: Statement, session: Session, *, holds: bool) -> tuple[Report, str | None]:
    stop_if_late()
    report = Report(statement, holds=holds)
    try:
        for action in statement.actions:
            _resolve_action(action, Context(session, statement, relation_of), report)
    except RecursionError:
        need_room()
        return Report(statement), "the statement is nested too deeply"
    except Exception as fault:
        # Only its type is told: its text could quote the SQL, and so a secret.
        log.debug("Could not resolve statement %d:\n%s", statement.number, "".join(format_tb(fault.__traceback__)))
        return Report(statement), f"the statement could not be resolved (internal {type(fault).__name__})"
    return report, statement.error


def _resolve_action(action: Action, context: Context, report: Report) -> None:
    kind = _perform(action, Scope(context))
    if not isinstance(action, Mention):
        report.kind = kind
    notes = context.notes.flatten()
    read = frozenset(note for note in notes if isinstance(note, Store))
    report.doubts.update(note for note in notes if isinstance(note, Doubt))
    report.add_inputs(read)
    if context.result:
        report.add_result(context.result)
    sources = [read | write.moved_from.lasting if write.moved_from else read for write in context.writes]
    for moved in filter(None, (write.moved_from for write in context.writes)):
        context.note_since(moved.since)
    report.add_names(context)
    for write, stores in zip(context.writes, sources, strict=True):
        if write.store.transient:
            fill(write, stores, context)
        else:
            report.add_inputs(stores)
            report.add_write(write, has_more=context.writes_unknown_columns)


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
        self._since: dict[Store, int] = {}
        self._outputs: dict[Output, Output] = {}
        self._edges: list[Edge] = []
        self._result: Relation | None = None

    def add_inputs(self, stores: Iterable[Store]) -> None:
        self._inputs.update(stores)

    def add_names(self, context: Context) -> None:
        self._mentions.append(context.mentions)
        keep_earliest(self._since, context.since)

    def add_result(self, rows: Relation) -> None:
        self._result = rows
        self._add_edges(None, rows, implied=False)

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

    def lineage(self) -> StatementLineage:
        statement, result = self.statement, self._result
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
        )

    def _read_since(self) -> tuple[tuple[Dataset, int], ...]:
        """A table that was replaced is two stores under one name."""
        latest_first = sorted(self._since.items(), key=lambda entry: -entry[1])
        since = {store.dataset: number for store, number in latest_first if store in self._inputs}
        return tuple(sorted(entry for entry in since.items() if entry[1] < self.statement.number))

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


def relation_of(node: exp.Expr, outer: Scope) -> Relation:
    if change := _CHANGES.get(type(node)):
        return change[1](node, with_ctes(node, outer))
    return query(node, outer)


def _perform(action: Action, scope: Scope) -> StatementKind:
    """Resolve one action. What it reads and writes is left in the scope's context."""
    if entry := _OTHERS.get(type(action)):
        kind, resolve = entry
        resolve(action, with_ctes(action, scope) if isinstance(action, exp.Expr) else scope)
        return kind
    if isinstance(action, exp.Expr) and type(action) in _CHANGES:
        relation_of(action, scope)
        return _CHANGES[type(action)][0]
    if not isinstance(action, exp.Query | exp.Values | exp.Pivot | exp.Table):
        scope.context.doubt(
            type(action).__name__.upper(), "this kind of statement is not understood", hides_tables=True
        )
        return "other"
    if select_into(action):
        select_into_table(action, scope)
        return "create"
    rows = query(action, scope)
    scope.context.result = rows.with_items(with_unique_names(rows.items, scope.context))
    return "select"
