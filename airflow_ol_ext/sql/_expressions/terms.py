"""The leaves of an expression that are not constants: columns, however they are spelt, and variables."""

import re
from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.access import json_object_value, struct_value
from airflow_ol_ext.sql._expressions.ambiguities import may_be_cast, may_be_string
from airflow_ol_ext.sql._expressions.calls import function_value
from airflow_ol_ext.sql._expressions.evaluate import by_operands, reads, value_of
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.references import column_value, is_suspect, path_of, path_value
from airflow_ol_ext.sql._expressions.removed_keys import JsonObject, row_as_json
from airflow_ol_ext.sql._expressions.stars import star_value
from airflow_ol_ext.sql._expressions.structs import record_field
from airflow_ol_ext.sql._parsing.lexing.tokens import SUBSTITUTED

_POSITION = r"\$(\d+)"
_TAKE_CLAUSES = (exp.Where, exp.Having, exp.Qualify, exp.Join, exp.Connector, exp.Not, exp.Group, exp.Ordered)


@reads("Column Pseudocolumn")
def _column(node: exp.Expr, scope: Scope) -> Value:
    own = node.args["this"]
    if type(own) is exp.Identifier:
        if own.args["this"].startswith("$") and (position := re.fullmatch(_POSITION, own.name)):
            return _at_position(int(position[1]), node, scope)
        if scope.context.quirks.is_guess and may_be_string(node, scope):
            return CONSTANT
    elif type(own) is exp.Star:
        return star_value(node, scope)
    elif isinstance(own, exp.Parameter) and own.name.isdigit():
        return _at_position(int(own.name), node, scope)
    elif isinstance(own, exp.Placeholder | exp.Parameter):
        return _named_at_run_time(node, scope)
    value = column_value(node, scope)
    return value.as_used_by(node) if type(value) is JsonObject else value


@reads("Var")
def _word(node: exp.Expr, scope: Scope) -> Value:
    """sqlglot takes the first argument of ``DATE_TRUNC(grain, at)`` for a date part, even if it is a column."""
    if node.arg_key != "unit" or is_suspect(node.name.upper(), scope.context.quirks):
        return CONSTANT
    name = scope.context.spell(node.name)
    if is_known(name, scope):
        return path_value([name], node, scope)
    is_bare = re.search(rf"(?i)[(,]\s*{re.escape(node.name)}\s*[,)]", scope.context.statement.text)
    if is_bare and not isinstance(node.parent, exp.Interval) and any(row.rests for row in scope.row):
        scope.context.doubt(name.text, "could be a column or a date part")
    return CONSTANT


@reads("PositionalColumn")
def _positional(node: exp.Expr, scope: Scope) -> Value:
    """DuckDB's ``#2``."""
    return _at_position(int(node.name), node, scope)


@reads("Placeholder Parameter")
def _variable(node: exp.Expr, scope: Scope) -> Value:
    """A variable has the lineage of what the script put in it. A driver's placeholder has none."""
    if isinstance(node, exp.Parameter) and node.name.isdigit() and scope.context.quirks.dollar_columns and scope.row:
        return _at_position(int(node.name), node, scope)
    if is_substituted(node) and isinstance(node.parent, _TAKE_CLAUSES):
        doubt_substitution(scope)
    column = node.meta.get("column") if isinstance(node, exp.Parameter) else None
    if column is not None and is_known(scope.context.name(column), scope):  # A column hides a variable of its name.
        return column_value(column, scope)
    name, *fields = node.name.lower().split(".")
    value = merge([scope.context.recall(name) or CONSTANT, *_from_row_before(name, node, scope)])
    for field in fields:
        value = record_field(value, scope.context.field_name(value, field), scope.context)
    return value


def is_substituted(node: exp.Expr) -> bool:
    """Whether it is text that a shell or a template puts in, which unlike a driver's parameter need not be a value."""
    own = node.this if type(node) in (exp.Column, exp.TableAlias) else node
    return type(own) is exp.Parameter and own.name == SUBSTITUTED


def doubt_substitution(scope: Scope) -> None:
    scope.context.doubt(SUBSTITUTED, "stands for SQL that is only known at run time", hides_tables=True)


@reads("PropertyEQ")
def _assignment(node: exp.Expr, scope: Scope) -> Value:
    """MySQL's ``@a := b`` inside a query. Any other is a named argument."""
    value, context = value_of(node.expression, scope), scope.context
    if isinstance(node.this, exp.Parameter):
        name = node.this.name.lower()
        is_certain = isinstance(node.parent, exp.Select | exp.Alias) and name not in context.assigned
        context.assign(name, value if is_certain else merge([context.recall(name) or CONSTANT, value]))
        context.assigned.add(name)
        scope.macro_values[f"@{name}"] = CONSTANT
    return value


def _from_row_before(name: str, use: exp.Expr, scope: Scope) -> list[Value]:
    """In ``SELECT @last AS earlier, @last := a``, the first column has the ``a`` of the row before."""
    key = f"@{name}"
    if not scope.context.may_assign or use.parent_select is None:
        return []
    if key not in scope.macro_values:
        scope.macro_values[key] = None
        nodes = [node for item in use.parent_select.expressions for node in item.walk(prune=_is_query)]
        own = [node for node in nodes if type(node) is exp.PropertyEQ and type(node.this) is exp.Parameter]
        later = [node.expression for node in own if node.this.name.lower() == name]
        scope.macro_values[key] = merge([value_of(node, scope) for node in later])
    return [value] if (value := scope.macro_values[key]) and value.origins else []


def _is_query(node: exp.Expr) -> bool:
    return isinstance(node, exp.Query)


@reads("DynamicIdentifier")
def _identifier_call(node: exp.Expr, scope: Scope) -> Value:
    """``IDENTIFIER('t.a')``."""
    if not node.this.is_string:
        return _named_at_run_time(node, scope)
    path = [scope.context.spell(part.strip('"`'), quoted=part[:1] in '"`') for part in node.name.split(".")]
    return path_value(path, node, scope)


@reads("Anonymous")
def _call(node: exp.Expr, scope: Scope) -> Value:
    name = node.name.upper()
    if name == "VALUES" and len(node.expressions) == 1:  # MySQL's way to say excluded.a
        path = [scope.context.spell("excluded"), scope.context.name(node.expressions[0])]
        return path_value(path, node, scope)
    if name == "ROW":
        return struct_value(node, scope)
    if name in ("JSON_BUILD_OBJECT", "JSONB_BUILD_OBJECT"):
        return json_object_value(node, scope)
    if name in ("TO_JSON", "TO_JSONB", "ROW_TO_JSON"):
        return row_as_json(node, scope)
    if name == "IDENTIFIER":
        return _named_at_run_time(node, scope)
    if scope.context.quirks.is_guess and may_be_cast(node, scope):
        return CONSTANT
    return function_value(node, scope) or by_operands(node, scope)


def _named_at_run_time(node: exp.Expr, scope: Scope) -> Value:
    scope.context.doubt("IDENTIFIER", "the column is named only when the statement runs")
    return CONSTANT


def _at_position(number: int, node: exp.Expr, scope: Scope) -> Value:
    """``$2`` is a table's second column. In a file it is the only name that the field has."""
    items: list[Item] = scope.star()
    if node.args.get("table"):
        sources = scope.sources_named([path_of(node, scope.context)[-2].key])
        items = [item for source in sources for item in source.relation.items]
    if column := Relation(items).at(number):
        scope.context.mentions.add(items[:number])
        return column.value
    if len(items) == 1 and isinstance(file := items[0], Rest) and _is_of_files(file):
        return file.column(scope.context.spell(f"${number}")).value
    scope.context.doubt(f"${number}", "the column at this position is not known")
    return CONSTANT


def _is_of_files(rest: Rest) -> bool:
    return all(store.dataset.kind == "location" for store, _, _ in rest.by_name)


@reads("Lambda")
def _lambda(node: exp.Expr, scope: Scope) -> Value:
    """In ``TRANSFORM(a, x -> x + b)``, ``x`` adds nothing: the call already reads ``a``."""
    return value_of(node.this, _binding(node.expressions, scope))


@reads("Comprehension")
def _comprehension(node: exp.Expr, scope: Scope) -> Value:
    """``[x + b FOR x IN a IF x > c]`` is the same as its lambdas."""
    inner = _binding([name for key in ("expression", "position") if (name := node.args.get(key))], scope)
    values = [value_of(part, inner) for key in ("this", "condition") if (part := node.args.get(key))]
    return Value(merge([value_of(node.args["iterator"], scope), *values]).origins).through(Step.TRANSFORMATION)


def _binding(parameters: Sequence[exp.Expr], scope: Scope) -> Scope:
    """A parameter must not be taken for the column of the same name."""
    inner = scope.child()
    inner.add(Source(Relation([Column(scope.context.name(parameter), CONSTANT) for parameter in parameters])))
    return inner
