"""PostgreSQL's functions that run a query which they are given as text."""

import re

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, Rest
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import NO_ORIGINS, Step, Value, through
from airflow_ol_ext.sql._core.variables import HOLE
from airflow_ol_ext.sql._expressions.texts import texts_of

_NAMES = r"crosstab[234]?|ts_stat|query_to_xml(?:_and_xmlschema)?"


def rows_of_query_in(name: str, arguments: list[exp.Expr], scope: Scope) -> Relation | None:
    """None for any other function."""
    if not (arguments and re.fullmatch(_NAMES, name)):
        return None
    rows = _rows_of(arguments[0], name, scope)
    if name.startswith("crosstab") and len(rows.columns) >= 3 and not rows.rests:
        has_categories = len(arguments) > 1 and not arguments[1].is_int
        return _pivoted(rows, _rows_of(arguments[1], name, scope) if has_categories else None)
    origins = through(Step.AGGREGATION, rows.origins())
    return rows.with_items([Column(None, Value(origins)) if "xml" in name else Rest(name, shared=origins)])


def _rows_of(argument: exp.Expr, name: str, scope: Scope) -> Relation:
    context, texts = scope.context, texts_of(argument, scope)
    is_constant = len(texts) == 1 and HOLE not in texts[0]
    statements = context.session.library.dynamic(texts[0], context.statement.search_path) if is_constant else ()
    query = next((action for each in statements for action in each.actions), None)
    if not isinstance(query, exp.Query | exp.Values):
        context.doubt(name, "the query that it runs is not a constant, or cannot be read", hides_tables=True)
        return Relation([Rest(name)])
    rows = context.relation_of(query, Scope(context))
    context.mentions.add(rows.items)
    return rows


def _pivoted(rows: Relation, categories: Relation | None) -> Relation:
    """From the row's name, any extra columns, the category and the value. With no categories, values go by order."""
    *kept, category, value = rows.columns
    influences = Pile(rows.influences, *([categories.influences] if categories else []))
    influences.add(through(Step.GROUP_BY, kept[0].value.origins))
    choosing = category.value.origins | categories.origins() if categories else NO_ORIGINS
    cells = through(Step.TRANSFORMATION, value.value.origins) | through(Step.CONDITIONAL, choosing)
    return Relation([*kept, Rest("crosstab", shared=cells)], influences)
