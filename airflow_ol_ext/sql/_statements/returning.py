"""RETURNING, and T-SQL's OUTPUT."""

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Write
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._queries.select_list import select_list
from airflow_ol_ext.sql._statements.writing import (
    into_columns,
    into_namesakes,
    into_unknown_places,
    may_go_by_name,
    target_store,
)

_ROW_VERSIONS = ("inserted", "deleted", "old", "new")


def returning(node: exp.Expr, target: Source, scope: Scope) -> Relation:
    """The rows that a change hands on to a CTE or an ``OUTPUT ... INTO`` table."""
    clause = node.args.get("returning")
    into = clause.args.get("into") if clause else None
    if not clause or (node.parent is None and not into):
        return Relation(())

    context = scope.context
    for version in _ROW_VERSIONS:
        key = context.spell(version).key
        if not scope.sources_named([key]):
            scope.add(Source(target.relation, (key,), aliased=True), in_row=False)
    rows = Relation(select_list(clause.expressions, scope).relation.items, scope.influences)
    if into:
        store = target_store(into, scope)
        names = [context.name(name) for name in into.expressions] or (
            store.positional_names(len(rows.items)) if store.complete else []
        )
        unlisted = into_namesakes if may_go_by_name(store, context) else into_unknown_places
        items = into_columns(names, rows.items, store, context) if names else unlisted(rows.items, store, context)
        context.writes.append(Write(store, rows.with_items(items)))
    return rows
