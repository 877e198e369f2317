"""JSON objects from which keys are taken as soon as they are built: ``TO_JSONB(t) - 'email'``."""

import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import Step, Value
from airflow_ol_ext.sql._expressions.evaluate import by_operands, reads, value_of
from airflow_ol_ext.sql._expressions.functions import function_name, node_types

_DELETES_PATH = node_types("JSONBDeleteAtPath")
_PLAIN_LIST = r'\{ *("?)\w+\1 *(?:, *("?)\w+\2 *)*\}'


class JsonObject(Value):
    """An object that the query built. While it is passed on unchanged, it can still lose keys."""

    __slots__ = ("_build", "_removed")

    def __init__(self, build: Callable[[set[str]], Value], removed: set[str]) -> None:
        """``build`` gives its value without some keys."""
        value = build(removed)
        super().__init__(value.origins, value.shapes, value.shared)
        self._build, self._removed = build, removed

    def as_used_by(self, node: exp.Expr) -> Value:
        keys = removed_keys(node)
        return JsonObject(self._build, self._removed | keys) if keys else self


def keyed_object(fields: Sequence[tuple[str | None, Item]], node: exp.Expr) -> Value:
    """An object of ``fields``, each with its key if that is a constant."""

    def build(removed: set[str]) -> Value:
        return Relation([item for key, item in fields if key not in removed]).as_struct().through(Step.TRANSFORMATION)

    return JsonObject(build, removed_keys(node))


def removed_keys(built: exp.Expr) -> set[str]:
    """The constant keys that the expressions right around an object take from it."""
    keys: set[str] = set()
    while (user := built.parent) is not None and (built.arg_key == "this" or built.index == 0):
        if isinstance(user, exp.Sub):
            keys.update(_strings(user.expression) or _array(user.expression))
        elif type(user) in _DELETES_PATH:
            path = _array(user.expression) or _elements(user.expression)
            keys.update(path if len(path) == 1 else ())
        elif isinstance(user, exp.Anonymous) and function_name(user) == "OBJECT_DELETE":
            keys.update(key for argument in user.expressions[1:] for key in _strings(argument))
        elif not (isinstance(user, exp.Paren) or (isinstance(user, exp.Cast) and user.is_type("json", "jsonb"))):
            break
        built = user
    return keys


def _strings(node: exp.Expr) -> list[str]:
    node = node.this if isinstance(node, exp.Cast) and node.to.this is exp.DataType.Type.TEXT else node
    return [node.name] if node.is_string else []


def _array(node: exp.Expr) -> list[str]:
    """``ARRAY['a', 'b']`` or ``'{a,b}'::text[]``, if all of it is constant."""
    if isinstance(node, exp.Cast) and node.to.is_type("text[]"):
        return _array(node.this) or _elements(node.this)
    keys = [_strings(element) for element in node.expressions] if isinstance(node, exp.Array) else []
    return [key for (key,) in keys] if all(keys) else []


def _elements(node: exp.Expr) -> list[str]:
    is_plain = node.is_string and re.fullmatch(_PLAIN_LIST, node.name) and "NULL" not in node.name.upper()
    return re.findall(r"\w+", node.name) if is_plain else []


@reads("StarMap")
def snowflake_row(node: exp.Expr, scope: Scope) -> Value:
    """``OBJECT_CONSTRUCT(*)``."""
    return row_as_json(node, scope, str.upper)


def row_as_json(node: exp.Expr, scope: Scope, fold: Callable[[str], str] = str.lower) -> Value:
    """``fold`` is what the function's database does to a name without quotes."""
    arguments = list(node.iter_expressions())
    if len(arguments) != 1:
        return Value(by_operands(node, scope).origins)
    row = value_of(arguments[0], scope)
    if len(row.shapes) != 1 or row.shapes[0].step is not Step.IDENTITY:  # It may be an array of rows.
        return Value(row.origins).through(Step.TRANSFORMATION)
    case, items = scope.context.quirks.columns, row.shapes[0].fields.items

    def build(keys: set[str]) -> Value:
        if case.key("a") == case.key("A"):  # The spelling of a column then says nothing of its key's.
            keys = {key for key in keys if key == fold(key)}
        kept = [item.value.origins for item in items if not (isinstance(item, Column) and _is_one_of(item.name, keys))]
        return Value(row.shared.union(*kept)).through(Step.TRANSFORMATION)

    return JsonObject(build, removed_keys(node))


def _is_one_of(name: Name | None, keys: set[str]) -> bool:
    return name is not None and name.text in keys and name.loose_key in (None, name.key)
