"""When a bare name is an alias of the select list, and not a column of a source."""

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Rest
from airflow_ol_ext.sql._core.scopes import Alias, AliasRank, Scope
from airflow_ol_ext.sql._core.values import Value
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import is_aggregate


def aliases_come_first(scope: Scope) -> bool:
    """After ``SELECT a + b AS a``, ``ORDER BY a`` means the alias, but ``ORDER BY SUM(a)`` the column."""
    if scope.alias_rank is not AliasRank.FIRST:
        return False
    return scope.context.quirks.aliases_beat_columns or not scope.before_grouping


def beats_unknown_columns(alias: Alias, scope: Scope) -> bool:
    """After ``SELECT SUM(a) AS b``, the ``b`` of ``WHERE b``, ``GROUP BY b`` or ``MAX(b)`` can only be a column."""
    if scope.alias_rank is AliasRank.LAST:
        return False
    return not (scope.before_grouping and needs_grouping(alias.expression, scope))


def macro_value(name: Name, scope: Scope) -> Value | None:
    """ClickHouse's aliases may be used before they are made, and those of WITH in subqueries too."""
    owner = next((level for level in scope.outwards() if name.key in level.macros), None)
    if owner is None or (owner is not scope and owner.row):
        return None
    if name.key not in scope.macro_values:
        scope.macro_values[name.key] = None  # Inside its own expression, the name is a column.
        scope.macro_values[name.key] = value_of(owner.macros[name.key], scope)
    return scope.macro_values[name.key]


def needs_grouping(expression: exp.Expr, scope: Scope) -> bool:
    """Whether it holds an aggregate or a window, itself or by way of an alias that was asked about before it."""
    answers = scope.needing_grouping
    if id(expression) not in answers:
        answers[id(expression)] = any(_is_grouped(node, scope) for node in expression.walk(prune=_is_query))
    return answers[id(expression)]


def _is_grouped(node: exp.Expr, scope: Scope) -> bool:
    if type(node) is not exp.Column:
        return isinstance(node, exp.Window) or is_aggregate(node)
    key = scope.context.name(node).key
    if node.table or key not in scope.aliases or any(relation.known(key) for relation in scope.row):
        return False
    return scope.needing_grouping.get(id(scope.aliases[key].expression), False)


def hidden_by(alias: Name, scope: Scope) -> Rest | None:
    """``SELECT a AS old, b AS a FROM t`` shows that ``t`` has an ``a``, though no schema says so."""
    shown = [
        rest
        for relation in scope.row
        for rest in relation.rests
        if alias.key not in rest.lacks and any(store.has_shown(alias) for store, _, _ in rest.by_name)
    ]
    return shown[0] if len(shown) == 1 else None


def own_name_in(alias: Alias, name: Name, context: Context) -> exp.Column | None:
    """The ``a`` in ``TRIM(a) AS a``."""
    for node in alias.expression.walk(prune=_is_query):
        if isinstance(node, exp.Column) and context.name(node).key == name.key:
            return node
    return None


def _is_query(node: exp.Expr) -> bool:
    return isinstance(node, exp.Query)
