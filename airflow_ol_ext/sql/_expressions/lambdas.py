"""Expressions that bind names of their own, which must not be taken for columns."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.relations import Column, Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.evaluate import reads, value_of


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
    inner = scope.child()
    inner.add(Source(Relation([Column(scope.context.name(parameter), CONSTANT) for parameter in parameters])))
    return inner
