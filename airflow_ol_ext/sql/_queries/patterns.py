"""MATCH_RECOGNIZE."""

from __future__ import annotations

import re

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import Step
from airflow_ol_ext.sql._expressions.evaluate import influence
from airflow_ol_ext.sql._queries.select_list import select_list

_VARIABLE = r"[^\W\d]\w*"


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
