"""Any kind of query."""

from __future__ import annotations

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._core.relations import Column, Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import merge
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._queries.clauses import ordered
from airflow_ol_ext.sql._queries.ctes import with_ctes
from airflow_ol_ext.sql._queries.joins import read_from
from airflow_ol_ext.sql._queries.select import select
from airflow_ol_ext.sql._queries.set_operations import set_operation


def query(node: exp.Expr, outer: Scope) -> Relation:
    """The columns of a query and what shaped its rows. It can see ``outer``'s names."""
    stop_if_late()
    outer = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        return select(node, outer.child())
    if isinstance(node, exp.SetOperation):
        return ordered(set_operation(node, outer), node, outer)
    if isinstance(node, exp.Subquery | exp.Paren) and not node.args.get("joins"):
        return ordered(outer.context.relation_of(node.this, outer), node, outer)
    if isinstance(node, exp.Values):
        return _values(node, outer)
    scope = outer.child()
    read_from(node, scope)  # DuckDB's PIVOT statement, or a bare table
    return Relation(scope.star(), scope.influences)


def _values(node: exp.Values, outer: Scope) -> Relation:
    """``VALUES (1, a), (2, b)``. Literals are passed over at once: there may be 100,000 rows of them."""
    scope = outer.child()
    rows = [_cells(row) for row in node.expressions]
    columns = []
    for position in range(len(rows[0]) if rows else 0):
        cells = [row[position] for row in rows if position < len(row) and type(row[position]) is not exp.Literal]
        name = scope.context.quirks.values_column.format(position=position, number=position + 1)
        columns.append(Column(scope.context.spell(name), merge([value_of(cell, scope) for cell in cells])))
    return Relation(columns)


def _cells(row: exp.Expr) -> list[exp.Expr]:
    cells = row.expressions if type(row) is exp.Tuple else [row]
    if len(cells) == 1 and type(cells[0]) is exp.Anonymous and cells[0].name.upper() == "ROW":
        return cells[0].expressions  # MySQL's VALUES ROW(1, 2)
    return cells
