"""One entry of FROM: a table, a CTE, a file, a subquery or a function."""

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._expressions.terms import doubt_substitution, is_substituted
from airflow_ol_ext.sql._queries.pivots import match_recognize, pivot
from airflow_ol_ext.sql._queries.policies import visible
from airflow_ol_ext.sql._queries.table_functions import table_function, unnested_path
from airflow_ol_ext.sql._queries.tables import file_relation, keys_of, parts_of, path_in, stored_table

_QUERIES = (exp.Subquery, exp.Values, exp.Select, exp.SetOperation)


def source_of(node: exp.Expr, scope: Scope) -> Source:
    if type(node) is exp.Table:
        return _table(node, scope)
    if isinstance(node, exp.Final):
        return source_of(node.this, scope)
    if isinstance(node, exp.Lateral) and isinstance(node.this, _QUERIES):
        with_alias = node if node.args.get("alias") else node.this
        return aliased(scope.context.relation_of(node.this, scope), with_alias, scope)
    if isinstance(node, _QUERIES):
        return aliased(_derived_table(node, scope), node, scope)
    if isinstance(node, exp.Pivot) and not isinstance(node.this, exp.AtIndex | exp.Alias):
        return pivot(node, source_of(node.this, scope), scope)
    if isinstance(node, exp.MatchRecognize):
        return aliased(match_recognize(node, source_of(node.this, scope), scope), node, scope)
    return _function_or_file(node, scope)


def aliased(relation: Relation, node: exp.Expr, scope: Scope, name: tuple[str, ...] = ()) -> Source:
    """A source under the alias of ``node`` with its list of columns, or else under its own ``name``."""
    alias = node.args.get("alias")
    if not alias:
        return Source(relation, name)
    if is_substituted(alias):  # As in "FROM t ${filter}"
        doubt_substitution(scope)
        return Source(relation, name)
    if columns := alias.args.get("columns"):
        relation = scope.context.aliased(relation, [scope.context.name(column) for column in columns])
    return Source(relation, (scope.context.name(alias).key,), aliased=True) if alias.this else Source(relation, name)


def _derived_table(node: exp.Expr, scope: Scope) -> Relation:
    """It sees the enclosing queries, and in some dialects the entries before it."""
    outer = scope if scope.context.quirks.lateral_without_keyword or scope.parent is None else scope.parent
    return scope.context.relation_of(node.this if isinstance(node, exp.Subquery) else node, outer)


def _table(node: exp.Table, scope: Scope) -> Source:
    context = scope.context
    if isinstance(node.this, _QUERIES):
        return aliased(_derived_table(node.this, scope), node, scope)
    parts = parts_of(node)
    if not parts or path_in(parts, context):
        return _function_or_file(node, scope)
    keys = keys_of(parts, context)
    if len(parts) == 1 and (cte := scope.cte(keys[0])):
        return aliased(cte, node, scope, keys)
    if len(parts) > 1 and context.quirks.arrays_as_tables != "never" and _is_array(keys, node, scope):
        return unnested_path([context.spell(text, quoted=quoted) for text, quoted in parts if text], node, scope)
    if ".".join(keys).lower() in context.quirks.dummy_tables:
        return aliased(Relation(()), node, scope, keys)
    rows = context.read(store := stored_table(parts, context))
    source = aliased(visible(rows, store, ("SELECT",), context) if store.triggers else rows, node, scope, keys)
    if context.quirks.quoted_paths_lack_alias and not source.aliased:
        source.hidden_by_column = len(keys) > 1 and bool(node.meta.get("quoted_table"))
    return source


def _is_array(keys: tuple[str, ...], node: exp.Table, scope: Scope) -> bool:
    """In ``FROM sales.orders, sales.items`` nothing is unnested; in ``FROM orders o, o.items`` something is."""
    named = (source for level in scope.outwards() for source in level.sources_named(keys[:1]))
    owner = next((source for source in named if source.aliased or len(source.keys) == 1), None)
    if owner is None or not _may_hold(owner, keys[1]):
        return False
    condition = node.parent.args.get("on") if isinstance(node.parent, exp.Join) else None
    return scope.context.quirks.arrays_as_tables == "always" or not (condition and condition.find(exp.Column))


def _may_hold(source: Source, key: str) -> bool:
    return bool(source.element or source.relation.rests or source.relation.known(key))


def _function_or_file(node: exp.Expr, scope: Scope) -> Source:
    if relation := file_relation(node, scope):
        return aliased(relation, node, scope)
    if isinstance(node, exp.TableFromRows) and (parts := parts_of(node)):  # TABLE('shop.orders')
        return aliased(scope.context.read(stored_table(parts, scope.context)), node, scope)
    return table_function(node, scope)
