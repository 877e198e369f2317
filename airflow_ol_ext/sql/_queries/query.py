"""Any kind of query."""

from sqlglot import exp

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, without
from airflow_ol_ext.sql._core.scopes import Alias, Scope, Source
from airflow_ol_ext.sql._core.values import Step, Value, merge
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.structs import fields_of
from airflow_ol_ext.sql._queries.clauses import (
    deduplicate_rows,
    filter_rows,
    group_rows,
    is_expression,
    order_rows,
    ordered,
    rank_of_aliases,
    rows_only,
)
from airflow_ol_ext.sql._queries.ctes import with_ctes
from airflow_ol_ext.sql._queries.joins import read_from, read_sources
from airflow_ol_ext.sql._queries.select_list import SelectList, select_list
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


def select(node: exp.Select, scope: Scope) -> Relation:
    """Read the clauses in the order in which each one's names come into being."""
    context = scope.context
    read_sources(node, scope)
    for window in node.args.get("windows") or ():
        scope.windows[context.name(window.this).key] = window
    _add_time_windows(node, scope)

    scope.alias_rank = rank_of_aliases("select", scope)
    with context.noting(Pile() if rows_only(node) else context.notes):
        chosen = select_list(node.expressions, scope)

    scope.alias_rank = rank_of_aliases("where", scope)
    filter_rows(node, scope)
    _let_columns_name_themselves(chosen, scope)
    group_rows(node, chosen, scope)
    deduplicate_rows(node, chosen.relation, scope)
    order_rows(node, chosen.relation, scope)
    base = scope.sources[0].relation.base if len(scope.sources) == 1 else None
    return Relation(_packed(node, chosen.relation, scope).items, scope.influences, base)


def _add_time_windows(node: exp.Select, scope: Scope) -> None:
    """Spark's ``GROUP BY WINDOW(at, '1 hour')`` makes a column called ``window``."""
    for key in node.args["group"].expressions if node.args.get("group") else ():
        if type(key) is exp.Anonymous and key.name.upper() in ("WINDOW", "SESSION_WINDOW"):
            scope.add(Source(Relation([Column(scope.context.spell(key.name), value_of(key, scope), hidden=True)])))


def _let_columns_name_themselves(chosen: SelectList, scope: Scope) -> None:
    """After ``SELECT t.a``, the ``a`` of GROUP BY or HAVING is that one, whatever else is joined."""
    for expression, item in chosen.sources:
        if type(expression) is exp.Column and isinstance(item, Column) and item.name and expression.args.get("table"):
            scope.aliases.setdefault(item.name.key, Alias(item.value, expression))


def _packed(node: exp.Select, relation: Relation, scope: Scope) -> Relation:
    """What becomes of the select list: Redshift's EXCLUDE, BigQuery's AS STRUCT, T-SQL's FOR XML and FOR JSON."""
    if excluded := node.args.get("exclude"):
        return Relation(without(relation.items, map(scope.context.name, excluded)))
    if node.args.get("kind") == "STRUCT" and is_expression(node):
        return Relation([Column(None, relation.as_struct().through(Step.TRANSFORMATION))])
    if node.args.get("kind") == "VALUE" and not is_expression(node) and relation.items[0].value.shapes:
        return Relation(fields_of(relation.items[0].value, "AS VALUE"))
    document = node.args.get("for_")
    if document and str(document.args.get("kind")).upper() != "BROWSE":
        return Relation([Column(None, Value(relation.origins()).through(Step.AGGREGATION))])
    return relation
