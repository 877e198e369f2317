"""The columns of a table or a query, known or not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, TypeVar

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.values import NO_ORIGINS, Origin, Origins, Shape, Step, Value, merge, through

if TYPE_CHECKING:
    from airflow_ol_ext.sql._core.stores import Store

T = TypeVar("T")


class Pile(Generic[T]):
    """Each of 1,000 chained CTEs inherits the filters of all those before it. Copies would cost 1,000 squared."""

    __slots__ = ("_included", "_own")

    def __init__(self, *included: Pile[T]) -> None:
        self._own: set[T] = set()
        self._included = list(included)

    def add(self, items: Iterable[T]) -> None:
        self._own.update(items)

    def include(self, other: Pile[T]) -> None:
        self._included.append(other)

    def flatten(self) -> frozenset[T]:
        items: set[T] = set()
        seen = {self}
        pending = [self]
        while pending:
            pile = pending.pop()
            items |= pile._own
            for other in pile._included:
                if other not in seen:
                    seen.add(other)
                    pending.append(other)
        return frozenset(items)


Influences = Pile[Origin]
"""What shaped the rows of a relation: its joins, filters, grouping and order."""


@dataclass(slots=True, eq=False, repr=False)
class Column:
    name: Name | None
    value: Value
    hidden: bool = False
    """It can be named, but ``*`` leaves it out."""

    def through(self, step: Step, also: Origins = NO_ORIGINS) -> Column:
        return Column(self.name, merge([self.value.through(step), Value(also)]))


@dataclass(slots=True, eq=False, repr=False)
class Rest:
    """A run of columns whose names and number are unknown: what ``*`` gives for a table without a schema.

    It can still be asked for a column by name, which is how ``a`` passes through ``SELECT a FROM (SELECT * FROM t)``.
    """

    label: str
    """Whose columns they are, for messages."""
    by_name: Origins = NO_ORIGINS
    """Origins without a field. Each column comes from the field of its own name."""
    shared: Origins = NO_ORIGINS
    """Origins of every column."""
    lacks: frozenset[str] = frozenset()
    """Keys that it is known not to have, as after ``* EXCEPT (a)``."""
    filled_by_position: bool = False
    """Values went into a temporary table's unknown columns, so what any one of them holds cannot be told."""

    @property
    def value(self) -> Value:
        return Value(self.by_name | self.shared)

    def column(self, name: Name) -> Column:
        origins = [(store, store.spelling(name), step) for store, _, step in self.by_name]
        return Column(name, Value(self.shared.union(origins)))

    def without(self, keys: Iterable[str]) -> Rest:
        return replace(self, lacks=self.lacks.union(keys))

    def through(self, step: Step, also: Origins = NO_ORIGINS) -> Rest:
        return replace(self, by_name=through(step, self.by_name), shared=through(step, self.shared) | also)


Item = Column | Rest


class Relation:
    """Columns in order, and the influences on their rows."""

    __slots__ = ("_by_key", "base", "influences", "items", "rests")

    def __init__(self, items: Sequence[Item], influences: Influences | None = None, base: Store | None = None) -> None:
        self.items = items
        self.rests = list(dict.fromkeys([item for item in items if type(item) is Rest]))
        self.influences: Influences = influences or Pile()
        self.base = base
        """The table that changes when this relation is the target of UPDATE or DELETE."""
        self._by_key: dict[str, list[Column]] | None = None

    @property
    def columns(self) -> list[Column]:
        """The known ones."""
        return [item for item in self.items if type(item) is Column]

    def star(self) -> list[Item]:
        return [item for item in self.items if not (type(item) is Column and item.hidden)]

    def known(self, key: str) -> Sequence[Column]:
        """The columns of that name. More than one makes the name ambiguous."""
        if self._by_key is None:
            self._by_key = self._index()
        return self._by_key.get(key, ())

    def possible(self, key: str) -> list[Rest]:
        """The unknown runs that may hold a column of that name."""
        return [rest for rest in self.rests if key not in rest.lacks]

    def at(self, number: int) -> Column | None:
        """The column at a position counted from 1, unless unknown ones come before it."""
        certain = self.items.index(self.rests[0]) if self.rests else len(self.items)
        item = self.items[number - 1] if 0 < number <= certain else None
        return item if isinstance(item, Column) else None

    def with_items(self, items: Sequence[Item]) -> Relation:
        return Relation(items, self.influences, self.base)

    def origins(self) -> Origins:
        """Those of all its columns."""
        return NO_ORIGINS.union(*[item.value.origins for item in self.items])

    def as_struct(self) -> Value:
        return Value(self.origins(), (Shape(self),))

    def _index(self) -> dict[str, list[Column]]:
        exact: dict[str, list[Column]] = {}
        loose: dict[str, list[Column]] = {}
        for column in self.columns:
            if name := column.name:
                exact.setdefault(name.key, []).append(column)
                if name.loose_key and name.loose_key != name.key:
                    loose[name.loose_key] = [column]
        return loose | exact


def without(items: Iterable[Item], unwanted: Iterable[Name]) -> list[Item]:
    """``items``, less the columns that have one of these names."""
    relation = Relation(list(items))
    keys = {name.key for name in unwanted}
    gone = {column for key in keys for column in relation.known(key)}
    return [item.without(keys) if isinstance(item, Rest) else item for item in relation.items if item not in gone]


def among_unknown(items: Sequence[Item], columns: Sequence[Column]) -> list[Item]:
    """Add columns that are somewhere inside the first unknown run. It stands on both sides of them."""
    rest = next((item for item in items if isinstance(item, Rest)), None)
    if rest is None or not columns:
        return [*items, *columns]
    position = items.index(rest)
    return [*items[: position + 1], *columns, *items[position:]]


def by_position(items: Sequence[Item], count: int) -> list[Value]:
    """The values of ``count`` positions, or of fewer if ``items`` is known to be shorter.

    In ``INSERT INTO t (a, b, c) SELECT 1, *, z`` the first and last are certain. What lies between is not.
    """
    rests = [(position, item) for position, item in enumerate(items) if isinstance(item, Rest)]
    if not rests:
        return [item.value for item in items[:count]]
    first = [item.value for item in items[: rests[0][0]]]
    last = [item.value for item in items[rests[-1][0] + 1 :]]
    lost = rests[0][1].value if len(rests) == 1 else Value(NO_ORIGINS.union(*[rest.by_name for _, rest in rests]))
    return [*first, *[lost] * (count - len(first) - len(last)), *last][:count]


def renamed(relation: Relation, names: Sequence[Name]) -> Relation:
    """Apply a list of column aliases, as in ``FROM (...) AS t (a, b)``. It may cover only the first columns."""
    if not names:
        return relation
    columns = [Column(*pair) for pair in zip(names, by_position(relation.items, len(names)), strict=False)]
    return relation.with_items([*columns, *(() if relation.rests else relation.items[len(names) :])])
