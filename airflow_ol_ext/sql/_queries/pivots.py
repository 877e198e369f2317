"""Clauses that reshape rows: PIVOT, UNPIVOT and MATCH_RECOGNIZE."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge, through
from airflow_ol_ext.sql._expressions.evaluate import influence, value_of
from airflow_ol_ext.sql._expressions.functions import function_name, is_aggregate
from airflow_ol_ext.sql._expressions.stars import expand_star, is_star
from airflow_ol_ext.sql._queries.select_list import select_list

_VARIABLE = r"[^\W\d]\w*"


def pivot(node: exp.Expr, source: Source, outer: Scope) -> Source:
    """What ``source`` becomes under a PIVOT or UNPIVOT, as a clause or as DuckDB's statement."""
    scope = outer.child()
    scope.add(source)
    scope.influences.include(source.relation.influences)
    relation = Relation(
        _unpivoted(node, scope) if node.args.get("unpivot") else _pivoted(node, scope), scope.influences
    )
    alias = node.args.get("alias")
    if not alias:
        return Source(relation, source.keys, source.aliased)
    relation = scope.context.aliased(relation, [scope.context.name(column) for column in alias.columns])
    return Source(relation, (scope.context.name(alias).key,), aliased=True)


def _pivoted(node: exp.Expr, scope: Scope) -> list[Item]:
    """``PIVOT (SUM(a) FOR b IN ('x', 'y'))`` is ``SUM(a) FILTER (WHERE b = 'x')``, ..., grouped by all the others."""
    is_statement = node.this is not None
    aggregates = (node.args.get("using") or []) if is_statement else node.expressions
    fields = node.expressions if is_statement else node.args.get("fields") or []
    keys = [field.this if isinstance(field, exp.In) else field for field in fields]
    condition = merge([value_of(key, scope) for key in keys]).through(Step.CONDITIONAL)
    values = [merge([_aggregated(aggregate, scope), condition]) for aggregate in aggregates] or [condition]

    if group := node.args.get("group"):
        kept = list(select_list(group.expressions, scope).relation.items)
    else:
        kept = without(scope.star(), _columns_in([*aggregates, *keys], scope.context))
    scope.influences.add(through(Step.GROUP_BY, Relation(kept).origins()))

    names = _pivot_names(fields, aggregates, scope.context)
    if names is None:
        for query in (query for field in fields for query in field.find_all(exp.Query)):
            scope.context.relation_of(query, scope)
        return [*kept, Rest("PIVOT", shared=(values[0] if len(values) == 1 else condition).origins)]
    return [*kept, *(Column(name, values[position % len(values)]) for position, name in enumerate(names))]


def _aggregated(aggregate: exp.Expr, scope: Scope) -> Value:
    value = value_of(aggregate, scope)
    return value if any(map(is_aggregate, aggregate.walk())) else value.through(Step.AGGREGATION)


def _pivot_names(fields: Sequence[exp.Expr], aggregates: Sequence[exp.Expr], context: Context) -> list[Name] | None:
    """One name for each listed value and aggregate, or None where the values come from the data."""
    lists = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
    if not all(lists) or any(value.find(exp.PivotAny, exp.Query) for values in lists for value in values):
        return None
    labels = ["_".join(_label(value, context) for value in values) for values in product(*lists)]
    titles = [context.name(each.args["alias"]).text if each.alias else function_name(each) for each in aggregates]
    if len(titles) > 1 or (aggregates and aggregates[0].alias and context.quirks.pivot_names_lone_aggregate):
        labels = [re.sub(r"^_(?=\d)", "", label) for label in labels]  # BigQuery's 1 is "_1" alone, but "total_1".
        labels = [
            context.quirks.pivot_column.format(value=label, aggregate=title) for label in labels for title in titles
        ]
    return [context.spell(label, quoted=True) for label in labels]


def _label(value: exp.Expr, context: Context) -> str:
    if alias := value.args.get("alias"):
        return context.name(alias).text
    if isinstance(value, exp.Tuple):
        return "_".join(_label(part, context) for part in value.expressions)
    if isinstance(value, exp.Column):
        return context.name(value).text
    pattern = context.quirks.pivot_string if value.is_string else context.quirks.pivot_number
    return pattern.format(value.name or value.sql())


def _unpivoted(node: exp.Expr, scope: Scope) -> list[Item]:
    """``UNPIVOT (v FOR n IN (a, b))``: ``v`` has the values of ``a`` and ``b``, and ``n`` only their names."""
    context = scope.context
    if node.this is None:
        field = node.args["fields"][0]
        groups, value_names, labels = (
            field.expressions,
            _names(node.expressions, context),
            _names([field.this], context),
        )
    elif into := node.args.get("into"):
        groups, value_names, labels = node.expressions, _names(into.expressions, context), _names([into.this], context)
    else:
        groups, value_names, labels = node.expressions, [context.spell("value")], [context.spell("name")]

    rows = [row for group in groups for row in _rows(group, scope)]
    values = [
        Column(name, merge([row[position].value for row in rows if position < len(row)]).through(Step.TRANSFORMATION))
        for position, name in enumerate(value_names)
    ]
    used = [item for row in rows for item in row]
    kept = without(scope.star(), [item.name for item in used if isinstance(item, Column) and item.name])
    names = [Column(label, CONSTANT) for label in labels]
    return [*kept, *values, *names] if context.quirks.unpivot_values_first else [*kept, *names, *values]


def _rows(group: exp.Expr, scope: Scope) -> Iterator[Sequence[Item]]:
    group = group.this if isinstance(group, exp.Alias) else group
    if is_star(group):
        yield from ([item] for item in expand_star(group, scope))
        return
    cells = group.expressions if isinstance(group, exp.Tuple) else [group]
    yield [Column(next(_columns_in([cell], scope.context), None), value_of(cell, scope)) for cell in cells]


def _names(nodes: Sequence[exp.Expr], context: Context) -> list[Name]:
    return [context.name(name) for node in nodes for name in (node.expressions or [node])]


def _columns_in(nodes: Sequence[exp.Expr], context: Context) -> Iterator[Name]:
    return (context.name(column) for node in nodes for column in node.find_all(exp.Column))


def match_recognize(node: exp.Expr, source: Source, outer: Scope) -> Relation:
    """Its partitions group the rows, its order sorts them and its definitions filter them."""
    scope = outer.child()
    scope.add(source)
    scope.influences.include(source.relation.influences)
    # A pattern variable is one more name for the table.
    for variable in set(re.findall(_VARIABLE, node.text("pattern"))):
        scope.add(Source(source.relation, (scope.context.spell(variable).key,), aliased=True), in_row=False)

    partitions = node.args.get("partition_by") or []
    for key in partitions:
        influence(key, Step.GROUP_BY, scope)
    influence(node.args.get("order"), Step.SORT, scope)
    for definition in node.args.get("define") or ():
        influence(definition, Step.FILTER, scope)

    all_rows = node.text("rows").upper().startswith("ALL")
    kept = scope.star() if all_rows else select_list(partitions, scope).relation.items
    measures = select_list([measure.this for measure in node.args.get("measures") or ()], scope)
    return Relation([*kept, *measures.relation.items], scope.influences)
