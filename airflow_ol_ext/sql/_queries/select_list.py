"""The columns that a SELECT or a RETURNING clause lists, and their names."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest
from airflow_ol_ext.sql._core.scopes import Alias, Scope
from airflow_ol_ext.sql._core.values import Step
from airflow_ol_ext.sql._expressions.ambiguities import may_be_alias
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import function_name, node_types
from airflow_ol_ext.sql._expressions.references import hidden_by
from airflow_ol_ext.sql._expressions.stars import expand_star, is_star
from airflow_ol_ext.sql._expressions.terms import doubt_substitution, is_substituted
from airflow_ol_ext.sql._parsing.lexing.tokens import SUBSTITUTED
from airflow_ol_ext.sql._queries.table_functions import generated_in_select_list, gives_several_columns

_WRAPPERS = node_types("Window Filter WithinGroup IgnoreNulls RespectNulls")
_SPELT_ONE_WAY = node_types("""
    Abs Array ArrayAgg Avg Case Coalesce Concat Count CurrentDate DenseRank Exists Extract FirstValue Floor Greatest Lag
    LastValue Lead Least Length Lower MD5 Max Min Ntile Nullif PercentileCont PercentileDisc Rank Replace Round
    RowNumber SplitPart Sqrt Stddev StddevPop StddevSamp Sum Upper Anonymous
""")
_RENAMED_BY_SQLGLOT: dict[type, str] = {
    exp.GroupConcat: "string_agg",
    exp.JSONArrayAgg: "json_agg",
    exp.LogicalOr: "bool_or",
    exp.TimeToStr: "to_char",
    exp.TimestampTrunc: "date_trunc",
}


class SelectList(NamedTuple):
    relation: Relation
    sources: list[tuple[exp.Expr, Item]]
    """Each column beside the expression that gave it."""


def select_list(expressions: Sequence[exp.Expr], scope: Scope) -> SelectList:
    """Each alias enters the scope as soon as it is made, for later items to use."""
    if scope.context.quirks.aliases_beat_columns:
        _declare_ahead(expressions, scope)
    sources = [(expression, item) for expression in expressions for item in _items(expression, scope)]
    return SelectList(Relation([item for _, item in sources]), sources)


def _declare_ahead(expressions: Sequence[exp.Expr], scope: Scope) -> None:
    for expression in expressions:
        for alias in expression.walk(prune=lambda node: isinstance(node, exp.Query)):
            if isinstance(alias, exp.Alias):
                scope.macros[scope.context.name(alias.args["alias"]).key] = alias.this


def _items(expression: exp.Expr, scope: Scope) -> Sequence[Item]:
    if is_star(expression):
        return expand_star(expression, scope)
    if type(expression) is exp.Aliases and is_star(expression.this):  # Trino's "r.* AS (a, b)"
        names = [scope.context.name(name) for name in expression.expressions]
        return scope.context.aliased(Relation(expand_star(expression.this, scope)), names).items
    if gives_several_columns(expression, scope):
        return generated_in_select_list(expression, scope)
    if scope.context.quirks.column_patterns and (pattern := expression.find(exp.Columns)):
        return _once_for_each(pattern, expression, scope)
    if scope.context.quirks.is_guess and may_be_alias(expression, scope):
        return [Column(None, value_of(expression.expression, scope).through(Step.TRANSFORMATION))]
    if is_substituted(expression.args.get("alias") or expression):  # It may stand for any number of columns.
        doubt_substitution(scope)
        return [Rest(SUBSTITUTED, shared=value_of(expression, scope).origins)]
    if type(expression) is not exp.Alias:
        return [Column(_implied_name(expression, scope), value_of(expression, scope))]
    name = scope.context.name(expression.args["alias"])
    scope.macros.pop(name.key, None)
    value = value_of(expression.this, scope)
    scope.aliases[name.key] = Alias(value, expression.this, hidden_by(name, scope))
    return [Column(name, value)]


def _once_for_each(pattern: exp.Columns, expression: exp.Expr, scope: Scope) -> Sequence[Item]:
    """DuckDB's ``MAX(COLUMNS('a|b'))`` is ``MAX(a) AS a, MAX(b) AS b``."""
    alias = expression.args.get("alias")
    if pattern.args.get("unpack") or pattern.parent_select is not expression.parent_select:
        return [Column(scope.context.name(alias) if alias else None, value_of(expression, scope))]
    items: list[Item] = []
    for item in expand_star(pattern, scope):
        scope.current_column = item
        value = value_of(expression, scope)
        if isinstance(item, Column):
            items.append(Column(None if alias else item.name, value))
        else:
            items.append(Rest(item.label, shared=value.origins))
    scope.current_column = None
    return items


def _implied_name(expression: exp.Expr, scope: Scope) -> Name | None:
    """``t.a`` is called ``a`` everywhere. Some databases also name a call after its function."""
    context = scope.context
    if type(expression) is exp.Column:
        name = context.name(expression)
        return _as_its_source_spells_it(name, scope) if context.quirks.names_from_sources else name
    if type(expression) is exp.Parameter and "written" in expression.meta:  # A routine's variable
        return context.name(expression.meta["written"])
    if isinstance(expression, exp.Paren) or (isinstance(expression, exp.Cast) and context.quirks.names_through_casts):
        return _implied_name(expression.this, scope)
    if isinstance(expression, exp.Dot) and isinstance(expression.expression, exp.Identifier):
        return context.name(expression.expression)
    if isinstance(expression, exp.Subquery) and expression.alias:
        return context.name(expression.args["alias"])
    if isinstance(expression, exp.Explode) and context.quirks.exploded_column:
        return context.spell(context.quirks.exploded_column)
    return _function_name(expression, scope) if context.quirks.names_from_functions else None


def _as_its_source_spells_it(name: Name, scope: Scope) -> Name:
    return next((column.name for row in scope.row for column in row.known(name.key) if column.name), name)


def _function_name(expression: exp.Expr, scope: Scope) -> Name | None:
    while type(expression) in _WRAPPERS:
        expression = expression.this
    if isinstance(expression, exp.Subquery) and isinstance(expression.this, exp.Select) and expression.selects:
        first = expression.selects[0]
        return scope.context.name(first.args["alias"]) if first.args.get("alias") else _implied_name(first, scope)
    if type(expression) in _SPELT_ONE_WAY:
        return scope.context.spell(function_name(expression))
    spelling = _RENAMED_BY_SQLGLOT.get(type(expression))
    return scope.context.spell(spelling) if spelling else None


def with_unique_names(items: Sequence[Item], context: Context) -> list[Item]:
    """Name the unnamed and the repeated columns of an output as its database would, else by position."""
    quirks = context.quirks
    given = {item.name.key for item in items if isinstance(item, Column) and item.name}
    repeats: Counter[str | None] = Counter()
    named: list[Item] = []
    for position, item in enumerate(items):
        if isinstance(item, Column):
            key = item.name.key if item.name else None
            if key is None or repeats[key]:
                pattern = quirks.repeated_column if item.name else quirks.unnamed_column
                old = item.name.text if item.name else ""
                name = context.spell(pattern.format(position=position, count=repeats[key], name=old), quoted=True)
                if name.key in given:
                    name = context.spell(f"_col_{position}", quoted=True)
                given.add(name.key)
                item = Column(name, item.value)
            repeats[key] += 1
        named.append(item)
    return named
