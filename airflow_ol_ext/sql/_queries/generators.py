"""The columns of the built-in functions that make rows out of their arguments."""

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.access import receiver_of
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import CALLED_BY_NAME, function_name, node_types
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.structs import fields_of
from airflow_ol_ext.sql._quirks import words

_SEVERAL_COLUMNS = node_types("Aliases Inline Stack Posexplode PosexplodeOuter QueryTransform")

_EXPLODES = node_types("Explode ExplodeOuter")
_SINGLE_COLUMN = words("""
    UNNEST GENERATE_SERIES GENERATE_SUBSCRIPTS REGEXP_SPLIT_TO_TABLE STRING_TO_TABLE REGEXP_MATCHES JSON_OBJECT_KEYS
    JSONB_OBJECT_KEYS JSONB_PATH_QUERY JSON_KEYS SKEYS SVALS NODES SEQUENCE
""")
"""Their one column is named after the function."""
_COLUMNS = {
    **dict.fromkeys(words("JSON_ARRAY_ELEMENTS JSON_ARRAY_ELEMENTS_TEXT STRING_SPLIT SPLIT"), "value"),
    **dict.fromkeys(words("JSONB_ARRAY_ELEMENTS JSONB_ARRAY_ELEMENTS_TEXT"), "value"),
    **dict.fromkeys(words("JSON_EACH JSON_EACH_TEXT JSONB_EACH JSONB_EACH_TEXT EACH"), "key value"),
    **dict.fromkeys(words("SPLIT_TO_TABLE STRTOK_SPLIT_TO_TABLE"), "seq index value"),
    **dict.fromkeys(words("EXPLODE EXPLODE_OUTER"), "col"),
    **dict.fromkeys(words("POSEXPLODE POSEXPLODE_OUTER"), "pos col"),
    **dict.fromkeys(words("NUMBERS NUMBERS_MT"), "number"),
    "VARIANT_EXPLODE": "pos key value",
    "FLATTEN": "seq key path index value this",
    "OPENJSON": "key value type",
    "RANGE": "id",
    "TABLE": "column_value",
    "GENERATOR": "",
}
_SPREAD_RECORDS = words("""
    INLINE INLINE_OUTER JSON_TO_RECORD JSON_TO_RECORDSET JSONB_TO_RECORD JSONB_TO_RECORDSET JSON_POPULATE_RECORD
    JSON_POPULATE_RECORDSET JSONB_POPULATE_RECORD JSONB_POPULATE_RECORDSET JSON_TUPLE PARSE_URL_TUPLE
""")
_DEFINITIONS = (exp.ColumnDef, exp.JSONColumnDef, exp.OpenJSONColumnDef)
_SPELLINGS = {"EXPLODING_GENERATE_SERIES": "GENERATE_SERIES", "OPEN_J_S_O_N": "OPENJSON"}


def generator_name(call: exp.Expr) -> str:
    name = function_name(call)
    return _SPELLINGS.get(name, name)


def is_generator(call: exp.Expr, scope: Scope) -> bool:
    """Whether its rows come from its arguments alone. A user's table function may read any table."""
    name = generator_name(call)
    if _schema_of(call) not in ("", "pg_catalog", "main") and name != "NODES":  # A user's dbo.Split is no built-in.
        return False
    if name in _SINGLE_COLUMN or name in _COLUMNS or name in _SPREAD_RECORDS:
        return True
    if name in scope.context.quirks.generator_columns or _declared(call) or name == "STACK":
        return True
    return _is_scalar_built_in(call)


def _schema_of(call: exp.Expr) -> str:
    user = call.parent
    schema = user.this if isinstance(user, exp.Dot) else user and user.args.get("db")
    return schema.name.lower() if schema else ""


def _is_scalar_built_in(call: exp.Expr) -> bool:
    """PostgreSQL lets any function stand in FROM: ``LATERAL LOWER(t.a) AS b``."""
    is_built_in = isinstance(call, exp.Func) and type(call) not in CALLED_BY_NAME and "READ" not in function_name(call)
    return is_built_in and isinstance(call.parent, exp.Lateral) and not call.find(exp.Table)


def arguments_of(call: exp.Expr, scope: Scope) -> list[Value]:
    """The values of its arguments, as its columns have them."""
    if isinstance(call, exp.Unnest) or type(call) in CALLED_BY_NAME:
        nodes = call.expressions
    else:
        nodes = [node for node in call.iter_expressions() if not isinstance(node, (*_DEFINITIONS, exp.Schema))]
    values = [value_of(node, scope) for node in nodes]
    if isinstance(call.parent, exp.Dot):
        values.append(receiver_of(call.parent, scope))
    return [value.through(Step.TRANSFORMATION) for value in values]


def generated(call: exp.Expr, arguments: Sequence[Value], names: Sequence[Name], scope: Scope) -> list[Item]:
    """Its columns, under the ``names`` that an alias gives them."""
    own = _own_columns(call, arguments, len(names), scope)
    if not names:
        return own
    if len(names) <= len(own) and all(isinstance(item, Column) for item in own):
        return [*(Column(name, item.value) for name, item in zip(names, own, strict=False)), *own[len(names) :]]
    # There are more names than expected: a map gives two columns, and a struct one for each field.
    if isinstance(call, exp.Unnest) and len(arguments) > 1:
        scope.context.doubt("UNNEST", "which of its arguments gives which column is not known")
        return [Column(name, CONSTANT) for name in names]
    return [Column(name, Value(merge(arguments).origins)) for name in names]


def gives_several_columns(item: exp.Expr, scope: Scope) -> bool:
    """Whether an item of a select list does."""
    kind = type(item)
    if kind in _EXPLODES:
        return scope.context.quirks.exploded_column == "col" and _explodes_a_map(item, scope)
    return kind in _SEVERAL_COLUMNS or (kind is exp.Anonymous and item.name.upper() in ("STACK", "INLINE_OUTER"))


def generated_in_select_list(node: exp.Expr, scope: Scope) -> list[Item]:
    """``SELECT EXPLODE(m) AS (k, v)``."""
    call, names = (node.this, node.expressions) if isinstance(node, exp.Aliases) else (node, [])
    if isinstance(call, exp.QueryTransform):
        names = call.args["schema"].expressions if call.args.get("schema") else []
    return generated(call, arguments_of(call, scope), [scope.context.name(name) for name in names], scope)


def _own_columns(call: exp.Expr, arguments: Sequence[Value], wanted: int, scope: Scope) -> list[Item]:
    context = scope.context
    name = generator_name(call)
    whole = merge(arguments)
    if declared := _declared(call):
        return [Column(context.name(column.this), Value(whole.origins)) for column in declared]
    if name == "STACK":
        return _stacked(next(call.iter_expressions()), arguments[1:], scope)
    if name == "UNNEST":
        return _unnested(arguments, wanted, scope)
    columns = context.quirks.generator_columns.get(name, _COLUMNS.get(name))
    if columns and columns.endswith("col") and not wanted and _explodes_a_map(call, scope):
        columns = columns.replace("col", "key value")
    if columns is None and (name in _SINGLE_COLUMN or (name not in _SPREAD_RECORDS and _is_scalar_built_in(call))):
        columns = name.lower()
    if columns is None:
        return fields_of(whole, name)
    return [Column(context.spell(column), _part_of(whole, column)) for column in columns.split()]


def _explodes_a_map(call: exp.Expr, scope: Scope) -> bool:
    """An array gives ``col``, and a map ``key`` and ``value``. Only the names that the statement uses show which."""
    if isinstance(call.parent, exp.Select) and "key" in map(str.lower, call.parent.named_selects):
        return False
    used = {column.name.lower() for column in call.root().find_all(exp.Column)}
    return used >= {"key", "value"} and "col" not in used and not is_known(scope.context.spell("key"), scope)


def _part_of(whole: Value, column: str) -> Value:
    if column == "seq":  # It only numbers the input rows.
        return CONSTANT
    return Value(whole.origins) if column in ("pos", "key", "index", "path") else whole


def _unnested(arrays: Sequence[Value], wanted: int, scope: Scope) -> list[Item]:
    spreads = scope.context.quirks.unnest_spreads_structs and wanted != len(arrays)
    items: list[Item] = []
    for array in arrays:
        if spreads and (array.shapes or not wanted):
            items += fields_of(array, "UNNEST")
        else:
            items.append(Column(scope.context.spell("unnest"), array))
    return items


def _stacked(count: exp.Expr, cells: Sequence[Value], scope: Scope) -> list[Item]:
    """``STACK(2, a, b, c, d)`` has the rows ``a, b`` and ``c, d``."""
    rows = max(int(count.name), 1) if count.is_int else 1
    width = -(-len(cells) // rows)
    return [Column(scope.context.spell(f"col{position}"), merge(cells[position::width])) for position in range(width)]


def _declared(call: exp.Expr) -> list[exp.Expr]:
    """The columns that JSON_TABLE, XMLTABLE and OPENJSON list, nested ones too."""
    if not isinstance(call, exp.JSONTable | exp.XMLTable | exp.OpenJSON):
        return []
    return [column for column in call.find_all(*_DEFINITIONS, bfs=False) if column.this]
