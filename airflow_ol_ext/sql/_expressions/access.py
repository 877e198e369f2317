"""Building a struct, and reaching into a struct, an array or a JSON value."""

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Shape, Step, Value, merge
from airflow_ol_ext.sql._expressions.evaluate import by_operands, reads, value_of
from airflow_ol_ext.sql._expressions.functions import function_name, step_of_name
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.references import path_value
from airflow_ol_ext.sql._expressions.removed_keys import keyed_object, snowflake_row
from airflow_ol_ext.sql._expressions.stars import expand_star, is_star, star_value
from airflow_ol_ext.sql._expressions.structs import OrderedFields, declared_struct, field_of, named_field, record_field

_NAMING_NODES = (exp.Column, exp.Table, exp.TableAlias, exp.ColumnDef, exp.DataType, exp.Parameter, exp.Placeholder)
_NAMED_FIRST = (exp.Anonymous, exp.PropertyEQ, exp.XMLElement)


@reads("Struct Tuple")
def struct_value(node: exp.Expr, scope: Scope) -> Value:
    fields: list[tuple[str | None, Item]] = []
    for field in node.expressions:
        key = field.this.name if isinstance(field, exp.PropertyEQ) and field.this.is_string else None
        items = expand_star(field, scope) if is_star(field) else [_struct_field(field, scope)]
        fields += [(key, item) for item in items]
    if scope.context.quirks.structs_by_position:
        return OrderedFields([item for _, item in fields]).as_struct().through(Step.TRANSFORMATION)
    return keyed_object(fields, node)


@reads("JSONObject")
def json_object_value(node: exp.Expr, scope: Scope) -> Value:
    """``JSON_OBJECT('a': x)`` and ``JSON_BUILD_OBJECT('a', x)`` keep their fields apart, like a struct."""
    if len(node.expressions) == 1 and is_star(node.expressions[0]):
        return snowflake_row(node, scope)
    arguments = [part for each in node.expressions for part in _key_and_value(each)]
    keys, values = arguments[::2], arguments[1::2]
    if len(keys) != len(values) or not all(key.is_string for key in keys):
        return by_operands(node, scope)
    pairs = zip(keys, values, strict=True)
    return keyed_object(
        [(key.name, Column(scope.context.name(key), value_of(value, scope))) for key, value in pairs], node
    )


def _key_and_value(argument: exp.Expr) -> list[exp.Expr]:
    return [argument.this, argument.expression] if isinstance(argument, exp.JSONKeyValue) else [argument]


def _struct_field(field: exp.Expr, scope: Scope) -> Column:
    name = scope.context.name
    if isinstance(field, exp.PropertyEQ):
        if isinstance(field.this, exp.Identifier | exp.Literal):
            return Column(name(field.this), value_of(field.expression, scope))
        return Column(None, merge([value_of(field.this, scope), value_of(field.expression, scope)]))
    if isinstance(field, exp.Alias):
        return Column(name(field.args["alias"]), value_of(field, scope))
    return Column(name(field) if isinstance(field, exp.Column) else None, value_of(field, scope))


@reads("Cast TryCast")
def _cast(node: exp.Expr, scope: Scope) -> Value:
    """``CAST(ROW(a, b) AS ROW(x int, y int))`` names the fields."""
    value = value_of(node.this, scope).through(Step.TRANSFORMATION)
    if not value.shapes or not (first := node.args["to"].find(exp.ColumnDef)):
        return value
    if all(type(shape.fields) is OrderedFields and not shape.fields.rests for shape in value.shapes):
        return merge([declared_struct(node.args["to"], scope.context), value])
    names = [scope.context.name(field) for field in first.parent.expressions]
    shapes = tuple(Shape(_cast_fields(shape.fields, names), shape.step) for shape in value.shapes)
    return Value(value.origins, shapes, value.shared)


def _cast_fields(fields: Relation, names: list[Name]) -> Relation:
    return fields if all(fields.known(name.key) for name in names) else renamed(fields, names)


@reads("Dot")
def _dot(node: exp.Expr, scope: Scope) -> Value:
    """``(s).a``, ``(s).*``, ``schema.function(a)`` and ``a.method()``."""
    left, right = node.this, node.expression
    if isinstance(right, exp.Star):
        return star_value(node, scope)
    if isinstance(left, exp.Parameter) and isinstance(right, exp.Identifier):  # Oracle's :NEW.a
        return record_field(value_of(left, scope), scope.context.name(right), scope.context)
    if isinstance(right, exp.Identifier | exp.Literal):
        return named_field(value_of(left, scope), [scope.context.name(right)], scope.context)
    if not isinstance(right, exp.Func):
        return merge([value_of(left, scope), value_of(right, scope)]).through(Step.TRANSFORMATION)
    receiver = receiver_of(node, scope).through(step_of_name(function_name(right)))
    return merge([receiver, value_of(right, scope)])


@reads("Bracket")
def _bracket(node: exp.Expr, scope: Scope) -> Value:
    """``s['a']`` is a field. ``a[i]`` is an element, which has the fields that the array's elements have."""
    container = value_of(node.this, scope)
    if container.shapes and len(node.expressions) == 1 and node.expressions[0].is_string:
        return named_field(container, [scope.context.name(node.expressions[0])], scope.context)
    return merge([container, *(value_of(index, scope) for index in node.expressions)]).through(Step.TRANSFORMATION)


@reads("StructExtract GetExtract")
def _struct_extract(node: exp.Expr, scope: Scope) -> Value:
    if not (node.expression.is_string or isinstance(node.expression, exp.Identifier)):
        return merge([value_of(node.this, scope), value_of(node.expression, scope)]).through(Step.TRANSFORMATION)
    return named_field(value_of(node.this, scope), [scope.context.name(node.expression)], scope.context)


@reads("JSONExtract JSONExtractScalar")
def _json_path(node: exp.Expr, scope: Scope) -> Value:
    """``o:a.b`` follows the fields of an object that the query built."""
    value = value_of(node.this, scope)
    path = node.args.get("expression")
    if not value.shapes or not isinstance(path, exp.JSONPath):
        others = [value_of(other, scope) for other in node.iter_expressions() if other is not node.this]
        return Value(merge([value, *others]).origins).through(Step.TRANSFORMATION)
    for part in path.expressions:
        if isinstance(part, exp.JSONPathKey) and isinstance(part.this, str):
            value = field_of(value, scope.context.spell(part.this, quoted=True))
    return value.through(Step.TRANSFORMATION)


def receiver_of(dotted_call: exp.Expr, scope: Scope) -> Value:
    """What stands before the dot; nothing where that is the schema of a function."""
    parts = _dotted_identifiers(dotted_call.this)
    if not parts:
        return Value(value_of(dotted_call.this.transform(_column_again), scope).origins)
    path = [scope.context.name(part) for part in parts]
    return path_value(path, dotted_call, scope) if _is_method(dotted_call.expression, path, scope) else CONSTANT


def _is_method(call: exp.Expr, receiver: list[Name], scope: Scope) -> bool:
    first = receiver[0]
    methods = scope.context.quirks.methods
    if methods != "all":
        return function_name(call) in methods or _lacks_its_argument(call)
    if is_known(first, scope):
        return True
    if len(receiver) > 1:
        return any(level.sources_named([first.key]) for level in scope.outwards())
    if function_name(call) in exp.FUNCTION_BY_NAME:
        return first.key not in ("main", "system", "pg_catalog")
    if any(relation.rests for relation in scope.row):
        scope.context.doubt(first.text, "could be a column, or the schema of a function")
    return False


def _lacks_its_argument(call: exp.Expr) -> bool:
    """``a.upper()`` can only be ``upper(a)``."""
    known = exp.FUNCTION_BY_NAME.get(function_name(call))
    return known is not None and bool(known.arg_types.get("this")) and next(call.iter_expressions(), None) is None


def _dotted_identifiers(node: exp.Expr) -> list[exp.Expr]:
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    return parts if all(isinstance(part, exp.Identifier) for part in parts) else []


def _column_again(node: exp.Expr) -> exp.Expr:
    """sqlglot turns every column before a method's dot into bare identifiers, even in ``(SELECT a ...).value()``."""
    user = node.parent
    is_a_name = (
        isinstance(user, _NAMING_NODES)
        or node.arg_key in ("alias", "using")
        or (isinstance(user, _NAMED_FIRST) and node.arg_key == "this")
        or (isinstance(user, exp.Dot) and (node.arg_key == "expression" or isinstance(user.expression, exp.Func)))
    )
    parts = [] if is_a_name else _dotted_identifiers(node)
    if not parts:
        return node
    return exp.Column(**dict(zip(("this", "table", "db", "catalog"), reversed(parts), strict=False)))
