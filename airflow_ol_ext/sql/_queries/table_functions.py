"""Functions and arrays in FROM. Their columns are TRANSFORMATIONs of their arguments, which also JOIN their rows."""

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Influences, Item, Pile, Relation, Rest, renamed, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge, through
from airflow_ol_ext.sql._expressions.access import receiver_of
from airflow_ol_ext.sql._expressions.calls import function_rows
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import CALLED_BY_NAME, function_name, node_types
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.references import path_value
from airflow_ol_ext.sql._expressions.structs import fields_of
from airflow_ol_ext.sql._parsing.script import may_be_users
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

_WRAPPERS = (exp.Table, exp.Lateral, exp.TableFromRows)


def _generator_name(call: exp.Expr) -> str:
    name = function_name(call)
    return _SPELLINGS.get(name, name)


def _is_generator(call: exp.Expr, scope: Scope) -> bool:
    """Whether its rows come from its arguments alone. A user's table function may read any table."""
    name = _generator_name(call)
    if call.meta.get("uses_no_table"):
        return True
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


def _arguments_of(call: exp.Expr, scope: Scope) -> list[Value]:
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
    return generated(call, _arguments_of(call, scope), [scope.context.name(name) for name in names], scope)


def _own_columns(call: exp.Expr, arguments: Sequence[Value], wanted: int, scope: Scope) -> list[Item]:
    context = scope.context
    name = _generator_name(call)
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
        has_rows = scope.context.session.dialect == "postgres" and any(shape.fields.base for shape in array.shapes)
        if has_rows or (spreads and (array.shapes or not wanted)):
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


def table_function(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node, exp.Alias | exp.AtIndex | exp.Pivot):
        return _navigation(node, scope)
    context = scope.context
    call = _call_in(node)
    function = _generator_name(call)
    alias = node.args.get("alias") or call.args.get("alias")
    title = context.name(alias) if alias and alias.this else None
    names = [context.name(column) for column in alias.columns] if alias else []
    if node.args.get("rows_from"):
        return _side_by_side(node.args["rows_from"], title, names, scope)
    if may_be_users(call) and (rows := function_rows(call, scope)):
        title = title or context.spell(function.lower())
        lone = rows.columns[0] if len(rows.items) == 1 and rows.columns and not names else None
        return _source(rows.with_items([_also_called(lone, title, function)]) if lone else renamed(rows, names), title)
    if not _is_generator(call, scope) and not node.args.get("view"):
        return _source(renamed(_opaque(call, scope), names), title or context.spell(function.lower()))

    arguments = _arguments_of(call, scope)
    counter = _counter(node, call, names, scope)
    if isinstance(call, exp.Unnest) and names and not title:  # BigQuery's alias names the element, not a table.
        _hide(names[0], scope)
        return _elements(merge(arguments), names[0], counter)
    items = generated(call, arguments, names, scope)
    if len(items) == 1 and title and not names and isinstance(items[0], Column):
        items = [_also_called(items[0], title, function)]
    source = _rows(items, merge(arguments), title or context.spell(function.lower()), counter)
    if not names and function in ("UNNEST", "EXPLODE", "TABLE"):
        source.element = Rest(function, shared=merge(arguments).origins)
    return source


def unnested_path(path: Sequence[Name], table: exp.Expr, scope: Scope) -> Source:
    """The ``o.items`` of ``FROM orders o, o.items i``."""
    title = scope.context.name(table.args["alias"]) if table.alias else path[-1]
    return _elements(path_value(path, table, scope).through(Step.TRANSFORMATION), title, None)


def array_join(arrays: Sequence[exp.Expr], scope: Scope) -> None:
    """ClickHouse's ``ARRAY JOIN a, b AS c``. Without an alias, the element takes the array's own name."""
    for array in arrays:
        if isinstance(array, exp.Table):
            value = path_value([scope.context.name(part) for part in array.parts], array, scope)
        else:
            value = value_of(array, scope)
        name = scope.context.name(array.args.get("alias") or array)
        _hide(name, scope)
        scope.add(Source(Relation([Column(name, value.through(Step.TRANSFORMATION))])))
        scope.influences.add(through(Step.JOIN, value.origins))


def _hide(name: Name, scope: Scope) -> None:
    """After ``UNNEST(tags) AS tags`` the bare name means the element."""
    scope.row = [each.with_items(without(each.items, [name])) if each.known(name.key) else each for each in scope.row]


def _call_in(node: exp.Expr) -> exp.Expr:
    while True:
        if isinstance(node, _WRAPPERS) and isinstance(node.this, exp.Expr):
            node = node.this
        elif isinstance(node, exp.Dot):
            node = node.expression
        elif _generator_name(node) == "TABLE" and node.expressions and _is_call(node.expressions[0]):
            node = node.expressions[0]
        else:
            return node


def _is_call(node: exp.Expr) -> bool:
    return isinstance(node, exp.Dot | exp.Func) and not isinstance(node, exp.Cast)


def _counter(node: exp.Expr, call: exp.Expr, names: list[Name], scope: Scope) -> Name | None:
    """The column of WITH ORDINALITY or WITH OFFSET. It is taken off the end of ``names`` if it is there."""
    offset = call.args.get("offset") if isinstance(call, exp.Unnest) else None
    if isinstance(offset, exp.Identifier):
        return scope.context.name(offset)
    if not offset and not node.args.get("ordinality"):
        return None
    return names.pop() if len(names) > max(len(call.expressions), 1) else scope.context.spell("ordinality")


def _also_called(column: Column, title: Name, function: str) -> Column:
    """The alias of a function with one column stands for that column too: ``FROM UNNEST(a) AS x``."""
    if column.name is None or column.name.key.upper() == function:
        return Column(title._replace(loose_key=column.name.key if column.name else None), column.value)
    return Column(column.name._replace(loose_key=title.key), column.value)


def _elements(array: Value, title: Name, counter: Name | None) -> Source:
    if array.shapes:
        return _rows(fields_of(array, title.text), array, title, counter)
    source = _rows([Column(title, array)], array, title, counter)
    source.element = Rest(title.text, shared=array.origins)
    return source


def _navigation(node: exp.Expr, scope: Scope) -> Source:
    """Redshift's ``o.items AS i AT n`` and ``UNPIVOT o.details AS v AT k``."""
    node = node.this if isinstance(node, exp.Pivot) else node
    counter = scope.context.name(node.expression) if isinstance(node, exp.AtIndex) else None
    node = node.this if isinstance(node, exp.AtIndex) else node
    if isinstance(node, exp.Table):
        array = path_value([scope.context.name(part) for part in node.parts], node, scope)
    else:
        array = value_of(node, scope)
    return _elements(array.through(Step.TRANSFORMATION), scope.context.name(node.args.get("alias") or node), counter)


def _side_by_side(functions: Sequence[exp.Expr], title: Name | None, names: Sequence[Name], scope: Scope) -> Source:
    """``ROWS FROM (f(a), g(b))``."""
    relations = [table_function(function, scope).relation for function in functions]
    items = [item for relation in relations for item in relation.items]
    return _source(renamed(Relation(items, Pile(*[relation.influences for relation in relations])), names), title)


def _opaque(call: exp.Expr, scope: Scope) -> Relation:
    """A function whose body is not in the script. The tables that it is handed are read; more cannot be said."""
    for argument in call.walk(prune=lambda node: isinstance(node, exp.Query | exp.Table)):
        is_model = argument is call.this and not isinstance(call, exp.Anonymous)
        if isinstance(argument, exp.Query) or (isinstance(argument, exp.Table) and not is_model):
            scope.context.relation_of(argument, scope)
        elif type(argument) is exp.Column:
            with scope.only_naming():
                value_of(argument, scope)
    name = _generator_name(call)
    if isinstance(call, exp.Func) and "IDENTIFIER" not in name:
        scope.context.doubt(name, "what this table function reads is not known", hides_tables=True)
        return Relation([Rest(name)])
    scope.context.doubt("FROM", "the table is named only when the statement runs", hides_tables=True)
    return Relation([Rest("that table")])


def _rows(items: list[Item], arguments: Value, title: Name | None, counter: Name | None) -> Source:
    influences: Influences = Pile()
    influences.add(through(Step.JOIN, arguments.origins))
    counters = [Column(counter, Value(arguments.origins))] if counter else []
    return _source(Relation([*items, *counters], influences), title)


def _source(relation: Relation, title: Name | None) -> Source:
    return Source(relation, (title.key,) if title else (), aliased=True)
