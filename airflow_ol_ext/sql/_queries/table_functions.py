"""Functions and arrays in FROM. Their columns are TRANSFORMATIONs of their arguments, which also JOIN their rows."""

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Influences, Item, Pile, Relation, Rest, renamed, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import Step, Value, merge, through
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.references import path_value
from airflow_ol_ext.sql._expressions.structs import fields_of
from airflow_ol_ext.sql._queries.generators import arguments_of, generated, generator_name, is_generator

_WRAPPERS = (exp.Table, exp.Lateral, exp.TableFromRows)


def table_function(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node, exp.Alias | exp.AtIndex | exp.Pivot):
        return _navigation(node, scope)
    context = scope.context
    call = _call_in(node)
    function = generator_name(call)
    alias = node.args.get("alias") or call.args.get("alias")
    title = context.name(alias) if alias and alias.this else None
    names = [context.name(column) for column in alias.columns] if alias else []
    if node.args.get("rows_from"):
        return _side_by_side(node.args["rows_from"], title, names, scope)
    if not is_generator(call, scope) and not node.args.get("view"):
        return _source(renamed(_opaque(call, scope), names), title or context.spell(function.lower()))

    arguments = arguments_of(call, scope)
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
        elif generator_name(node) == "TABLE" and node.expressions and _is_call(node.expressions[0]):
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
    name = generator_name(call)
    if isinstance(call, exp.Func) and "IDENTIFIER" not in name:
        scope.context.doubt(name, "what this table function reads is not known")
        return Relation([Rest(name)])
    scope.context.doubt("FROM", "the table is named only when the statement runs")
    return Relation([Rest("that table")])


def _rows(items: list[Item], arguments: Value, title: Name | None, counter: Name | None) -> Source:
    influences: Influences = Pile()
    influences.add(through(Step.JOIN, arguments.origins))
    counters = [Column(counter, Value(arguments.origins))] if counter else []
    return _source(Relation([*items, *counters], influences), title)


def _source(relation: Relation, title: Name | None) -> Source:
    return Source(relation, (title.key,) if title else (), aliased=True)
