"""The table that a statement changes."""

from __future__ import annotations

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Step
from airflow_ol_ext.sql._expressions.owners import column_in
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._queries.sources import aliased
from airflow_ol_ext.sql._queries.tables import locations_of, parts_of, path_in, stored_table


def target_store(node: exp.Expr, scope: Scope) -> Store:
    """A table or a location that is written. If it cannot be named, a doubt, and a store that is never reported."""
    context = scope.context
    if isinstance(node, exp.Schema):
        node = node.this
    if parts := parts_of(node):
        location = path_in(parts, context)
        return context.session.location(location) if location else stored_table(parts, context)
    if locations := locations_of(node.this if isinstance(node, exp.Table | exp.Directory) else node):
        return context.session.location(locations[0])
    return nowhere("the table that is written is named only when the statement runs", scope)


def nowhere(reason: str, scope: Scope) -> Store:
    scope.context.doubt("target", reason)
    return Store(Dataset(("target",)), transient=True)


def target_source(node: exp.Expr, scope: Scope) -> Source:
    """The target of UPDATE, DELETE or MERGE as its clauses see it. It is an input only if a column of it is read."""
    parts = parts_of(node)
    keys = tuple(scope.context.spell(part.text, quoted=part.quoted).key for part in parts if part.text)
    if isinstance(node, exp.Subquery):
        return aliased(scope.context.relation_of(node.this, scope), node, scope)
    if len(keys) == 1 and scope.context.quirks.updatable_ctes and (cte := scope.cte(keys[0])):
        return aliased(cte, node, scope, keys)
    store = target_store(node, scope)
    return aliased(Relation(store.relation.items, base=store), node, scope, keys)


def store_behind(source: Source, scope: Scope) -> Store:
    """A CTE or subquery over one table can be written through."""
    return source.relation.base or nowhere("the table behind the CTE or subquery that is written is not known", scope)


def column_behind(name: Name, target: Source, scope: Scope) -> tuple[Store, Name]:
    """Writing ``b`` of ``(SELECT t.a AS b FROM t JOIN u ...)`` writes ``t.a``."""
    base = target.relation.base
    is_table = base is not None and target.relation.items is base.relation.items
    if not is_table and (column := column_in([target.relation], name, scope.context)):
        fields = [(store, field) for store, field, step in column.value.origins if field and step is Step.IDENTITY]
        if len(fields) == 1 and base in (None, fields[0][0]):
            base, name = fields[0][0], scope.context.spell(fields[0][1], quoted=True)
    store = base or store_behind(target, scope)
    return store, store.own_name(name)
