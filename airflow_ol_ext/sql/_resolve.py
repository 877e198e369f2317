"""From a parsed script to its lineage."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from traceback import format_tb
from typing import Any

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._catalog import Catalog, Defaults, KnownTable
from airflow_ol_ext.sql._core.context import Context, Doubt
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.turns import Turn
from airflow_ol_ext.sql._core.values import Origins
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._model import (
    Lineage,
    StatementError,
    StatementKind,
    StatementLineage,
    Unresolved,
)
from airflow_ol_ext.sql._parsing.room import need_room
from airflow_ol_ext.sql._parsing.script import (
    Action,
    Assign,
    Branch,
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
from airflow_ol_ext.sql._report import Report
from airflow_ol_ext.sql._statements import maintenance
from airflow_ol_ext.sql._statements.assignments import assign
from airflow_ol_ext.sql._statements.clearing import in_doubt
from airflow_ol_ext.sql._statements.create import create, select_into_table
from airflow_ol_ext.sql._statements.insert import insert, multi_table_insert
from airflow_ol_ext.sql._statements.lifetimes import passing_actions, select_into
from airflow_ol_ext.sql._statements.update import delete, merge_into, update
from airflow_ol_ext.sql._statements.views import through_views
from airflow_ol_ext.sql._statements.writing import fill

log = logging.getLogger(__name__)

_MAX_TURNS = 8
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
        session.guesses_targets, session.is_in_memory = guess_targets, script.is_in_memory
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
    found: list[tuple[Report, str | None]] = []
    for loop, group in groupby(timeline, key=_outermost_loop):
        statements = list(group)
        session.turn = Turn() if loop else None
        attempts = [_attempt(each, session, holds=each.number not in doubted) for each in statements]
        _go_round([report for report, _ in attempts], session)
        found += attempts
    return found


def _outermost_loop(statement: Statement) -> Branch | None:
    return next((branch for branch in statement.branches if branch.is_loop), None)


def _go_round(reports: Sequence[Report], session: Session) -> None:
    """Add the later turns of a loop, until one hands on no more than the last."""
    before: list[Origins] = []
    for _ in range(_MAX_TURNS):
        if session.turn is None or (handed_on := session.turn.handed_on()) == before:
            return
        session.turn.forget_the_rest()
        session.turn, before = Turn(), handed_on
        for report in reports:
            report.add_turn(_attempt(report.statement, session, holds=False)[0])
    if session.turn and session.turn.handed_on() != before:
        for report in filter(Report.has_outputs, reports):
            report.doubts.add(Doubt("LOOP", f"values are followed through only {_MAX_TURNS} turns", hides_tables=True))


def _timelines(statements: Sequence[Statement]) -> Iterator[list[Statement]]:
    """A procedure's body runs at some other time, so what it makes and drops is kept apart from the script's."""
    yield [statement for statement in statements if statement.runs]
    for runs, body in groupby(statements, key=lambda statement: statement.runs):
        if not runs:
            yield list(body)


def _attempt(statement: Statement, session: Session, *, holds: bool) -> tuple[Report, str | None]:
    stop_if_late()
    session.enter(statement.session)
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
    context.writes = [each for write in context.writes for each in through_views(write, context)]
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
    if turn := context.session.turn:
        holders = [*context.recalled, *(store.dataset for store in context.transient_tables)]
        turn.note_reads(holders, context.statement.branches)
    for write, stores in zip(context.writes, sources, strict=True):
        if write.store.transient:
            fill(write, stores, context)
        else:
            report.add_inputs(stores)
            report.add_write(write, has_more=context.writes_unknown_columns)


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
