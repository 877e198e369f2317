"""What stands for many columns: ``*``, ``t.*``, ``s.*`` and ``COLUMNS(...)``."""

import re
from collections.abc import Callable

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, among_unknown, without
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import Value
from airflow_ol_ext.sql._expressions.evaluate import reads, value_of
from airflow_ol_ext.sql._expressions.functions import step_of_name
from airflow_ol_ext.sql._expressions.references import path_of, path_value
from airflow_ol_ext.sql._expressions.structs import fields_of, record_columns

_ALL_BUT = "?+.+"
"""Hive's way to say ``* EXCEPT (a, b)`` is the quoted pattern ``(a|b)?+.+``."""


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    if kind is exp.Column:
        own = node.args["this"]
        return type(own) is exp.Star or (type(own) is exp.Identifier and own.args["this"].endswith(_ALL_BUT))
    if kind is exp.Dot:
        return type(node.args["expression"]) is exp.Star
    if kind is exp.Like or kind is exp.ILike:
        return type(node.this) is exp.Star
    return kind is exp.Star or kind is exp.Columns or kind is exp.Apply


def expand_star(node: exp.Expr, scope: Scope) -> list[Item]:
    if isinstance(node, exp.Star):
        return _modified(scope.star(), node, scope)
    if isinstance(node, exp.Column) and node.name.endswith(_ALL_BUT):
        unwanted = map(scope.context.spell, node.name.removesuffix(_ALL_BUT).strip("()").split("|"))
        return without(
            _qualified(path_of(node, scope.context)[:-1], node, scope) if node.table else scope.star(), unwanted
        )
    if isinstance(node, exp.Column):
        return _modified(_qualified(path_of(node, scope.context), node, scope), node.this, scope)
    if isinstance(node, exp.Dot):
        return _modified(_of_expression(node.this, scope), node.expression, scope)
    if isinstance(node, exp.Like | exp.ILike):  # DuckDB's "* LIKE 'a%'"
        items = expand_star(node.this, scope)
        alike = _like(items, node.expression, re.IGNORECASE if isinstance(node, exp.ILike) else 0)
        return (
            [item for item in items if item not in alike or isinstance(item, Rest)]
            if node.args.get("negate")
            else alike
        )
    if isinstance(node, exp.Apply):  # ClickHouse's "* APPLY (sum)"
        step = step_of_name(node.expression.name.upper())
        items = [item.through(step) for item in expand_star(node.this, scope)]
        return [Column(None, item.value) if isinstance(item, Column) else item for item in items]
    return _chosen(node.this, scope)


@reads("Star Apply")
def star_value(node: exp.Expr, scope: Scope) -> Value:
    """A star as an argument, as in ``HASH(*)``."""
    return Relation(expand_star(node, scope)).as_struct()


@reads("Columns")
def _columns_value(node: exp.Expr, scope: Scope) -> Value:
    return scope.current_column.value if scope.current_column else star_value(node, scope)


def _qualified(path: list[Name], node: exp.Expr, scope: Scope) -> list[Item]:
    for level in scope.outwards():
        if sources := level.sources_named([name.key for name in path]):
            source = sources[0]
            return [source.element] if source.element else source.relation.star()
    return fields_of(path_value(path, node, scope), path[-1].text)


def _of_expression(node: exp.Expr, scope: Scope) -> list[Item]:
    inner = node.unnest()
    if isinstance(inner, exp.Parameter):
        return record_columns(value_of(inner, scope), inner.name)
    if isinstance(inner, exp.Column) and not inner.table and scope.sources_named([scope.context.name(inner).key]):
        return _qualified([scope.context.name(inner)], inner, scope)  # (t).*
    return fields_of(value_of(node, scope), inner.name if isinstance(inner, exp.Column) else "an expression")


def _modified(items: list[Item], star: exp.Expr, scope: Scope) -> list[Item]:
    context = scope.context
    if pattern := star.args.get("ilike"):
        items = _like(items, pattern, re.IGNORECASE)
    for excluded in star.args.get("except_") or ():
        items = _excluding(items, excluded, scope)
    for replacement in _aliases_in(star, "replace", scope):
        name = context.name(replacement.args["alias"])
        context.mentions.add_in(Relation(items), name)
        items = _swapping(items, name, name, value_of(replacement.this, scope))
    for renaming in _aliases_in(star, "rename", scope):
        old, new = context.name(renaming.this), context.name(renaming.args["alias"])
        items = _swapping(items, old, new, value_of(renaming.this, scope))
    return items


def _aliases_in(star: exp.Expr, clause: str, scope: Scope) -> list[exp.Alias]:
    entries = star.args.get(clause) or []
    aliases = [entry for entry in entries if isinstance(entry, exp.Alias)]
    if len(aliases) < len(entries):
        scope.context.doubt(clause.upper(), "an entry without AS is not understood")
    return aliases


def _excluding(items: list[Item], column: exp.Expr, scope: Scope) -> list[Item]:
    """``* EXCLUDE (a)`` drops every ``a``, and ``* EXCLUDE (t.a)`` only that of ``t``."""
    if column.is_string and scope.context.quirks.excepts_patterns:
        return _not_matching(items, column.name, scope)
    *qualifier, name = path_of(column, scope.context) if type(column) is exp.Column else [scope.context.name(column)]
    sources = scope.sources_named([part.key for part in qualifier]) if qualifier else []
    relations = [source.relation for source in sources] if qualifier else scope.row
    for relation in relations:
        scope.context.mentions.add_in(relation, name)
    if relations and not any(each.known(name.key) or each.rests for each in [*relations, Relation(items)]):
        scope.context.missing.add(name.text)
    if not sources:
        return items if qualifier else without(items, [name])
    own = sources[0].relation
    unwanted = {*own.known(name.key), *own.rests}
    return [kept for item in items for kept in (without([item], [name]) if item in unwanted else [item])]


def _not_matching(items: list[Item], regex: str, scope: Scope) -> list[Item]:
    try:
        matches = re.compile(regex).search
    except re.error:
        scope.context.doubt("*", "which columns are chosen is not known")
        return [Rest("*")]
    return _matching(items, lambda name: not matches(name))


def _swapping(items: list[Item], old: Name, new: Name, value: Value) -> list[Item]:
    """Put a column in the place of ``old``. If that is one of the unknown columns, so is its place."""
    column = Column(new, value)
    if known := Relation(items).known(old.key):
        return [column if item is known[0] else item for item in items]
    return among_unknown(without(items, [old, new]), [column]) if Relation(items).rests else items


def _chosen(choice: exp.Expr, scope: Scope) -> list[Item]:
    """``COLUMNS(*)``, ``COLUMNS('regex')`` and ``COLUMNS(['a', 'b'])``."""
    if is_star(choice):
        return expand_star(choice, scope)
    if isinstance(choice, exp.Array) and all(name.is_string for name in choice.expressions):
        names = [scope.context.name(name) for name in choice.expressions]
        return [Column(name, path_value([name], choice, scope)) for name in names]
    try:
        if choice.is_string:
            return _matching(scope.star(), re.compile(choice.name).search)
    except re.error:
        pass
    scope.context.doubt("COLUMNS", "which columns are chosen is not known")
    return [Rest("COLUMNS")]


def _like(items: list[Item], pattern: exp.Expr, flags: int) -> list[Item]:
    regex = re.escape(pattern.name).replace("%", ".*").replace("_", ".")
    return _matching(items, re.compile(regex, flags).fullmatch)


def _matching(items: list[Item], matches: Callable[[str], object]) -> list[Item]:
    return [item for item in items if isinstance(item, Rest) or (item.name and matches(item.name.text))]
