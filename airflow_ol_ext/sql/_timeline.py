"""Statements in the order in which they run: loops, and the bodies that calls and triggers set off."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from itertools import groupby
from traceback import format_tb
from typing import Any

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._core.context import Context, Doubt, Resolver
from airflow_ol_ext.sql._core.relations import Pile, Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._core.turns import Turn
from airflow_ol_ext.sql._core.values import CONSTANT, Step, through
from airflow_ol_ext.sql._core.variables import PERHAPS, Held
from airflow_ol_ext.sql._model import StatementKind
from airflow_ol_ext.sql._parsing.room import need_room
from airflow_ol_ext.sql._parsing.script import (
    Action,
    Assign,
    Branch,
    Call,
    Define,
    Execute,
    Load,
    Mention,
    MoveRows,
    Open,
    Policy,
    Read,
    Record,
    Refresh,
    Rename,
    Return,
    RowType,
    Shadow,
    Statement,
    Swap,
    Switch,
    Synonym,
    Unknown,
)
from airflow_ol_ext.sql._queries.query import query, with_ctes
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._report import Report
from airflow_ol_ext.sql._statements import dynamic, maintenance, routines
from airflow_ol_ext.sql._statements.assignments import assign, declare_record, shadow
from airflow_ol_ext.sql._statements.clearing import in_doubt
from airflow_ol_ext.sql._statements.create import create, select_into_table
from airflow_ol_ext.sql._statements.definitions import open_definition
from airflow_ol_ext.sql._statements.insert import insert, multi_table_insert
from airflow_ol_ext.sql._statements.lifetimes import passing_actions, select_into
from airflow_ol_ext.sql._statements.triggers import writes_of
from airflow_ol_ext.sql._statements.update import delete, merge_into, update
from airflow_ol_ext.sql._statements.views import refresh
from airflow_ol_ext.sql._statements.writing import fill

log = logging.getLogger(__name__)

_MAX_TURNS = 8
_MAX_FOLLOWED = 20_000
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
    Record: ("other", declare_record),
    Shadow: ("other", shadow),
    RowType: ("other", routines.row_type),
    Refresh: ("insert", refresh),
    Read: ("other", routines.read),
    Return: ("other", routines.return_),
    Call: ("other", routines.call),
    Execute: ("other", dynamic.execute),
    Define: ("other", routines.define),
    Policy: ("other", routines.policy),
    Switch: ("other", routines.switch),
    Synonym: ("other", routines.synonym),
    Open: ("other", open_definition),
    Mention: ("other", maintenance.mention),
    Unknown: ("other", lambda action, scope: scope.context.doubt(action.reference, action.message, hides_tables=True)),
}


def follow(timeline: Sequence[Statement], session: Session) -> list[Report]:
    session.passing |= passing_actions(timeline, session)
    doubted, frame = in_doubt(timeline), session.frames[-1] if session.frames else None
    found: list[Report] = []
    for loop, group in groupby(timeline, key=lambda each: _outermost_loop(each, frame.base if frame else 0)):
        statements, outer = list(group), session.turn
        if loop:
            session.turn = outer or Turn()
            _forget_texts_set_in(statements, session)
        reached = (each for each in statements if not (frame and frame.rules_out(each.branches)))
        reports = [_attempt(each, session, holds=each.number not in doubted) for each in reached]
        if loop and not outer:
            _go_round(reports, session)
        session.turn = outer
        found += reports
    return found


def _outermost_loop(statement: Statement, base: int) -> Branch | None:
    return next((branch for branch in statement.branches[base:] if branch.is_loop), None)


def _forget_texts_set_in(loop: Sequence[Statement], session: Session) -> None:
    """An earlier turn may have changed them, as it does a counter that is a part of a table's name."""
    for statement in loop:
        for action in statement.actions:
            action = action.into if isinstance(action, Execute) and action.into else action
            for name in action.names if isinstance(action, Assign) else ():
                key = session.variable(name)[0]
                if (history := session.variables.get(key)) and history[-1].branches != PERHAPS:
                    session.variables[key] = (*history, Held(PERHAPS, CONSTANT))


def _go_round(reports: Sequence[Report], session: Session) -> None:
    """Add the later turns of a loop, until one hands on no more than the last."""
    before: list[object] = []
    for _ in range(_MAX_TURNS):
        if session.turn is None or (handed_on := session.turn.handed_on()) == before:
            return
        carried = session.turn.forget_the_rest()
        for key in [key for key in session.variables if key in carried]:  # A CONTINUE may have cut the turn short.
            session.variables[key] = tuple(each._replace(branches=PERHAPS) for each in session.variables[key])
        session.turn, before, count = Turn(), handed_on, session.count
        for report in reports:
            session.count = report.first_number
            report.add_turn(_attempt(report.statement._replace(number=0), session, holds=False))
        session.count = count
    if session.turn and session.turn.handed_on() != before:
        for report in filter(Report.has_outputs, reports):
            report.doubts.add(Doubt("LOOP", f"values are followed through only {_MAX_TURNS} turns", hides_tables=True))


def _numbered(statement: Statement, session: Session) -> Statement:
    """Those of a body come between the script's own, which then move up."""
    number = session.count if statement.within else max(session.count, statement.number)
    session.count = number + 1
    return statement if number == statement.number else statement._replace(number=number)


def _attempt(statement: Statement, session: Session, *, holds: bool) -> Report:
    stop_if_late()
    session.enter(statement.session)
    statement = _numbered(statement, session)
    report = Report(statement, holds=holds)
    try:
        actions = statement.actions
        if session.variables and session.quirks.names_in_variables:
            actions = tuple(dynamic.with_known_identifiers(statement, Context(session, statement, _RESOLVER)))
        for action in actions:
            placed = report.statement if holds else report.statement._replace(may_not_hold=True)
            _resolve_action(action, Context(session, placed, _RESOLVER), report)
    except RecursionError:
        need_room()
        report = Report(statement._replace(error="the statement is nested too deeply"))
    except Exception as fault:
        # Only its type is told: its text could quote the SQL, and so a secret.
        log.debug("Could not resolve statement %d:\n%s", statement.number, "".join(format_tb(fault.__traceback__)))
        error = f"the statement could not be resolved (internal {type(fault).__name__})"
        report = Report(statement._replace(error=error))
    is_last_of_body = statement.within and session.count == statement.number + 1
    if is_last_of_body and report.is_idle(is_part=session.frames[-1].is_function):
        report.is_part, session.count = True, statement.number
    return report


def _follow_body(statements: Sequence[Statement], caller: Context) -> None:
    session = caller.session
    session.followed += len(statements)
    if session.followed > _MAX_FOLLOWED:
        caller.doubt("CALL", f"only {_MAX_FOLLOWED:,} statements of routines are followed", hides_tables=True)
        return
    for report in follow(statements, session):
        if report.result and not session.frames[-1].is_function:
            session.frames[-1].results.append(report.result)
        if session.frames[-1].takes_rows:
            report.drop_result()
        report.hand_to(caller)


def _add_step(found: Context, within: str, caller: Context) -> None:
    report = Report(_numbered(found.statement._replace(error=None, within=within), found.session))
    report.kind, found.statement = "update", report.statement
    _report(found, report)
    report.hand_to(caller)


def _resolve_action(action: Action, context: Context, report: Report) -> None:
    kind = _perform(action, Scope(context))
    if not isinstance(action, Mention | Switch | Shadow):
        report.kind = kind
    if context.inner and (context.writes or (context.result and context.result.origins())):
        context.statement = _numbered(context.statement._replace(number=0), context.session)
        report.move_to(context.statement.number)  # What it called has run before it.
    later: list[Callable[[], None]] = []
    context.writes = [each for write in context.writes for each in writes_of(write, context, later)]
    _report(context, report)
    for effect in later:
        effect()
        report.add_notes(context)


def _report(context: Context, report: Report) -> None:
    read = report.add_notes(context)
    if context.result:
        report.add_result(context.result)
    sources = [read | write.moved_from.lasting if write.moved_from else read for write in context.writes]
    for moved in filter(None, (write.moved_from for write in context.writes)):
        context.note_since(moved.since)
    report.add_names(context)
    if turn := context.session.turn:
        holders = [*context.recalled, *(store.dataset for store in context.transient_tables)]
        turn.note_reads(holders, context.statement.branches)
    frames = context.session.frames
    for write, stores in zip(context.writes, sources, strict=True):
        if frames and write.events:
            deciding = frames[-1].deciding(context.statement.branches) if frames[-1].facts else ()
            write.rows = Relation(write.rows.items, Pile(write.rows.influences))
            write.rows.influences.add(through(Step.FILTER, frames[-1].chosen_by.union(deciding)))
        if write.store.transient:
            fill(write, stores | {store for store, _, _ in write.rows.origins()} if frames else stores, context)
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
        if kind == "other" and (scope.context.writes or scope.context.result):
            return "select" if scope.context.result else "insert" if scope.context.writes[0].inserts else "create"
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


_RESOLVER = Resolver(relation_of, _follow_body, _add_step)
