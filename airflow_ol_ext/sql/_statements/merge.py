"""MERGE."""

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Write
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Step, through
from airflow_ol_ext.sql._expressions.evaluate import influence, value_of
from airflow_ol_ext.sql._expressions.owners import column_in
from airflow_ol_ext.sql._expressions.stars import is_star
from airflow_ol_ext.sql._queries.joins import read_from
from airflow_ol_ext.sql._statements.assignments import assignments, learn_from_set
from airflow_ol_ext.sql._statements.returning import returning
from airflow_ol_ext.sql._statements.writing import (
    column_behind,
    gathered,
    into_columns,
    into_known_namesakes,
    into_namesakes,
    into_unknown_places,
    may_go_by_name,
    store_behind,
    target_source,
)


def merge_into(node: exp.Expr, outer: Scope) -> Relation:
    both = outer.child()
    target = target_source(node.this, both)
    store = store_behind(target, both)
    read_from(node.args["using"], both)
    source_row = list(both.row)
    both.add(target)
    both.influences.include(target.relation.influences)
    _match(node, target, source_row, both)

    items: list[Item] = []
    for when in node.args["whens"].expressions:
        # Without a match there is only one row, so a bare name can only be one of its columns.
        if when.args.get("matched"):
            both.row = [target.relation, *source_row]
        else:
            both.row = [target.relation] if when.args.get("source") else [*source_row]
        influence(when.args.get("condition"), Step.FILTER, both)
        items += _written(when.args["then"], target, store, source_row, both)
    both.row = [target.relation, *source_row]
    both.context.writes.append(Write(store, Relation(gathered(items), both.influences)))
    return returning(node, target, both)


def _match(node: exp.Expr, target: Source, source_row: list[Relation], scope: Scope) -> None:
    influence(node.args.get("on") or None, Step.JOIN, scope)
    for key in node.args.get("using_cond") or ():
        for side in ([target.relation], source_row):
            if column := column_in(side, scope.context.name(key), scope.context):
                scope.influences.add(through(Step.JOIN, column.value.origins))


def _written(action: exp.Expr, target: Source, store: Store, source_row: list[Relation], scope: Scope) -> list[Item]:
    context = scope.context
    if not isinstance(action, exp.Update | exp.Insert):
        return []
    if where := action.args.get("where"):
        influence(where.this, Step.FILTER, scope)
    source = [item for relation in source_row for item in relation.items]
    if isinstance(action, exp.Update):
        listed = action.args.get("expressions")
        if isinstance(listed, list) and listed and not is_star(listed[0]):
            learn_from_set(listed, target, scope)
            return [assignment.column for assignment in assignments(listed, [target], scope)]
        return _all_by_name(source, action, store, scope)
    if isinstance(action.this, exp.Star):
        return _all_by_name(source, action, store, scope)

    if not action.expression and isinstance(action.this, exp.Tuple):  # INSERT DEFAULT VALUES
        return []
    listed = action.this.iter_expressions() if isinstance(action.this, exp.Tuple | exp.Paren) else ()
    names = [column_behind(context.name(name), target, scope)[1] for name in listed]
    if isinstance(action.expression, exp.Tuple | exp.Paren):
        source = [Column(None, value_of(cell, scope)) for cell in action.expression.iter_expressions()]
    if names or store.complete:
        return into_columns(names or store.positional_names(len(source)), source, store, context)
    by_name = not action.expression and may_go_by_name(store, context)
    return (into_namesakes if by_name else into_unknown_places)(source, store, context)


def _all_by_name(source: list[Item], action: exp.Expr, store: Store, scope: Scope) -> list[Item]:
    """``UPDATE SET *`` and ``INSERT *``. A source column that the target lacks is not written."""
    star = action.find(exp.Star)
    source = without(source, map(scope.context.name, (star.args.get("except_") or ()) if star else ()))
    return into_known_namesakes(source, store, scope.context)
