"""Queries inside expressions."""

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.evaluate import by_operands, by_transforming, reads, value_of


@reads("Subquery Select Union Except Intersect Values")
def _subquery(node: exp.Expr, scope: Scope) -> Value:
    relation = scope.context.relation_of(node, scope)
    scope.context.mentions.add(relation.items)  # What takes its value relies on how many columns it has.
    is_scalar = len(relation.items) == 1 and not relation.rests
    return shaped_by(relation, relation.items[0].value if is_scalar else relation.as_struct(), scope)


@reads("Exists")
def _exists(node: exp.Expr, scope: Scope) -> Value:
    if not isinstance(node.this, exp.Query):  # Spark's EXISTS(array, x -> ...)
        return by_operands(node, scope)
    return shaped_by(scope.context.relation_of(node.this, scope), CONSTANT, scope)


@reads("In")
def _in(node: exp.Expr, scope: Scope) -> Value:
    """In ClickHouse and SQLite, ``a IN t`` is ``a IN (SELECT * FROM t)``."""
    right = node.args.get("field")
    if not (isinstance(right, exp.Column) and scope.context.quirks.in_takes_table):
        return by_transforming(node, scope)
    if any(right.name in level.aliases or right.name in level.macros for level in scope.outwards()):
        return by_transforming(node, scope)
    table = exp.Table(this=right.this.copy(), db=right.args["table"].copy() if right.table else None)
    query = exp.Select(expressions=[exp.Star()], from_=exp.From(this=table))
    return Value(merge([value_of(node.this, scope), _subquery(query, scope)]).origins).through(Step.TRANSFORMATION)


def shaped_by(subquery: Relation, value: Value, scope: Scope) -> Value:
    """The clauses of a subquery shape the outer rows if it is in a predicate, and otherwise only its own value."""
    if scope.in_predicate:
        scope.influences.include(subquery.influences)
        return value
    return merge([value, Value(subquery.influences.flatten())])
