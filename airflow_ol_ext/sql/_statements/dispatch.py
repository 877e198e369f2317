"""Which function resolves which action."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._model import StatementKind
from airflow_ol_ext.sql._parsing.script import Action, Assign, Load, MoveRows, Read, Rename, Swap, Unknown
from airflow_ol_ext.sql._queries.ctes import with_ctes
from airflow_ol_ext.sql._queries.query import query
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._statements import maintenance
from airflow_ol_ext.sql._statements.assignments import assign
from airflow_ol_ext.sql._statements.create import create, select_into_table
from airflow_ol_ext.sql._statements.insert import insert, multi_table_insert
from airflow_ol_ext.sql._statements.lifetimes import select_into
from airflow_ol_ext.sql._statements.merge import merge_into
from airflow_ol_ext.sql._statements.update import delete, update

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
    Unknown: ("other", lambda action, scope: scope.context.doubt(action.reference, action.message)),
}


def relation_of(node: exp.Expr, outer: Scope) -> Relation:
    if change := _CHANGES.get(type(node)):
        return change[1](node, with_ctes(node, outer))
    return query(node, outer)


def perform(action: Action, scope: Scope) -> StatementKind:
    """Resolve one action. What it reads and writes is left in the scope's context."""
    if entry := _OTHERS.get(type(action)):
        kind, resolve = entry
        resolve(action, with_ctes(action, scope) if isinstance(action, exp.Expr) else scope)
        return kind
    if isinstance(action, exp.Expr) and type(action) in _CHANGES:
        relation_of(action, scope)
        return _CHANGES[type(action)][0]
    if not isinstance(action, exp.Query | exp.Values | exp.Pivot | exp.Table):
        scope.context.doubt(type(action).__name__.upper(), "this kind of statement is not understood")
        return "other"
    if select_into(action):
        select_into_table(action, scope)
        return "create"
    rows = query(action, scope)
    scope.context.result = rows.with_items(with_unique_names(rows.items, scope.context))
    return "select"
