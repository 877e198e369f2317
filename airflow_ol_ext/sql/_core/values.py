"""What is known of a value: the fields that it comes from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from airflow_ol_ext.sql._core.relations import Relation
    from airflow_ol_ext.sql._core.stores import Store


class Step(IntEnum):
    """The ways in which a field can reach an output, and how two of them make one."""

    # Direct: the value flows.
    IDENTITY = 0
    TRANSFORMATION = 1
    AGGREGATION = 2
    REDUCTION = 3
    """An aggregation through which no source value survives."""
    MASKED_TRANSFORMATION = 4
    MASKED_AGGREGATION = 5
    # Indirect: the value only shapes the result.
    CONDITIONAL = 6
    WINDOW = 7
    SORT = 8
    JOIN = 9
    FILTER = 10
    GROUP_BY = 11
    DISTINCT = 12


MASKED = frozenset({Step.MASKED_TRANSFORMATION, Step.MASKED_AGGREGATION})
AGGREGATED = frozenset({Step.AGGREGATION, Step.REDUCTION, Step.MASKED_AGGREGATION})
DIRECT = MASKED | AGGREGATED | {Step.IDENTITY, Step.TRANSFORMATION}


def _chain(outer: Step, inner: Step) -> Step:
    """The one step that stands for two, where ``outer`` is nearer the output.

    In ``WHERE CASE WHEN a THEN b END`` the indirect step nearest the output wins, so ``a`` is FILTER.
    In ``ROUND(SUM(a))`` the strongest direct step wins, so ``a`` is AGGREGATION.
    """
    for step in (outer, inner):
        if step not in DIRECT:
            return step
    if MASKED & {outer, inner} and AGGREGATED & {outer, inner}:
        return Step.MASKED_AGGREGATION
    return max(outer, inner)


CHAINED = tuple(tuple(_chain(outer, inner) for inner in Step) for outer in Step)
"""``CHAINED[outer][inner]``."""


Origin = tuple["Store", str | None, Step]
"""A table, one of its fields, and the step by which that arrives.

The field is None where it cannot be told, as in ``HASH(t.*)`` without a schema. If such an origin reaches an output
it is reported as unresolved; if it does not, nothing was lost.
"""
Origins = frozenset[Origin]

NO_ORIGINS: Origins = frozenset()


def through(step: Step, origins: Iterable[Origin]) -> Origins:
    """``origins``, one step further from their tables."""
    if not step:
        return frozenset(origins)
    chained = CHAINED[step]
    # An origin that the step does not change is reused, so that a long chain of CTEs shares them.
    return frozenset([each if (new := chained[each[2]]) is each[2] else (each[0], each[1], new) for each in origins])


class Shape(NamedTuple):
    """The fields of a struct, and the step that the struct has taken since it was built."""

    fields: Relation
    step: Step = Step.IDENTITY


class Value:
    """The lineage of one expression. It is never changed, so it can be shared.

    A struct that the query built, or an array of them, keeps its fields apart. In
    ``IF(c, STRUCT(a AS x, b AS y), s)`` the ``origins`` are ``a``, ``b``, ``c`` and ``s``; the one shape has ``x``
    and ``y``; and ``c`` and ``s`` are ``shared``, as they reach every field.
    """

    __slots__ = ("origins", "shapes", "shared")

    def __init__(self, origins: Origins, shapes: tuple[Shape, ...] = (), shared: Origins = NO_ORIGINS) -> None:
        self.origins = origins
        self.shapes = shapes
        self.shared = shared if shapes else origins

    def through(self, step: Step) -> Value:
        if not step:
            return self
        if not self.shapes or step not in DIRECT:
            return Value(through(step, self.origins))
        shapes = tuple(Shape(shape.fields, CHAINED[step][shape.step]) for shape in self.shapes)
        return Value(through(step, self.origins), shapes, through(step, self.shared))


CONSTANT = Value(NO_ORIGINS)


def merge(values: Sequence[Value]) -> Value:
    """A value that may be any of ``values``, or is made of them all."""
    if len(values) == 1:
        return values[0]
    origins = NO_ORIGINS.union(*[value.origins for value in values])
    shapes = [shape for value in values for shape in value.shapes]
    if not shapes:
        return Value(origins)
    return Value(origins, tuple(dict.fromkeys(shapes)), NO_ORIGINS.union(*[value.shared for value in values]))
